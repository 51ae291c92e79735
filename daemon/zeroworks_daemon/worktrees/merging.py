"""Bringing a worktree's changes to its checkout: a three-way merge of each file. It all blocks."""

import contextlib
import filecmp
import os
import stat
import tempfile
import time
from pathlib import Path

from ..changes.reversal import is_cut_off
from ..changes.swaps import Replacement
from ..changes.versions import Version, differ_in_kind, is_same, version_of
from ..system import durable
from ..system.git import GitFailed, names_in, run_git
from .worktree import Worktree, copy_files

_SIDES = ("ours", "base", "theirs")
_KEPT_SECONDS = 30 * 24 * 3600


class Merge:
    """A plan; building it changes only `spare`, an empty folder that has to last until `finish`."""

    def __init__(self, worktree: Worktree, spare: Path) -> None:
        self._worktree = worktree
        self._base, self._theirs = spare / "base", spare / "theirs"
        self.files: dict[str, Replacement] = {}  # By their paths in the checkout.
        self.conflicts: list[str] = []  # Those with lines in conflict are in `files` too, marked.
        self._names = names = worktree.changed()
        self._theirs.mkdir()
        copy_files(names, worktree.top, self._theirs)
        known = set(names_in(worktree.in_base("ls-files", "-z"))).intersection(names)
        worktree.in_base("checkout-index", f"--prefix={self._base}/", "-z", "--stdin", names=known)
        for name in names:
            self._consider(name)
        self._check_places()

    def keep_replaced(self) -> None:
        """The checkout's versions may be in no commit, and the base goes with the worktree."""
        folder, top = self._worktree.folder, self._worktree.checkout
        kept = folder.parent / ".replaced"
        durable.purge(
            *(e for e in kept.glob("*") if e.lstat().st_mtime < time.time() - _KEPT_SECONDS)
        )
        if names := [os.path.relpath(path, top) for path, each in self.files.items() if each.old]:
            durable.make_folders(kept, inside=folder.parent)
            prefix = f"{time.strftime('%y%m%d-%H%M%S')}-{folder.name}-"
            with durable.synced_together(kept) as copies:
                copies.append(Path(tempfile.mkdtemp(prefix=prefix, dir=kept)))
                copy_files(names, top, copies[0])

    def finish(self) -> None:
        """Once the files are in the checkout: the next merge starts from here."""
        top = self._worktree.checkout
        left = set(self.conflicts) - self.files.keys()
        self._worktree.set_base(
            [name for name in self._names if f"{top}/{name}" not in left], self._theirs
        )
        for path in (Path(path) for path, each in self.files.items() if not each.new):
            with contextlib.suppress(OSError):
                for folder in path.relative_to(top).parents[:-1]:
                    if (self._worktree.top / folder).is_dir():
                        break
                    (top / folder).rmdir()

    def _consider(self, name: str) -> None:
        path = f"{self._worktree.checkout}/{name}"
        base, theirs = f"{self._base}/{name}", f"{self._theirs}/{name}"
        if are_alike(base, theirs) or are_alike(path, theirs):
            return
        was, ours, new = map(version_of, (base, path, theirs))
        if new and new.content is None:
            new = new._replace(stored_at=Path(theirs))
        # The checkout's mode stays, unless the worktree changed what git knows of it.
        if was and ours and new and not differ_in_kind(was, new):
            new = new._replace(mode=stat.S_IFMT(new.mode) | stat.S_IMODE(ours.mode))
        if are_alike(base, path):
            self.files[path] = Replacement(ours, new)
        elif ours and new and _are_text(*filter(None, (was, ours, new))):
            texts = (each and each.content for each in (ours, was, new))
            merged, is_clean = _merged(*texts, label=self._worktree.branch)
            if not is_clean:
                self.conflicts.append(path)
            if not is_same(new := new._replace(content=merged), ours):
                self.files[path] = Replacement(ours, new)
        else:
            self.conflicts.append(path)

    def _check_places(self) -> None:
        """A new file cannot go below a file or a link, nor where a folder holds other files."""
        for path in [path for path, each in self.files.items() if not each.old]:
            inside = (f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names)
            if is_cut_off(path, self.files) or any(each not in self.files for each in inside):
                del self.files[path]
                self.conflicts.append(path)


def has_changes_of(path: str, other: str, base: bytes) -> bool:
    """Whether one file has every change that another has made to the base, and perhaps more."""
    ours, theirs = version_of(path), version_of(other)
    if not (ours and theirs and _are_text(ours, theirs)) or differ_in_kind(ours, theirs):
        return False
    return _merged(ours.content, base, theirs.content) == (ours.content, True)


def _merged(*texts: bytes | None, label: str = "") -> tuple[bytes, bool]:
    """Of ours, the base and theirs; and whether there was no conflict."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in zip(_SIDES, texts, strict=True):
            Path(folder, name).write_bytes(text or b"")
        is_clean = True
        try:
            run_git(folder, "merge-file", "-L", "checkout", "-L", "base", "-L", label, *_SIDES)
        except GitFailed:
            is_clean = False
        return Path(folder, "ours").read_bytes(), is_clean


def are_alike(one: str, other: str) -> bool:
    """Whether two paths hold the same file or link, or neither holds any."""
    first, second = (version_of(path, with_content=False) for path in (one, other))
    if not (first and second):
        return first is second
    if differ_in_kind(first, second):
        return False
    if stat.S_ISLNK(first.mode):
        return first.content == second.content
    filecmp.clear_cache()  # It knows a file by its size and time, which a copy keeps.
    return filecmp.cmp(one, other, shallow=False)


def _are_text(*versions: Version) -> bool:
    return all(
        stat.S_ISREG(each.mode) and each.content is not None and b"\0" not in each.content
        for each in versions
    )

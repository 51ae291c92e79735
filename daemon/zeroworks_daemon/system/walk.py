"""A project's files as git sees them, in a repository or not. Everything here blocks."""

import contextlib
import functools
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .git import GitFailed, GitTooSlow, names_in, run_git, work_tree_of

_SUBMODULE = "160000"


def walk(top: Path, stop: threading.Event) -> Iterator[str]:
    """All but folders, each folder's files before its subfolders. It follows no link.

    Raises GitTooSlow.
    """
    names = sorted(set(listed(top, stop)), key=lambda name: (name.split("/")[:-1], name))
    for _name, path in inside(top, names):
        if stop.is_set():
            return
        if os.path.islink(path) or os.path.isfile(path):
            yield path


def listed(top: Path, stop: threading.Event) -> Iterator[str]:
    """The names of the same files, without a look at each. Check them with `inside` before use."""
    try:
        with _git_in(top) as git:
            asking = "ls-files -z -t --stage --cached --others --exclude-standard"
            entries = names_in(git(*asking.split(), stop=stop))
    except GitTooSlow:
        raise
    except GitFailed:
        yield from _everything(top, stop)
        return
    # An entry is `? NAME` if the file is untracked, and else `TAG MODE HASH STAGE<tab>NAME`.
    repositories = set()
    for entry in entries:
        name = entry[2:] if entry[0] == "?" else entry.partition("\t")[2]
        if name[-1] == "/" or (entry[0] != "?" and entry.startswith(_SUBMODULE, 2)):
            repositories.add(name.rstrip("/"))
        else:
            yield name
    for name, path in inside(top, repositories):
        if not os.path.islink(path) and os.path.lexists(f"{path}/.git"):
            yield from (f"{name}/{each}" for each in listed(Path(path), stop))
        else:
            yield name


def inside(top: Path, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each with its path. The index may name a file behind a link, and a forged one may name any."""
    start = os.path.join(top, "")
    is_real = functools.cache(lambda folder: os.path.realpath(folder) == folder)
    for name in names:
        path = os.path.normpath(os.path.join(top, name))
        if path.startswith(start) and is_real(os.path.dirname(path)):
            yield name, path


def children(folder: Path, is_wanted: Callable[[str], bool], most: int) -> list[str]:
    """The first wanted names in one folder that git does not ignore. A folder's ends in a slash."""
    try:
        names = sorted(name for name in os.listdir(folder) if name != ".git" and is_wanted(name))
    except OSError:
        return []
    ignored, asked = set[str](), 0
    with contextlib.suppress(GitFailed), _git_in(folder) as git:
        # Git goes through its whole index for each name, so it gets few more than are needed.
        while asked < len(names) and asked - len(ignored) < most:
            some = names[asked : asked + max(most, len(ignored))]
            asked += len(some)
            with contextlib.suppress(GitFailed):  # It fails if none is ignored.
                feed = os.fsencode("".join(f"./{name}\0" for name in some))
                ignored.update(names_in(git("check-ignore", "-z", "--stdin", feed=feed)))
    shown = [name for name in names if f"./{name}" not in ignored][:most]
    return [name + "/" * os.path.isdir(folder / name) for name in shown]


@contextlib.contextmanager
def _git_in(folder: Path) -> Iterator[Callable[..., bytes]]:
    """Outside a usable repository, an empty temporary one lets git apply the ignore files."""
    top = work_tree_of(folder)
    with contextlib.ExitStack() as stack:

        def without_repository(tree: Path) -> tuple[str, ...]:
            empty = stack.enter_context(tempfile.TemporaryDirectory())
            run_git(empty, "init", "--quiet", "--template=")
            return f"--git-dir={empty}/.git", f"--work-tree={tree}"

        # Git refuses a repository that is damaged, or another user's.
        is_usable = top and _succeeds(folder, "rev-parse", "--show-toplevel")
        options = () if is_usable else without_repository(top or folder)
        # Whoever names an ignored folder wants to see what it holds.
        asking = (*options, "check-ignore", "--quiet", f"./{folder.name}")
        if top and top != folder and _succeeds(folder.parent, *asking):
            options = without_repository(folder)
        yield functools.partial(run_git, folder, *options)


def _succeeds(folder: Path, *words: str) -> bool:
    try:
        run_git(folder, *words)
    except GitFailed:
        return False
    return True


def _everything(top: Path, stop: threading.Event) -> Iterator[str]:
    """For a machine without git."""
    for parent, folders, files in os.walk(top):
        if stop.is_set():
            return
        folders[:] = set(folders) - {".git"}
        yield from (os.path.relpath(os.path.join(parent, name), top) for name in files)

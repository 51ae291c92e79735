"""The layout of the home folder."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from zeroworks_protocol.i18n import _

from ...system import durable
from ...types.errors import BadFile
from ...types.ids import SessionKey, is_folder_name

FORMAT_VERSION = 1
SESSION_FILE = "session.jsonl"
INSTRUCTIONS_FILE = "instructions.md"
SET_ASIDE_FILE = "set-aside.jsonl"


def worktree_branch(name: str) -> str:
    return f"zw/{name}"


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.workspaces = root / "workspaces"
        self.state = root / "state"
        self.cache = root / "cache"
        # Apart from `state/` and `cache/`, so that it stays when those are restored.
        self.save_count = root / ".saves" / "count"
        # Beside the home, since no agent may work inside it.
        self.worktrees = Path(f"{root}-worktrees")
        self._exports = self.state / "exports"
        self._opened = self.cache / "opened"
        self._workspaces_path = str(self.workspaces)

    def workspace_folder(self, slug: str) -> Path:
        return self.workspaces / slug

    def sessions_folder(self, slug: str) -> Path:
        return self.workspaces / slug / "sessions"

    def session_folder(self, key: SessionKey) -> Path:
        return Path(self.session_path(key))

    def session_path(self, key: SessionKey) -> str:
        """The folder as a string, which is much cheaper when there are thousands."""
        return f"{self._workspaces_path}/{key.workspace}/sessions/{key.id}"

    def opened_copies(self, key: SessionKey) -> Path:
        """Where its attachments are copied for other programs, until it goes or the next start."""
        return self._opened / key.workspace / key.id

    def worktree_folder(self, directory: str | None) -> Path | None:
        """The folder in `worktrees` that holds this working directory, if there is one."""
        path = Path(directory or "/")
        return next((each for each in path.parents if each.parent == self.worktrees), None)

    def branch_field(self, directory: str | None) -> dict[str, str | None]:
        """What goes with this working directory in a session's header."""
        folder = self.worktree_folder(directory)
        return {"worktreeBranch": worktree_branch(folder.name) if folder else None}

    def workspace_slugs(self) -> list[str]:
        return sorted(entry.name for entry in subfolders(self.workspaces))

    def prepare(self) -> None:
        """Create what is missing, and clear what a crash left behind."""
        self._check_format()
        if self.cache.is_file():
            self.cache.unlink()
        # It may be a link to a drive that is not mounted yet.
        if not self.workspaces.is_symlink():
            durable.make_folders(self.workspaces, inside=self.root)
        self.hide_from_git()
        self._clear_unfinished_exports()
        with contextlib.suppress(OSError):
            durable.purge(self._opened)
        durable.clear_leftovers(self.state)
        durable.clear_leftovers(self.workspaces)
        for slug in self.workspace_slugs():
            for name in (".", "sessions", "sources", "skills", "statuses", "labels"):
                durable.clear_leftovers(self.workspace_folder(slug) / name)

    def hide_from_git(self) -> None:
        """The keys and the databases must never be committed, stashed or checked out."""
        for folder in (self.state, self.cache, self.save_count.parent):
            ignore_file = folder / ".gitignore"
            if not ignore_file.exists():
                with contextlib.suppress(OSError):  # On a full disk it is tried again.
                    durable.make_folders(folder, inside=self.root)
                    durable.replace_file(ignore_file, b"*\n")

    def note_export(self, temporary: Path) -> Path:
        """Have the next start remove a file outside the home, for as long as the returned note exists."""
        note = self._exports / temporary.name
        with contextlib.suppress(OSError):  # An export may be how a full disk is to be freed.
            durable.make_folders(self._exports, inside=self.root)
            note.symlink_to(temporary)
            durable.sync_path(self._exports)
        return note

    def _clear_unfinished_exports(self) -> None:
        for note in self._exports.glob(f"{durable.TEMPORARY_PREFIX}*"):
            with contextlib.suppress(OSError):
                note.readlink().with_name(note.name).unlink(missing_ok=True)
                note.unlink()

    def _check_format(self) -> None:
        marker = self.state / "format"
        if not marker.exists():
            durable.make_folders(self.state, inside=self.root)
            with contextlib.suppress(OSError):  # A full disk must not keep the sessions from view.
                durable.replace_file(marker, b"%d\n" % FORMAT_VERSION)
            return
        found = marker.read_bytes().strip()
        if not found.isdigit():
            raise BadFile(
                _(
                    "{path} should hold a format version, such as {version}.",
                    path=marker,
                    version=FORMAT_VERSION,
                )
            )
        if int(found) > FORMAT_VERSION:
            raise BadFile(
                _(
                    "{path} was written by a newer Zero Works (format {found}; this one reads "
                    "format {version}). Upgrade Zero Works. Nothing was changed.",
                    path=self.root,
                    found=int(found),
                    version=FORMAT_VERSION,
                )
            )


def subfolders(folder: Path) -> Iterator[os.DirEntry[str]]:
    """The visible folders in a folder, which need not exist."""
    with (
        contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError),
        os.scandir(folder) as entries,
    ):
        yield from (each for each in entries if is_folder_name(each.name) and _is_folder(each))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    # On a loop of links, `entry.is_dir()` raises and `os.path.isdir` returns False.
    return entry.is_dir(follow_symlinks=False) or os.path.isdir(entry.path)

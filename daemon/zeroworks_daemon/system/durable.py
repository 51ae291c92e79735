"""Writing files so that a crash or power loss leaves the old bytes or the new, never a mix."""

import contextlib
import ctypes
import errno
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from .fingerprints import mark_as_ours

# Start-up deletes whatever has this prefix, so nothing of the user's may ever get it.
TEMPORARY_PREFIX = ".zw-tmp-"
# How SMB, NFS and FUSE volumes refuse F_FULLFSYNC.
_UNSUPPORTED = {errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY, errno.ENOSYS}
_SYNCFS = getattr(ctypes.CDLL(None), "syncfs", None)  # Only Linux has it.


def temporary_path(folder: Path) -> Path:
    return folder / f"{TEMPORARY_PREFIX}{os.urandom(6).hex()}"


def sync(descriptor: int) -> None:
    # On macOS, fsync leaves the data in the drive's cache.
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
    os.fsync(descriptor)


def sync_path(path: Path, how: Callable[[int], None] = sync) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        how(descriptor)
    finally:
        os.close(descriptor)


def open_privately(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


@contextlib.contextmanager
def new_file(path: Path, *, is_synced_later: bool = False) -> Iterator[BinaryIO]:
    """A private file that is synced when the block ends. Its folder is the caller's to sync."""
    with open(path, "xb", opener=open_privately) as file:
        yield file
        file.flush()
        mark_as_ours(file.fileno())
        if not is_synced_later:
            sync(file.fileno())


@contextlib.contextmanager
def synced_together(parent: Path) -> Iterator[list[Path]]:
    """Yields a list for new folders in `parent`. All that is in them is synced when the block ends.

    The drive is flushed once, where a sync of each file and folder would flush it each time.
    """
    folders: list[Path] = []
    descriptor = os.open(parent, os.O_RDONLY)  # `syncfs` reports the errors from now on.
    try:
        yield folders
        if not folders or (_SYNCFS and _SYNCFS(descriptor) == 0):
            return
        for path in (path for each in folders for path in (*each.rglob("*"), each)):
            if not path.is_symlink():
                sync_path(path, os.fsync)
        sync(descriptor)
    finally:
        os.close(descriptor)


def fill(file: BinaryIO, content: bytes | BinaryIO) -> None:
    if isinstance(content, bytes):
        file.write(content)
    else:
        shutil.copyfileobj(content, file)


def replace_file(path: Path, content: bytes | BinaryIO) -> None:
    target = path.resolve()  # A link into the user's dotfiles stays a link.
    temporary = temporary_path(target.parent)
    try:
        with new_file(temporary) as file:
            fill(file, content)
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
    sync_path(target.parent)


def make_folders(folder: Path, *, inside: Path) -> None:
    """Make the folders down to this one. `inside` must exist: what was deleted stays deleted."""
    for name in folder.relative_to(inside).parts:
        inside /= name
        if not inside.is_dir():
            inside.mkdir(mode=0o700, exist_ok=True)
            sync_path(inside.parent)


@contextlib.contextmanager
def staged_folder(final: Path) -> Iterator[Path]:
    """A hidden folder to fill with synced files. It appears whole under its name, or not at all."""
    staging = temporary_path(final.parent)
    staging.mkdir(mode=0o700)
    try:
        yield staging
        for folder, _, _ in os.walk(staging):
            sync_path(Path(folder))
        os.rename(staging, final)
    except BaseException:
        purge(staging)
        raise
    sync_path(final.parent)


def rename_away(paths: list[Path]) -> dict[Path, Path]:
    """Hide all of these, or none. Returns the hidden name of each that was there, to be purged."""
    moved: dict[Path, Path] = {}
    try:
        for path in paths:
            hidden = temporary_path(path.parent)
            with contextlib.suppress(FileNotFoundError):
                os.rename(path, hidden)
                moved[path] = hidden
    except OSError:
        for path, hidden in moved.items():
            os.rename(hidden, path)
        raise
    for parent in {path.parent for path in moved}:
        sync_path(parent)
    return moved


def purge(*paths: Path) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
            if path.exists():  # Nothing can be removed from a read-only folder.
                _unlock_folders(path)
                shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def _unlock_folders(top: Path) -> None:
    with contextlib.suppress(OSError):
        top.chmod(0o700)
        for folder, names, _ in os.walk(top):
            for inner in (Path(folder, name) for name in names):
                if not inner.is_symlink():
                    inner.chmod(0o700)


def clear_leftovers(folder: Path) -> None:
    with contextlib.suppress(OSError):
        purge(*(folder / name for name in os.listdir(folder) if name.startswith(TEMPORARY_PREFIX)))


def clear_older(temporaries: list[str], time: float) -> None:
    """Remove those that a daemon left which ended before this time."""
    for path in temporaries:
        with contextlib.suppress(OSError):
            if os.lstat(path).st_mtime < time:
                os.unlink(path)

"""What this machine knows of a session and trusts. It is kept in `state/`, not in the session's
folder, so no copy, import or outside edit can bring it along."""

import asyncio
import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

from ...system import durable
from ...system.tasks import Tasks
from ...types.base import Record
from ...types.errors import BadFile
from ...types.ids import SessionKey
from ...types.session import Session
from ..files.home import Home, subfolders
from .file import SettingsFile

T = TypeVar("T", bound=Record)

DRAFT_NOTE = "draft"
_SESSIONS = "sessions"
_AWAY = "away"  # An empty file, made when the session's folder leaves the home.


class Note(Generic[T]):
    def __init__(self, home: Home, session: Session, name: str, shape: type[T]) -> None:
        # The time tells a session from an earlier one that had the same id.
        path = _folder(home, session.key) / f"{name}-{session.created_at}.json"
        self._file = SettingsFile(path, shape, inside=home.state)

    @staticmethod
    def each(
        home: Home, name: str, shape: type[T], keys: Iterable[SessionKey] | None
    ) -> Iterator[tuple[SessionKey, T]]:
        """The notes of this name that can be read, of these sessions or of all. It blocks."""
        for key in Notes(home).keys() if keys is None else keys:
            for path in _folder(home, key).glob(f"{name}-*.json"):
                with contextlib.suppress(BadFile):
                    yield key, SettingsFile(path, shape, inside=home.state).read()

    def read(self) -> T:
        return self._file.read()

    async def write(self, value: T) -> None:
        await self._file.edit(lambda content: content.update(value.model_dump()))


class Notes:
    """Removing notes. A draft waits for a folder that has left the home, and the others do not."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._tasks = Tasks()

    def keys(self) -> list[SessionKey]:
        """The sessions that have notes. It blocks."""
        workspaces = subfolders(self._home.state / _SESSIONS)
        return [SessionKey(w.name, each.name) for w in workspaces for each in subfolders(Path(w))]

    def keep_only_draft(self, key: SessionKey) -> None:
        if (folder := _folder(self._home, key)).is_dir():
            self._tasks.spawn(asyncio.to_thread(_keep_only_draft, folder))

    async def idle(self) -> None:
        await self._tasks.join()

    async def erase(self, keys: Iterable[SessionKey]) -> set[SessionKey]:
        """Returns those that had notes."""

        def erase() -> set[SessionKey]:
            folders = {key: _folder(self._home, key) for key in keys}
            noted = {key for key, folder in folders.items() if folder.is_dir()}
            durable.purge(*(folders[key] for key in noted))
            for parent in {folders[key].parent for key in noted}:
                durable.sync_path(parent)
            return noted

        await self.idle()
        return await asyncio.to_thread(erase)

    def expire(self, before: float) -> None:
        """Erase the drafts of folders that have been away since before this time. It blocks."""
        for key in self.keys():
            folder = _folder(self._home, key)
            with contextlib.suppress(OSError):
                is_due = (folder / _AWAY).stat().st_mtime < before
                if is_due and not self._home.session_folder(key).exists():
                    durable.purge(folder)


def _keep_only_draft(folder: Path) -> None:
    durable.purge(*(each for each in folder.glob("*.json") if not each.name.startswith(DRAFT_NOTE)))
    with contextlib.suppress(FileNotFoundError):
        if any(folder.iterdir()):
            (folder / _AWAY).touch(0o600)
        else:
            folder.rmdir()


def _folder(home: Home, key: SessionKey) -> Path:
    return home.state / _SESSIONS / key.workspace / key.id

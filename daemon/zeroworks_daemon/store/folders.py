"""Session folders: making them whole, adding files to them, and deleting them."""

import asyncio
import contextlib
import errno
import functools
import itertools
import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from zeroworks_protocol.i18n import _

from ..system import durable
from ..system.groups import Grouped
from ..system.tasks import Tasks, paced, paced_chunks, uninterrupted
from ..types import jsontext
from ..types.base import Json, now_ms
from ..types.errors import InvalidParams, NotFound, StorageError
from ..types.ids import SessionKey, new_session_id
from ..types.session import LIVE_FIELDS, Session
from .catalog.catalog import Catalog
from .files.examine import Findings
from .files.home import SESSION_FILE, Home
from .files.log import Log
from .files.outline import Outline, scan_rest
from .files.pending import Operation
from .handles import Handle, Handles, gone, holding
from .journal.absences import Absence, Absences
from .journal.journal import Journal
from .journal.origins import inode_of
from .outside.tracker import Tracker
from .publisher import Publisher
from .settings.notes import Notes

log = logging.getLogger(__name__)


class NewFolder:
    """A session's folder while it is still hidden. Its methods block."""

    def __init__(self, path: Path, key: SessionKey, *, is_synced_later: bool = False) -> None:
        self.path = path
        self.key = key
        self.outline: Outline | None = None
        self._new_file = functools.partial(durable.new_file, is_synced_later=is_synced_later)

    def write_session(
        self, header: Json, lines: Iterable[bytes] = (), *, after: tuple[Log, int] | None = None
    ) -> None:
        """Write `session.jsonl`. The header gets the new id; lines come without line ends.

        `after` puts so many first messages of a log before them, without parsing those again.
        """
        stored = {name: value for name, value in header.items() if name not in LIVE_FIELDS}
        first = {"id": self.key.id} | stored | {"id": self.key.id}
        with self._new_file(self.path / SESSION_FILE) as file:
            file.write(jsontext.dump_stored(first) + b"\n")
            if after:
                messages, count = after
                # The last few are left to the scan, which needs to meet what was said last.
                earlier, copied = messages.copy_start(count - 10, file)
                lines = itertools.chain(messages.lines(copied, count), lines)
            for line in lines:
                file.write(line + b"\n")
        if after and copied:
            with open(self.path / SESSION_FILE, "rb") as file:
                self.outline = scan_rest(file, earlier, copied)

    def add_file(self, relative: str, content: bytes | BinaryIO) -> None:
        target = path_inside(self.path, relative)
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._new_file(target) as file:
            durable.fill(file, content)


_Fill = Callable[[NewFolder], object]


@dataclass(eq=False)
class Folders:
    _home: Home
    _handles: Handles
    _catalog: Catalog
    _journal: Journal
    _absences: Absences
    _tracker: Tracker
    _publisher: Publisher
    _notes: Notes
    _reserved: set[str] = field(default_factory=set)
    _purges: Tasks = field(default_factory=Tasks)
    _on_other_drives: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._in_bulk = Grouped[tuple[Handle, _Fill], Findings | None](
            lambda jobs: asyncio.to_thread(self._build_many, jobs)
        )

    @uninterrupted
    async def create(
        self,
        workspace: str,
        fill: _Fill,
        *,
        created_at: int | None = None,
        preferred_id: str | None = None,
        in_bulk: bool = False,
    ) -> Session:
        """Make a session. `fill` runs in a thread; the folder appears only if it succeeds.

        The id takes its date from `created_at`, unless `preferred_id` is free in the workspace.
        `in_bulk` is for one of many small sessions that are made at once. `fill` may then run twice.
        """

        def is_taken_here(name: str) -> bool:
            key = SessionKey(workspace, name)
            return name in self._reserved or os.path.lexists(self._home.session_path(key))

        session_id = preferred_id
        if session_id is None or is_taken_here(session_id):
            session_id = new_session_id(
                created_at or now_ms(),
                lambda name: is_taken_here(name) or bool(self._catalog.named(name)),
            )
        handle = self._handles[SessionKey(workspace, session_id)]
        self._reserved.add(session_id)
        try:
            async with handle.disk:
                found = None
                if in_bulk:
                    found = await self._in_bulk.do((handle, fill))
                elif outline := await asyncio.to_thread(self._build, handle.key, fill):
                    self._handles.keep_outline(handle, outline)
                await self._tracker.look(handle, found)
        finally:
            self._reserved.discard(session_id)
        return self._handles.existing_entry(handle).session

    async def add_file(self, key: SessionKey, relative: str, content: bytes | BinaryIO) -> None:
        """Put a file durably into a session's folder, before any line names it."""

        def write() -> None:
            folder = self._home.session_folder(key).resolve()
            target = path_inside(folder, relative)
            temporary = durable.temporary_path(folder.parent)
            try:
                with durable.new_file(temporary) as file:
                    durable.fill(file, content)
                durable.make_folders(target.parent, inside=folder)
                os.replace(temporary, target)
                durable.sync_path(target.parent)
            except FileNotFoundError:
                raise gone(key) from None
            finally:
                temporary.unlink(missing_ok=True)

        await asyncio.to_thread(write)

    @uninterrupted
    async def delete(
        self, keys: Iterable[SessionKey], only_if: Callable[[Session], bool] | None = None
    ) -> int:
        """Delete all of these or none. They are unreachable at once, and purged in the background.

        `only_if` picks among them at a moment when no write can come in between.
        """
        handles = [self._handles[key] for key in sorted(set(keys))]
        locks = [each.writing for each in handles] + [each.disk for each in handles]
        async with holding(locks):
            if only_if:
                for handle in handles:
                    await self._tracker.look(handle)
                entries = {handle: self._handles.entry(handle) for handle in handles}
                handles = [
                    each for each, entry in entries.items() if entry and only_if(entry.session)
                ]
            hidden = await self._hide(handles, await self._record_deletes(handles))
            async for handle in paced(handles):
                self._publisher.drop(handle)
        deleted = {handle.key for handle in handles}
        # Before the journal forgets the delete, so that the next start finishes this too.
        noted = await self._notes.erase(deleted)
        await self._journal.forget_sessions(map(str, deleted))
        absent = await self._absences.forget(lambda each: each.key in deleted)
        return len(hidden | absent | noted)

    async def finish_deleting(self, records: list[Operation]) -> None:
        """Carry out the deletes that the last daemon died in."""
        origins = self._journal.origins

        def is_still_there(name: str) -> bool:
            with contextlib.suppress(OSError):
                status = os.stat(self._home.session_path(SessionKey.parse(name)))
                return status.st_ino == inode_of(origins[name])
            return False

        names = [each.session for each in records]
        present = [name for name in names if not Absence.parse(name)]
        left = await asyncio.to_thread(lambda: list(filter(is_still_there, present)))
        try:
            await self._hide([self._handles[SessionKey.parse(name)] for name in left], records)
        except OSError as error:
            log.warning("A delete that was cut short cannot be finished: %s", error)
            names = list(set(names).difference(left))
        await self._notes.erase(map(SessionKey.parse, set(present).intersection(names)))
        await self._journal.forget_sessions(names)

    async def purged(self) -> None:
        await self._purges.join()

    async def _record_deletes(self, handles: list[Handle]) -> list[Operation]:
        """So that the next start finishes them. A full disk must not stop a delete, though."""
        async for chunk in paced_chunks(handles):
            self._handles.fetch_entries(chunk)
        origins = {str(each.key): each.entry.origin for each in handles if each.entry}
        number = self._journal.next_number
        records = [Operation(number(), name, "delete", "", b"") for name in origins]
        with contextlib.suppress(StorageError):
            await self._journal.commit(records, origins)
        return records

    async def _hide(self, handles: list[Handle], records: list[Operation]) -> set[SessionKey]:
        """Take all of these folders away or none. Returns those that were there."""
        keys = {Path(handle.folder): handle.key for handle in handles}
        try:
            hidden = await asyncio.to_thread(durable.rename_away, list(keys))
        except OSError:
            await self._journal.mark_saved(records)  # They are withdrawn.
            raise
        self._purges.spawn(asyncio.to_thread(durable.purge, *hidden.values()))
        return {keys[path] for path in hidden}

    def _build_many(self, jobs: list[tuple[Handle, _Fill]]) -> list[Findings | Exception | None]:
        """Staged in `state/`: the watcher goes through all its watches for a rename in its sight."""
        stagings = {handle: durable.temporary_path(self._home.state) for handle, _fill in jobs}
        results: dict[Handle, Findings | Exception | None] = {}
        try:
            with durable.synced_together(self._home.state) as filled:
                for handle, fill in jobs:
                    try:
                        if handle.key.workspace not in self._on_other_drives:
                            stagings[handle].mkdir(mode=0o700)
                            fill(NewFolder(stagings[handle], handle.key, is_synced_later=True))
                            filled.append(stagings[handle])
                    except Exception as error:
                        results[handle] = error
            for handle, fill in jobs:
                try:
                    if handle not in results:
                        self._finish(handle.key, stagings[handle], fill)
                        del stagings[handle]
                        results[handle] = self._tracker.examine(handle, None)
                except Exception as error:
                    results[handle] = error
        finally:
            durable.purge(*stagings.values())
        for parent in {os.path.dirname(handle.folder) for handle, _fill in jobs}:
            with contextlib.suppress(FileNotFoundError):  # Its workspace has just been deleted.
                durable.sync_path(Path(parent))
        return [results[handle] for handle, _fill in jobs]

    def _finish(self, key: SessionKey, staging: Path, fill: _Fill) -> None:
        if key.workspace not in self._on_other_drives:
            try:
                os.rename(staging, self._place_for(key))
                return
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                self._on_other_drives.add(key.workspace)
        durable.purge(staging)
        self._build(key, fill)

    def _build(self, key: SessionKey, fill: _Fill) -> Outline | None:
        with durable.staged_folder(self._place_for(key)) as staging:
            fill(folder := NewFolder(staging, key))
        return folder.outline

    def _place_for(self, key: SessionKey) -> Path:
        final = self._home.session_folder(key)
        try:
            if not os.path.isdir(final.parent):
                durable.make_folders(final.parent, inside=final.parent.parent)
        except FileNotFoundError:
            raise NotFound(
                _("The workspace {workspace!r} no longer exists.", workspace=key.workspace)
            ) from None
        return final


def path_inside(folder: Path, relative: str) -> Path:
    """The real path that a session's line means. It cannot lead out of the session's folder."""
    root = folder.resolve()
    # Craft Agents writes this in place of the folder.
    name = relative.removeprefix("{{SESSION_PATH}}/")
    if "\0" not in name and root in (target := (root / name).resolve()).parents:
        return target
    raise InvalidParams(
        _("{path!r} is not a path inside the session's folder.", path=relative[:200])
    )

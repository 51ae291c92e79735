"""The store as a whole: its parts, its start and stop, and its housekeeping."""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections.abc import Iterable

from zeroworks_protocol.i18n import _

from ..system import durable
from ..system.bus import Bus
from ..system.tasks import Tasks, finish_uninterrupted
from ..types import limits
from ..types.base import Json, Record
from ..types.errors import StorageError
from ..types.events import Event, SessionUpdated
from ..types.ids import SessionKey
from .catalog.catalog import Catalog
from .catalog.sweep import first_entries, stale_sessions
from .files.home import SESSION_FILE, Home
from .files.outline_cache import OutlineCache
from .folders import Folders
from .handles import Handles
from .journal.absences import WAIT_MS, Absence, Absences
from .journal.journal import Journal
from .outside.examiner import Examiner
from .outside.late_writes import LateWrites
from .outside.moves import Moves
from .outside.tracker import Tracker
from .publisher import Publisher
from .recovery import Recovery
from .references import References
from .replay import replay
from .saver import Saver
from .sessions import Sessions
from .settings.connections import Connections
from .settings.notes import Notes
from .settings.workspaces import Workspaces

log = logging.getLogger(__name__)

# With more sessions to read than this, start-up reads their headers and leaves the rest to a sweep.
_READ_WHOLE_AT_START = 300
# With fewer, it leaves only files of this size or more.
_LARGE_AT_START = 2 * limits.MB
_LAST_WORK_SECONDS = 30.0
_HOUSEKEEPING_SECONDS = 2.0
_LONGEST_ERASURE_WAIT = 60.0


class Store:
    def __init__(self, home: Home, bus: Bus, settings_shapes: dict[str, type[Record]]) -> None:
        self.home = home
        self._changed = asyncio.Event()
        self.catalog = catalog = Catalog(home.cache / "catalog.db")
        self._journal = journal = Journal(home, self._changed.set)
        self.absences = absences = Absences(journal)
        self._handles = handles = Handles(home, catalog)
        self._notes = notes = Notes(home)
        self._outlines = outlines = OutlineCache(home.cache / "outlines")
        self._dropped: list[SessionKey] = []  # What the cache has of them is still to be erased.
        publisher = Publisher(handles, catalog, bus, self._note_drop)
        moves = Moves(home, handles, journal, absences, publisher)
        self._tracker = tracker = Tracker(handles, journal, Examiner(outlines), moves, publisher)
        self._late_writes = LateWrites()
        self._saver = saver = Saver(
            handles, tracker, journal, self._late_writes, outlines, publisher
        )
        references = References(home, catalog, absences, notes, tracker)
        self.sessions = Sessions(
            home, handles, catalog, journal, references, tracker, saver, publisher
        )
        self.folders = Folders(home, handles, catalog, journal, absences, tracker, publisher, notes)
        self.recovery = Recovery(handles, journal, tracker, saver)
        self.workspaces = Workspaces(home, bus, settings_shapes)
        self.connections = Connections(home, bus)
        self._tasks = Tasks()
        self._erasing = asyncio.Lock()
        self._has_lost_text = True  # A crash may have come between a delete and its erasure.
        bus.listen(self._notice)

    @property
    def unsaved(self) -> dict[str, StorageError]:
        """Sessions whose file could not be brought up to date, each with the reason."""
        return {str(each.key): each.failure for each in self._handles.unsaved if each.failure}

    async def open(self) -> None:
        """Returns once every session is listed, with every acknowledged write."""
        odd: list[SessionKey] = []
        await replay(self.home, self._journal, self._handles, self.folders)
        is_new = await self.catalog.open(lambda: first_entries(self.home, odd))
        await self.workspaces.refresh()
        just_listed = is_new and await self.catalog.count() > _READ_WHOLE_AT_START
        stale = odd if just_listed else await stale_sessions(self.home, self.catalog)
        await self._tracker.refresh([*await self._left_in_use(), *self._journaled_but_unlisted()])
        whole_below = _LARGE_AT_START if len(stale) <= _READ_WHOLE_AT_START else 0
        await self._tracker.refresh(stale, whole_below=whole_below)
        await self._tracker.idle()
        self._saver.start()
        self._tasks.spawn(self._late_writes.keep_collecting(self._add_late))
        self._tasks.spawn(self._keep_house())

    async def refresh(self, keys: Iterable[SessionKey]) -> None:
        """Look at sessions that may have changed on disk."""
        await self._tracker.refresh(keys, if_changed=True)

    async def sweep(self, workspace: str | None = None) -> float:
        """Look at everything, or at all of one workspace. Returns the seconds that the stats took."""
        await self.workspaces.refresh(workspace)
        began = time.monotonic()
        stale = await stale_sessions(self.home, self.catalog, workspace)
        cost = time.monotonic() - began
        await self._tracker.refresh(stale, if_changed=True)
        await self._tracker.idle()
        return cost

    async def flush(self) -> None:
        """Make files match what was acknowledged, and erase the text that has left them."""
        await self.restore_own_files()
        await self._late_writes.collect(self._add_late)
        await self._saver.save_all()
        await self.folders.purged()
        await self._notes.idle()
        await self.absences.expire()
        await self.absences.forget_saved()
        await self._erase()

    async def remove_workspace(self, slug: str) -> None:
        """Once its sessions are deleted. What waits for its absent ones goes too."""
        await self.absences.forget(lambda each: each.key.workspace == slug)
        noted = await asyncio.to_thread(self._notes.keys)
        await self._notes.erase(key for key in noted if key.workspace == slug)
        await self.folders.purged()
        await self.workspaces.remove(slug)

    async def restore_own_files(self) -> None:
        """Put back the journal and the `.gitignore` files, if another program has taken them away."""
        with contextlib.suppress(StorageError):
            await self._journal.settle()
            await asyncio.to_thread(self.home.hide_from_git)

    async def close(self) -> None:
        self._tracker.stop()
        await self._tasks.cancel()
        with contextlib.suppress(StorageError):
            await self.flush()
        await self._saver.stop()
        await finish_uninterrupted(_LAST_WORK_SECONDS)
        await self.catalog.close()
        await self._journal.close()

    async def _left_in_use(self) -> list[SessionKey]:
        """Sessions whose catalog rows may show a state that died with the last daemon."""
        busy = await self.catalog.with_activity("running", "waiting")
        return [*busy, *(each.key for each in self._handles.unsaved)]

    def _journaled_but_unlisted(self) -> list[SessionKey]:
        """Also those that were away, and may be back."""
        absences = {name: Absence.parse(name) for name in self._journal.origins}
        keys = (SessionKey.parse(name) for name, absence in absences.items() if not absence)
        unlisted = [key for key in keys if not self.catalog.has(key)]
        return unlisted + [each.key for each in absences.values() if each]

    async def _add_late(self, key: SessionKey, messages: list[Json]) -> list[Json]:
        return await self.sessions.put(key, messages, only_new=True)

    def _note_drop(self, key: SessionKey) -> None:
        self._dropped.append(key)
        self._notes.keep_only_draft(key)
        self._has_lost_text = True

    def _notice(self, event: Event) -> None:
        self._has_lost_text |= isinstance(event, SessionUpdated) and event.external
        self._changed.set()

    async def _keep_house(self) -> None:
        await self._notes.idle()
        await asyncio.to_thread(self._notes.expire, time.time() - WAIT_MS / 1000)
        busy_since = time.monotonic()
        while True:
            self._changed.clear()
            await asyncio.sleep(_HOUSEKEEPING_SECONDS)
            is_quiet = not self._changed.is_set()
            try:
                await self.absences.expire()
                await self._journal.trim()
                await self._journal.prune_origins()
                # Erasing holds up writes while it rewrites the journal, so it waits for a pause.
                if is_quiet or time.monotonic() - busy_since > _LONGEST_ERASURE_WAIT:
                    if self._has_lost_text or self._journal.has_forgotten:
                        await self._erase()
                    busy_since = time.monotonic()
            except StorageError as error:
                log.warning("Housekeeping has to wait: %s", error)
            else:
                if is_quiet:
                    await self._changed.wait()
                    busy_since = time.monotonic()

    async def _erase(self) -> None:
        async with self._erasing:
            self._has_lost_text = False
            try:
                await self._journal.erase()
                await self.catalog.erase()
                dropped, self._dropped = self._dropped, []
                paths = [f"{self.home.session_path(key)}/{SESSION_FILE}" for key in dropped]
                await asyncio.to_thread(self._outlines.forget, paths)
                await asyncio.to_thread(
                    lambda: durable.purge(*map(self.home.opened_copies, dropped))
                )
            except (StorageError, sqlite3.Error, OSError) as error:
                self._has_lost_text = True
                raise StorageError(
                    _("Deleted text cannot be erased yet: {error}", error=str(error))
                ) from None

"""What the store holds in memory for the few sessions that are in use."""

import asyncio
import contextlib
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterable, Sequence
from weakref import WeakValueDictionary

from zeroworks_protocol.i18n import _

from ..types.errors import NotFound, StorageError
from ..types.ids import SessionKey
from ..types.session import Activity
from .catalog.catalog import Catalog
from .catalog.entry import Entry
from .files.home import SESSION_FILE, Home
from .files.outline import Outline
from .files.pending import Operation, Pending

# About 20 MB of outlines. Each counts as its messages plus a share for itself.
_OUTLINED_MESSAGES = 120_000
_OUTLINE_WEIGHT = 40


def gone(key: SessionKey) -> NotFound:
    return NotFound(_("The session {session} no longer exists.", session=key))


class Handle:
    """One session's locks and state. Only `Handles` changes the state.

    Take `writing` before `disk`. A write never waits for a save, since a save takes only `disk`.
    """

    def __init__(self, key: SessionKey, folder: str) -> None:
        self.key = key
        self.folder = folder
        self.path = f"{folder}/{SESSION_FILE}"
        self.writing = asyncio.Lock()
        self.disk = asyncio.Lock()
        self.pending = Pending()
        self.outline: Outline | None = None
        self.entry: Entry | None = None  # Its row of the catalog, once that has been fetched.
        self.is_fetched = False  # Then no entry means that the catalog has none.
        self.activity: Activity | None = None
        self.failure: StorageError | None = None  # Why the last save did not happen.
        self.failures = 0  # In a row.
        self.is_gone = False


class Handles:
    """A handle lives as long as someone uses it, it is unsaved or busy, or its outline is recent."""

    def __init__(self, home: Home, catalog: Catalog) -> None:
        self._home = home
        self._catalog = catalog
        self._alive: WeakValueDictionary[SessionKey, Handle] = WeakValueDictionary()
        self._outlined: OrderedDict[Handle, int] = OrderedDict()
        self._weight = 0
        self.unsaved: set[Handle] = set()
        self._busy: set[Handle] = set()
        self._newly_unsaved: set[Handle] = set()
        self.has_newly_unsaved = asyncio.Event()

    def __getitem__(self, key: SessionKey) -> Handle:
        handle = self._alive.get(key)
        if handle is None:
            handle = self._alive[key] = Handle(key, self._home.session_path(key))
        return handle

    def entry(self, handle: Handle) -> Entry | None:
        if not handle.is_fetched:
            self.fetch_entries([handle])
        return handle.entry

    def existing_entry(self, handle: Handle) -> Entry:
        if entry := self.entry(handle):
            return entry
        raise gone(handle.key)

    def fetch_entries(self, handles: Sequence[Handle]) -> None:
        """Like `entry`, with one query for many."""
        if lacking := [each for each in handles if not each.is_fetched]:
            entries = self._catalog.get_all([each.key for each in lacking])
            for handle in lacking:
                handle.entry, handle.is_fetched = entries.get(handle.key), True

    def set_entry(self, handle: Handle, entry: Entry) -> None:
        handle.entry, handle.is_fetched = entry, True
        self._catalog.put(entry)

    def set_activity(self, handle: Handle, activity: Activity | None) -> None:
        handle.activity = activity
        (self._busy.add if activity else self._busy.discard)(handle)

    def keep_outline(self, handle: Handle, outline: Outline) -> None:
        self._forget_outline(handle)
        handle.outline = outline
        self._outlined[handle] = len(outline.ids) + _OUTLINE_WEIGHT
        self._weight += self._outlined[handle]
        # Two always stay, so that one huge session is not scanned again for every other request.
        while self._weight > _OUTLINED_MESSAGES and len(self._outlined) > 2:
            self._forget_outline(next(iter(self._outlined)))

    def take_up(self, operation: Operation) -> None:
        """Add an operation that the journal has as pending to the session that it names."""
        if operation.kind != "delete":
            self.add_pending(self[SessionKey.parse(operation.session)], [operation])

    def add_pending(self, handle: Handle, operations: Iterable[Operation]) -> None:
        for operation in operations:
            handle.pending.add(operation)
        if handle not in self.unsaved:
            self.unsaved.add(handle)
            self._newly_unsaved.add(handle)
            self.has_newly_unsaved.set()

    def remove_pending(self, handle: Handle, saved: Pending) -> None:
        handle.pending = handle.pending.without(saved)

    def note_save(self, handle: Handle, failure: StorageError | None) -> None:
        handle.failure, handle.failures = failure, handle.failures + 1 if failure else 0
        if not handle.pending:
            self.unsaved.discard(handle)

    def take_newly_unsaved(self) -> set[Handle]:
        self.has_newly_unsaved.clear()
        taken, self._newly_unsaved = self._newly_unsaved, set()
        return taken & self.unsaved

    def touch(self, handle: Handle) -> None:
        self._outlined.move_to_end(handle)

    def retire(self, handle: Handle) -> None:
        """The session is gone. If its name comes back, that is another session."""
        handle.is_gone, handle.entry, handle.is_fetched = True, None, True
        self._forget_outline(handle)
        self.unsaved.discard(handle)
        self._busy.discard(handle)
        if self._alive.get(handle.key) is handle:
            del self._alive[handle.key]

    def _forget_outline(self, handle: Handle) -> None:
        handle.outline = None
        self._weight -= self._outlined.pop(handle, 0)


@contextlib.asynccontextmanager
async def holding(locks: Iterable[asyncio.Lock]) -> AsyncIterator[None]:
    """Hold many locks. Pass them in the order of their keys, so that two batches cannot deadlock."""
    held = []
    try:
        for lock in locks:
            await lock.acquire()
            held.append(lock)
        yield
    finally:
        for lock in held:
            lock.release()

"""The catalog: one row for each session, so that lists never open session files.

It is a cache. Changes are held in memory and written behind, off the path of an acknowledgement;
every query first writes what is held.
"""

import asyncio
import contextlib
import logging
import os
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from ...system import durable
from ...system.fingerprints import fingerprint_at
from ...system.tasks import Tasks, uninterrupted
from ...types.ids import SessionKey, short_id
from . import listing
from .entry import Entry
from .rows import ENTRY_COLUMNS, VERSION, build, entry_of, inserts_of, number_of

log = logging.getLogger(__name__)

T = TypeVar("T")
Batch = dict[SessionKey, Entry | None]

_WRITE_DELAY = 0.2
_READERS = 4
# Each length of batch is another large statement, and caching the usual 128 would hold 25 MB.
_WRITER_STATEMENTS = 4
# With a leading slash, the connections of a process share it.
_IN_MEMORY = "file:/catalog?vfs=memdb"

_SETTINGS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 8000000;
SELECT 1 FROM sessions LIMIT 1;
"""


class Catalog:
    _db: sqlite3.Connection  # The writer's.
    _lookups: sqlite3.Connection  # The event loop's.

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files = [Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm")]
        self._uri = path.as_uri()
        # The file's fingerprint at a clean close. If it still matches, the slow check is skipped.
        self._seal = path.with_suffix(".closed")
        self._copy = path.with_suffix(".new")
        self._held: Batch = {}
        self._written_since_copy: Batch | None = None
        self._held_by_short_id: dict[str, set[SessionKey]] = {}
        # Short ids and their stored rows. A client mostly names the same session again and again.
        self._last_named: tuple[list[str], list[Any]] = [], []
        self._thread = ThreadPoolExecutor(1, "catalog")
        self._readers: list[sqlite3.Connection] = []  # Those that are free.
        self._readers_lock = threading.Lock()
        self._reading = [ThreadPoolExecutor(1, "reader") for _ in range(_READERS)]
        # A pool's threads would take turns. The one that ran last still has warm caches.
        self._free_threads = asyncio.LifoQueue[ThreadPoolExecutor]()
        for thread in self._reading:
            self._free_threads.put_nowait(thread)
        self._writing = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._tasks = Tasks()
        self._is_new = False
        self._removals = 0  # Since the last erasure.
        self.is_behind = False  # Whether queries lack changes that could not be written.

    async def open(self, first_entries: Callable[[], Iterable[Entry]]) -> bool:
        """Returns whether there was no usable catalog, so that one was built from `first_entries`."""
        await self._in_thread(self._open, first_entries)
        return self._is_new

    def get(self, key: SessionKey) -> Entry | None:
        """A lookup by key takes microseconds and never waits for the writer, so it needs no thread."""
        return self.get_all([key]).get(key)

    def get_all(self, keys: list[SessionKey]) -> dict[SessionKey, Entry]:
        """Like `get`, with one query for a few hundred. Those that are not there are left out."""
        entries = {key: entry for key in keys if (entry := self._held.get(key))}
        if stored := {number_of(key): key for key in keys if key not in self._held}:
            for number, *row in self._rows(f"number, {ENTRY_COLUMNS}", "number", [*stored]):
                entries[stored[number]] = entry_of(stored[number], *row)
        return entries

    def has(self, key: SessionKey) -> bool:
        return self.get(key) is not None

    def named(self, name: str) -> list[SessionKey]:
        """The sessions with this id, or with this id after their date."""
        return sorted(self.named_all([name])[name])

    def named_all(self, names: list[str]) -> defaultdict[str, set[SessionKey]]:
        shorts = list(map(short_id, names))
        if self._last_named[0] != shorts:
            self._last_named = shorts, self._rows("short_id, workspace, id", "short_id", shorts)
        rows = self._last_named[1].copy()
        for short in self._held_by_short_id.keys() & shorts:
            rows += [(short, *key) for key in self._held_by_short_id[short]]
        named = defaultdict[str, set[SessionKey]](set)
        for short, workspace, session_id in rows:
            if self._held.get(key := SessionKey(workspace, session_id), True):
                named[short].add(key)
                named[session_id].add(key)
        return named

    async def keys(self, *conditions: listing.Where) -> list[SessionKey]:
        """The sessions that meet all of these, last used first."""
        return await self.read(lambda db: listing.keys(db, listing.all_of(conditions)))

    async def count(self, *conditions: listing.Where) -> int:
        return await self.read(lambda db: listing.tallied(db, listing.all_of(conditions)))

    async def with_activity(self, *activities: str) -> list[SessionKey]:
        """Usually there are none, which the tallies tell without a look at the sessions."""
        where = listing.any_of(listing.facet_is("activity", each) for each in activities)
        return await self.keys(where) if await self.count(where) else []

    async def header_fields(self, workspace: str, names: Iterable[str]) -> list[tuple[str, bytes]]:
        """Each session's id, and these fields of it as a JSON array."""
        paths = [f"$.{name}" for name in names]
        fields = ", ".join("json_extract(json, ?)" for _ in paths)
        query = f"SELECT id, CAST(json_array({fields}) AS BLOB) FROM sessions WHERE +workspace = ?"
        return await self.read(lambda db: db.execute(query, [*paths, workspace]).fetchall())

    def put(self, entry: Entry) -> None:
        self._hold(entry.key, entry)

    def remove(self, key: SessionKey) -> None:
        self._hold(key, None)
        self.note_removal()

    def note_removal(self) -> None:
        """Say that a row has lost text, which the next `erase` is to leave no trace of."""
        self._removals += 1

    async def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run SQL in a thread, on rows that are up to date. If slow, it holds up nothing else."""
        if self._held:
            await asyncio.shield(self._write())
        thread = await self._free_threads.get()
        reading = asyncio.get_running_loop().run_in_executor(thread, self._read, work)
        # The thread stays busy if the caller is cancelled.
        reading.add_done_callback(lambda _: self._free_threads.put_nowait(thread))
        return await asyncio.shield(reading)

    @uninterrupted
    async def erase(self) -> None:
        """Leave no trace of removed rows. Rows that SQLite has moved leave copies until a VACUUM.

        In place, that would hold up writes, and the lists after them, for a second in a large
        home. So a vacuumed copy is made aside, brought up to date, and takes the file's place.
        """
        removals = self._removals
        if removals and self._path.exists():
            await self._write()
            await self._in_thread(self._db.executescript, "DELETE FROM tallies WHERE count = 0")
            late: Batch = {}
            self._written_since_copy = late
            try:
                await self.read(self._write_copy)
                await self._take_copy(late)
            finally:
                self._written_since_copy = None
                await asyncio.to_thread(durable.purge, self._copy)
        self._removals -= removals

    async def release_memory(self) -> None:
        """Each connection keeps up to 2 MB of pages, which the system caches too."""
        with self._readers_lock:
            for db in (self._lookups, *self._readers):
                db.execute("PRAGMA shrink_memory")
        await self._in_thread(lambda: self._db.execute("PRAGMA shrink_memory").close())

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        await self._tasks.join()
        for thread in self._reading:
            await asyncio.to_thread(thread.shutdown, cancel_futures=True)
        _close_all([self._lookups, *self._readers])
        await self._write()
        deserves_seal = False
        with contextlib.suppress(sqlite3.Error):
            deserves_seal = not self._removals and await self._in_thread(is_sound, self._db)
        await self._in_thread(self._db.close)
        self._thread.shutdown()
        if deserves_seal:
            with contextlib.suppress(OSError):
                self._seal.write_bytes(self._stamp())

    def _in_thread(self, work: Callable[..., T], *args: object) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work, *args)

    def _read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._readers_lock:
            db = (pool := self._readers).pop()
        try:
            return work(db)
        finally:
            with self._readers_lock:
                pool.append(db)
                is_outdated = pool is not self._readers  # The file was replaced meanwhile.
            if is_outdated:
                db.close()

    def _rows(self, columns: str, key_column: str, values: Sequence[object]) -> list[Any]:
        marks = ",".join("?" * len(values))
        query = f"SELECT {columns} FROM sessions WHERE {key_column} IN ({marks})"
        return self._lookups.execute(query, values).fetchall()

    def _hold(self, key: SessionKey, entry: Entry | None) -> None:
        self._held[key] = entry
        self._held_by_short_id.setdefault(short_id(key.id), set()).add(key)
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_WRITE_DELAY, self._write_later)

    def _write_later(self) -> None:
        self._timer = None
        self._tasks.spawn(self._write())

    async def _write(self) -> None:
        async with self._writing:
            batch = self._held.copy()
            if not batch:
                return
            try:
                await self._in_thread(_store, self._db, batch)
            except sqlite3.Error as error:
                # On a full disk the changes stay held, and the next query tries again.
                log.warning("The catalog cannot be written: %s", error)
                self.is_behind = True
                return
            self.is_behind = False
            self._last_named = [], []
            if self._written_since_copy is not None:
                self._written_since_copy |= batch
            for key, entry in batch.items():
                if self._held[key] is entry:
                    del self._held[key]
                    namesakes = self._held_by_short_id[short_id(key.id)]
                    namesakes.discard(key)
                    if not namesakes:
                        del self._held_by_short_id[short_id(key.id)]

    async def _take_copy(self, late: Batch) -> None:
        # If SQLite closed it last, all connections would wait while the system frees it.
        old_file = await asyncio.to_thread(os.open, self._path, os.O_RDONLY)
        try:
            async with self._writing:
                opened = await self._in_thread(self._switch_to_copy, late)
                with self._readers_lock:
                    outdated = [self._lookups, *self._readers, self._db]
                    self._db, self._lookups, *self._readers = opened
            await self._in_thread(_close_all, outdated)
        finally:
            await asyncio.to_thread(os.close, old_file)

    def _write_copy(self, db: sqlite3.Connection) -> None:
        db.execute("PRAGMA query_only = OFF")
        try:
            db.execute("VACUUM INTO CAST(? AS TEXT)", [os.fsencode(self._copy)])
        finally:
            db.execute("PRAGMA query_only = ON")
        # Or else the rename would write it all out, while lists wait.
        durable.sync_path(self._copy)

    def _switch_to_copy(self, late: Batch) -> list[sqlite3.Connection]:
        with contextlib.closing(sqlite3.connect(self._copy, isolation_level=None)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            _store(copy, late)
        # Open connections keep the old files, and SQLite then leaves these names alone.
        durable.purge(*self._files[1:])
        self._copy.replace(self._path)
        db = self._connection(_WRITER_STATEMENTS)
        db.executescript(_SETTINGS)
        return [db, *(self._reader() for _ in range(1 + _READERS))]

    def _stamp(self) -> bytes:
        return b"%d" % fingerprint_at(self._path)

    def _is_sealed(self) -> bool:
        is_sealed = self._seal.is_file() and self._seal.read_bytes() == self._stamp()
        durable.purge(self._seal)
        return is_sealed

    def _open(self, first_entries: Callable[[], Iterable[Entry]]) -> None:
        durable.purge(self._copy)
        for _ in range(2):
            try:
                self._db = self._connect(first_entries)
                break
            except sqlite3.DatabaseError as error:
                log.info("Building the catalog again: %s", error)
                durable.purge(*self._files)
        else:
            log.warning("There is no room for the catalog; it is in memory until the next start")
            self._uri = _IN_MEMORY
            self._db = self._connect(first_entries)
        # All are opened now, so that they keep working if the cache is deleted under the daemon.
        self._lookups, *self._readers = (self._reader() for _ in range(1 + _READERS))

    def _connection(self, cached_statements: int) -> sqlite3.Connection:
        return sqlite3.connect(
            self._uri,
            uri=True,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=cached_statements,
        )

    def _reader(self) -> sqlite3.Connection:
        db = self._connection(cached_statements=32)
        db.executescript("PRAGMA query_only = ON; SELECT 1 FROM sessions LIMIT 1;")
        return db

    def _connect(self, entries: Callable[[], Iterable[Entry]]) -> sqlite3.Connection:
        is_sealed = self._is_sealed()
        with contextlib.ExitStack() as on_failure:
            db = self._connection(_WRITER_STATEMENTS)
            on_failure.callback(db.close)
            (version,) = db.execute("PRAGMA user_version").fetchone()
            self._is_new = version == 0
            if self._is_new:
                build(db, entries())
            elif version != VERSION or not (is_sealed or is_sound(db)):
                raise sqlite3.DatabaseError("it is damaged, or from another version")
            # A crash may have come between a removal and its erasure.
            self._removals = int(not (is_sealed or self._is_new))
            db.executescript(_SETTINGS)
            on_failure.pop_all()
            return db


def _store(db: sqlite3.Connection, batch: Batch) -> None:
    with db:
        db.execute("BEGIN")
        db.executemany(
            "DELETE FROM sessions WHERE number = ?",
            [[number_of(key)] for key, entry in batch.items() if entry is None],
        )
        for statement in inserts_of(filter(None, batch.values())):
            db.execute(*statement)


def _close_all(connections: list[sqlite3.Connection]) -> None:
    for db in connections:
        db.close()


def is_sound(db: sqlite3.Connection) -> bool:
    return db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]

"""The journal: an operation is durable here before it is acknowledged.

Saved messages stay for a while, so that an outside edit which drops them can be noticed.
"""

import asyncio
import contextlib
import itertools
import queue
import sqlite3
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..model import jsontext, limits
from ..model.base import now_ms
from ..model.errors import BadFile, StorageError
from .pending import Operation

REMEMBER_MS = 7 * 24 * 3600 * 1000
REMEMBER_BYTES = 32 * limits.MB
# Commits queue behind each step of forgetting, so the steps are small.
_FORGOTTEN_AT_ONCE = 200

T = TypeVar("T")

# `state` is one letter either way, so marking a row saved does not write its body again.
_SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 8000000;
CREATE TABLE IF NOT EXISTS operations (
    number INTEGER PRIMARY KEY,
    state TEXT NOT NULL,  -- p: pending, s: saved
    session TEXT NOT NULL,
    origin TEXT NOT NULL,  -- identifies the session's folder if it moves
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    message_id TEXT NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS by_session ON operations (session);
"""
_COLUMNS = "number, session, kind, message_id, body"
_EACH = "(SELECT value FROM json_each(?))"


class _Job(NamedTuple):
    work: Callable[[sqlite3.Connection], Any]
    done: asyncio.Future[Any]
    alone: bool


class Journal:
    """One thread owns the database. Jobs that arrive during a commit share the next one."""

    def __init__(self, path: Path, on_commit: Callable[[], None]) -> None:
        self._path = path
        self._on_commit = on_commit
        was_left_open = Path(f"{path}-wal").exists()
        try:
            self._db = sqlite3.connect(
                path, isolation_level=None, check_same_thread=False, cached_statements=16
            )
            self._db.executescript(_SCHEMA)
            (last,) = self._db.execute("SELECT coalesce(max(number), 0) FROM operations").fetchone()
            self.origins: dict[str, str] = dict(
                self._db.execute("SELECT session, origin FROM operations ORDER BY number")
            )
        except sqlite3.DatabaseError as error:
            raise BadFile(
                f"The journal {path} cannot be opened: {error}. If it is damaged, move it away; "
                "that loses only writes that had not reached their session files."
            ) from None
        self._numbers = itertools.count(int(last) + 1)
        self._has_forgotten = was_left_open
        self._undeleted: list[tuple[str, int]] = []
        self._unmarked: set[int] = set()
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._loop = asyncio.get_running_loop()
        self._thread = threading.Thread(target=self._serve, name="journal", daemon=True)
        self._thread.start()

    def next_number(self) -> int:
        return next(self._numbers)

    async def commit(self, operations: list[Operation], origins: dict[str, str]) -> None:
        """Store all of these or none. `origins` has an entry for each session."""
        at = now_ms()
        rows = [(*each, origins[each.session], at) for each in operations]
        self.origins |= origins

        def insert(db: sqlite3.Connection) -> None:
            # Many rows a statement, since each statement must win the interpreter lock back.
            for start in range(0, len(rows), 500):
                chunk = rows[start : start + 500]
                db.execute(
                    f"INSERT INTO operations ({_COLUMNS}, origin, at, state) VALUES "
                    + ",".join(["(?,?,?,?,?,?,?,'p')"] * len(chunk)),
                    list(itertools.chain.from_iterable(chunk)),
                )

        await self._run(insert)
        self._on_commit()

    async def pending(self) -> list[Operation]:
        return await self._select("state = 'p'")

    async def remembered_ids(self, session: str) -> list[str]:
        query = """SELECT CAST(json_group_array(message_id) AS BLOB) FROM operations
                   WHERE session = ? AND state = 's'"""
        found = await self._run(lambda db: db.execute(query, [session]).fetchone()[0], alone=True)
        return list(jsontext.load(found))

    async def remembered(self, session: str) -> list[Operation]:
        """The saved messages that are still remembered, oldest first."""
        return await self._select("session = ? AND state = 's'", session)

    async def mark_saved(self, operations: Iterable[Operation] = ()) -> None:
        """What cannot be marked now goes with the next call: a restart would otherwise replay it
        over whatever was saved later."""
        self._unmarked.update(each.number for each in operations)
        if not (marking := self._unmarked.copy()):
            return
        numbers = jsontext.dump_list(marking)

        def mark(db: sqlite3.Connection) -> None:
            db.execute(
                f"DELETE FROM operations WHERE number IN {_EACH} AND kind = 'header'", [numbers]
            )
            db.execute(f"UPDATE operations SET state = 's' WHERE number IN {_EACH}", [numbers])

        await self._run(mark)
        self._unmarked -= marking

    async def forget_messages(self, session: str, message_ids: Iterable[str]) -> None:
        await self._execute(
            f"DELETE FROM operations WHERE session = ? AND state = 's' AND message_id IN {_EACH}",
            session,
            jsontext.dump_list(message_ids),
        )

    async def forget_sessions(self, sessions: Iterable[str]) -> None:
        """It never fails, since deleting must work on a full disk: `erase` then finishes the job."""
        if known := [session for session in sessions if self.origins.pop(session, None)]:
            self._undeleted.append((jsontext.dump_list(known), self.next_number()))
            self._has_forgotten = True
            with contextlib.suppress(StorageError):
                await self._delete_forgotten()

    async def _delete_forgotten(self) -> None:
        for sessions, before in list(self._undeleted):
            await self._execute(
                f"DELETE FROM operations WHERE session IN {_EACH} AND number < ?", sessions, before
            )
            with contextlib.suppress(ValueError):
                self._undeleted.remove((sessions, before))

    async def move(self, new_names: dict[str, str]) -> list[Operation]:
        """Follow folders, all at once since they may have swapped names. Returns what is pending."""
        moved = {new: self.origins.pop(old) for old, new in new_names.items()}
        self.origins |= moved
        await self._execute(
            "UPDATE operations SET session = moves.value FROM json_each(?) AS moves "
            "WHERE session = moves.key",
            jsontext.dump_wire(new_names).decode(),
        )
        return await self._select(f"session IN {_EACH} AND state = 'p'", jsontext.dump_list(moved))

    async def trim(self) -> None:
        """Forget the oldest saved messages, down to the bounds of time and size."""

        def forget_some(db: sqlite3.Connection) -> int:
            (used,) = db.execute(
                """SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
            ).fetchone()
            return db.execute(
                """DELETE FROM operations WHERE number IN (
                       SELECT number FROM (
                           SELECT number, at FROM operations WHERE state = 's'
                           ORDER BY number LIMIT ?)
                       WHERE ? OR at < ?)""",
                [_FORGOTTEN_AT_ONCE, used > REMEMBER_BYTES, now_ms() - REMEMBER_MS],
            ).rowcount

        while await self._run(forget_some):
            pass

    async def prune_origins(self) -> None:
        """Drop the origins of sessions that have no rows any more."""
        query = f"""SELECT CAST(json_group_array(value) AS BLOB) FROM {_EACH}
                    WHERE NOT EXISTS (SELECT 1 FROM operations WHERE session = value)"""
        sessions, mark = jsontext.dump_list(self.origins), self.next_number()
        unused = await self._run(lambda db: db.execute(query, [sessions]).fetchone()[0], alone=True)
        if self.next_number() == mark + 1:  # Otherwise a commit came between: try next time.
            for session in jsontext.load(unused):
                self.origins.pop(session, None)

    async def erase(self) -> None:
        """Leave no trace of deleted rows. Rows that SQLite has moved leave copies until a VACUUM."""
        await self._delete_forgotten()
        vacuum, self._has_forgotten = self._has_forgotten, False
        script = f"{'VACUUM' if vacuum else 'PRAGMA incremental_vacuum'}; PRAGMA wal_checkpoint(TRUNCATE);"
        try:
            await self._run(lambda db: db.executescript(script), alone=True)
        except StorageError:
            self._has_forgotten |= vacuum
            raise

    async def close(self) -> None:
        self._jobs.put(None)
        await asyncio.to_thread(self._thread.join)

    async def _select(self, condition: str, *values: str) -> list[Operation]:
        query = f"SELECT {_COLUMNS} FROM operations WHERE {condition} ORDER BY number"
        return await self._run(
            lambda db: [Operation(*row) for row in db.execute(query, values)], alone=True
        )

    async def _execute(self, statement: str, *values: str | int) -> None:
        await self._run(lambda db: db.execute(statement, values).rowcount)

    def _run(
        self, work: Callable[[sqlite3.Connection], T], *, alone: bool = False
    ) -> asyncio.Future[T]:
        """`alone` runs the job outside any transaction."""
        done: asyncio.Future[T] = self._loop.create_future()
        self._jobs.put(_Job(work, done, alone))
        return done

    def _serve(self) -> None:
        while True:
            waiting = [self._jobs.get()]
            while not self._jobs.empty():
                waiting.append(self._jobs.get())
            for alone, jobs in itertools.groupby(filter(None, waiting), lambda job: job.alone):
                for group in ([job] for job in jobs) if alone else [list(jobs)]:
                    self._perform(group)
            if None in waiting:
                self._db.close()
                return

    def _perform(self, jobs: list[_Job]) -> None:
        results: list[Any]
        try:
            if not jobs[0].alone:
                self._db.execute("BEGIN")
            results = [job.work(self._db) for job in jobs]
            self._db.commit()
        except Exception as error:
            with contextlib.suppress(sqlite3.Error):
                self._db.rollback()
            if len(jobs) > 1:  # One job's fault must not fail its neighbours.
                for job in jobs:
                    self._perform([job])
                return
            results = [self._explained(error)]
        self._loop.call_soon_threadsafe(_settle, jobs, results)

    def _explained(self, error: Exception) -> Exception:
        if not isinstance(error, sqlite3.Error):
            return error
        if getattr(error, "sqlite_errorname", "") == "SQLITE_FULL":
            return StorageError("The disk is full. Free some space and try again.")
        return StorageError(f"The journal {self._path} cannot be written: {error}.")


def _settle(jobs: list[_Job], results: list[Any]) -> None:
    for job, result in zip(jobs, results, strict=True):
        if job.done.cancelled():
            continue
        if isinstance(result, Exception):
            job.done.set_exception(result)
        else:
            job.done.set_result(result)

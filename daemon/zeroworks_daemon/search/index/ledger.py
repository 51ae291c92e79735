"""The ledger: which shards make up the index, which pieces they hold, and which of those count.

One transaction here publishes a shard, so a crash leaves the index whole. Its methods block.
"""

import contextlib
import logging
import os
import sqlite3
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from ...store import is_sound
from ...system import durable
from ...types.jsontext import dump_list
from . import recency
from .jobs import TITLE_IDS, Indexed, Job, Outcome

log = logging.getLogger(__name__)

# Raise it when tokens, pieces or tables change: the index is then built again.
_VERSION = 8
_FILE = "ledger.db"
_LIVE, _OUTDATED, _DELETED = range(3)
_AMONG = "IN (SELECT value FROM json_each(?))"
_SETTINGS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 4000000;
PRAGMA cache_size = -1000;
"""
_SCHEMA = """
BEGIN;
CREATE TABLE sessions (number INTEGER PRIMARY KEY, version INT, files INT);
CREATE TABLE shards (name TEXT PRIMARY KEY, stamp INT, size INT, outdated INT, deleted INT);
CREATE TABLE pieces (
    id INT, session INT, message_ids BLOB, checksum INT, size INT, shard TEXT, state INT);
CREATE UNIQUE INDEX by_id ON pieces (id);
CREATE INDEX by_session ON pieces (session);
CREATE INDEX by_shard ON pieces (shard);
CREATE INDEX dead ON pieces (state) WHERE state > 0;
PRAGMA user_version = {version};
COMMIT;
"""


class Shard(NamedTuple):
    name: str
    size: int  # Of the pieces that count.
    outdated: int  # Pieces that newer ones have replaced.
    deleted: int  # Pieces whose text is to be erased.


class Ledger:
    def __init__(self, folder: Path) -> None:
        """Empties the folder if it is damaged, from another version, or was changed from outside."""
        self.folder = folder
        self._version = _version_now()
        try:
            self._open()
        except (sqlite3.DatabaseError, OSError) as error:
            log.info("Building the search index again: %s", error)
            durable.purge(folder)
            self._open()
        kept = {shard.name for shard in self.shards()}
        durable.purge(
            *(each for each in folder.iterdir() if each.name not in kept and _FILE not in each.name)
        )

    def close(self) -> None:
        self._db.close()

    def check(self) -> None:
        """Raises OSError if a file was removed or written to, or the index has outlived its era."""
        if self._version != _version_now():
            raise OSError("its weights for recency are out of date")
        (self.folder / _FILE).stat()
        for name, stamp in self._db.execute("SELECT name, stamp FROM shards").fetchall():
            if _stamp(self.folder / name) != stamp:
                raise OSError(f"the shard {name} has changed")

    def shards(self) -> list[Shard]:
        rows = self._db.execute("SELECT name, size, outdated, deleted FROM shards ORDER BY rowid")
        return [Shard(*row) for row in rows]

    def session_count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM sessions").fetchone()[0])

    def versions(self, low: int, high: int) -> dict[int, int]:
        query = "SELECT number, version FROM sessions WHERE number BETWEEN ? AND ?"
        return dict(self._db.execute(query, (low, high)))

    def file_stamps(self) -> dict[int, int]:
        """Of the sessions that have side files."""
        return dict(self._db.execute("SELECT number, files FROM sessions WHERE files"))

    def title_checksums(self, sessions: Collection[int]) -> dict[int, int]:
        query = f"""SELECT session, checksum FROM pieces
                    WHERE session {_AMONG} AND message_ids = ? AND state = {_LIVE}"""
        return dict(self._db.execute(query, (dump_list(sessions), TITLE_IDS)))

    def pieces_of(self, sessions: Collection[int]) -> dict[int, list[Indexed]]:
        found: dict[int, list[Indexed]] = {number: [] for number in sessions}
        for row in self._db.execute(
            f"""SELECT id, session, message_ids, checksum, size FROM pieces
                WHERE session {_AMONG} AND state = {_LIVE}""",
            [dump_list(sessions)],
        ):
            found[row[1]].append(Indexed(*row))
        return found

    def live_pieces(self, shards: Iterable[str]) -> dict[Path, set[int]]:
        """The pieces to copy into a new shard. Checks first, since a copy would hide damage."""
        self.check()
        query = f"SELECT id FROM pieces WHERE shard = ? AND state = {_LIVE}"
        return {
            self.folder / name: {row[0] for row in self._db.execute(query, [name])}
            for name in shards
        }

    def hidden_pieces(self) -> list[int]:
        """Replaced pieces, which a search must skip. The catalog filters out deleted sessions."""
        # The `+` keeps SQLite from starting at the sessions, which are many.
        query = (
            "SELECT id FROM pieces WHERE state > 0 AND +session IN (SELECT number FROM sessions)"
        )
        return [row[0] for row in self._db.execute(query)]

    def delete(self, sessions: Collection[int]) -> None:
        """Their text stays in the shards until those are replaced."""
        with self._db:
            self._db.execute(f"DELETE FROM sessions WHERE number {_AMONG}", [dump_list(sessions)])
            self._retire(_DELETED, "session", sessions)

    def delete_outdated(self) -> None:
        """Have the text of replaced pieces erased too, such as a session's former title."""
        query = f"SELECT id FROM pieces WHERE state > 0 AND state = {_OUTDATED}"
        with self._db:
            self._retire(_DELETED, "id", [row[0] for row in self._db.execute(query)])

    def publish(self, job: Job, outcome: Outcome, versions: dict[int, int]) -> None:
        name = job.folder.name
        with self._db as db:
            db.executemany(
                "INSERT INTO sessions VALUES (?1, ?2, 0) ON CONFLICT DO UPDATE SET version = ?2",
                versions.items(),
            )
            stamps = outcome.file_stamps.items()
            db.executemany("UPDATE sessions SET files = ?2 WHERE number = ?1", stamps)
            db.executemany(
                f"INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, {_LIVE})",
                [(*piece, name) for piece in outcome.added],
            )
            for source, carried in job.sources.items():
                db.execute(
                    f"UPDATE pieces SET shard = ? WHERE id {_AMONG}", [name, dump_list(carried)]
                )
                db.execute("DELETE FROM pieces WHERE shard = ?", [source.name])
                db.execute("DELETE FROM shards WHERE name = ?", [source.name])
            if outcome.added or any(job.sources.values()):
                db.execute("INSERT INTO shards VALUES (?, ?, 0, 0, 0)", (name, _stamp(job.folder)))
                self._recount(name)
            self._retire(_OUTDATED, "id", outcome.outdated)
            self._retire(_DELETED, "id", outcome.edited_out)
        if job.sources:
            # Checkpoint first: the WAL must not keep their rows, or name them after a power cut.
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            durable.purge(*job.sources)

    def _retire(self, state: int, column: str, values: Collection[int]) -> None:
        which, array = f"WHERE {column} {_AMONG}", dump_list(values)
        self._db.execute(
            f"UPDATE pieces SET state = max(state, ?), message_ids = NULL {which}", [state, array]
        )
        shards = self._db.execute(f"SELECT DISTINCT shard FROM pieces {which}", [array])
        for (name,) in shards.fetchall():
            self._recount(name)

    def _recount(self, name: str) -> None:
        self._db.execute(
            f"""UPDATE shards SET (size, outdated, deleted) = (
                    SELECT total(size * (state = {_LIVE})), total(state = {_OUTDATED}),
                           total(state = {_DELETED})
                    FROM pieces WHERE shard = name)
                WHERE name = ?""",
            [name],
        )

    def _open(self) -> None:
        durable.make_folders(self.folder, inside=self.folder.parent.parent)
        with contextlib.ExitStack() as on_failure:
            self._db = db = sqlite3.connect(self.folder / _FILE)
            on_failure.callback(db.close)
            db.executescript(_SETTINGS)
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version == 0:
                db.executescript(_SCHEMA.format(version=self._version))
            elif version != self._version or not is_sound(db):
                raise sqlite3.DatabaseError("it is damaged, or from another version")
            self.check()
            on_failure.pop_all()


def _version_now() -> int:
    return _VERSION + 1000 * recency.era()


def _stamp(shard: Path) -> int:
    # A name with a dot in front is a lock or a list, which a reader may touch.
    files = [each.stat() for each in os.scandir(shard) if not each.name.startswith(".")]
    return hash(tuple(sorted((each.st_size, each.st_mtime_ns) for each in files)))

"""Comparing the whole home with the catalog, by stat alone."""

import asyncio
import sqlite3
from collections.abc import Iterator

from ...types import jsontext
from ...types.ids import SessionKey
from ..files.examine import UNINSPECTED, describe, glance, stamp_at
from ..files.home import Home, subfolders
from ..files.pending import Pending
from .catalog import Catalog
from .entry import Entry
from .rows import number_of

_AT_ONCE = 250


def first_entries(home: Home, odd: list[SessionKey]) -> Iterator[Entry]:
    """Every session by its header alone, for a new catalog. It blocks.

    One with anything odd about it goes into `odd` instead, to be looked at properly.
    """
    nothing_pending = Pending()
    folders = {
        SessionKey(slug, folder.name): folder
        for slug in home.workspace_slugs()
        for folder in subfolders(home.sessions_folder(slug))
    }
    # In the order of the catalog's rows, so that each page is written once.
    keys = sorted(folders, key=number_of)
    # Read many headers and then describe them all: it is faster than alternating.
    for start in range(0, len(keys), _AT_ONCE):
        findings = {key: glance(folders[key]) for key in keys[start : start + _AT_ONCE]}
        odd += [key for key, found in findings.items() if not found]
        yield from [
            Entry.of(describe(key, found, nothing_pending, None), found)
            for key, found in findings.items()
            if found
        ]


async def stale_sessions(home: Home, catalog: Catalog, only: str | None = None) -> list[SessionKey]:
    """The sessions that are new, changed, gone or not read whole yet, in one workspace or all."""

    def workspaces(db: sqlite3.Connection) -> set[str]:
        return {row[0] for row in db.execute("SELECT DISTINCT workspace FROM tallies WHERE count")}

    stale: list[SessionKey] = []
    for slug in {only} if only else await catalog.read(workspaces) | set(home.workspace_slugs()):
        stamps = await _stamps(catalog, slug)
        stale += await asyncio.to_thread(_differences, home, slug, stamps)
    return stale


async def _stamps(catalog: Catalog, slug: str) -> bytes:
    query = "SELECT CAST(json_group_object(id, stamp) AS BLOB) FROM sessions WHERE workspace = ?"
    stamps: bytes = await catalog.read(lambda db: db.execute(query, [slug]).fetchone()[0])
    return stamps


def _differences(home: Home, slug: str, catalogued: bytes) -> list[SessionKey]:
    stamps: dict[str, int] = jsontext.load(catalogued)
    changed = [
        entry.name
        for entry in subfolders(home.sessions_folder(slug))
        if (known := stamps.pop(entry.name, UNINSPECTED)) == UNINSPECTED
        or known != stamp_at(entry.path)
    ]
    return [SessionKey(slug, name) for name in (*changed, *stamps)]

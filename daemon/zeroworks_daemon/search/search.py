"""Search, as the rest of the daemon uses it: one query language for lists and for ranked hits."""

import functools
import sqlite3
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, TypeVar

import orjson

from ..store import Page, Store, Where, listing
from ..system.bus import Bus
from ..types import jsontext
from ..types.base import Record
from ..types.ids import SessionKey
from .index.index import Index
from .index.indexer import Indexer
from .query.cursors import Cursors
from .query.filters import Filters
from .query.hits import Found, MessageHits, hit
from .query.language import Query, parse

if TYPE_CHECKING:
    from .query.matching import Matcher

T = TypeVar("T")

_CATCH_UP_SECONDS = 0.25


class IndexStatus(Record):
    """How many sessions the index is up to date with."""

    done: int
    total: int


class Search:
    def __init__(self, store: Store, bus: Bus) -> None:
        self._store = store
        self._cursors = Cursors()
        self._index = Index(store.home.cache / "index")
        self._indexer = Indexer(store, bus, self._index)

    def start(self) -> None:
        """Begin indexing in the background."""
        self._indexer.start()

    async def stop(self) -> None:
        """End the work in the background."""
        await self._indexer.stop()

    async def flush(self) -> None:
        """Return once the index has every acknowledged write, and nothing that was deleted."""
        await self._indexer.flush()

    async def check_side_files(self, keys: Collection[SessionKey] | None = None) -> None:
        """Notice edits to the long results and attachments of these sessions, or of all."""
        await self._indexer.check_side_files(keys)

    def status(self) -> IndexStatus:
        return IndexStatus(done=self._indexer.done, total=self._indexer.total)

    async def list(
        self, text: str, workspace: str | None, limit: int, cursor: str | None = None
    ) -> tuple[Page, bool]:
        """The sessions that match, last used first, and whether the answer is partial."""
        query = parse(text)

        def page(db: sqlite3.Connection, filters: Where, matcher: "Matcher | None") -> Page:
            members = matcher.members(db, filters) if matcher else None
            return listing.list_page(
                db, filters, members, limit, cursor, with_archived=query.asks_for_archived
            )

        return await self._answer(query, workspace, page)

    async def find(
        self,
        query: str,
        workspace: str | None,
        limit: int,
        cursor: str | None = None,
        *,
        close_matches: bool = False,
    ) -> Found:
        """One hit for each session that matches, best first. Archived ones are included."""

        def hits(db: sqlite3.Connection, filters: Where, matcher: "Matcher | None") -> Found:
            if matcher and matcher.can_rank:
                found, passed = matcher.hits(
                    db, filters, limit, self._cursors.passed(cursor), close_matches
                )
                return Found(found, self._cursors.after(passed) if passed else None, False)
            members = matcher.members(db, filters) if matcher else None
            page = listing.list_page(db, filters, members, limit, cursor, with_archived=True)
            found = [hit(e, None, orjson.loads(e)["lastMessage"] or "") for e in page.sessions]
            return Found(found, page.next_cursor, False)

        found, partial = await self._answer(parse(query), workspace, hits)
        return found._replace(partial=partial)

    async def find_within(self, key: SessionKey, text: str) -> MessageHits:
        from .query.within import find_within

        find = functools.partial(
            find_within, self._store.home.session_path(key), jsontext.valid_text(text)
        )
        return await self._store.sessions.read(key, find)

    async def _answer(
        self,
        query: Query,
        workspace: str | None,
        work: Callable[[sqlite3.Connection, Where, "Matcher | None"], T],
    ) -> tuple[T, bool]:
        catalog = self._store.catalog
        filters = await Filters(self._store, workspace).where(query.filters)
        if not query.words:
            return await catalog.read(lambda db: work(db, filters, None)), catalog.is_behind
        is_whole = await self._indexer.catch_up(_CATCH_UP_SECONDS)
        names = self._store.workspaces.announced_names

        def with_words(db: sqlite3.Connection) -> T:
            from .query.matching import Matcher

            return work(db, filters, Matcher(snapshot, query.words, names))

        try:
            snapshot = await self._index.snapshot()
        except (OSError, ValueError, sqlite3.Error) as error:
            self._indexer.start_over(error)
        else:
            try:
                return await catalog.read(with_words), not is_whole or catalog.is_behind
            except (OSError, UnicodeDecodeError) as error:
                self._indexer.start_over(error)
        # The index is missing or damaged. Until it is back, nothing is known to match.
        return await catalog.read(lambda db: work(db, listing.any_of([]), None)), True

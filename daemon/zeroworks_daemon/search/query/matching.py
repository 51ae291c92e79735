"""Answering a query with words: the index finds them, and the catalog applies the filters.

All terms must be in a session, but not in one piece. The sessions that have them all in the title
rank first, then those that have them in another piece, and one search finds each group. For the
rest, the rarest term picks the candidates, and each further term is looked for among those alone.
It blocks.
"""

import itertools
import sqlite3
from collections.abc import Callable, Collection, Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, TypeAlias

import orjson
from tantivy import DocAddress

from ...store import Members, Where, listing
from ...types.base import Json
from ..index.shards import TITLE
from ..index.snapshot import Snapshot, Wanted
from .clauses import Clause
from .cursors import Passed
from .hits import hit
from .language import Words
from .snippets import Snippets
from .terms import terms_of

if TYPE_CHECKING:
    from .close import CloseMatch

# Where a session matched: an exact match's best piece, or a close match.
Place: TypeAlias = "DocAddress | CloseMatch"

# A query may have thousands of terms. Only the rarest decide the rank, and are shown.
_RANKING_TERMS = 3
_SHOWN_TERMS = 20


class Matcher:
    def __init__(self, snapshot: Snapshot, words: list[Words], names: dict[str, str]) -> None:
        """`names` has the name of each workspace by its slug."""
        self._snapshot = snapshot
        self._words = words
        clauses = [
            Clause(
                term,
                snapshot.estimate(term.tokens, term.is_prefix),
                [slug for slug, name in names.items() if any(term.spans(name))],
            )
            for term in terms_of(words)
        ]
        clauses.sort(key=attrgetter("estimate"))
        self._wanted = [each for each in clauses if not each.term.is_negated]
        self._unwanted = [each for each in clauses if each.term.is_negated]

    @property
    def can_rank(self) -> bool:
        return bool(self._wanted)

    def members(self, db: sqlite3.Connection, filters: Where) -> Members:
        """The sessions that the words allow. It is right only for those that meet the filters."""
        among = listing.few_numbers(db, filters)
        if self._wanted:
            found = self._holding_all(among)
            return Members(found - self._holding_unwanted(found))
        return Members(self._holding_unwanted(among), is_negated=True)

    def hits(
        self,
        db: sqlite3.Connection,
        filters: Where,
        limit: int,
        passed: Passed,
        close_matches: bool,
    ) -> tuple[list[Json], list[int] | None]:
        """A page of hits, and the candidates that the next page passes over if there is one."""

        def allowed(numbers: list[int]) -> set[int]:
            found = listing.meeting(db, filters, numbers)
            return found - self._holding_unwanted(found)

        among, exact = listing.few_numbers(db, filters), set[int]()
        candidates: Iterator[tuple[int, Place]] = self._exact(among, exact, passed.rank + limit)
        if close_matches:
            candidates = itertools.chain(candidates, self._close(among, exact, allowed))
        earlier = set(passed.numbers or (n for n, _ in itertools.islice(candidates, passed.rank)))
        waiting = enumerate(each for each in candidates if each[0] not in earlier)
        tried: list[int] = []
        accepted: list[tuple[int, int, Place]] = []
        sessions: dict[int, bytes] = {}
        window_size = limit + 1
        while len(accepted) <= limit and (window := list(itertools.islice(waiting, window_size))):
            tried += (numbers := [number for _, (number, _) in window])
            sessions |= listing.sessions_by_number(db, numbers, filters)
            found = sessions.keys() & numbers
            found -= self._holding_unwanted(found)
            accepted += [(rank, n, address) for rank, (n, address) in window if n in found]
            # As many as should fill the page, if they are accepted at the same rate.
            lacking = limit + 2 - len(accepted)
            window_size = lacking * len(tried) // (len(accepted) + 1) + 10
        page = self._described({number: place for _, number, place in accepted[:limit]}, sessions)
        return page, [*earlier, *tried[: accepted[limit][0]]] if len(accepted) > limit else None

    def _close(
        self, among: set[int] | None, exact: set[int], allowed: Callable[[list[int]], set[int]]
    ) -> Iterator[tuple[int, Place]]:
        """Nothing is looked up until the exact matches have run out."""
        if all(each.is_quoted or each.is_negated for each in self._words):
            return
        from .close import CloseMatches  # Its libraries are loaded on first need.

        quoted = set(terms_of(each for each in self._words if each.is_quoted))
        for clause in self._wanted:
            if clause.term in quoted:
                among = self._holding(clause, among)
        if among is None or among - exact:
            self._close_matches = matches = CloseMatches(self._snapshot, self._words)
            for each in matches.best_first(among, lambda numbers: allowed(numbers) - exact):
                yield each.session, each

    def _exact(
        self, among: set[int] | None, seen: set[int], expected: int
    ) -> Iterator[tuple[int, DocAddress]]:
        """The sessions that have every wanted term, best first, each with its best piece.

        They are added to `seen`.
        """
        for wanted in self._stages(among, seen):
            for number, address in self._snapshot.ranked(wanted, expected):
                if number not in seen:
                    seen.add(number)
                    yield number, address

    def _stages(self, among: set[int] | None, seen: set[int]) -> Iterator[Wanted]:
        """A later one is worked out only if the earlier ones leave the page short."""
        lead, *others = self._wanted
        if lead.term.is_prefix or self._snapshot.may_hold(TITLE, lead.term.tokens):
            yield Wanted([each.in_title for each in self._wanted], 0, among)
        yield Wanted([each.in_body for each in self._wanted], lead.estimate, among)
        if (others or lead.workspaces) and (scattered := self._holding_all(among, seen) - seen):
            boosts = [each.anywhere() for each in others[: _RANKING_TERMS - 1]]
            yield Wanted([lead.anywhere()], lead.estimate, scattered, boosts)

    def _holding_all(self, among: set[int] | None, certain: set[int] | None = None) -> set[int]:
        """`certain` are those that are known to have every term in one piece."""
        lead, *others = self._wanted
        doubtful = self._holding(lead, among)
        if certain is None and others[1:]:
            # Common words mostly share a piece, and then one search settles them all.
            together = Wanted([each.in_body for each in self._wanted], lead.estimate, among)
            certain = self._snapshot.sessions(together)
        doubtful -= certain or set()
        for clause in others:
            doubtful = self._holding(clause, doubtful)
        return doubtful | (certain or set())

    def _holding_unwanted(self, among: Collection[int] | None) -> set[int]:
        return set[int]().union(*(self._holding(each, among) for each in self._unwanted))

    def _holding(self, clause: Clause, among: Collection[int] | None) -> set[int]:
        return self._snapshot.sessions(Wanted([clause.anywhere()], clause.estimate, among))

    def _described(self, page: dict[int, Place], sessions: dict[int, bytes]) -> list[Json]:
        clauses = self._wanted[:_SHOWN_TERMS]
        snippets = Snippets([each.term for each in clauses])
        exact = {number: each for number, each in page.items() if isinstance(each, DocAddress)}
        are_titles = self._snapshot.are_titles(list(exact.values()))
        by_title = list(itertools.compress(exact, are_titles))
        pieces = {number: address for number, address in exact.items() if number not in by_title}
        pieces |= self._snapshot.best_pieces([each.to_quote() for each in clauses], by_title)
        sources = self._snapshot.sources(list(pieces.values()))
        best = dict(zip(pieces, map(snippets.best, sources), strict=True))
        hits = []
        for number, place in page.items():
            title = listing.title_of(session := sessions[number])
            if isinstance(place, DocAddress):
                marker, snippet = snippets, best.get(number)
            else:
                marker, snippet = (
                    self._close_matches.marker(title),
                    self._close_matches.snippet(place),
                )
            snippet = snippet or marker.of(None, title or orjson.loads(session)["preview"] or "")
            hits.append(hit(session, *snippet, marker.matches_in(title), number not in exact))
        return hits

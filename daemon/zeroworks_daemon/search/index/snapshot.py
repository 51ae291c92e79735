"""All shards as one tantivy index, and the questions that a search asks of it. They block."""

import functools
import itertools
import math
import os
import sys
import weakref
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import tantivy
from tantivy import DocAddress, Occur, Query

from zeroworks_protocol.i18n import _

from ...types.errors import LimitExceeded
from .joining import join
from .ledger import Ledger
from .shards import BODY, SCHEMA, SOURCES_FILE, extents, open_searcher, values

# A few long sessions can have all the best pieces. This many are left out when more are asked for.
_LONG_SESSIONS = 10
_WEIGHED_TOKENS = 20
_REMEMBERED_COUNTS = 2000
# A set of terms takes half a millisecond to set up, which only pays for more than this.
_FEW_NUMBERS = 700


class Wanted(NamedTuple):
    """The pieces that meet all of some queries."""

    queries: Sequence[Query]
    estimate: float  # About how many there are.
    among: Collection[int] | None = None  # Only those of these sessions.
    boosts: Sequence[Query] = ()  # These only add to the score.


class Snapshot:
    def __init__(self, ledger: Ledger) -> None:
        ledger.check()
        segments = join(ledger.folder / "joined", [each.name for each in ledger.shards()])
        self._searcher = (
            open_searcher(ledger.folder / "joined")
            if segments
            else tantivy.Index(SCHEMA).searcher()
        )
        self._size = self._searcher.num_docs
        self.body_pieces = max(1, self._size - ledger.session_count())  # Each has one title.
        self._count = functools.lru_cache(_REMEMBERED_COUNTS)(self._searcher.doc_freq)
        hidden = ledger.hidden_pieces()
        self._hidden = [(Occur.MustNot, having("id", hidden))] if hidden else []
        # One for each segment. They are open from now on, since a shard may be replaced at any time.
        self._sources: list[int] = []
        weakref.finalize(self, _close_all, self._sources)
        for shard in segments:
            self._sources.append(os.open(ledger.folder / shard / SOURCES_FILE, os.O_RDONLY))

    def estimate(self, tokens: Sequence[str], is_prefix: bool = False) -> float:
        """About how many pieces hold these tokens next to each other."""
        counts = [float(self._count(BODY, each)) for each in tokens[:_WEIGHED_TOKENS]]
        if is_prefix:
            counts[-1] += self._size / 3 ** min(len(tokens[-1]) - 1, 20)
        return min(counts) / len(counts) ** 2

    def may_hold(self, field: str, tokens: Sequence[str]) -> bool:
        """Whether each of these tokens is in some piece."""
        return all(self._count(field, each) for each in tokens[:_WEIGHED_TOKENS])

    def idf(self, field: str, tokens: Sequence[str], is_prefix: bool) -> float:
        """The weight that tantivy's BM25 gives a word or a phrase. A lone prefix always scores 1."""
        counts = [self._count(field, each) for each in tokens[: len(tokens) - is_prefix]]
        return sum(math.log(1 + (self._size - n + 0.5) / (n + 0.5)) for n in counts) or 1

    def words(self, field: str, prefix: str) -> list[str]:
        return [word for word, _ in self._searcher.terms_with_prefix(field, prefix)]

    def sample(self, query: Query, count: int) -> Iterator[bytes]:
        """The sources of some pieces that match."""
        return self.sources(self._addresses(query, count))

    def ranked(self, wanted: Wanted, expected: int) -> Iterator[tuple[int, DocAddress]]:
        """Sessions, each with its best piece, best first. About `expected` will be asked for."""
        # The more pieces there are, the more a session has of them, and a second search costs.
        spare = int(min(wanted.estimate / 20, expected + 100))
        for batch in self.batches(wanted, 2 * expected + spare, by_recency=True):
            seen = set()
            for session, address in batch:
                if session not in seen:
                    seen.add(session)
                    yield session, address

    def batches(
        self, wanted: Wanted, size: int, by_recency: bool
    ) -> Iterator[Iterator[tuple[int, DocAddress]]]:
        """Pieces with their sessions, best first, in ever larger batches. No session is in two batches."""
        seen = Counter[int]()
        query = self._query(wanted)
        if wanted.among is not None and not self._names_sessions(wanted):
            size += int(wanted.estimate)
        while True:
            addresses = self._addresses(query, size, "recency" if by_recency else None)
            sessions = self._values("session", addresses)
            yield (
                (session, address)
                for session, address in zip(sessions, addresses, strict=True)
                if session not in seen and (wanted.among is None or session in wanted.among)
            )
            if len(addresses) < size:
                return
            seen.update(sessions)
            longest = [number for number, _ in seen.most_common(_LONG_SESSIONS)]
            query, size = query.and_must_not_match(having("session", longest)), size * 6

    def sessions(self, wanted: Wanted) -> set[int]:
        if wanted.among is not None and not wanted.among:
            return set()
        unscored = Query.const_score_query(self._query(wanted), 1)
        found = set(self._values("session", self._addresses(unscored, self._size)))
        return found if wanted.among is None else found.intersection(wanted.among)

    def best_pieces(self, queries: list[Query], sessions: list[int]) -> dict[int, DocAddress]:
        """For each of these sessions, its best piece for the first query that finds any."""
        found: dict[int, DocAddress] = {}
        for query in queries:
            if lacking := {number for number in sessions if number not in found}:
                wanted = Wanted([query], math.inf, lacking)
                found |= itertools.islice(self.ranked(wanted, len(lacking)), len(lacking))
        return found

    def are_titles(self, addresses: list[DocAddress]) -> list[int]:
        return self._values("is_title", addresses)

    def sources(self, addresses: list[DocAddress]) -> Iterator[bytes]:
        """Each is read when it is asked for."""
        files = [self._sources[address.segment_ord] for address in addresses]
        places = list(zip(files, extents(self._searcher, addresses), strict=True))
        if sys.platform == "linux":  # Those that are not in memory are then fetched side by side.
            for file, (start, size) in places[1:]:
                os.posix_fadvise(file, start, size, os.POSIX_FADV_WILLNEED)
        return (os.pread(file, size, start) for file, (start, size) in places)

    def _query(self, wanted: Wanted) -> Query:
        clauses = [(Occur.Must, each) for each in wanted.queries]
        clauses += [(Occur.Should, each) for each in wanted.boosts]
        if wanted.among is not None and self._names_sessions(wanted):
            clauses.append((Occur.Must, having("session", wanted.among)))
        return Query.boolean_query(clauses + self._hidden)

    def _names_sessions(self, wanted: Wanted) -> bool:
        """Whether to filter by session in the query, rather than in its results.

        Looking a session up in one segment costs about as much as fetching one unwanted piece.
        """
        return len(wanted.among or ()) * len(self._sources) < wanted.estimate

    def _addresses(self, query: Query, limit: int, weight: str | None = None) -> list[DocAddress]:
        limit = min(limit, self._size) or 1
        try:
            found = self._searcher.search(query, limit, count=False, weight_by_field=weight)
        except ValueError as error:
            if "expansions" in str(error):
                raise LimitExceeded(_("Too many words begin like that. Type more of it.")) from None
            raise
        return [address for _, address in found.hits]

    def _values(self, field: str, addresses: list[DocAddress]) -> list[int]:
        return values(self._searcher, field, addresses)


def having(field: str, numbers: Collection[int]) -> Query:
    """The pieces with one of these numbers. It adds nothing to a score."""
    if len(numbers) > _FEW_NUMBERS:
        query = Query.term_set_query(SCHEMA, field, list(numbers))
    else:
        query = either(Query.term_query(SCHEMA, field, each, "basic") for each in numbers)
    return Query.const_score_query(query, 0)


def either(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, each) for each in queries])


def _close_all(descriptors: Iterable[int]) -> None:
    for each in descriptors:
        os.close(each)

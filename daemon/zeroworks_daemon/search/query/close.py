"""Close matches: the sessions that have some of a query's keywords, in any form. It blocks.

tantivy ranks pieces by BM25. The best sessions are then read and ranked again: by BM25 over all
their pieces that were found, and by the passages in which the keywords stand together.
"""

import itertools
import statistics
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from tantivy import DocAddress

from ..index.pieces import is_title
from ..index.snapshot import Snapshot, Wanted
from ..index.tokens import folded
from .keywords import Keywords
from .language import Words
from .passages import Passage, Passages
from .snippets import Snippet, Snippets

_MOST_SESSIONS = 100
_RERANKED_SESSIONS = 24
# A session that grew turn by turn has many small pieces. Reading stops at one of these.
_READ_PIECES, _READ_BYTES = 10, 15_000
_BM25_K1, _BM25_B = 1.2, 0.4
# What the best passage adds to a session's score, and the next best.
_PASSAGE_SHARES = (1.0, 0.5)

Allowed = Callable[[list[int]], set[int]]


class CloseMatch(NamedTuple):
    session: int
    passages: list[Passage]  # Best first.
    size: int  # Of what was read.

    def score(self, usual_size: float) -> float:
        occurrences = [each for passage in self.passages for each in passage.occurrences]
        weights = {each.keyword: each.weight for each in reversed(occurrences)}
        damping = _BM25_K1 * (1 - _BM25_B + _BM25_B * self.size / usual_size)
        bm25 = sum(
            weights[keyword] * count * (_BM25_K1 + 1) / (count + damping)
            for keyword, count in Counter(each.keyword for each in occurrences).items()
        )
        best = zip(_PASSAGE_SHARES, self.passages, strict=False)
        return bm25 + sum(share * passage.score for share, passage in best)


class CloseMatches:
    def __init__(self, snapshot: Snapshot, words: list[Words]) -> None:
        self._snapshot = snapshot
        self._keywords = Keywords(snapshot, words)
        self._passages = Passages(self._keywords.all)
        self._marked = {
            form.term for each in self._keywords.all if each.is_enough for form in each.forms
        }

    def best_first(self, among: Collection[int] | None, allowed: Allowed) -> Iterator[CloseMatch]:
        """Those of `among` that `allowed` picks."""
        found = itertools.islice(self._by_best_piece(among, allowed), _MOST_SESSIONS)
        if best := list(itertools.islice(found, _RERANKED_SESSIONS)):
            usual_size = statistics.fmean(each.size for each in best)
            yield from sorted(best, key=lambda each: -each.score(usual_size))
            yield from found

    def snippet(self, match: CloseMatch) -> Snippet | None:
        """From the best passage that is not the title."""
        for passage in match.passages:
            if not is_title(passage.source):
                place = passage.densest_place()
                terms = list({each.term for each in passage.occurrences} & self._marked)
                return Snippets(terms).around(passage.source, place, place)
        return None

    def marker(self, title: str) -> Snippets:
        """To mark the keywords in this title."""
        searched = folded(title)
        return Snippets([term for term in self._marked if term.tokens[0] in searched])

    def _by_best_piece(
        self, among: Collection[int] | None, allowed: Allowed
    ) -> Iterator[CloseMatch]:
        """A later query is asked only if the earlier ones find nothing."""
        for query in self._keywords.queries():
            wanted, is_any = Wanted([query], self._snapshot.body_pieces, among), False
            for batch in self._snapshot.batches(wanted, 3 * _MOST_SESSIONS, by_recency=False):
                pieces: dict[int, list[DocAddress]] = {}
                for session, address in batch:
                    pieces.setdefault(session, []).append(address)
                waiting = iter(pieces)
                while some := list(itertools.islice(waiting, 2 * _RERANKED_SESSIONS)):
                    kept = allowed(some)
                    is_any |= bool(kept)
                    yield from (self._read(each, pieces[each]) for each in some if each in kept)
            if is_any:
                return

    def _read(self, session: int, pieces: list[DocAddress]) -> CloseMatch:
        passages, size = [], 0
        for source in self._snapshot.sources(pieces[:_READ_PIECES]):
            passages += self._passages.of(source)
            size += len(source)
            if size > _READ_BYTES:
                break
        return CloseMatch(session, sorted(passages, key=lambda each: -each.score), size)

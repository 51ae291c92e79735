"""Where in a piece the keywords stand together. A passage is a message, or a part of a long one.

Many pieces are read for one query, so the work is left to searches for bytes. StringZilla's are
seven times as quick as Python's.
"""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from stringzilla import find

from ..index.pieces import BETWEEN_TEXTS, message_range
from .keywords import Keyword
from .terms import Term, may_be_whole

_PASSAGE_BYTES = 600
# Of one keyword in one piece. One that is there more often tells little about where to look.
_OCCURRENCES = 16
# Two keywords that are neighbours in the query count once more if they are this near in the text.
_NEAR_BYTES = 24
_SNIPPET_BYTES = 120


class Occurrence(NamedTuple):
    at: int  # In the piece's source.
    keyword: int  # Its place in the query.
    weight: float
    term: Term


class Passage(NamedTuple):
    score: float
    occurrences: list[Occurrence]  # In order.
    source: bytes

    def densest_place(self) -> int:
        """Where a snippet should begin, to show the most."""

        places = [each.at for each in self.occurrences]
        weights = [(each.keyword, each.weight) for each in self.occurrences]

        def shown(first: int) -> float:
            stop = bisect.bisect_left(places, places[first] + _SNIPPET_BYTES)
            return sum(dict(weights[first:stop]).values())

        return places[max(range(len(places)), key=shown)]


class _Needle(NamedTuple):
    """Finds one form of a keyword, and the others that begin with it."""

    start: bytes
    keyword: int
    forms: list[tuple[bytes, float, Term]]


class Passages:
    def __init__(self, keywords: list[Keyword]) -> None:
        self._needles = [each for place in enumerate(keywords) for each in _needles(*place)]

    def of(self, source: bytes) -> list[Passage]:
        passages = defaultdict[tuple[int, int], list[Occurrence]](list)
        start = end = 0
        for each in sorted(self._occurrences(source), key=attrgetter("at")):
            if each.at > end:
                start, end = message_range(source, each.at)
            passages[start, (each.at - start) // _PASSAGE_BYTES].append(each)
        return [Passage(_score(each), each, source) for each in passages.values()]

    def _occurrences(self, source: bytes) -> list[Occurrence]:
        text, after_ids, found = source.lower(), source.find(BETWEEN_TEXTS), []
        for start, keyword, forms in self._needles:
            at, left = after_ids, _OCCURRENCES
            while left and (at := find(text, start, at + 1)) >= 0:
                left -= 1
                for written, weight, term in forms:
                    if text.startswith(written, at) and may_be_whole(source, at, written, term):
                        found.append(Occurrence(at, keyword, weight, term))
                        break
        return found


def _needles(number: int, keyword: Keyword) -> Iterator[_Needle]:
    """`bytes.lower` knows only ASCII, so another script is also looked for with a capital."""
    ways = {
        way.encode().lower(): (keyword.weight * share, term)
        for term, share in keyword.forms
        for way in (term.as_written(), term.as_written().capitalize(), term.as_written().upper())
    }
    while ways:
        start = min(ways, key=len)
        longer = [(way, *ways.pop(way)) for way in list(ways) if way.startswith(start)]
        yield _Needle(start, number, longer)


def _score(occurrences: list[Occurrence]) -> float:
    if len(occurrences) == 1:
        return occurrences[0].weight
    weights = {each.keyword: each.weight for each in occurrences}
    neighbours = {
        first.keyword: min(first.weight, second.weight)
        for first, second in itertools.pairwise(occurrences)
        if second.keyword == first.keyword + 1 and second.at - first.at < _NEAR_BYTES
    }
    return sum(weights.values()) + sum(neighbours.values())

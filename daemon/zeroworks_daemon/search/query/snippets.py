"""Snippets: the words around a match, and where in them each match is."""

import functools
import itertools
import re
from typing import NamedTuple

import orjson
from stringzilla import find

from ..index.pieces import BETWEEN_TEXTS, message_id_at, message_range, split_source
from .terms import Folded, Span, Term, may_be_whole

_BEFORE = 40
_LENGTH = 160
# Enough for that and an ellipsis, at four bytes a character.
_BYTES_BEFORE, _BYTES_AFTER = 4 * (_BEFORE + 2), 4 * (_LENGTH + 2)
_WEIGHED_TERMS = 4
_SPACE = re.compile(r"\s")


class Snippet(NamedTuple):
    message_id: str | None
    text: str
    matches: list[Span]


class Snippets:
    def __init__(self, terms: list[Term]) -> None:
        """The first term is the rarest."""
        self._terms = terms

    @functools.cached_property
    def _written(self) -> list[bytes]:
        return [term.as_written().encode() for term in self._terms[:_WEIGHED_TERMS]]

    def best(self, source: bytes) -> Snippet | None:
        """From the message of a piece that has the rarest term, and the most of the others.

        A search for bytes nearly always finds it, and is far cheaper than folding each message.
        """
        term, is_alone = self._terms[0], len(self._terms) == 1
        if at := (is_alone and self._place(source, source)) or self._place(source, source.lower()):
            snippet = self.around(source, at, at + len(self._written[0]))
            # Beyond ASCII, it may yet be inside a longer word.
            if snippet.matches if is_alone else any(term.spans(snippet.text)):
                return snippet
        return self._best_when_folded(source)

    def of(self, message_id: str | None, text: str, first: int = 0, last: int = 0) -> Snippet:
        line = excerpt(text, first, last)
        # Without the ellipses, which would be read as full stops.
        inner = line.lstrip("…")
        matches = self.matches_in(inner.rstrip("…"))
        if shift := len(line) - len(inner):
            matches = [(start + shift, end + shift) for start, end in matches]
        return Snippet(message_id, line, matches)

    def around(self, source: bytes, first: int, last: int) -> Snippet:
        """For a range of bytes in a piece. No more of it is decoded than can be shown."""
        start, end = message_range(source, first)
        before = source[max(start, first - _BYTES_BEFORE) : first].decode(errors="ignore")
        head = before + source[first:last].decode()
        text = head + source[last : min(end, last + _BYTES_AFTER)].decode(errors="ignore")
        return self.of(message_id_at(source, first), text, len(before), len(head))

    def matches_in(self, text: str) -> list[Span]:
        """In order, and none overlaps another."""
        spans = Folded(text).spans_of_all(self._terms) if text else []
        merged = spans[:1]
        for start, end in spans[1:]:
            if start < merged[-1][1]:
                start, earlier_end = merged.pop()
                end = max(end, earlier_end)
            merged.append((start, end))
        return merged

    def _place(self, source: bytes, searched: bytes) -> int | None:
        """`searched` is the source, or the same in small letters."""

        def next_whole(number: int, at: int, end: int) -> int:
            term, written = self._terms[number], self._written[number]
            while (at := find(searched, written, at + 1, end)) > 0:
                if may_be_whole(source, at, written, term):
                    break
            return at

        at, others, places = source.find(BETWEEN_TEXTS), range(1, len(self._written)), []
        while (at := next_whole(0, at, len(source))) > 0:
            if not others:
                return at
            start, end = message_range(source, at)
            if not (lacking := sum(next_whole(each, start - 1, end) < 0 for each in others)):
                return at
            places.append((lacking, at))
            at = end
        return min(places)[1] if places else None

    def _best_when_folded(self, source: bytes) -> Snippet | None:
        ids, encoded = split_source(source)
        texts = [each.decode() for each in encoded]
        read = list(enumerate(map(Folded, texts)))
        read.sort(key=lambda each: -sum(map(each[1].may_hold, self._terms[:_WEIGHED_TERMS])))
        for term, (position, folded) in itertools.product(self._terms, read):
            if span := next(folded.spans(term), None):
                return self.of(orjson.loads(ids)[position], texts[position], *span)
        return None


def excerpt(text: str, first: int, last: int) -> str:
    """One line that holds this range, cut between words where there are any."""
    start = max(0, first - _BEFORE)
    end = max(start + _LENGTH, last)
    if start and (gap := _SPACE.search(text, start, first)):
        start = gap.end()
    if end < len(text) and (space := text.rfind(" ", max(last, end - _BEFORE), end + 1)) > 0:
        end = space
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))

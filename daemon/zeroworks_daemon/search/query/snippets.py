"""Snippets: the words around a match, and where in them each match is."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from ..index.pieces import BETWEEN_TEXTS, message_id_at, message_range, split_source
from .terms import Folded, Span, Term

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
        """From the message of a piece that has the rarest term, and the most of the others."""
        if snippet := self._where_written_plainly(source):
            return snippet
        ids, texts = split_source(source)
        read = functools.cache(lambda position: Folded(texts[position].decode()))
        for term in self._terms:
            for position in self._likeliest_first(texts):
                if span := next(read(position).spans(term), None):
                    return self.of(orjson.loads(ids)[position], texts[position].decode(), *span)
        return None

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
        merged: list[Span] = []
        for start, end in Folded(text).spans_of_all(self._terms):
            if merged and start < merged[-1][1]:
                start, earlier_end = merged.pop()
                end = max(end, earlier_end)
            merged.append((start, end))
        return merged

    def _where_written_plainly(self, source: bytes) -> Snippet | None:
        """Mostly one message has the terms just as typed. That needs no folding."""
        term, (rarest, *others) = self._terms[0], self._written
        at = source.find(BETWEEN_TEXTS)
        while (at := source.find(rarest, at + 1)) > 0:
            after = at + len(rarest)
            if source[at - 1 : at + 1].isalnum() or (
                source[after - 1 : after + 1].isalnum() and not term.is_prefix
            ):
                continue
            if others:
                start, end = message_range(source, at)
                if any(source.find(each, start, end) < 0 for each in others):
                    at = end
                    continue
            snippet = self.around(source, at, after)
            # Beyond ASCII, it may yet be inside a longer word.
            is_marked = any(term.spans(snippet.text)) if others else snippet.matches
            return snippet if is_marked else None
        return None

    def _likeliest_first(self, texts: list[bytes]) -> Iterator[int]:
        """Messages, likeliest match first. A byte search is far cheaper than folding each one."""
        rarest, *others = self._written
        lacking = []
        for position, text in enumerate(map(bytes.lower, texts)):
            if rarest not in text:
                lacking.append((_WEIGHED_TERMS, position))
            elif missing := sum(each not in text for each in others):
                lacking.append((missing, position))
            else:
                yield position
        yield from (position for _, position in sorted(lacking))


def excerpt(text: str, first: int, last: int) -> str:
    """One line that holds this range, cut between words where there are any."""
    start = max(0, first - _BEFORE)
    end = max(start + _LENGTH, last)
    if start and (gap := _SPACE.search(text, start, first)):
        start = gap.end()
    if end < len(text) and (space := text.rfind(" ", max(last, end - _BEFORE), end + 1)) > 0:
        end = space
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))

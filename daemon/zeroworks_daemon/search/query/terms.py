"""Terms: a query's words as runs of tokens, and where in a text they are."""

import functools
import itertools
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import regex

from ..index.tokens import UNSPACED, WORD, folded, normalized, spaced
from .language import Words

# Chinese is typed without spaces, so 重构AuthProvider is two words. 第3章 and B站 are one each.
_BETWEEN_WORDS = regex.compile(
    rf"[，。、；！？]|(?<={UNSPACED})(?=[A-Za-z]{{3}})|(?<=[A-Za-z]{{3}})(?={UNSPACED})", regex.V1
)
_AROUND_A_WORD = "\"'`“”‘’()[]{}<>《》「」【】"
_AFTER_A_WORD = ".,:;!?"
# Where a part of an identifier ends and the next begins.
_JOINT = re.compile(r"(?<=[a-z0-9])[A-Z]|(?<=[A-Z])[A-Z][a-z]|(?<=[A-Za-z])\d|(?<=\d)[a-z]")
_NO_EDGE = re.compile(rb"(?<=[A-Za-z])[a-z]|(?<=[0-9])[0-9]")
_SPACE = re.compile(r"\s")

Span = tuple[int, int]


class Term(NamedTuple):
    """Tokens that must stand next to each other. One alone may be a part of an identifier."""

    tokens: tuple[str, ...]
    is_prefix: bool  # Of its last token.
    is_negated: bool

    def spans(self, text: str) -> Iterator[Span]:
        return Folded(text).spans(self)

    def as_written(self) -> str:
        """The likeliest way, with a space only between two words."""
        return _joined(self.tokens, " ", "", str)


def terms_of(words: Iterable[Words]) -> list[Term]:
    terms = []
    for each in words:
        texts = [each.text]
        if not (each.is_quoted or each.is_negated):
            texts = list(filter(None, _BETWEEN_WORDS.split(each.text))) or texts
        for number, text in enumerate(texts, 1):
            text = folded(text)
            bare = text.lstrip(_AROUND_A_WORD).rstrip(_AROUND_A_WORD + _AFTER_A_WORD)
            if not each.is_quoted and any(map(str.isalnum, bare)):
                text = bare
            if tokens := tuple(spaced(text).split()):
                is_prefix = each.is_prefix and number == len(texts) and _is_word(tokens[-1][0])
                terms.append(Term(tokens, is_prefix, each.is_negated))
    return list(dict.fromkeys(terms))


def may_be_whole(source: bytes, at: int, written: bytes, term: Term) -> bool:
    """Whether bytes that were found there are a word, or a part of an identifier. It knows ASCII."""
    if _NO_EDGE.match(source, at):
        return False
    return term.is_prefix or not _NO_EDGE.match(source, at + len(written))


class Folded:
    """A text in the form in which it is compared, with the way back to its own positions."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._folded = folded(text)

    def spans(self, term: Term) -> Iterator[Span]:
        text, tokens = self._folded, term.tokens
        may_be_a_part = len(tokens) == 1
        for start, end in _places(text, tokens[0]) if may_be_a_part else _runs(text, term):
            if term.is_prefix and (rest := WORD.match(text, end - 1)):
                end = rest.end()
            if self._is_edge(start, may_be_a_part) and self._is_edge(end, may_be_a_part):
                yield self._span(start, end)

    def may_hold(self, term: Term) -> bool:
        return term.tokens[-1] in self._folded

    def spans_of_all(self, terms: list[Term]) -> list[Span]:
        """In order."""
        found: list[Span] = []
        for term in terms:
            if self.may_hold(term):
                found += self.spans(term)
        return sorted(found)

    def occurrences(self, wanted: str) -> Iterator[Span]:
        """Of any folded text, whole words or not."""
        return itertools.starmap(self._span, _places(self._folded, wanted))

    def _span(self, start: int, end: int) -> Span:
        if len(self._folded) == len(self._text):
            return start, end
        first = self._place(start)
        return first, max(self._place(end), first + 1)

    def _is_edge(self, at: int, of_a_part: bool) -> bool:
        text = self._folded
        if at and _is_word(text[at - 1]) and _is_word(text[at : at + 1]):
            return of_a_part and self._is_joint(self._place(at))
        return True

    def _is_joint(self, at: int) -> bool:
        return bool(_JOINT.match(normalized(self._text[at - 1 : at + 2]), 1))

    def _place(self, at: int) -> int:
        """Few characters fold to more or less than one, so the place is found by halving."""
        if len(self._folded) == len(self._text):
            return at
        start, stop = 0, len(self._text)
        while stop - start > 1:
            middle = (start + stop) // 2
            while middle < stop and unicodedata.combining(self._text[middle]):
                middle += 1
            if middle == stop:
                break
            length = len(folded(self._text[start:middle]))
            if length <= at:
                start, at = middle, at - length
            else:
                stop = middle
        return stop if at else start


@functools.lru_cache(maxsize=4096)
def _is_word(character: str) -> bool:
    return bool(WORD.match(character))


def _places(text: str, wanted: str) -> Iterator[Span]:
    end = 0
    while (start := text.find(wanted, end)) >= 0:
        end = start + len(wanted)
        yield start, end


def _runs(text: str, term: Term) -> Iterator[Span]:
    """A pattern takes long to compile, and much Chinese text needs none."""
    if _SPACE.search(text):
        return map(re.Match.span, _pattern(term.tokens).finditer(text))
    return _places(text, term.as_written())


@functools.lru_cache(maxsize=64)
def _pattern(tokens: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(_joined(tokens, r"\s+", r"\s*", re.escape))


@functools.lru_cache(maxsize=64)
def _joined(
    tokens: tuple[str, ...], between_words: str, otherwise: str, escape: Callable[[str], str]
) -> str:
    are_words = itertools.pairwise(_is_word(each[0]) for each in tokens)
    gaps = (between_words if all(both) else otherwise for both in are_words)
    return "".join(map(operator.add, map(escape, tokens), [*gaps, ""]))

"""The words in the index that are close to a given one. It blocks."""

import re
from collections.abc import Iterator

import tantivy
from rapidfuzz import process
from rapidfuzz.distance import OSA
from tantivy import Occur, Query

from ..index.shards import BODY, SCHEMA, SPELLINGS, TITLE
from ..index.snapshot import Snapshot, either
from ..index.spellings import SEPARATOR, plain
from ..index.tokens import folded
from .irregular import FAMILY_OF

# Too many words begin with fewer letters than this to go through them all.
_SHORTEST_PREFIX = 4
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "ings", "ly")
_ONE_TYPO_FROM, _TWO_TYPOS_FROM, _LONGEST_WORD = 5, 8, 30
_LONGEST_SPELLED_OUT = 16  # From about 25 letters on, tantivy finds the pattern too large.
_SAMPLED_PIECES, _SAMPLED_BYTES = 8, 30_000
_LETTERS = re.compile(r"[A-Za-zÀ-ӿḀ-ỿ]{4,}")
_PART = re.compile(r"[A-Z][a-z]+|\b[a-z]++(?=[A-Z])")


class Vocabulary:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        # One for each query, since an analyzer cannot be shared between threads.
        builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
        self._stems = builder.filter(tantivy.Filter.stemmer("english")).build().analyze

    def stem(self, word: str) -> str:
        return self._stems(plain(word))[0]

    def forms(self, word: str) -> set[str]:
        """Words with the same stem, whatever their accents and hyphens. Some may be in no piece."""
        stem = self.stem(word)
        family = FAMILY_OF.get(word) or FAMILY_OF.get(stem, [])
        stems = {stem, *map(self.stem, family[:1])}
        return {word, plain(word), *family}.union(*map(self._with_stem, stems))

    def _with_stem(self, stem: str) -> Iterator[str]:
        # A stem's last letter may differ from its words': hope, hoping; happi, happy.
        start = stem[:-1] if stem.endswith(("e", "i")) else stem
        spellings = self._snapshot.words(SPELLINGS, start) if start[1:] else []
        written = {each: each.partition(SEPARATOR)[::2] for each in spellings}
        if len(start) >= _SHORTEST_PREFIX:
            words = self._snapshot.words(BODY, start) + self._snapshot.words(TITLE, start)
        else:
            roots = (stem, start, start + start[-1:], start + "y", stem[:-2] + "y")
            words = [root + ending for root in roots if root for ending in _ENDINGS]
        pairs = [*zip(words, words, strict=True), *written.values()]
        stems = self._stems(" ".join(key for key, _ in pairs))
        return (form for (_, form), its in zip(pairs, stems, strict=True) if its == stem)

    def corrections(self, word: str, known: set[str]) -> set[str]:
        """Other words than `known` that are one typo away, or else two."""
        if not (word.isalpha() and _ONE_TYPO_FROM <= len(word) <= _LONGEST_WORD):
            return set()
        for typos in (1, 2) if len(word) >= _TWO_TYPOS_FROM else (1,):
            if found := self._within(word, typos, known) - known:
                return found
        return set()

    def _within(self, word: str, typos: int, known: set[str]) -> set[str]:
        """A fuzzy query gives pieces and not words, so the words are read from some of those."""
        fuzzy = either(_fuzzy(field, word, typos) for field in (BODY, TITLE))
        others = [(Occur.MustNot, Query.term_query(SCHEMA, BODY, each, "basic")) for each in known]
        query = Query.boolean_query([(Occur.Must, fuzzy), *others])
        words, size = set[str](), 0
        for source in self._snapshot.sample(query, _SAMPLED_PIECES):
            runs = " ".join(set(_LETTERS.findall(source.decode(errors="replace"))))
            words.update(folded(f"{runs} {' '.join(_PART.findall(runs))}").split())
            if (size := size + len(source)) > _SAMPLED_BYTES:
                break
        near = process.extract(word, words, scorer=OSA.distance, score_cutoff=typos, limit=None)
        return {each for each, _, _ in near}


def _fuzzy(field: str, word: str, typos: int) -> Query:
    if typos > 1 or not word.isascii() or len(word) > _LONGEST_SPELLED_OUT:
        return Query.fuzzy_term_query(SCHEMA, field, word, typos)
    # The usual case, spelled out, takes a third of the time: only letters are tried.
    cuts = [(word[:at], word[at:]) for at in range(len(word))]
    changed = (f"{start}[a-z]?{rest[0]}?{rest[1:]}" for start, rest in cuts)
    swapped = (start + rest[1::-1] + rest[2:] for start, rest in cuts)
    return Query.regex_query(SCHEMA, field, "|".join([*changed, *swapped, f"{word}[a-z]"]))

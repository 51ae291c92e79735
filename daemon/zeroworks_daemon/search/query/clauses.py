"""A term as tantivy queries: one for each place in which it may be found."""

from tantivy import Query

from zeroworks_protocol.i18n import _

from ...types.errors import LimitExceeded
from ..index.shards import BODY, SCHEMA, TITLE
from ..index.snapshot import either
from .terms import Term

# Far above any score from BM25.
_TITLE_SCORE = 200.0
_WORKSPACE_SCORE = 0.001
_SHORT_PREFIX, _LONGEST_PREFIX = 2, 200


class Clause:
    def __init__(self, term: Term, estimate: float, workspaces: list[str]) -> None:
        """`workspaces` are those whose name holds the term, and so all of whose sessions do."""
        self.term = term
        self.estimate = estimate
        self.workspaces = workspaces
        self.in_body = matching(term, BODY)
        self.in_title = matching(term, TITLE)

    def to_quote(self) -> Query:
        """The pieces to look in for a snippet, if it is the title that matched."""
        if self.term.is_prefix and len("".join(self.term.tokens)) <= _SHORT_PREFIX:
            # Finding all the words that begin so is slow, and nearly any piece has one.
            titles = Query.regex_query(SCHEMA, "workspace", ".*")
            return Query.all_query().and_must_not_match(titles)
        return self.in_body

    def anywhere(self) -> Query:
        places = [self.in_body, Query.const_score_query(self.in_title, _TITLE_SCORE)]
        if self.workspaces:
            in_name = Query.term_set_query(SCHEMA, "workspace", self.workspaces)
            places.append(Query.const_score_query(in_name, _WORKSPACE_SCORE))
        return either(places)


def matching(term: Term, field: str) -> Query:
    *first, last = term.tokens
    if not term.is_prefix:
        if first:
            return Query.phrase_query(SCHEMA, field, [*term.tokens])
        return Query.term_query(SCHEMA, field, last, "freq")
    if max(map(len, term.tokens)) > _LONGEST_PREFIX:
        raise LimitExceeded(
            _("A word before `*` can be at most {limit} characters.", limit=_LONGEST_PREFIX)
        )
    start = f"{_literal(last)}.*"
    if first:
        return Query.regex_phrase_query(SCHEMA, field, [*map(_literal, first), start])
    return Query.regex_query(SCHEMA, field, start)


def _literal(token: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in token)

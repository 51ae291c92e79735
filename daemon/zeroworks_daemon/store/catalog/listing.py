"""Lists and counts of sessions, from the catalog alone. Its functions block.

Results are gathered into one row where speed matters, since each row that is fetched has to wait
for the interpreter lock again.
"""

import itertools
import re
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import orjson

from zeroworks_protocol.i18n import _

from ...types.errors import InvalidParams
from ...types.ids import SessionKey
from ...types.jsontext import dump_list
from ...types.organising import VALUE_MARK
from ...types.session import Session
from .rows import LABEL_SEPARATOR

_NEWEST_FIRST = "ORDER BY last_used DESC, id DESC, workspace DESC"
_AMONG = "number IN (SELECT value FROM json_each(?))"
# Up to here, looking sessions up one by one is quicker than going through all of them.
_FEW = 1000
# Only the id and two times come before it in a session.
_NAME = re.compile(rb',"name":(null|"(?:[^"\\]++|\\.)*+")')


class Where(NamedTuple):
    """A condition on sessions."""

    sql: str = "1"
    values: tuple[object, ...] = ()
    is_tallied: bool = True  # Whether it can be counted without looking at each session.

    def negated(self) -> "Where":
        return self._replace(sql=f"NOT ({self.sql})")


_ANY, LISTED = Where(), Where("listed")


def all_of(conditions: Iterable[Where]) -> Where:
    return _joined("AND", list(conditions) or [Where("1")])


def any_of(conditions: Iterable[Where]) -> Where:
    return _joined("OR", list(conditions) or [Where("0")])


def facet_is(facet: str, value: object) -> Where:
    return Where(f"{facet} = ?", (value,))


def has_label(label: str) -> Where:
    """A label that is given without a value is found with any."""
    start = LABEL_SEPARATOR + label.casefold()
    ends = (LABEL_SEPARATOR,) if VALUE_MARK in label else (LABEL_SEPARATOR, VALUE_MARK)
    return any_of(Where("instr(labels, ?)", (start + end,)) for end in ends)


def has_no_label() -> Where:
    return facet_is("labels", LABEL_SEPARATOR)


def works_under(folder: str) -> Where:
    stem = folder.rstrip("/")
    # "0" is the character after "/".
    return Where(
        "directory = ? OR directory >= ? AND directory < ?", (folder, f"{stem}/", f"{stem}0"), False
    )


def directory_contains(text: str) -> Where:
    return Where("instr(lower(directory), lower(?))", (text,), False)


def model_contains(text: str) -> Where:
    return Where("instr(model, ?)", (text.casefold(),), False)


def made_by(agent: str) -> Where:
    """Or that has it as its engine. `claude` stands for `claude-code` and `claude-ai` too."""
    if not agent:
        return Where("agent = ?", ("",), False)
    named = Where("instr(agent, ?)", (f" {agent.casefold()}-",), False)
    if agent.casefold() == "claude-code":  # As an engine, it is called `claude`.
        return any_of([named, Where("agent LIKE '% claude-'", (), False)])
    return named


def used_since(time: int) -> Where:
    return Where("last_used >= ?", (time,), False)


def among(numbers: Collection[int]) -> Where:
    return Where(_AMONG, (dump_list(numbers),), False)


class Page(NamedTuple):
    sessions: list[bytes]  # As JSON, exactly as the catalog holds them.
    total: int
    hidden: int
    next_cursor: str | None


class Members(NamedTuple):
    """Sessions by number, or all but these."""

    numbers: set[int]
    is_negated: bool = False


def list_page(
    db: sqlite3.Connection,
    where: Where,
    members: Members | None,
    limit: int,
    cursor: str | None,
    *,
    with_archived: bool,
) -> Page:
    """Last used first. The cursor is a place in that order, so equal times cannot repeat a row."""
    shown = Where("1" if with_archived else "NOT archived")
    if members is None:
        numbers, total, hidden = _newest(db, where, shown, _after(cursor), limit + 1)
    else:
        numbers, total, hidden = _newest_members(db, where, shown, _after(cursor), members)
    found = sessions_by_number(db, numbers[:limit])
    sessions = [found[number] for number in numbers[:limit] if number in found]
    if len(numbers) <= limit or not sessions:
        return Page(sessions, total, hidden, None)
    place = "{lastUsedAt}/{id}/{workspace}".format_map(orjson.loads(sessions[-1]))
    return Page(sessions, total, hidden, place)


def keys(db: sqlite3.Connection, where: Where) -> list[SessionKey]:
    query = f"SELECT workspace, id FROM sessions WHERE {where.sql} {_NEWEST_FIRST}"
    return [SessionKey(*row) for row in db.execute(query, where.values)]


def recent_directories(db: sqlite3.Connection, workspace: str) -> set[str]:
    query = f"""SELECT directory FROM sessions WHERE workspace = ?
                ORDER BY last_used DESC, id DESC LIMIT {_FEW}"""
    return {path for (path,) in db.execute(query, [workspace]) if path}


def keys_by_number(db: sqlite3.Connection, numbers: Collection[int]) -> dict[int, SessionKey]:
    query = f"SELECT number, workspace, id FROM sessions WHERE {_AMONG}"
    return {row[0]: SessionKey(*row[1:]) for row in db.execute(query, among(numbers).values)}


def tallied(db: sqlite3.Connection, where: Where) -> int:
    """How many sessions meet a condition on their facets."""
    query = f"SELECT total(count) FROM tallies WHERE {where.sql}"
    return int(db.execute(query, where.values).fetchone()[0])


def few_numbers(db: sqlite3.Connection, where: Where) -> set[int] | None:
    """The sessions that meet a condition, or None if it leaves many or all."""
    if where == LISTED or (where.is_tallied and tallied(db, where) > _FEW):
        return None
    found = _numbers(db, f"SELECT number FROM sessions WHERE {where.sql} LIMIT {_FEW + 1}", where)
    return set(found) if len(found) <= _FEW else None


def meeting(db: sqlite3.Connection, where: Where, numbers: Collection[int]) -> set[int]:
    """Those of these sessions that exist and meet a condition."""
    where = all_of([among(numbers), where])
    return set(_numbers(db, f"SELECT number FROM sessions NOT INDEXED WHERE {where.sql}", where))


def sessions_by_number(
    db: sqlite3.Connection, numbers: Collection[int], where: Where = _ANY
) -> dict[int, bytes]:
    """Those that exist and meet a condition, each as JSON."""
    query = f"""SELECT json_group_array(number), CAST(group_concat(json, char(10)) AS BLOB)
                FROM sessions NOT INDEXED WHERE {_AMONG} AND ({where.sql})"""
    found, lines = db.execute(query, (dump_list(numbers), *where.values)).fetchone()
    return dict(zip(orjson.loads(found), lines.split(b"\n"), strict=True)) if lines else {}


def for_the_wire(session: bytes) -> Session | orjson.Fragment:
    """As the catalog has it, unless it has causes of damage, which may need translating."""
    if b'"damage":[{' in session:
        return Session.model_validate_json(session, by_name=False)
    return orjson.Fragment(session)


def title_of(session: bytes) -> str:
    """Without parsing all of it."""
    name = _NAME.search(session)
    return (name and orjson.loads(name[1])) or ""


def versions(db: sqlite3.Connection, low: int, high: int) -> list[tuple[int, int, int]]:
    """The number, version and time of last use of each session in a range of numbers."""
    query = "SELECT number, version, last_used FROM sessions WHERE number BETWEEN ? AND ?"
    return db.execute(query, (low, high)).fetchall()


class Tally(NamedTuple):
    """How many sessions of a workspace are alike in all that views ask about."""

    sessions: int
    is_archived: bool
    is_flagged: bool
    has_unread: bool
    needs_attention: bool
    status: str
    labels: list[str]


def tallies(db: sqlite3.Connection, workspace: str) -> list[Tally]:
    rows = db.execute(
        """SELECT count, archived, flagged, unread, attention, status, labels FROM tallies
           WHERE workspace = ? AND listed AND count""",
        [workspace],
    )
    return [Tally._make((*row[:-1], row[-1].split(LABEL_SEPARATOR)[1:-1])) for row in rows]


def statuses_in_use(db: sqlite3.Connection) -> list[str]:
    return [status for (status,) in db.execute("SELECT DISTINCT status FROM tallies WHERE count")]


def agents_in_use(db: sqlite3.Connection) -> list[str]:
    """Each name that `made_by` finds a session for."""
    rows = db.execute("SELECT DISTINCT agent FROM sessions WHERE listed AND agent != ''")
    found = {name for (names,) in rows for name in names[1:-1].split("- ")}
    return sorted({"claude-code" if name == "claude" else name for name in found})


def _joined(operator: str, conditions: Sequence[Where]) -> Where:
    """As a balanced tree, because SQLite limits the depth of an expression."""
    if len(conditions) == 1:
        return conditions[0]
    middle = len(conditions) // 2
    left, right = _joined(operator, conditions[:middle]), _joined(operator, conditions[middle:])
    return Where(
        f"({left.sql}) {operator} ({right.sql})",
        left.values + right.values,
        left.is_tallied and right.is_tallied,
    )


def _numbers(db: sqlite3.Connection, select: str, where: Where) -> list[int]:
    (array,) = db.execute(
        f"SELECT json_group_array(number) FROM ({select})", where.values
    ).fetchone()
    numbers: list[int] = orjson.loads(array)
    return numbers


def _newest(
    db: sqlite3.Connection, where: Where, shown: Where, after: Where, limit: int
) -> tuple[list[int], int, int]:
    """The next sessions, and how many are shown and hidden on all pages."""
    table, weight = ("tallies", "count") if where.is_tallied else ("sessions", "1")
    counts = (
        f"SELECT total({weight}), total({weight} * ({shown.sql})) FROM {table} WHERE {where.sql}"
    )
    matching, total = map(int, db.execute(counts, where.values).fetchone())
    where = all_of([where, shown, after])
    # Asking for no more than there are spares a search to the end for the rest.
    select = (
        f"SELECT number FROM sessions WHERE {where.sql} {_NEWEST_FIRST} LIMIT {min(limit, total)}"
    )
    return _numbers(db, select, where), total, matching - total


def _newest_members(
    db: sqlite3.Connection, where: Where, shown: Where, after: Where, members: Members
) -> tuple[list[int], int, int]:
    """The same for a set from the index. SQLite is slow to take in a large one, so it is applied here."""
    table = "sessions"
    if len(members.numbers) <= _FEW and not members.is_negated:
        table, where = "sessions NOT INDEXED", all_of([among(members.numbers), where])
    arrays = db.execute(
        f"""SELECT json_group_array(number) FILTER (WHERE is_shown AND is_after),
                   json_group_array(number) FILTER (WHERE is_shown AND NOT is_after),
                   json_group_array(number) FILTER (WHERE NOT is_shown)
            FROM (SELECT number, {shown.sql} AS is_shown, {after.sql} AS is_after
                  FROM {table} WHERE {where.sql} {_NEWEST_FIRST})""",
        after.values + where.values,
    ).fetchone()
    keep = itertools.filterfalse if members.is_negated else filter
    later, earlier, hidden = (
        list(keep(members.numbers.__contains__, orjson.loads(each))) for each in arrays
    )
    return later, len(earlier) + len(later), len(hidden)


def _after(cursor: str | None) -> Where:
    match cursor.split("/") if cursor else None:
        case None:
            return Where()
        case [time, session_id, workspace] if time.isdecimal() and len(time) < 18:
            place = (int(time), session_id, workspace)
            return Where("(last_used, id, workspace) < (?, ?, ?)", place, False)
    raise bad_cursor()


def bad_cursor() -> InvalidParams:
    return InvalidParams(_("`cursor` must be the `nextCursor` of an earlier page, as it is."))

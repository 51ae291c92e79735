"""Making a damaged session file whole. Every byte that is taken out is kept beside it."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..model import jsontext, limits
from ..model.base import Json, Record, now_ms
from ..model.ids import SessionKey
from ..model.session import LIVE_FIELDS, Session
from . import durable
from .examine import Findings, describe, session_from
from .outline import is_blank, parse_line
from .pending import Pending
from .rewrite import Composer, Draft
from .saver import essentials

_BEFORE_AN_OBJECT = re.compile(r"[\s,\[]*+(?=\{)")
_HEADER_FIELD = re.compile(rb'"(\w+)"\s*:\s*("(?:[^"\\]|\\.)*"|\d+(?=\s*[,}])|true|false)')


class Repair(Record):
    moved_lines: int = 0
    moved_to: str | None = None
    recovered: int = 0
    rebuilt_header: bool = False


class Mender:
    def __init__(self, key: SessionKey, folder: Path) -> None:
        self._key = key
        self._folder = folder
        self._rescue = folder / f"unreadable-{now_ms()}.txt"
        self.result = Repair()

    def plan(self, found: Findings) -> Composer:
        return lambda draft: self._compose(draft, found)

    def _compose(self, draft: Draft, found: Findings) -> int:
        outline = found.outline
        header = jsontext.load_exact(outline.header_line) if outline.header_line else {}
        taken_out: list[bytes] = []
        recovered = 0

        # The header goes first but may be found anywhere, so the file is read twice.
        for is_readable, lines in _runs(draft.old, outline.body_start):
            if not is_readable:
                taken_out += lines
                values = _values_in(lines)
                recovered += sum(not _is_header(each) for each in values)
                for lost in filter(_is_header, values or [_fields_in(lines[0])]):
                    header = lost | header
                    # A save after the damage could only guess this.
                    header |= {"createdAt": lost["createdAt"]} if "createdAt" in lost else {}

        shown = {name: value for name, value in header.items() if name not in LIVE_FIELDS}
        _, unusable = session_from(shown | {"id": self._key.id, "workspace": self._key.workspace})
        if unusable and outline.header_line:
            taken_out.insert(0, outline.header_line)
        header = {name: value for name, value in header.items() if name not in unusable}
        if taken_out:
            durable.replace_file(self._rescue, b"".join(taken_out))

        basics = essentials(describe(self._key, found, Pending(), None))
        draft.add(jsontext.dump_stored(basics | header | {"id": self._key.id}))
        for is_readable, lines in _runs(draft.old, outline.body_start):
            if is_readable:
                draft.add(lines[0].rstrip(b"\r\n"))
            else:
                for value in _values_in(lines):
                    if not _is_header(value):
                        draft.add(jsontext.dump_stored(value))
        self.result = Repair(
            moved_lines=len(taken_out),
            moved_to=str(self._rescue) if taken_out else None,
            recovered=recovered,
            rebuilt_header=bool(unusable) or not outline.header_line,
        )
        return 0


def _runs(file: BinaryIO, start: int) -> Iterator[tuple[bool, list[bytes]]]:
    """Each readable line alone, and unreadable ones together with their like."""
    file.seek(start)
    run: list[bytes] = []
    for line in file:
        if is_blank(line):
            continue
        # Inside a pretty-printed object, an indented `{}` is no message of its own.
        is_readable = _is_message(line) and not (run and line[:1].isspace())
        if run and (is_readable or line.startswith(b"{")):
            yield False, run
            run = []
        if is_readable:
            yield True, [line]
        else:
            run.append(line)
    if run:
        yield False, run


def _is_message(line: bytes) -> bool:
    """A header further down, as `sort` or a merge leaves one, is none."""
    try:
        return not _is_header(parse_line(line))
    except ValueError:
        return False


def _values_in(lines: list[bytes]) -> list[Json]:
    """Whole objects at the start of these lines: `jq` spreads one out, `cat` runs two together,
    and `jq -s` makes an array of them."""
    values: list[Json] = []
    decoder = json.JSONDecoder(parse_constant=lambda _: None)
    with contextlib.suppress(ValueError, RecursionError):
        text, end = b"".join(lines).decode("utf-8-sig"), 0
        while len(text) <= limits.LINE_BYTES and (gap := _BEFORE_AN_OBJECT.match(text, end)):
            value, end = decoder.raw_decode(text, gap.end())
            values.append(parse_line(jsontext.dump_stored(value)))
    return values


def _fields_in(line: bytes) -> Json:
    """The simple fields of a header that is cut short or has a typo."""
    fields: Json = {}
    for name, value in _HEADER_FIELD.findall(line[: limits.MB]):
        with contextlib.suppress(ValueError):
            fields.setdefault(name.decode(), jsontext.load(value))
    known = {field.alias for field in Session.model_fields.values()}
    return {name: value for name, value in fields.items() if name in known or name == "type"}


def _is_header(value: Json) -> bool:
    """Stricter than for line 1: further down, a message that has `createdAt` is far likelier."""
    return "createdAt" in value and "type" not in value and "content" not in value

"""The tools that change a file. Each shows its diff first, and then writes exactly that."""

import asyncio
import os
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from ..attachments.decoding import UTF_8, encoding_of
from ..attachments.opening import read_whole
from ..changes.diffs import diff_of, marked_encoding
from ..changes.recorder import Rewrite
from ..changes.swaps import ChangedMeanwhile, other_names, write_file
from ..changes.versions import LARGEST_KEPT
from ..store import Home
from ..system.tasks import to_the_end
from ..types.errors import ZeroWorksError
from ..types.limits import MB
from ..types.redaction import REDACTED
from ..types.tool import Action, Grant, Output, Revision, Tool, ToolError, Workplace
from .define import Arguments, define
from .files import Encoding, check_still_real
from .near_match import near_match

_MARK = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r(?!\n)|\n")
_LINE_END_NAMES = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}
_TOO_LARGE = f"The file would be larger than {LARGEST_KEPT // MB} MB."


class Write(Arguments):
    """Create or replace a file."""

    path: str
    content: str
    encoding: Encoding = ""


class Edit(Arguments):
    """Replace exact text. old_string must occur once, unless replace_all."""

    path: str
    old_string: str = Field(min_length=1)
    new_string: str
    replace_all: bool = False
    encoding: Encoding = ""


class _Outcome(NamedTuple):
    content: bytes
    encoding: str
    remarks: tuple[str, ...] = ()  # About changes that the diff does not show.


def writing_tools(home: Home) -> list[Tool]:
    def write(place: Workplace, given: Write) -> Action:
        return _change(home, place, given.path, partial(_written, given))

    def edit(place: Workplace, given: Edit) -> Action:
        return _change(home, place, given.path, partial(_edited, given))

    return [
        define("write", Write, write, is_for_planning=False),
        define("edit", Edit, edit, is_for_planning=False),
    ]


def _written(given: Write, before: bytes | None) -> _Outcome:
    """The model never sees a BOM or a carriage return, so it cannot mean to drop them."""
    old = before or b""
    encoding = _encoding(old, given.encoding)
    remarks = []
    text = old.decode(encoding, "replace")
    if not _is_in(encoding, old):
        # It is not guessed: short Chinese text is valid in several, and a wrong one garbles it.
        if not given.encoding:
            raise _needs_encoding(given.path, encoding, old)
        remarks.append(f"It was not {encoding} text, and is converted to that.")
        text = old.decode(marked_encoding(old) or "latin-1", "replace").removeprefix(_MARK)
    if old and REDACTED in given.content and REDACTED not in text:
        raise ToolError(f"That could replace a key with {REDACTED}. Use edit instead.")
    new = _with_line_ends(given.content, text)
    ends, old_ends = set(_LINE_END.findall(new)), set(_LINE_END.findall(text))
    if ends and old_ends and ends != old_ends:
        names = (
            " and ".join(sorted(map(_LINE_END_NAMES.__getitem__, e))) for e in (old_ends, ends)
        )
        remarks.append("Its line ends change from {} to {}.".format(*names))
    if text.startswith(_MARK):
        new = _MARK + new.removeprefix(_MARK)
    return _Outcome(new.encode(encoding), encoding, tuple(remarks))


def _edited(given: Edit, before: bytes | None) -> _Outcome:
    if before is None:
        raise ToolError(f"{given.path} does not exist.")
    encoding = _encoding(before, given.encoding)
    # Bytes that are not text pass through as they are.
    text = before.decode(encoding, "surrogateescape")
    is_plain = (given.old_string + given.new_string).isascii()
    is_garbled = not is_plain and re.search("[\udc80-\udcff]", text)
    if is_garbled or text.encode(encoding, "surrogateescape") != before:
        raise _needs_encoding(given.path, encoding, before)
    return _Outcome(_substituted(text, given).encode(encoding, "surrogateescape"), encoding)


def _encoding(content: bytes, named: str) -> str:
    """A byte order mark says which kind of UTF-16 it is, for example, where the model did not."""
    marked = marked_encoding(content)
    if marked and marked.startswith(named.removesuffix("-sig")):
        return marked
    return named or "utf-8"


def _is_in(encoding: str, content: bytes) -> bool:
    def fits(encoding: str) -> bool:
        text = content.decode(encoding, "replace")
        return text.encode(encoding, "replace") == content and "\0" not in text

    # Most UTF-8 is valid in other encodings too, and hardly anything else is valid UTF-8.
    certain = marked_encoding(content) or (not content.isascii() and fits("utf-8") and "utf-8")
    return encoding == certain if certain else not content or fits(encoding)


def _needs_encoding(name: str, encoding: str, content: bytes) -> ToolError:
    likely = encoding_of(content)
    advice = "such as cp1252" if likely in (UTF_8, encoding) else f"which seems to be {likely}"
    return ToolError(f"{name} is not {encoding}. Give its `encoding`, {advice}.")


def _substituted(text: str, given: Edit) -> str:
    lines = _LINE_END.split(given.old_string)
    parts = re.split(f"(?:{_LINE_END.pattern})".join(map(re.escape, lines)), text)
    if len(parts) == 1:
        raise ToolError(f"old_string is not in {given.path}. {near_match(text, given.old_string)}")
    if len(parts) > 2 and not given.replace_all:
        raise ToolError(
            f"old_string occurs {len(parts) - 1} times. Add lines around it, or set replace_all."
        )
    if (len(parts) - 1) * len(given.new_string) > LARGEST_KEPT:
        raise ToolError(_TOO_LARGE)
    return _with_line_ends(given.new_string, text).join(parts)


def _with_line_ends(text: str, like: str) -> str:
    """Where LF is usual, a carriage return that the model wrote is meant."""
    crlf = like.count("\r\n")
    ends = Counter({"\n": like.count("\n") - crlf, "\r\n": crlf, "\r": like.count("\r") - crlf})
    usual = ends.most_common(1)[0][0]
    return text if usual == "\n" else re.sub(r"\r?\n", usual, text)


def _change(
    home: Home, place: Workplace, name: str, changed: Callable[[bytes | None], _Outcome]
) -> Action:
    path = place.resolve(name)
    shown = place.shown(path)
    try:
        before = _content(path)
        after, encoding, remarks = changed(before)
        if len(after) > LARGEST_KEPT:
            raise ToolError(_TOO_LARGE)
    except (ToolError, ZeroWorksError, OSError, UnicodeError) as error:
        fault = (
            f"{shown} cannot be written so: {error}" if isinstance(error, UnicodeError) else error
        )

        async def fail(_: Grant) -> Output:
            raise ToolError(str(fault))

        # The error would reveal the file's content, so the gate judges it as a read.
        return Action(shown, fail, reads=(path,))
    diff = diff_of(shown, before, after, encoding)
    if other_names(path):
        remarks += ("It has hard links, and changes under its other names too.",)

    def apply() -> Output:
        place.existing_root()
        check_still_real(path)
        try:
            if _content(path) != before:
                raise ChangedMeanwhile(shown)
            if after == before:
                return Output(f"{shown} is like that already.")
            write_file(home, path, after)
        except ChangedMeanwhile:
            raise ToolError(
                f"{shown} has changed since this call was made. Read it again."
            ) from None
        verb = "Created" if before is None else "Changed"
        return Output(" ".join((f"{verb} {shown} (+{diff.added} -{diff.removed}).", *remarks)))

    async def run(_: Grant) -> Output:
        return await to_the_end(asyncio.to_thread(apply))

    shown_diff = "\n".join((*remarks, diff.text))
    revisions = (Revision(str(path), before, after, encoding),)
    return Rewrite(
        shown,
        run,
        reads=(path,),
        writes=(path,),
        diff=shown_diff,
        revisions=revisions,
        content=after,
    )


def _content(path: Path) -> bytes | None:
    if not os.path.lexists(path):
        return None
    content = read_whole(path, LARGEST_KEPT)
    if not os.access(path, os.W_OK):
        raise ToolError(f"{path} is read-only.")
    return content

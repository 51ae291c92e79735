"""What a check reports."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from ...types.base import Record
from ...types.prose import Prose


class Finding(Record):
    check: str = Field(description="What was looked at, such as `disk` or `models`.")
    level: Literal["ok", "warning", "problem"] = Field(
        description="`warning`: something is missing or at risk. `problem`: something is failing."
    )
    text: Prose
    fix: Prose | None = Field(None, description="What to do; given unless the level is `ok`.")
    damaged: list[str] = Field([], description="The sessions that `session.repair` would mend.")


def ok(check: str, text: str) -> Finding:
    return Finding(check=check, level="ok", text=text)


def warning(check: str, text: str, fix: str) -> Finding:
    return Finding(check=check, level="warning", text=text, fix=fix)


def problem(check: str, text: str, fix: str, damaged: Iterable[str] = ()) -> Finding:
    return Finding(check=check, level="problem", text=text, fix=fix, damaged=[*damaged])

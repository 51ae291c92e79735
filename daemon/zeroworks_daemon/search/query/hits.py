"""What a search finds."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import Field

from ...types.base import Json, Record
from ...types.session import Session


class Hit(Record):
    session: Session
    message_id: str | None = Field(description="The message to jump to; null if none matched.")
    snippet: str = Field(description="One line from that message, or else the title.")
    matches: list[tuple[int, int]] = Field(
        description="`[start, end]` of each match in `snippet`, in Unicode code points."
    )
    title_matches: list[tuple[int, int]] = Field(description="The same for the session's `name`.")
    is_close: bool = Field(description="It does not match exactly. Only with `closeMatches`.")


class MessageHit(Record):
    message_id: str
    snippet: str = Field(description="One line around the first match.")
    matches: list[tuple[int, int]] = Field(description="As in [Hit](#hit).")


class MessageHits(Record):
    hits: list[MessageHit] = Field(description="Oldest first.")
    has_older: bool = Field(description="Only the newest 1,000 are given, and there are more.")


class Found(NamedTuple):
    hits: list[Json]  # Each in the shape of `Hit`, but its session is still the catalog's JSON.
    next_cursor: str | None
    partial: bool


def hit(
    session: bytes,
    message_id: str | None,
    snippet: str,
    matches: Sequence[tuple[int, int]] = (),
    title_matches: Sequence[tuple[int, int]] = (),
    is_close: bool = False,
) -> Json:
    return {
        "session": session,
        "messageId": message_id,
        "snippet": snippet,
        "matches": matches,
        "titleMatches": title_matches,
        "isClose": is_close,
    }

"""Pieces: what the index takes as one document. Each is a session's title, or a run of its messages."""

from collections.abc import Iterable
from typing import NamedTuple

import orjson
import stringzilla

from ...types import jsontext

# UTF-8 never has this byte.
BETWEEN_TEXTS = b"\xff"


class Piece(NamedTuple):
    id: int
    session: int
    time: int
    # The JSON array of its messages' ids, and then the text of each. A title has no id.
    source: bytes
    workspace: str | None = None  # Only with a title.


def source_of(ids: bytes, texts: Iterable[str]) -> bytes:
    return BETWEEN_TEXTS.join([ids, *map(jsontext.valid_bytes, texts)])


def split_source(source: bytes) -> tuple[bytes, list[bytes]]:
    ids, *texts = source.split(BETWEEN_TEXTS)
    return ids, texts


def is_title(source: bytes) -> bool:
    return source.startswith(BETWEEN_TEXTS)


def message_range(source: bytes, at: int) -> tuple[int, int]:
    """Of the text that holds this byte."""
    end = source.find(BETWEEN_TEXTS, at)
    return source.rfind(BETWEEN_TEXTS, 0, at) + 1, len(source) if end < 0 else end


def message_id_at(source: bytes, at: int) -> str:
    ids: list[str] = orjson.loads(source[: source.find(BETWEEN_TEXTS)])
    count: int = stringzilla.count(source, BETWEEN_TEXTS, 0, at)
    return ids[count - 1]

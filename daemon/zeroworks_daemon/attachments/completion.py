"""Completing the path of a file to attach or mention."""

import asyncio
import contextlib
import itertools
import os
import threading
from pathlib import Path

from pydantic import Field

from ..system.git import GitTooSlow
from ..system.walk import children, inside, listed
from ..types import jsontext
from ..types.base import Record

# Someone is typing, so a huge tree gives what has been found by then.
_SEARCH_SECONDS = 0.3


class Completions(Record):
    paths: list[str] = Field(description="Each can replace the prefix. A folder ends in a slash.")
    partial: bool = Field(description="Whether there may be more.")


async def complete(directory: str, prefix: str, limit: int) -> Completions:
    typed, slash, fragment = prefix.rpartition("/")
    top = os.path.realpath(os.path.join(directory, os.path.expanduser(typed + slash)))
    stop = threading.Event()
    timer = asyncio.get_running_loop().call_later(_SEARCH_SECONDS, stop.set)
    try:
        found = await asyncio.to_thread(_matches, top, fragment.casefold(), limit + 1, stop)
        return Completions(
            paths=[jsontext.valid_text(typed + slash + each) for each in found[:limit]],
            partial=len(found) > limit or stop.is_set(),
        )
    finally:
        timer.cancel()
        stop.set()


def _matches(top: str, fragment: str, most: int, stop: threading.Event) -> list[str]:
    """Names in the folder that begin with the fragment, then names at any depth that hold it."""

    def is_shown(name: str) -> bool:
        return fragment[:1] == "." or name[0] != "."

    found = children(Path(top), lambda n: is_shown(n) and n.casefold().startswith(fragment), most)
    if fragment and len(found) < most:
        names: list[str] = []
        with contextlib.suppress(GitTooSlow):
            names.extend(listed(Path(top), stop))
        deep = _holding(fragment, names)
        shown = (each for each in deep if all(map(is_shown, each.rstrip("/").split("/"))))
        checked = inside(Path(top), shown)
        existing = (name for name, path in checked if _exists(path, name.endswith("/")))
        found += itertools.islice(existing, most)
    return [*dict.fromkeys(found)]


def _holding(fragment: str, names: list[str]) -> list[str]:
    """The files and folders whose own name holds it, the nearest first."""
    near = [each for each in names if fragment in each.casefold()]
    found = [each for each in near if fragment in each.rpartition("/")[2].casefold()]
    for folder in {each.rpartition("/")[0] for each in near}:
        parts = folder.split("/")
        ends = (n for n, part in enumerate(parts, 1) if fragment in part.casefold())
        found += ("/".join(parts[:end]) + "/" for end in ends)
    return sorted(dict.fromkeys(sorted(found)), key=lambda name: name.count("/"))


def _exists(path: str, is_folder: bool) -> bool:
    return os.path.isdir(path) if is_folder else os.path.lexists(path)

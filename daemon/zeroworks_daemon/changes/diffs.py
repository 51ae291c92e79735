"""Unified diffs, in time that grows about as the files do."""

import bisect
import difflib
import io
from collections import Counter
from typing import NamedTuple

from ..attachments.decoding import encoding_of
from ..types.message import FileChange
from ..types.tool import Revision
from .versions import Change

# difflib's time can grow with the cube of its input, so it only gets stretches up to this area.
_LARGEST_STRETCH = 250_000
# The mark of UTF-32-LE begins like that of UTF-16-LE.
_UNICODE = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


class Diff(NamedTuple):
    text: str
    added: int = 0
    removed: int = 0


def described(path: str, name: str, change: Change) -> tuple[FileChange, str]:
    """The change in figures, and its diff, in which the file is called `name`."""
    before, after = change.before, change.after
    if not change.has_content:
        diff = Diff(f"File {name} differs, and its content was not recorded\n")
    elif before and after and before.content == after.content:
        diff = Diff(f"Mode of {name} changed from {before.mode:o} to {after.mode:o}\n")
    else:
        diff = diff_of(*revision_of(name, change))
    figures = FileChange(
        path=path,
        kind="added" if before is None else "deleted" if after is None else "modified",
        added=diff.added,
        removed=diff.removed,
        by=change.by,
    )
    return figures, diff.text


def revision_of(path: str, change: Change) -> Revision:
    old, new = (each.content if each else None for each in (change.before, change.after))
    return Revision(path, old, new, encoding_of((old or b"") + (new or b"")))


def diff_of(name: str, before: bytes | None, after: bytes | None, encoding: str = "utf-8") -> Diff:
    """None is a file that does not exist. A byte order mark overrules `encoding`."""
    texts = (text_of(each or b"", encoding) for each in (before, after))
    old, new = (io.StringIO(text, newline="\n").readlines() for text in texts)
    if any("\0" in line for line in (*old[:100], *new[:100])):
        return Diff(f"Binary file {name} differs\n")
    name = name.lstrip("/")
    lines = []
    for group in _Matcher(old, new).get_grouped_opcodes():
        first, last = group[0], group[-1]
        lines.append(f"@@ -{_span(first[1], last[2])} +{_span(first[3], last[4])} @@\n")
        for tag, old_start, old_end, new_start, new_end in group:
            lines += [(" " if tag == "equal" else "-") + each for each in old[old_start:old_end]]
            if tag != "equal":
                lines += ["+" + each for each in new[new_start:new_end]]
    marks = Counter(line[0] for line in lines)
    heading = (
        f"--- {'/dev/null' if before is None else f'a/{name}'}\n"
        f"+++ {'/dev/null' if after is None else f'b/{name}'}\n"
    )
    body = (e if e.endswith("\n") else f"{e}\n\\ No newline at end of file\n" for e in lines)
    return Diff(heading + "".join(body), marks["+"], marks["-"])


def text_of(content: bytes, encoding: str) -> str:
    return content.decode(marked_encoding(content) or encoding, "backslashreplace")


def marked_encoding(content: bytes) -> str | None:
    """The encoding that a byte order mark names. It decodes the mark too, and so keeps it."""
    return next((each for each in _UNICODE if content.startswith("\ufeff".encode(each))), None)


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


class _Matcher(difflib.SequenceMatcher[str]):
    """Lines that occur once on each side part the files into short stretches, as in patience diff."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        blocks: list[difflib.Match] = []
        ends = len(self._old), len(self._new)
        i = j = 0
        for next_i, next_j, length in (*_anchors(self._old, self._new), (*ends, 0)):
            found = _common(self._old[i:next_i], self._new[j:next_j])
            for a, b, size in (*found, (next_i - i, next_j - j, length)):
                last = blocks[-1] if blocks else None
                if last and (last.a + last.size, last.b + last.size) == (i + a, j + b):
                    blocks[-1] = difflib.Match(last.a, last.b, last.size + size)
                elif size:
                    blocks.append(difflib.Match(i + a, j + b, size))
            i, j = next_i + length, next_j + length
        return [*blocks, difflib.Match(*ends, 0)]


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """The most unique lines that stand in the same order on both sides, as blocks of neighbours."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    tails: list[int] = []
    ranked = []
    for i, line in enumerate(old):
        if (j := places.get(line)) is not None:
            rank = bisect.bisect(tails, j)
            tails[rank : rank + 1] = [j]
            ranked.append((rank, i, j))
    blocks: list[tuple[int, int, int]] = []
    wanted = len(tails) - 1
    for rank, i, j in reversed(ranked):
        if rank == wanted:
            wanted -= 1
            is_next_to_it = blocks and blocks[-1][:2] == (i + 1, j + 1)
            blocks.append((i, j, 1 + (blocks.pop()[2] if is_next_to_it else 0)))
    return blocks[::-1]


def _common(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    if old == new:
        return [(0, 0, len(old))]
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[~n] != new[~n]), most - head)
    rest = old[head : len(old) - tail], new[head : len(new) - tail]
    middle = []
    if 0 < len(rest[0]) * len(rest[1]) <= _LARGEST_STRETCH:
        middle = difflib.SequenceMatcher(None, *rest).get_matching_blocks()
    return [
        (0, 0, head),
        *((head + a, head + b, size) for a, b, size in middle),
        (len(old) - tail, len(new) - tail, tail),
    ]

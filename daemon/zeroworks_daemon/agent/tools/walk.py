"""Going through a project's files as git would see them, in a repository or not."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from ...model.errors import ZeroWorksError
from ...model.limits import MB
from ..attachments.files import read_whole
from .base import ToolError
from .patterns import Pattern, glob_expression


class _IgnoreFile:
    def __init__(self, folder: str, text: str) -> None:
        self._skip = len(os.path.join(folder, ""))
        # A run of rules with the same sign is one pattern for names and one for paths.
        runs: list[tuple[bool, list[str], list[str]]] = []
        for line in text.splitlines():
            rule = line if line.endswith("\\ ") else line.rstrip(" ")
            ignores, rule = not rule.startswith("!"), rule.removeprefix("!")
            expression = glob_expression(rule.strip("/"))
            if (
                line.startswith("#")
                or not expression
                or ("[" in rule and not _is_valid(expression))
            ):
                continue
            if not runs or runs[-1][0] != ignores:
                runs.append((ignores, [], []))
            expression += "/" if rule[-1] == "/" else "/?"
            (runs[-1][2] if "/" in rule.rstrip("/") else runs[-1][1]).append(expression)
        self._runs = [(sign, _any_of(names), _any_of(paths)) for sign, names, paths in runs[::-1]]

    def verdict(self, path: str, name: str) -> bool | None:
        """Whether it is ignored, if any rule speaks of it. A folder ends in a slash."""
        for ignores, names, paths in self._runs:
            if (names and names.search(name)) or (paths and paths.search(path[self._skip :])):
                return ignores
        return None


def _is_valid(expression: str) -> bool:
    """Git puts up with a range such as `[a-Z]`, so people never learn that it is wrong."""
    try:
        Pattern(expression)
    except ToolError:
        return False
    return True


def _any_of(expressions: list[str]) -> Pattern | None:
    return Pattern(rf"\A(?:{'|'.join(expressions)})\Z") if expressions else None


def _rules_in(folder: str) -> list[_IgnoreFile]:
    found = []
    for path in (Path(folder, ".gitignore"), Path(folder, ".git/info/exclude")):
        with contextlib.suppress(ZeroWorksError, OSError):
            if not path.is_symlink():
                found.append(
                    _IgnoreFile(folder, read_whole(path, MB).decode("utf-8-sig", "replace"))
                )
    return found


def walk(top: Path, is_private: Callable[[str], bool], stop: threading.Event) -> Iterator[str]:
    """All but folders, by name. It follows no link, and enters nothing private from outside."""
    chain = [top, *top.parents]
    depth = next((n for n, each in enumerate(chain) if os.path.lexists(each / ".git")), 0)
    inherited = [rules for each in chain[1 : depth + 1] for rules in _rules_in(str(each))]
    began_in_private = is_private(str(top))
    waiting = [(str(top), inherited)]
    while waiting:
        folder, rules = waiting.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            continue
        if ".gitignore" in entries or ".git" in entries:
            rules = _rules_in(folder) + ([] if ".git" in entries else rules)
        below = []
        for name, entry in sorted(entries.items()):
            if stop.is_set():
                return
            slash = "/" * entry.is_dir(follow_symlinks=False)
            verdicts = (each.verdict(entry.path + slash, name + slash) for each in rules)
            if (
                name == ".git"
                or next((each for each in verdicts if each is not None), False)
                or (not began_in_private and is_private(entry.path))
            ):
                continue
            if slash:
                below.append((entry.path, rules))
            else:
                yield entry.path
        waiting += reversed(below)

"""The list of keys."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from ..drawing.palette import BLUE, MUTED
from ..hints import Hint
from .dialog import Dialog
from .pager import Page

_KEYS = {
    "Anywhere": {
        "ctrl+n": "new session (n in the list)",
        "ctrl+f": "search (/ in the list)",
        "tab  shift+tab": "next and previous pane",
        "esc": "back to the list; clear a selection or a search",
        "f1  ctrl+q": "these keys, and quit (? and q in the list)",
    },
    "In the list": {
        "↑ ↓  j k": "move",
        "enter  →": "open; on a search hit, at the matching message",
        "←  w": "views; workspaces, models and importing",
        "space": "select, as ctrl+click does",
        "shift+↑ ↓  J K": "select a range, as shift+click does",
        "ctrl+a": "select all",
        "m": "menu, as a right click does",
        "f  e  u": "flag, archive, mark as unread, and each back again",
        "s  l  r": "status, labels, rename",
        "b  t  x  d": "fork, send to a workspace, export, delete",
    },
    "In the composer": {
        "enter": "send, or queue behind the running turn",
        "ctrl+j": "new line (also shift+enter, or \\ then enter)",
        "@": "complete a file or a skill",
        "ctrl+t": "attach a file; backspace at the start removes one",
        "ctrl+o": "directory, model, mode, permissions and sources",
        "ctrl+c  ctrl+g": "stop the turn; go on after a stop or a failure",
        "ctrl+y  ctrl+r": "allow or refuse a tool call",
        "ctrl+l": "allow it, and its like for the rest of the session",
        "↑  pgup  pgdn": "step up into the conversation; scroll it",
    },
    "In the conversation": {
        "↑ ↓  j k": "move from message to message",
        "home  end": "the oldest loaded message, and the newest",
        "enter": "unfold a tool call or summary; see changed files",
        "o  c  b": "read all of a message, copy it, fork from it",
        "m": "menu: attachments, undo, withdraw from the queue",
        "i": "back to the composer",
    },
    "In a search": {
        'word "a phrase"': "all must occur; -word must not",
        "is:flagged": "also archived, unread, running, waiting, attention",
        "label:bug": "also status: dir: model: after: before:",
    },
}


class Keys(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("q,question_mark,f1", "leave")]
    HINTS = (Hint("↑↓", "scroll"),)
    LEAVING = "close"

    def __init__(self) -> None:
        super().__init__("Keys")

    def body(self) -> ComposeResult:
        lines = []
        for place, keys in _KEYS.items():
            lines += [Text(), Text(place, f"bold {BLUE}")]
            lines += (Text.assemble((f"{k:17}", "bold"), (does, MUTED)) for k, does in keys.items())
        yield Page(lines[1:])

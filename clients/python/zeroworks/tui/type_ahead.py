"""Keys and clicks that arrive in a burst, as over a slow link, take effect in their order.

Textual hands a key to the focused widget at once, but runs its binding later. So the letters after
a key that moves the focus would reach the list, where they archive and delete.
"""

import asyncio
import contextlib
import itertools
import unicodedata
from collections.abc import Awaitable, Callable

from textual import events
from textual.errors import NoWidget
from textual.widget import Widget
from textual.worker import Worker

from .connected_app import ConnectedApp

_PATIENCE_SECONDS = 3.0
_GLANCE_SECONDS = 0.002
_KEY_NAMES = {"/": "slash", "?": "question_mark", " ": "space"}


class TypeAhead:
    def __init__(self, app: ConnectedApp) -> None:
        self._app = app
        self._waiting = asyncio.PriorityQueue[tuple[int, events.Event]]()
        self._places = itertools.count(1)
        self._overdue: set[Worker[object]] = set()

    def holds_back(self, event: events.Event) -> bool:
        is_input = isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded
        if is_input:
            self._waiting.put_nowait((next(self._places), event))
        return is_input

    def press_first(self, key: str) -> None:
        """For a click on a key's name, which came before whatever has been typed since."""
        self._waiting.put_nowait((-next(self._places), events.Key(key, None)))

    async def hand_over(self, deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        is_behind = False
        begun: set[Worker[object]] = set()
        while True:
            _place, event = await self._waiting.get()
            if begun and _is_command(event, self._focused):
                await self._until_done_or_asking(begun)
            focused = self._focused
            is_command = _is_command(event, focused)
            if is_command and is_behind:
                await _until_idle(focused)
            # What a menu's key began goes on after the choice, perhaps to another dialog.
            clicked, unrelated = self._clicked_by(event), self._app.acting - begun
            await deliver(_half_width(event) if is_command else event)
            if clicked:
                await _until_idle(clicked)
            if is_command:
                await _until_idle(focused)
                begun = self._app.acting - unrelated
            is_behind = not is_command

    @property
    def _focused(self) -> Widget:
        return self._app.focused or self._app.screen

    async def _until_done_or_asking(self, begun: set[Worker[object]]) -> None:
        """A dialog opens only when the daemon has said what it lists. A hung one is waited for once."""
        if self._overdue & self._app.acting:
            return
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while begun & self._app.acting and not self._app.screen.is_modal:
                    await asyncio.sleep(_GLANCE_SECONDS)
        except TimeoutError:
            self._overdue = begun
        await _until_idle(self._app.screen)

    def _clicked_by(self, event: events.Event) -> Widget | None:
        if isinstance(event, events.MouseUp):
            with contextlib.suppress(NoWidget):
                return self._app.get_widget_at(*event.screen_offset)[0]
        return None


def _is_command(event: events.Event, focused: Widget) -> bool:
    """Letters for a text field keep their order anyway, and so does the mouse until it clicks."""
    if isinstance(event, events.Key):
        return not focused.check_consume_key(event.key, event.character)
    return isinstance(event, events.MouseUp)


def _half_width(event: events.Event) -> events.Event:
    """A Chinese input method sends `？` for `?`, and `、` for `/`. The character stays as typed."""
    if isinstance(event, events.Key) and event.character and not event.character.isascii():
        meant = "/" if event.character == "、" else unicodedata.normalize("NFKC", event.character)
        if len(meant) == 1 and meant.isascii():
            event.key = _KEY_NAMES.get(meant, meant)
    return event


async def _until_idle(focused: Widget) -> None:
    """A round for a key to bubble up to its binding, and two for what follows from that."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            for node in focused.ancestors_with_self * 3:
                handled = asyncio.Event()
                if node.is_attached and node.call_later(handled.set):
                    await handled.wait()

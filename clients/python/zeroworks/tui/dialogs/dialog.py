"""What every dialog shares: a title, a body, a row of keys, and Esc to leave."""

from typing import ClassVar, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Static, TextArea

from zeroworks_protocol.i18n import _

from ...text import one_line
from ..connected_app import ConnectedApp
from ..drawing.lines import plain, wrapped
from ..hints import Hint, Hints

Answer = TypeVar("Answer")


class Note(Widget):
    """Wrapped here, since Textual breaks lines only at spaces."""

    def __init__(self, text: str = "") -> None:
        super().__init__(classes="note")
        self._text = plain(text)

    def show(self, text: str, style: str = "") -> None:
        self._text = plain(text, style)
        self.refresh(layout=True)

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return len(wrapped(self._text, width))

    def render(self) -> Text:
        return Text("\n", no_wrap=True, overflow="crop").join(wrapped(self._text, self.size.width))


class Dialog(ModalScreen[Answer | None]):
    """Its answer is None if the user leaves it."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "leave")]
    HINTS: tuple[Hint, ...] = ()
    LEAVING = _("cancel")

    app: ConnectedApp

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.heading = one_line(heading)

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog"):
            yield Static(Text(self.heading), id="heading")
            yield from self.body()
            yield Hints(*self.HINTS, Hint("esc", self.LEAVING, "screen.leave"))

    def answer(self, answer: Answer | None) -> None:
        # A second key or click can arrive while the dialog is closing.
        if self.is_active:
            self.dismiss(answer)

    def action_leave(self) -> None:
        self.answer(None)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Input | TextArea):
            event.widget.cursor_blink = False  # It would redraw twice a second.

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_leave()

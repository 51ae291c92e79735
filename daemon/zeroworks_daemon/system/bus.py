"""The bus: whoever changes something says so here, and whoever cares listens."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from ..types.events import Event

log = logging.getLogger(__name__)

E = TypeVar("E", bound=Event)


class Bus:
    """Listeners run at once and in order on the event loop, so they must be quick."""

    def __init__(self) -> None:
        self._listeners: list[tuple[Callable[[Any], None], tuple[type[Event], ...]]] = []
        self.has_audience = False  # Whether any client has subscribed.

    def listen(self, listener: Callable[[E], None], *kinds: type[E]) -> None:
        """To these kinds of event, or with none to all."""
        self._listeners.append((listener, kinds))

    def publish(self, event: Event) -> None:
        for listener, kinds in self._listeners:
            try:
                if not kinds or type(event) in kinds:
                    listener(event)
            except Exception:
                # The change has happened; a faulty listener must not make it look failed.
                log.exception("A listener failed on %s", event.type)

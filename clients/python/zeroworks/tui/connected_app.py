"""The connection to the daemon, and how widgets use it without holding up the screen."""

import asyncio
import contextlib
import functools
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from textual.app import App
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.worker import Worker

from zeroworks_protocol.i18n import _

from ..aio import AsyncClient, connect
from ..messages import with_remedy
from ..protocol import DaemonUnavailable, Json, RpcError, connection_lost
from ..text import harmless

_RECONNECT_SECONDS = 0.2
_ACT = "act"
# How to take each of the daemon's remedies here.
OFFERS: dict[str, str] = {
    "resume": _("Ctrl-G goes on."),
    "add_model": _("F2 adds a model. Then Ctrl-G goes on."),
    "choose_model": _("Ctrl-O chooses another model. Then Ctrl-G goes on."),
    "choose_mode": _("Ctrl-O chooses another agent mode. Then Ctrl-G goes on."),
    "choose_directory": _("Ctrl-O chooses another directory. Then Ctrl-G goes on."),
    "stop": _("Wait for it, or stop it with Ctrl-C."),
    "repair": _("Ctrl-G repairs it."),
}

P = ParamSpec("P")
Node = TypeVar("Node", bound=DOMNode)
Job = Callable[Concatenate[Node, P], Awaitable[None]]


class ConnectedApp(App[None]):
    """An app that stays connected. Widgets declare `app: ConnectedApp` to call through it."""

    client: AsyncClient | None = None

    @property
    def acting(self) -> set[Worker[object]]:
        """What the user asked for and is still under way."""
        return {each for each in self.workers if each.name == _ACT and not each.is_finished}

    async def call(self, method: str, /, **params: Any) -> Json:
        if self.client is None:
            raise connection_lost()
        return await self.client.call(method, **params)

    def say(self, text: str, severity: SeverityLevel = "information") -> None:
        seconds = 3 if severity == "information" else 8
        self.notify(harmless(text), severity=severity, timeout=seconds, markup=False)

    @contextlib.contextmanager
    def showing_failure(self, *, is_read: bool = False) -> Iterator[None]:
        try:
            yield
        except DaemonUnavailable as error:
            if not is_read:
                self.say(str(error), "error")
        except RpcError as error:
            if not (is_read and error.kind == "not_found"):
                cause = error.data.get("cause", str(error))
                self.say(with_remedy(cause, error.data.get("remedy"), OFFERS), "error")

    def copy(self, text: str) -> None:
        self.copy_to_clipboard(harmless(text))
        self.say(_("Copied."))

    async def stay_connected(
        self, on_change: Callable[[bool], None], on_event: Callable[[Json], None]
    ) -> None:
        """It never starts the daemon: whoever stopped it may have meant to."""
        while True:
            with contextlib.suppress(DaemonUnavailable, RpcError):
                self.client = client = await connect(start=False)
                try:
                    await client.call("events.subscribe")
                    on_change(True)
                    async for event in client.events():
                        on_event(event)
                finally:
                    self.client = None
                    await client.close()
            on_change(False)
            await asyncio.sleep(_RECONNECT_SECONDS)


def acts(job: Job[Node, P]) -> Callable[Concatenate[Node, P], None]:
    """For what the user asked for. It runs in the background, and any failure is shown."""
    return _in_background(job, is_read=False)


def reads(job: Job[Node, P]) -> Callable[Concatenate[Node, P], None]:
    """For keeping a widget up to date. A newer call cancels the older one.

    A lost connection or a vanished session is not reported here, since an event tells of each.
    """
    return _in_background(job, is_read=True)


def _in_background(job: Job[Node, P], *, is_read: bool) -> Callable[Concatenate[Node, P], None]:
    @functools.wraps(job)
    def start(node: Node, /, *args: P.args, **kwargs: P.kwargs) -> None:
        async def run() -> None:
            with cast(ConnectedApp, node.app).showing_failure(is_read=is_read):
                await job(node, *args, **kwargs)

        work: Callable[[], Any] = run
        node.run_worker(work, name="" if is_read else _ACT, group=repr(job), exclusive=is_read)

    return start


class Throttle:
    """Runs one refresh at a time, and rests after each, so that a flood of events costs little."""

    def __init__(self, node: DOMNode, refresh: Callable[[], Awaitable[None]], pause: float) -> None:
        self._node = node
        self._refresh = refresh
        self._pause = pause
        self._is_wanted = self._is_running = False
        self._hurry = asyncio.Event()

    def __call__(self, *, at_once: bool = False) -> None:
        self._is_wanted = True
        if at_once:
            self._hurry.set()
        if not self._is_running:
            self._is_running = True
            reads(self._run)(self._node)

    async def _run(self, node: DOMNode) -> None:
        try:
            while self._is_wanted:
                self._is_wanted = False
                self._hurry.clear()
                began = time.monotonic()
                await self._refresh()
                taken = time.monotonic() - began
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(self._pause + 2 * taken):
                        await self._hurry.wait()
        finally:
            self._is_running = False

"""The blocking client. It imports little, so that a command starts quickly."""

import contextlib
import itertools
import socket
from collections import deque
from collections.abc import Iterator
from typing import Any, Self

from zeroworks_protocol.i18n import current_language
from zeroworks_protocol.limits import LARGEST_PAGE
from zeroworks_protocol.version import VERSION

from .launch import reach, upgrade_notice
from .protocol import Json, RpcError, connection_lost, frame_in, request_line, result_of

_WAKE_SECONDS = 0.25


class Client:
    """One connection, for one thread. `notice` is a sentence to show if the daemon is older."""

    def __init__(self, connection: socket.socket, daemon_version: str = VERSION) -> None:
        self.notice = upgrade_notice(daemon_version)
        self._socket = connection
        self._received = bytearray()
        self._events: deque[Json] = deque()
        self._ids = itertools.count(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def call(self, method: str, /, **params: Any) -> Json:
        """Raises RpcError or DaemonUnavailable. Events that arrive meanwhile are kept."""
        request_id = next(self._ids)
        self._set_timeout(None)
        try:
            self._socket.sendall(request_line(request_id, method, params))
        except BrokenPipeError:
            pass  # The daemon may have said why before it hung up.
        except ConnectionError:
            raise connection_lost() from None
        while True:
            frame = self._receive()
            if "method" in frame:
                self._events.append(frame["params"])
            # A request that could not be read is refused without an id.
            elif frame["id"] in (request_id, None):
                return result_of(frame)

    def state_language(self, *, errors_only: bool = False) -> None:
        if (language := current_language()) != "en":
            with contextlib.suppress(RpcError):  # An older daemon speaks only English.
                self.call("client.configure", language=language, errorsOnly=errors_only)

    def pages(self, method: str, field: str, /, **params: Any) -> Iterator[Json]:
        """Every item of a paged method, such as `pages("session.list", "sessions")`."""
        params.setdefault("limit", LARGEST_PAGE)
        while True:
            page = self.call(method, **params)
            yield from page[field]
            if not page["nextCursor"]:
                return
            params["cursor"] = page["nextCursor"]

    def next_event(self, timeout: float | None = None) -> Json:
        """The next event after `events.subscribe`. Raises TimeoutError."""
        while not self._events:
            frame = self._receive(timeout)
            if "method" in frame:
                self._events.append(frame["params"])
        return self._events.popleft()

    def events(self) -> Iterator[Json]:
        while True:
            # Python does not see a Ctrl-C that comes just before `recv` until that returns.
            with contextlib.suppress(TimeoutError):
                yield self.next_event(_WAKE_SECONDS)

    def _set_timeout(self, timeout: float | None) -> None:
        if timeout != self._socket.gettimeout():
            self._socket.settimeout(timeout)

    def _receive(self, timeout: float | None = None) -> Json:
        self._set_timeout(timeout)
        searched = 0
        while (end := self._received.find(b"\n", searched)) < 0:
            searched = len(self._received)
            try:
                data = self._socket.recv(256 * 1024)
            except ConnectionError:
                data = b""
            if not data:
                raise connection_lost()
            self._received += data
        line = bytes(memoryview(self._received)[:end])
        del self._received[: end + 1]
        return frame_in(line)


def connect(*, start: bool = True, errors_only: bool = False) -> Client:
    """Connect to the daemon of `$ZERO_WORKS_HOME`, starting it unless `start` is false.

    It speaks English, unless the program has called `i18n.use_language`. With `errors_only`,
    results and events are English even then.
    """
    client = Client(*reach(start=start))
    client.state_language(errors_only=errors_only)
    return client

"""The asyncio client, for front-ends that call and listen at once."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator
from typing import Any

from zeroworks_protocol.i18n import _, current_language
from zeroworks_protocol.limits import LARGEST_REQUEST
from zeroworks_protocol.version import VERSION

from .launch import reach, upgrade_notice
from .protocol import Json, RpcError, connection_lost, frame_in, request_line, result_of

_LONGEST_LINE = 1024**3


class AsyncClient:
    """`notice` is a sentence to show if the daemon is older."""

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        daemon_version: str = VERSION,
    ) -> None:
        self.notice = upgrade_notice(daemon_version)
        self._writer = writer
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._follows: set[int] = set()
        self._events: asyncio.Queue[Json | None] = asyncio.Queue()
        self._reading = asyncio.create_task(self._read(reader))

    async def call(self, method: str, /, **params: Any) -> Json:
        """Raises RpcError or DaemonUnavailable. Calls may overlap.

        The snapshot of a `session.follow` also comes among the events, as a `session.reset`,
        exactly where the events that continue from it begin.
        """
        if self._reading.done():
            raise connection_lost()
        request_id = next(self._ids)
        line = request_line(request_id, method, params)
        if len(line) > LARGEST_REQUEST:
            # The daemon's refusal would carry no id, so it could not be matched to this call.
            message = _("A request can be at most {limit} MB.", limit=LARGEST_REQUEST // 2**20)
            raise RpcError({"code": -32006, "message": message, "data": {"kind": "limit_exceeded"}})
        self._waiting[request_id] = reply = asyncio.get_running_loop().create_future()
        if method == "session.follow":
            self._follows.add(request_id)
        try:
            self._writer.write(line)
            return result_of(await reply)
        finally:
            del self._waiting[request_id]

    async def events(self) -> AsyncIterator[Json]:
        """Events after `events.subscribe`. It ends when the connection does."""
        while event := await self._events.get():
            yield event

    async def close(self) -> None:
        self._writer.close()
        await asyncio.wait([self._reading])

    def _receive(self, frame: Json) -> None:
        if "method" in frame:
            self._events.put_nowait(frame["params"])
            return
        if frame["id"] in self._follows and (snapshot := frame.get("result")):
            session = snapshot["session"]
            where = {"workspace": session["workspace"], "sessionId": session["id"]}
            self._events.put_nowait({"type": "session.reset", "snapshot": snapshot} | where)
        self._follows.discard(frame["id"])
        if (reply := self._waiting.get(frame["id"])) and not reply.done():
            reply.set_result(frame)

    async def _read(self, reader: asyncio.StreamReader) -> None:
        try:
            with contextlib.suppress(ConnectionError, asyncio.IncompleteReadError):
                while True:
                    self._receive(frame_in(await reader.readuntil(b"\n")))
        finally:
            self._writer.close()
            self._events.put_nowait(None)
            for reply in self._waiting.values():
                if not reply.done():
                    reply.set_exception(connection_lost())


async def connect(*, start: bool = True) -> AsyncClient:
    """Connect to the daemon of `$ZERO_WORKS_HOME`, starting it unless `start` is false."""
    connection, version = await asyncio.to_thread(reach, start=start)
    reader, writer = await asyncio.open_unix_connection(sock=connection, limit=_LONGEST_LINE)
    client = AsyncClient(reader, writer, version)
    if (language := current_language()) != "en":
        with contextlib.suppress(RpcError):  # An older daemon speaks only English.
            await client.call("client.configure", language=language)
    return client

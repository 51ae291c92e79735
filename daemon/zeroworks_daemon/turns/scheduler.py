"""Starting, queueing, cancelling and resuming turns. They outlive the client that began them."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import NamedTuple
from weakref import WeakValueDictionary

from zeroworks_protocol.i18n import _

from ..attachments.attachments import Attachments, Upload
from ..changes.changes import Changes
from ..conversation.lines import settled
from ..conversation.turns import open_calls, queued_request, unfinished_request
from ..engines.protocol import Engine
from ..skills import Skills
from ..store import Log, Store
from ..system.bus import Bus
from ..system.tasks import Tasks, uninterrupted
from ..types import limits
from ..types.base import Json, now_ms
from ..types.errors import (
    AlreadyExists,
    InvalidParams,
    LimitExceeded,
    NotFound,
    Unavailable,
    WrongState,
    ZeroWorksError,
)
from ..types.events import SessionDeleted
from ..types.ids import SessionKey, new_id
from ..types.message import Message
from ..types.session import Session
from .runner import INTERRUPTION, Ending, Runner, error_line
from .spool import Spool
from .steering import without_queued
from .turn import RunningTurn


class Started(NamedTuple):
    turn_id: str
    message_id: str
    is_queued: bool
    is_steering: bool

    @classmethod
    def by(cls, message: Message, steerable_turn: str | None) -> "Started":
        assert message.turn_id
        if message.steers_turn and message.steers_turn in (message.turn_id, steerable_turn):
            return cls(message.steers_turn, message.id, is_queued=False, is_steering=True)
        return cls(message.turn_id, message.id, message.is_queued, is_steering=False)


class Scheduler:
    def __init__(
        self,
        store: Store,
        bus: Bus,
        engine: Engine,
        attachments: Attachments,
        skills: Skills,
        changes: Changes,
    ) -> None:
        self._store = store
        self._sessions = store.sessions
        self._bus = bus
        self._engine = engine
        self._attachments = attachments
        self._skills = skills
        self._changes = changes
        self._spool = Spool(store.home)
        # A runner lives as long as its task, or a call, holds it.
        self._runners: WeakValueDictionary[SessionKey, Runner] = WeakValueDictionary()
        self._background = Tasks()
        self._is_stopping = False
        bus.listen(self._notice, SessionDeleted)

    @property
    def running_turns(self) -> int:
        return len(self._busy_runners())

    def reply_in_progress(self, key: SessionKey) -> Json | None:
        runner = self._runners.get(key)
        reply = runner.turn.so_far() if runner and runner.turn else None
        return reply.stored() | {"isStreaming": True} if reply else None

    def outputs(self, key: SessionKey) -> dict[str, str]:
        """The end of what each running command has printed, by its message's id."""
        runner = self._runners.get(key)
        return runner.turn.outputs.published if runner and runner.turn else {}

    async def mark_interrupted(self) -> None:
        """Close the turns that the last daemon died in. Nothing runs again by itself."""
        catalog, spool = self._store.catalog, self._spool
        cut_short = await asyncio.to_thread(spool.left_by_a_crash)
        for key in await catalog.with_activity("interrupted"):
            with contextlib.suppress(ZeroWorksError):
                if (await self._sessions.get(key)).turn_state == "running":
                    if partial := cut_short.get(key):
                        await self._sessions.put(key, [partial.stored()], only_new=True)
                    request, calls = await self._sessions.read(
                        key, lambda log: (unfinished_request(log), open_calls(log))
                    )
                    if request is None:  # It had its answer; only the record of that was lost.
                        await self._sessions.update([key], {"turnState": None})
                        continue
                    lines = [*map(settled, calls), error_line(_turn_of(request), INTERRUPTION)]
                    await self._sessions.put(key, lines, {"turnState": "interrupted"})
        await asyncio.to_thread(spool.clear)

    @uninterrupted
    async def start(
        self,
        key: SessionKey,
        content: str,
        message_id: str | None,
        uploads: list[Upload],
        *,
        steer: bool = False,
    ) -> Started:
        """Returns once the message is stored. With a paused queue, it goes ahead of that."""
        if not (content.strip() or uploads):
            raise InvalidParams(_("The message is empty."))
        runner = self._runner(key)
        async with runner.admitting:
            if message_id and (earlier := await self._sessions.read(key, _finder(message_id))):
                if earlier.type != "user" or not earlier.turn_id:
                    raise AlreadyExists(
                        _("The session has another message {id!r} already.", id=message_id)
                    )
                return Started.by(earlier, runner.steerable_turn)
            session = await self._sessions.get_for_turn(key)
            steer = steer and self._engine.can_be_steered(session)
            if len(session.queued_turns) >= limits.QUEUED_TURNS:
                raise LimitExceeded(
                    _("At most {limit} messages can wait in a session.", limit=limits.QUEUED_TURNS)
                )
            skills = await self._skills.mentioned(key.workspace, content)
            attachments = await self._attachments.store(key, [*skills, *uploads])
            turn_id = new_id("turn")
            async with runner.deciding:
                request = Message(
                    id=message_id or new_id("msg"),
                    type="user",
                    content=content,
                    timestamp=now_ms(),
                    turn_id=turn_id,
                    attachments=attachments,
                    is_queued=runner.turn is not None or self._is_stopping,
                    steers_turn=runner.steerable_turn if steer else None,
                )
                await (self._enqueue if request.is_queued else self._begin)(
                    runner, turn_id, request
                )
            return Started.by(request, request.steers_turn)

    @uninterrupted
    async def cancel(self, key: SessionKey, turn_id: str | None) -> str | None:
        """Returns the turn that was stopped or withdrawn, once it has ended."""
        runner = self._runner(key)
        async with runner.deciding:
            turn, has_ended = runner.turn, runner.has_ended
            if turn is None or turn_id not in (None, turn.id):
                return await self._withdraw(runner, turn_id) if turn_id else None
            runner.stop("cancelled")
        await has_ended.wait()
        return turn.id

    @uninterrupted
    async def resume(self, key: SessionKey, turn_id: str | None) -> str:
        """Retry a turn that failed or was interrupted, then go on with the queue."""
        self._refuse_if_stopping()
        runner = self._runner(key)
        async with runner.deciding:
            session = await self._sessions.get_for_turn(key)
            waiting = list(session.queued_turns)
            if runner.turn and runner.turn is runner.compaction:
                raise WrongState(_("The session is being summarised. Try again when that is done."))
            if runner.turn:
                runner.ready = [each for each in waiting if each != runner.turn.id]
                return runner.turn.id
            request = await self._sessions.read(key, unfinished_request)
            # A cancelled turn stays cancelled while others wait, unless it is asked for by name.
            if request and (session.turn_state or not waiting or turn_id == _turn_of(request)):
                waiting.insert(0, _turn_of(request) or new_id("turn"))
            if turn_id is not None and turn_id not in waiting:
                raise NotFound(
                    _("The turn {id!r} is neither queued nor the unfinished last one.", id=turn_id)
                )
            if not waiting:
                # The turn that it spoke of has been edited away or answered.
                if session.turn_state:
                    await self._sessions.update([key], {"turnState": None})
                raise WrongState(_("There is nothing to resume: the last turn was completed."))
            first = turn_id or waiting[0]
            runner.ready = [each for each in session.queued_turns if each != first]
            runner.take(first)
            self._background.spawn(runner.run())
            return first

    @uninterrupted
    async def compact(self, key: SessionKey) -> Message:
        self._refuse_if_stopping()
        runner = self._runner(key)
        async with runner.deciding:
            await self._sessions.get_for_turn(key)
            if runner.turn:
                raise WrongState(_("A turn is running. It summarises by itself when it needs to."))
            turn = runner.compaction = runner.take(new_id("turn"))
        if summary := await runner.compact(turn):
            return summary
        raise WrongState(_("Summarising was cancelled. Nothing has changed."))

    def warm_up(self, session: Session) -> None:
        self._background.spawn(self._engine.warm_up(session))

    async def flush(self) -> None:
        """Returns once the turns of deleted sessions have ended, and left none of their text."""
        for runner in self._busy_runners():
            if self._sessions.peek(runner.key) is None:
                await runner.has_ended.wait()
        await self._spool.flush()

    async def drain(self) -> None:
        """Start no more turns, and return once the running ones have ended. Queues are kept."""
        self._is_stopping = True
        while runners := self._busy_runners():
            for runner in runners:
                runner.ready.clear()
            await runners[0].has_ended.wait()

    async def stop(self) -> None:
        self._is_stopping = True
        for runner in self._busy_runners():
            runner.stop("interrupted")
        await self.drain()
        await self._background.cancel()
        await self._spool.stop()
        await self._engine.stop()

    async def _begin(self, runner: Runner, turn_id: str, request: Message) -> None:
        # Shown as running first: a header that says so with no live turn would read as interrupted.
        self._sessions.set_activity(runner.key, "running")
        try:
            await self._sessions.put(runner.key, [request.stored()], {"turnState": "running"})
        except BaseException:
            self._sessions.set_activity(runner.key, None)
            raise
        runner.take(turn_id)
        if self._is_stopping:
            runner.stop("interrupted")
        self._background.spawn(runner.run())

    async def _enqueue(self, runner: Runner, turn_id: str, request: Message) -> None:
        def change(session: Session) -> Json:
            return {"queuedTurns": [*session.queued_turns, turn_id]}

        await self._sessions.put(runner.key, [request.stored()], change)
        if not self._is_stopping:
            runner.ready.append(turn_id)

    async def _withdraw(self, runner: Runner, turn_id: str) -> str | None:
        key = runner.key
        if turn_id not in (await self._sessions.get(key)).queued_turns:
            return None  # It has ended by itself, which is what the caller wanted.

        def change(session: Session) -> Json:
            return without_queued(session, turn_id)

        if request := await self._sessions.read(key, lambda log: queued_request(log, turn_id)):
            await self._sessions.put(key, [settled(request)], change)
        else:
            await self._sessions.update([key], change)
        runner.ready = [each for each in runner.ready if each != turn_id]
        runner.announce_end(turn_id, Ending("cancelled"))
        return turn_id

    def _runner(self, key: SessionKey) -> Runner:
        runner = self._runners.get(key)
        if runner is None:
            runner = self._runners[key] = Runner(
                key, self._sessions, self._bus, self._engine, self._new_turn, self._background
            )
        return runner

    def _new_turn(
        self, key: SessionKey, turn_id: str, take_steering: Callable[[], Awaitable[bool]]
    ) -> RunningTurn:
        recorder = self._changes.recorder()
        return RunningTurn(
            key, turn_id, self._sessions, self._bus, self._spool, recorder, take_steering
        )

    def _busy_runners(self) -> list[Runner]:
        return [runner for runner in self._runners.values() if runner.turn]

    def _refuse_if_stopping(self) -> None:
        if self._is_stopping:
            raise Unavailable(_("The daemon is stopping. Try again when it is back."))

    def _notice(self, event: SessionDeleted) -> None:
        runner = self._runners.get(SessionKey(event.workspace, event.session_id))
        if runner and runner.turn:
            runner.stop("cancelled")


def _turn_of(line: Json) -> str | None:
    return Message.salvage(line)[0].turn_id


def _finder(message_id: str) -> Callable[[Log], Message | None]:
    return lambda log: log.message(log.position(message_id)) if message_id in log else None

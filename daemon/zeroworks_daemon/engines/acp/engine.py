"""The engine that is an outside agent: giving it the right session, mode and model, and the prompt."""

import asyncio
import contextlib
import functools
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from zeroworks_protocol.i18n import _

from ...imports.importer import Importer
from ...inbox.handoffs import Summariser
from ...mcp.sources import Sources
from ...permissions.environment import Environments
from ...permissions.gate import Gate
from ...permissions.policy import is_confined
from ...store import Note, Store
from ...system.bus import Bus
from ...system.tasks import to_the_end
from ...types.base import Json
from ...types.engine import EngineTest, StoredEngine
from ...types.errors import LimitExceeded, Unavailable, WrongState, ZeroWorksError
from ...types.events import SessionDeleted, SessionUpdated
from ...types.ids import SessionKey
from ...types.message import Message
from ...types.prose import words_of
from ...types.remedy import RESUME, Remedy
from ...types.session import Session
from ...types.source import McpServer
from ...types.tool import ToolError, Workplace
from ...worktrees.worktree import note_for_agent
from ..builtin.calls import Calls
from ..instructions import as_told, instructions_for
from ..protocol import Turn
from . import handoff
from .agent import Agent, Launch, Refused
from .handoff import Link, Standing, text_block
from .pool import Pool
from .presets import asking_variables, preset_of
from .project_settings import TOLD_AT_START, instructions_without, variables_without
from .registry import Engines, check_modes, is_maker
from .relay import Relay, is_guarded
from .unasked import own_servers
from .usage import usage_in

# It only sets how much of a result stays in the log.
_WINDOW = 200_000
_READ_ONLY = "\n\n[In this mode every change and every command is refused. Only read and search.]"
_GO_ON = "This request was cut short. Go on with it, and do not repeat what is done:\n"


class AcpEngine:
    def __init__(
        self,
        store: Store,
        bus: Bus,
        engines: Engines,
        environments: Environments,
        sources: Sources,
        importer: Importer,
        summariser: Summariser,
        gate: Gate,
        calls: Calls,
    ) -> None:
        self._home, self._sessions = store.home, store.sessions
        self._engines = engines
        self._environments = environments
        self._sources = sources
        self._importer = importer
        self._summariser = summariser
        self._gate = gate
        self._calls = calls
        self._pool = Pool()
        self._running: dict[SessionKey, tuple[Launch, Relay]] = {}
        bus.listen(self._notice_deletion, SessionDeleted)
        bus.listen(self._notice_update, SessionUpdated)

    async def answer(self, turn: Turn) -> None:
        session = await self._sessions.get(turn.key)
        launch, failures = await self._launch_for(session)
        slug = launch.engine.slug
        lines = [turn.line("info", each, is_error=True) for each in failures]
        await turn.store(lines, None if session.engine else {"engine": slug, "model": None})
        note = Note(self._home, session, "engine", Link)
        link = note.read()
        if (link.engine, link.directory) != (slug, str(launch.directory)):
            link = Link(engine=slug, directory=str(launch.directory))
        standing = await self._sessions.read(
            turn.key, lambda log: handoff.standing_of(log, link.digest)
        )
        earlier = link.session_id if standing.known is not None else None
        async with self._agent_of(session, launch, earlier) as agent:
            known = await self._open(agent, session, standing, earlier)
            if agent.session_id != earlier:
                link = link.model_copy(update={"totals": {}, "instructions": ""})
            await self._set_up(agent, turn)
            prompt = await self._prompt(agent, turn, standing, known)
            told = await instructions_for(turn, self._sessions.folder(turn.key), None)
            if agent.preset.known_as not in TOLD_AT_START:
                told |= launch.instructions or {}
            link, news = handoff.instructed(link, self._engines.redact(as_told(told)))
            prompt += news
            relay = Relay(
                turn,
                agent,
                functools.partial(self._place, session, turn.id),
                self._gate,
                self._calls,
            )
            result = None
            self._running[turn.key] = launch, relay
            try:
                _check_still_kept(launch, self._sessions.peek(turn.key) or session)
                assert agent.session_id
                while prompt:
                    async with self._importer.continuing(
                        turn.key, agent.preset.agent, agent.session_id
                    ):
                        result = await relay.run(prompt)
                        is_whole = result.get("stopReason") not in _EARLY_ENDINGS
                        more = relay.follow_up()
                        if not more or turn.so_far():
                            await relay.store_reply(
                                is_partial=not is_whole, is_intermediate=bool(more)
                            )
                        prompt = [text_block(more)] if more else []
                assert result is not None
            finally:
                del self._running[turn.key]
                if result is not None or relay.has_begun:
                    await to_the_end(self._keep(turn, agent, note, link, relay, result or {}))
        if not is_whole:
            raise _cut_short(result["stopReason"], agent)

    def can_be_steered(self, session: Session) -> bool:
        return False

    async def compact(self, turn: Turn) -> Message:
        raise WrongState(
            _("An outside agent summarises by itself. Most also take `/compact` as a message.")
        )

    async def warm_up(self, session: Session) -> None:
        if session.key not in self._pool.idle() and not session.is_busy:
            with contextlib.suppress(ZeroWorksError):
                launch, _failures = await self._launch_for(session)
                async with self._agent_of(session, launch, None):
                    pass

    async def test(self, engine: StoredEngine) -> EngineTest:
        """Start it, and open a session in an empty folder. No model is called."""
        with tempfile.TemporaryDirectory(prefix="zw-engine-", ignore_cleanup_errors=True) as folder:
            agent = self._start(
                Launch(engine, Path(folder), [], True), await self._environments.base()
            )
            try:
                async with agent.attended():
                    await agent.open()
                    await self._importer.claim(agent.preset.agent, str(agent.session_id))
                    await agent.make_it_ask()
                    model, models = agent.choices("model")
                    version = (agent.about.get("agentInfo") or {}).get("version")
                    return EngineTest(
                        slug=engine.slug, ok=True, version=version, model=model, models=models
                    )
            except ZeroWorksError as error:
                problem = error.cause if error.remedy is RESUME else str(error)
                return EngineTest(slug=engine.slug, ok=False, problem=problem)
            finally:
                await to_the_end(agent.stop())

    def release(self, slug: str) -> None:
        for key, launch in self._pool.idle().items():
            if launch.engine.slug == slug:
                self._pool.release(key)

    async def stop(self) -> None:
        await self._pool.stop()

    async def _launch_for(self, session: Session) -> tuple[Launch, list[str]]:
        if not (engine := self._engines.of(session)):
            raise WrongState(_("The session's engine has just changed."), RESUME)
        check_modes(engine, session.permission_mode, session.agent_mode)
        try:
            directory = await asyncio.to_thread(self._place(session, "").existing_root)
        except ToolError as error:
            advice = _("Choose another with `zw set {id} --dir DIR`.", id=session.id)
            raise Unavailable(
                words_of(error), Remedy(action="choose_directory", advice=advice)
            ) from None
        sources, failures = await self._sources.settings_for(session)
        servers = [_as_acp_has_it(*each) for each in sources.items()]
        if not is_guarded(session):
            return Launch(engine, directory, servers, False), failures
        preset, variables = preset_of(engine), await self._variables_of(session) | engine.env
        instructions = await asyncio.to_thread(
            instructions_without, preset, directory, variables, bool(servers)
        )
        own = await asyncio.to_thread(own_servers, preset, variables)
        return Launch(engine, directory, servers, True, instructions, own), failures

    @contextlib.asynccontextmanager
    async def _agent_of(
        self, session: Session, launch: Launch, earlier: str | None
    ) -> AsyncIterator[Agent]:
        start = functools.partial(self._start, launch, await self._variables_of(session))
        async with self._pool.using(session.key, launch, earlier, start) as agent, agent.attended():
            yield agent

    async def _variables_of(self, session: Session) -> dict[str, str]:
        return await self._environments.of(session) | await self._environments.passed(session)

    def _start(self, launch: Launch, variables: dict[str, str]) -> Agent:
        preset, variables = preset_of(launch.engine), variables | launch.engine.env
        variables |= asking_variables(preset, variables, launch.is_guarded, launch.own_servers)
        variables |= variables_without(preset, variables, launch.directory, launch.instructions)
        return Agent(launch, variables, self._engines.redact)

    async def _open(
        self, agent: Agent, session: Session, standing: Standing, earlier: str | None
    ) -> int | None:
        """How many of the waiting messages it then knows. None if it knows nothing of the session."""
        if agent.session_id:
            return standing.known
        is_its_own = standing.is_imported and is_maker(agent.launch.engine, session)
        with contextlib.suppress(Refused):  # It has lost its record.
            if earlier:
                await agent.open(earlier)
                return standing.known
            # The original may be open in a terminal, and two writers lose turns.
            if is_its_own and session.imported_from and agent.can("sessionCapabilities", "fork"):
                async with self._importer.paused():
                    copy = await agent.fork(session.imported_from.partition(":")[2])
                    await self._importer.claim(agent.preset.agent, copy)
                await agent.open(copy)
                return 0
        await agent.open()
        return None

    async def _set_up(self, agent: Agent, turn: Turn) -> None:
        await agent.make_it_ask()
        if unused := [each["name"] for each in agent.launch.servers if not agent.takes(each)]:
            turn.notify(
                "warning",
                _(
                    "{agent} cannot use these sources: {names}.",
                    agent=agent.preset.name,
                    names=", ".join(unused),
                ),
            )
        session = await self._sessions.get(turn.key)
        if session.model not in (None, agent.choices("model")[0]):
            try:
                await agent.choose("model", str(session.model))
            except Refused as error:
                advice = _(
                    "`zw engine test {slug}` lists its models.", slug=agent.launch.engine.slug
                )
                raise Refused(error.cause, Remedy(action="choose_model", advice=advice)) from None
        effort, efforts = agent.choices("thought_level")
        if session.effort not in (None, effort):
            if any(each.id == session.effort for each in efforts):
                await agent.choose("thought_level", str(session.effort))
            else:
                turn.notify(
                    "warning",
                    _(
                        "{agent} has no effort `{effort}`.",
                        agent=agent.preset.name,
                        effort=session.effort,
                    ),
                )

    async def _prompt(
        self, agent: Agent, turn: Turn, standing: Standing, known: int | None
    ) -> list[Json]:
        prompt, key, through = [], turn.key, standing.through
        if known is None and through:
            summary = None
            if handoff.is_long(standing):
                turn.notify(
                    "compacting",
                    _("Summarising the conversation for {agent}.", agent=agent.preset.name),
                )
                with contextlib.suppress(Unavailable):  # There may be no model of our own.
                    summary = await self._summariser.handoff(key)
            so_far = await self._sessions.read(
                key, lambda log: handoff.conversation_so_far(log, through, summary)
            )
            prompt.append(text_block(so_far + note_for_agent(await self._sessions.get(key))))
        if not (asked := standing.asked[known or 0 :]):
            prompt.append(text_block(_GO_ON))
            asked = [await self._sessions.read(key, handoff.last_request)]
        takes_images = agent.can("promptCapabilities", "image")
        prompt += await asyncio.to_thread(
            handoff.blocks_of, asked, self._sessions.folder(key), takes_images
        )
        return prompt + [text_block(_READ_ONLY)] * is_confined(await self._sessions.get(key))

    async def _keep(
        self, turn: Turn, agent: Agent, note: Note[Link], link: Link, relay: Relay, result: Json
    ) -> None:
        """What the agent now knows, and what the turn has cost."""
        standing = await self._sessions.read(turn.key, lambda log: handoff.standing_of(log, None))
        totals, with_usage = usage_in(relay.reports, result, link.totals)
        kept = {"session_id": agent.session_id, "digest": standing.digest, "totals": totals}
        await note.write(link.model_copy(update=kept))
        title = relay.reports.get("session_info_update", {}).get("title", "").strip()

        def change(session: Session) -> Json:
            is_ours = session.engine == agent.launch.engine.slug
            found = {
                "name": title[:80] or None,
                "model": agent.choices("model")[0] if is_ours else None,
            }
            return with_usage(session) | {
                k: v for k, v in found.items() if v and not getattr(session, k)
            }

        await turn.store([], change)

    def _place(self, session: Session, turn_id: str) -> Workplace:
        """With the modes as they are now, and the directory that the agent was started in."""
        latest = self._sessions.peek(session.key) or session
        latest = latest.model_copy(update={"working_directory": session.working_directory})
        return Workplace(latest, turn_id, self._sessions.folder(session.key), _WINDOW)

    def _notice_deletion(self, event: SessionDeleted) -> None:
        self._pool.release(SessionKey(event.workspace, event.session_id))

    def _notice_update(self, event: SessionUpdated) -> None:
        session = event.session
        if launch := self._pool.idle().get(session.key):
            # What it has left running in the background would not ask either.
            is_stale = session.engine != launch.engine.slug and (
                session.engine or session.llm_connection
            )
            if is_stale or is_guarded(session) != launch.is_guarded:
                self._pool.release(session.key)
        if running := self._running.get(session.key):
            try:
                _check_still_kept(running[0], session)
            except ZeroWorksError as error:
                running[1].fail(Unavailable(error.cause, RESUME))


def _check_still_kept(launch: Launch, session: Session) -> None:
    check_modes(launch.engine, session.permission_mode, session.agent_mode)
    preset = preset_of(launch.engine)
    if is_guarded(session) and not launch.is_guarded and preset.asks == "usually":
        cause = _("{agent} must start again to keep the new mode.", agent=preset.name)
        raise Unavailable(cause, RESUME)


_EARLY_ENDINGS = {
    "max_tokens": "output_limit",
    "max_turn_requests": "step_limit",
    "refusal": "refusal",
}


def _cut_short(reason: str, agent: Agent) -> ZeroWorksError:
    if reason == "refusal":
        return Unavailable(
            _("{agent} refused to go on.", agent=agent.preset.name), stopReason=reason
        )
    cause = _("{agent} reached a limit of its own.", agent=agent.preset.name)
    return LimitExceeded(cause, RESUME, stopReason=_EARLY_ENDINGS[reason])


def _as_acp_has_it(slug: str, server: McpServer) -> Json:
    def pairs(values: dict[str, str]) -> list[Json]:
        return [{"name": name, "value": value} for name, value in values.items()]

    if server.transport != "stdio":
        return {
            "type": server.transport,
            "name": slug,
            "url": server.url,
            "headers": pairs(server.headers),
        }
    # The protocol has no word for a server's directory.
    args = ["-c", 'cd "$0" && exec "$@"', server.cwd, server.command, *server.args]
    return {"name": slug, "command": "/bin/sh", "args": args, "env": pairs(server.env)}

"""The engines that are set up, and which of them a session may have."""

import asyncio
import os
import shutil
from collections.abc import Sequence

from zeroworks_protocol.i18n import _

from ...mcp.server_settings import secrets_of
from ...permissions.environment import Environments
from ...store import SettingsFile, Store
from ...system.bus import Bus
from ...types.base import Json, OpenRecord
from ...types.engine import Engine, StoredEngine
from ...types.errors import AlreadyExists, InvalidParams, NotFound
from ...types.events import ConnectionsChanged
from ...types.ids import SessionKey
from ...types.redaction import redacted
from ...types.remedy import Remedy
from ...types.session import Session
from ...types.source import McpServer
from .presets import PRESETS, modes_of, preset_of

_CHOICES = {"engine", "llmConnection", "agentMode", "permissionMode"}


class _Content(OpenRecord):
    engines: tuple[StoredEngine, ...] = ()


class Engines:
    def __init__(self, store: Store, bus: Bus, environments: Environments) -> None:
        state = store.home.state
        self._file = SettingsFile(state / "engines.json", _Content, inside=state)
        self._store = store
        self._bus = bus
        self._environments = environments

    def all(self) -> tuple[StoredEngine, ...]:
        return self._file.read().engines

    def get(self, slug: str) -> StoredEngine:
        if engine := next((each for each in self.all() if each.slug == slug), None):
            return engine
        advice = _("`zw engine list` shows those that are, and those that can be.")
        cause = _("The engine {slug!r} is not set up here.", slug=slug)
        raise NotFound(cause, Remedy(action="choose_engine", advice=advice))

    def of(self, session: Session) -> StoredEngine | None:
        """None is the built-in one. An import, or a copy of one, goes on in its own agent."""
        if session.engine:
            return self.get(session.engine)
        if session.llm_connection or not session.agent:
            return None
        return next((each for each in self.all() if preset_of(each).agent == session.agent), None)

    async def found(self) -> list[StoredEngine]:
        """The presets that are on the PATH, and not set up."""
        taken = {name for each in self.all() for name in (each.slug, preset_of(each).slug)}
        return [
            StoredEngine(slug=slug, command=preset.command[0], args=preset.command[1:])
            for slug, preset in PRESETS.items()
            if slug not in taken and await self._program(preset.command[0], {})
        ]

    async def add(self, fields: Json) -> StoredEngine:
        slug = fields["slug"]
        if slug == "builtin":  # Front-ends say this for null.
            raise AlreadyExists(_("There is an engine {slug!r} already.", slug=slug))
        if "command" not in fields:
            if slug not in PRESETS:
                cause = _(
                    "Give a command, or one of these names: {names}.", names=", ".join(PRESETS)
                )
                raise InvalidParams(cause)
            command, *args = PRESETS[slug].command
            fields = fields | {"command": command, "args": [*args, *fields.get("args", ())]}
        engine = StoredEngine.model_validate(fields)
        if not await self._program(engine.command, engine.env):
            cause = _("The program {name} is not on the PATH.", name=engine.command)
            if package := preset_of(engine).package:
                cause = _(
                    "{cause} `npm install -g {package}` installs it.", cause=cause, package=package
                )
            raise NotFound(cause)

        def change(content: Json) -> None:
            engines = content.setdefault("engines", [])
            if any(each["slug"] == slug for each in engines):
                raise AlreadyExists(_("There is an engine {slug!r} already.", slug=slug))
            engines.append(fields)

        await self._file.edit(change)
        self._bus.publish(ConnectionsChanged())
        return engine

    async def remove(self, slug: str) -> None:
        def change(content: Json) -> None:
            content["engines"] = [each for each in content["engines"] if each["slug"] != slug]

        self.get(slug)
        await self._file.edit(change)
        self._bus.publish(ConnectionsChanged())

    def for_new_session(self, workspace: str, fields: Json) -> Json:
        """Its fields, with the engine settled. Without any model, the first engine that fits."""
        defaults = self._store.workspaces.defaults(workspace)
        modes = (
            fields.get("permissionMode") or defaults.permission_mode or "ask",
            fields.get("agentMode") or defaults.agent_mode or "agent",
        )
        if "engine" not in fields and not fields.get("llmConnection"):
            slugs = [each.slug for each in self.all() if each.slug == defaults.engine]
            if not (slugs or self._store.connections.all()):
                slugs = [each.slug for each in self.all() if not _unkept(each, *modes)]
            fields = fields | {"engine": next(iter(slugs), None)}
        if slug := self._named_in(fields):
            check_modes(self.get(slug), *modes)
        return fields

    async def settle(self, session: Session, fields: Json) -> Session:
        """Take from a new session the defaults that belong to another engine than its own."""
        change = {"engine": fields.get("engine")}
        if change["engine"]:
            change |= {"llmConnection": None, "model": fields.get("model")}
        elif not session.engine:
            return session
        await self._store.sessions.update([session.key], change)
        return await self._store.sessions.get(session.key)

    async def for_update(self, keys: Sequence[SessionKey], fields: Json) -> Json:
        """The fields with all that a change of engine brings. Refuses a mode that would not be kept."""
        if not _CHOICES & fields.keys():
            return fields
        if self._named_in(fields):
            fields = {"llmConnection": None, "model": None} | fields
        elif fields.get("llmConnection"):
            return fields | {"engine": None}
        elif "engine" in fields:
            return fields
        for key in keys if "engine" in fields or self.all() else ():
            session = await self._store.sessions.get(key)
            if engine := self.get(fields["engine"]) if "engine" in fields else self.of(session):
                check_modes(
                    engine,
                    fields.get("permissionMode", session.permission_mode) or "ask",
                    fields.get("agentMode", session.agent_mode) or "agent",
                )
        return fields

    def to_builtin(self, session: Session) -> Json:
        """The model for a session whose engine is cleared. One that has a connection keeps it."""
        if session.llm_connection and not session.engine:
            return {}
        default = self._store.connections.default()
        return {"llmConnection": default and default.slug, "model": default and default.model}

    def redact(self, text: str) -> str:
        return redacted(text, self.secrets())

    def secrets(self) -> set[str]:
        servers = (McpServer(transport="stdio", command=e.command, env=e.env) for e in self.all())
        return {secret for server in servers for secret in secrets_of(server)}

    @staticmethod
    def _named_in(fields: Json) -> str | None:
        if fields.get("engine") and fields.get("llmConnection"):
            raise InvalidParams(_("An engine has its own models, so it takes no connection."))
        return fields.get("engine")

    async def _program(self, command: str, variables: dict[str, str]) -> str | None:
        path = (await self._environments.base() | variables)["PATH"]
        if os.sep in command and not os.path.isabs(command):
            raise InvalidParams(_("Give the absolute path of {name}.", name=command))
        return await asyncio.to_thread(shutil.which, command, path=path)


def public(engine: StoredEngine) -> Engine:
    preset, own = preset_of(engine), engine.model_dump(include={"slug", "command", "args"})
    return Engine(name=preset.name, agent=preset.agent, modes=modes_of(engine), **own)


def is_maker(engine: StoredEngine, session: Session) -> bool:
    return preset_of(engine).agent == (session.imported_from or "").partition(":")[0]


def check_modes(engine: StoredEngine, permission_mode: str, agent_mode: str) -> None:
    if mode := _unkept(engine, permission_mode, agent_mode):
        cause = _(
            "{agent} cannot be made to keep the mode `{mode}`.",
            agent=preset_of(engine).name,
            mode=mode,
        )
        advice = _(
            "Choose another engine, or one of its modes: {modes}.",
            modes=", ".join(modes_of(engine)),
        )
        raise InvalidParams(cause, Remedy(action="choose_mode", advice=advice))


def _unkept(engine: StoredEngine, *modes: str) -> str | None:
    return next((each for each in modes if each not in ("agent", *modes_of(engine))), None)

"""The one place that builds the daemon's parts and hands each its collaborators."""

import functools
from collections.abc import Callable
from pathlib import Path

from ..adoption.adopter import Adopter
from ..attachments.attachments import Attachments
from ..changes.changes import Changes
from ..engines.acp.engine import AcpEngine
from ..engines.acp.registry import Engines
from ..engines.acp.relay import NoSandbox
from ..engines.builtin.calls import Calls
from ..engines.builtin.engine import BuiltinEngine
from ..engines.builtin.providers.models import Models
from ..engines.builtin.summaries import Summaries
from ..engines.builtin.toolbox import Toolbox
from ..engines.choice import ChosenEngine
from ..imports.follower import Follower
from ..imports.importer import Importer
from ..inbox.drafts import Drafts
from ..inbox.inbox import Inbox
from ..inbox.transfers import Transferrer
from ..mcp.sources import Sources
from ..permissions.environment import Environments
from ..permissions.gate import Gate
from ..permissions.sandbox import Sandbox
from ..rpc.peer import Peers
from ..rpc.services import Lifecycle, Services
from ..search.search import Search
from ..skills import Skills
from ..store import Home, Store
from ..system.bus import Bus
from ..tools.background import Background
from ..tools.builtin import builtin_tools
from ..turns.approvals import Approvals
from ..turns.scheduler import Scheduler
from ..types.ids import SessionKey
from ..types.organising import SETTINGS_SHAPES
from ..types.redaction import redacted
from ..watch.watcher import Watcher
from ..worktrees.worktrees import Worktrees


def assemble(root: Path, lifecycle: Lifecycle) -> Services:
    home = Home(root)
    home.prepare()
    bus = Bus()
    store = Store(home, bus, SETTINGS_SHAPES)
    search = Search(store, bus)
    drafts = Drafts(store, bus)
    environments = Environments(store, is_service=lifecycle.service is not None)
    sandbox = Sandbox(home, lifecycle.socket_path)
    approvals = Approvals(store.sessions, bus)
    attachments, changes, skills = Attachments(store), Changes(store), Skills(store)
    models, sources = Models(store.connections), Sources(store, environments)
    summaries = Summaries(store.sessions, models)
    engines, importer = Engines(store, bus, environments), Importer(store, bus)

    def secrets(key: SessionKey) -> set[str]:
        """The keys of models and engines, and the secrets of the session's sources."""
        return {*models.secrets(), *engines.secrets(), *sources.secrets(key)}

    def redact(key: SessionKey, text: str) -> str:
        return redacted(text, secrets(key))

    def redactor(key: SessionKey) -> Callable[[str], str]:
        """For many texts in a row. The secrets are read once, in the thread of the first."""
        known = functools.cache(lambda: secrets(key))
        return lambda text: redacted(text, known())

    background = Background(bus, secrets)
    tools = builtin_tools(store, search, environments, sandbox, background)
    toolbox = Toolbox(tools, skills, sources)
    calls = Calls(store, Gate(store, sandbox, approvals), attachments, redact, secrets)
    builtin = BuiltinEngine(store.sessions, models, summaries, toolbox, calls, redact)
    gate = Gate(store, NoSandbox(home, lifecycle.socket_path), approvals)
    outside = AcpEngine(
        store, bus, engines, environments, sources, importer, summaries, gate, calls
    )
    engine = ChosenEngine(store.sessions, engines, builtin, outside)
    watcher = Watcher(store, search)
    return Services(
        store=store,
        search=search,
        inbox=Inbox(store, drafts),
        watcher=watcher,
        transferrer=Transferrer(store, bus, summaries, drafts),
        importer=importer,
        follower=Follower(store, importer, watcher.roots),
        drafts=drafts,
        scheduler=Scheduler(store, bus, engine, attachments, skills, changes),
        approvals=approvals,
        background=background,
        changes=changes,
        worktrees=Worktrees(store, changes, background),
        models=models,
        engines=engines,
        outside_engine=outside,
        sources=sources,
        skills=skills,
        adopter=Adopter(store.workspaces, sources, skills, environments),
        environments=environments,
        sandbox=sandbox,
        redactor=redactor,
        peers=Peers(bus),
        lifecycle=lifecycle,
    )

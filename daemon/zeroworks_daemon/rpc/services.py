"""What a method can reach."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..adoption.adopter import Adopter
from ..changes.changes import Changes
from ..engines.acp.engine import AcpEngine
from ..engines.acp.registry import Engines
from ..engines.builtin.providers.models import Models
from ..imports.follower import Follower
from ..imports.importer import Importer
from ..inbox.drafts import Drafts
from ..inbox.inbox import Inbox
from ..inbox.transfers import Transferrer
from ..mcp.sources import Sources
from ..permissions.environment import Environments
from ..permissions.sandbox import Sandbox
from ..search.search import Search
from ..skills import Skills
from ..store import Store
from ..tools.background import Background
from ..turns.approvals import Approvals
from ..turns.scheduler import Scheduler
from ..types.ids import SessionKey
from ..types.session import Session
from ..watch.watcher import Watcher
from ..worktrees.worktrees import Worktrees
from .peer import Languages, Peer, Peers


class Lifecycle(Protocol):
    socket_path: str
    started_at: int
    # `systemd` or `launchd`, if one of them runs the daemon.
    service: str | None

    def request_stop(self) -> None: ...


@dataclass(frozen=True)
class Services:
    store: Store
    search: Search
    watcher: Watcher
    inbox: Inbox
    transferrer: Transferrer
    importer: Importer
    follower: Follower
    drafts: Drafts
    scheduler: Scheduler
    approvals: Approvals
    background: Background
    changes: Changes
    worktrees: Worktrees
    models: Models
    engines: Engines
    outside_engine: AcpEngine
    sources: Sources
    skills: Skills
    adopter: Adopter
    environments: Environments
    sandbox: Sandbox
    redactor: Callable[[SessionKey], Callable[[str], str]]
    peers: Peers
    lifecycle: Lifecycle


@dataclass(frozen=True, slots=True)
class Call:
    """One request's surroundings. `peer` is None over plain HTTP, which cannot carry events."""

    services: Services
    peer: Peer | None
    languages: Languages = field(default_factory=Languages)
    # It ends once the reply has been sent.
    task: asyncio.Task[Any] | None = field(default_factory=asyncio.current_task)

    async def session(self, reference: str) -> SessionKey:
        return await self.services.store.sessions.resolve(reference)

    async def loaded_session(self, reference: str) -> Session:
        return await self.services.store.sessions.get(await self.session(reference))

    async def sessions(
        self, references: list[str], *, absent_too: bool = False
    ) -> list[SessionKey]:
        """In the order given, each once. `absent_too` also finds those whose folder is away."""
        return await self.services.store.sessions.resolve_all(references, absent_too=absent_too)

    async def workspace(self, reference: str | None) -> str:
        """The slug of the workspace named, or of the current one."""
        workspaces = self.services.store.workspaces
        if reference is None:
            return await workspaces.current(self.languages.results)
        return workspaces.resolve(reference)

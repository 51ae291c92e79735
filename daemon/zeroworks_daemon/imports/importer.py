"""Bringing in history from other tools and from archives."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from ..inbox.jobs import Meter
from ..store import Store
from ..system.bus import Bus
from ..system.tasks import to_the_end
from ..types.base import Json, now_ms
from ..types.errors import NotFound
from ..types.events import SessionCreated
from ..types.ids import SessionKey
from ..types.session import Session
from . import engine_turns, finding
from .batch import Batch, Following
from .engine_turns import Engines, Span
from .known import Known, originals_of, with_marks
from .ledger import Ledger
from .transcript_worker import Readers


class Importer:
    def __init__(self, store: Store, bus: Bus) -> None:
        self._store = store
        self._bus = bus
        self._readers = Readers()
        self._engines = Engines(Ledger(store.home, "engines"))
        self._known: dict[str, Known] = {}
        self._loading = asyncio.Lock()
        self._importing = asyncio.Lock()  # So that each report and progress bar is one import's.
        bus.listen(self._notice, SessionCreated)

    async def run(
        self,
        workspace: str,
        root: str,
        following: Following | None = None,
        found: finding.Found | None = None,
    ) -> Json:
        """Returns an `Imported`. `found` is what `root` holds, if that is known."""
        async with self._importing:
            with Meter(self._bus, "import", workspace) as meter:
                found = found or await asyncio.to_thread(finding.find, root)
                known = await self._known_in(workspace)
                batch = Batch(
                    self._store, known, self._engines, self._readers, root, meter, following
                )
                batch.tally.skipped |= found.skipped
                await batch.run(found.files)
        return await self._store.catalog.read(batch.tally.report)

    async def catch_up(
        self, workspace: str, root: str, files: dict[str, str], following: Following
    ) -> set[str]:
        """Returns the files that must be tried again."""
        known = await self._known_in(workspace)
        batch = Batch(self._store, known, self._engines, self._readers, root, following=following)
        await batch.run(files)
        return batch.postponed

    async def claim(self, agent: str, session_id: str) -> None:
        """An engine made this session of an agent, so following never takes it for a new one."""
        await self._engines.claimed.add(f"{agent}:{session_id}")

    @contextlib.asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Following makes no session meanwhile. A fork has a file before its id can be claimed."""
        self._engines.pauses += 1
        try:
            yield
        finally:
            self._engines.pauses -= 1

    @contextlib.asynccontextmanager
    async def continuing(self, key: SessionKey, agent: str, session_id: str) -> AsyncIterator[None]:
        """Send one prompt to an agent's session inside this. Only its other turns are imported."""
        known, identity = await self._known_in(key.workspace), f"{agent}:{session_id}"
        sessions, start = self._store.sessions, now_ms()

        def joined(held: Session) -> Json:
            return with_marks(held, identity, {}) | {"agent": held.agent or agent}

        async def record(*spans: Span) -> None:
            async with known.lock(identity):
                await engine_turns.record(self._store, key, spans)

        self._engines.prompting.append(key)
        try:
            await self.claim(agent, session_id)
            if identity not in originals_of(await sessions.get(key)):
                await record(Span(identity, 0, start - 1))
                await sessions.update([key], joined)
                known.note(await sessions.get(key))
            await record(Span(identity, start, start + engine_turns.UNFINISHED_MS))
            try:
                yield
            finally:
                with contextlib.suppress(NotFound):
                    await to_the_end(record(Span(identity, start, now_ms())))
        finally:
            self._engines.prompting.remove(key)

    async def stop(self) -> None:
        await self._readers.stop()

    async def _known_in(self, workspace: str) -> Known:
        async with self._loading:
            known = self._known.get(workspace)
            if not known or known.created_at != self._store.workspaces.get(workspace).created_at:
                known = Known(self._store, workspace)
                await known.load()
                await self._engines.claimed.load()
                self._known[workspace] = known
            return known

    def _notice(self, event: SessionCreated) -> None:
        """A session that was imported may also be moved or restored from outside."""
        if known := self._known.get(event.workspace):
            known.note(event.session)

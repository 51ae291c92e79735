"""Commands that are left running, such as a dev server, and the tool that reads and stops them."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable, Container, Iterable
from dataclasses import dataclass

from zeroworks_protocol.i18n import _

from ..conversation.live_output import Redactor
from ..system.bus import Bus
from ..system.commands import Ended, Listener
from ..system.tasks import Tasks
from ..types.background import BackgroundCommand, BackgroundOutput
from ..types.base import now_ms
from ..types.errors import NotFound, ZeroWorksError
from ..types.events import BackgroundUpdated, SessionDeleted
from ..types.ids import SessionKey
from ..types.tool import Action, Grant, Output, Tool, ToolError, Workplace
from .define import Arguments, define

_MOST_RUNNING = 10
_MOST_ENDED = 10
_KEPT_CHARACTERS = 200_000
# Long enough to see a command fail at once, as on a port that is taken.
_STARTING_SECONDS = 1


@dataclass
class _Job:
    key: SessionKey
    about: BackgroundCommand
    task: asyncio.Task[None] | None = None
    tail: str = ""
    length: int = 0
    read_by_model: int = 0

    def add(self, text: str) -> None:
        self.tail = (self.tail + text)[-_KEPT_CHARACTERS:]
        self.length += len(text)

    def stop(self) -> None:
        # A second cancel would not wait for its processes to end.
        if self.task and not self.task.cancelling():
            self.task.cancel()

    def since(self, offset: int) -> str:
        return self.tail[max(offset - (self.length - len(self.tail)), 0) :]


class Background:
    """It stores nothing: each command ends with the daemon, and with its session."""

    def __init__(self, bus: Bus, secrets: Callable[[SessionKey], Iterable[str]]) -> None:
        self._bus = bus
        self._secrets = secrets
        self._jobs: dict[str, _Job] = {}
        self._tasks = Tasks()
        bus.listen(self._notice, SessionDeleted)

    def of(self, key: SessionKey | None) -> list[BackgroundCommand]:
        """Oldest first."""
        return [job.about for job in self._jobs.values() if key in (None, job.key)]

    async def start(
        self, key: SessionKey, command: str, run: Callable[[Listener], Awaitable[Ended]]
    ) -> Output:
        redactor = Redactor(await asyncio.to_thread(self._secrets, key))
        if sum(each.state == "running" for each in self.of(key)) >= _MOST_RUNNING:
            raise ToolError(f"{_MOST_RUNNING} commands run in the background. Stop one first.")
        for old in [each for each in self.of(key) if each.state != "running"][:-_MOST_ENDED]:
            del self._jobs[old.id]
        about = BackgroundCommand(
            id=f"bg-{os.urandom(3).hex()}",
            workspace=key.workspace,
            session_id=key.id,
            command=redactor.feed(command) + redactor.finish(),
            started_at=now_ms(),
        )
        job = self._jobs[about.id] = _Job(key, about)
        job.task = self._tasks.spawn(self._attend(job, run, redactor))
        self._update(job)
        try:
            await asyncio.wait([job.task], timeout=_STARTING_SECONDS)
        except asyncio.CancelledError:  # The model would never learn its id.
            job.stop()
            raise
        return _news(job)

    def read(self, command_id: str, offset: int) -> BackgroundOutput:
        job = self._job(command_id)
        return BackgroundOutput(command=job.about, text=job.since(offset), next_offset=job.length)

    async def stop(self, command_id: str) -> BackgroundCommand:
        """Returns once all that it started has ended."""
        job = self._job(command_id)
        assert job.task
        job.stop()
        await asyncio.wait([job.task])
        return job.about

    def end_with(self, sessions: Container[SessionKey]) -> None:
        for job in self._jobs.values():
            if job.key in sessions:
                job.stop()

    async def stop_all(self) -> None:
        await self._tasks.cancel()

    def tool(self) -> Tool:
        def prepare(place: Workplace, given: Check) -> Action:
            async def run(grant: Grant) -> Output:
                own = self.of(place.session.key)
                if all(each.id != given.id for each in own):
                    listed = "\n".join(f"{each.id} {each.state}: {each.command}" for each in own)
                    unknown = f"There is no command {given.id}.\n" if given.id else ""
                    return Output(unknown + (listed or "None is running."), bool(given.id))
                job = self._job(given.id)
                if given.stop:
                    await self.stop(given.id)
                return _news(job)

            return Action("stop " * given.stop + given.id, run)

        return define("background", Check, prepare)

    async def _attend(
        self, job: _Job, run: Callable[[Listener], Awaitable[Ended]], redactor: Redactor
    ) -> None:
        ending: dict[str, object] = {"state": "stopped"}
        try:
            ended = await run(lambda text: job.add(redactor.feed(text)))
            ending = {"state": "exited", "exit_code": ended.code}
        except (ToolError, ZeroWorksError, OSError) as error:
            job.add(redactor.feed(str(error)))
            ending = {"state": "exited", "exit_code": 127}
        finally:
            job.add(redactor.finish())
            self._update(job, **ending)

    def _update(self, job: _Job, **fields: object) -> None:
        job.about = job.about.model_copy(update=fields)
        if job.about.id in self._jobs:
            workspace, session_id = job.key
            self._bus.publish(
                BackgroundUpdated(workspace=workspace, session_id=session_id, command=job.about)
            )

    def _job(self, command_id: str) -> _Job:
        with contextlib.suppress(KeyError):
            return self._jobs[command_id]
        raise NotFound(_("There is no background command {id!r}.", id=command_id))

    def _notice(self, event: SessionDeleted) -> None:
        key = SessionKey(event.workspace, event.session_id)
        self.end_with({key})
        self._jobs = {name: job for name, job in self._jobs.items() if job.key != key}


class Check(Arguments):
    """Read a background command's new output, or stop it. No id: list all."""

    id: str = ""
    stop: bool = False


def _news(job: _Job) -> Output:
    text, job.read_by_model = job.since(job.read_by_model), job.length
    about = job.about
    state = {
        "running": "is running in the background",
        "exited": f"has exited with the code {about.exit_code}",
        "stopped": "was stopped",
    }[about.state]
    return Output(f"{text.rstrip()}\n[{about.id} {state}.]".lstrip("\n"), bool(about.exit_code))

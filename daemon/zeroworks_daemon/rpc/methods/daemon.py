import os

from pydantic import Field

from zeroworks_protocol.i18n import _, ngettext
from zeroworks_protocol.version import VERSION

from ...search.search import IndexStatus
from ...store import Postponed, listing
from ...types.base import Json, Params, Record
from ...types.errors import StorageError, WrongState
from ...types.prose import Prose, sentences
from ...watch.watcher import WatcherStatus
from ..services import Call, Services
from ..table import Done, NoParams, method


class Pong(Record):
    version: str


class DaemonStatus(Record):
    version: str
    pid: int
    home: str
    socket: str
    service: str | None = Field(description="`systemd` or `launchd`, if one runs the daemon.")
    started_at: int
    sessions: int
    clients: int
    running_turns: int
    waiting_turns: int = Field(description="How many of the running turns wait for an approval.")
    watcher: WatcherStatus
    index: IndexStatus | None
    unsaved: dict[str, Prose] = Field(
        description="Sessions whose file lags behind the journal for a reason, with that reason."
    )


class Flushed(Record):
    postponed: list[str] = Field(
        description="Sessions whose file is missing or is being written by another program. "
        "Their writes are safe in the journal."
    )


class Shutdown(Params):
    wait_for_turns: bool = Field(
        False,
        description="Let running turns end first, and start no others. It cannot be taken back.",
    )
    if_idle: bool = Field(
        False, description="If a turn is running, fail with `wrong_state` and change nothing."
    )


@method("daemon.ping", result=Pong)
async def ping(call: Call, params: NoParams) -> Json:
    """Check that the daemon answers."""
    return {"version": VERSION}


@method("daemon.status")
async def status(call: Call, params: NoParams) -> DaemonStatus:
    """How the daemon is doing."""
    services = call.services
    return DaemonStatus(
        version=VERSION,
        pid=os.getpid(),
        home=str(services.store.home.root),
        socket=services.lifecycle.socket_path,
        service=services.lifecycle.service,
        started_at=services.lifecycle.started_at,
        sessions=await services.store.catalog.count(),
        clients=sum(not each.is_closing() for each in services.peers.connections),
        running_turns=services.scheduler.running_turns,
        waiting_turns=await _waiting_turns(services),
        watcher=services.watcher.status,
        index=services.search.status(),
        unsaved={key: str(error) for key, error in services.store.unsaved.items()},
    )


@method("daemon.flush")
async def flush(call: Call, params: NoParams) -> Flushed:
    """Sweep for outside edits, then return once files and index are up to date.

    Deleted text is gone from journal, catalog and index by then. It fails if the disk refuses a
    save; those writes stay safe in the journal.
    """
    store = call.services.store
    await store.sweep()
    await call.services.scheduler.flush()
    await store.flush()
    try:
        await call.services.search.flush()
    finally:  # A full disk fails the index too, but it is the writes that the user must hear of.
        for key, error in store.unsaved.items():
            if not isinstance(error, Postponed):
                cause = str(error)
                raise StorageError(_("{name} cannot be saved yet. {error}", name=key, error=cause))
    return Flushed(postponed=list(store.unsaved))


@method("daemon.shutdown")
async def shutdown(call: Call, params: Shutdown) -> Done:
    """Save everything and exit. Running turns are marked as interrupted, and queues are kept.

    The connection closes when the process has gone.
    """
    services = call.services
    if params.if_idle and (running := services.scheduler.running_turns):
        text = ngettext("{count} turn is running.", "{count} turns are running.", running)
        waits = _("An approval waits for your answer: see `zw approvals`.")
        raise WrongState(sentences(text, waits) if await _waiting_turns(services) else text)
    if params.wait_for_turns or params.if_idle:
        await services.scheduler.drain()
    services.lifecycle.request_stop()
    return Done()


async def _waiting_turns(services: Services) -> int:
    waiting = listing.facet_is("activity", "waiting")
    return await services.store.catalog.count(waiting)

"""The order in which the daemon's parts start and stop, and its heartbeat in between."""

import asyncio
import contextlib
import logging
import os
import signal
import threading
from collections.abc import Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from zeroworks_protocol import locations
from zeroworks_protocol.version import VERSION

from ..rpc.server import Server
from ..rpc.services import Services
from ..system import memory
from ..system.tasks import Tasks
from ..types.base import now_ms
from . import logs
from .assembly import assemble
from .lock_and_socket import CannotStart, HomeLock, Listener
from .supervisor import Supervisor

log = logging.getLogger(__name__)

# Threads start only when needed. There are enough that slow jobs never keep a quick one waiting.
_THREADS = 64
_HEARTBEAT_SECONDS = 2.0
_EXIT_SECONDS = 3.0


class Daemon:
    def __init__(self, lock: HomeLock, listener: Listener, supervisor: Supervisor) -> None:
        self._lock = lock
        self._listener = listener
        self._supervisor = supervisor
        self._stop_requested = asyncio.Event()
        self._stopping = Tasks()
        self._mending = Tasks()
        self.socket_path = listener.path
        self.service = supervisor.kind
        self.started_at = now_ms()

    def request_stop(self) -> None:
        self._stop_requested.set()

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(_THREADS))
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self.request_stop)

        services = assemble(Path(self._lock.home), self)
        server = Server(services)
        await services.store.open()
        await services.changes.recover()
        await services.transferrer.recover()
        await services.scheduler.mark_interrupted()
        services.search.start()
        services.watcher.start()
        services.follower.start()
        await server.start(self._listener.socket)
        log.info(
            "Zero Works %s (pid %d) serves %s on %s",
            VERSION,
            os.getpid(),
            self._lock.home,
            self.socket_path,
        )
        self._supervisor.notify("READY=1")

        trimming = asyncio.create_task(memory.trim_when_idle(services.store.catalog.release_memory))
        await self._heartbeat_until_stopped(services, server)
        trimming.cancel()
        self._supervisor.notify("STOPPING=1")
        await self._stop(services, server)
        log.info("Stopped")

    async def _heartbeat_until_stopped(self, services: Services, server: Server) -> None:
        """The event loop itself notifies the watchdog, so a blocked loop gets the daemon restarted."""
        watchdog = self._supervisor.watchdog_seconds
        pause = min(_HEARTBEAT_SECONDS, watchdog / 3 or _HEARTBEAT_SECONDS)
        log_path = locations.log_path()
        while not self._stop_requested.is_set():
            if watchdog:
                self._supervisor.notify("WATCHDOG=1")
            logs.keep_in_bounds(log_path)
            try:
                await self._stay_reachable(server)
            except (CannotStart, OSError) as error:
                log.warning("Stopping: %s", error)
                return
            if not self._mending:
                self._mending.spawn(services.store.restore_own_files())
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stop_requested.wait(), pause)

    async def _stay_reachable(self, server: Server) -> None:
        if not self._lock.still_holds():
            raise CannotStart(f"{self._lock.home} was deleted or replaced.")
        # Cleaners of /tmp delete sockets. The daemon would then hold the lock and serve nobody.
        if not os.path.lexists(self.socket_path):
            log.warning("The socket was deleted; making it again")
            self._listener.bind()
            server.stop_accepting()
            await server.start(self._listener.socket)

    async def _stop(self, services: Services, server: Server) -> None:
        server.stop_accepting()
        # A service is killed 30 s after SIGTERM. Whatever hangs, a third of that is left for saving.
        await self._finish("turns", services.scheduler.stop(), seconds=10)
        await self._finish("commands", services.background.stop_all(), seconds=2)
        await self._finish("sources", services.sources.stop(), seconds=8)
        await self._finish("calls", server.stop(), seconds=5)
        await self._finish("following", services.follower.stop(), seconds=1)
        await self._finish("the watcher", services.watcher.stop(), seconds=2)
        await self._finish("the index", services.search.stop(), seconds=3)
        await self._mending.cancel()
        await services.store.close()
        # All is saved. A thread that is stuck in a system call must not keep the home locked.
        last_resort = threading.Timer(_EXIT_SECONDS, os._exit, [0])
        last_resort.daemon = True
        last_resort.start()
        _keep_open_until_exit(services.peers.connections)
        await server.disconnect()

    async def _finish(self, name: str, step: Coroutine[Any, Any, None], seconds: float) -> None:
        """A step that fails or hangs must not keep the store from being saved."""
        _, late = await asyncio.wait([self._stopping.spawn(step)], timeout=seconds)
        if late:
            log.warning("Not waiting any longer for %s", name)


def _keep_open_until_exit(connections: Iterable[asyncio.Transport]) -> None:
    """So a client that sees its connection close knows that the process and its lock have gone."""
    for transport in connections:
        if not transport.is_closing():
            with contextlib.suppress(OSError):
                os.dup(transport.get_extra_info("socket").fileno())

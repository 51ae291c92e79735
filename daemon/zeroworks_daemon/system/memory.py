"""Keeping the process small: a batch or a search takes memory that is soon free again."""

import asyncio
import ctypes
import gc
import time
from collections.abc import Awaitable, Callable

# Only glibc has these two, and only it needs them.
_LIBC = ctypes.CDLL(None)
_M_ARENA_MAX = -8

_LOOK_SECONDS = 3.0
# CPU seconds: under the first since the last check is idle; over the second is worth a trim.
# Watching a large home alone can take half of the first.
_QUIET, _WORK = 0.06, 0.1


def share_heaps() -> None:
    """Otherwise each thread gets a heap of its own, and none of them shrinks."""
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_ARENA_MAX, 2)


async def trim_when_idle(*releases: Callable[[], Awaitable[None]]) -> None:
    """Return free memory to the system whenever some work has ended. `releases` free some more."""
    trimmed_at = looked_at = 0.0
    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        used = time.process_time()
        if used - looked_at < _QUIET and used - trimmed_at > _WORK:
            for release in releases:
                await release()
            await asyncio.to_thread(_trim)
            trimmed_at = used = time.process_time()
        looked_at = used


def _trim() -> None:
    gc.collect()
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)

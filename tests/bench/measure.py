"""Timing, process statistics and tables."""

import contextlib
import os
import platform
import shutil
import statistics
import tempfile
import threading
import time
from pathlib import Path

from tests.support.daemon import Daemon
from zeroworks import Client


class Times(list):
    """Milliseconds."""

    @property
    def median(self):
        return statistics.median(self)

    @property
    def p99(self):
        return sorted(self)[min(len(self) - 1, int(len(self) * 0.99))]

    @contextlib.contextmanager
    def one(self):
        began = time.perf_counter()
        yield
        self.append((time.perf_counter() - began) * 1000)


def timed(work, inputs, check=None):
    """Times `work` on each input. `check(input, answer)` runs off the clock and must be true."""
    times = Times()
    for each in range(inputs) if isinstance(inputs, int) else inputs:
        with times.one():
            answer = work(each)
        assert check is None or check(each, answer), f"wrong answer for {each!r}"
    return times


def once(work):
    return timed(lambda _: work(), 1)


class BenchDaemon(Daemon):
    """With the plain client, since checking results against their types is not the product's time."""

    def connect(self):
        self._clients.append(Client(self.raw_socket()))
        return self._clients[-1]

    def settle(self):
        """Waits until the background work is done, so that it is not charged to the next row."""
        self.flush()
        wait_until_quiet(self.process.pid)


@contextlib.contextmanager
def bench_daemon():
    # /var/tmp, since /tmp may be in memory, where an fsync costs nothing.
    root = Path(tempfile.mkdtemp(prefix="zw-bench-", dir="/var/tmp"))
    daemon = BenchDaemon(root)
    try:
        yield daemon
    finally:
        daemon.end()
        log = daemon.log()
        shutil.rmtree(root)
    assert "Traceback" not in log, log


@contextlib.contextmanager
def bystander(daemon):
    """Another client that lists sessions throughout. Yields its times."""
    times, done = Times(), threading.Event()
    client = daemon.connect()

    def keep_listing():
        while not done.wait(0.005) or not times:
            with times.one():
                client.call("session.list", limit=10)

    thread = threading.Thread(target=keep_listing)
    thread.start()
    try:
        yield times
    finally:
        done.set()
        thread.join()
        client.close()


def flag_thousands(daemon, ids):
    """Up to five batches, each of other sessions."""
    times = Times()
    for start in range(0, min(5000, len(ids) - 999), 1000):
        batch = ids[start : start + 1000]
        with times.one():
            daemon.call("session.update", sessionIds=batch, isFlagged=True)
        daemon.settle()
        assert daemon.on_disk(batch[-1], "bench")[0]["isFlagged"]
    return times


def process_tree(pid):
    pids = [pid]
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            pids += [each for child in children.read_text().split() for each in process_tree(child)]
    return pids


def _total(pid, file, read):
    total = 0
    for each in process_tree(pid):
        with contextlib.suppress(OSError, IndexError):
            total += read(Path(f"/proc/{each}/{file}").read_text())
    return total


def memory_mib(pid):
    """Resident memory of a process and its descendants. Shared pages count once for each."""
    return (
        _total(pid, "statm", lambda text: int(text.split()[1])) * os.sysconf("SC_PAGESIZE") / 2**20
    )


def mapped_mib(pid):
    """The part of that which is files: programs, and the index. The system can take it back."""
    return _total(pid, "status", lambda text: int(text.partition("RssFile:")[2].split()[0])) / 1024


def cpu_seconds(pid):
    ticks = _total(pid, "stat", lambda text: sum(map(int, text.rpartition(")")[2].split()[11:15])))
    return ticks / os.sysconf("SC_CLK_TCK")


def bytes_written(pid):
    return _total(pid, "io", lambda text: int(text.partition("\nwrite_bytes:")[2].split()[0]))


def wait_until_quiet(pid):
    used = -1
    while (now := cpu_seconds(pid)) - used > 0.02:
        used = now
        time.sleep(0.5)
    os.sync()


def figure(value):
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def print_table(headings, rows):
    print()
    for row in (headings, ["---"] * len(headings), *rows):
        cells = (cell if isinstance(cell, str) else figure(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def hardware():
    name = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    return f"{os.cpu_count()} cores of {name.partition(':')[2].strip()}, Python {platform.python_version()}"

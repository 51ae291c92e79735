"""Following a history of Codex, beside agentsview. The two take turns, on the same files."""

import contextlib
import itertools
import json
import os
import subprocess
import time
import urllib.parse
import urllib.request
from datetime import UTC, datetime

from tests.bench import queries
from tests.bench.codex import Codex
from tests.bench.corpus import Corpus
from tests.bench.measure import (
    Times,
    bench_daemon,
    bystander,
    cpu_seconds,
    memory_mib,
    once,
    print_table,
    timed,
    wait_until_quiet,
)
from tests.support.daemon import jsonl

PORT = 8750
LINES = 7
SEARCHES = 50
KINDS = ("word of one session", "rare word", "common word", "Chinese word")
ALL_KINDS = "include_one_shot=true&include_automated=true"
LARGE_BYTES = 100 * 2**20
WORDS = (f"zebra{letters}" for letters in map("".join, itertools.product("bcdfg", repeat=4)))


def until(check, pause=0.005):
    deadline = time.monotonic() + 1800
    while not check():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)


def append_reply(path, word):
    content = [{"type": "output_text", "text": f"It is {word}."}]
    payload = {"type": "message", "role": "assistant", "content": content}
    now = datetime.now(UTC).isoformat()
    with open(path, "ab") as file:
        file.write(jsonl({"timestamp": now, "type": "response_item", "payload": payload}))


def write_history(root, corpus):
    """Returns the folder, some ordinary files in it, and one of 100 MB."""
    codex, longest = Codex(None, root, "http://127.0.0.1:1"), ({}, [])
    for header, messages in corpus.sessions():
        codex.add(header, messages)
        longest = max(longest, (header, messages), key=lambda each: len(each[1]))
    folder, (header, messages) = root / "codex/sessions", longest
    ordinary = sorted(folder.rglob("*.jsonl"), key=os.path.getsize)
    copies = range(-(-LARGE_BYTES // os.path.getsize(ordinary[-1])))
    codex.add(header, [each | {"id": f"{n}{each['id']}"} for n in copies for each in messages])
    return folder, ordinary[len(ordinary) // 2 :][:LINES], ordinary[-1]


class Agentsview:
    def __init__(self, program, root):
        self._command = [program, "serve", "--no-browser", "--no-update-check", "--port", str(PORT)]
        self._env = {"HOME": str(root), "AGENTSVIEW_TELEMETRY_ENABLED": "0"}
        (root / ".codex").symlink_to(root / "codex")

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self._command, env=self._env, **quiet)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def get(self, path):
        assert self.process.poll() is None, "agentsview has ended"
        with contextlib.suppress(OSError):
            return json.load(urllib.request.urlopen(f"http://127.0.0.1:{PORT}/api/v1/{path}"))
        return {}

    def finds(self, word):
        # Its index does not find a word inside Chinese text, but its scan does.
        way = "search?q=" if word.isascii() else "search/content?pattern="
        found = self.get(f"{way}{urllib.parse.quote(word)}&limit=20&{ALL_KINDS}")
        return found.get("results") or found.get("matches")


def searches(finds, drawn):
    """A rare word may be in no session, or only in a tool's output, which agentsview leaves out."""
    finds("warm")
    return [
        timed(finds, drawn[kind], None if kind == "rare word" else lambda _, hits: hits).median
        for kind in KINDS
    ]


def until_searchable(finds, paths):
    times = Times()
    for path, word in zip(paths, WORDS, strict=False):
        time.sleep(1)
        with times.one():
            append_reply(path, word)
            until(lambda: finds(word))  # noqa: B023
    return times


def until_heard(daemon, paths):
    times = Times()
    with daemon.subscribe() as events:
        for path, word in zip(paths, WORDS, strict=False):
            time.sleep(0.5)
            with times.one():
                append_reply(path, word)
                until(lambda: word in str(events.next_event(30).get("session")), 0)  # noqa: B023
    return times


def idle(pid, seconds=10):
    wait_until_quiet(pid)
    time.sleep(6)
    used = cpu_seconds(pid)
    time.sleep(seconds)
    return memory_mib(pid), (cpu_seconds(pid) - used) * 100 / (seconds or 1)


def run(options):
    with bench_daemon() as daemon:
        corpus = Corpus(options.sessions, options.seed)
        drawn = queries.draw(corpus, SEARCHES, options.seed)
        folder, ordinary, large = write_history(daemon.user, corpus)
        drawn["word of one session"] = unique = list(itertools.islice(WORDS, SEARCHES))
        for path, word in zip(sorted(folder.rglob("*.jsonl")), unique, strict=False):
            append_reply(path, word)
        append_reply(large, last := next(WORDS))
        aside = large.rename(daemon.user / "large")  # It joins each import when that is done.
        count, files = sum(1 for _ in folder.rglob("*.jsonl")), (ordinary, [large] * LINES)

        def we_find(word):
            return daemon.call("session.search", query=word, limit=20)["hits"]

        def import_all(daemon):
            assert len(daemon.call("import.follow", path=str(folder))["sessions"]) == count
            daemon.flush()

        daemon.start()
        ours = [once(lambda: import_all(daemon)).median / 1000]
        after_import = idle(daemon.process.pid, 0)[0]
        ours += searches(we_find, drawn)
        aside.rename(large)
        until(lambda: we_find(last), 0.5)
        daemon.restart()
        at_rest = idle(daemon.process.pid)
        heard = [until_heard(daemon, paths) for paths in files]
        ours += [*(until_searchable(we_find, paths).median for paths in files), *at_rest]
        daemon.stop()
        large.rename(aside)
        # In an import of its own, since nobody asks agentsview for 200 lists a second.
        with bench_daemon() as other, bystander(other.start()) as lists:
            import_all(other)
        os.sync()

        peer = Agentsview(options.agentsview, daemon.user)

        def peer_imports_all():
            peer.start()
            until(lambda: peer.get(f"stats?{ALL_KINDS}").get("session_count", 0) >= count, 0.5)

        try:
            theirs = [once(peer_imports_all).median / 1000]
            wait_until_quiet(peer.process.pid)
            theirs += searches(peer.finds, drawn)
            aside.rename(large)
            until(lambda: peer.finds(last), 0.5)
            peer.stop()
            peer.start()
            until(lambda: peer.finds(last), 0.5)
            at_rest = idle(peer.process.pid)
            theirs += [*(until_searchable(peer.finds, paths).median for paths in files), *at_rest]
        finally:
            peer.stop()
    names = (
        f"{count:,} sessions imported and searchable, s",
        *(f"search: {kind}, ms" for kind in KINDS),
        "a new line until it is searchable, ms",
        "the same in a file of 100 MB",
        "idle memory after a restart, MiB",
        "idle, % of a core",
    )
    rows = [
        (n, a, b, f"{b / a:.1f}x" if a else "") for n, a, b in zip(names, ours, theirs, strict=True)
    ]
    rows += [
        ("a new line until clients hear of it, ms", heard[0].median, None, ""),
        ("the same in a file of 100 MB", heard[1].median, None, ""),
        ("another client's p99 during the import, ms", lists.p99, None, ""),
        ("idle memory after the import, MiB", after_import, None, ""),
    ]
    print_table(("", "Zero Works", "agentsview", "ratio"), rows)

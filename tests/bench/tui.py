"""The terminal inbox on a pseudo-terminal: from a key to the last byte that it causes.

python -m tests.bench.tui [SESSIONS] [SEED]

CPU is that of `zw` and the daemon together, and says more than the clock on a busy machine.
"""

import contextlib
import random
import select
import sys
import time

from tests.bench.corpus import BIG_ID, Corpus
from tests.bench.measure import Times, bench_daemon, cpu_seconds, hardware, print_table
from tests.support.agent import Agent
from tests.support.model import ScriptedModel
from tests.support.terminal import Terminal

QUIET_SECONDS = 0.7
ESCAPE = "\x1b"
LAYOUTS = {"two panes": 80, "three panes": 160}


class Stopwatch:
    def __init__(self, daemon):
        self.daemon = daemon
        self.rows = {}

    def note(self, name, seconds, cpu):
        times, cpus = self.rows.setdefault(name, (Times(), Times()))
        times.append(seconds * 1000)
        cpus.append(cpu * 1000)

    def cpu(self, terminal=None):
        own = cpu_seconds(terminal.process.pid) if terminal else 0
        return own + cpu_seconds(self.daemon.process.pid)

    def press(self, name, terminal, keys, expected=""):
        seen, cpu, began = len(terminal.text), self.cpu(terminal), time.perf_counter()
        ended = settle(terminal, keys)
        assert expected in terminal.text[seen:], f"{name}: {expected!r} was not drawn"
        self.note(name, ended - began, self.cpu(terminal) - cpu)


def settle(terminal, keys=""):
    """Types, and returns when the last byte came."""
    terminal.type(keys)
    last = time.perf_counter()
    while select.select([terminal._master], [], [], QUIET_SECONDS)[0] and terminal._read():
        last = time.perf_counter()
    return last


def measure(watch, corpus, layout, columns, rng):
    daemon = watch.daemon
    newest = daemon.call("session.list", limit=2)["sessions"]
    assert newest[0]["id"] != BIG_ID and newest[1]["id"] == BIG_ID
    last_words = daemon.call("message.list", sessionId=BIG_ID, limit=1)["messages"][0]
    for _ in range(5):
        cpu, began = watch.cpu(), time.perf_counter()
        with Terminal(daemon, columns=columns) as terminal:
            terminal.expect(newest[0]["name"][:8])
            taken = time.perf_counter() - began
            watch.note(f"first paint of the list, {layout}", taken, watch.cpu(terminal) - cpu)
            settle(terminal)
            watch.press(f"open 10,000 messages, {layout}", terminal, "j\r", "You")
            assert last_words["type"] == "tool" or last_words["content"][-3:] in terminal.text
    with Terminal(daemon, columns=columns) as terminal:
        terminal.expect(newest[0]["name"][:8])
        settle(terminal, "/")
        for word in rng.sample(corpus.english[:3000], 6) + rng.sample(corpus.chinese[:300], 4):
            for letter in word[:4]:
                watch.press(f"a keystroke in search, {layout}", terminal, letter)
            top = daemon.call("session.search", query=f"{word[:4]}*", limit=1)["hits"][0]
            assert top["session"]["name"][:2] in terminal.text, f"no result for {word}"
            settle(terminal, "\x15")


def large_inputs(watch, corpus, model):
    """Screens that hold much: 200 labels, 2,000 changed files, a folder of 10,000, and big."""
    daemon, agent = watch.daemon, Agent(watch.daemon, model)
    for number, name in enumerate(daemon.listed()[2:202]):
        daemon.call("session.update", sessionIds=[name], addLabels=[f"topic-{number}"])
    agent.write({f"f{n}.txt": "a line\n" * (20 if n else 20_000) for n in range(10_000)})
    agent.sh("git init -q; git add -A; git commit -qm first")
    name = agent.session(workspace="bench")
    with agent.begin(name, "sed -i '0~10s/$/ more/' $(seq -f f%g.txt 0 1999)") as events:
        next(each for each in events.events() if each["type"] == "turn.ended")
    daemon.settle()
    changed = (
        ("the list of changed files", "c", "f0.txt"),
        ("a diff of 20,000 lines", "\r", "@@"),
        ("back to the changed files", "q", ""),
        ("close a dialog", ESCAPE, ""),
        ("the labels", "l", "topic-"),
        ("close a dialog", ESCAPE, ""),
        ("flag, beside 200 labels", "f", "⚑"),
        ("into the composer", "\r", ""),
        *(("a keystroke in the composer", each, "") for each in "see "),
        ("a keystroke after @", "@", "f1.txt"),
        *(("a keystroke after @", each, "") for each in "f123"),
        ("the files to attach", "\x14", "f0.txt"),
        *(("a keystroke in a path", each, "") for each in "f12"),
    )
    big = (
        ("open the find bar", "\x06", ""),
        *(("a keystroke in the find bar", each, "") for each in corpus.english[5000][:5]),
        ("close the find bar", ESCAPE, ""),
        *[("a page up in big", "\x1b[5~", "")] * 10,
    )
    order = daemon.listed()
    for session, opening, presses in ((name, "", changed), (BIG_ID, "\r", big)):
        with Terminal(daemon, columns=160) as terminal:
            terminal.expect("Starting")
            settle(terminal, "j" * order.index(session) + opening)
            for what, keys, expected in presses:
                watch.press(what, terminal, keys, expected)


def main(size=10_000, seed=1):
    print(f"tui: {size:,} sessions, seed {seed}; {hardware()}")
    corpus, rng = Corpus(size, seed), random.Random(seed)
    with bench_daemon() as daemon:
        corpus.write(daemon.home)
        daemon.start()
        # The cursor starts here, so that the big session is not drawn before it is asked for.
        newest = {"name": "Starting point", "lastUsedAt": 250_000_000_000_000}
        daemon.write_session("270101-new-one", newest, workspace="bench")
        daemon.settle()
        watch = Stopwatch(daemon)
        for layout, columns in LAYOUTS.items():
            measure(watch, corpus, layout, columns, rng)
        with contextlib.closing(ScriptedModel()) as model:
            large_inputs(watch, corpus, model)
    rows = [(name, t.median, max(t), cpu.median) for name, (t, cpu) in sorted(watch.rows.items())]
    print_table(("ms", "median", "worst", "CPU, median"), rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Timing methods and commands by name, and how long each keeps another client waiting."""

import contextlib
import multiprocessing
import shlex
import subprocess
import time
from collections import defaultdict

import click

from tests.bench.measure import Times
from tests.support.daemon import ZW
from zeroworks.cli.root import zw


def commands_in(group, name="zw"):
    if not isinstance(group, click.Group):
        return {name}
    context = click.Context(group)
    inner = {each: group.get_command(context, each) for each in group.list_commands(context)}
    return {leaf for each in inner for leaf in commands_in(inner[each], f"{name} {each}")}


COMMANDS = commands_in(zw)


class Stopwatch:
    def __init__(self, daemon):
        self.daemon = daemon
        self.times = defaultdict(Times)
        self.waits = {}
        self._spans = []

    @contextlib.contextmanager
    def timing(self, name, variant):
        name, began = f"{name}{variant and f', {variant}'}", time.monotonic()
        with self.times[name].one():
            yield
        self._spans.append((name, began, time.monotonic()))

    def rpc(self, method, variant="", /, **params):
        with self.timing(method, variant):
            return self.daemon.call(method, **params)

    def zw(self, line, variant="", input=""):
        """It is timed under the command's name and options."""
        words = shlex.split(line)
        name = next(each for each in COMMANDS if f"zw {' '.join(words)} ".startswith(f"{each} "))
        options = {"env": self.daemon.env, "cwd": self.daemon.project, "text": True}
        with self.timing(name, variant or " ".join(e for e in words if e.startswith("--"))):
            done = subprocess.run([ZW, *words], input=input, capture_output=True, **options)
        assert done.returncode == 0, (line, done.stdout, done.stderr)
        return done.stdout.strip()

    def each_zw(self, lines, variant="", input=""):
        for line in lines.split(","):
            self.zw(line, variant, input)

    @contextlib.contextmanager
    def beside_another_client(self):
        """In a process, since parsing a large result here would hold up a thread."""
        ours, theirs = multiprocessing.Pipe()

        def keep_listing():
            client, lists = self.daemon.connect(), []
            while not theirs.poll(0.005):
                began = time.monotonic()
                client.call("session.list", limit=10)
                lists.append((began, time.monotonic()))
            theirs.send(lists)

        multiprocessing.get_context("fork").Process(target=keep_listing, daemon=True).start()
        self._spans.clear()
        try:
            yield
        finally:
            ours.send("enough")
            lists = ours.recv()
        for name, began, ended in self._spans:
            waits = [(b - a) * 1000 for a, b in lists if began < a < ended]
            self.waits[name] = max([self.waits.get(name, 0), *waits])

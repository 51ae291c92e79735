"""A user of the terminal inbox, who presses keys, clicks on words and reads the screen."""

import asyncio
import contextlib
import sys
import time

from rich.cells import cell_len
from textual import events
from textual.keys import _character_to_key

from tests.support.daemon import PATIENCE
from zeroworks_protocol import i18n

WIDE, SMALL = (150, 40), (80, 24)


@contextlib.contextmanager
def speaking(language):
    """Modules translate their constants as they load, so the client's are loaded afresh."""

    def unload():
        names = [name for name in sys.modules if name.partition(".")[0] == "zeroworks"]
        return {name: sys.modules.pop(name) for name in names}

    before = unload()
    i18n.use_language(language)
    try:
        yield
    finally:
        i18n.use_language("en")
        unload()
        sys.modules.update(before)


class User:
    """The app runs while one of these methods does, so tests need not be coroutines."""

    def __init__(self, daemon, size=WIDE, workspace=None):
        from zeroworks.tui.app import InboxApp  # Only now, in the language of the test.

        self.app = InboxApp(daemon.call("workspace.get", workspace=workspace))
        self.rings = 0
        self._size = size
        self._loop = asyncio.new_event_loop()
        self._steps = asyncio.Queue()

    def __enter__(self):
        self.app.bell = lambda: setattr(self, "rings", self.rings + 1)
        # Not `run_test`, which removes the widgets while workers still hand them the daemon's events.
        run = self.app.run_async(headless=True, size=self._size, auto_pilot=self._serve)
        self._running = self._loop.create_task(run)
        self.until(lambda: self.app.client)
        return self

    def __exit__(self, *_):
        self._steps.put_nowait(None)
        self._loop.run_until_complete(self._running)
        self._loop.run_until_complete(self._loop.shutdown_default_executor())
        self._loop.close()
        if self.app._exception:
            raise self.app._exception

    @property
    def strips(self):
        return self._do(self._read_screen)

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.strips)

    def press(self, *keys):
        """In one burst, as over a slow link."""
        self.send(*map(_key, keys))

    def type(self, text):
        self.press(*text)

    def send(self, *inputs):
        async def post(pilot):
            for event in inputs:
                self.app.post_message(event.set_sender(self.app))

        self._do(post)

    def click(self, words, button=1, shift=False, control=False):
        self.sees(words)
        places = [None]

        def holds_still():
            lines = enumerate(strip.text for strip in self.strips)
            found = ((cell_len(line[: line.index(words)]), y) for y, line in lines if words in line)
            places.append(next((each for each in found if not self._has_toast_at(*each)), None))
            return places[-1] == places[-2] and places[-1]

        x, y = self.until(holds_still, words)
        for kind in (events.MouseDown, events.MouseUp):
            self.send(kind(None, x, y, 0, 0, button, shift, False, control))
        self._do(lambda pilot: pilot.pause(0))

    def resize(self, size):
        self._do(lambda pilot: pilot.resize_terminal(*size))

    def sees(self, *wanted, no=()):
        unwanted = [no] if isinstance(no, str) else no

        def is_so():
            text = self.text
            return all(each in text for each in wanted) and not any(e in text for e in unwanted)

        self.until(is_so, f"{wanted} without {unwanted}")

    def style_of(self, words):
        return next(each.style for strip in self.strips for each in strip if each.text == words)

    def until(self, check, what="it"):
        deadline = time.monotonic() + PATIENCE
        while True:
            self._do(lambda pilot: asyncio.sleep(0.01))
            if result := check():
                return result
            assert time.monotonic() < deadline, f"{what} never came:\n{self.text}"

    def _has_toast_at(self, x, y):
        """One that names a session may come just before a click that is meant for its row."""
        return any(toast.region.contains(x, y) for toast in self.app.screen.query("Toast"))

    async def _read_screen(self, pilot):
        return self.app.screen._compositor.render_strips()

    def _do(self, step):
        done = self._loop.create_future()
        self._steps.put_nowait((step, done))
        either = asyncio.wait([done, self._running], return_when=asyncio.FIRST_COMPLETED)
        self._loop.run_until_complete(either)
        if self.app._exception:
            raise self.app._exception
        return done.result() if done.done() else self._running.result()

    async def _serve(self, pilot):
        while request := await self._steps.get():
            step, done = request
            done.set_result(await step(pilot))
        self.app.exit()


def _key(key):
    if len(key) == 1:
        return events.Key(_character_to_key(key), key)
    return events.Key(key, {"space": " ", "enter": "\r", "tab": "\t"}.get(key))

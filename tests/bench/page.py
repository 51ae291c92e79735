"""The page beside agentsview's and opencode's, in one Chromium.

Ours holds the whole corpus, and theirs 200 sessions of it and a fifth of the long one. A time ends
when the frame that shows the result has been drawn. `page_conversation` measures streaming.
"""

import contextlib
import gzip
import itertools
import json
import subprocess
import urllib.request
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import sync_playwright

from tests.bench import queries
from tests.bench.codex import Codex, thread_id
from tests.bench.corpus import BIG_ID, Corpus
from tests.bench.following import PORT, Agentsview, until
from tests.bench.measure import Times, bench_daemon, print_table, wait_until_quiet
from tests.web.driver import CHROMIUM, CHROMIUM_OPTIONS, Relay

OPENCODE = Path(__file__).parents[1] / "agents/node_modules/.bin/opencode"
OPENCODE_URL = f"http://127.0.0.1:{PORT + 1}"
PEER_SESSIONS = 200
PEER_MESSAGES = 2000
ROUNDS = 11
LONG_TITLE = "The long one"
IN_EACH_REPLY = "zebrareply"

# `window.shown(selector, text)` gives the time by which such an element has been drawn.
WATCH = """window.shown = (selector, text) => new Promise((done) => {
    const look = () => document.querySelector(selector)?.textContent.includes(text)
        ? setTimeout(() => done(performance.now()))
        : requestAnimationFrame(look);
    requestAnimationFrame(look);
});"""
AFTER = """([type, selector, text]) => void (window.took = new Promise((done) => addEventListener(
    type, (event) => shown(selector, text).then((end) => done(end - event.timeStamp)),
    { capture: true, once: true })))"""
SCRIPTS = """(end) => performance.getEntriesByType("resource")
    .filter((each) => each.startTime < end && /\\.m?js$/.test(each.name)).map((each) => each.name)"""


class Product(NamedTuple):
    url: str
    listed: tuple[str, str]  # A selector, and text that its element holds.
    long_row: str
    opened: tuple[str, str]
    preparation: str = ""


class Opencode:
    def __init__(self, root):
        (project := root / "project").mkdir(parents=True)
        quiet = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        env = {"HOME": str(root)} | {f"OPENCODE_DISABLE_{each}": "1" for each in quiet}
        self._place = {"env": env, "cwd": project, "stdout": subprocess.DEVNULL}
        self._project = project
        self.process = subprocess.Popen([OPENCODE, "serve", "--port", str(PORT + 1)], **self._place)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def add(self, title):
        body, headers = json.dumps({"title": title}).encode(), {"Content-Type": "application/json"}
        with contextlib.suppress(OSError):
            request = urllib.request.Request(f"{OPENCODE_URL}/session", body, headers)
            return json.load(urllib.request.urlopen(request, timeout=20))

    def add_long(self, messages):
        session = self.add(LONG_TITLE)
        file = self._project.parent / "long.json"
        exported = [*_as_exported(session, messages)]
        file.write_text(json.dumps({"info": session, "messages": exported}))
        subprocess.run([OPENCODE, "import", file], check=True, **self._place)

    def product(self):
        """Its list is empty until the browser has added the project."""
        added = json.dumps({"list": [], "projects": {"local": [{"worktree": str(self._project)}]}})
        adding = f"localStorage['opencode.global.dat:server'] ??= {json.dumps(added)};"
        row = f"button:has-text('{LONG_TITLE}') >> nth=-1"
        return Product(OPENCODE_URL, ("body", LONG_TITLE), row, ("body", IN_EACH_REPLY), adding)


def _as_exported(session, messages):
    model, place = {"providerID": "p", "modelID": "m"}, session["directory"]
    for number, message in enumerate(messages):
        at, ids = message["timestamp"], {"id": f"msg_{number:026}", "sessionID": session["id"]}
        info = ids | {"agent": "build", "time": {"created": at, "completed": at}}
        part = {"type": "text", "text": message["content"]}
        if message["type"] == "user":
            info, asked = info | {"role": "user", "model": model}, ids["id"]
        else:
            info |= model | {"role": "assistant", "parentID": asked, "mode": "build", "cost": 0}
            info |= {"path": {"cwd": place, "root": place}, "tokens": session["tokens"]}
        if message["type"] == "tool":
            state = {"status": "completed", "input": {}, "output": message["toolResult"]}
            state |= {"title": "read", "metadata": {}, "time": {"start": at, "end": at}}
            part = {"type": "tool", "tool": "read", "callID": message["toolUseId"], "state": state}
        part |= ids | {"id": f"prt_{number:026}", "messageID": ids["id"]}
        yield {"info": info, "parts": [part]}


def start_peers(stack, root, corpus, agentsview_program):
    *others, (header, messages) = Corpus(PEER_SESSIONS, corpus.seed).sessions()
    long = [
        each | {"content": f"{IN_EACH_REPLY} {each['content']}"}
        if each["type"] == "assistant"
        else each
        for each in messages[:PEER_MESSAGES]
    ]
    history = Codex(None, root, "http://127.0.0.1:1")
    for session in (*others, (header, long)):
        history.add(*session)
    agentsview = Agentsview(agentsview_program, root)
    agentsview.start()
    stack.callback(agentsview.stop)
    until(lambda: agentsview.finds(IN_EACH_REPLY), 0.5)

    opencode = Opencode(root / "opencode")
    stack.callback(opencode.stop)
    for other, _ in others:
        until(lambda: opencode.add(other["name"]), 0.5)  # noqa: B023
    opencode.add_long(long)
    for peer in (agentsview, opencode):
        wait_until_quiet(peer.process.pid)

    row = f"[data-session-id='codex:{thread_id(BIG_ID)}']"
    url = f"http://127.0.0.1:{PORT}"
    return Product(url, ("[data-session-id]", ""), row, ("body", IN_EACH_REPLY)), opencode.product()


class Browsing:
    """One product in a profile of its own."""

    def __init__(self, browser, product):
        self.product = product
        self.context = browser.new_context(viewport={"width": 1280, "height": 800})
        self.context.set_default_timeout(120_000)
        listed = f"window.listed = shown(...{json.dumps(product.listed)});"
        self.context.add_init_script(product.preparation + WATCH + listed)
        self.uncached, self.cached, self.opening = Times(), Times(), Times()

    @contextlib.contextmanager
    def visit(self, url=None, *, is_cached=True):
        with self.context.new_page() as page:
            if not is_cached:
                self.context.new_cdp_session(page).send("Network.clearBrowserCache")
            # From a blank tab some pages get its warm process, but from another site none does.
            page.goto("data:text/html,another site")
            # A new window keeps both cores busy for a while, which is no product's doing.
            page.wait_for_timeout(1000)
            page.goto(url or self.product.url, wait_until="commit")
            yield page, page.evaluate("listed")

    def script_kilobytes(self):
        with self.visit(is_cached=False) as (page, took):
            scripts = set(page.evaluate(SCRIPTS, took))
        return sum(len(gzip.compress(urllib.request.urlopen(url).read())) for url in scripts) / 1000

    def one_round(self):
        with self.visit(is_cached=False) as (_, took):
            self.uncached.append(took)
        with self.visit() as (page, took):
            self.cached.append(took)
            page.wait_for_timeout(1000)
            page.evaluate(AFTER, ["pointerdown", *self.product.opened])
            page.locator(self.product.long_row).click()
            self.opening.append(page.evaluate("took"))

    def typing(self, words):
        times = Times()
        with self.visit() as (page, _):
            page.wait_for_timeout(1000)
            for word in words:
                page.get_by_role("searchbox").fill("")
                for character in word:
                    page.wait_for_timeout(100)
                    page.evaluate(AFTER, ["input", ".list-pane[aria-busy=false]", ""])
                    page.keyboard.insert_text(character)
                    times.append(page.evaluate("took"))
        return times


def run(options):
    corpus = Corpus(options.sessions, options.seed)
    drawn = queries.draw(corpus, 5, options.seed)
    with contextlib.ExitStack() as stack:
        daemon = stack.enter_context(bench_daemon())
        corpus.write(daemon.home)
        daemon.start().settle()
        relay = Relay(daemon).start()
        stack.callback(relay.stop)
        peers = start_peers(stack, daemon.root / "peers", corpus, options.agentsview)
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_OPTIONS)
        page = Product(relay.origin, (".row", ""), ".row >> nth=0", (".talk-row", ""))
        ours, *_ = everyone = [Browsing(browser, each) for each in (page, *peers)]
        with ours.visit(relay.address):
            assert daemon.listed()[0] == BIG_ID
        sizes = [each.script_kilobytes() for each in everyone]
        # In turns, so that a slow spell of the machine falls on every product.
        for _, each in itertools.product(range(ROUNDS), everyone):
            each.one_round()
        keys = ours.typing([*drawn["rare word"], *drawn["common word"], *drawn["Chinese word"]])
    compared = {
        "scripts before the list shows, gzipped, kB": sizes,
        "list visible, nothing cached, ms": [each.uncached.median for each in everyone],
        "list visible, ms": [each.cached.median for each in everyone],
        "the long session open, ms": [each.opening.median for each in everyone],
    }
    rows = [(name, *each, f"{min(each[1:]) / each[0]:.1f}x") for name, each in compared.items()]
    rows += [
        ("a key in search to results, ms", keys.median, None, None, ""),
        ("the same at p95", sorted(keys)[int(len(keys) * 0.95)], None, None, ""),
    ]
    print_table(("", "Zero Works", "agentsview", "opencode", "ratio"), rows)

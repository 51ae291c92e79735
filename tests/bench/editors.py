"""What each editor adds to a delta, and how long it takes to list, search and open a large session.

    python -m tests.bench.editors [SESSIONS]

A delta is timed from when a bare client of the socket has it to when the TypeScript SDK hands it
over, or it is in Neovim's buffer. All three read the system's monotonic clock.
"""

import contextlib
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.corpus import BIG_ID, Corpus
from tests.editors.drivers import AcpEditor, Neovim
from tests.support.daemon import Daemon
from tests.support.model import ScriptedModel

DELTAS = 200
PAUSE_SECONDS = 0.02
STAMP_DELTAS = """
Stamps = {}
vim.api.nvim_buf_attach(vim.api.nvim_win_get_buf(Messages()), false, {
  on_lines = function(_, buffer)
    local piece = vim.api.nvim_buf_get_lines(buffer, -2, -1, true)[1]:match("<%d+>$")
    if piece then Stamps[piece] = Stamps[piece] or vim.uv.hrtime() / 1e9 end
  end,
})
"""


def report(what, began):
    print(f"{what:52}{(time.monotonic() - began) * 1000:9.1f} ms")


def open_big(daemon, editors):
    began = time.monotonic()
    editor = editors.enter_context(contextlib.closing(AcpEditor(daemon, env={"UNCHECKED": "1"})))
    report("ACP: start Node and the bridge, initialize", began)
    for how, what in (("resume", "resume"), ("load", "replay")):
        began = time.monotonic()
        editor.open(how, sessionId=BIG_ID)
        report(f"ACP: {what} 10,000 messages", began)
    editor.news.clear()

    nvim = editors.enter_context(contextlib.closing(Neovim(daemon)))
    began = time.monotonic()
    nvim.run(f"Zw open {BIG_ID}")
    nvim.until("Messages() and vim.fn.getbufoneline(vim.fn.winbufnr(Messages()), 1) or ''", "gu")
    report("Neovim: connect, open the last 200 of 10,000", began)
    return editor, nvim


def list_and_search(editor, nvim, word):
    began = time.monotonic()
    assert editor.call("session/list")["sessions"]
    report("ACP: list", began)
    editor.news.clear()
    for what, command in (("list", "Zw"), ("search", f"Zw search {word}")):
        nvim.lua("Choices = {}")
        began = time.monotonic()
        nvim.run(command)
        nvim.until("tostring(#Choices > 0)", "true")
        report(f"Neovim: {what}, to the picker", began)


def time_deltas(daemon, model, editor, nvim):
    pieces = [f"<{n}>" for n in range(DELTAS)]
    holds = [model.hold() for _ in pieces]
    model.will([each for pair in zip(holds, pieces, strict=True) for each in pair])
    nvim.lua(STAMP_DELTAS)
    bare, heard = daemon.subscribe(BIG_ID), {}
    daemon.call("turn.start", sessionId=BIG_ID, content="Go.")
    model.wait_for()
    for hold in holds:
        time.sleep(PAUSE_SECONDS)
        hold.set()
        while (event := bare.next_event())["type"] != "message.delta":
            pass
        heard[event["text"]] = time.monotonic()
    editor.wait_for_text(pieces[-1])
    nvim.sees(pieces[-1])
    chunks = (n for n in editor.news if n["update"]["sessionUpdate"] == "agent_message_chunk")
    in_acp = {news["update"]["content"]["text"]: news["at"] for news in chunks}
    for name, stamps in (("ACP", in_acp), ("Neovim", nvim.lua("return Stamps"))):
        added = sorted((stamps[piece] - heard[piece]) * 1000 for piece in pieces)
        median, tail = statistics.median(added), added[DELTAS * 99 // 100 - 1]
        print(f"{name + ': added to a delta, median and p99':52}{median:9.1f} ms{tail:9.1f} ms")


def main(size=10_000):
    daemon = Daemon(Path(tempfile.mkdtemp(prefix="zw-")).resolve())
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, daemon.root)
        corpus = Corpus(size)
        corpus.write(daemon.home)
        stack.callback(daemon.start().end)
        model = stack.enter_context(contextlib.closing(ScriptedModel()))
        model.connect(daemon, contextWindow=100_000_000)
        daemon.call("session.update", sessionIds=[BIG_ID], workingDirectory=str(daemon.project))
        daemon.flush()
        editor, nvim = open_big(daemon, stack)
        list_and_search(editor, nvim, corpus.english[50])
        time_deltas(daemon, model, editor, nvim)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Reading a conversation in the page."""

import pytest
from playwright.sync_api import expect

from tests.support.agent import edit, read, write
from tests.support.daemon import eventually
from tests.support.model import Reply, calls, run_turn
from tests.support.terminal import Terminal
from tests.web.driver import assert_accessible

PARAGRAPHS = "".join(f"Paragraph {n}.\n\n" for n in range(60))
RICH = r"""**重要：**周六 costs $5 or $10 \[1\]\[2\], and $x^2$.

| a | b |
|---|---|
| 1 | 2 |

```python
def f(): return "text"
```

\[
\frac{1}{2}
\]

- [x] done
"""


def long_session(daemon, count):
    lines = [
        {"id": f"m{n}", "type": ("user", "assistant")[n % 2], "content": f"Line {n}."}
        for n in range(count)
    ]
    return daemon.new_session(*lines)


def next_frames(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def test_a_reply_is_drawn_as_markdown(daemon, talk):
    reply = talk(daemon.new_session("Go.", RICH)).replies

    expect(reply.locator("strong")).to_have_text("重要：")
    expect(reply.locator("p")).to_contain_text("costs $5 or $10 [1][2]")
    expect(reply.locator("math")).to_have_count(2)
    expect(reply.get_by_role("cell")).to_have_text(["1", "2"])
    expect(reply.locator(".hljs-string")).to_have_text('"text"')


def test_a_reply_is_only_text_and_fetches_nothing(daemon, talk):
    markup = "<img src=x onerror=alert(1)> <b>bold</b> [go](javascript:alert(1))"
    image = "![chart](https://example.invalid/a.png?q=secret)"
    reply = talk(daemon.new_session("Go.", f"{markup}\n\n{image}")).replies

    expect(reply).to_contain_text(markup)
    expect(reply.get_by_role("link")).to_have_text(["chart · example.invalid"])
    expect(reply.locator("img, b")).to_have_count(0)


def test_chinese_shows_as_it_streams_and_ends_as_a_stored_reply_does(agent, daemon, model, talk):
    model.will(["你好，**世", hold := model.hold(), "界**\n\n", *RICH])
    view = talk(agent.session())

    view.send("Go.")
    expect(view.replies).to_have_text("你好，世")
    hold.set()

    expect(view.button("Fork from here")).to_be_attached()
    expect(view.replies.locator("strong")).to_have_text(["世界", "重要："])
    expect(view.replies.locator("math")).to_have_count(2)


def test_the_view_follows_a_reply_until_the_user_scrolls_up(agent, daemon, model, talk):
    first, second = model.hold(), model.hold()
    model.will([PARAGRAPHS, first, PARAGRAPHS, "Middle.\n\n", second, PARAGRAPHS, "End."])
    view = talk(agent.session())
    view.send("Go.")
    expect(view.messages.get_by_text("Paragraph 59.")).to_be_in_viewport()
    first.set()
    expect(view.messages.get_by_text("Middle.")).to_be_in_viewport()

    view.messages.hover()
    view.page.mouse.wheel(0, -12)
    expect(view.button("Latest")).to_be_visible()
    eventually(lambda: view.distance_to_end >= 11)
    place = view.messages.get_by_text("Middle.").bounding_box()["y"]
    second.set()
    expect(view.button("Fork from here")).to_be_attached()
    next_frames(view.page)

    assert view.messages.get_by_text("Middle.").bounding_box()["y"] == pytest.approx(place, abs=2)
    view.button("Latest").click()
    expect(view.messages.get_by_text("End.")).to_be_in_viewport()


def test_a_long_session_opens_at_its_end_and_draws_few_messages(daemon, talk):
    view = talk(long_session(daemon, 10_000))

    expect(view.messages.get_by_text("Line 9999.")).to_be_in_viewport()
    assert view.messages.get_by_role("article").count() < 30


def test_older_messages_come_in_without_moving_the_view(daemon, talk):
    view = talk(long_session(daemon, 400), size=(1280, 600))  # A tall one would read ahead.
    expect(view.messages.get_by_text("Line 399.")).to_be_in_viewport()

    view.messages.evaluate("e => e.scrollTop = 0")

    eventually(lambda: view.messages.evaluate("e => e.scrollTop") > 5_000)
    expect(view.messages.get_by_text("Line 380.")).to_be_in_viewport()


def test_from_a_search_hit_the_user_can_read_on_to_the_live_end(daemon, talk):
    session_id = long_session(daemon, 600)
    view = talk(f"{session_id}?message=m101")
    expect(view.messages.get_by_text("Line 101.")).to_be_in_viewport()
    daemon.append(session_id, "Newest.")

    def reached_the_end():
        view.messages.evaluate("e => e.scrollTop = e.scrollHeight")
        return view.button("Latest").is_hidden()

    eventually(reached_the_end)
    expect(view.messages.get_by_text("Newest.")).to_be_in_viewport()
    expect(view.messages.get_by_text("Line 599.")).to_have_count(1)


def test_find_steps_through_messages_that_are_not_loaded(daemon, talk):
    view = talk(long_session(daemon, 1_000))
    expect(view.box).to_be_visible()

    view.page.keyboard.press("Control+f")
    view.view.get_by_role("textbox", name="Find in this conversation").fill("line 12")
    expect(view.messages.get_by_text("Line 129.")).to_be_in_viewport()
    view.page.keyboard.press("Shift+Enter")

    expect(view.messages.get_by_text("Line 12.")).to_be_in_viewport()
    expect(view.view.get_by_text("1 / 11")).to_be_visible()
    marked = "[...CSS.highlights.get('found') ?? []].map(String)"
    eventually(lambda: view.page.evaluate(marked) == ["Line 12"])


def test_switching_away_and_back_in_mid_reply_doubles_nothing(agent, daemon, model, talk):
    model.will(["One ", hold := model.hold(), "two."])
    session_id, other = agent.session(), daemon.new_session("Other.")
    view = talk(session_id)
    view.send("Go.")
    expect(view.replies).to_have_text(["One"])

    view.switch_to(other)
    expect(view.requests).to_have_text(["Other."])
    view.switch_to(session_id)
    expect(view.replies).to_have_text(["One"])
    hold.set()

    expect(view.replies).to_have_text(["One two."])
    expect(view.requests).to_have_text(["Go."])


def test_it_catches_up_after_a_restart(daemon, relay, talk):
    session_id = daemon.new_session("One.", "Two.")
    view = talk(session_id)
    expect(view.replies).to_have_text(["Two."])

    relay.stop()
    daemon.restart()
    daemon.append(session_id, "Three.", "Four.")
    relay.start()

    expect(view.replies).to_have_text(["Two.", "Four."])
    expect(view.requests).to_have_text(["One.", "Three."])


def test_a_reader_further_up_keeps_their_place_across_a_restart(daemon, talk):
    session_id = long_session(daemon, 600)
    view = talk(f"{session_id}?message=m101")
    expect(view.messages.get_by_text("Line 101.")).to_be_in_viewport()

    daemon.stop()
    file = daemon.file(session_id)
    file.write_bytes(file.read_bytes().replace(b"Line 102.", b"Edited."))
    daemon.start()

    expect(view.messages.get_by_text("Edited.")).to_be_in_viewport()


def test_a_link_that_died_in_sleep_is_replaced(daemon, talk):
    session_id = daemon.new_session("One.", "Two.")
    view = talk(session_id)

    with view.asleep():
        daemon.append(session_id, "Three.", "Four.")

    expect(view.replies).to_have_text(["Two.", "Four."])


def test_calls_fold_into_one_line_and_open_to_their_output(agent, daemon, model, talk):
    made = [read("missing.txt"), ("shell", {"command": "echo $((6 * 7))"})]
    model.will(Reply(calls=made, thinking="Let me look."))
    run_turn(daemon, session_id := agent.session())
    view = talk(session_id)

    view.messages.get_by_role("button", name="2 steps 1 failed").click()
    for name in ("Reasoning", "Read missing.txt", "Run echo"):
        view.messages.get_by_role("button", name=name, expanded=False).click()

    expect(view.messages.get_by_text("Let me look.")).to_be_visible()
    expect(view.messages.get_by_role("term")).to_have_text(["Target", "Error", "Target", "Output"])
    expect(view.messages.get_by_role("definition").last).to_contain_text("42")


def test_a_running_command_shows_its_output_and_can_be_stopped(agent, daemon, talk):
    view = talk(session_id := agent.session())
    expect(view.box).to_be_visible()

    with agent.begin(session_id, r"printf '1%%\r\033[32m%s\033[0m\n' 99%; sleep 100") as events:
        expect(view.messages.locator("pre")).to_have_text("99%")
        view.button("Stop").click()
        assert events.wait_for("turn.ended")["outcome"] == "cancelled"


def test_a_background_command_can_be_read_and_stopped(agent, daemon, talk):
    session_id = agent.session()
    agent.run(session_id, ("shell", {"command": "echo $((40 + 2)); sleep 100", "background": True}))
    view = talk(session_id)

    view.button("1 command runs in the background").click()
    expect(view.dialog.locator("pre")).to_have_text("42")
    view.confirm("Stop")

    expect(view.dialog.get_by_text("stopped")).to_be_visible()


def test_dropped_messages_can_be_read_and_restored(daemon, talk):
    session_id = daemon.new_session("One.", "Two.")
    daemon.flush()
    stale = daemon.file(session_id).read_bytes()
    daemon.append(session_id, "Three.")
    daemon.flush()
    view = talk(session_id)
    expect(view.requests).to_have_text(["One.", "Three."])

    daemon.file(session_id).write_bytes(stale)
    expect(view.requests).to_have_text(["One."])
    view.button("Review").click()
    expect(view.dialog).to_contain_text("Three.")
    view.confirm("Restore them")

    expect(view.requests).to_have_text(["One.", "Three."])


def test_a_damaged_session_can_be_repaired(daemon, talk):
    session_id = daemon.new_session("One.", "Two.")
    daemon.flush()
    file = daemon.file(session_id)
    file.write_bytes(file.read_bytes() + b"not JSON\n")
    view = talk(session_id)

    view.button("Repair").click()
    view.confirm("Repair")

    eventually(lambda: daemon.session(session_id)["damage"] == [])


@pytest.mark.parametrize(
    ("language", "scheme", "size"), [("en", "light", (1280, 1400)), ("zh-CN", "dark", (390, 1400))]
)
def test_a_busy_conversation_is_accessible(agent, daemon, model, talk, language, scheme, size):
    agent.write({"a.txt": "old\n"})
    model.will(Reply(calls=[edit("a.txt", "old", "new")], thinking="Hm."), RICH, calls(write("b")))
    run_turn(daemon, session_id := agent.session())
    daemon.call("session.update", sessionIds=[session_id], permissionMode="ask")
    daemon.call("turn.start", sessionId=session_id, content="More.")
    page = talk(session_id, language=language, scheme=scheme, size=size).page

    page.locator(".talk-changes [aria-expanded]").click()
    expect(page.locator(".talk-changes ins")).to_be_visible()
    expect(page.locator(".talk-approval .primary")).to_be_enabled()

    assert_accessible(page)


def test_the_page_the_terminal_and_neovim_follow_one_turn(agent, daemon, model, talk, neovim):
    model.will(calls(write("plan.md"), text=["我来😀", hold := model.hold(), "写。"]), "写好了。")
    session_id = agent.session("ask")
    view, nvim = talk(session_id), neovim(daemon)
    nvim.run(f"Zw open {session_id}")
    view.send("写个计划")

    with Terminal(daemon, columns=150) as terminal:
        terminal.expect("我来😀")
        nvim.sees("我来😀")
        expect(view.replies).to_have_text(["我来😀"])
        hold.set()
        expect(view.approval).to_be_visible()
        nvim.sees("ga allows it")
        nvim.run("Zw approve")

        terminal.expect("写好了。")
        nvim.sees("写好了。")
        expect(view.replies).to_have_text(["我来😀写。", "写好了。"])
        expect(view.approval).to_be_hidden()

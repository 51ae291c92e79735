"""Writing and sending in the page."""

import re

import pytest
from playwright.sync_api import expect

from tests.attachments import samples
from tests.support.agent import write
from tests.support.daemon import eventually
from tests.support.model import Refusal, calls
from tests.web.conversation import Conversation


def draft(daemon, session_id):
    with daemon.connect() as client:
        return client.call("session.follow", sessionId=session_id)["draft"]


@pytest.mark.parametrize("composing", [{"isComposing": True}, {"keyCode": 229}])
def test_an_input_methods_enter_does_not_send(agent, daemon, talk, composing):
    view = talk(agent.session())
    view.box.fill("nihao")

    view.box.dispatch_event("keydown", {"key": "Enter"} | composing)
    view.box.press("Shift+Enter")
    view.box.press_sequentially("ma")
    view.box.press("Enter")

    expect(view.requests).to_have_text([re.compile("^nihao\nma$")])


def test_a_draft_outlasts_a_switch_and_a_reload(daemon, talk):
    first, second = daemon.new_session("One."), daemon.new_session("Two.")
    view = talk(first)
    view.box.press_sequentially("半句话")

    view.switch_to(second)
    expect(view.box).to_have_value("")
    view.switch_to(first)
    expect(view.box).to_have_value("半句话")
    eventually(lambda: draft(daemon, first) == "半句话")
    view.page.reload()

    expect(view.box).to_have_value("半句话")


def test_another_clients_draft_shows(daemon, talk):
    view = talk(session_id := daemon.new_session("One."))
    expect(view.box).to_be_visible()

    daemon.call("draft.set", sessionId=session_id, text="From the editor")

    expect(view.box).to_have_value("From the editor")


def test_a_message_that_could_not_be_sent_stays_in_the_box(agent, daemon, talk):
    view = talk(session_id := agent.session())
    view.box.fill("Keep")
    daemon.stop()

    view.box.fill("Keep me")
    view.box.press("Enter")
    expect(view.view.get_by_role("alert")).to_have_text("The daemon cannot be reached.")
    daemon.start()
    eventually(lambda: view.box.is_visible() and draft(daemon, session_id) == "Keep me")
    expect(view.view.get_by_role("alert")).to_be_hidden()
    view.box.press("Enter")

    expect(view.replies).to_have_text(["OK."])
    expect(view.box).to_have_value("")
    assert daemon.contents(session_id) == ["Keep me", "OK."]
    eventually(lambda: draft(daemon, session_id) == "")


def test_a_message_that_was_stored_without_an_answer_leaves_the_box(agent, daemon, model, talk):
    daemon.call("draft.set", sessionId=(session_id := agent.session()), text="Once")
    view = talk(session_id)

    with view.asleep():
        view.box.press("Enter")
        model.wait_for()

    expect(view.requests).to_have_text(["Once"])
    expect(view.box).to_have_value("")


def test_a_message_during_a_turn_steers_it(agent, daemon, model, talk):
    model.will(calls(write("a.txt"), text=["Writing", hold := model.hold()]))
    view = talk(agent.session())
    view.send("Go.")
    expect(view.replies).to_have_text(["Writing"])

    view.send("In French.")
    expect(view.messages.get_by_text("Reaches the agent before its next step")).to_be_visible()
    hold.set()

    expect(view.replies).to_have_text(["Writing", "OK."])
    expect(view.requests).to_have_text(["Go.", "In French."])
    assert len(model.requests()) == 2


def test_a_queued_message_can_be_withdrawn(agent, daemon, model, talk):
    model.will(["Writing", model.hold()])
    view = talk(session_id := agent.session())
    view.send("Go.")

    view.box.fill("Later.")
    view.button("Send after this turn").click()
    expect(view.messages.get_by_text("Waits for its turn")).to_be_visible()
    view.button("Withdraw").click()

    expect(view.messages.get_by_text("withdrawn")).to_be_visible()
    assert daemon.session(session_id)["queuedTurns"] == []


def test_a_failed_turn_can_be_tried_again(agent, daemon, model, talk):
    model.will(Refusal(400, "Not today"))
    view = talk(agent.session())
    view.send("Go.")
    expect(view.messages.get_by_role("alert")).to_contain_text("Not today")

    view.button("Try again").click()

    expect(view.replies).to_have_text(["OK."])


def test_a_remedy_is_a_button(daemon, talk):
    view = talk(daemon.new_session("One.", "Two."))
    view.box.fill("Go.")
    view.box.press("Enter")

    view.button("Add a model").click()

    expect(view.page).to_have_url(re.compile("/settings/models$"))


def test_a_no_carries_its_reason(agent, daemon, model, talk):
    model.will(calls(write("a.txt", "content\n")))
    view = talk(session_id := agent.session("ask"))
    view.send("Go.")
    expect(view.approval.locator("ins")).to_have_text(["content"])
    expect(view.box).to_be_focused()

    view.approval.get_by_role("textbox").fill("Call it b.txt")
    view.button("Refuse").click()

    expect(view.replies).to_have_text(["OK."])
    expect(view.approval).to_be_hidden()
    expect(view.messages.get_by_role("img", name="refused")).to_be_visible()
    assert "Call it b.txt" in agent.last_results(session_id)[0]


def test_a_double_click_allows_one_call(agent, daemon, model, talk):
    model.will(calls(write("a.txt"), write("b.txt")))
    view = talk(agent.session("ask"))
    view.send("Go.")

    view.button("Allow").dblclick(delay=100)

    expect(view.approval).to_contain_text("b.txt")
    expect(view.button("Allow")).to_be_enabled()
    assert list(agent.files()) == ["a.txt"]


def test_dropped_pasted_and_picked_files_are_sent(agent, daemon, talk):
    view = talk(session_id := agent.session())
    picked = {"name": "c.txt", "mimeType": "text/plain", "buffer": b"picked"}

    view.hand_over("drop", {"计划.docx": samples.word("Q4 plan", ["a"])})
    view.hand_over("paste", {"image.png": samples.image(40, 30)})
    view.hand_over("paste", {"cells.png": b"x"}, {"text/plain": "1", "text/html": "<td>1</td>"})
    view.view.locator("input[type=file]").set_input_files(picked)
    view.button("Send").click()

    expect(view.messages.get_by_role("img", name="image.png")).to_have_js_property(
        "naturalWidth", 40
    )
    attached = daemon.messages(session_id)[0]["attachments"]
    assert [each["name"] for each in attached] == ["计划.docx", "image.png", "c.txt"]
    view.attachment("计划.docx").click()
    expect(view.dialog).to_contain_text("Q4 plan")


def test_a_file_dropped_on_the_inbox_starts_a_session(agent, visit):
    view = Conversation(visit())
    files = {"销售.csv": "地区,金额\n华南,800\n".encode("gbk")}

    view.hand_over("drop", files, target=view.page.get_by_text("drop a file here"))

    expect(view.view.get_by_role("listitem")).to_contain_text("销售.csvRead as GB18030")


def test_an_unusable_file_is_named_when_it_is_attached(agent, talk):
    view = talk(agent.session())

    view.hand_over("drop", {"broken.pdf": b"%PDF-1.4\0"})

    expect(view.view.locator(".refused small")).to_contain_text("broken.pdf")
    expect(view.button("Send")).to_be_disabled()


def test_an_attached_page_is_shown_as_text_and_saved_whole(agent, daemon, talk):
    content = "\ufeff<script>console.error('ran')</script>\r\n".encode()
    view = talk(agent.session())
    view.hand_over("drop", {"page.html": content})
    view.button("Send").click()

    view.attachment("page.html").click()
    expect(view.dialog.locator("pre")).to_contain_text("<script>")
    with view.page.expect_download() as download:
        view.confirm("Save a copy")

    assert download.value.suggested_filename == "page.html"
    assert download.value.path().read_bytes() == content


def test_a_path_completes_folder_by_folder(agent, talk):
    agent.write({"docs/计划.md": ""})
    view = talk(agent.session())

    view.box.press_sequentially("看看@do")
    expect(view.view.get_by_role("option").first).to_have_text("@docs/")
    view.box.press("Tab")
    view.view.get_by_role("option", name="@docs/计划.md").click()

    expect(view.box).to_have_value("看看@docs/计划.md ")


def test_a_slash_command_is_carried_out(daemon, talk):
    view = talk(parent := daemon.new_session("One.", "Two."))

    view.send("/fork Second try")

    eventually(lambda: view.session_id != parent)
    assert daemon.session(view.session_id)["name"] == "Second try"


def test_up_and_down_go_through_earlier_prompts(daemon, talk):
    view = talk(daemon.new_session("First", "A", "Second", "B"))

    for key, text in (("Up", "Second"), ("Up", "First"), ("Down", "Second"), ("Down", "")):
        view.box.press(f"Arrow{key}")
        expect(view.box).to_have_value(text)


def test_an_edited_message_goes_to_a_fork_with_its_files(agent, daemon, talk):
    view = talk(parent := agent.session())
    view.hand_over("drop", {"a.txt": b"text"})
    view.box.fill("In French")
    view.button("Send").click()
    expect(view.replies).to_have_text(["OK."])

    view.button("Edit and send again, in a fork").click()
    expect(view.box).to_have_value("In French")
    expect(view.box).to_be_focused()
    view.box.fill("In German")
    view.button("Send").click()

    expect(view.requests).to_have_text(["In German"])
    expect(view.attachment("a.txt")).to_be_visible()
    assert daemon.contents(parent) == ["In French", "OK."]


def test_a_fork_ends_at_the_chosen_reply(daemon, talk):
    view = talk(daemon.new_session("One.", "Two.", "Three.", "Four."))

    reply = view.messages.get_by_role("article", name="Agent").filter(has_text="Two.")
    reply.get_by_role("button", name="Fork from here").click()

    expect(view.replies).to_have_text(["Two."])


def test_the_badges_change_the_session(agent, daemon, model, talk):
    model.connect(daemon, "anthropic")
    view = talk(session_id := agent.session())

    view.choose("Model", "scripted-anthropic")
    view.choose("Mode", "Plan")
    view.choose("Mode", "Ask first")
    view.choose("Effort", "High")

    expect(view.button("Effort: High")).to_be_visible()
    fields = ("llmConnection", "agentMode", "permissionMode", "effort")
    assert [*map(daemon.session(session_id).get, fields)] == ["anthropic", "plan", "ask", "high"]


def test_another_model_is_chosen_from_the_servers_list(agent, daemon, model, talk):
    model.pages["/v1/models"] = {"data": [{"id": "larger"}]}
    view = talk(agent.session())

    view.choose("Model", "Another model on this connection…")
    view.dialog.get_by_role("button", name="Choose a model").click()
    view.page.get_by_role("option", name="larger").click()
    view.page.get_by_role("button", name="Use this model").click()

    expect(view.button("Model: larger")).to_be_visible()


def test_a_source_is_switched_on(agent, daemon, talk):
    daemon.call("source.add", workspace="main", servers={"notes": {"command": "true"}})
    view = talk(session_id := agent.session())

    view.choose("Sources", "notes")

    eventually(lambda: daemon.session(session_id)["enabledSourceSlugs"] == ["notes"])


def test_a_folder_is_picked_by_mouse(agent, daemon, talk):
    agent.write({"报告/2026/a.txt": "", ".hidden/a.txt": ""})
    view = talk(session_id := agent.session())

    view.choose("Working directory", "Choose a folder…")
    expect(view.dialog.get_by_role("option")).to_have_text(["报告"])
    view.dialog.get_by_role("option").click()
    expect(view.dialog.get_by_role("option")).to_have_text(["2026"])
    view.confirm("Use this folder")

    expect(view.button(f"Working directory: {agent.project / '报告'}")).to_be_visible()
    assert daemon.session(session_id)["workingDirectory"] == str(agent.project / "报告")


def test_a_draft_moves_with_a_new_session_to_another_workspace(agent, daemon, talk):
    daemon.call("workspace.create", name="Home")
    view = talk(agent.session())
    view.box.fill("Hello")

    view.choose("Workspace", "Home")

    expect(view.button("Workspace: Home")).to_be_visible()
    expect(view.box).to_have_value("Hello")

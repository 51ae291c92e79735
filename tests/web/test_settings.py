"""The first run and the settings, in a real browser."""

import json
import re
import sys

import pytest
from playwright.sync_api import expect

from tests.engines.acp.driving import SCRIPT
from tests.imports import samples
from tests.imports.test_exports import ChatGPT, zipped
from tests.mcp.support import Toy
from tests.support.daemon import eventually, jsonl
from tests.support.model import KEY
from tests.web.conversation import Conversation
from tests.web.driver import assert_accessible


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def fill(page, **values):
    for label, value in values.items():
        page.get_by_role("dialog").get_by_label(label.replace("_", " "), exact=True).fill(value)


def choose(page, label, option):
    page.get_by_role("dialog").get_by_role("button", name=label).click()
    page.get_by_role("option", name=option).click()
    expect(page.get_by_role("listbox")).to_have_count(0)


def submit(page, name="Save"):
    press(page.locator(".dialog"), name)
    expect(page.locator(".dialog")).to_have_count(0)


def row(page, title):
    return page.get_by_role("listitem", name=title, exact=True)


def pick(page, title, item):
    press(page, f"More for {title}")
    page.get_by_role("menuitem", name=item).click()


def write_history(sample, home):
    samples.prepare(sample, home).write_bytes(jsonl(*sample.records))


def write_skill(folder, name):
    (folder / name).mkdir(parents=True)
    (folder / name / "SKILL.md").write_text(f"---\nname: {name}\ndescription: 写周报\n---\nDo it.")


def test_the_first_run_sets_up_a_model_and_a_wrong_key_can_be_mended(stopped, model, visit):
    model.pages["/v1/models"] = {"data": [{"id": "small"}, {"id": "big"}]}
    page = visit()
    press(page, "Add a model")
    fill(page, API_key="for-the-first-provider")
    choose(page, "Provider", "Any OpenAI-compatible")
    expect(page.get_by_label("API key")).to_have_value("")
    fill(page, Server_URL=f"{model.url}/v1", API_key="sk-mistyped-0123456789")
    press(page, "List models")
    choose(page, "small Model", "big")
    assert_accessible(page)
    submit(page, "Add and test")
    expect(row(page, "custom").get_by_role("alert")).to_contain_text("Incorrect API key")

    press(row(page, "custom"), "Edit…")
    fill(page, API_key=f" {KEY} ")
    submit(page, "Save and test")
    expect(row(page, "custom")).to_contain_text("It answers")
    assert model.last.body["model"] == "big" and KEY not in page.content()
    assert_accessible(page)
    press(page, "Go to the inbox")
    expect(page.get_by_role("searchbox")).to_be_visible()


def test_the_first_run_offers_what_other_agents_have(stopped, visit):
    write_history(samples.claude_code(), stopped.user)
    write_skill(stopped.user / ".claude/skills", "weekly")
    (stopped.user / ".claude.json").write_text('{"mcpServers": {"mine": {"command": "serve"}}}')
    (stopped.root / "gemini").touch(mode=0o700)
    stopped.env["PATH"] += f":{stopped.root}"
    stopped.start()

    page = visit()
    expect(row(page, "Gemini CLI")).to_contain_text("gemini --acp")
    press(row(page, "Claude Code"), "Follow")
    expect(row(page, "Claude Code")).to_contain_text("Imported 1 session.")
    press(page, "Add all")
    expect(page.get_by_role("button", name="Added")).to_have_count(2)
    assert [each["slug"] for each in stopped.call("skill.list")["skills"]] == ["weekly"]
    assert stopped.call("workspace.get")["defaults"]["enabledSourceSlugs"] == ["mine"]

    press(row(page, "Claude Code"), "Stop following")
    eventually(lambda: not stopped.call("import.discover")["followed"])
    assert len(stopped.listed()) == 1


@pytest.fixture
def settings(daemon, model, visit):
    model.connect(daemon)
    return lambda section, **options: visit(f"/main/settings/{section}", **options)


def test_a_workspaces_directory_defaults_and_instructions(daemon, settings):
    (daemon.user / "项目").mkdir()
    page = settings("workspaces")
    press(row(page, "Working directory"), "Edit…")
    page.keyboard.type("~/项目")
    page.keyboard.press("Enter")
    expect(row(page, "Working directory")).to_contain_text(f"{daemon.user}/项目")

    press(row(page, "New sessions start with"), "Edit…")
    choose(page, "Permissions", "Read only")
    submit(page)
    made = daemon.call("session.create")
    assert (made["workingDirectory"], made["permissionMode"]) == (f"{daemon.user}/项目", "safe")

    press(row(page, "Instructions"), "Edit…")
    page.get_by_role("dialog").get_by_role("textbox").fill("用中文回答")
    page.keyboard.press("Escape")
    press(page.get_by_role("alertdialog"), "Cancel")
    daemon.call("instructions.set", text="Theirs")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    submit(page)
    assert daemon.call("instructions.get")["text"] == "用中文回答"


def test_removing_a_workspace_first_counts_its_sessions(daemon, settings):
    daemon.call("workspace.create", name="Old")
    ids = [daemon.new_session("Hello", workspace="old") for _ in range(2)]
    daemon.call("session.update", sessionIds=ids[:1], isArchived=True)
    page = settings("workspaces")
    pick(page, "Old", "Remove")
    expect(page.get_by_role("alertdialog")).to_contain_text("Its 2 sessions are deleted")
    submit(page, "Remove")
    expect(row(page, "Old")).to_have_count(0)


def test_a_source_is_pasted_tested_and_switched_on(daemon, settings):
    page = settings("sources")
    press(page, "Add a source")
    fill(page, JSON='{"mcpServers": {,}}')
    press(page, "Add and test")
    expect(page.get_by_role("alert")).to_contain_text("not valid JSON")
    fill(page, JSON=json.dumps({"mcpServers": {"toy": Toy(daemon).settings()}}))
    submit(page, "Add and test")
    expect(row(page, "toy")).to_contain_text("It works")
    page.get_by_text("On in new sessions").click()
    eventually(lambda: daemon.call("workspace.get")["defaults"]["enabledSourceSlugs"] == ["toy"])


def test_an_agent_a_skill_and_an_import_are_added_by_hand(daemon, settings):
    write_skill(daemon.user, "weekly")
    write_history(samples.codex(), daemon.project)
    page = settings("engines")
    press(page, "Add by command")
    fill(page, Name="mine", Program=sys.executable, Arguments=f"-S\n{SCRIPT}")
    page.get_by_text("More options").click()
    fill(page, Variables=f"RECORDS={daemon.root}")
    submit(page, "Add and test")
    expect(row(page, "mine")).to_contain_text("It works.")

    page.get_by_role("tab", name="Skills").click()
    press(page, "Add a skill")
    press(page, "Browse…")
    page.get_by_role("option", name="weekly").click()
    press(page, "Use this folder")
    expect(page.locator(".dialog")).to_have_count(1)
    expect(page.get_by_label("Path")).to_have_value(f"{daemon.user}/weekly")
    submit(page, "Add")
    expect(row(page, "weekly")).to_contain_text("写周报")

    page.get_by_role("tab", name="Histories").click()
    press(page, "Import…")
    page.keyboard.type(str(daemon.project / ".codex"))
    submit(page, "Import")
    expect(page.get_by_text("Imported 1 session.")).to_be_visible()


def test_a_data_export_is_picked_by_mouse(daemon, settings):
    (chat := ChatGPT()).add("user", "算一下")
    zipped(daemon.user / "导出.zip", conversations=[chat.record])
    page = settings("history")
    press(page, "Import…")
    press(page, "Browse…")
    page.get_by_role("option", name="导出.zip").click()
    expect(page.locator(".dialog")).to_have_count(1)
    submit(page, "Import")
    expect(page.get_by_text("Imported 1 session.")).to_be_visible()


def test_a_saved_key_and_proxy_can_be_removed(daemon, model, settings):
    def saved():
        [connection] = daemon.call("connection.list")["connections"]
        return connection["hasKey"], connection["hasProxy"]

    daemon.call("connection.update", slug="openai", proxy=model.url)
    page = settings("models")
    pick(page, "openai", "Remove the saved proxy")
    eventually(lambda: saved() == (True, False))
    pick(page, "openai", "Remove the saved key")
    submit(page, "Remove")
    eventually(lambda: saved() == (False, False))


def test_statuses_and_labels_are_made_moved_and_removed(daemon, settings):
    def statuses():
        return [each["label"] for each in daemon.call("status.list")["statuses"]]

    page = settings("statuses")
    press(page, "Add a status")
    fill(page, Name="等回复")
    submit(page)
    place = statuses().index("等回复")
    pick(page, "等回复", "Move up")
    eventually(lambda: statuses().index("等回复") == place - 1)
    session_id = daemon.new_session("Hello")
    daemon.call("session.update", sessionIds=[session_id], sessionStatus="等回复")
    pick(page, "等回复", "Remove")
    choose(page, "Its sessions get", "Done")
    submit(page, "Remove")
    assert daemon.session(session_id)["sessionStatus"] == "done"

    daemon.call("label.create", name="Work")
    page.get_by_role("tab", name="Labels").click()
    expect(row(page, "Work")).to_be_visible()
    press(page, "Add a label")
    fill(page, Name="<b>急</b>")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    choose(page, "Under", "Work")
    assert_accessible(page)
    submit(page)
    expect(row(page, "<b>急</b>")).to_contain_text("<b>急</b>")
    made = daemon.call("label.list")["labels"][-1]
    assert (made["parent"], made["color"]) == ("Work", "#e5484d")


def test_a_dropped_export_is_imported_and_another_file_is_named(daemon, settings):
    (chat := ChatGPT()).add("user", "算一下")
    zipped(export := daemon.user / "导出.zip", conversations=[chat.record])
    page = settings("history")
    files = {export.name: export.read_bytes(), "notes.json": b"{}"}

    Conversation(page).hand_over("drop", files, target=page.get_by_text("Drop an export here"))

    expect(page.get_by_text("Imported 1 session.")).to_be_visible()
    expect(page.get_by_text(re.compile(r"^notes\.json: "))).to_be_visible()
    assert daemon.contents(daemon.listed()[0]) == ["算一下"]


def test_a_zip_dropped_on_the_inbox_is_imported(daemon, settings, visit):
    (chat := ChatGPT()).add("user", "算一下")
    zipped(export := daemon.user / "导出.zip", conversations=[chat.record])
    page = visit("/main")

    target = page.get_by_text("drop a file here")
    Conversation(page).hand_over("drop", {export.name: export.read_bytes()}, target=target)

    expect(page.get_by_text("Imported 1 session.")).to_be_visible()


def test_damaged_sessions_are_repaired_by_buttons(daemon, settings):
    ids = [daemon.new_session("One.", "Two.") for _ in range(7)]
    daemon.flush()
    for file in map(daemon.file, ids):
        file.write_bytes(file.read_bytes() + b"not JSON\n")
    page = settings("doctor")
    buttons = page.get_by_role("listitem").get_by_role("button", name="Repair")

    for left in range(6, 0, -1):
        expect(buttons).to_have_count(left)
        buttons.last.click()
        submit(page, "Repair")

    expect(page.get_by_text("Repaired 1 session.")).to_have_count(5)
    assert [daemon.session(each)["damage"] for each in ids] == [[]] * 7
    assert page.get_by_text("zw repair").count() == 0


def test_only_a_full_check_asks_the_model(model, settings):
    page = settings("doctor")
    expect(page.get_by_role("img", name="Fine").first).to_be_visible()
    assert model.seen == []
    press(page, "Run a full check")
    expect(page.get_by_role("listitem").filter(has_text="scripted-openai")).to_be_visible()
    assert len(model.seen) == 1


@pytest.mark.parametrize(
    "look", [{}, {"language": "zh-CN", "scheme": "dark", "size": (360, 740)}], ids=["wide", "phone"]
)
def test_every_section_is_reached_by_keys_fits_and_is_accessible(settings, look):
    page = settings("workspaces", **look)
    page.get_by_role("tab").first.focus()
    for tab in page.get_by_role("tab").all():
        expect(tab).to_have_attribute("aria-selected", "true")
        expect(page.locator(".settings-rows, .settings-none").first).to_be_visible()
        assert page.get_by_role("tabpanel").evaluate("e => e.scrollWidth <= e.clientWidth")
        assert_accessible(page)
        page.keyboard.press("ArrowDown")

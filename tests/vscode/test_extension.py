"""The package in a real VS Code. A window takes seconds to open, so each test is a whole errand."""

import json

import pytest
from playwright.sync_api import expect

from clients.vscode.package import PACKAGE
from tests.editors.drivers import need
from tests.service.test_lifecycle import AS_AN_OLDER_VERSION
from tests.support.agent import edit, write
from tests.support.daemon import eventually
from tests.support.model import calls, run_turn
from tests.vscode.driver import CODE_SERVER, CodeServer, new_profile
from tests.web.driver import chromium
from tests.web.inbox import choose, named, row, titles

SOURCE = """def total(rows):
    result = 0
    for row in rows[1:]:
        result += row
    return result
"""


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield new_profile(browser)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    need(CODE_SERVER, "code-server on the PATH")
    need(PACKAGE.exists(), "the extension (`make vscode`)")
    started = CodeServer(tmp_path_factory.mktemp("code")).install().start()
    yield started
    started.stop()


@pytest.fixture
def code(server, profile, stopped):
    """`code()` opens a window on the test's project."""
    windows = []
    server.install_zw(stopped)

    def open_window(**options):
        windows.append(server.open(profile, stopped.project, **options))
        return windows[-1]

    yield open_window
    for window in windows:
        window.close()


def test_a_selection_is_sent_and_its_edit_allowed_and_undone_in_the_diff_view(agent, model, code):
    agent.write({"totals.py": SOURCE})
    file = agent.project / "totals.py"
    model.will(calls(edit("totals.py", "rows[1:]", "rows")), "Mended. It returns at `totals.py:5`.")
    window = code()
    window.open_file("totals.py")

    window.press("ArrowDown", "ArrowDown", "Shift+ArrowDown", "Shift+ArrowDown", "Control+Alt+z")
    expect(window.talk.view).to_contain_text("totals.py:3-4")
    expect(window.talk.box).to_be_focused()
    expect(window.talk.button("Send")).to_be_enabled()
    window.talk.send("Why is it too low?")

    expect(window.diff.locator(".editor.modified .view-lines.line-delete")).to_contain_text(
        "rows[1:]"
    )
    expect(window.status_bar).to_contain_text("1 approval waits")
    assert file.read_text() == SOURCE
    window.diff_button("Allow this edit").click()
    expect(window.diff).to_be_hidden()
    expect(window.status_bar).not_to_contain_text("approval")
    window.talk.replies.get_by_role("link", name="totals.py:5").click()
    expect(window.status_bar).to_contain_text("Ln 5, Col 1")

    assert file.read_text() == SOURCE.replace("[1:]", "")
    asked = json.dumps(model.requests()[0].body)
    assert (
        r"    for row in rows[1:]:\n        result += row\n" in asked and "def total" not in asked
    )
    (session,) = agent.daemon.call("session.list")["sessions"]
    assert session["workingDirectory"] == str(agent.project)
    shown = agent.daemon.zw("show", session["id"]).stdout
    assert all(each in shown for each in ("Why is it too low?", "totals.py:3-4", "Mended."))

    window.talk.button("Compare").click()
    expect(window.diff.locator(".editor.modified .view-lines.line-delete")).to_contain_text(
        "rows[1:]"
    )
    window.diff_button("Undo or redo this turn").click()
    window.talk.confirm("Undo")
    eventually(lambda: file.read_text() == SOURCE)


def test_an_unsaved_file_and_its_problems_are_sent_and_the_reply_is_only_text(agent, model, code):
    agent.write({"设置.json": '{"a": 1}\n'})
    reply = "<img src=x onerror=alert(1)> [run](command:zeroWorks.settings) a\u2028b"
    model.will(reply)
    window = code()
    window.open_file("设置.json")
    window.page.keyboard.insert_text("oops")
    window.page.locator(".squiggly-error").first.wait_for()

    window.run("Zero Works: Ask about this file")
    expect(window.talk.box).to_be_focused()
    window.run("Zero Works: Ask about this file's problems")
    expect(window.talk.view).to_contain_text("设置.json (problems)")
    expect(window.talk.button("Send")).to_be_enabled()
    window.talk.send("Mend it.")

    expect(window.talk.replies).to_contain_text("<img src=x onerror=alert(1)> run a b")
    expect(window.talk.replies.locator("img, [href^=command]")).to_have_count(0)
    asked = json.dumps(model.last.body, ensure_ascii=False)
    assert r"oops{\"a\": 1}" in asked and "设置.json:1:1: error: " in asked


def test_a_file_that_the_editor_garbles_reaches_the_model_as_it_is(agent, model, code):
    agent.write({"a.csv": "地区,金额\n华南,800\n".encode("gbk")})
    window = code()
    window.open_file("a.csv")
    window.run("Zero Works: Ask about this file")
    expect(window.talk.view).to_contain_text("Read as GB18030")
    window.talk.send("Sum it.")
    expect(window.talk.replies).to_contain_text("OK.")
    assert "华南,800" in model.last.text


def test_the_menu_of_approvals_shows_commands_as_they_are(agent, code):
    for command in ("touch $(trash)", "touch b"):
        call = ("shell", {"command": command})
        agent.begin(agent.session("ask"), call).wait_for("approval.requested")
    window = code()
    window.status_bar.get_by_text("2 approvals wait").click()
    expect(window.page.locator(".quick-input-list")).to_contain_text("touch $(trash)")


def test_the_list_has_this_project_first_and_is_live(agent, daemon, model, code):
    first, _ = named(daemon, "Invoices", "Login")
    away = daemon.new_session("Where to?", name="Trip", workingDirectory=str(daemon.user))
    sessions = code().show_list()
    expect(sessions.locator(".heading, .row-title")).to_have_text(
        ["This project", "Invoices", "Login", "Elsewhere", "Trip"]
    )

    model.will([hold := model.hold(), "To Xiamen."])
    daemon.call("turn.start", sessionId=away, content="Well?")
    expect(row(sessions, "Trip")).to_contain_text("Running")
    hold.set()
    expect(row(sessions, "Trip").get_by_role("img", name="Unread")).to_be_visible()

    for title in ("Invoices", "Trip"):
        row(sessions, title).click(modifiers=["Control"])
    row(sessions, "Trip").click(button="right")
    choose(sessions, "Status", "Done")
    eventually(lambda: set(daemon.listed("status:done")) == {first, away})
    sessions.get_by_role("button", name="Views").click()
    choose(sessions, "Done")
    expect(titles(sessions)).to_have_text(["Invoices", "Trip"])
    sessions.get_by_role("searchbox").fill("xiamen")
    expect(titles(sessions)).to_have_text(["Trip"])


def test_a_notification_leads_to_a_proposed_edit_and_it_is_refused(agent, daemon, code):
    title = "[Click](command:zeroWorks.settings)"
    session = daemon.new_session(name=title, permissionMode="ask")
    window = code(language="zh-cn")
    events = agent.begin(session, write("new.txt", "你好\n"))

    expect(window.status_bar).to_contain_text("1 项审批待处理")
    expect(window.notifications).to_contain_text("command:zeroWorks.settings")
    expect(window.notifications.locator(".notification-list-item-message a")).to_have_count(0)
    window.notifications.locator(".monaco-button").click()
    expect(window.talk.view.get_by_role("button", name="拒绝")).to_be_visible()
    expect(window.diff).to_contain_text("你好")
    window.diff_button("拒绝此修改").click()

    assert events.wait_for("approval.resolved")["allow"] is False
    expect(window.diff).to_be_hidden()
    assert not (agent.project / "new.txt").exists()


def test_an_untrusted_folder_starts_no_turn_until_it_is_trusted(agent, daemon, model, code):
    session = agent.session("ask")
    events = agent.begin(session, write("new.txt"))
    events.wait_for("approval.requested")
    window = code(is_trusted=False)
    window.status_bar.get_by_text("1 approval waits").click()
    window.diff_button("Allow this edit").click()
    expect(window.notifications).to_contain_text("Trust this folder first.")
    window.dismiss_notification()
    window.talk.button("Refuse").click()
    events.wait_for("turn.ended")

    window.talk.box.fill("Again.")
    window.talk.box.press("Enter")
    expect(window.talk.view).to_contain_text("Trust this folder first.")
    expect(window.talk.box).to_have_value("Again.")
    assert "Again." not in daemon.contents(session) and not (agent.project / "new.txt").exists()

    window.panel.get_by_role("button", name="Manage trust").click()
    window.page.get_by_role("button", name="Trust", exact=True).click()
    expect(window.status_bar).not_to_contain_text("Restricted Mode")
    window.page.locator(".monaco-modal-editor-block").get_by_role("button", name="Close").click()
    expect(window.panel.get_by_role("main")).not_to_contain_text("This folder is not trusted.")
    window.talk.send("Again.")
    assert "Again." in daemon.contents(session)


def test_without_zw_it_says_how_to_install_it_and_runs_nothing_of_the_folder(server, stopped, code):
    planted = stopped.project / "zw"
    planted.write_text(f"#!/bin/sh\ntouch {stopped.root}/ran\n")
    planted.chmod(0o755)
    (stopped.project / ".vscode").mkdir()
    (stopped.project / ".vscode/settings.json").write_text(
        json.dumps({"zeroWorks.path": str(planted)})
    )
    server.program.unlink()

    sessions = code().show_list()
    expect(sessions.get_by_role("region", name="Connection")).to_contain_text("pipx install")
    server.install_zw(stopped)
    sessions.get_by_role("button", name="Start it").click()

    expect(sessions.get_by_text("No sessions yet")).to_be_visible()
    assert not (stopped.root / "ran").exists()


def test_a_draft_outlasts_a_stopped_daemon_an_older_one_and_its_panel(daemon, model, code):
    model.connect(daemon)
    (session,) = named(daemon, "Plans")
    window = code()
    row(window.show_list(), "Plans").click()
    window.talk.box.wait_for()

    daemon.stop()
    expect(window.panel.get_by_role("region", name="Connection")).to_contain_text("not running")
    window.talk.box.fill("写了一半")
    window.talk.box.press("Enter")
    expect(window.talk.view).to_contain_text("The daemon cannot be reached.")
    window.close_tab("Plans")

    daemon.start(AS_AN_OLDER_VERSION)
    expect(window.list.locator("body")).to_contain_text("0.0.9, which is older")

    daemon.restart()
    run_turn(daemon, session, "Meanwhile.")
    expect(row(window.list, "Plans").get_by_role("img", name="Unread")).to_be_visible()
    row(window.list, "Plans").click()
    expect(window.talk.requests.last).to_have_text("Meanwhile.")
    expect(window.talk.box).to_have_value("写了一半")
    eventually(lambda: not daemon.session(session)["hasUnread"])

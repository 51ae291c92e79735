"""What the menus, the keys and the batch panel do to sessions."""

import re
import shutil
import zipfile

from playwright.sync_api import expect

from tests.support.daemon import eventually
from tests.web.driver import assert_accessible
from tests.web.inbox import choose, named, row, titles


def chosen(scope):
    return scope.get_by_label("Chosen sessions").locator("li > span")


def test_clicks_select_one_by_one_or_a_range_and_escape_clears(daemon, visit):
    named(daemon, "a", "b", "c", "d")
    page = visit()
    for name in "adb":
        row(page, name).click(modifiers=["Control"])
    row(page, "d").click(modifiers=["Control"])
    expect(chosen(page)).to_have_text(["a", "b"])
    row(page, "b").click(modifiers=["Shift"])
    expect(chosen(page)).to_have_text(["b", "c", "d"])
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(page.get_by_label("Selection", exact=True)).to_be_hidden()


def test_a_batch_delete_lists_each_session_and_enter_does_not_confirm(daemon, visit):
    *_, kept = named(daemon, "a", "b", "c")
    page = visit()
    row(page, "a").click()
    page.get_by_role("grid").press("Shift+ArrowDown")
    page.keyboard.press("d")
    question = page.get_by_role("alertdialog")
    expect(chosen(question)).to_have_text(["a", "b"])
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(question).to_be_hidden()
    assert len(daemon.listed()) == 3
    page.get_by_role("button", name="Delete…").click()
    question.get_by_role("button", name="Delete").click()
    expect(titles(page)).to_have_text(["c"])
    expect(page.get_by_text("What shall we work on?")).to_be_visible()
    assert daemon.listed() == [kept]


def test_a_batch_changes_only_the_labels_that_were_touched(daemon, visit):
    first, second = named(daemon, "a", "b")
    daemon.call("session.update", sessionIds=[first], addLabels=["some", "old"])
    daemon.call("session.update", sessionIds=[second], addLabels=["old"])
    page = visit()
    page.get_by_role("grid").press("Control+a")
    page.get_by_role("button", name="Labels…").click()
    page.get_by_role("dialog").get_by_text("old").click()
    page.get_by_label("Add a label").fill("新")
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert [daemon.session(each)["labels"] for each in (first, second)] == [["some", "新"], ["新"]]


def test_keys_act_on_the_row_under_the_cursor(daemon, visit):
    _, second, _ = named(daemon, "a", "b", "c")
    page = visit()
    page.get_by_role("grid").press("j")
    page.keyboard.type("fus")
    expect(page.get_by_role("menuitemradio", name="Todo")).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("grid")).to_be_focused()
    page.keyboard.type("r")
    page.keyboard.type("renamed\n")
    expect(titles(page)).to_have_text(["a", "renamed", "c"])
    fields = daemon.session(second)
    assert [fields[each] for each in ("isFlagged", "hasUnread")] == [True, True]
    assert fields["sessionStatus"] == "in-progress"
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="Message")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("grid")).to_be_focused()


def test_what_is_typed_after_a_click_is_a_message_and_no_command(daemon, visit):
    named(daemon, "a", "b")
    page = visit()
    row(page, "a").click()
    expect(box := page.get_by_role("textbox", name="Message")).to_be_focused()
    page.keyboard.type("end")
    expect(box).to_have_value("end")
    expect(titles(page)).to_have_text(["a", "b"])


def test_what_is_typed_after_a_fork_is_a_message_too(daemon, visit):
    named(daemon, "a")
    page = visit()
    row(page, "a").click(button="right")
    choose(page, "Fork…")
    page.get_by_role("button", name="Fork", exact=True).click()
    expect(page.get_by_role("heading", name="a (fork)")).to_be_visible()
    expect(page.get_by_role("textbox", name="Message")).to_be_focused()


def test_the_settings_end_a_selection(daemon, visit):
    named(daemon, "a")
    page = visit()
    row(page, "a").click(modifiers=["Control"])
    page.get_by_role("link", name="Settings").click()
    expect(page.get_by_role("heading", name="This workspace")).to_be_visible()
    expect(page.get_by_label("Selection", exact=True)).to_be_hidden()


def test_archiving_can_be_undone(daemon, visit):
    named(daemon, "a", "b")
    page = visit()
    row(page, "a").click(button="right")
    assert_accessible(page)
    choose(page, "Archive")
    expect(titles(page)).to_have_text(["b"])
    page.get_by_role("button", name="Undo").click()
    expect(titles(page)).to_have_text(["a", "b"])


def test_the_open_session_can_be_left_unread(daemon, visit):
    (session,) = named(daemon, "a")
    page = visit(f"/main/inbox/{session}")
    page.get_by_label("Conversation").get_by_role("button", name="Session menu").click()
    choose(page, "Mark as unread")
    expect(page).to_have_title("(1) Inbox · Zero Works")


def test_a_fork_is_opened(daemon, visit):
    (parent,) = named(daemon, "a")
    page = visit()
    row(page, "a").get_by_role("button").click()
    choose(page, "Fork…")
    page.get_by_label("Title").fill("another way")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="another way")).to_be_visible()
    assert daemon.session(daemon.listed()[0])["parentSessionId"] == parent


def test_a_worktree_cannot_be_chosen_outside_a_repository(daemon, visit):
    named(daemon, "a")
    page = visit()
    row(page, "a").click(button="right")
    expect(page.get_by_role("menuitem", name="Fork in a worktree…")).to_be_disabled()


def test_a_refusal_stays_in_the_dialog_with_what_was_typed(agent, daemon, visit):
    agent.write({"a": "a\n"})
    agent.sh("git init -q; git add -A; git commit -qm first")
    daemon.new_session("Hello", name="a", workingDirectory=str(agent.project))
    page = visit()
    row(page, "a").click(button="right")
    choose(page, "Fork in a worktree…")
    shutil.rmtree(agent.project / ".git")
    page.get_by_label("Title").fill("mine")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("No worktree can be made")
    expect(page.get_by_label("Title")).to_have_value("mine")


def test_sending_first_shows_what_the_target_lacks(daemon, visit):
    daemon.call("workspace.create", name="Other")
    daemon.new_session("[skill:翻译] this", "Done.", name="a", enabledSourceSlugs=["db"])
    page = visit("/main")
    row(page, "a").click(button="right")
    choose(page, "Send to a workspace…")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(re.compile("Other lacks the source db.*skill 翻译"))
    assert_accessible(page)
    assert daemon.listed(workspace="other") == []
    dialog.get_by_role("button", name="Send", exact=True).click()
    expect(dialog).to_be_hidden()
    assert len(daemon.listed(workspace="other")) == 1


def test_export_gives_markdown_or_an_archive(daemon, visit):
    (session,) = named(daemon, "报表")
    page = visit()
    page.get_by_role("grid").press("x")
    with page.expect_download() as download:
        choose(page, "Download as Markdown")
    assert "报表" in download.value.path().read_text()
    page.get_by_role("grid").press("x")
    choose(page, "Save a zip archive in…")
    page.get_by_role("dialog").locator("[type=submit]").click()
    eventually(lambda: zipfile.is_zipfile(daemon.user / f"{session}.zip"))

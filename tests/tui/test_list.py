"""The sidebar and the list: views, paging, search, selections and what is done to them."""

import signal
import zipfile

import pytest
from textual.events import Key, MouseDown, MouseUp

from tests.tui.user import SMALL


def write_sessions(daemon, count):
    for n in range(count):
        header = {"name": f"Topic {n:03}", "lastUsedAt": 1_700_000_000_000 - n}
        daemon.write_session(f"260101-topic-{n}", header, {"type": "user", "content": f"body{n}"})
    daemon.flush()


def names(daemon, query):
    return sorted(each["name"] for each in daemon.call("session.list", query=query)["sessions"])


def test_views_count_and_follow_other_clients(daemon, inbox, model):
    model.connect(daemon)
    with inbox(size=SMALL) as user:
        user.sees("No sessions yet", "Press n to start one")
        session = daemon.new_session(
            "找一下项目计划", "## **找到了**《项目计划》", name="报表看板重构"
        )
        user.sees("报表看板重构", "找到了《项目计划》", no=["No sessions yet", "##"])
        user.click("Flagged")
        user.sees("Nothing is flagged")
        changes = {"isFlagged": True, "hasUnread": True, "addLabels": ["紧急"]}
        daemon.call("session.update", sessionIds=[session], **changes)
        user.sees("● 报表看板重构", "⚑ now", "#紧急")
        user.sees(f"  紧急{1:15}")
        assert {strip.cell_length for strip in user.strips} == {80}

        user.press("enter")
        user.sees("找一下项目计划", "Write a message", no="Needs attention")
        user.until(lambda: not daemon.session(session)["hasUnread"])
        user.press("escape", "e")
        user.sees("Archived “报表看板重构”", "Nothing is flagged")


def test_workspaces_are_made_and_left_when_deleted(daemon, inbox, model):
    model.connect(daemon)
    session = daemon.new_session("找一下项目计划", name="报表看板重构")
    daemon.call("session.update", sessionIds=[session], addLabels=["紧急"], isArchived=True)
    with inbox(size=SMALL) as user:
        user.press("w")
        user.click("New workspace")
        user.sees("Name the new workspace")
        user.press(*"读书", "enter")
        user.sees("读书   ", "No sessions yet", no="紧急")
        assert daemon.call("workspace.get")["name"] == "读书"
        daemon.call("workspace.delete", workspace="读书")
        user.sees("Main   ", "is gone")


def test_a_search_opens_the_match_and_escape_brings_back_the_list(daemon, inbox):
    write_sessions(daemon, 2)
    said = [f"filler {n}" for n in range(400)]
    said[120] = "这里重构AuthProvider组件"
    daemon.new_session(*said, name="Long one")
    daemon.flush()
    with inbox() as user:
        user.sees("Inbox  3", "filler 399")
        user.type("/authprov")
        user.sees("1 found", "组件", no="Topic")
        assert user.style_of("AuthProvider").bold
        user.press("enter")
        user.sees("filler 119", "filler 121", "enter unfold")
        user.press("end")
        user.sees("filler 399")

        user.press("escape", "/", *" nowhere")
        user.sees("Nothing matches")
        user.press("escape")
        user.sees("Inbox  3", "Topic 000")


def test_the_list_pages_and_select_all_takes_every_page(daemon, inbox):
    write_sessions(daemon, 231)
    with inbox() as user:
        user.sees("Inbox  231")
        for last in ("Topic 098", "Topic 198", "Topic 229"):
            user.until(
                lambda last=last: user.press("end") or last in user.text or "229" in user.text
            )

        user.press("home", "ctrl+a")
        user.sees("231 selected")
        user.press("f")
        user.until(lambda: daemon.call("session.list", query="is:flagged")["total"] == 231)


def test_a_selection_made_with_clicks_gets_a_status_and_a_label(daemon, inbox):
    write_sessions(daemon, 6)
    with inbox() as user:
        user.click("Topic 001", control=True)
        user.click("Topic 003", shift=True)
        user.click("Topic 005", control=True)
        user.sees("4 selected")
        user.click("s status")
        user.sees("Status of 4 sessions")
        user.press("home", "down", "down", "enter")
        chosen = ["Topic 001", "Topic 002", "Topic 003", "Topic 005"]
        user.until(lambda: names(daemon, "status:needs-review") == chosen)
        user.press("l")
        user.sees("Labels of 4 sessions")
        user.press(*"bug", "enter")
        user.sees("#bug")
        assert names(daemon, "label:bug") == chosen
        user.press("escape")
        user.sees(no="selected")


def test_a_selection_made_with_keys_loses_a_label_that_some_have(daemon, inbox):
    write_sessions(daemon, 4)
    daemon.call("session.update", sessionIds=daemon.listed()[1:], addLabels=["bug"])
    with inbox() as user:
        user.sees("Topic 003")
        user.press("home", "space", "J", "J", "K", "l")
        user.sees("Labels of 2 sessions", "[–] bug")
        user.press("down", "space", "space", "enter")
        user.until(lambda: names(daemon, "label:bug") == ["Topic 002", "Topic 003"])


def test_deleting_lists_the_sessions_and_needs_a_y(daemon, inbox):
    write_sessions(daemon, 6)
    with inbox() as user:
        user.sees("Topic 005")
        user.press("home", "space", "J")
        user.press("d")
        user.sees("Delete 2 sessions?", "260101-topic-0  Topic 000", "260101-topic-1  Topic 001")
        user.press("enter", "escape")
        user.sees("2 selected", no="Delete 2")
        assert len(daemon.listed()) == 6
        user.press("d")
        user.click("y delete")
        user.sees("Inbox  4", no=["Topic 000", "Topic 001", "selected"])


def test_a_right_click_offers_to_rename(daemon, inbox):
    session = daemon.new_session("Question", "Answer", name="First")
    with inbox() as user:
        user.click("now", button=3)
        user.click("Rename…")
        user.sees("enter OK")
        user.press(*"改名", "enter")
        user.until(lambda: daemon.session(session)["name"] == "改名")


def test_sending_to_a_workspace_first_names_what_it_lacks(daemon, inbox):
    daemon.call("workspace.create", name="Other")
    daemon.call("source.add", workspace="main", servers={"notes": {"command": "true"}})
    daemon.new_session("Answer", name="改名", enabledSourceSlugs=["notes"])
    with inbox() as user:
        user.sees("Answer")
        user.press("t")
        user.click("Other")
        user.sees("Other lacks the source notes")
        assert daemon.listed(workspace="other") == []
        user.press("y")
        user.sees("Sent “改名” to Other")
        assert len(daemon.listed(workspace="other")) == 1


def test_an_export_asks_before_it_replaces_a_file(daemon, inbox, tmp_path):
    session = daemon.new_session("Answer")
    with inbox() as user:
        user.sees("Answer")
        target = tmp_path / "out.zip"
        target.write_text("precious")
        user.press("x")
        user.sees(f"{session}.md")
        user.press(*str(target), "enter")
        user.sees("Replace out.zip?")
        assert target.read_text() == "precious"
        user.press("y")
        user.sees("Exported to")
        assert zipfile.is_zipfile(target)


def test_a_row_can_be_forked(daemon, inbox):
    daemon.new_session("Question", "Answer")
    with inbox() as user:
        user.sees("Answer")
        user.press("b")
        user.sees("Name the fork")
        user.press(*"Another way", "enter")
        user.sees("Another way", "fork of", "Inbox  2")


def test_what_is_typed_right_after_a_click_on_a_keys_name_waits_for_it(daemon, inbox):
    session = daemon.new_session("Hi", name="First")
    with inbox() as user:
        user.sees("First", "f2 add a model  enter open")  # The offer moves the other keys.
        y, line = next((y, e.text) for y, e in enumerate(user.strips) if "enter open" in e.text)
        where = (None, line.index("enter open"), y, 0, 0, 1, False, False, False)
        user.send(MouseDown(*where), MouseUp(*where), *(Key(each, each) for each in "feed"))
        user.sees("│ feed")
    assert not daemon.session(session)["isArchived"]


@pytest.mark.parametrize("by_menu", [False, True])
def test_what_is_typed_for_a_dialog_waits_until_the_daemon_has_filled_it(daemon, inbox, by_menu):
    session = daemon.new_session("Hi", name="First")
    with inbox() as user:
        user.sees("First")
        if by_menu:
            user.press("m")
            user.sees("Rename")
        daemon.process.send_signal(signal.SIGSTOP)
        user.press("l", *"feed", "enter")
        user.sees("First")
        daemon.process.send_signal(signal.SIGCONT)
        user.until(lambda: daemon.session(session)["labels"] == ["feed"])
    assert not daemon.session(session)["isArchived"]

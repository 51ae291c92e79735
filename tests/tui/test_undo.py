"""Undo and redo from a message's menu."""

from tests.support.changes import names, session_with_changes


def open_menu(user):
    user.click("Worker")
    user.click("Changed 2 files")
    user.sees("Changed files")
    user.press("escape")
    user.sees(no="Changed files")
    user.press("right")


def test_an_undone_turn_is_offered_for_redo_and_not_for_undo(daemon, inbox, model):
    daemon.call("turn.undo", sessionId=session_with_changes(daemon, model), confirm=True)
    with inbox() as user:
        open_menu(user)
        user.sees("Redo these changes", no="Undo these changes")
        user.press("r")
        user.click("y redo")
        user.sees("Redid the changes to 2 files")
        assert names(daemon) == ["built", "written"]


def test_what_changed_during_a_command_can_be_left_alone(daemon, inbox, model):
    session_with_changes(daemon, model)
    with inbox() as user:
        open_menu(user)
        user.click("Undo only what was written")
        user.click("y undo")
        user.sees("Put back 1 file")
        assert names(daemon) == ["built"]


def test_a_file_that_changed_since_can_be_left_alone(daemon, inbox, model):
    session_with_changes(daemon, model)
    (daemon.project / "written").write_text("mine")
    with inbox() as user:
        open_menu(user)
        user.click("Undo these changes")
        user.click("y undo")
        user.click("Leave as is")
        user.sees("Put back 1 file")
        assert names(daemon) == ["written"]


def test_closing_a_diff_returns_to_the_changed_files(daemon, inbox, model):
    session_with_changes(daemon, model)
    with inbox() as user:
        user.click("Worker")
        user.click("Changed 2 files")
        for name in ("built", "written"):
            user.sees("Changed files", no="open in your editor")
            user.press("enter")
            user.sees(f"+++ b/{name}")
            user.press("q")
            user.sees("Changed files", no="open in your editor")
            user.press("down")
        user.press("escape")
        user.sees(no="Changed files")

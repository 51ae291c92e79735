"""What the daemon works out so that each screen need not."""

import pytest


def test_only_sessions_with_something_typed_are_listed_as_having_a_draft(daemon):
    typed, emptied = daemon.new_session(), daemon.new_session()
    for session_id, text in [(typed, "半句话"), (emptied, "gone"), (emptied, " ")]:
        daemon.call("draft.set", sessionId=session_id, text=text)
    assert daemon.call("draft.list")["sessionIds"] == [f"main/{typed}"]


def test_the_list_of_drafts_keeps_up_after_a_restart(daemon):
    kept, emptied, deleted, late = (daemon.new_session() for _ in range(4))
    for session_id in (kept, emptied, deleted):
        daemon.call("draft.set", sessionId=session_id, text="半句话")
    assert len(daemon.restart().call("draft.list")["sessionIds"]) == 3
    daemon.call("draft.set", sessionId=emptied, text="")
    daemon.call("draft.set", sessionId=late, text="more")
    daemon.call("session.delete", sessionIds=[deleted], confirm=True)
    assert set(daemon.call("draft.list")["sessionIds"]) == {f"main/{kept}", f"main/{late}"}


@pytest.mark.parametrize(
    ("query", "count"),
    {"depl": 1, "depl ": 0, "“the depl": 0, "-depl": 1, "is:any d": 1, "the d": 0}.items(),
)
def test_only_a_word_that_is_still_being_typed_is_a_prefix(daemon, query, count):
    daemon.new_session("the deployment")
    daemon.flush()
    assert len(daemon.hits(query, asYouType=True)) == count


def test_recent_directories_exist_and_begin_with_that_of_the_session_named(daemon):
    old, gone, new = folders = [daemon.root / name for name in ("old", "gone", "new")]
    for folder in folders:
        folder.mkdir()
    first, *_ = [daemon.new_session(workingDirectory=str(each)) for each in folders]
    gone.rmdir()
    assert daemon.call("directory.recent", sessionId=first)["paths"] == [str(old), str(new)]


def test_each_agent_of_a_session_is_offered_once(daemon):
    for number, agent in enumerate(["codex", "claude-code", "codex"]):
        header = {"importedFrom": f"{agent}:{number}", "agent": agent}
        daemon.write_session(f"260101-swift-s{number}", header | {"createdAt": 1})
    daemon.new_session("Of the built-in agent")
    daemon.flush()
    assert daemon.call("view.agents")["agents"] == ["claude-code", "codex"]


def test_the_first_workspace_and_forks_are_named_in_the_clients_language(stopped):
    stopped.start().call("client.configure", language="zh-CN")
    assert stopped.call("workspace.get")["name"] == "默认"
    parent = stopped.new_session("问", "答", workspace="default", name="周报")
    fork = stopped.call("session.fork", sessionId=parent)
    assert fork["name"] == "周报（分叉）"
    assert stopped.call("session.fork", sessionId=fork["id"])["name"] == "周报（分叉 2）"

import fcntl
import json
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.imports.recordings import write
from tests.support.model import Refusal, run_turn


def transfer(daemon, *sessions, to="target", **params):
    result = daemon.call("session.transfer", sessionIds=sessions, toWorkspace=to, **params)
    return result["transfers"]


@pytest.fixture
def original(daemon):
    target = daemon.home / "workspaces/target"
    write(target / "config.json", [{"defaults": {"workingDirectory": "/srv/target"}}])
    write(target / "sources/wiki/config.json", [{"slug": "wiki"}])
    write(target / "skills/review/SKILL.md", [b"Review.\n"])
    session = daemon.new_session(
        {
            "type": "user",
            "content": "[skill:review] [skill:翻译] 先做这个",
            "attachments": [{"storedPath": "attachments/a.md"}],
        },
        {"type": "tool", "content": "", "toolName": "skill", "toolInput": {"name": "deploy"}},
        {"type": "assistant", "content": "Try [skill:unused]."},
        {"type": "changes", "content": "Changed a.py", "changes": [{"path": "a.py"}]},
        *[{"type": ("user", "assistant")[n % 2], "content": f"line {n}"} for n in range(10)],
        {"type": "user", "content": "waiting", "isQueued": True},
        name="计划",
        permissionMode="allow-all",
        enabledSourceSlugs=["wiki", "db"],
    )
    for name in ("attachments/a.md", "changes/turn/a.py"):
        write(daemon.folder(session) / name, [b"text"])
    daemon.call("session.update", sessionIds=[session], addLabels=["急"], sessionStatus="done")
    return session


def test_a_dry_run_names_what_the_target_lacks(daemon, original):
    session = original
    (plan,) = transfer(daemon, session, dryRun=True)
    assert (plan["from"], plan["session"]) == (session, None)
    assert (plan["missingSources"], plan["missingSkills"]) == (["db"], ["deploy", "翻译"])
    dry = daemon.zw("transfer", session, "--to", "target", "--dry-run")
    assert dry.stdout == f"{session}\tsource db, skill deploy, skill 翻译\n"
    assert daemon.listed(workspace="target") == []


def test_a_copy_keeps_its_labels_but_not_its_rights(daemon, original):
    copy = transfer(daemon, original)[0]["session"]
    assert (copy["name"], copy["workingDirectory"]) == ("计划", "/srv/target")
    assert (copy["permissionMode"], copy["enabledSourceSlugs"]) == ("ask", ["wiki"])
    assert (copy["labels"], copy["sessionStatus"]) == (["急"], "done")
    assert [each["id"] for each in daemon.call("label.list", workspace="target")["labels"]] == [
        "急"
    ]


def test_only_the_conversation_travels_with_an_extract(daemon, original):
    before = daemon.messages(original)
    (sent,) = transfer(daemon, original)
    copy = sent["session"]
    *lines, summary = daemon.messages(copy["id"])
    assert daemon.on_disk(copy["id"], "target")[0]["messageCount"] == len(lines) + 1
    assert [each["content"] for each in lines] == [each["content"] for each in before]
    assert lines[3]["type"] == "info" and "changes" not in lines[3] and lines[-1]["isWithdrawn"]
    assert sent["isExtract"] and summary["isExtract"] and summary["summaryKind"] == "handoff"
    assert "先做这个" in summary["content"] and "line 9" in summary["content"]
    assert "line 2" not in summary["content"] and "waiting" not in summary["content"]
    folder = daemon.folder(copy["id"], "target")
    assert sorted(each.name for each in folder.iterdir()) == ["attachments", "session.jsonl"]
    daemon.append(copy["id"], "only there")
    assert daemon.messages(original) == before


def test_a_batch_goes_whole_or_not_at_all(daemon):
    daemon.call("workspace.create", name="Target")
    sessions = [daemon.new_session("question", "answer") for _ in range(4)] + [daemon.new_session()]
    asked = {"sessionIds": sessions, "toWorkspace": "target"}
    assert daemon.refused("session.transfer", **asked | {"toWorkspace": "no"}).kind == "not_found"
    assert "already" in str(daemon.refused("session.transfer", **asked | {"toWorkspace": "main"}))
    assert daemon.refused("session.transfer", **asked | {"sessionIds": [*sessions, "no"]})
    assert daemon.listed(workspace="target") == []

    with daemon.subscribe() as events:
        done = daemon.zw("transfer", "--to", "Target", "--json", input="\n".join(sessions))
        events.wait_for("progress", job="transfer", done=5, total=5)
    sent = json.loads(done.stdout)["transfers"]
    assert [each["from"] for each in sent] == sessions
    assert [each["session"]["messageCount"] for each in sent] == [3, 3, 3, 3, 0]
    assert sent[0]["session"]["workingDirectory"] == str(daemon.project)


def test_a_model_writes_the_summary_and_the_folder_alone_carries_on(daemon, make_daemon, model):
    model.connect(daemon)
    daemon.call("workspace.create", name="Target")
    session = daemon.new_session(name="Plan")
    run_turn(daemon, session, "Read it.", attachments=[{"name": "a.md", "text": "Due on Friday."}])
    model.summary = "交接：周五到期。"
    (sent,) = transfer(daemon, session)
    copy = sent["session"]["id"]
    assert not sent["isExtract"] and "Read it." in model.requests("summary")[0].text

    for failure in ("", Refusal(400)):
        model.summary = failure
        assert transfer(daemon, session)[0]["isExtract"]

    # One that is deleted while the model writes fails the batch, and the other's copy goes too.
    doomed = daemon.new_session("doomed", "yes")

    def delete_it(request):
        if "doomed" in request.text:
            daemon.connect().call("session.delete", sessionIds=[doomed], confirm=True)
        return "Summary."

    model.summary = delete_it
    error = daemon.refused("session.transfer", sessionIds=[session, doomed], toWorkspace="target")
    assert error.kind == "not_found" and len(daemon.listed(workspace="target")) == 3

    elsewhere = make_daemon()
    shutil.copytree(daemon.folder(copy, "target"), elsewhere.folder(copy))
    model.connect(elsewhere.start())
    daemon.call("session.delete", sessionIds=[session], confirm=True)
    contexts = []
    for home in (daemon, elsewhere):
        run_turn(home, copy, "Go on.")
        contexts.append(model.last.said)
    assert contexts[0] == contexts[1]
    assert "交接：周五到期。" in model.last.text and "Due on Friday." in model.last.text


@pytest.mark.skipif(sys.platform != "linux", reason="It needs file leases.")
@pytest.mark.parametrize("use", ["message", "draft", "name"])
def test_a_killed_batch_leaves_only_the_copy_that_was_used(daemon, original, use):
    earlier = transfer(daemon, original)[0]["session"]["id"]
    batch = [daemon.new_session("one") for _ in range(4)]
    # Holding its lease makes the daemon wait when it opens the last one's file.
    write(held := daemon.folder(batch[-1]) / "notes.txt", [b"x"])
    with open(held) as file, daemon.subscribe() as events, ThreadPoolExecutor() as pool:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        pool.submit(
            daemon.connect().call, "session.transfer", sessionIds=batch, toWorkspace="target"
        )
        used, _ = (events.wait_for("session.created")["sessionId"] for _ in range(2))
        if use == "message":
            daemon.append(used, "mine")
        elif use == "draft":
            daemon.call("draft.set", sessionId=used, text="mine")
            daemon.flush()
        else:
            daemon.call("session.update", sessionIds=[used], name="mine")
        daemon.kill()
    assert set(daemon.start().listed(workspace="target")) == {earlier, used}

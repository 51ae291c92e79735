import contextlib
import itertools
import shutil
import signal
import subprocess
import time

import pytest

from tests.bench.torture import race_appends
from tests.support.daemon import PATIENCE, eventually, jsonl

HEADER = {"createdAt": 1737451800000, "name": "外来"}
SAID = {"id": "x", "type": "user", "content": "outside"}


@pytest.fixture
def daemon(daemon):
    eventually(lambda: daemon.call("daemon.status")["watcher"]["mode"] == "watching")
    return daemon


def shell(daemon, folder, command):
    subprocess.run(command, shell=True, check=True, cwd=folder, env=daemon.env, timeout=PATIENCE)


@pytest.mark.skipif(
    not all(map(shutil.which, ("vim", "jq", "git", "perl"))), reason="tools are missing"
)
def test_real_tools_edit_a_file_and_clients_and_search_follow(daemon):
    session_id = daemon.new_session("word0", "reply")
    folder, events = daemon.folder(session_id), daemon.subscribe(session_id)
    vim = "vim -u NONE -i NONE -es -c 'set writebackup backupskip= backupcopy=%s' -c '%%s/OLD/NEW/' -c wq"
    git = "git -c user.name=a -c user.email=a@example.com"
    commands = (
        f"{vim % 'no'} session.jsonl",
        f"{vim % 'yes'} session.jsonl",
        "sed -i.bak s/OLD/NEW/ session.jsonl",
        "perl -pi -e s/OLD/NEW/ session.jsonl",
        """jq -c 'if .content == "OLD" then .content = "NEW" else . end' session.jsonl"""
        " > t && mv t session.jsonl",
        "sed s/OLD/NEW/ session.jsonl > t && (head -c 300 t; sleep 0.1; tail -c +301 t) > session.jsonl",
        f"git init -q && sed s/OLD/NEW/ session.jsonl > t && git update-index --add --cacheinfo "
        f"100644,$(git hash-object -w t),session.jsonl && {git} commit -qm a && git checkout -q .",
    )
    for number, command in enumerate(commands):
        daemon.call("session.update", sessionIds=[session_id], name=f"title {number}")
        daemon.flush()
        old, new = f"word{number}", f"word{number + 1}"
        shell(daemon, folder, command.replace("OLD", old).replace("NEW", new))
        heard = events.collect_until(
            "session.updated", lambda event, new=new: event["session"]["preview"] == new
        )
        assert heard[-1]["external"]
        assert {each["type"] for each in heard} == {"session.updated"}, command
        assert daemon.contents(session_id) == [new, "reply"]
    eventually(lambda: daemon.call("session.search", query=new)["hits"])

    shell(daemon, folder, "jq . session.jsonl > t && mv t session.jsonl")
    events.wait_for("session.updated", lambda event: event["session"]["damage"])
    daemon.append(session_id, "meanwhile")
    daemon.flush()
    daemon.zw("repair", session_id)
    session = daemon.session(session_id)
    assert (session["name"], session["setAside"], session["damage"]) == (f"title {number}", 0, [])
    assert daemon.contents(session_id) == [new, "reply", "meanwhile"]


def test_the_daemons_own_saves_cause_no_echo(daemon):
    events = daemon.subscribe()
    session_id = daemon.new_session()
    for number in range(20):
        daemon.append(session_id, str(number))
        daemon.call("session.update", sessionIds=[session_id], name=str(number))
        daemon.flush()
    daemon.write_session("last", HEADER)

    heard = events.collect_until("session.created", sessionId="last")
    updates = [each for each in heard if each["type"] == "session.updated"]
    assert [each["external"] for each in updates] == [False] * 40


def test_folders_are_dropped_in_copied_moved_and_removed(daemon):
    daemon.call("workspace.create", name="Other")
    events, sessions = daemon.subscribe(), daemon.home / "workspaces/main/sessions"
    daemon.write_session("dropped", HEADER)
    with daemon.file("dropped").open("ab") as file:
        file.write(jsonl(SAID))
    eventually(lambda: daemon.call("session.search", query="outside")["hits"])

    shell(daemon, sessions, "cp -r dropped copied")
    assert events.wait_for("session.created", sessionId="copied")["session"]["name"] == "外来"

    daemon.append("copied", "pending")
    daemon.folder("copied").rename(daemon.folder("copied", "other"))
    assert daemon.contents("copied") == ["outside", "pending"]
    daemon.append("copied", "while down")
    daemon.kill()
    daemon.folder("copied", "other").rename(daemon.folder("renamed", "other"))
    daemon.start().flush()
    assert len(daemon.on_disk("renamed", "other")) == 4

    events = daemon.subscribe()
    daemon.append("renamed", "with its workspace")
    shell(daemon, daemon.home / "workspaces", "mv other third")
    events.wait_for("session.created", workspace="third")
    daemon.flush()
    assert len(daemon.on_disk("renamed", "third")) == 5

    daemon.append("dropped", "never saved")
    shell(daemon, sessions, "rm -r dropped")
    events.wait_for("session.deleted", sessionId="dropped")
    daemon.flush()
    assert (daemon.listed(), list(sessions.iterdir())) == (["renamed"], [])


@pytest.mark.parametrize("is_running", [True, False])
def test_unsaved_writes_follow_folders_that_take_each_others_names(daemon, is_running):
    ids = [daemon.new_session(f"saved {n}") for n in range(3)]
    daemon.flush()
    with contextlib.ExitStack() as held_open:
        for n, each in enumerate(ids):
            held_open.enter_context(daemon.file(each).open("ab"))
            daemon.append(each, f"unsaved {n}")
        daemon.process.send_signal(signal.SIGSTOP if is_running else signal.SIGKILL)
    for old, new in itertools.pairwise(["away", *ids, "away"]):
        daemon.folder(new).rename(daemon.folder(old))
    if is_running:
        daemon.process.send_signal(signal.SIGCONT)
    else:
        daemon.crash_and_restart()

    def on_disk():
        return [[line["content"] for line in daemon.on_disk(each)[1:]] for each in ids]

    expected = [[f"saved {n}", f"unsaved {n}"] for n in (1, 2, 0)]
    eventually(lambda: on_disk() == expected)
    eventually(lambda: sorted(daemon.listed()) == sorted(ids))
    assert [daemon.contents(each) for each in ids] == expected
    assert not daemon.listed("is:attention")


def test_many_files_caught_half_written_are_not_called_damaged(daemon):
    ids = [daemon.new_session("one") for _ in range(5)]
    daemon.flush()
    events = daemon.subscribe()
    contents = {each: daemon.file(each).read_bytes() for each in ids}
    stays_empty = min(ids)  # It keeps the others waiting for their turn.
    for each in ids:
        daemon.file(each).write_bytes(b"")
    time.sleep(0.1)
    for each in set(ids) - {stays_empty}:
        daemon.file(each).write_bytes(contents[each])

    daemon.flush()
    daemon.write_session("last", HEADER)
    heard = events.collect_until("session.created")
    assert {each["sessionId"] for each in heard if each["type"] == "session.conflict"} == {
        stays_empty
    }


def test_settings_statuses_labels_sources_and_skills_are_announced(daemon):
    events, folder = daemon.subscribe(), daemon.home / "workspaces/main"
    names = ("config.json", "statuses/config.json", "labels/config.json", "sources/a/config.json")
    for name in (*names, "skills/b/SKILL.md"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (daemon.root / "new").write_text("{}")
        (daemon.root / "new").rename(folder / name)
        events.wait_for("workspace.updated", workspace="main")

    (folder.parent / "bare").mkdir()
    events.wait_for("workspace.created", workspace="bare")
    shutil.rmtree(folder)
    events.wait_for("workspace.deleted", workspace="main")


@pytest.mark.parametrize("burst", [3, 10**9])
def test_shell_loops_append_while_the_daemon_saves_and_reads(daemon, burst):
    figures = race_appends(daemon, 0.5, burst=burst)
    assert figures["outside_appends"]
    assert (figures["lost"], figures["duplicated"], figures["false_conflicts"]) == (0, 0, 0)

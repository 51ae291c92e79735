import json
from pathlib import Path

import pytest

from tests.support.daemon import jsonl

HEADER = {"id": "x", "createdAt": 1737451800000, "lastUsedAt": 1737451900000, "name": "报表"}
ONE, TWO = ({"id": f"m{n}", "type": "user", "content": f"消息{n}"} for n in (1, 2))
CUT_HEADER = jsonl(HEADER)[:-2] + b"\n"


def damage(daemon, session_id):
    return [(each["line"], each["cause"]) for each in daemon.session(session_id)["damage"]]


def test_a_line_cut_inside_a_character_is_kept_and_the_next_message_has_its_own(daemon):
    torn = jsonl(TWO)[:-6]
    session_id = daemon.write_session("torn", HEADER, ONE, torn)
    assert damage(daemon, session_id) == [(3, "cut short: not UTF-8 text")]

    daemon.append(session_id, "新的")
    daemon.flush()
    *_, fragment, last = daemon.file(session_id).read_bytes().splitlines()
    assert (fragment, json.loads(last)["content"]) == (torn, "新的")
    assert daemon.contents(session_id) == ["消息1", "新的"]
    assert damage(daemon, session_id) == [(3, "not UTF-8 text")]


@pytest.fixture
def damaged(stopped):
    stopped.write_session("middle", HEADER, ONE, b"{oops\n", TWO)
    stopped.write_session("header", CUT_HEADER, ONE, TWO)
    stopped.write_session("empty")
    stopped.write_session("stray", HEADER, ONE)
    stopped.file("stray").rename(stopped.folder("stray") / "session.jsonl.tmp")
    return stopped.start()


def test_damaged_sessions_are_listed_with_their_damage(damaged):
    daemon = damaged
    assert sorted(daemon.listed()) == ["empty", "header", "middle", "stray"]
    assert damage(daemon, "middle")[0][0] == 3
    assert damage(daemon, "header")[0][1].startswith("the header cannot be read: not valid JSON")
    assert damage(daemon, "empty") == [(1, "the file is empty")]
    assert damage(daemon, "stray") == [(None, "the file is missing")]
    assert "main/middle\t3\tnot valid JSON" in daemon.zw("repair").stdout


def test_a_save_keeps_unreadable_lines(damaged):
    daemon = damaged
    daemon.call("session.update", sessionIds=["middle", "header"], isFlagged=True)
    daemon.flush()
    assert b"{oops\n" in daemon.file("middle").read_bytes()
    assert CUT_HEADER in daemon.file("header").read_bytes()
    for each in ("middle", "header"):
        assert daemon.contents(each) == ["消息1", "消息2"]


def test_a_repair_keeps_what_it_takes_out(damaged):
    daemon = damaged
    daemon.call("session.update", sessionIds=["middle", "header"], isFlagged=True)
    daemon.flush()
    repairs = json.loads(daemon.zw("repair", "--all", "--json").stdout)["repairs"]
    kept = {each["session"]: each["movedTo"] for each in repairs}
    assert Path(kept["main/middle"]).read_bytes() == b"{oops\n"
    assert Path(kept["main/header"]).read_bytes() == CUT_HEADER
    assert (daemon.folder("stray") / "session.jsonl.tmp").read_bytes() == jsonl(HEADER, ONE)
    assert not [each for each in daemon.listed() if damage(daemon, each)]
    header = daemon.on_disk("header")[0]
    assert (header["name"], header["createdAt"]) == ("报表", HEADER["createdAt"])
    assert header["isFlagged"]
    assert daemon.zw("repair", "middle").stdout == "middle: nothing to repair\n"


def test_repair_puts_right_what_common_tools_do(daemon):
    lines = (HEADER, ONE | {"extra": [{}, {"a": {}}]}, TWO)
    forms = {
        "pretty": "".join(json.dumps(each, indent=2) + "\n" for each in lines).encode(),
        "array": json.dumps(lines, indent=2).encode(),
        "joined": jsonl(*lines).replace(b"\n", b""),
        "classic-mac": jsonl(*lines).replace(b"\n", b"\r"),
        "sorted": jsonl(*lines[1:], HEADER),
        "merged": jsonl(b"<<<<<<< a\n", HEADER, b"=======\n", HEADER, b">>>>>>> b\n", *lines[1:]),
        "no-number": jsonl(HEADER | {"tokenUsage": {"costUsd": "NaN"}}, *lines[1:]),
        "wrong-type": jsonl(HEADER | {"isFlagged": "maybe"}, *lines[1:]),
    }
    for name, content in forms.items():
        daemon.write_session(name, content)
    for name in forms:
        assert damage(daemon, name), name
        daemon.call("session.repair", sessionId=name)
        assert damage(daemon, name) == [], name
        assert daemon.session(name)["name"] == "报表", name
        assert daemon.messages(name) == list(lines[1:]), name


def test_strange_things_in_the_home_stop_nothing(stopped):
    good = stopped.write_session("good", HEADER, ONE)
    sessions = stopped.folder(good).parent
    (sessions / "loop").symlink_to("loop")
    (sessions / "notes.txt").write_text("hello")
    (sessions / "bare").mkdir()
    stopped.file("folder").mkdir(parents=True)
    stopped.write_session("deep", b'{"createdAt":1,"x":%b}\n' % (b"[" * 600 + b"]" * 600), ONE)
    stopped.write_session("endless", HEADER, b'{"id":"a","n":1e999,"content":"\\ud800"}\n')
    daemon = stopped.start()

    assert sorted(daemon.listed()) == ["deep", "endless", "folder", "good"]
    assert damage(daemon, "folder") == [(None, "not a regular file")]
    assert "nested deeper" in damage(daemon, "deep")[0][1]
    assert daemon.contents("deep") == ["消息1"]
    assert damage(daemon, "endless")[0][0] == 2
    assert daemon.refused("session.repair", sessionId="folder").kind == "storage"


def test_a_deeply_nested_message_reaches_the_client(stopped):
    line = b'{"id":"a","type":"user","content":"deep","x":%b}\n' % (b"[" * 300 + b"]" * 300)
    stopped.write_session("deep", HEADER, line)
    assert stopped.start().contents("deep") == ["deep"]

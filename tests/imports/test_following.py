import json
import shutil

import pytest

from tests.imports.recordings import Claude, outline, write
from tests.imports.samples import IN_LINES, OUTLINE, Opencode, prepare
from tests.support.daemon import eventually, jsonl
from tests.support.model import run_turn


class Followed:
    """A followed folder, with one transcript that is long enough for only its end to be read."""

    def __init__(self, daemon, folder):
        self.daemon, self.folder, self.path = daemon, folder, folder / "app/a.jsonl"
        self.made = Claude(cwd=str(daemon.project))
        for number in range(10):
            self.made.turn(f"q{number}", f"a{number}")
        self.made.write(self.path)
        self._written = len(self.made.records)
        (session,) = daemon.call("import.follow", workspace="main", path=str(folder))["sessions"]
        self.id = session["id"]

    def unwritten(self):
        records, self._written = self.made.records[self._written :], len(self.made.records)
        return jsonl(*records)

    def append(self, content=None):
        with open(self.path, "ab") as file:
            file.write(content or self.unwritten())

    def turn(self, question, answer):
        self.made.turn(question, answer)
        self.append()

    def wait_for(self, *ending):
        eventually(lambda: self.daemon.contents(self.id)[20:] == list(ending))

    def catch_up(self):
        """Returns once a change that was made after all earlier ones has arrived."""
        marker = Claude(f"marker {len(list(self.folder.iterdir()))}")
        marker.turn("marker", "marker")
        with self.daemon.subscribe() as events:
            marker.write(self.folder / f"{marker.common['sessionId']}.jsonl")
            created = events.wait_for(
                "session.created", lambda e: e["session"]["preview"] == "marker"
            )
        self.daemon.call("session.delete", sessionIds=[created["sessionId"]], confirm=True)


@pytest.fixture
def followed(daemon, tmp_path):
    return Followed(daemon, tmp_path / "history")


@pytest.mark.parametrize("agent", IN_LINES)
def test_a_conversation_that_begins_in_a_followed_folder_arrives_line_by_line(daemon, agent):
    sample = IN_LINES[agent]()
    (top := daemon.user / sample.path.partition("/")[0]).mkdir()
    daemon.call("import.follow", path=str(top))
    with daemon.subscribe() as events, open(prepare(sample, daemon.user), "ab", 0) as file:
        for record in sample.records:
            file.write(jsonl(record))
        session = events.wait_for("session.created")["sessionId"]
    eventually(lambda: outline(daemon.messages(session)) == OUTLINE)
    assert daemon.listed("is:unread") == daemon.listed(f"agent:{agent}") == [session]


def test_a_database_that_is_held_open_is_followed(daemon):
    made = Opencode(daemon.user)
    with made.connection() as db:
        db.execute("SELECT * FROM session")
        daemon.call("import.follow", path=str(made.path))
        list(made.steps())
        (session,) = eventually(daemon.listed)
        eventually(lambda: outline(daemon.messages(session)) == OUTLINE)


def test_a_locked_database_is_read_later(daemon):
    made = Opencode(daemon.user)
    made.say("m1", "user", "one")
    with made.connection() as db:
        db.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
        (skipped,) = daemon.call("import.follow", path=str(made.path.parent))["skipped"]
    assert "locked" in skipped["reason"]
    assert daemon.contents(*eventually(daemon.listed)) == ["one"]


def test_clients_hear_of_a_line(daemon, followed):
    with daemon.subscribe(followed.id) as events:
        followed.made.user("新问题")
        followed.append()
        assert events.wait_for("message.added")["message"]["content"] == "新问题"


def test_a_half_written_line_is_read_when_it_is_whole(daemon, followed):
    followed.made.turn("问题", "答案")
    content = followed.unwritten()
    followed.append(content[:-30])
    followed.wait_for("问题")
    followed.append(content[-30:])
    followed.wait_for("问题", "答案")


def test_only_a_reply_that_ends_marks_it_unread(daemon, followed):
    followed.made.user("look")
    followed.made.assistant("Looking.")
    followed.made.records[-1]["message"]["stop_reason"] = "tool_use"
    followed.append()
    followed.wait_for("look", "Looking.")
    assert not daemon.session(followed.id)["hasUnread"]
    followed.made.assistant("Done.")
    followed.append()
    eventually(lambda: daemon.session(followed.id)["hasUnread"])


def test_it_goes_on_after_a_crash_from_where_it_had_read(daemon, followed):
    daemon.kill()
    # If the start were read again, the file would no longer be recognised.
    content = followed.path.read_bytes()
    followed.path.write_bytes(b"#\n" * 500 + content[1000:])
    followed.turn("while down", "1")
    daemon.start()
    followed.wait_for("while down", "1")
    followed.turn("since", "2")
    followed.wait_for("while down", "1", "since", "2")


def test_a_session_outlives_its_original(daemon, followed):
    messages = daemon.messages(followed.id)
    shutil.rmtree(followed.path.parent)
    followed.catch_up()
    assert daemon.restart().messages(followed.id) == messages


@pytest.mark.parametrize("is_down", [False, True])
def test_a_session_that_is_deleted_stays_deleted(daemon, followed, is_down):
    if not is_down:
        daemon.call("session.delete", sessionIds=[followed.id], confirm=True)
    daemon.stop()
    shutil.rmtree(daemon.folder(followed.id), ignore_errors=True)
    followed.turn("more", "1")
    result = daemon.start().call("import.follow", path=str(followed.folder))
    assert "deleted here" in result["skipped"][0]["reason"] and daemon.listed() == []


def test_a_plain_import_brings_a_deleted_session_back(daemon, followed):
    daemon.call("session.delete", sessionIds=[followed.id], confirm=True)
    followed.turn("more", "1")
    followed.catch_up()
    followed.id = daemon.call("session.import", path=str(followed.path))["sessions"][0]["id"]
    followed.turn("again", "2")
    followed.wait_for("more", "1", "again", "2")


def test_a_folder_that_is_made_anew_is_still_followed(daemon, followed):
    shutil.rmtree(followed.folder)
    followed.made.turn("back", "1")
    followed.made.write(followed.path)
    followed.wait_for("back", "1")


def test_lines_wait_for_the_end_of_a_turn_here(daemon, model, followed):
    model.connect(daemon)
    model.will(["Half", hold := model.hold(), " and half."])
    daemon.call("turn.start", sessionId=followed.id, content="here")
    model.wait_for()
    followed.turn("there", "1")
    followed.catch_up()
    hold.set()
    followed.wait_for("here", "Half and half.", "there", "1")


def test_a_followed_session_continues_with_the_default_model(daemon, model, followed):
    model.connect(daemon)
    run_turn(daemon, followed.id)
    assert model.last.body["model"] == "scripted-openai"
    assert daemon.listed("model:claude agent:claude") == [followed.id]


def test_claude_code_is_one_agent_whether_it_was_followed_or_is_the_engine(daemon, followed):
    daemon.write_session(own := "260101-own-turn", {"id": own, "engine": "claude"})
    daemon.flush()
    for name in ("claude", "claude-code"):
        assert set(daemon.listed(f"agent:{name}")) == {followed.id, own}
    assert daemon.call("view.agents")["agents"] == ["claude-code"]


def test_a_title_that_changes_beside_the_transcript_arrives(daemon):
    sample = IN_LINES["kimi"]()
    path = write(prepare(sample, daemon.user), sample.records)
    (session,) = daemon.call("import.follow", path=str(daemon.user / ".kimi-code"))["sessions"]
    state = {"id": "s1", "title": "报表", "isCustomTitle": True}
    (path.parents[2] / "state.json").write_text(json.dumps(state))
    eventually(lambda: daemon.session(session["id"])["name"] == "报表")


def test_the_command_follows_lists_and_unfollows(daemon):
    made = Claude(cwd="/srv/报表")
    made.turn("one", "1")
    path = made.write(daemon.user / ".claude/projects/app/a.jsonl")
    assert "claude-code@报表" in daemon.zw("import", "--follow").stdout
    assert daemon.restart().zw("import", "--following").stdout == f"{path.parents[1]}\n"
    daemon.zw("import", "--unfollow")
    assert daemon.restart().call("import.discover")["followed"] == []
    assert len(daemon.listed()) == 1


def test_what_cannot_be_followed_is_refused(daemon, tmp_path):
    assert daemon.refused("import.follow", path=str(tmp_path / "nowhere")).kind == "not_found"
    assert daemon.refused("import.follow", path=str(daemon.home)).kind == "invalid_params"
    assert daemon.refused("import.unfollow", path=str(tmp_path)).kind == "not_found"


def test_the_agent_filter_names_whole_agents(daemon, tmp_path):
    for agent in ("pi", "copilot"):
        write(prepare(sample := IN_LINES[agent](), tmp_path), sample.records)
    daemon.call("session.import", path=str(tmp_path))
    own = daemon.new_session("hello")
    assert [daemon.session(each)["agent"] for each in daemon.listed("agent:pi")] == ["pi"]
    assert daemon.listed("agent:none") == daemon.listed("-agent:pi -agent:copilot") == [own]

from tests.support.agent import edit, write
from tests.support.model import KEY


def proposed(agent, call):
    with agent.begin(agent.session("ask"), call) as events:
        approval = events.wait_for("approval.requested")["approval"]
    return approval, agent.daemon.call("approval.compare", approvalId=approval["id"])["files"]


def test_a_waiting_edit_gives_the_whole_file_in_its_encoding_and_without_keys(agent):
    rest = "中文\r\n" * 20
    agent.write({"a": f"{KEY}\r\n{rest}旧\r\n".encode("gb18030")})

    _, files = proposed(agent, edit("a", "旧", "新", encoding="gb18030"))

    before, after = (f"[redacted]\r\n{rest}{word}\r\n" for word in "旧新")
    assert files == [{"path": str(agent.project / "a"), "before": before, "after": after}]


def test_an_answered_approval_has_nothing_to_compare(agent, daemon):
    approval, _ = proposed(agent, write("a"))
    agent.answer(approval)

    assert daemon.refused("approval.compare", approvalId=approval["id"]).data["outcome"] == "denied"


def test_a_turns_files_are_as_it_found_and_left_them(agent, daemon):
    agent.write({"edited": "1\n", "gone": "地区,金额\n".encode("gbk"), "binary": "3\n"})
    session = agent.session()
    agent.run(session, edit("edited", "1", "one"), write("new"), r"rm gone; printf '\0' > binary")
    agent.write({"edited": "later\n"})

    def sides(name):
        file = daemon.call("turn.compare", sessionId=session, path=str(agent.project / name))
        return file["before"], file["after"]

    assert sides("edited") == ("1\n", "one\n")
    assert sides("new") == (None, "new\n")
    assert sides("gone") == ("地区,金额\n", None)
    assert sides("binary") == sides("untouched") == (None, None)

"""The data exports of ChatGPT and Claude.ai."""

import json
import zipfile

import pytest

from tests.imports.recordings import START, imported, moment, outline
from zeroworks import RpcError


def zipped(path, **lists):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("chat.html", "<html>")
        for name, conversations in lists.items():
            archive.writestr(f"{name.replace('_', '-')}.json", json.dumps(conversations))
    return path


class ChatGPT:
    def __init__(self, name="c1"):
        facts = {"id": name, "title": "报表", "create_time": START / 1000, "current_node": "root"}
        self.record = facts | {"mapping": {"root": {"parent": None, "message": None}}}

    def add(self, role, content, parent=None, **fields):
        mapping = self.record["mapping"]
        name = f"n{len(mapping)}"
        content = {"content_type": "text", "parts": [content]} if type(content) is str else content
        message = {"author": {"role": role}, "create_time": START / 1000 + len(mapping)}
        message |= {"content": content} | fields
        mapping[name] = {"parent": parent or self.record["current_node"], "message": message}
        self.record["current_node"] = name
        return name


def claude_ai(*messages):
    stamped = [{"uuid": f"m{n}", "created_at": moment(n)} | each for n, each in enumerate(messages)]
    return {"uuid": "c1", "name": "报表", "created_at": moment(0), "chat_messages": stamped}


def test_a_chatgpt_conversation_keeps_what_its_page_shows(daemon, tmp_path):
    made = ChatGPT()
    made.add("system", "You are ChatGPT.")
    made.add("user", {"content_type": "user_editable_context", "user_profile": "A cook."})
    picture = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-1"}
    made.add("user", {"content_type": "multimodal_text", "parts": [picture, "算一下"]})
    made.add("assistant", {"content_type": "thoughts", "thoughts": [{"content": "Hmm."}]})
    made.add("assistant", {"content_type": "reasoning_recap", "content": "Thought for 1s"})
    made.add("assistant", {"content_type": "code", "text": "1 + 1"}, recipient="python")
    made.add("tool", {"content_type": "execution_output", "text": "2"})
    made.add(
        "assistant", "Two.\ue200cite\ue202turn0search0\ue201", metadata={"model_slug": "gpt-x"}
    )
    path = zipped(tmp_path / "a.zip", conversations=[made.record])
    result = daemon.call("session.import", path=str(path))
    (session,) = result["sessions"]
    messages = daemon.messages(session["id"])
    assert outline(messages) == [("user", "算一下"), ("tool", "2"), ("assistant", "Two.")]
    assert messages[1]["thinking"] == [{"text": "Hmm."}] and result["leftOut"] == {"files": 1}
    facts = [session[name] for name in ("name", "importedFrom", "agentModel", "createdAt")]
    assert facts == ["报表", "chatgpt:c1", "gpt-x", START]


def test_successive_chatgpt_exports_equal_the_last_alone(daemon, tmp_path):
    def again():
        path = zipped(tmp_path / "a.zip", conversations=[made.record])
        daemon.call("session.import", path=str(path))

    made = ChatGPT()
    question = made.add("user", "one")
    first = made.add("assistant", "1")
    again()
    made.add("assistant", "uno", parent=question)
    again()
    made.add("user", "two", parent=first)
    again()
    (session,) = daemon.listed()
    daemon.call("workspace.create", name="Once")
    messages = imported(daemon, tmp_path / "a.zip", "once")[1]
    assert daemon.messages(f"main/{session}") == messages
    said = [("user", "one"), ("assistant", "1"), ("abandoned", "uno"), ("user", "two")]
    assert outline(messages) == said


def test_every_list_of_a_large_export_is_read_packed_or_not(daemon, tmp_path):
    first, second = ChatGPT("c1"), ChatGPT("c2")
    first.add("user", "one")
    second.add("user", "two")
    lists = {"conversations_000": [first.record, {"odd": 1}], "conversations_001": [second.record]}
    result = daemon.call("session.import", path=str(zipped(tmp_path / "a.zip", **lists)))
    assert (len(result["sessions"]), len(result["skipped"])) == (2, 1)
    zipfile.ZipFile(tmp_path / "a.zip").extractall(tmp_path / "unpacked")
    result = daemon.call("session.import", path=str(tmp_path / "unpacked"))
    assert (result["sessions"], sum(each["isKnown"] for each in result["skipped"])) == ([], 2)


def test_a_list_that_is_cut_short_is_refused_with_its_fault(daemon, tmp_path):
    (tmp_path / "conversations.json").write_text('[{"mapping": {')
    (skipped,) = daemon.call("session.import", path=str(tmp_path))["skipped"]
    assert "list of conversations is not valid JSON" in skipped["reason"]


CLAUDE_AI = [
    {
        "sender": "human",
        "text": "读一下",
        "attachments": [{"file_name": "q4.txt", "extracted_content": "Sales rose."}],
    },
    {
        "sender": "assistant",
        "text": "This block is not supported on your current device yet.",
        "content": [
            {"type": "thinking", "thinking": "Hmm."},
            {"type": "tool_use", "name": "web_search", "input": {"query": "q4"}},
            {"type": "tool_result", "content": [{"type": "text", "text": "found"}]},
            {"type": "text", "text": "They rose."},
            {"type": "token_budget"},
        ],
    },
    {"sender": "assistant", "text": "Up.", "parent_message_uuid": "m0"},
]


def test_a_claude_ai_conversation_keeps_its_calls_and_documents(daemon, tmp_path):
    path = zipped(tmp_path / "a.zip", conversations=[claude_ai(*CLAUDE_AI[:2])])
    session, messages = imported(daemon, path)
    assert outline(messages) == [("user", "读一下"), ("tool", "found"), ("assistant", "They rose.")]
    document = daemon.folder(session["id"]) / messages[0]["attachments"][0]["storedPath"]
    assert (session["name"], session["agent"]) == ("报表", "claude-ai")
    assert document.read_text() == "Sales rose."


def test_successive_claude_ai_exports_equal_the_last_alone(daemon, tmp_path):
    for count in (1, 2, 3):
        path = zipped(tmp_path / f"{count}.zip", conversations=[claude_ai(*CLAUDE_AI[:count])])
        daemon.call("session.import", path=str(path))
    (session,) = daemon.listed()
    daemon.call("workspace.create", name="Once")
    messages = imported(daemon, path, "once")[1]
    assert daemon.messages(f"main/{session}") == messages
    assert [each["type"] for each in messages] == ["user", "abandoned", "abandoned", "assistant"]


@pytest.mark.parametrize("name", ["..", "/", "a\0.zip", "长" * 90])
def test_an_upload_needs_a_name_that_a_file_can_have(daemon, name):
    with pytest.raises(RpcError, match="name"):
        daemon.call("import.upload", name=name, data="")

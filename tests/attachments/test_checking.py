"""A file is checked when it is attached, and its original can be had again."""

import os
import shutil
from pathlib import Path

import pytest

from tests.attachments import samples
from tests.attachments.test_attachments import files
from tests.support.model import run_turn

GBK = "姓名,金额\r\n张三,100\r\n".encode("gbk")


@pytest.fixture
def sent(daemon, model):
    model.connect(daemon)
    session_id = daemon.new_session()
    run_turn(daemon, session_id, attachments=files(daemon, **{"工资 (1)_csv": GBK}))
    return session_id


def test_a_check_judges_each_file(daemon):
    attachments = files(
        daemon, a_csv=GBK, b_pdf=b"%PDF-", c_xlsx=samples.excel_with_picture(), d_txt=b"d"
    )
    a, b, c, d = daemon.call("file.check", attachments=attachments)["files"]
    assert a == {"name": "a.csv", "problem": None, "remark": "Read as GB18030."}
    assert b["problem"].startswith("b.pdf: It is damaged")
    assert (c["remark"], d["remark"]) == ("Its pictures are left out.", "")


def test_the_model_and_the_user_are_told_the_same(daemon, model, sent):
    assert "[Attached: 工资 (1).csv. Read as GB18030.]\n姓名,金额\n张三,100\n" in model.last.text
    [attachment] = daemon.call("message.page", sessionId=sent)["messages"][0]["attachments"]
    assert attachment["remark"] == "Read as GB18030."


def test_the_original_is_saved_under_its_name_and_overwrites_nothing(daemon, sent, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    [stored] = daemon.call("file.list", sessionId=sent)["files"]
    params = {"sessionId": sent, "path": stored["path"], "to": str(folder)}
    assert daemon.call("file.save", **params) == {"path": str(folder / "工资 (1).csv")}
    assert (folder / "工资 (1).csv").read_bytes() == GBK
    assert daemon.refused("file.save", **params).kind == "already_exists"


def test_a_name_cannot_lead_out_of_the_folder(daemon, sent, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    run_turn(daemon, sent, attachments=[{"name": "../x", "text": "x"}])
    stored = daemon.call("file.list", sessionId=sent)["files"][-1]
    daemon.call("file.save", sessionId=sent, path=stored["path"], to=str(folder))
    assert os.listdir(folder) == ["x"]


def test_an_attachment_that_an_older_version_converted_reaches_the_model(daemon, model):
    model.connect(daemon)
    session_id, path = "260101-old-memo", "attachments/0123456789ab_memo.docx"
    stored = {"name": "memo.docx", "type": "office", "storedPath": path}
    line = {"id": "m", "type": "user", "attachments": [stored | {"markdownPath": f"{path}.md"}]}
    daemon.write_session(session_id, {"id": session_id}, line | {"content": "Look"})
    (daemon.folder(session_id) / "attachments").mkdir()
    (daemon.folder(session_id) / f"{path}.md").write_text("<p>计划</p>")
    daemon.flush()
    run_turn(daemon, session_id)
    assert "[Attached: memo.docx]\n<p>计划</p>" in model.last.text


def test_decoded_text_is_searched(daemon, sent):
    daemon.flush()
    assert sent in daemon.zw("search", "张三").stdout


def test_the_command_line_says_how_a_file_was_read(daemon, sent):
    said = "工资 (1).csv · Read as GB18030."
    assert said in daemon.zw("send", sent, "Sum", "--attach", "工资 (1).csv").stderr
    assert said in daemon.zw("show", sent).stdout


def test_a_chat_refuses_a_file_at_once_and_sends_without_it(daemon, sent):
    files(daemon, b_pdf=b"%PDF-")
    assert "b.pdf: It is damaged" in daemon.zw("chat", sent, input="/attach b.pdf\nHi\n").stderr
    assert daemon.contents(sent)[-2:] == ["Hi", "OK."]


def test_the_command_line_saves_and_opens_the_original(daemon, sent, tmp_path):
    daemon.zw("cat", sent, "工资 (1).csv", "--save", "copy.csv")
    assert (daemon.project / "copy.csv").read_bytes() == GBK
    for name in ("open", "xdg-open"):
        (tmp_path / name).write_text('#!/bin/sh\n/bin/cat "$1" > opened')
        (tmp_path / name).chmod(0o755)
    daemon.zw("cat", sent, "工资 (1).csv", "--open", env={"PATH": str(tmp_path)})
    assert (daemon.project / "opened").read_bytes() == GBK


def test_a_file_that_a_desktop_might_run_is_not_opened(daemon, sent):
    run_turn(daemon, sent, attachments=[{"name": "a.command", "text": "echo"}])
    stored = daemon.call("file.list", sessionId=sent)["files"][-1]
    assert daemon.refused("file.save", sessionId=sent, path=stored["path"]).kind == "bad_file"


@pytest.mark.parametrize("ending", ["deleted", "removed from outside", "restart"])
def test_a_copy_that_was_opened_is_private_and_goes(daemon, sent, ending):
    [stored] = daemon.call("file.list", sessionId=sent)["files"]
    opened = (daemon.call("file.save", sessionId=sent, path=stored["path"]) for _ in range(2))
    [copy] = {Path(each["path"]) for each in opened}
    assert copy.read_bytes() == GBK and copy.stat().st_mode & 0o777 == 0o400
    if ending == "deleted":
        daemon.call("session.delete", sessionIds=[sent], confirm=True)
    elif ending == "restart":
        daemon.crash_and_restart()
    else:
        daemon.flush()
        shutil.rmtree(daemon.folder(sent))
    daemon.flush()
    assert not copy.exists()

import base64
import os
import random
import shutil

import pytest
from PIL import Image

from tests.attachments import samples
from tests.support.model import calls, run_turn


def files(daemon, **contents):
    """Writes them into the project, and returns them as attachments. `a_txt` becomes `a.txt`."""
    paths = {daemon.project / name.replace("_", "."): each for name, each in contents.items()}
    for path, content in paths.items():
        path.write_bytes(content)
    return [{"path": str(path)} for path in paths]


def fetched(daemon, session_id, path, length=None):
    content, offset = b"", 0
    while offset is not None:
        page = daemon.call(
            "file.read", sessionId=session_id, path=path, offset=offset, length=length
        )
        content += base64.b64decode(page["data"]) if page["data"] else page["text"].encode()
        offset = page["nextOffset"]
    return content


@pytest.fixture
def every_kind(daemon, model):
    """A session whose first message has one file of each kind, and those files."""
    model.connect(daemon)
    session_id = daemon.new_session()
    originals = {
        "笔记_txt": "\ufeff第一行\r\n第二行".encode(),
        "plan_pdf": samples.pdf("Launch in May", "", password=""),
        "memo_docx": samples.word("项目计划 Q4", ["负责人", "张三"]),
        "budget_xlsx": samples.excel(),
        "deck_pptx": samples.powerpoint("路线图", "Speak slowly"),
        "chart_png": samples.image(40, 30),
    }
    pasted = [{"name": "../pasted", "text": "贴的"}, {"name": "b.txt", "data": "ZGF0\nYQ=="}]
    run_turn(daemon, session_id, "看看这些", attachments=files(daemon, **originals) + pasted)
    return session_id, originals


def test_every_kind_reaches_the_model(model, every_kind):
    for expected in (
        "[Attached: 笔记.txt]\n第一行\n第二行\n",
        "## Page 1\nLaunch in May\n\n## Page 2\n[The page is",
        "项目计划 Q4\n\n",
        "| 负责人 | 张三 |",
        "## Sheet 预算\n1 | 服务器 | 0.3 | 2026-03-01 | 12.5% | =B1*2 | 0 |\n4 |  | a\\|b |",
        "## Slide 1\n路线图\ngrouped\n|  | cell |\n[Picture]\nSpeaker's notes: Speak slowly",
        "[Attached: ../pasted]\n贴的",
        "[Attached: b.txt]\ndata",
    ):
        assert expected in model.last.text
    assert model.last.images == [(40, 30)]


def test_attachments_outlive_their_originals_and_move_with_the_folder(daemon, model, every_kind):
    session_id, originals = every_kind
    first = model.last.said[0]

    shutil.rmtree(daemon.project)
    daemon.project.mkdir()
    daemon.flush()
    shutil.copytree(daemon.folder(session_id), daemon.folder("260101-moved-copy"))
    daemon.flush()
    daemon.call("session.delete", sessionIds=[session_id], confirm=True)
    run_turn(daemon, "moved-copy", "那个文档呢？")
    assert (model.last.said[0], model.last.images) == (first, [(40, 30)])

    stored = daemon.call("file.list", sessionId="moved-copy")["files"]
    assert [each["type"] for each in stored[:6]] == ["text", "pdf", *["office"] * 3, "image"]
    for each, original in zip(stored, originals.values(), strict=False):
        assert fetched(daemon, "moved-copy", each["path"], length=1000) == original
    assert fetched(daemon, "moved-copy", stored[0]["path"], length=2) == originals["笔记_txt"]
    assert daemon.call("file.read", sessionId="moved-copy", path=stored[0]["path"], length=7) == {
        "text": "\ufeff第",
        "data": None,
        "size": 23,
        "nextOffset": 6,
    }


def test_zw_cat_lists_and_prints_attachments(daemon, every_kind):
    session_id, _ = every_kind
    stored = daemon.call("file.list", sessionId=session_id)["files"]
    assert "plan.pdf\t" in daemon.zw("cat", session_id).stdout
    assert daemon.zw("cat", session_id, "../pasted").stdout == "贴的"
    assert "Launch in May" in daemon.zw("cat", session_id, "plan.pdf", "--text").stdout
    assert "several files" in daemon.zw("cat", session_id, stored[0]["messageId"], code=2).stderr
    assert daemon.zw("cat", session_id, daemon.messages(session_id)[-1]["id"]).stdout == "OK."
    assert "no file 'x.pdf'" in daemon.zw("cat", session_id, "x.pdf", code=3).stderr


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_images_are_kept_whole_and_fitted_for_the_request(daemon, model, api):
    model.connect(daemon, api, contextWindow=100_000)
    session_id = daemon.new_session()
    noise = Image.frombytes("RGB", (1500, 1500), random.Random(1).randbytes(3 * 1500 * 1500))
    noise.save(daemon.project / "noise.bmp")
    wide = samples.image(4000, 2000)
    attachments = files(
        daemon,
        wide_png=wide,
        sideways_jpg=samples.image(60, 20, "JPEG", orientation=6),
        misnamed_png=samples.image(9, 9, "JPEG", "CMYK"),
        deep_png=samples.image(8, 8, mode="I;16"),
        flawed_png=samples.image(6, 6, orientation=1).replace(b"eXIfMM", b"eXIfII"),
        clear_gif=samples.image(7, 7, "GIF", "P"),
        thin_png=samples.image(2000, 1, mode="LA"),
    )
    attachments.append({"path": str(daemon.project / "noise.bmp")})
    run_turn(daemon, session_id, attachments=attachments)
    run_turn(daemon, session_id, "And now?")

    sizes = [(1549, 775), (20, 60), (9, 9), (8, 8), (6, 6), (7, 7), (1568, 1), (1095, 1095)]
    assert [request.images for request in model.requests()] == [sizes, sizes]
    stored = daemon.messages(session_id)[0]["attachments"]
    assert fetched(daemon, session_id, stored[0]["storedPath"]) == wide
    assert stored[2]["mimeType"] == "image/jpeg"


def test_an_unusable_file_is_refused_by_name_and_nothing_is_stored(daemon):
    session_id = daemon.new_session()
    project = daemon.project
    [good] = files(daemon, good_txt=b"fine")
    bomb = samples.archive({"word/document.xml": [bytes(1 << 20)] * 513})
    cases = {
        "locked.pdf": (samples.pdf("secret", password="x"), "password"),
        "cut.docx": (samples.word("a", "b")[:60], "damaged"),
        "old.doc": (b"\xd0\xcf\x11\xe0" + bytes(600), "not text"),
        "page.xlsx": (b"<html>", "not text"),
        "bomb.docx": (bomb, "unpacks to more than 512 MB"),
        "western.csv": ("Müller;Zürich\n".encode("cp1252"), "save it as UTF-8"),
        "files.zip": (samples.archive({"a": [b"a"]}), "not text"),
        "program": (b"\x7fELF\0\0\0", "not an image"),
        "cut.png": (samples.image(400, 400)[:200], "damaged image"),
        "photo.heic": (b"\0\0\0\x18ftypheic" + bytes(50), "PNG or JPEG"),
        "vast.png": (samples.image(9000, 9000, mode="1"), "too many pixels"),
    }
    for name, (content, _) in cases.items():
        (project / name).write_bytes(content)
    causes = {name: cause for name, (_, cause) in cases.items()}
    os.mkfifo(project / "pipe")
    (project / "folder").mkdir()
    (project / "huge.log").touch()
    os.truncate(project / "huge.log", 101 << 20)
    (project / "link").symlink_to(daemon.home / "state/format")
    daemon.call("source.add", servers={"keyed": {"command": "true"}})
    (project / "config").symlink_to(daemon.home / "workspaces/main/sources/keyed/config.json")
    causes |= {"pipe": "a pipe", "folder": "a folder", "huge.log": "100 MB", "gone": "not exist"}
    causes |= {"link": "keeps keys", "config": "keeps keys"}

    def refusal(*attachments):
        return str(
            daemon.refused("turn.start", sessionId=session_id, content="x", attachments=attachments)
        )

    lines = refusal(good, *({"path": str(project / name)} for name in causes)).splitlines()
    for line, (name, cause) in zip(lines, causes.items(), strict=True):
        assert name in line and cause in line
    assert "base64" in refusal({"name": "a", "data": "not base64!"})
    assert "must have a path" in refusal({"text": "no name"})
    assert "at most 100" in refusal(*[good] * 101)
    assert daemon.messages(session_id) == []
    assert os.listdir(daemon.folder(session_id)) == ["session.jsonl"]


def test_files_that_other_programs_name_are_found_only_inside_the_session(daemon, model):
    model.connect(daemon, contextWindow=8000)
    (daemon.project / "secret.txt").write_text("outside words")
    session_id, folder = "260101-old-craft", daemon.folder("260101-old-craft")
    outside = [str(daemon.project / "secret.txt"), "../../../../../project/secret.txt"]
    outside += ["attachments/link", "attachments/pipe", "attachments/loop", "a\0b", "x" * 5000]
    named = ["{{SESSION_PATH}}/attachments/a.txt", "/Users/me/old/attachments/b.txt", *outside]
    attachments = [{"type": "text", "name": "f", "storedPath": each} for each in named]
    attachments.append({"type": "image", "name": "i", "storedPath": "attachments/a.txt"})
    line = {"id": "m", "type": "user", "content": "Look", "attachments": attachments}
    daemon.write_session(session_id, {"id": session_id}, line)
    (folder / "attachments").mkdir()
    (folder / "attachments/a.txt").write_text("first words")
    (folder / "attachments/b.txt").write_text("second words")
    (folder / "attachments/link").symlink_to(daemon.project / "secret.txt")
    (folder / "attachments/loop").symlink_to("loop")
    os.mkfifo(folder / "attachments/pipe")
    daemon.flush()

    run_turn(daemon, session_id)
    assert "first words" in model.last.text and "second words" in model.last.text
    assert "outside words" not in model.last.text
    assert model.last.text.count("missing or unreadable") == len(outside) + 1
    for path in outside:
        assert daemon.refused("file.read", sessionId=session_id, path=path).kind != "internal"
    assert len(daemon.call("file.list", sessionId=session_id)["files"]) == len(attachments)


def test_a_long_text_is_cut_and_the_model_can_read_the_rest(daemon, model):
    model.connect(daemon, contextWindow=8000)
    session_id = daemon.new_session()
    long = "开头" + "很长的日志。\r\n" * 200_000 + "结尾在此"
    run_turn(daemon, session_id, attachments=[{"name": "log.txt", "text": long}])
    path = daemon.messages(session_id)[0]["attachments"][0]["storedPath"]
    assert "开头很长的日志" in model.last.text and model.last.tokens < 8000
    assert f'read_result with id "{path}"' in model.last.text
    model.will(calls(("read_result", {"id": path, "offset": len(long) - 200_000 - 4})))
    run_turn(daemon, session_id)
    assert model.last.results == ["结尾在此"]
    assert daemon.zw("cat", session_id, "log.txt").stdout == long.replace("\r", "")

import subprocess

from tests.support.daemon import eventually
from tests.support.git import needs_git


def test_paths_complete_as_git_sees_the_project(daemon):
    seen = ("README.md", "src/main.py", "src/报告 终稿.md", "src/deep/readers.py")
    for name in (*seen, ".git/HEAD", ".env", "build/read.o", "src/a.log"):
        path = daemon.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (daemon.project / ".gitignore").write_text("build/\n*.log\n")
    session_id = daemon.new_session()

    def completed(prefix, **more):
        return daemon.call("file.complete", sessionId=session_id, prefix=prefix, **more)

    assert completed("")["paths"] == ["README.md", "src/"]
    assert completed("src/")["paths"] == ["src/deep/", "src/main.py", "src/报告 终稿.md"]
    assert completed(".")["paths"][:2] == [".env", ".gitignore"]
    assert completed("nowhere/x")["paths"] == []
    assert completed("src/", limit=1) == {"paths": ["src/deep/"], "partial": True}
    assert completed(f"{daemon.project}/src/m")["paths"][0] == f"{daemon.project}/src/main.py"
    # The search below the folder has a time limit, which a busy machine can meet.
    assert eventually(lambda: completed("read")["paths"] == ["README.md", "src/deep/readers.py"])
    assert eventually(lambda: completed("终稿")["paths"] == ["src/报告 终稿.md"])


@needs_git
def test_completion_enters_other_repositories_and_leaves_out_what_has_gone(daemon):
    script = """mkdir -p added/src loose old-notes/deep
        touch added/src/notes.md loose/notes.md old-notes/deep/notes.md
        git -C added init -q; git -C added add .
        git -C added -c user.name=a -c user.email=a@example.com commit -qm first
        git init -q; git add added old-notes; git -C loose init -q; rm -r old-notes"""
    subprocess.run(["sh", "-ec", script], cwd=daemon.project, env=daemon.env, check=True)
    asked = {"sessionId": daemon.new_session(), "prefix": "notes"}
    expected = ["loose/notes.md", "added/src/notes.md"]
    assert eventually(lambda: daemon.call("file.complete", **asked)["paths"] == expected)


@needs_git
def test_completion_looks_past_many_ignored_files(daemon):
    for name in (*(f"a{n}.log" for n in range(20)), "b.md", "c.log", "d.md", "e.md"):
        (daemon.project / name).touch()
    (daemon.project / ".gitignore").write_text("*.log\n")
    found = daemon.call("file.complete", sessionId=daemon.new_session(), prefix="", limit=2)
    assert found == {"paths": ["b.md", "d.md"], "partial": True}

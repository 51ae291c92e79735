import contextlib
import errno
import fcntl
import itertools
import os
import re
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import pytest

from tests.bench.torture import torture
from tests.imports.recordings import Claude
from tests.store.support import holders, saved_contents, unsaved
from tests.support.daemon import PATIENCE, eventually
from zeroworks import DaemonUnavailable, RpcError
from zeroworks_daemon.system import durable


def works(*command):
    return shutil.which(command[0]) and not subprocess.run(command, capture_output=True).returncode


needs_strace = pytest.mark.skipif(not works("strace", "true"), reason="strace cannot run here")
needs_own_disk = pytest.mark.skipif(
    not works("unshare", "-Urm", "mount", "-t", "tmpfs", "none", "/mnt"),
    reason="a private filesystem cannot be mounted here",
)


@contextlib.contextmanager
def traced(daemon, *options):
    """Attaches strace to the daemon. Yields the file that it writes."""
    output = daemon.root / "trace"
    command = [
        "strace",
        "-f",
        "-y",
        "-s",
        "200",
        "-o",
        output,
        *options,
        "-p",
        str(daemon.process.pid),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
        if "attached" not in (said := tracer.stderr.readline()):
            pytest.skip(f"strace cannot attach: {said}")
        try:
            yield output
        finally:
            tracer.terminate()
            # It can wait for ever on a process that died with several threads.
            with contextlib.suppress(subprocess.TimeoutExpired):
                tracer.wait(1)
            tracer.kill()


def assert_in_order(trace, *patterns):
    position = 0
    for pattern in patterns:
        found = re.compile(pattern).search(trace, position)
        assert found, f"no {pattern} after\n{trace[:position]}\n--- in ---\n{trace[position:]}"
        position = found.end()


def test_acknowledged_writes_survive_kills_at_random_moments(make_daemon):
    figures = torture(make_daemon(), kills=4, clients=4)
    assert figures.acknowledged
    assert (figures.lost, figures.duplicated, figures.partial_files) == (0, 0, 0)


def test_a_volume_without_f_fullfsync_gets_fsync_and_a_real_fault_is_raised(monkeypatch):
    answers = [OSError(errno.ENOTSUP, "SMB"), OSError(errno.EIO, "broken"), 0]
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", mock.Mock(side_effect=answers))
    monkeypatch.setattr(os, "fsync", fsync := mock.Mock())
    durable.sync(7)
    with pytest.raises(OSError, match="broken"):
        durable.sync(8)
    durable.sync(9)
    assert fsync.mock_calls == [mock.call(7)]


def test_a_rename_and_an_append_survive_a_kill_straight_after(daemon):
    session_id = daemon.new_session()
    daemon.append(session_id, "one")
    daemon.call("session.update", sessionIds=[session_id], name="renamed")
    daemon.kill()
    shutil.rmtree(daemon.home / "cache")
    daemon.start()
    assert daemon.call("session.list")["sessions"][0]["name"] == "renamed"
    eventually(lambda: daemon.on_disk(session_id)[-1].get("content") == "one")


@needs_strace
def test_each_fsync_comes_before_what_relies_on_it(daemon):
    calls = "trace=fsync,fdatasync,write,writev,pwrite64,sendto,sendmsg,/^rename"
    daemon.new_session("so that the journal's log exists")
    daemon.flush()
    with traced(daemon, "-e", calls) as output:
        session_id = daemon.new_session("durable")
        daemon.flush()
        daemon.call("session.delete", sessionIds=[session_id], confirm=True)

    # No write to a file may come between its sync and the step that relies on it.
    def synced(name, then):
        write, sync = (rf"{call}\(\d+<[^>]*{name}>" for call in ("write(64)?", "sync"))
        return rf"(?s){write}((?!{then}).)*?{sync}((?!{write}).)*?{then}"

    trace = output.read_text()
    temporary, folder = r"/\.zw-tmp-\w+", r"sync\(\d+<[^>]*/%s>"
    assert_in_order(
        trace,
        synced(temporary + "/session.jsonl", folder % r"\.zw-tmp-\w+"),
        rf'rename\w*\(.*{session_id}"',
        folder % "sessions",
        rf'"result\W+id\W+{session_id}',
        synced("journal.db-wal", r"result\W+ids"),
        synced(temporary, rf"rename\w*\([^\n]*{session_id}/session.jsonl"),
        folder % session_id,
        r"pwrite64\(\d+<[^>]*journal.db-wal>",  # Only now is the operation marked as saved.
        r"result\W+postponed",
        rf'rename\w*\(.*{session_id}", .*{temporary}',
        folder % "sessions",
        r"result\W+deleted",
    )
    renamed = trace.index(f'{session_id}/session.jsonl"')
    assert "journal.db" not in trace[renamed : re.search(folder % session_id, trace).start()]


@needs_strace
def test_sessions_that_are_imported_together_are_synced_before_they_appear(daemon):
    for number in range(25):
        made = Claude(f"session-{number}")
        made.turn(f"Question {number}", "Answer")
        made.write(daemon.project / f"{number}.jsonl")
    with traced(daemon, "-e", "trace=write,syncfs,fsync,/^rename") as output:
        daemon.call("session.import", path=str(daemon.project))

    trace = output.read_text()
    renames = re.findall(r'(?m)^(\d+) +rename\w*\(.*state/(\.zw-tmp-\w+)".*/sessions/', trace)
    assert len(renames) == 25
    for thread, staging in renames:
        own = "\n".join(re.findall(rf"(?m)^{thread} .*", trace))
        after_writing = own[own.rindex(f"{staging}/session.jsonl") :]
        assert_in_order(after_writing, r"syncfs\(", rf'{staging}"', r"fsync\(\d+<[^>]*/sessions>")


def test_without_syncfs_each_file_and_folder_is_synced(monkeypatch, tmp_path):
    synced = set()
    monkeypatch.setattr(durable, "_SYNCFS", None)
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    with durable.synced_together(tmp_path) as folders:
        (tmp_path / "new/attachments").mkdir(parents=True)
        (tmp_path / "new/attachments/a.png").touch()
        folders.append(tmp_path / "new")
    assert synced >= {path.stat().st_ino for path in tmp_path.rglob("*")}


@needs_strace
@pytest.mark.cold
def test_a_kill_at_any_step_of_a_save_leaves_a_whole_file_and_loses_nothing(daemon):
    session_id = daemon.new_session("before")
    folder, expected = daemon.folder(session_id), ["before"]
    steps = (
        ("utimensat", ()),  # The temporary file is written.
        ("renameat2", ()),  # It is synced.
        ("fsync", ("-P", folder)),  # It is in place.
        ("pwrite64", ("-P", daemon.home / "state/journal.db-wal")),  # That is durable.
    )
    for call, only in steps:
        daemon.flush()
        with daemon.file(session_id).open("ab"):  # It holds the save back until the trap is set.
            daemon.append(session_id, call)
            trap = contextlib.ExitStack()
            trap.enter_context(traced(daemon, "-e", f"inject={call}:signal=KILL", *only))
        with trap:
            status = Path(f"/proc/{daemon.process.pid}/status")
            eventually(lambda status=status: "zombie" in status.read_text())
        assert daemon.process.wait(PATIENCE) == -9

        assert [each["content"] for each in daemon.on_disk(session_id)[1:]] in (
            expected,
            [*expected, call],
        )
        expected.append(call)
        daemon.start().flush()
        assert [each["content"] for each in daemon.on_disk(session_id)[1:]] == expected
        assert os.listdir(folder.parent) == [session_id]


@needs_own_disk
def test_a_full_disk_fails_visibly_and_writing_resumes(stopped):
    stopped.home.mkdir()
    stopped.env["ZERO_WORKS_SOCKET"] = str(stopped.root / "socket")
    mount = 'mount -t tmpfs -o size=8m none "$ZERO_WORKS_HOME" && exec "$@"'
    daemon = stopped.start(["unshare", "-Urm", "sh", "-c", mount, "sh"])
    daemon.home = Path(f"/proc/{daemon.process.pid}/root{daemon.home}")
    daemon.call("workspace.create", name="Main")
    session_id, spare = daemon.new_session("one", "x" * 100_000), daemon.new_session("spare")
    daemon.flush()
    whole = daemon.file(session_id).read_bytes()

    with daemon.file(session_id).open("ab"):  # It holds the save back until the disk is full.
        daemon.append(session_id, "acknowledged")
        filler = daemon.home / "filler"
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(9_000_000))

    with pytest.raises(RpcError, match="disk is full"):
        daemon.append(session_id, "refused" * 200_000)
    for method in ("daemon.flush", "session.create"):
        assert "disk is full" in str(daemon.refused(method))
    assert "disk is full" in daemon.call("daemon.status")["unsaved"][f"main/{session_id}"]
    assert daemon.file(session_id).read_bytes() == whole
    assert daemon.contents(session_id)[2:] == ["acknowledged"]
    assert daemon.call("session.delete", sessionIds=[spare], confirm=True)["deleted"] == 1

    filler.unlink()
    daemon.append(session_id, "again")
    eventually(lambda: len(daemon.on_disk(session_id)) == 5)
    daemon.flush()
    assert daemon.contents(session_id)[2:] == ["acknowledged", "again"]
    assert daemon.listed() == os.listdir(daemon.folder(session_id).parent) == [session_id]


@needs_strace
@pytest.mark.parametrize("renames", [1, 7, 12])
def test_a_kill_during_a_batch_delete_leaves_none_and_no_trace(daemon, renames):
    ids = [daemon.new_session("zqxdoomed") for _ in range(12)]
    kept = daemon.new_session("kept")
    with unsaved(daemon, ids[0]):
        daemon.append(ids[0], "zqxdoomed, unsaved")
        only = itertools.chain(*(("-P", daemon.folder(each)) for each in ids))
        trap = traced(daemon, "-e", f"inject=/^rename:signal=KILL:when={renames}", *only)
        with trap, pytest.raises(DaemonUnavailable):
            daemon.call("session.delete", sessionIds=ids, confirm=True)
    assert daemon.process.wait(PATIENCE) == -9
    assert sum(daemon.folder(each).exists() for each in ids) == 13 - renames

    assert holders(daemon.start(), "zqxdoomed") == []
    assert daemon.listed() == os.listdir(daemon.folder(kept).parent) == [kept]


@needs_strace
@pytest.mark.parametrize(
    ("calls", "file"), [("pwrite64", "new"), ("/^unlink", "db-shm"), ("/^rename", "new")]
)
def test_a_kill_while_the_catalog_is_replaced_loses_no_row_and_keeps_no_trace(daemon, calls, file):
    doomed, kept = daemon.new_session("zqxdoomed"), daemon.new_session("kept")
    daemon.flush()
    only = ("-P", daemon.home / f"cache/catalog.{file}")
    with traced(daemon, "-e", f"inject={calls}:signal=KILL", *only):
        daemon.call("session.update", sessionIds=[kept], isFlagged=True)
        daemon.call("session.delete", sessionIds=[doomed], confirm=True)
        with pytest.raises(DaemonUnavailable):
            daemon.flush()
    assert daemon.process.wait(PATIENCE) == -9

    assert holders(daemon.start(), "zqxdoomed") == []
    assert daemon.listed() == daemon.listed("is:flagged") == [kept]


@needs_strace
def test_an_erasure_that_finds_no_room_says_so_and_is_made_up_for(daemon):
    doomed, kept = daemon.new_session("zqxdoomed"), daemon.new_session("kept")
    daemon.flush()
    only = ("-P", daemon.home / "cache/catalog.new")
    with traced(daemon, "-e", "inject=pwrite64:error=ENOSPC", *only):
        daemon.call("session.delete", sessionIds=[doomed], confirm=True)
        assert "disk is full" in str(daemon.refused("daemon.flush"))
        assert daemon.listed() == [kept]
    assert holders(daemon, "zqxdoomed") == []


@needs_strace
def test_a_kill_during_an_export_leaves_no_litter(daemon):
    session_id = daemon.new_session("one")
    (target := daemon.project / "talk.md").write_text("the earlier one")
    daemon.flush()
    with traced(daemon, "-e", "inject=utimensat:signal=KILL"), pytest.raises(DaemonUnavailable):
        daemon.call("session.export", sessionIds=[session_id], path=str(target), overwrite=True)
    assert daemon.process.wait(PATIENCE) == -9
    assert len(os.listdir(daemon.project)) == 2

    daemon.start()
    assert (os.listdir(daemon.project), target.read_text()) == (["talk.md"], "the earlier one")


@needs_own_disk
@pytest.mark.parametrize("lacking", ["nothing", "cache", "cache state .saves"])
@pytest.mark.parametrize("end", ["stop", "kill"])
def test_it_starts_on_a_full_disk_and_writes_once_there_is_room(daemon, end, lacking):
    session_id = daemon.new_session("saved")
    with unsaved(daemon, session_id):
        daemon.append(session_id, "acknowledged")
        getattr(daemon, end)()
    expected = ["saved"] if "state" in lacking else ["saved", "acknowledged"]
    daemon.home.rename(daemon.root / "before")
    daemon.home.mkdir()
    daemon.env["ZERO_WORKS_SOCKET"] = str(daemon.root / "socket")
    fill = f"""H="$ZERO_WORKS_HOME"; mount -t tmpfs -o size=8m none "$H" && cd "$H" &&
               cp -a ../before/. . && rm -rf {lacking} && (cat /dev/zero > filler; true) && exec "$@\""""
    daemon.start(["unshare", "-Urm", "sh", "-c", fill, "sh"])
    daemon.home = Path(f"/proc/{daemon.process.pid}/root{daemon.home}")
    assert (daemon.listed(), daemon.contents(session_id)) == ([session_id], expected)
    with pytest.raises(RpcError, match="disk is full"):
        daemon.append(session_id, "refused" * 200_000)

    (daemon.home / "filler").unlink()
    daemon.append(session_id, "again")
    assert saved_contents(daemon, session_id) == [*expected, "again"]
    assert daemon.listed("again") == [session_id]
    assert (daemon.home / "state/.gitignore").exists()

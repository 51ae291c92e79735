import os
from pathlib import Path

import pytest

from tests.engines.acp.driving import Scripted
from tests.support.agent import edit, read, write
from tests.support.git import needs_git
from tests.support.model import run_turn
from tests.worktrees.conftest import LINES

pytestmark = needs_git


def top(daemon, session):
    return Path(daemon.call("session.get", sessionId=session)["workingDirectory"])


def fork(agent, parent):
    return agent.daemon.call("session.fork", sessionId=parent, worktree=True)["id"]


def worker(agent, *made):
    """A session that has made these calls in a worktree of its own."""
    session = agent.session(worktree=True)
    if made:
        agent.run(session, *made)
    return session


def paths(result):
    return [each["path"] for each in result["files"]]


def test_a_new_session_starts_from_the_last_commit_on_a_branch(agent, daemon):
    committed = agent.files()
    agent.write({"a": "mine\n", "new": ""})
    session = worker(agent)
    assert agent.files(top(daemon, session)) == committed
    branch = daemon.call("session.list")["sessions"][0]["worktreeBranch"]
    assert branch == f"zw/{session[7:]}"
    assert agent.results(session, "git status -sb")[0].strip() == f"## {branch}"


def test_a_subdirectory_becomes_the_same_one_in_the_worktree(agent, daemon):
    session = agent.session(worktree=True, workingDirectory=str(agent.project / "src"))
    assert os.listdir(top(daemon, session)) == ["b"]


def test_a_fork_starts_from_its_parents_files_as_they_are(agent, daemon):
    parent = agent.session()
    agent.run(parent, write("新 file"), "rm old; chmod 700 a; ln -s a link; git add a; echo 1 >> a")
    status = agent.sh("git status --porcelain")
    assert agent.files(top(daemon, fork(agent, parent))) == agent.files()
    assert agent.sh("git status --porcelain") == status


def test_undoing_an_inherited_turn_changes_only_the_forks_files(agent, daemon):
    before, parent = agent.files(), agent.session()
    agent.run(parent, write("a"), write("made/c"))
    after, child = agent.files(), fork(agent, fork(agent, parent))
    own = top(daemon, child)
    assert daemon.messages(child)[-1]["changes"][0]["path"] == f"{own}/a"
    daemon.call("turn.undo", sessionId=child)
    assert (agent.files(own), agent.files()) == (before, after)
    daemon.call("turn.redo", sessionId=child)
    assert agent.files(own) == after


def test_two_sessions_at_once_touch_nothing_of_each_other(agent, daemon):
    gate = daemon.root / "gate"
    os.mkfifo(gate)
    first, second = agent.session(), worker(agent)
    own = top(daemon, second)
    with agent.begin(first, f"echo first > a; cat {gate}") as events, open(gate, "w") as held:
        agent.run(second, "echo second > a", write("c"))
        held.close()
        events.wait_for("turn.ended")
    assert paths(daemon.call("session.changes", sessionId=first)) == [f"{agent.project}/a"]
    assert paths(daemon.call("session.changes", sessionId=second)) == [f"{own}/a", f"{own}/c"]
    daemon.call("turn.undo", sessionId=first, confirm=True)
    assert [(each / "a").read_text() for each in (agent.project, own)] == [LINES, "second\n"]


def test_the_gate_counts_the_worktree_as_the_project_and_the_checkout_not(agent):
    session = agent.session("ask", worktree=True)
    [question] = agent.asked(session, read("a"), read(agent.project / "a"))
    assert "outside the working directory" in question["reason"]


def test_git_works_in_the_sandbox_and_all_else_is_hidden(agent, daemon, needs_sandbox):
    session = agent.session("safe", worktree=True)
    own, others = top(daemon, session), top(daemon, worker(agent))
    agent.write({"a": "mine\n", ".env": "TOKEN=kiwi\n"}, own)
    hidden = f"{agent.project}/a {others}/a ../.base/index {daemon.home}/state/format"
    status, diff, rest = agent.results(session, "git status -s", "git diff", f"cat {hidden}")
    assert " M a" in status and "+mine" in diff and rest.count("No such file") == 4


@pytest.mark.parametrize(
    ("script", "why"),
    [("rm -rf .git", "not in a git repository"), ("rm -rf .git; git init -q", "no commit yet")],
)
def test_a_refusal_says_why_and_leaves_nothing(agent, daemon, script, why):
    agent.sh(script)
    refusal = daemon.refused("session.create", worktree=True, workingDirectory=str(agent.project))
    assert why in str(refusal) and daemon.call("session.list")["total"] == 0


def test_a_fork_that_is_refused_leaves_no_worktree(agent, daemon):
    daemon.refused("session.fork", sessionId=agent.session(), worktree=True)
    assert "zw/" not in agent.sh("git worktree list; git branch")


def test_no_hook_or_filter_is_run_and_filtered_files_arrive_usable(agent, daemon):
    ran = daemon.root / "ran"
    agent.write({".gitattributes": "big filter=x merge=x\n", "big": "real\n"})
    agent.sh(f"""
        git config filter.x.clean 'sed s/real/pointer/'; git add -A; git commit -qm second
        for key in filter.x.clean filter.x.smudge merge.x.driver core.fsmonitor; do
            git config $key 'touch {ran}'; done
        git config filter.x.required true; mkdir -p .git/hooks
        for hook in post-checkout post-index-change reference-transaction post-merge; do
            printf '#!/bin/sh\\ntouch {ran}' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done
    """)
    child = fork(agent, worker(agent, "echo more >> big"))
    daemon.call("worktree.merge", sessionId=child)
    daemon.call("worktree.remove", sessionId=child)
    assert (agent.project / "big").read_text() == "real\nmore\n" and not ran.exists()


def test_a_merge_brings_every_kind_of_change_and_commits_nothing(agent, daemon):
    session = worker(
        agent,
        "echo 11 >> a; git commit -qam work; rm -r src old; echo file > src; mkdir old",
        "echo x > old/x; chmod +x old/x; ln -s a link; head -c 17000000 /dev/zero > large",
    )
    daemon.call("worktree.merge", sessionId=session)
    assert agent.files() == agent.files(top(daemon, session))
    assert agent.sh("git log --format=%s; git diff --cached") == "first\n"


def test_a_merge_keeps_what_the_checkout_did_meanwhile(agent, daemon):
    parent = agent.session()
    agent.run(parent, edit("a", "5\n", "five\n"))
    child = fork(agent, parent)
    agent.run(child, edit("a", "10\n", "ten\n"))
    agent.run(parent, edit("a", "five\n", "FIVE\n"))
    daemon.call("worktree.merge", sessionId=child)
    assert (agent.project / "a").read_text() == LINES.replace("5", "FIVE").replace("10", "ten")


def test_work_that_was_merged_with_other_changes_no_longer_holds_the_worktree(agent, daemon):
    session = worker(agent, edit("a", "10\n", "ten\n"))
    agent.write({"a": LINES.replace("2", "two")})
    assert daemon.refused("worktree.remove", sessionId=session).kind == "not_confirmed"
    daemon.call("worktree.merge", sessionId=session)
    assert not os.path.exists(daemon.call("worktree.remove", sessionId=session)["path"])


def test_a_second_merge_brings_only_what_is_new(agent, daemon):
    session = worker(agent, write("a"), write("c"))
    daemon.call("worktree.merge", sessionId=session)
    agent.write({"a": "edited since\n"})
    agent.run(session, write("c", "newer\n"))
    assert paths(daemon.call("worktree.merge", sessionId=session)) == [f"{agent.project}/c"]


@pytest.mark.parametrize(
    ("theirs", "ours", "name"),
    [
        ("echo x > a", "echo y > a", "a"),
        ("echo x > c", "echo y > c", "c"),
        ("echo x >> a", "rm a", "a"),
        ("rm a", "echo y >> a", "a"),
        ("printf 'x\\0' >> a", "sed -i.log 1d a", "a"),
        ("echo x > c", "mkdir c; echo y > c/d", "c"),
        ("mkdir c; echo x > c/d", "ln -s src c", "c/d"),
    ],
)
def test_a_conflict_changes_nothing_and_is_named(agent, daemon, theirs, ours, name):
    session = worker(agent, theirs, write("harmless"))
    agent.sh(ours)
    before = agent.files()
    refusal = daemon.refused("worktree.merge", sessionId=session)
    assert refusal.data["paths"] == [f"{agent.project}/{name}"] and agent.files() == before


def test_conflicts_can_be_marked_and_those_without_lines_wait(agent, daemon):
    session = worker(agent, write("a", "theirs\n"), write("old"))
    agent.sh("echo ours > a; rm old")
    assert (
        len(daemon.call("worktree.merge", sessionId=session, markConflicts=True)["conflicts"]) == 2
    )
    assert "ours\n=======\ntheirs\n" in (agent.project / "a").read_text()
    refusal = daemon.refused("worktree.merge", sessionId=session)
    assert refusal.data["paths"] == [f"{agent.project}/old"]


@pytest.mark.parametrize(
    "work",
    [
        "echo x >> a",
        "echo x > new",
        "echo x > ignored.log",
        "git update-index --assume-unchanged a; echo x >> a",
        "cp a a~; echo x >> a; git add a; mv a~ a",
        "git checkout -q --detach; git commit -qm lost --allow-empty",
    ],
)
def test_work_that_exists_nowhere_else_outlives_removal_and_deletion(agent, daemon, work):
    session = worker(agent, work)
    own = top(daemon, session)
    before = agent.files(own)
    assert daemon.refused("worktree.remove", sessionId=session).kind == "not_confirmed"
    deleted = daemon.call("session.delete", sessionIds=[session], confirm=True)
    assert deleted["keptWorktrees"] == [str(own)] and agent.files(own) == before


def test_a_forks_copy_of_work_that_was_since_discarded_counts_as_the_only_one(agent, daemon):
    agent.run(parent := agent.session(), write("a"))
    child = fork(agent, parent)
    agent.sh("git checkout -q a")
    assert daemon.refused("worktree.remove", sessionId=child).kind == "not_confirmed"


def test_uncommitted_work_that_a_merge_replaces_outlives_the_worktree(agent, daemon):
    agent.write({"a": "my edit", "notes": "my notes"})
    agent.run(parent := agent.session(), read("a"))
    child = fork(agent, parent)
    agent.sh(f"cd {top(daemon, child)} && git checkout -q a && rm notes")
    daemon.call("worktree.merge", sessionId=child)
    daemon.call("worktree.remove", sessionId=child)
    kept = Path(f"{daemon.home}-worktrees").glob(".replaced/*/*")
    assert {each.name: each.read_text() for each in kept} == {"a": "my edit", "notes": "my notes"}


def test_after_a_merge_the_worktree_and_its_branch_go_and_the_session_moves_back(agent, daemon):
    session = worker(agent, write("a"), write("__pycache__/a.log"))
    daemon.call("worktree.merge", sessionId=session)
    assert not os.path.exists(daemon.call("worktree.remove", sessionId=session)["path"])
    assert "zw/" not in agent.sh("git worktree list; git branch")
    assert top(daemon, session) == agent.project
    assert daemon.call("session.get", sessionId=session)["worktreeBranch"] is None


def test_a_branch_with_commits_of_its_own_stays(agent, daemon):
    session = worker(agent, "echo x > a; git commit -qam work")
    branch = daemon.call("worktree.remove", sessionId=session)["keptBranch"]
    assert agent.sh(f"git show {branch}:a") == "x\n"


def test_a_worktree_goes_with_the_last_session_in_it(agent, daemon):
    first = worker(agent, read("a"))
    own, second = top(daemon, first), daemon.call("session.fork", sessionId=first)["id"]
    daemon.call("session.delete", sessionIds=[first], confirm=True)
    assert own.exists()
    daemon.call("session.delete", sessionIds=[second], confirm=True)
    assert not own.parent.exists()


def test_a_new_session_can_take_up_a_worktree_that_was_kept(agent, daemon):
    session = worker(agent, write("c"))
    [kept] = daemon.call("session.delete", sessionIds=[session], confirm=True)["keptWorktrees"]
    merged = daemon.call("worktree.merge", sessionId=agent.session(workingDirectory=kept))
    assert paths(merged) == [f"{agent.project}/c"]


def test_the_next_session_is_offered_the_checkout_and_not_the_worktree(agent, daemon):
    worker(agent)
    assert daemon.call("directory.recent")["paths"] == [str(agent.project)]


def test_a_folder_of_which_nothing_is_safe_is_named_once(agent, daemon):
    session = worker(agent, "mkdir -p built/deep; touch built/x built/deep/y src/z")
    own, refusal = top(daemon, session), daemon.refused("worktree.remove", sessionId=session)
    assert refusal.data["paths"] == [f"{own}/built", f"{own}/src/z"]


def test_deleting_a_workspace_keeps_its_sessions_work(agent, daemon):
    own = top(daemon, worker(agent, write("c")))
    daemon.call("workspace.create", name="Other")
    deleted = daemon.call("workspace.delete", workspace="main", confirm=True)
    assert deleted["keptWorktrees"] == [str(own)] and (own / "c").exists()


def test_a_merged_turn_can_be_undone_in_the_checkout_once_the_worktree_is_gone(agent, daemon):
    before, session = agent.files(), worker(agent, write("a"), "rm old")
    daemon.call("worktree.merge", sessionId=session)
    daemon.call("worktree.remove", sessionId=session)
    daemon.call("turn.undo", sessionId=session, confirm=True)
    assert agent.files() == before


def test_a_forks_model_is_told_to_leave_the_checkout_alone(agent, daemon, model):
    agent.run(parent := agent.session(), write("c"))
    agent.run(child := fork(agent, parent), read("c"))
    assert f"git worktree on the branch zw/{child[7:]}" in str(vars(model.last))


def test_an_outside_agent_works_in_the_forks_worktree(agent, daemon):
    scripted = Scripted(daemon)
    run_turn(daemon, parent := scripted.session(), "do say('Hello')")
    run_turn(daemon, child := fork(agent, parent), "Next")
    assert "leave those alone" in scripted.prompts[-1]
    run_turn(daemon, child, "do shell('touch made')")
    assert paths(daemon.call("session.changes", sessionId=child)) == [f"{top(daemon, child)}/made"]
    assert not (agent.project / "made").exists()


def test_a_transfer_shares_the_worktree_and_an_archive_has_none(agent, daemon):
    session, archive = worker(agent, write("c")), str(daemon.user / "all.zip")
    for name in ("Sent", "Restored"):
        daemon.call("workspace.create", name=name)
    daemon.call("session.export", sessionIds=[session], format="archive", path=archive)
    [sent] = daemon.call("session.transfer", sessionIds=[session], toWorkspace="sent")["transfers"]
    [restored] = daemon.call("session.import", workspace="restored", path=archive)["sessions"]
    assert sent["session"]["worktreeBranch"] and not restored["worktreeBranch"]


def test_a_repository_that_holds_the_home_does_not_take_in_the_worktrees(agent, daemon):
    worker(agent)
    assert "-worktrees" not in agent.sh(f"cd {daemon.home.parent}; git init -q; git status -s")


def test_a_worktree_is_not_removed_from_under_a_background_command(agent, daemon):
    session = worker(agent, ("shell", {"command": "sleep 600", "background": True}))
    assert "sleep 600" in str(daemon.refused("worktree.remove", sessionId=session))


def test_a_worktree_follows_its_checkout_to_another_place(agent, daemon):
    session = worker(agent, write("made"))
    moved = agent.project.rename(agent.project.with_name("elsewhere"))
    daemon.zw("repoint", agent.project, moved, cwd=moved)

    assert paths(daemon.call("worktree.merge", sessionId=session)) == [f"{moved}/made"]
    assert (moved / "made").exists()
    assert not os.path.exists(daemon.call("worktree.remove", sessionId=session)["path"])

"""Every RPC method and every `zw` command, on a small home and a large one.

In the first round another client lists all the time, and its longest wait is noted for each call.
"""

import base64
import contextlib
import itertools
import random
import sys

from tests.bench import queries
from tests.bench.copying import write_transcripts
from tests.bench.corpus import BIG_ID, Corpus
from tests.bench.measure import bench_daemon, print_table
from tests.bench.stopwatch import COMMANDS, Stopwatch
from tests.engines.acp.driving import SCRIPT
from tests.mcp.support import Toy
from tests.support.agent import Agent, edit, write
from tests.support.daemon import METHODS
from tests.support.model import KEY, ScriptedModel

SMALL = 100
ROUNDS = 3
# These run until they are stopped, or need a service manager.
UNTIMED = {"zw watch", "zw acp", "zw web", "zw daemon run"} | {
    f"zw service {each}" for each in ("logs", "restart", "status", "uninstall")
}
# The large inputs, besides the big session and a history of 1,000 files.
FILES, CHANGED_FILES, LONG_FILE_LINES = 10_000, 300, 20_000
LABELS, DRAFTS, SKILLS, SOURCES, WORKTREES = 200, 200, 100, 10, 20

WITHOUT_PARAMS = """daemon.ping daemon.status daemon.flush rpc.discover session.list view.list
view.agents draft.list directory.recent label.list status.list workspace.get workspace.list
connection.list connection.presets engine.list source.list skill.list instructions.get
import.discover worktree.list background.list approval.list events.unsubscribe"""
OF_A_SESSION = """session.get message.list message.page session.relatives file.list conflict.list
draft.history session.changes turn.changes session.environment session.unfollow"""
LISTED = """list, list is:flagged --all, views, label list, status list, workspace list,
workspace show, model list, model presets, engine list, source list, skill list, instructions,
import --following, worktree list, background list, approvals, doctor --offline, daemon status,
daemon socket, daemon logs, daemon flush, daemon start, rpc daemon.ping, completion bash"""
FILTERS = (
    "is:flagged",
    "label:bug status:todo",
    "before:2025-06-01",
    "model:deepseek-chat",
    "agent:claude",
    "dir:/home/user/projects",
    "-dir:/home/user/projects",
)


class Tour(Stopwatch):
    """One user's way through the whole product."""

    def __init__(self, daemon, model, corpus, ids):
        super().__init__(daemon)
        self.model, self.agent, self.ids = model, Agent(daemon, model), ids
        self.rng = random.Random(corpus.seed)
        self.queries = queries.draw(corpus, ROUNDS * 4, corpus.seed)
        self.numbers = itertools.count()
        self.large, self.history = daemon.root / "large", daemon.user / "history"
        self.projects = {"": daemon.project, "large project": self.large}

    def make_inputs(self):
        """A home as a year of use leaves it, and two repositories."""
        agent, call = self.agent, self.daemon.call
        names = (f"p{n // 500}/d{n // 20}/f{n}.txt" for n in range(FILES))
        for folder, many in ((self.daemon.project, 1), (self.large, FILES)):
            agent.write({n: f"{n}\n" * 50 for n in itertools.islice(names, many)}, folder)
            lines = range(LONG_FILE_LINES if many > 1 else 100)
            agent.write({"notes.txt": "".join(f"第 {n} 行 of notes\n" for n in lines)}, folder)
            agent.sh(f"cd {folder}; git init -q; git add -A; git commit -qm first")
        flat = (f"flat/{n}/a" if n % 5 else f"flat/{n}.zip" for n in range(FILES))
        agent.write(dict.fromkeys(flat, ""), self.daemon.user)
        skill = "---\nname: skill-{0}\ndescription: Does job {0}.\n---\n" + "A step.\n" * 200
        skills = {f".claude/skills/skill-{n}/SKILL.md": skill.format(n) for n in range(SKILLS)}
        agent.write(skills | {"SKILL.md": skill.format("own")}, self.daemon.user)
        write_transcripts(self.history, 1)
        for number in range(LABELS):
            some = self.rng.sample(self.ids[-2000:], 20)
            call("session.update", sessionIds=some, addLabels=[f"topic-{number}"])
        for name in self.ids[-DRAFTS:]:
            call("draft.set", sessionId=name, text="还没写完")
        call("source.add", servers={f"s{n}": Toy(self.daemon).settings() for n in range(SOURCES)})
        for _ in range(WORKTREES):
            self.session(worktree=True)

    def session(self, mode="allow-all", **fields):
        return self.agent.session(mode, workspace="bench", **fields)

    def any_session(self):
        return self.ids.pop(self.rng.randrange(len(self.ids)))

    def query(self, kind):
        return self.queries[kind].pop()

    def adopting(self):
        """It leaves the workspace with many skills."""
        self.zw("adopt --list")
        found = self.rpc("setup.discover")["items"]
        self.rpc("setup.import", ids=[each["id"] for each in found])

    def restarting(self):
        self.rpc("daemon.shutdown")
        self.daemon.process.wait()
        self.daemon.start()
        self.rpc("session.follow", "big, first after a restart", sessionId=BIG_ID)
        self.rpc("session.unfollow", sessionId=BIG_ID)
        self.rpc("session.search", "first after a restart", query=self.query("rare word"))
        self.daemon.settle()

    def finding(self):
        for method in WITHOUT_PARAMS.split():
            self.rpc(method)
        self.each_zw(LISTED)
        self.rpc("client.configure", language="en")
        self.rpc("daemon.doctor", offline=True)
        for query in FILTERS:
            self.rpc("session.list", query, workspace="bench", query=query)
        self.rpc("session.list", "by a word", query=self.query("common word"))
        cursor = None
        for _ in range(8):
            page = self.rpc("session.list", "1,000 a page", limit=1000, cursor=cursor)
            cursor = page["nextCursor"]
        for kind in ("Chinese word", "one character", "eight words"):
            self.rpc("session.search", kind, query=self.query(kind))
        query, cursor = self.query("common word"), None
        for _ in range(10):
            page = self.rpc("session.search", "ten pages deep", query=query, cursor=cursor)
            cursor = page["nextCursor"]
        self.zw(f"search {self.query('three words')}")
        self.rpc("session.last", directory=self.daemon.session(BIG_ID)["workingDirectory"])
        self.rpc("directory.list", path="~")
        self.rpc("directory.list", "10,000 entries", path="~/flat", suffixes=[".zip"])

    def reading(self):
        for size, name in (("", self.any_session()), ("big", BIG_ID)):
            with self.daemon.connect() as client, self.timing("session.follow", size):
                client.call("session.follow", sessionId=name)
            for method in OF_A_SESSION.split():
                self.rpc(method, size, sessionId=name)
            self.rpc("message.page", f"{size} 1,000 a page".strip(), sessionId=name, limit=1000)
            for kind in ("rare word", "common word"):
                text = self.query(kind)
                self.rpc("session.find", f"{size} {kind}".strip(), sessionId=name, text=text)
            self.zw(f"show {name}", size)
        self.zw(f"show {BIG_ID} --all", "all of big")

    def typing(self):
        for size, folder in self.projects.items():
            name = self.session(workingDirectory=str(folder))
            self.rpc("turn.prepare", sessionId=name)
            self.rpc("draft.set", sessionId=name, text="请看一下")
            self.rpc("draft.parse", sessionId=name, text="/fork other")
            self.rpc("draft.complete", "a command", sessionId=name, text="/s")
            self.rpc("draft.complete", size, sessionId=name, text="see @f12")
            self.rpc("file.complete", size, sessionId=name, prefix="f")
            self.rpc("worktree.check", size, directory=str(folder))
            notes = {"path": str(folder / "notes.txt")}
            self.rpc("file.check", size, attachments=[notes])
            self.rpc("file.view", size, **notes)

    def tidying(self):
        name, other, n = self.any_session(), self.any_session(), next(self.numbers)
        self.rpc("session.update", sessionIds=[name], addLabels=["bug"], sessionStatus="done")
        self.rpc("message.append", sessionId=name, messages=[{"type": "user", "content": "more"}])
        for noun, field in (("status", "label"), ("label", "name")):
            made = self.rpc(f"{noun}.create", **{field: f"{noun} {n}"})["id"]
            made = self.rpc(f"{noun}.update", **{noun: made, field: f"renamed {n}"})["id"]
            self.rpc(f"{noun}.delete", **{noun: made})
        directory = self.daemon.session(name)["workingDirectory"]
        self.rpc("session.repoint", **{"from": directory, "to": str(self.history)})
        self.daemon.flush()
        self.zw(f"repoint {self.history} {self.daemon.user}")
        self.daemon.flush()
        lines = """flag @, unflag @, archive @, unarchive @, unread @, read @, rename @ 新名字,
            set @ --mode plan, append @ note, status create a, status set a @, status rename a b,
            status delete b --yes, label create a, label add a @, label move a bug,
            label rename a b, label remove b @, label delete b --yes, delete @ --yes"""
        self.each_zw(lines.replace("@", other))
        self.rpc("session.delete", sessionIds=[name], confirm=True)
        self.rpc("daemon.flush", "after a delete")
        many = self.ids[:2000]
        self.rpc("session.update", "2,000, or all", sessionIds=many, addLabels=["many"])
        self.rpc("label.delete", "from those", label="many")
        self.daemon.flush()

    def copying(self):
        name, archive = self.any_session(), self.daemon.user / f"{next(self.numbers)}.zip"
        slug = self.rpc("workspace.create", name="Other")["slug"]
        self.rpc("workspace.update", workspace=slug, name="Another")
        self.rpc("workspace.use", workspace="bench")
        self.rpc("session.fork", sessionId=name, atMessage="msg_1")
        self.rpc("message.edit", sessionId=name, messageId="msg_0")
        last = next(e for e in self.daemon.messages(BIG_ID)[::-1] if e["type"] == "user")
        self.rpc("message.edit", "big", sessionId=BIG_ID, messageId=last["id"])
        self.rpc("session.transfer", sessionIds=[name], toWorkspace=slug)
        self.rpc("session.export", sessionIds=[name], format="archive", path=str(archive))
        self.rpc("session.export", "big as Markdown", sessionIds=[BIG_ID], path=f"{archive}.md")
        self.rpc("session.import", workspace=slug, path=str(archive))
        data = base64.b64encode(archive.read_bytes()).decode()
        self.rpc("import.upload", workspace=slug, name=archive.name, data=data)
        lines = f"""workspace create third, workspace set third --mode plan,
            workspace use bench, fork bench/{name} --at msg_1, export bench/{name},
            transfer bench/{name} --to third --yes, import {archive} -w third,
            workspace delete third --yes"""
        self.each_zw(lines)
        self.daemon.flush()
        history = {"workspace": slug, "path": str(self.history)}
        self.rpc("import.follow", "1,000 files", **history)
        self.daemon.flush()
        self.rpc("import.follow", "the same again", **history)
        self.rpc("import.unfollow", **history)
        self.rpc("workspace.delete", "1,000 sessions", workspace=slug, confirm=True)
        self.daemon.flush()

    def setting_up(self):
        url, root, server = f"{self.model.url}/v1", self.daemon.root, Toy(self.daemon).settings()
        agent = {"command": sys.executable, "args": [SCRIPT], "env": {"RECORDS": str(root)}}
        self.model.pages["/v1/models"] = {"data": [{"id": f"m{n}"} for n in range(400)]}
        self.rpc("connection.add", slug="x", api="openai", model="m", baseUrl=url, apiKey=KEY)
        self.rpc("source.add", servers={"x": server})
        self.rpc("skill.add", path=str(self.daemon.user / "SKILL.md"), slug="x")
        self.rpc("engine.add", slug="x", **agent)
        methods = """connection.update connection.models connection.test connection.remove
            source.test source.remove skill.remove engine.test engine.remove"""
        for method in methods.split():
            assert self.rpc(method, slug="x").get("ok", True)
        self.rpc("source.lend", sessionId=BIG_ID, servers={})
        self.rpc("instructions.set", text="Answer briefly.")
        lines = f"""model add custom --name x --api openai --model m --base-url {url} --key,
            model update x --timeout 9, model test x, model use openai, model remove x,
            source add x --env TOY_LOG={root}/toy.log -- {sys.executable} {server["args"][0]},
            source test x, source remove x,
            engine add x --env RECORDS={root} -- {sys.executable} {SCRIPT},
            engine test x, engine remove x, skill add {self.daemon.user}/SKILL.md --name x,
            skill remove x, service install --kind systemd --output {self.daemon.user}/units
            """
        self.each_zw(lines, input=KEY)

    def talking(self):
        name = self.rpc("session.create", name="x", workingDirectory=str(self.daemon.project))["id"]
        for answer in ("approve", "deny"):
            with self.agent.begin(name, write(f"{name}-{answer}")) as events:
                self.zw(f"{answer} {until(events, 'approval.requested')['approvalId']}")
                until(events, "turn.ended")
        events = self.daemon.subscribe(name)
        self.model.will(*([each, self.model.hold()] for each in "ab"))
        files = [{"path": str(self.daemon.project / "notes.txt")}]
        self.rpc("turn.start", sessionId=name, content="Talk.", attachments=files)
        until(events, "message.delta")
        self.rpc("turn.cancel", sessionId=name)
        self.rpc("turn.resume", sessionId=name)
        until(events, "message.delta")
        events.close()
        stored = self.daemon.call("file.list", sessionId=name)["files"][0]["path"]
        self.rpc("file.read", sessionId=name, path=stored)
        self.rpc("file.save", sessionId=name, path=stored, to=str(self.daemon.user / name))
        lines = f"stop @, resume @, send @ Hi, compact @, cat @ {stored}, env @, new"
        self.each_zw(lines.replace("@", name))
        self.zw(f"chat {name}", input="Hello\n")
        self.rpc("session.compact", sessionId=name)
        self.rpc("events.subscribe", sessionIds=[])

        name = self.session()
        server = ("shell", {"command": "seq 100000; sleep 600", "background": True})
        self.turn(name, server, server)
        first, second = (
            e["id"] for e in self.daemon.call("background.list", sessionId=name)["commands"]
        )
        for verb in ("read", "stop"):
            self.rpc(f"background.{verb}", commandId=first)
            self.zw(f"background {verb} {second}")

    def turn(self, name, *made):
        with self.agent.begin(name, *made) as events:
            assert until(events, "turn.ended")["outcome"] == "completed"

    def changing(self):
        for size, folder in self.projects.items():
            of = {"sessionId": self.session("ask", workingDirectory=str(folder))}
            name, notes = of["sessionId"], str(folder / "notes.txt")
            with self.agent.begin(name, edit(notes, "第 50 行", "Line 50")) as events:
                approval = {"approvalId": until(events, "approval.requested")["approvalId"]}
                self.rpc("approval.compare", size, **approval)
                self.rpc("approval.answer", **approval, allow=True)
                until(events, "turn.ended")
            self.daemon.call("turn.undo", **of)
            self.daemon.call("session.update", sessionIds=[name], permissionMode="allow-all")
            with self.timing("a turn whose command changes files", size):
                self.turn(name, self.many_edits())
            for method in ("turn.changes", "session.changes"):
                assert self.rpc(method, size or "two files", **of)["files"]
            assert self.rpc("turn.compare", size, **of, path=notes)["after"]
            self.rpc("turn.undo", size, **of, confirm=True)
            self.rpc("turn.redo", size, **of)
            self.each_zw("diff @, undo @ --yes, redo @, undo @ --yes".replace("@", name), size)

    def many_edits(self):
        files = f"$(find p* -name '*.txt' | head -{CHANGED_FILES}) notes.txt"
        return f"sed -i '0~25s/$/ {next(self.numbers)}/' {files}"

    def merging(self):
        """The suite `worktrees` has these in a large repository."""
        with self.timing("session.create", "worktree"):
            name = self.session(worktree=True)
        self.turn(name, self.many_edits())
        assert self.rpc("worktree.merge", sessionId=name)["files"]
        self.rpc("worktree.remove", sessionId=name)
        self.agent.sh("git commit -qam merged")
        other = self.zw(f"fork {name} --worktree")
        self.turn(other, write(other.replace("/", "-")))
        self.zw(f"merge {other}")
        self.zw(f"worktree remove {other}")

    def recovering(self):
        name = self.daemon.new_session("one", workspace="bench")
        self.daemon.flush()
        stale = (file := self.daemon.file(name, "bench")).read_bytes()
        first, second, third, _ = self.daemon.append(name, "two", "three", "four", "five")
        self.daemon.flush()
        file.write_bytes(stale + b"torn\n")
        self.daemon.flush()
        self.rpc("conflict.restore", sessionId=name, messageIds=[first])
        self.rpc("conflict.discard", sessionId=name, messageIds=[second])
        for line in (f"show {name}", f"discard {name} {third}", f"restore {name}"):
            self.zw(f"conflict {line}")
        self.rpc("session.repair", sessionId=name)
        self.zw(f"repair {name}")

    def ending(self):
        many = [self.any_session() for _ in range(min(1000, len(self.ids)))]
        self.rpc("session.delete", "1,000, or all of a small home", sessionIds=many, confirm=True)
        self.rpc("daemon.flush", "after that delete")
        self.zw("daemon restart")
        self.zw("daemon stop")

    def take(self, parts, rounds):
        for part in (getattr(self, each) for each in parts.split()):
            with self.beside_another_client():
                part()
            for _ in range(rounds - 1):
                part()


def until(events, kind):
    return next(each for each in events.events() if each["type"] == kind)


def measure(size, seed):
    with bench_daemon() as daemon, contextlib.closing(ScriptedModel()) as model:
        corpus = Corpus(size, seed)
        ids = corpus.write(daemon.home)[:-1]
        tour = Tour(daemon.start(), model, corpus, ids)
        tour.make_inputs()
        tour.take("adopting", 1)
        for _ in range(ROUNDS):
            tour.restarting()
        tour.take("finding reading typing setting_up talking changing merging", ROUNDS)
        tour.take("recovering tidying copying", ROUNDS)
        tour.ending()
    return tour


def run(options):
    small, large = (measure(size, options.seed) for size in (SMALL, options.sessions))
    print_table(
        ("ms", f"{SMALL} sessions", f"{options.sessions:,}", "slowest there", "a list's wait"),
        [
            (
                name,
                small.times[name].median,
                times.median,
                max(times),
                large.waits.get(name) or None,
            )
            for name, times in sorted(large.times.items())
        ],
    )
    covered = {name.partition(",")[0] for name in large.times}
    assert not (missed := {*METHODS, *COMMANDS} - covered - UNTIMED), f"not timed: {missed}"

import contextlib
import time

import pytest
import tantivy

from tests.search.support import found, marked, tool
from zeroworks_daemon.search.index import recency, shards
from zeroworks_daemon.search.index.jobs import Job, Outcome
from zeroworks_daemon.search.index.ledger import Ledger
from zeroworks_daemon.search.index.pieces import Piece, source_of

DAY = 86_400_000


def test_words_match_in_any_script_case_and_width(daemon):
    texts = {
        "mixed": "重构AuthProvider组件",
        "wide": "ＨＥＬＬＯ　Ｗｏｒｌｄ ﾃｽﾄ Straße",
        "japanese": "東京でラーメンを食べる",
        "korean": "데이터베이스를 백업했다",
        "code": "call useAuthToken() in parse_config with XMLHttpRequest, 500Error, C++ and x => y",
        "apart": "先做设计，划分模块。C is fine 🎉",
        "plan": "项目计划 Q4 第3章",
        "accents": "cafe\u0301 Привет",
    }
    ids = {daemon.new_session(text): name for name, text in texts.items()}
    expected = {
        "authprovider": "mixed",
        "PROVIDER": "mixed",
        "provider组件": "mixed",
        "构": "mixed",
        "auth": "mixed code",
        "authtoken": "code",
        "http": "code",
        "error": "code",
        "config": "code",
        "parse_config": "code",
        "useAuthToken()": "code",
        "c++": "code",
        "=>": "code",
        "🎉": "apart",
        "hello": "wide",
        '"hello world"': "wide",
        "“hello world”": "wide",
        '"world hello"': "",
        "ｗｏｒｌｄ": "wide",
        "テスト": "wide",
        "STRASSE": "wide",
        "京": "japanese",
        "ラーメン": "japanese",
        "백업": "korean",
        "计划": "plan",
        "计": "plan apart",
        "计划，项目": "plan",
        "第3章": "plan",
        "café": "accents",
        "привет": "accents",
        "hel": "",
        "hel*": "wide",
        "h*": "wide code",
        "prov*": "mixed",
        '"hello wo"*': "wide",
        "parse_con*": "code",
        "计划*": "plan",
        "auth -组件": "code",
        '计 -"设计"': "plan",
        "auth -xml*": "mixed",
    }
    for query, names in expected.items():
        assert {ids[each] for each in found(daemon, query)} == set(names.split()), query
        assert {ids[each] for each in daemon.listed(query)} == set(names.split()), query


def test_words_are_looked_for_in_all_of_a_session(daemon):
    session = daemon.new_session(name="Gamma plan")
    daemon.append(session, "alpha ends", "begins beta")
    assert found(daemon, "alpha") == [session]
    daemon.append(
        session,
        tool({"command": "ls\ndelta", "port": 8123}, "\x1b[31mepsilon\x1b[0m"),
        {"type": "user", "content": "", "attachments": [{"name": "zeta-budget.xlsx"}]},
    )

    assert found(daemon, "alpha beta gamma delta 8123 epsilon budget") == [session]
    assert found(daemon, "alpha -epsilon") == []


def test_a_phrase_does_not_run_across_messages(daemon):
    daemon.new_session("alpha ends", "begins beta")
    assert found(daemon, '"ends begins"') == []


def test_the_names_of_a_tools_arguments_are_not_searched(daemon):
    daemon.new_session(tool({"command": "ls"}, ""))
    assert found(daemon, "command") == []


def test_a_workspaces_name_counts_as_text_of_its_sessions(daemon):
    daemon.call("workspace.create", name="Quarterly 报表")
    other = daemon.new_session(workspace="quarterly-报表")
    session = daemon.new_session("alpha")
    assert found(daemon, "报表") == found(daemon, "quarter*") == found(daemon, "-alpha") == [other]
    assert found(daemon, "main alpha") == [session]
    assert found(daemon, "alpha", workspace="quarterly-报表") == []


def test_a_hit_names_its_message_and_marks_each_match(daemon):
    session = daemon.new_session(name="😀 重构 plan")
    filler = "filler… ﬁne " * 40
    ids = daemon.append(
        session, "nothing", f"{filler}\n😀 ＡｕｔｈProvider 要重构 {filler}", "token"
    )
    daemon.flush()

    (hit,) = daemon.call("session.search", query="provider 重构")["hits"]
    assert (hit["session"]["id"], hit["messageId"]) == (session, ids[1])
    assert marked(hit["snippet"], hit["matches"]) == ["Provider", "重构"]
    assert marked(hit["session"]["name"], hit["titleMatches"]) == ["重构"]
    assert len(hit["snippet"]) < 200 and "\n" not in hit["snippet"]

    (hit,) = daemon.call("session.search", query="authprov*")["hits"]
    assert marked(hit["snippet"], hit["matches"]) == ["ＡｕｔｈProvider"]


@pytest.mark.parametrize(
    ("query", "decoy", "wanted"),
    [
        ("cat", "a category, and a bobcat", "the cat"),
        ("caf", "un café", "le caf"),
        ("дом кот", "дома кот", "дом, кот"),
        ("cat dog", "only a cat", "a dog and a cat"),
        ("kafka log", "Kafka catalog", "the kafka log"),
        ("计划", "设计，划分", "😀" * 200 + "计划" + "😀" * 200),
    ],
)
def test_a_snippet_comes_from_the_message_that_really_matches(daemon, query, decoy, wanted):
    ids = daemon.append(daemon.new_session(), decoy, wanted, "what came after")
    (hit,) = daemon.hits(query)
    assert hit["messageId"] == ids[1]
    assert set(marked(hit["snippet"], hit["matches"])) == set(query.split())
    assert hit["snippet"] == wanted or hit["snippet"] == f"…{wanted[160:320]}…"


@pytest.mark.parametrize(("title", "query"), [("Roadmap", "r*"), ("Plan", "plan re*")])
def test_first_letters_find_a_snippet_for_a_hit_in_the_title(daemon, title, query):
    ids = daemon.append(daemon.new_session(name=title), "nothing", "the release")
    (hit,) = daemon.hits(query)
    assert (hit["messageId"], marked(hit["snippet"], hit["matches"])) == (ids[1], ["release"])


def test_a_hit_in_the_title_alone_shows_the_title(daemon):
    only_title = daemon.new_session("unrelated", name="Roadmap")
    daemon.flush()
    (hit,) = daemon.call("session.search", query="road*")["hits"]
    assert (hit["session"]["id"], hit["messageId"], hit["snippet"]) == (only_title, None, "Roadmap")


def test_titles_recent_sessions_and_frequent_words_rank_higher(stopped):
    now = int(time.time() * 1000)
    for session_id, days, name, text in (
        ("titled", 200, "kafka notes", "other words here"),
        ("frequent", 1, "notes", "kafka kafka kafka"),
        ("recent", 1, "notes", "kafka words here"),
        ("older", 30, "notes", "kafka words here"),
        ("oldest", 3000, "notes", "kafka words here"),
    ):
        header = {"createdAt": 1, "lastUsedAt": now - days * DAY, "name": name}
        stopped.write_session(session_id, header, {"id": "m", "type": "user", "content": text})

    assert found(stopped.start(), "kafka") == ["titled", "frequent", "recent", "older", "oldest"]


@pytest.mark.parametrize("today", [2027, 2034, 2042, 2044, 2100])
def test_recency_counts_in_any_year(today, tmp_path, monkeypatch):
    monkeypatch.setattr(recency, "now_ms", lambda: (today - 1970) * 365.25 * DAY)
    months = (60, 24, 2, 1, -96, -160)
    times = [int((today - 1970 - ago / 12) * 365.25 * DAY) for ago in months]
    pieces = [Piece(n, n, time, source_of(b"[]", ["kafka"])) for n, time in enumerate(times)]
    shards.write(tmp_path / "shard", pieces, 0)

    searcher = shards.open_searcher(tmp_path / "shard")
    query = tantivy.Query.term_query(shards.SCHEMA, shards.BODY, "kafka")
    hits = searcher.search(query, 10, weight_by_field="recency").hits
    assert shards.values(searcher, "time", [address for _, address in hits]) == times[::-1]


def test_an_index_from_an_earlier_era_is_built_again(tmp_path, monkeypatch):
    ledger = Ledger(tmp_path / "cache/index")
    ledger.publish(Job(tmp_path, [], {}, 0), Outcome([], [], [], {}), {1: 1})
    monkeypatch.setattr(recency, "now_ms", lambda: (2060 - 1970) * 365 * DAY)
    with pytest.raises(OSError, match="out of date"):
        ledger.check()
    ledger.close()
    with contextlib.closing(Ledger(tmp_path / "cache/index")) as ledger:
        assert ledger.versions(0, 9) == {}


def test_words_that_stand_together_rank_higher_and_pages_miss_none(stopped):
    apart = [{"content": "kafka"}, {"content": "x " * 20_000}, {"content": "lag"}]
    for session_id, year, name, messages in (
        ("titled", 2024, "kafka lag", []),
        ("together", 2025, "notes", [{"content": "kafka"}, {"content": "the lag of kafka"}]),
        ("half-titled", 2026, "kafka", apart),
        ("apart", 2026, "notes", apart),
        ("one-word", 2026, "notes", apart[:2]),
        # More pieces than a search first asks for, and dated past the greatest weight.
        ("long", 2140, "notes", [{"content": "kafka lag", "padding": "-" * 25_000}] * 150),
    ):
        header = {"createdAt": 1, "lastUsedAt": (year - 1970) * 365 * DAY, "name": name}
        lines = ({"id": f"m{n}", "type": "user"} | each for n, each in enumerate(messages))
        stopped.write_session(session_id, header, *lines)
    daemon = stopped.start()
    daemon.flush()

    hits = list(daemon.connect().pages("session.search", "hits", query="lag kafka", limit=1))
    ids = [hit["session"]["id"] for hit in hits]
    assert ids[:3] == ["titled", "long", "together"]
    assert sorted(ids[3:]) == ["apart", "half-titled"]
    assert (hits[2]["messageId"], hits[2]["snippet"]) == ("m1", "the lag of kafka")


def test_pages_of_hits_neither_repeat_nor_skip_while_sessions_change(daemon):
    ids = [daemon.new_session("kafka " * n + "other " * (9 - n)) for n in range(1, 7)]
    daemon.flush()

    def page(cursor=None, limit=2):
        found = daemon.call("session.search", query="kafka", limit=limit, cursor=cursor)
        return [hit["session"]["id"] for hit in found["hits"]], found["nextCursor"]

    first, cursor = page()
    daemon.call("session.delete", sessionIds=first[:1], confirm=True)
    second, cursor = page(cursor)
    daemon.call("session.update", sessionIds=ids[:1], name="kafka")
    daemon.flush()
    assert sorted(first + second + page(cursor, 10)[0]) == sorted(ids)

    _, cursor = page()
    expected = page(cursor)[0]
    daemon.restart().flush()
    assert page(cursor)[0] == expected


def test_each_filter_selects_its_sessions(stopped):
    noon = int(time.mktime((2026, 1, 21, 12, 0, 0, 0, 0, -1)) * 1000)
    for session_id, fields in {
        "a": {"isFlagged": True, "sessionStatus": "todo", "workingDirectory": "/work/shop"},
        "b": {
            "hasUnread": True,
            "labels": ["Q4 plan", "p::3"],
            "workingDirectory": "/work/shop/ui",
        },
        "c": {"sessionStatus": "blocked", "model": "GPT-5", "workingDirectory": "/work/shopping"},
        "d": {"isArchived": True, "isFlagged": True, "lastUsedAt": noon - 40 * DAY},
        "e": {
            "turnState": "failed",
            "sessionStatus": "done",
            "lastUsedAt": int(time.time() * 1000),
        },
    }.items():
        header = {"createdAt": 1, "lastUsedAt": noon} | fields
        stopped.write_session(session_id, header, {"id": "m", "type": "user", "content": "word"})
    stopped.write_session("f", {"createdAt": noon}, b"word{\n", workspace="other")
    daemon = stopped.start()
    daemon.flush()

    for query, expected in {
        "is:flagged": "a",
        "IS：flagged is:any": "ad",
        "is:archived": "d",
        "-is:archived -is:flagged": "bcef",
        "is:flagged,unread": "ab",
        "is:attention": "ef",
        "is:damaged": "f",
        "is:running": "",
        "status:todo status:Done": "ae",
        'status:"In Progress"': "",
        "status:blocked": "c",
        "-status:none": "ace",
        'label:"q4 plan" label:p': "b",
        "label:p::3": "b",
        "label:p::4": "",
        "label:q4": "",
        "-label:none": "b",
        "workspace:other": "f",
        "workspace:nowhere": "",
        "dir:/work/shop/": "ab",
        "dir:SHOP": "abc",
        "dir:%": "",
        "model:gpt": "c",
        "after:2026-01-21 before:2026-01-22": "abcf",
        "before:2026-01 is:any": "d",
        "after:2026年1月21日 before:2026-01-21T11:00": "",
        "after:today": "e",
        "after:2d word": "e",
        "word -status:todo dir:/work": "bc",
    }.items():
        assert "".join(sorted(daemon.listed(query))) == expected, query
    assert (
        sorted(found(daemon, "word is:flagged"))
        == sorted(found(daemon, "is:flagged"))
        == ["a", "d"]
    )


def test_text_that_looks_like_syntax_is_found(daemon):
    session = daemon.new_session('is:odd a"b (x OR y) http://h/p?q=1 status:200 50% --force * -')
    for query in (
        "is:odd",
        'a"b',
        '"a',
        "(x OR",
        "http://h/p?q=1",
        '"status:200"',
        "50%",
        "--force",
    ):
        assert found(daemon, query) == [session], query
    assert found(daemon, "*") == found(daemon, "-") == found(daemon, "status: 200") == [session]


def test_odd_text_finds_nothing_and_is_no_error(daemon):
    daemon.new_session("words")
    for query in (
        "\\",
        "\0",
        "\ud800",
        "[a-",
        "'; DROP TABLE x;--",
        "label:,",
        "\u0301*",
        "é" * 9000,
    ):
        assert found(daemon, query) == [], query


def test_a_query_may_have_very_many_items(daemon):
    session = daemon.new_session("words")
    daemon.flush()
    assert daemon.listed("label:" + ",".join(map(str, range(1500)))) == []
    assert daemon.listed(" ".join(f"-w{number}" for number in range(1000))) == [session]


def test_a_prefix_may_have_200_characters(daemon):
    assert found(daemon, "é" * 200 + "*") == found(daemon, '"x ' + "𐐨" * 200 + '"*') == []


@pytest.mark.parametrize("method", ["session.list", "session.search"])
def test_a_bad_date_status_or_cursor_is_named(daemon, method):
    assert "'2026-13-01' is not a date" in str(daemon.refused(method, query="after:2026-13-01"))
    assert "'dnoe'. Choose from todo" in str(daemon.refused(method, query="x status:dnoe"))
    assert "cursor" in str(daemon.refused(method, query="x", cursor="nonsense"))


def test_a_query_past_a_limit_is_refused(daemon):
    for method in ("session.list", "session.search"):
        assert daemon.refused(method, query="x" * 201 + "*").kind == "limit_exceeded"
        assert daemon.refused(method, query="x" * 10_001).kind == "limit_exceeded"


@pytest.mark.parametrize("query", ["", "common", "common -rare", "-rare"])
def test_paging_with_equal_timestamps_gives_each_session_once(stopped, query):
    for number in range(1200 if query == "common -rare" else 200):
        header = {"createdAt": 5, "lastUsedAt": 5, "name": "n" * (20_000 if number == 77 else 1)}
        message = {"id": "m", "type": "user", "content": "common"}
        stopped.write_session(f"s{number // 2}", header, message, workspace=f"w{number % 2}")
    daemon = stopped.start()
    daemon.flush()

    for method, field in (("session.list", "sessions"), ("session.search", "hits")):
        items = daemon.connect().pages(method, field, query=query, limit=33)
        keys = [(s["workspace"], s["id"]) for s in (each.get("session", each) for each in items)]
        assert len(keys) == len(set(keys)) == number + 1
    assert daemon.call("session.list", query=query, limit=1)["total"] == number + 1

import pytest

from tests.search.support import found, marked
from tests.support.daemon import eventually

# What was said, how it is remembered, and what a hit marks.
REMEMBERED = [
    ("we deployed on Friday", "deploy", ["deployed"]),
    ("the libraries clash", "library", ["libraries"]),
    ("it stopped twice", "stopping", ["stopped"]),
    ("she bought a kayak", "buying", ["bought"]),
    ("a B-tree splits", "btree", ["B-tree"]),
    ("send an email", "e-mail", ["email"]),
    ("encoded as UTF-8", "utf8", ["UTF-8"]),
    ("my Résumé", "resumes", ["Résumé"]),
    ("a naive plan", "naïve", ["naive"]),
    ("从Łódź出发", "lodz", ["Łódź"]),
    ("Kubernetes is slow", "kuberentes", ["Kubernetes"]),
    ("an asynchronous call", "asinchronus", ["asynchronous"]),
    (
        "floccinaucinihilipilifications",
        "floccinaucinihilipilifciations",
        ["floccinaucinihilipilifications"],
    ),
    ("call fetchInvoices()", "invoice", ["Invoices"]),
    ("the token bucket", "TokenBucket", ["token", "bucket"]),
    ("Привет, мир", "привет друг", ["Привет"]),
    ("kafka consumer lag", "kafka zebra lag", ["kafka", "lag"]),
    ("报表看板的重构", "报表重构", ["报表", "重构"]),
    ("迁移了订单", "订单迁移", ["迁移", "订单"]),
    ("資料庫的頭髮", "资料库", ["資料庫"]),
    ("登录页面", "登錄", ["登录"]),
    ("Postgres ran out of disk", "Why did our postgres fail?", ["Postgres"]),
    ("缓存过期了", "我们什么时候改的缓存？", ["缓存"]),
]


def hits(daemon, query, **params):
    def whole_answer():
        page = daemon.call("session.search", query=query, closeMatches=True, **params)
        return None if page["partial"] else page

    return eventually(whole_answer)["hits"]


def ranked(daemon, query):
    return [(hit["session"]["id"], hit["isClose"]) for hit in hits(daemon, query)]


def test_what_is_half_remembered_is_found_and_marked(daemon):
    sessions = [daemon.new_session(said, name="-") for said, *_ in REMEMBERED]
    for session, (_, query, expected) in zip(sessions, REMEMBERED, strict=True):
        (hit,) = hits(daemon, query)
        assert (hit["session"]["id"], hit["isClose"]) == (session, True), query
        assert marked(hit["snippet"], hit["matches"]) == expected, query


def test_exact_hits_come_first_and_only_once(daemon):
    close = daemon.new_session("deployed deployed deployed")
    exact = daemon.new_session("deploy it, then see what was deployed")
    assert ranked(daemon, "deploy") == [(exact, False), (close, True)]


def test_nothing_takes_a_close_match_unasked(daemon):
    daemon.new_session("deployed")
    assert found(daemon, "deploy") == daemon.listed("deploy") == []
    assert daemon.refused("session.list", query="deploy", closeMatches=True)


def test_quotes_negations_and_filters_stay_exact(daemon):
    plain = daemon.new_session("deployed the blue cluster")
    flagged = daemon.new_session("deployed blue clusters by docker")
    daemon.call("session.update", sessionIds=[flagged], isFlagged=True)

    assert ranked(daemon, '"deploy"') == []
    assert ranked(daemon, 'deploy "blue cluster"') == [(plain, True)]
    assert ranked(daemon, 'zebra "blue cluster"') == [(plain, True)]
    assert ranked(daemon, "deploy -docker") == [(plain, True)]
    assert len(ranked(daemon, "deploy -dockers")) == 2
    assert ranked(daemon, "deploy is:flagged") == [(flagged, True)]


def test_the_best_passage_ranks_a_session_and_is_its_snippet(daemon):
    apart = daemon.new_session("the backups", "were fine", "a restore", "failed once")
    together = daemon.new_session()
    ids = daemon.append(together, "a backup", "filler " * 300 + "restoring the backups failed")

    first, second = hits(daemon, "Why did the backup restore fail?")
    assert (first["session"]["id"], second["session"]["id"]) == (together, apart)
    assert first["messageId"] == ids[1]
    assert marked(first["snippet"], first["matches"]) == ["restoring", "backups", "failed"]


def test_a_close_title_is_marked(daemon):
    daemon.new_session("unrelated", name="Migrating servers")
    (hit,) = hits(daemon, "migrate sevrers")
    assert marked(hit["session"]["name"], hit["titleMatches"]) == ["Migrating", "servers"]
    assert hit["messageId"] is None


def test_each_kind_of_typo_is_corrected_at_either_end_too(daemon):
    right = daemon.new_session("latency")
    daemon.flush()
    typos = "altency latenyc atency latenc latncy xlatency latencyx ratency latencx latincy"
    assert [each for each in typos.split() if ranked(daemon, each) != [(right, True)]] == []


def test_a_typo_that_a_session_has_too_is_still_corrected(daemon):
    right, wrong = daemon.new_session("latency"), daemon.new_session("latnecy")
    assert ranked(daemon, "latnecy") == [(wrong, False), (right, True)]


def test_a_shared_question_word_or_character_is_no_match(daemon):
    daemon.new_session("What did you do?", "为什么这很重要")
    assert ranked(daemon, "What did the zebra do?") == ranked(daemon, "为什么重构") == []


@pytest.mark.parametrize("limit", [1, 7])
def test_pages_go_on_from_exact_to_close_hits(stopped, limit):
    for number in range(40):
        message = {"id": "m", "type": "user", "content": "deploy" if number < 7 else "deploys"}
        stopped.write_session(f"s{number}", {"createdAt": 1}, message)
    stopped.start().flush()

    pages = stopped.connect().pages
    all_hits = list(pages("session.search", "hits", query="deploy", closeMatches=True, limit=limit))
    assert len({hit["session"]["id"] for hit in all_hits}) == 40
    assert [hit["isClose"] for hit in all_hits] == [False] * 7 + [True] * 33


def test_a_pasted_page_finds_the_session_that_it_is_from(daemon):
    words = [f"word{number}x" for number in range(900)]
    session = daemon.new_session(" ".join(words[300:400]))
    assert ranked(daemon, " ".join(words)) == [(session, True)]


def test_odd_text_is_no_error(daemon):
    session = daemon.new_session("e i ´ - é a-b ǅ ẞ İ ﬁ 发 น้ำ", "x" * 300)
    for query in (
        "e",
        "ie",
        "é-",
        "_",
        "\u0301",
        "\ud800",
        "ǆs ß İs",
        "น้ำตา",
        "髮",
        "x" * 9000,
        "a-b*",
    ):
        assert {each for each, _ in ranked(daemon, query)} <= {session}, query

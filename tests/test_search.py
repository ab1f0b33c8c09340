"""Search, against plain BM25, planted documents and a stock client."""

import json
import math
import multiprocessing
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pytest
from support import TOPICS, cli, cli_json, topic_corpus, zipf_corpus

from embedstore import Store, UsageError, evaluate
from embedstore.numeric import arrays
from embedstore.query.search import scores
from embedstore.query.search.spellings import Spellings


def made(texts, **settings):
    store = Store.create("s.duckdb", **settings)
    store.add(texts, ids=range(len(texts)))
    return store


def ids(hits):
    return [hit.id for hit in hits]


def stock(store, text, k=10):
    with duckdb.connect(store.path, read_only=True) as connection:
        query = "SELECT id, score, similarity, snippet FROM search(?, k := ?)"
        return connection.execute(query, [text, k]).fetchall()


def plain_bm25(texts, query):
    """The documented formula, for words that have no forms and no vectors."""
    bags = [Counter(text.split()) for text in texts]
    mean, found = sum(bag.total() for bag in bags) / len(bags), Counter()
    complete = [at for at, bag in enumerate(bags) if set(query.split()) <= set(bag)]
    for word in query.split():
        having = {at: bag for at, bag in enumerate(bags) if word in bag}
        idf = math.log(1 + (len(bags) - len(having) + 0.5) / (len(having) + 0.5))
        bursts = (sum(bag[word] for bag in bags) + 1.5) / (len(having) + 1)
        for at, bag in having.items():
            used = bag[word] / (bag[word] + 1.5 * (0.25 + 0.75 * bag.total() / mean))
            bonus = 1 / len(having) + (1 / len(complete) if at in complete else 0)
            found[str(at)] += idf * bursts**0.7 * (used + bonus)
    return {name: score / max(found.values()) for name, score in found.items()}


def test_the_words_score_as_the_formula_says(monkeypatch):
    rng = random.Random(0)
    texts = [" ".join(text.split()[: rng.randint(5, 60)]) for text in zipf_corpus(90, 60, 200)]
    store = made(texts)
    monkeypatch.setattr(scores, "_TOGETHER", 0)
    monkeypatch.setattr(scores, "_PASSAGE", 0)
    for query in (" ".join(rng.choices(text.split(), k=4)) for text in texts[:4]):
        expected = plain_bm25(texts, query)
        assert {row[0]: row[1] for row in stock(store, query, 100)} == pytest.approx(expected, 1e-4)
        head = {hit.id: hit.score for hit in store.search(query, 30)}
        assert head == pytest.approx({name: expected[name] for name in head}, 1e-4)
        assert min(head.values()) == pytest.approx(sorted(expected.values())[-len(head)], 1e-4)


def test_a_stock_client_softens_words_alike(topics, monkeypatch):
    topics.add(["planets and moons", "a rocketeer", "orbital soup"])
    monkeypatch.setattr(scores, "by_words", lambda bm25, *others: bm25)
    monkeypatch.setattr(scores, "with_vectors", lambda given, *others: given)
    for query in ("planet rocket orbit moon the", 'cash "fish boat" tax'):
        hits, rows = topics.search(query, 20), stock(topics, query, 20)
        assert len(hits) > 5
        for column, field in ((1, "score"), (2, "similarity")):
            assert {row[0]: row[column] for row in rows} == pytest.approx(
                {hit.id: getattr(hit, field) for hit in hits}, abs=1e-4
            )


def test_a_document_is_found_as_soon_as_it_is_there(topics):
    filler = " ".join(random.Random(0).choices(TOPICS["food"], k=3000))
    topics.search("moon")
    topics.add([f"{filler} Planetz, part XJ-4471. {filler}", "planets " * 5], ids=["long", "short"])
    for query, shown in (("planetz", "**Planetz**"), ("xj-4471", "**XJ**-**4471**")):
        hit = topics.search(query)[0]
        assert hit.id == stock(topics, query)[0][0] == "long" and shown in hit.marked()
    topics.add(["other words"], ids=["long"])
    assert topics.search("4471") == stock(topics, "4471") == []


def test_vectors_find_documents_without_the_word(topics):
    topics.add(["comet nebula galaxy star asteroid orbit"], ids=["new"], metadata=[{"new": 1}])
    assert ids(topics.search("telescope", where="new = 1")) == ["new"]
    assert topics.search("telescope", where="new = 1", ranking="words") == []


def test_ranking_by_vectors_is_by_the_cosine_of_means(topics):
    corpus = topic_corpus()
    units = arrays.unit_rows(topics.embed(["moon and cash", *(row["text"] for row in corpus)]))
    cosines = units[1:] @ units[0]
    hits = topics.search("moon and cash", 400, ranking="vectors")
    assert [hit.score for hit in hits] == pytest.approx(sorted(cosines)[::-1], abs=1e-5)
    for hit in (*hits, *topics.search("moon and cash")):
        assert hit.similarity == pytest.approx(cosines[int(hit.id[1:])], abs=1e-5)


def test_words_count_more_together_and_in_one_passage():
    gap = " x" * 150
    store = made(
        [f"red{gap} wine{gap} cork", f"wine y red{gap}{gap} cork", f"red wine{gap}{gap} cork"]
    )
    assert ids(store.search("cork red wine")) == ["2", "1", "0"]


def test_phrases_must_match():
    texts = [
        "evil axis, axis evil",
        "The Axis of\nEvil rose",
        "an axis of rotation of evil",
        "rose",
    ]
    store = made(texts + [f"tale of w{number}" for number in range(700)])
    for query in ('"axis of evil"', "“axis of evil” rose", '"of evil" "the axis"'):
        assert ids(store.search(query)) == [row[0] for row in stock(store, query)] == ["1"]
    for query in ('"evil of axis"', 'rose "axis of qqqq"', '"of of"'):
        assert store.search(query) == stock(store, query) == []
    for query in ("axis of evil", 'axis of "evil'):
        hits = store.search(query)
        assert hits[0].marked() == "The **Axis of Evil** rose" and len(hits) >= 3
    prose = store.search('rose "evil of axis" ' + "tale " * 12)
    assert prose and "punctuation" in prose.notices[0]


def test_a_phrase_and_a_filter_reach_past_the_best_candidates():
    texts = ["wine red " * 3] * 3000 + ["red wine" + " x" * 50]
    store = Store.create("s.duckdb")
    store.add(texts, range(3001), [{"n": number} for number in range(3001)])
    assert ids(store.search("red", where="n = 3000")) == ids(store.search('"wine x"')) == ["3000"]
    for hits in store.search_many(["red", "wine"] * 9, where="n % 1000 = 7"):
        assert ids(hits) == ["7", "1007", "2007"]


def test_unknown_words_are_corrected_or_left_out_aloud(topics):
    hits = topics.search("telescpoe qqqq m00n galaxies")
    assert hits.corrected == {"telescpoe": "telescope"}
    assert hits.ignored == ("qqqq", "m00n", "galaxies") and hits == topics.search("telescope")
    shown = cli("search", topics.path, "rockets qqqq", "--json")
    assert 'Searched for "rocket"' in shown.stderr and 'left out: "qqqq"' in shown.stderr
    assert len(json.loads(shown.stdout)) == 10
    for query in ("qqqq", "", '""', "?!"):
        assert topics.search(query) == [] and topics.search(query).notices


def test_nearest_spellings_are_those_of_plain_edits():
    rng = random.Random(0)
    words = sorted({"".join(rng.choices("abé我", k=rng.randint(3, 6))) for _ in range(900)})
    spellings = Spellings(arrays.strings(words))
    for word in {"".join(rng.choices("abé我", k=5)) for _ in range(60)} - set(words):
        cuts = [(word[:at], word[at:]) for at in range(6)]
        edits = {a + new + b[skip:] for a, b in cuts for new in ["", *"abé我"] for skip in (0, 1)}
        edits |= {a + b[1] + b[0] + b[2:] for a, b in cuts[:4]}
        assert {words[at] for at in spellings.nearest(word)} == edits & set(words)


@pytest.mark.parametrize(
    ("settings", "text", "query", "marked"),
    [
        ({}, "Die Häuser der Städte", "häusern", "Die **Häuser** der Städte"),
        ({}, "İİ cat's scatter cat", "scatter", "İİ cat's **scatter** cat"),
        ({}, "他在北京大学读书", "北京", "他在**北京**大学读书"),
        ({}, "किताबें और किताब", "और", "किताबें **और** किताब"),
        ({"keep_case": True}, "In Paris now", "paris", "In **Paris** now"),
        ({"stopwords": "english"}, "the Bank of it", '"the bank"', "the **Bank** of it"),
        ({"phrases": ["new york"]}, "in New  York", "york", "in **New York**"),
        ({"phrases": ["new york"]}, "in New York", '"in new york"', "**in New York**"),
        ({"phrases": ["new york"]}, "a New York", 'york "new york"', "a **New York**"),
        ({"phrases": ["new york"]}, "a New York", '"new" "york"', "a **New York**"),
        (
            {"phrases": ["New York"], "keep_case": True},
            "a New York",
            '"NEW york"',
            "a **New York**",
        ),
        ({"language": "tr"}, "ILIK su", "ılık", "**ILIK** su"),
        ({}, "an eﬃcient one", "efficient", "an **efficient** one"),
        ({"keep_case": True}, "in İstanbul", "istanbul", "in **İstanbul**"),
    ],
)
def test_any_store_of_text_finds_and_marks(settings, text, query, marked):
    assert [hit.marked() for hit in made([text, "zzz"], **settings).search(query)] == [marked]


def test_common_words_count_when_the_others_find_nothing():
    store = made([f"the cat w{number}" for number in range(300)] + ["dog"])
    assert ids(store.search("cat dog")) == ["300"]
    assert len(store.search("cat dog", where="id <> '300'")) == len(store.search(like=5)) == 10
    assert len(store.search('dog "the cat"')) == len(stock(store, 'dog "the cat"')) == 10
    assert store.search('"the cat" w7')[0].marked() == "**the cat w7**"


def test_a_snippet_has_the_very_word():
    store = made(["insults and insults " + "x " * 400 + "insulted", "other"])
    assert store.search("insulted")[0].marked().endswith("x **insulted**")


def test_vectors_are_found_in_any_case(topics):
    topics.rebuild(keep_case=True)
    topics.refresh()
    assert topics.search("MOON") == topics.search("moon") and not topics.search("MOON").notices


def test_items_match_only_as_they_are():
    store = made([["green tea", "cup"], ['12" pan', "cups"], ["A1", "a1x"]], items=True)
    found = store.search_many(["green tea", '12" pan', "cup", "a1"])
    assert [ids(hits) for hits in found] == [["0"], ["1"], ["0"], []]


def test_a_batch_equals_a_loop_and_more_hits_keep_the_first(topics):
    queries = ["moon", "bank loan", '"fish boat"', "qqqq", "the", "bred soup", "moon"]
    for ranking in ("hybrid", "words", "vectors"):
        found = topics.search_many(queries, 5, ranking=ranking, where="year > 1910")
        for query, hits in zip(queries, found, strict=True):
            more = topics.search(query, 60, ranking=ranking, where="year > 1910")
            assert ids(hits) == ids(more[:5]) and hits.notices == more.notices
    assert found.to_arrow()["query"].to_pylist()[:6] == ["moon"] * 5 + ["bank loan"]
    assert topics.search_many([]) == []


def test_like_finds_the_same_topic_without_the_document(topics):
    for ranking in ("hybrid", "words", "vectors"):
        hits = cli_json("search", topics.path, "--like", "d1", "--ranking", ranking)
        assert {hit["metadata"]["topic"] for hit in hits} == {"food"}
        assert len(hits) == 10 and "d1" not in [hit["id"] for hit in hits]
    assert "No document has" in cli("search", topics.path, "--like", "none", code=2).stderr
    for arguments in ({}, {"text": "moon", "like": "d1"}, {"text": "moon", "ranking": "best"}):
        with pytest.raises(UsageError):
            topics.search(**arguments)


def test_an_empty_store_finds_nothing():
    store = Store.create("s.duckdb")
    assert store.search("moon") == stock(store, "moon") == []
    assert "refresh" in cli("search", store.path, "moon", "--ranking", "vectors", code=1).stderr


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM _store.recent_postings WHERE number = 3 AND count = 2",
        "UPDATE _store.recent_postings SET length = 1 WHERE number = 3",
        "INSERT INTO _store.postings VALUES (0, 9999, 1, 1)",
        "UPDATE _store.recent_words SET documents = 1 WHERE word = 'moon'",
    ],
)
def test_check_sees_a_damaged_index_and_rebuild_mends_it(topics, damage):
    before = topics.search("bank moon")
    topics.sql(damage, write=True)
    assert len(topics.check().differences) == 1
    topics.rebuild()
    assert topics.check().ok and ids(topics.search("bank moon")) == ids(before)


def search_again(path):
    assert Store(path).search("moon")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_search_leaves_no_lock_and_follows_the_file(topics):
    topics.search("moon")
    script = (
        "import duckdb, os; connection = duckdb.connect('topics.duckdb');"
        "connection.execute(\"UPDATE _store.recent_documents SET source = 'logged'\"); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert topics.database.log_path.exists() and topics.search("moon")[0].source == "logged"
    topics.compact()
    assert topics.search("moon")[0].source == "logged"
    if hasattr(os, "fork"):
        child = multiprocessing.get_context("fork").Process(target=search_again, args=[topics.path])
        child.start()
        child.join(120)
        assert child.exitcode == 0


@pytest.mark.parametrize("qrels", ["qrels.tsv", "qrels/test.tsv"])
def test_retrieval_scores_are_those_worked_out_by_hand(qrels):
    store = Store.create("s.duckdb")
    store.add(["tea tea", "tea x y\nz tea z z", "milk", "sugar"], list("abcd"), split="line")
    Path("set/qrels").mkdir(parents=True)
    queries = {"1": "tea", "2": "milk", "3": "tea", "4": "unjudged"}
    Path("set/queries.jsonl").write_text(
        "".join(json.dumps({"_id": name, "text": text}) + "\n" for name, text in queries.items())
    )
    rows = ["query-id corpus-id score", "1 b 2", "1 d 1", "1 a 0", "2 c 1", "3 absent 1"]
    Path("set", qrels).write_text("\r\n".join(rows).replace(" ", "\t"))
    gain, recall = evaluate(store, retrieval=["set"])["default"]
    second = 1 / np.log2(3)
    assert gain.value == pytest.approx((2 * second / (2 + second) + 1) / 2)
    assert (recall.value, recall.covered, recall.total) == (0.75, 2, 3)
    Path("set", qrels).write_text("1\tabsent\t1\n")
    assert "--id _id" in cli("evaluate", store.path, "--retrieval", "set", code=1).stderr
    Path("set", qrels).write_text("1 b 1\n")
    assert "line 1" in cli("evaluate", store.path, "--retrieval", "set", code=1).stderr

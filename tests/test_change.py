"""One word's drift, and scales between lists of words."""

import random
from datetime import date, timedelta
from itertools import combinations

import numpy as np
import pytest
from support import TOPICS, cli, cli_json, topic_corpus, zipf_corpus

from embedstore import (
    QueryError,
    Store,
    UsageError,
    association,
    axis,
    axis_documents,
    axis_slices,
    passages,
    word_drift,
)
from embedstore.analysis import uses

RIVER, MONEY = TOPICS["river"][:3], TOPICS["money"][:3]


@pytest.fixture(scope="module")
def zipf(tmp_path_factory):
    """From 2021 on, w10 and w21 have changed places."""
    swaps, texts = {"w10": "w21", "w21": "w10"}, zipf_corpus(1460, 100, 300, topics=8)
    days = [date(2019, 1, 1) + timedelta(n) for n in range(len(texts))]
    texts[731:] = [" ".join(swaps.get(word, word) for word in each.split()) for each in texts[731:]]
    store = Store.create(tmp_path_factory.mktemp("change") / "zipf.duckdb")
    store.add(
        texts, metadata=[{"n": n, "day": str(d), "side": "ab"[n % 2]} for n, d in enumerate(days)]
    )
    store.refresh(dim=24, subwords=0)
    return store


def test_a_word_has_counts_everywhere_and_estimates_where_it_is_used(topics):
    topics.add(["bank moon"], metadata=[{"topic": "space"}])
    food, money, river, space = word_drift(topics, "bank", "topic", k=3)
    count = sum(each["text"].split().count("bank") for each in topic_corpus()[3::4])
    assert (food.count, river.count, space.count) == (0, count, 1)
    assert river.per_million_low < river.per_million < river.per_million_high
    assert river.per_million == pytest.approx(count / 3000 * 1e6)
    for thin in (food, space):
        assert thin.movement is thin.neighbors is thin.p_value is thin.compared_with is None
    assert (river.compared_with, river.p_value) == ("the rest", 0.001)
    assert river.movement > river.chance_high
    assert river.movement == pytest.approx(1 - river.vector @ money.vector, abs=0.01)
    assert {*river.neighbors, *river.contexts} <= set(TOPICS["river"]) and river.contexts
    for passage in river.passages:
        assert passage.metadata["topic"] == "river"
        assert {passage.text[start:stop] for start, stop in passage.marks} == {"bank"}
    with pytest.raises(QueryError, match="decade"):
        word_drift(topics, "bank", "decade")


def test_a_change_is_found_in_its_period_alone(zipf):
    rows = word_drift(zipf, "w10", "day", step="year")
    assert [(row.label, row.compared_with) for row in rows] == [
        ("2019", None), ("2020", "2019"), ("2021", "2020"), ("2022", "2021"),
    ]  # fmt: skip
    assert [row.p_value <= 0.01 for row in rows[1:]] == [False, True, False]
    rows = word_drift(zipf, "w10", "day", step="year", reference=2019)
    assert [row.p_value <= 0.01 for row in rows[1:]] == [False, True, True]
    with pytest.raises(UsageError, match="They are: 2019; 2020"):
        word_drift(zipf, "w10", "day", step="year", reference="1999")


@pytest.mark.parametrize("by", ["hash(n, {}) % 2", "hash(n, {}) % 8 = 0"])
def test_p_values_are_uniform_under_chance(zipf, by):
    words = zipf.vectors().words[::3]
    rows = [word_drift(zipf, w, by.format(n), shuffles=99)[1] for n, w in enumerate(words[:80])]
    found = np.array([row.p_value for row in rows if row.p_value])
    assert len(found) > 60 and (found <= 0.05).mean() < 0.13 and 0.4 < found.mean() < 0.6


def test_shuffling_within_strata_takes_a_confounder_out(zipf):
    mostly_late = "hash(n) % 4 < (CASE WHEN n < 731 THEN 1 ELSE 3 END)"
    assert word_drift(zipf, "w10", mostly_late)[0].p_value <= 0.01
    assert word_drift(zipf, "w10", mostly_late, within="n < 731")[0].p_value > 0.05


@pytest.mark.parametrize(
    ("by", "step", "labels"),
    [
        ("day", "quarter", ["2019-Q1", "2019-Q2"]),
        ("day", "month", ["2019-01", "2019-02"]),
        ("day", None, ["2019-Q1", "2019-Q2"]),
        ("day", 2, ["2018–2019", "2020–2021"]),
        ("n", None, ["0–199", "200–399"]),
        ("n // 500 * 500", None, ["0–499", "500–999"]),
        ("n / 1000", 0.3, ["0–0.3", "0.3–0.6"]),
        ("strftime(day, '%Y-%m')", None, ["2019-01", "2019-02"]),
        (["side", "n"], 1000, ["a, 0–999", "a, 1000–1999"]),
    ],
)
def test_periods_are_named_and_follow_each_other(zipf, by, step, labels):
    rows = word_drift(zipf, "w1", by, step=step, shuffles=5)
    assert [row.label for row in rows[:2]] == labels and rows[1].compared_with == labels[0]
    assert sum(row.documents for row in rows) == 1460
    assert [(sum(row.count for row in rows),)] == zipf.sql(
        "SELECT count FROM unigrams WHERE word = 'w1'"
    )


def test_a_group_can_be_the_reference_in_each_period(zipf):
    options = "--by", "side", "--by", "n", "--step", 1000, "--reference", "a"
    rows = cli_json("drift", zipf.path, "w1", *options)
    assert [row["compared_with"] for row in rows] == [None, None, "a, 0–999", "a, 1000–1999"]


def test_a_sample_of_a_frequent_word_gives_the_same_answer(zipf, monkeypatch):
    whole = word_drift(zipf, "w10", "n < 731")
    for name, value in (("_RECORDS", 200), ("_OCCURRENCES", 200)):
        monkeypatch.setattr(uses, name, value)
    for row, exact in zip(word_drift(zipf, "w10", "n < 731"), whole, strict=True):
        assert row.count == exact.count and row.p_value <= 0.01
        assert 0.7 < row.vector @ exact.vector < 0.9999


def test_the_pieces_of_a_record_are_shuffled_together(topics):
    rows = [
        {"text": "\n".join([f"quasar {TOPICS[topic][0]}"] * 30), "side": topic}
        for topic in ("space", "food")
    ]
    topics.add(rows, split="line")
    first, _ = word_drift(topics, "quasar", "side")
    assert (first.records, first.documents, first.p_value) == (1, 30, 1)


def test_words_and_documents_lie_on_the_scale(topics):
    scale = topics.vectors().units[topics.vectors().rows([*RIVER, *MONEY])]
    direction = scale[:3].mean(axis=0) - scale[3:].mean(axis=0)
    rows = cli_json("axis", topics.path, "--toward", *RIVER, "--away", *MONEY)
    assert {row["word"] for row in rows[:10]} == set(TOPICS["river"])
    for row in rows:
        assert row["score"] == pytest.approx(topics.similarity(row["word"], direction), abs=1e-5)
    texts = {each["id"]: each["text"] for each in topic_corpus()}
    documents = axis_documents(topics, RIVER, MONEY, where="year < 1910")
    assert len(documents) == 40 and documents[0].metadata["topic"] == "river"
    for each in documents:
        expected = topics.similarity(topics.embed([texts[each.id]])[0], direction)
        assert each.score == pytest.approx(expected, abs=1e-5)
    for row in axis_slices(topics, RIVER, MONEY, by="topic", where="year < 1910"):
        scores = [each.score for each in documents if each.metadata["topic"] == row.label]
        assert row.low < row.score < row.high and row.score == pytest.approx(
            np.mean(scores), abs=1e-5
        )
    assert axis(topics, ["moon", "qqqq"], words=["soup", "star"])[0].word == "star"
    food, money, river, _ = axis_slices(topics, RIVER, MONEY, "bank", by="topic")
    assert food.score is None and money.high < 0 < river.low


def test_intervals_on_an_axis_cover_the_whole(zipf):
    scale = ["w3", "w9"], ["w5", "w14"], "w11"
    [whole] = axis_slices(zipf, *scale, by="true")
    rows = [row for n in range(10) for row in axis_slices(zipf, *scale, by=f"hash(n, {n}) % 10")]
    assert 0.9 <= np.mean([row.low <= whole.score <= row.high for row in rows]) < 1


def test_an_association_test_follows_its_definition(topics):
    words = random.Random(0).sample([*TOPICS["river"][3:], *TOPICS["money"][3:]], 8)
    scores = np.array(
        [
            np.mean(
                [
                    topics.similarity(word, a) - topics.similarity(word, b)
                    for a, b in zip(RIVER, MONEY, strict=True)
                ]
            )
            for word in words
        ]
    )
    found = association(topics, words[:4], words[4:], RIVER, MONEY)
    effect = (scores[:4].mean() - scores[4:].mean()) / scores.std(ddof=1)
    splits = [sum(each) >= scores[:4].sum() - 1e-9 for each in combinations(scores, 4)]
    assert (found.effect_size, found.p_value) == pytest.approx((effect, np.mean(splits)), abs=1e-4)
    assert association(topics, TOPICS["river"], TOPICS["money"], ["water"]).p_value < 1e-4


def test_passages_are_spread_and_can_be_continued(topics):
    first, more = passages(topics, "moon"), passages(topics, "moon", 200, skip=5)
    years = [each.metadata["year"] for each in first]
    assert max(np.diff([1900, *years, 1999])) < 30
    every = [each["id"] for each in topic_corpus() if "moon" in each["text"].split()]
    assert sorted(each.id for each in first + more) == sorted(every)


def test_a_basket_passes_over_unknown_items_and_shows_labels():
    store = Store.create("shop.duckdb", items=True, window="document")
    store.add([["1", "2", "3"], ["4", "5", "6"], ["1", "2", "7"]] * 10)
    store.refresh(dim=4)
    result = cli("neighbors", store.path, "4", "99", "-k", 2)
    assert (
        "99" in result.stderr and result.stdout == cli("neighbors", store.path, "4", "-k", 2).stdout
    )
    cli("neighbors", store.path, "98", "99", code=1)
    store.sql("CREATE TABLE labels AS FROM (VALUES (5, 'Teapot'), (1, 'Mug'))", write=True)
    for words in (["4"], ["4", "99"]):
        rows = cli_json("neighbors", store.path, *words, "-k", 2)
        assert {row["word"]: row["label"] for row in rows} == {"5": "Teapot", "6": None}


def test_a_change_shows_when_there_are_as_many_axes_as_words():
    rng, store = random.Random(0), Store.create("small.duckdb")
    rows = []
    for number in range(400):
        topic, is_late = number % 4, number >= 200
        words = rng.choices([f"t{topic}w{n}" for n in range(25)], k=30)
        words[15] = "cell" if topic == is_late else words[15]
        rows.append({"text": " ".join(words), "late": is_late})
    store.add(rows)
    store.refresh()
    assert word_drift(store, "cell", "late")[0].p_value == 0.001


def test_the_rest_has_each_slice_in_proportion(zipf, monkeypatch):
    monkeypatch.setattr(uses, "_RECORDS", 600)
    many = word_drift(
        zipf, "w10", "CASE WHEN n < 100 THEN 'a' WHEN n < 731 THEN 'b' ELSE 'c' || n % 30 END"
    )
    two = word_drift(zipf, "w10", "CASE WHEN n < 100 THEN 'a' ELSE 'b' END")
    assert many[0].movement == pytest.approx(two[0].movement, rel=0.25)


def test_contexts_that_the_axes_lack_give_no_estimate(topics):
    topics.add(
        [{"text": "new1 new2 bank new3 new4", "topic": "zoo"}] * 30
        + [{"text": "bank loan", "topic": "zoo"}]
    )
    assert word_drift(topics, "bank", "topic")[-1].vector is None
    assert axis_slices(topics, RIVER, MONEY, "bank", by="topic")[-1].score is None
    assert "since the last refresh" in cli("drift", topics.path, "bank", "--by", "topic").stderr


def test_what_cannot_be_ordered_or_shuffled_is_not(topics):
    rows = word_drift(topics, "bank", "(year % 3 + 2000) || ' Basel'")
    assert {row.compared_with for row in rows} == {"the rest"}
    row = word_drift(topics, "bank", "topic", within="topic")[1]
    assert row.movement > 0 and row.p_value is None

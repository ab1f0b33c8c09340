import math
import pickle
import random
from pathlib import Path

import pytest
from support import assert_counts, plain_counts

from embedstore import Store
from embedstore.counting.counts import count
from embedstore.numeric.resources import Resources
from embedstore.settings import CountSettings
from embedstore.text.tokenizer import Tokenizer


def test_first_worked_example():
    store = Store.create("s.duckdb", window=2, weighting="flat")
    store.add(["the slow dog chased the fat cat", "the dog likes bones", "the cat likes tuna"])
    assert store.sql("SELECT count(*), sum(count) FROM unigrams") == [(9, 15)]
    totals = (
        "SELECT sum(weight), sum(weight) FILTER (word = 'the'), sum(weight) FILTER (word = 'dog')"
    )
    assert store.sql(f"{totals} FROM skipgrams") == [(42, 10, 7)]
    row = store.sql("SELECT weight, pmi FROM pmi WHERE word = 'the' AND context = 'dog'")
    assert row == [(3, pytest.approx(math.log(1.8), abs=1e-12))]


def test_second_worked_example():
    store = Store.create("s.duckdb", window=1, tokenizer="whitespace", keep_case=True)
    store.add(["I like deep learning .", "I like NLP .", "I enjoy flying ."])
    ones = "I-enjoy like-deep like-NLP enjoy-flying deep-learning learning-. NLP-. flying-."
    half = [("I", "like", 2), *((*pair.split("-"), 1) for pair in ones.split())]
    assert sorted(store.sql("FROM skipgrams")) == sorted(half + [(b, a, n) for a, b, n in half])


@pytest.mark.parametrize("seed", range(12))
def test_any_batching_gives_the_plain_count(seed):
    rng = random.Random(seed)
    left = rng.randint(0, 6)
    window = {"left": left, "right": (rng.randint(1, 6), left or 30)[seed % 2]}
    window["weighting"] = ("harmonic", "ramp", "flat")[seed % 3]
    documents = [
        [f"w{int(rng.paretovariate(0.6)) % 40}" for _ in range(rng.randint(0, 40))]
        for _ in range(30)
    ]
    store = Store.create("s.duckdb", **window)
    cuts = sorted(rng.sample(range(30), 3))
    for start, stop in zip([0, *cuts], [*cuts, 30], strict=True):
        store.add(map(" ".join, documents[start:stop]))
    assert_counts(store, documents, **window)
    matrix, words = store.matrix("weight")
    cells = {(words[w], words[c]): n for (w, c), n in matrix.todok().items()}
    assert cells == pytest.approx(plain_counts(documents, **window)[1], rel=1e-6)


def test_baskets_count_repeats_once_and_weigh_by_size():
    rng = random.Random(1)
    baskets = [
        rng.choices(["A 1", "b,2", "007", "7", "É", "x'y"], k=rng.randint(1, 9)) for _ in range(40)
    ]
    store = Store.create("s.duckdb", items=True)
    store.add(baskets[:25])
    store.add(baskets[25:])
    assert_counts(store, baskets, baskets=True)


def test_items_with_a_window_are_sequences():
    store = Store.create("s.duckdb", items=True, window=1)
    store.add([[1, 2, 3, 2]])
    assert_counts(store, [["1", "2", "3", "2"]], left=1, right=1)


def test_stop_words_go_before_windowing_and_spare_content_words():
    store = Store.create("s.duckdb", window=1, stopwords="english")
    store.add(["The bill of the system"])
    assert_counts(store, [["bill", "system"]], left=1, right=1)


def test_a_line_of_twenty_million_tokens_is_counted_to_its_end():
    Path("line.txt").write_text("a b " * 9_999_999 + "a end")
    store = Store.create("s.duckdb", window=1)
    store.add_files("line.txt")
    assert dict(store.sql("SELECT word, count FROM unigrams")) == {
        "a": 10_000_000,
        "b": 9_999_999,
        "end": 1,
    }
    assert store.sql("SELECT context, weight FROM skipgrams WHERE word = 'end'") == [("a", 1)]


def test_counts_add_negate_and_pickle():
    settings, resources = CountSettings(), Resources.of()

    def counted(*documents):
        return count(Tokenizer(settings).tokenize(documents, resources), settings, resources)

    left = pickle.loads(pickle.dumps(counted("c a b", "x a y") + -counted("x a y")))
    words = left.words.to_pylist()
    pairs = {
        frozenset((words[p["word_id"]], words[p["context_id"]])): p["weight"] / settings.weight_unit
        for p in left.pairs.to_pylist()
    }
    assert pairs == {frozenset("ca"): 1, frozenset("ab"): 1, frozenset("cb"): 0.5}
    assert dict(zip(words, left.unigrams, strict=True)) == {"a": 1, "b": 1, "c": 1, "x": 0, "y": 0}

import random
from pathlib import Path

import numpy as np
import pytest
from support import TOPICS, cli, cli_json, plain_counts, plain_pmi, topic_corpus, zipf_corpus

from embedstore import Store, Vectors
from embedstore.analysis.atoms import sparse_senses
from embedstore.analysis.contexts import compare
from embedstore.analysis.drift import drift, word_drift
from embedstore.analysis.evaluation import evaluate
from embedstore.analysis.senses import senses
from embedstore.analysis.sliced_counts import read_sliced
from embedstore.analysis.slices import read_slicing
from embedstore.analysis.tagging import entity_f1
from embedstore.analysis.wordtests import read_pairs
from embedstore.errors import InputError

WORDS = [word for words in TOPICS.values() for word in words]


def test_pair_and_analogy_scores_equal_gensims(topics):
    pytest.importorskip("gensim")
    rng, pool = random.Random(0), [*WORDS, "Moon", "unknown"]
    Path("pairs.tsv").write_text(
        "# note\n"
        + "".join(
            f"{rng.choice(pool)}\t{rng.choice(pool[:20])}x\t{rng.random()}\n".replace(
                "x\t", "\t", 1
            )
            for _ in range(80)
        )
    )
    lines = [
        [*rng.sample(TOPICS["food"], 2), *rng.sample([*TOPICS["space"], "unknown"], 2)]
        for _ in range(300)
    ]
    Path("questions.txt").write_text(
        "".join(
            {0: ": things\n", 150: ": gram1\n"}.get(at, "") + " ".join(line) + "\n"
            for at, line in enumerate(lines)
        )
    )
    pairs, overall, semantic, *_ = evaluate(
        topics, pairs=["pairs.tsv"], analogies=["questions.txt"]
    )["default"]
    keyed = topics.vectors().to_gensim()
    _, spearman, unknown = keyed.evaluate_word_pairs("pairs.tsv")
    assert pairs.value == pytest.approx(spearman.statistic, abs=2e-3)
    assert 100 * (1 - pairs.covered / pairs.total) == pytest.approx(unknown)
    accuracy, sections = keyed.evaluate_word_analogies("questions.txt")
    assert overall.value == accuracy > 0
    assert semantic.covered == len(sections[0]["correct"]) + len(sections[0]["incorrect"])
    Path("pairs.tsv").write_text("a\tb\t1\nbroken\n")
    with pytest.raises(InputError, match="line 2"):
        evaluate(topics, pairs=["pairs.tsv"])


def test_classification_compares_sets_side_by_side(topics):
    topics.refresh(vectors="flat", dim=1)
    rows = cli_json(
        "evaluate", topics.path, "--classify", "topic", "--vectors", "default", "--vectors", "flat"
    )
    accuracy = {row["vectors"]: row["value"] for row in rows if row["measure"] == "accuracy"}
    assert accuracy["default"] == 1 and accuracy["flat"] < 0.6
    assert {row["section"] for row in rows} == {"all", *TOPICS}


def test_vectors_tag_words_that_one_hot_never_saw(topics):
    rng, lines = random.Random(0), []
    for number in range(800):
        half = slice(5) if number < 600 else slice(5, 10)
        tokens = [
            f"{rng.choice(TOPICS[topic][half])} {tag}"
            for topic, tag in (("space", "I-LOC"), ("food", "O"), ("money", "O"))
        ]
        lines += [*rng.sample(tokens, 3), ""]
    Path("tags.conll").write_text("\n".join(lines))
    scores = {
        score.section: score.value for score in evaluate(topics, conll=["tags.conll"])["default"]
    }
    assert (
        min(scores["softmax, vectors"], scores["hidden layer, vectors"])
        > 0.9
        > scores["softmax, one-hot"]
    )
    assert scores["hidden layer, trained vectors"] > 0.9
    assert entity_f1(
        ["I-A", "I-A", "O", "B-B", "B-B"], ["I-A", "O", "O", "B-B", "B-B"], np.arange(5)
    ) == pytest.approx(2 / 3)


def test_trained_vectors_learn_words_that_the_store_lacks(topics):
    rng = random.Random(0)
    tokens = [f"name{n} I-PER" for n in range(5)] + [f"other{n} O" for n in range(10)]
    sentences = ("\n".join(rng.sample(tokens, 6)) for _ in range(600))
    Path("tags.conll").write_text("\n\n".join(["moon O\nbread I-LOC", *sentences]))
    scores = {
        each.section: each.value for each in evaluate(topics, conll=["tags.conll"])["default"]
    }
    assert scores["hidden layer, trained vectors"] > 0.9 > 0.1 > scores["hidden layer, vectors"]


def test_compare(topics):
    found = compare(topics, "bank", "Loan", 5)
    assert {each.context for each in found.shared} <= set(TOPICS["money"])
    assert {each.context for each in found.more_a} <= set(TOPICS["river"])
    assert all("loan" in passage.text for passage in found.passages_b)
    assert "more bank" in cli("compare", topics.path, "bank", "loan").stdout


def test_senses_are_the_planted_ones(topics):
    topic_of = {each["id"]: each["topic"] for each in topic_corpus()}
    found = senses(topics, "bank")
    assert sorted(sorted({topic_of[name] for name, _ in sense.occurrences}) for sense in found) == [
        ["money"],
        ["river"],
    ]
    for sense in found:
        assert sense.share == pytest.approx(0.5, abs=0.1)
        assert set(sense.words) <= set(TOPICS[topic_of[sense.passages[0].id]])
    assert len(cli_json("senses", topics.path, "moon")) == 1


def test_each_sense_has_neighbours_and_a_share_of_each_slice(topics):
    for sense in senses(topics, "bank", by="topic"):
        topic = sense.passages[0].metadata["topic"]
        other = "money" if topic == "river" else "river"
        assert set(sense.neighbors) <= set(TOPICS[topic])
        assert topics.similarity(sense.vector, TOPICS[topic][0]) > 0.8
        assert sense.shares == {topic: 1, other: 0, "food": None, "space": None}


def test_sparse_coding_finds_the_two_directions_in_a_sum():
    rng = np.random.default_rng(0)
    directions = rng.standard_normal((12, 40))
    matrix = np.repeat(directions, 40, axis=0) + 0.2 * rng.standard_normal((480, 40))
    matrix[0] = directions[3] + directions[7]
    words = ["both", *(f"{row // 40}-{row}" for row in range(1, 480))]
    found = sparse_senses(Vectors(words, matrix.astype(np.float32), np.ones(480, int)), "both", 2)
    assert {word.split("-")[0] for sense in found for word in sense.words} == {"3", "7"}


def sliced_by(store, by, within=None):
    with store.database.read() as connection:
        slicing = read_slicing(connection, store.database, by, None, None, within)
        return read_sliced(store, connection, slicing, "default")


@pytest.mark.parametrize("baskets", [True, False])
def test_drift_counts_words_without_a_vector_as_the_store_does(baskets):
    rng, documents = random.Random(0), []
    for number in range(120):
        rare = [f"rare{number}x{at}" for at in range(rng.choice([0, 0, 2, 9]))]
        documents.append(rng.sample([*rng.sample(WORDS[:12], 4), *rare], 4 + len(rare)))
    store = Store.create("s.duckdb", items=True, window="document" if baskets else 5)
    store.add(documents, metadata=[{"half": number % 2} for number in range(120)])
    store.refresh(dim=6)
    sliced = sliced_by(store, "half")
    assert set(sliced.vectors.words) == set(WORDS[:12])
    axes, row = sliced.axes.damped(), sliced.vectors.index("moon")
    for half in (0, 1):
        unigrams, pairs = plain_counts(documents[half::2], baskets=baskets)
        pmi = plain_pmi(pairs)
        expected = sum(
            np.log1p(np.exp(pmi["moon", word])) * context
            for word, context in zip(axes.words, axes.basis * axes.scales, strict=True)
            if ("moon", word) in pmi
        )
        expected = expected @ axes.rotation
        [vector], _ = sliced.project(np.flatnonzero(sliced.slice_of == half), np.array([row]))
        np.testing.assert_allclose(vector, expected / np.linalg.norm(expected), atol=1e-5)
        assert list(sliced.counts()[half]) == [unigrams[word] for word in sliced.vectors.words]
    # One word's vector in a slice has that slice's part of each cell of its whole row.
    whole = plain_counts(documents, baskets=baskets)[1]
    pmi = plain_pmi(whole)
    for half, step in enumerate(word_drift(store, "moon", "half")):
        pairs = plain_counts(documents[half::2], baskets=baskets)[1]
        expected = axes.rotation.T @ sum(
            np.log1p(np.exp(pmi["moon", word]))
            * pairs["moon", word]
            / (whole["moon", word] + 1)
            * context
            for word, context in zip(axes.words, axes.basis * axes.scales, strict=True)
            if ("moon", word) in pairs
        )
        np.testing.assert_allclose(step.vector, expected / np.linalg.norm(expected), atol=1e-5)


def test_swapped_words_top_the_ranking_and_chance_finds_nothing():
    swaps = {"w20": "w35", "w35": "w20", "w50": "w61", "w61": "w50"}
    texts = zipf_corpus(1200, 120, 400, topics=8)
    texts[::2] = [" ".join(swaps.get(word, word) for word in text.split()) for text in texts[::2]]
    store = Store.create("s.duckdb")
    store.add(texts, metadata=[{"n": number} for number in range(1200)])
    store.refresh(dim=24, subwords=0)
    found = drift(store, "n % 2", k=4, shuffles=40)
    assert {each.word for each in found.words} == set(swaps) and found.changed
    assert all(
        each.word in passage.text for each in found.words for passage in each.passages.values()
    )
    chance = drift(store, "n < 600", shuffles=12)
    assert chance.changed <= 0.01 * chance.tested


def test_shuffles_keep_records_whole_and_within_strata(topics):
    topics.remove(where="true")
    rows = [
        {"text": "moon star\nsoup bread\ntax", "era": number % 3, "side": number % 2, "n": number}
        for number in range(60)
    ]
    topics.add(rows, split="line")
    sliced = sliced_by(topics, "side", within="era")
    assert [(each.records, each.documents) for each in sliced.slices] == [(30, 90), (30, 90)]
    shuffled = sliced.shuffled(np.random.default_rng(0))
    assert (shuffled != sliced.slice_of).any()
    assert len(set(zip(sliced.record_of, shuffled, strict=True))) == 60
    assert sorted(zip(sliced.stratum_of, shuffled, strict=True)) == sorted(
        zip(sliced.stratum_of, sliced.slice_of, strict=True)
    )


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,score\n0,moon,star,9.5\n",
        "a;b;score\nmoon;star;9,5\n",
        "moon\tstar\tN\t9.5\t1\n",
        "1\tmoon\tn\tstar\tn\ta <b> moon </b>\ta <b> star </b>\t9.5\t1\n",
    ],
)
def test_pair_files_in_the_usual_formats(text):
    Path("pairs.txt").write_text(text)
    assert read_pairs("pairs.txt") == [("moon", "star", 9.5)]

"""Pretrained vectors as a prior."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from support import TOPICS, cli, cosines, topic_corpus

from embedstore import InputError, corpus_vectors, senses, word_drift
from embedstore.refresh import stale
from embedstore.sklearn import EmbedstoreVectorizer

WORDS = [word for words in TOPICS.values() for word in words]
MINILM = "Xenova/all-MiniLM-L6-v2"


def prior_vectors(seed=0):
    """It pairs each word with one of another topic, which the corpus cannot know."""
    rng = np.random.default_rng(seed)
    bases = rng.normal(size=(20, 24))
    vectors = {word: bases[at % 20] + rng.normal(size=24) / 9 for at, word in enumerate(WORDS)}
    return vectors | {"quasar": vectors["moon"], "pulsar": vectors["bread"]}


def lines(vectors, spell=str):
    return "".join(f"{spell(w)} {' '.join(map(str, v))}\n" for w, v in vectors.items())


@pytest.fixture
def prior():
    Path("prior.txt").write_text(lines(prior_vectors()))
    return "prior.txt"


def taken(store):
    return {word for (word,) in store.sql("SELECT word FROM _store.prior_words")}


def test_the_weight_moves_between_the_corpus_and_the_prior(topics, prior):
    before = cosines(topics[WORDS])
    topics.refresh(prior=prior, prior_weight=0)
    np.testing.assert_allclose(cosines(topics[WORDS]), before, atol=0.02)
    topics.refresh(prior_weight=1)
    assert all(topics.neighbors(WORDS[at], 1)[0][0] == WORDS[at + 20] for at in range(20))
    topics.refresh(prior="none")
    np.testing.assert_allclose(cosines(topics[WORDS]), before, atol=0.02)
    assert not taken(topics)


def test_rare_words_lean_on_the_prior_and_frequent_ones_on_the_corpus(topics, prior):
    topics.add([f"bread {word} soup cheese" for word in ["quasar"] * 5])
    topics.add([each["text"] for each in topic_corpus(4000, seed=1)])
    topics.refresh(prior=prior, dim=32)
    assert topics.neighbors("quasar", 1)[0][0] in ("moon", "credit")
    assert topics.neighbors("moon", 1)[0][0] in TOPICS["space"]


def test_every_format_gives_the_same(topics, prior):
    vectors = prior_vectors()
    header = f"{len(vectors)} 24\n"
    binary = b"".join(
        f"{w} ".encode() + v.astype("<f4").tobytes() + b"\n" for w, v in vectors.items()
    )
    files = {
        "word2vec.vec": (header + lines(vectors)).encode(),
        "windows.txt": (header + lines(vectors, str.title)).replace("\n", " \r\n").encode("utf-16"),
        "tabs.txt": lines(vectors).replace(" ", "\t").encode(),
        "binary.bin.gz": gzip.compress(header.encode() + binary),
    }
    topics.refresh(prior=prior)
    expected = cosines(topics[WORDS])
    for name, data in files.items():
        Path(name).write_bytes(data)
        topics.refresh(prior=name)
        np.testing.assert_allclose(cosines(topics[WORDS]), expected, atol=0.01)


def test_another_store_is_a_prior_as_its_export_is(topics, topics_file):
    cli("export", topics.path, "v.bin")
    for name, prior in (("a", topics_file), ("b", "v.bin")):
        topics.refresh(vectors=name, dim=16, prior=prior)
    a, b = (cosines(topics.vectors(name)[WORDS]) for name in "ab")
    np.testing.assert_allclose(a, b, atol=1e-3)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"50 3\nmoon 1 2 3\n", "cut short"),
        (b"moon 1 2 3\nstar 1 2\n", "line 2"),
        (b"zzz 1 2 3\n", "none of the corpus's words"),
        (b"", "no vectors"),
        (b"PK\x03\x04", "archive"),
    ],
)
def test_a_bad_prior_changes_nothing(topics, data, message):
    before = topics[WORDS]
    Path("bad.txt").write_bytes(data)
    with pytest.raises(InputError, match=message):
        topics.refresh(prior="bad.txt")
    assert topics.refresh().outcome == "unchanged"
    np.testing.assert_array_equal(topics[WORDS], before)


def test_a_later_refresh_redoes_only_what_changed(topics, prior, monkeypatch):
    monkeypatch.setattr(stale, "_SMALL_PAIRS", 0)
    topics.refresh(prior=prior, prior_weight=0.9, dim=32)
    before = topics[WORDS]
    assert topics.infer("pulsar").source == "prior"
    topics.add(["bread quasar soup cheese"] * 5)
    inferred = topics.infer("quasar").vector
    assert topics.refresh().outcome == "incremental"
    assert topics.neighbors("quasar", 1)[0][0] in ("moon", "credit")
    np.testing.assert_allclose(topics["quasar"], inferred, atol=1e-3)
    np.testing.assert_array_equal(topics[TOPICS["space"]], before[:10])


@pytest.mark.parametrize("fate", ["missing", "changed"])
def test_a_set_outlasts_its_prior(topics, prior, fate):
    topics.refresh(prior=prior, prior_weight=0.8)
    before = cosines(topics[WORDS])
    Path(prior).unlink()
    if fate == "changed":
        Path(prior).write_text(lines(prior_vectors(seed=1)))
    assert fate in cli("refresh", topics.path, "--full").output
    np.testing.assert_allclose(cosines(topics[WORDS]), before, atol=0.01)


def test_compact_erases_what_was_taken_for_removed_words(topics, prior):
    topics.add(["moon quasar star"] * 5, ids=range(5))
    topics.refresh(prior=prior)
    assert "quasar" in taken(topics)
    topics.remove(range(5))
    topics.compact()
    assert b"quasar" not in topics.path.read_bytes() and "moon" in taken(topics)


def test_drift_and_senses_measure_the_corpus_alone(topics, prior):
    def measured():
        movements = [row.movement for row in word_drift(topics, "bank", "topic") if row.movement]
        shares = [sense.share for sense in senses(topics, "bank")]
        return [*movements, *shares, *cosines(corpus_vectors(topics)[WORDS]).ravel()]

    before = measured()
    topics.refresh(prior=prior, prior_weight=0.9)
    assert measured() == pytest.approx(before, abs=0.02)


def test_the_vectorizer_takes_a_prior(prior):
    texts = [each["text"] for each in topic_corpus()]
    vectorizer = EmbedstoreVectorizer(16, prior=prior, prior_weight=1).fit(texts)
    assert cosines(vectorizer.transform(["moon", "credit"]))[0, 1] > 0.9


def test_a_model_is_a_prior_and_queries_do_not_need_it(topics):
    hub = pytest.importorskip("huggingface_hub")
    try:
        hub.hf_hub_download(MINILM, "tokenizer.json")
    except OSError:
        pytest.skip("Hugging Face cannot be reached")
    topics.refresh(prior=MINILM, prior_weight=0.9, dim=32)
    assert topics.neighbors("debt", 1)[0][0] in ("loan", "credit", "mortgage")
    assert topics.neighbors(topics.infer("ship").vector, 1)[0][0] == "boat"
    assert MINILM in cli("status", topics.path).stdout
    assert "There is no file" in cli("refresh", topics.path, "--prior", "a/b.txt", code=1).stderr

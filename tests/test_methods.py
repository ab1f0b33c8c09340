"""Each method against its formula, worked out densely, or against planted topics."""

import numpy as np
import pytest
from support import TOPICS, cli_json, cosines, plain_counts, topic_corpus

from embedstore import Store
from embedstore.errors import UnknownWordError, UsageError

DOCUMENTS = [each["text"].split() for each in topic_corpus(60)] + [["rare", "moon"]]
WORDS = sorted({word for tokens in DOCUMENTS for word in tokens})


def dense(**window):
    pairs = plain_counts(DOCUMENTS, **window)[1]
    return np.array([[pairs.get((word, context), 0) for context in WORDS] for word in WORDS])


def formula(method, options, window):
    n = dense(**window)
    total, by_word, by_context = n.sum(), n.sum(1, keepdims=True), n.sum(0, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        if method == "pmi":
            return np.where(n > 0, np.log(n * total / (by_word * by_context)), 0)
        if method == "ppmi":
            chances = by_context ** options.get("smoothing", 1)
            return np.maximum(
                np.log(n / by_word / (chances / chances.sum()) / options.get("shift", 1)), 0
            )
        if method == "coals":
            spread = np.sqrt(by_word * (total - by_word) * by_context * (total - by_context))
            return np.sqrt(np.maximum((total * n - by_word * by_context) / spread, 0))
    if method == "hellinger":
        return np.sqrt(n / by_word)
    if method == "hal":
        return np.hstack(
            [dense(left=5, right=0, weighting="ramp"), dense(left=0, right=5, weighting="ramp")]
        )
    if method == "lsa":
        tf = np.array(
            [[tokens.count(word) * (word != "rare") for tokens in DOCUMENTS] for word in WORDS]
        )
        weighted = tf * (np.log((1 + len(DOCUMENTS)) / (1 + (tf > 0).sum(1, keepdims=True))) + 1)
        return weighted / np.linalg.norm(weighted, axis=0)
    return {"none": n, "sqrt": np.sqrt(n), "log": np.log1p(n), "cap": np.minimum(n, 100)}[
        options["scale"]
    ]


@pytest.mark.parametrize("window", [{}, {"left": 2, "right": 5}], ids=["symmetric", "lopsided"])
def test_svd_methods_equal_their_formulas(window):
    store = Store.create("s.duckdb", **window)
    store.add(DOCUMENTS)
    cases = [
        ("ppmi", {"shift": 2, "smoothing": 0.75}),
        *(("counts", {"scale": s}) for s in ("none", "sqrt", "log", "cap")),
    ]
    cases += [(name, {}) for name in ("pmi", "ppmi", "coals", "hellinger", "hal", "lsa")]
    for number, (method, options) in enumerate(cases):
        store.refresh(vectors=f"set{number}", method=method, dim=6, min_count=2, **options)
        vectors = store.vectors(f"set{number}")
        kept = [WORDS.index(word) for word in vectors.words]
        columns = {"hal": [*kept, *(at + len(WORDS) for at in kept)], "lsa": slice(None)}.get(
            method, kept
        )
        matrix = formula(method, options, window)[kept][:, columns]
        left, strengths, _ = np.linalg.svd(matrix - matrix.mean(0) * (method == "hellinger"))
        expected = left[:, :6] * np.sqrt(strengths[:6])
        products = vectors.matrix @ vectors.matrix.T
        np.testing.assert_allclose(
            products, expected @ expected.T, atol=2e-3 * products.max(), err_msg=method
        )
        recorded = store.sql(
            "SELECT singular_values FROM refreshes WHERE vectors = ?", [f"set{number}"]
        )
        np.testing.assert_allclose(recorded[0][0], strengths[:6], rtol=1e-3)


def test_soft_pmi_factorises_softened_pmi():
    store = Store.create("s.duckdb")
    store.add(DOCUMENTS)
    store.refresh(dim=6, min_count=1)
    soft = np.where(dense() > 0, np.log1p(np.exp(formula("pmi", {}, {}))), 0)
    recorded = store.sql("SELECT singular_values FROM refreshes")[0][0]
    np.testing.assert_allclose(recorded, np.linalg.svd(soft)[1][:6], rtol=1e-4)


@pytest.mark.parametrize("window", [{}, {"left": 2}], ids=["symmetric", "lopsided"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"polish": True},
        {"method": "glove"},
        {"method": "word2vec-sg"},
        {"method": "word2vec-cbow"},
    ],
    ids=str,
)
def test_planted_topics_are_found(options, window):
    if options.get("method", "").startswith("word2vec"):
        pytest.importorskip("gensim")
    store = Store.create("s.duckdb", **window)
    store.add(topic_corpus(2000), id="id")
    store.refresh(dim=8, **options)
    for words in TOPICS.values():
        assert {word for word, _ in store.neighbors(words[0], 5)} <= set(words)


def test_a_setting_of_another_method_is_refused(topics):
    with pytest.raises(UsageError, match="ppmi"):
        topics.refresh(shift=5)


def test_spelling_links_words_only_where_their_contexts_agree(topics):
    topics.add(["planetary moon star orbit", "planetoid bread cheese soup"] * 5)
    topics.add(["planet2 moon star orbit", "planet3 moon star orbit comet"] * 5)
    topics.refresh(dim=6)
    topics.refresh(vectors="spelled", dim=6)

    def gain(a, b):
        plain = topics.similarity(a, b)
        return (topics.similarity(a, b, vectors="spelled") - plain) / (1 - plain)

    assert gain("planet", "planetary") > 0.1
    assert gain("planet", "planetoid") < 0.02
    assert abs(gain("planet2", "planet3")) < 0.001


def test_inferred_vectors_are_on_request_and_marked(topics):
    topics.refresh(dim=4)  # further axes are noise, which one occurrence cannot outweigh
    topics.add(["quasar star galaxy comet nebula moon"])
    with pytest.raises(UnknownWordError):
        topics.neighbors("quasar")
    inferred = topics.infer("Quasar")
    assert inferred.source == "contexts"
    assert {word for word, _ in topics.neighbors(inferred.vector, 5)} <= set(TOPICS["space"])
    topics.add(["telescopes moon star orbit"] * 5)
    topics.refresh()
    [found] = cli_json("neighbors", topics.path, "telescop", "--infer", "-k", 1)
    assert found["inferred"] and found["word"] in [*TOPICS["space"], "telescopes"]
    assert topics.infer("moon").source == "table"
    with pytest.raises(UnknownWordError, match="Cannot infer"):
        topics.infer("zzzz")


def test_with_all_axes_the_solver_keeps_every_cosine():
    store = Store.create("s.duckdb")
    store.add(DOCUMENTS)
    report = store.refresh(method="pmi", min_count=1)
    assert report.dim <= len(WORDS) and f"only {report.dim} of the 300" in report.notices[0]
    left, strengths, _ = np.linalg.svd(formula("pmi", {}, {}))
    np.testing.assert_allclose(cosines(store[WORDS]), cosines(left * np.sqrt(strengths)), atol=0.01)

import shutil

import numpy as np
import pytest
from support import cosines, zipf_corpus

from embedstore import Store
from embedstore.errors import EmbedstoreError, NoVectorsError, UsageError

TEXTS = zipf_corpus(1500, 150, 2500)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    store = Store.create(tmp_path_factory.mktemp("zipf") / "s.duckdb")
    store.add(TEXTS)
    store.refresh(dim=48)
    assert len(store.vectors()) > 1500  # past the size that is solved densely
    return store


@pytest.fixture
def store(built):
    return Store(shutil.copy(built.path, "s.duckdb"))


def overlap(store, a, b):
    words = store.vectors(a).words[::5]
    first, second = (store.neighbors_many(words, vectors=name) for name in (a, b))
    return np.mean(
        [len(dict(x).keys() & dict(y).keys()) / 10 for x, y in zip(first, second, strict=True)]
    )


@pytest.mark.parametrize("method", ["soft-pmi", "pmi", "hellinger", "lsa"])
def test_the_fast_solver_agrees_with_the_exact_one(store, method):
    for solver in ("fast", "exact"):
        store.refresh(vectors=solver, solver=solver, method=method, dim=48, basis_words=1200)
    assert overlap(store, "fast", "exact") >= 0.95


def test_the_same_documents_give_the_same_vectors_whatever_the_order_or_threads(built):
    other = Store.create("other.duckdb", threads=1)
    other.add(TEXTS[:700:-1])
    other.add(TEXTS[:701])
    other.refresh(dim=48)
    assert other.vectors().words == built.vectors().words
    np.testing.assert_array_equal(other.vectors().matrix, built.vectors().matrix)


def test_a_later_solve_is_aligned_and_as_good_as_the_first(store):
    before = store.vectors()
    assert store.refresh().outcome == "unchanged"
    store.add(zipf_corpus(15, 150, 2500, seed=1))
    assert store.refresh().outcome == "full"
    assert np.median(np.einsum("ij,ij->i", store[before.words], before.matrix)) >= 0.98
    assert any(change.change == "moved" for change in store.changes())
    # A new subject that shares no word with the old ones.
    store.add(text.replace("w", "x") for text in zipf_corpus(300, 150, 300, seed=2, topics=5))
    assert store.refresh().outcome == "full"
    store.refresh(vectors="exact", solver="exact", dim=48)
    assert overlap(store, "default", "exact") >= 0.95


def test_axes_are_reset_on_request_and_a_break_is_announced(store, built):
    store.add(["w1 w2 w3"] * 30, ids=range(30))
    store.refresh()
    store.remove(range(30))
    store.refresh(reset_axes=True)
    np.testing.assert_array_equal(store.vectors().matrix, built.vectors().matrix)
    assert "dimension changed" in store.refresh(dim=8).notices[0]
    assert "method changed" in store.refresh(method="pmi").notices[0]


@pytest.mark.parametrize(
    "method", ["soft-pmi", "pmi", "ppmi", "coals", "hellinger", "hal", "lsa", "glove"]
)
@pytest.mark.parametrize(
    "documents", [["a b"], ["a a a"], ["a b c", "alone", "x y"], ["alone"]], ids=str
)
def test_tiny_corpora_give_sound_vectors_or_a_clear_error(documents, method):
    store = Store.create("s.duckdb")
    store.add(documents)
    try:
        store.refresh(min_count=1, method=method)
    except NoVectorsError as error:
        assert "--min-count" not in str(error)  # it cannot be lower
        assert len(documents) == 1
    else:
        assert np.isfinite(cosines(store.vectors().matrix)).all()


def test_many_disconnected_pairs_do_not_stall_the_solver():
    store = Store.create("s.duckdb", items=True)
    store.add([[f"a{number}", f"b{number}"] for number in range(900)])
    store.refresh(min_count=1, dim=20)
    assert np.isfinite(cosines(store.vectors().matrix)).all()


def test_sets_are_apart_and_spare_users_tables(topics):
    topics.refresh(vectors="Small", dim=3)
    assert topics.sql("SELECT DISTINCT len(vector) FROM vectors_small") == [(3,)]
    assert topics.vectors().dim == 16
    topics.drop_vectors("small")
    topics.sql("CREATE TABLE vectors_small AS SELECT 1", write=True)
    with pytest.raises(UsageError, match="of your own"):
        topics.refresh(vectors="small")


def test_a_refresh_past_the_memory_limit_says_so_first():
    store = Store.create("s.duckdb", memory_limit="1GB")
    store.add([" ".join(f"w{number}" for number in range(30_000))])
    with pytest.raises(EmbedstoreError, match=r"needs about .* GB.*--min-count 10"):
        store.refresh(min_count=1, dim=4000)

"""Refreshes that keep the axes, against fresh builds."""

import shutil

import numpy as np
import pytest
from support import cosines, zipf_corpus

from embedstore import Store
from embedstore.errors import EmbedstoreError
from embedstore.numeric.resources import PROGRAM_BYTES, Resources
from embedstore.refresh import axes, rows, stale
from embedstore.refresh.infer import infer


def lettered(texts):
    """Spelling ignores words with digits."""
    return [text.translate(str.maketrans("0123456789", "aeioubdklm")) for text in texts]


TEXTS = lettered(zipf_corpus(1500, 150, 2500))
MORE = lettered(zipf_corpus(30, 150, 2500, seed=1))
NEW_WORD = " ".join(word + " zqxnew" for word in TEXTS[0].split()[:8])
SETTINGS = {"dim": 32, "basis_words": 1200}


@pytest.fixture(autouse=True)
def no_store_is_small(monkeypatch):
    monkeypatch.setattr(stale, "_SMALL_PAIRS", 0)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    store = Store.create(tmp_path_factory.mktemp("incremental") / "s.duckdb")
    store.add(TEXTS, ids=range(len(TEXTS)))
    store.refresh(**SETTINGS)
    return store


@pytest.fixture
def store(built):
    axes._latest.clear()  # as in a new process
    return Store(shutil.copy(built.path, "s.duckdb"))


def table(store):
    return dict(store.sql("SELECT word, vector FROM vectors"))


def fresh_build(store, **options):
    fresh = Store.create("fresh.duckdb")
    fresh.add(text for (text,) in store.sql("SELECT text FROM documents"))
    fresh.refresh(**SETTINGS, **options)
    return fresh


def assert_same_cosines(store, other):
    assert store.vectors().words == other.vectors().words
    found, expected = (cosines(each.vectors().matrix) for each in (store, other))
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("method", ["soft-pmi", "ppmi", "hellinger"])
def test_only_new_and_stale_words_are_redone(store, method):
    store.add(["zqxlost " + TEXTS[1][:50]] * 5, ids=list("abcde"))
    store.refresh(method=method)
    before = table(store)
    store.remove(list("abcde"))
    store.add([*MORE, NEW_WORD])
    report = store.refresh()
    after = table(store)
    redone = [word for word in after if after[word] != before.get(word)]
    assert report.outcome == "incremental" and report.words == len(after)
    assert "zqxnew" in redone and len(redone) <= report.written < len(after) / 10
    assert after.keys() == {w for (w,) in store.sql("SELECT word FROM unigrams WHERE count >= 5")}
    vectors = store.vectors()
    assert list(zip(vectors.words, vectors.counts, strict=True)) == store.sql(
        "SELECT word, count FROM unigrams WHERE count >= 5 ORDER BY count DESC, word"
    )
    changes = {(change.word, change.change) for change in store.changes()}
    assert ("zqxnew", "new") in changes and ("zqxlost", "lost") in changes
    assert store.refresh().outcome == "unchanged"


def test_small_changes_add_up_until_a_word_is_stale(store):
    [(word,)] = store.sql("SELECT min(word) FROM unigrams WHERE count = 20")
    before, is_redone = table(store)[word], []
    for other in TEXTS[2].split()[:7]:
        store.add([f"{word} {other}"], duplicates="keep")
        store.refresh()
        is_redone.append(table(store)[word] != before)
    assert not is_redone[0] and is_redone[-1]


@pytest.mark.parametrize("method", ["soft-pmi", "pmi", "ppmi", "coals", "hellinger", "counts"])
def test_infer_is_the_projection_that_a_refresh_makes(store, method):
    store.refresh(method=method, full=True)
    axes._latest.clear()
    vectors = store.vectors()
    for word in vectors.words[5::400]:  # with and without a column in the axes
        inferred = infer(store.database, "default", word).vector
        np.testing.assert_allclose(
            inferred, vectors[word] / np.linalg.norm(vectors[word]), atol=1e-5
        )


def test_a_full_solve_comes_when_it_is_due(store):
    store.add(text.replace("w", "x") for text in zipf_corpus(20, 150, 40, seed=2, topics=2))
    assert "does not fit" in store.refresh().reason
    store.add(lettered(zipf_corpus(300, 150, 2500, seed=3)))
    assert "has changed since" in store.refresh().reason
    assert "settings" in store.refresh(min_count=6).reason
    store.add(MORE)
    assert store.refresh().outcome == "incremental"
    assert store.refresh(full=True).outcome == "full"
    assert_same_cosines(store, fresh_build(store, min_count=6))


@pytest.mark.parametrize("way", ["remove", "replace", "rebuild"])
def test_removed_text_has_no_influence_after_refresh_and_compact(store, way):
    secret = NEW_WORD.replace("zqxnew", "zqxsecret")
    store.add([secret], ids=["secret"])
    store.refresh(full=True)
    if way == "replace":
        store.add([" ".join(TEXTS[3].split()[:16])], ids=["secret"])
    else:
        store.remove(["secret"])
    assert store.refresh().outcome == "incremental"
    if way == "rebuild":
        store.rebuild()
    assert store.compact().solved == ("default",)
    assert b"zqxsecret" not in store.path.read_bytes()
    assert_same_cosines(store, fresh_build(store))
    assert store.compact().solved == ()


def test_compact_erases_although_a_set_cannot_be_solved(store):
    store.add([NEW_WORD], ids=["secret"])
    store.remove(["secret"])
    store.refresh()
    store.database.resources = Resources(2, PROGRAM_BYTES + 10**6)
    with pytest.raises(EmbedstoreError, match=r"is erased, but .* needs about"):
        store.compact()
    assert b"zqxnew" not in store.path.read_bytes()
    store = Store(store.path)
    store.remove(range(len(TEXTS)))
    store.compact()
    assert store.status().sets == ()


def test_a_rebuild_is_due_a_solve_however_few_tokens_it_leaves(store):
    store.rebuild(pattern="wee[a-z]*")
    assert "100% of the text" in store.refresh().reason


def test_a_word_without_contexts_is_no_new_subject(store):
    store.add(["yes"] * 1000, duplicates="keep")
    assert store.refresh().outcome == "incremental"


def test_document_vectors_follow(store):
    def documents():
        return dict(store.sql("SELECT id, vector FROM document_vectors"))

    store.refresh(documents=True)
    before = documents()
    store.remove([7])
    store.add([NEW_WORD, MORE[0]], ids=["new", 8])
    assert store.refresh().outcome == "incremental"
    after = documents()
    assert after.keys() == before.keys() - {"7"} | {"new"}
    store.refresh(documents=False)
    assert store.refresh(documents=True).outcome == "incremental"
    anew = documents()
    for name in after:
        assert cosines(np.array([after[name], anew[name]]))[0, 1] > 0.999


def test_blocks_threads_and_memory_do_not_change_the_result(store, built, monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_WORDS", 100)
    monkeypatch.setattr(rows, "_PAIRS_PER_READ", 20_000)
    monkeypatch.setattr(rows, "_MEMORY_SHARE", 0)
    store.database.resources = Resources(1, PROGRAM_BYTES + 10**8)
    store.refresh(reset_axes=True)
    found = Store(store.path).vectors().matrix
    np.testing.assert_allclose(found, built.vectors().matrix, atol=1e-6)

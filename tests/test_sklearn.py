import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.pipeline import make_pipeline
from support import cosines, topic_corpus

from embedstore import Store
from embedstore.analysis.contexts import compare
from embedstore.errors import UsageError
from embedstore.sklearn import EmbedstoreVectorizer

TEXTS, LABELS = zip(*((each["text"], each["topic"]) for each in topic_corpus()), strict=True)


def test_it_agrees_with_a_store_and_can_wrap_one(topics):
    fitted = EmbedstoreVectorizer(16, subwords=0).fit(iter(TEXTS))
    wrapping = clone(EmbedstoreVectorizer(store=topics.path)).fit([])
    for each in (fitted, wrapping):
        np.testing.assert_allclose(each.transform(TEXTS[:5]), topics.embed(TEXTS[:5]), atol=1e-6)
        assert len(each.get_feature_names_out()) == 16


def test_partial_fit_survives_pickling():
    first = pickle.loads(pickle.dumps(EmbedstoreVectorizer(8).partial_fit(TEXTS[:100])))
    in_parts, at_once = first.partial_fit(TEXTS[100:]), EmbedstoreVectorizer(8).fit(TEXTS)
    np.testing.assert_allclose(
        *(cosines(each.transform(TEXTS[:9])) for each in (in_parts, at_once)), atol=1e-3
    )


def test_grid_search_with_two_jobs():
    pipeline = make_pipeline(EmbedstoreVectorizer(), LogisticRegression())
    search = GridSearchCV(
        pipeline, {"embedstorevectorizer__dim": [8, 300]}, cv=2, n_jobs=2, error_score="raise"
    )
    assert search.fit(TEXTS, LABELS).best_score_ > 0.95


def test_a_pandas_index_is_kept():
    column = pd.Series(TEXTS[:50], index=range(100, 0, -2))
    frame = EmbedstoreVectorizer(4).set_output(transform="pandas").fit_transform(column)
    assert frame.index.equals(column.index)


def test_the_first_axes_stay_when_a_corpus_grows_to_carry_more():
    model = EmbedstoreVectorizer(60).partial_fit(TEXTS)
    before = model.transform(TEXTS[:9])
    after = model.partial_fit(["some quite new words"] * 5).transform(TEXTS[:9])
    assert np.diag(cosines(np.r_[before, after]), 9).min() > 0.9


@pytest.mark.parametrize("method", ["soft-pmi", "lsa"])
def test_a_pickle_holds_no_text(method, tmp_path):
    secret = "Meet Me; At NOON, by the Bridge!"
    model = EmbedstoreVectorizer(4, method=method).fit([*TEXTS[:50], secret])
    assert b"NOON" not in pickle.dumps(model)
    (tmp_path / "kept.duckdb").write_bytes(model.store_bytes_)
    assert Store("kept.duckdb").status().documents == 0
    if method == "lsa":
        with pytest.raises(UsageError, match="earlier texts"):
            model.partial_fit(TEXTS[50:])


def test_numpy_scalars_are_settings_too(topics):
    grid = {"dim": np.arange(4, 6), "min_count": np.arange(1, 2), "window": np.arange(2, 3)}
    for options in ParameterGrid({**grid, "items": np.array([False]), "threads": np.arange(1, 2)}):
        model = EmbedstoreVectorizer(**options).fit(TEXTS[:40])
        assert model.transform(TEXTS[:2]).shape == (2, options["dim"])
    topics.refresh(polish=np.False_, subwords=np.float32(0.5), documents=np.True_)
    k = np.int64(2)
    answers = (
        topics.neighbors("moon", k),
        topics.search("moon", k),
        compare(topics, "moon", "tax", k).more_a,
    )
    assert [len(each) for each in answers] == [2, 2, 2]
    assert len(topics.changes(k)) <= 6


def test_items_embed_as_they_were_added():
    baskets = [[1.0, 2.0, None], [1, 3, float("nan")], np.array([2.0, 3.0]), ["1", b"2", 3]] * 3
    model = EmbedstoreVectorizer(3, items=True).fit(baskets)
    assert sorted(model.vectors_.words) == ["1", "2", "3"]
    spelled = model.transform([["1", "2"], ["1", "3"], ["2", "3"], ["1", "2", "3"]])
    assert spelled.any(axis=1).all()
    np.testing.assert_array_equal(model.transform(baskets[:4]), spelled)
    np.testing.assert_array_equal(model.vectors_[1.0], model.vectors_["1"])

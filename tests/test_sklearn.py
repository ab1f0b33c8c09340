import pickle

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from support import cosines, topic_corpus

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

import pickle

import numpy as np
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

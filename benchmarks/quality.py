"""Scores of every method, and on classification, tagging and recommendation."""

import os
import re
import shutil

import numpy as np

from benchmarks.measure import main, records, scores, seconds, show
from embedstore import Store, Vectors
from embedstore.analysis.evaluation import evaluate
from embedstore.analysis.wordtests import word_pairs


def _score_settings(bench, store, cases):
    for options in cases:
        time = seconds(lambda: store.refresh(vectors="trial", **options))
        show(options, f"{time:.1f} s", scores(store.vectors("trial"), bench.data / "eval"))
        store.drop_vectors("trial")


def methods(bench):
    cases = [{}, {"polish": True}, {"subwords": 0}, {"method": "ppmi", "smoothing": 0.75}]
    cases += [
        {"method": name} for name in ("pmi", "ppmi", "coals", "hellinger", "hal", "lsa", "glove")
    ]
    cases += [{"method": "counts", "scale": scale} for scale in ("none", "sqrt", "log", "cap")]
    _score_settings(bench, bench.copy(), cases)


def look_alikes(bench):
    """Words seen 20 times with a top-5 neighbour whose cosine without spelling is under 0.1."""
    medical = Store(shutil.copy(bench.medical().path, bench.fresh()))
    sets = sorted((bench.data / "medical").glob("*.tsv"))
    show("medical mean", np.mean([word_pairs(medical.vectors(), each).value for each in sets]))
    for name, store in (("OHSUMED", medical), ("Wikipedia", bench.copy())):
        store.refresh(vectors="plain", subwords=0)
        plain = store.vectors("plain")
        words = np.random.default_rng(1).choice(np.array(plain.words)[plain.counts >= 20], 3000)
        lists = zip(words, store.neighbors_many(words, 5), strict=True)
        least = [min(plain.similarity(word, other) for other, _ in near) for word, near in lists]
        show(name, np.mean(np.array(least) < 0.1))
    show("Wikipedia", scores(store.vectors(), bench.data / "eval"))


def growth(bench):
    store = bench.copy()
    _score_settings(bench, store, [{"dim": dim} for dim in (50, 100, 200, 500)])
    for window in (2, 10):
        store.rebuild(window=window)
        show("window", window)
        _score_settings(bench, store, [{}])
    for share in (8, 2):
        store = Store.create(bench.fresh())
        store.add(records(bench.wiki_17m)[::share])
        show("tokens", store.status().tokens)
        _score_settings(bench, store, [{}])


def newsgroup_posts(bench):
    """Each post's group and its text, without the header and the signature."""
    for path in sorted(bench.newsgroups().rglob("*.*/[0-9]*")):
        lines = path.read_text("latin-1").partition("\n\n")[2].strip().split("\n")
        rules = [at for at, line in enumerate(lines) if re.fullmatch(r"[-\s]*", line)]
        yield {"topic": path.parent.name, "text": "\n".join(lines[: rules[-1]] if rules else lines)}


def classification(bench):
    for window, options in (({"window": 2, "weighting": "flat"}, {"method": "pmi"}), ({}, {})):
        store = Store.create(bench.fresh(), stopwords="english", **window)
        store.add(newsgroup_posts(bench))
        store.refresh(dim=256, **options)
        show(options or "default", evaluate(store, classify=["topic"])["default"][0])


def tagging(bench):
    for score in evaluate(bench.wiki(), conll=[bench.data / "ner" / "wikigold.conll.txt"])[
        "default"
    ]:
        show(score.section, score.value)


def baskets(bench):
    """Train on the first 90%. Hide one item of each later basket, and look for it near the rest."""
    from gensim.models import Word2Vec

    lists = [each["items"] for each in records(bench.data / "retail-baskets.jsonl.gz")]
    train, test = lists[: len(lists) * 9 // 10], lists[len(lists) * 9 // 10 :]
    store = Store.create(bench.fresh(), items=True)
    store.add(train)
    store.refresh()
    keyed = Word2Vec(train, vector_size=100, window=20, sg=1, workers=os.cpu_count()).wv
    theirs = Vectors(keyed.index_to_key, keyed.vectors, np.ones(len(keyed), int))
    recommenders = {
        "embedstore": (store.vectors().words, store.vectors().most_similar),
        "gensim skip-gram": (theirs.words, theirs.most_similar),
        "EASE": _ease(train, store.vectors().words),
    }
    for name, (words, recommend) in recommenders.items():
        hits, known, rng = [], set(words), np.random.default_rng(0)
        for items in (sorted(set(basket) & known) for basket in test * 5):
            if len(items) > 1:
                hidden = items.pop(rng.integers(len(items)))
                hits.append(hidden in dict(recommend(items)))
        show(f"{name} recall@10", np.mean(hits), f"over {len(hits):,} trials")


def _ease(baskets, items, ridge=500):
    """Steck 2019: each item is regressed on all the others."""
    places = {item: place for place, item in enumerate(items)}
    has = np.zeros((len(baskets), len(items)), np.float32)
    for row, basket in enumerate(baskets):
        has[row, [places[item] for item in basket if item in places]] = 1
    inverse = np.linalg.inv(has.T @ has + ridge * np.eye(len(items)))
    weights = inverse / -np.diag(inverse)

    def recommend(basket):
        rows = [places[item] for item in basket]
        scores = weights[rows].sum(axis=0)
        scores[rows] = -np.inf
        return [(items[row], scores[row]) for row in np.argpartition(-scores, 10)[:10]]

    return items, recommend


if __name__ == "__main__":
    main(__doc__, methods, look_alikes, growth, classification, tagging, baskets)

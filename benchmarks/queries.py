"""Queries and exports beside gensim on the same vectors, and every other command once."""

import re

import duckdb
import numpy as np

from benchmarks.measure import embedstore, main, python, seconds, show
from benchmarks.quality import newsgroup_posts
from embedstore.export import export


def versus(name, ours, theirs):
    show(name, "ours", ours, "theirs", theirs, f"= {theirs / ours:.2f}x")


def in_python(bench):
    store = bench.wiki()
    keyed = store.vectors().to_gensim()
    words = np.random.default_rng(0).choice(store.vectors().words, 10_000, replace=False).tolist()
    differ = sum(
        [w for w, _ in store.neighbors(word)] != [w for w, _ in keyed.most_similar(word)]
        for word in words[:1000]
    )
    show("lists of 1,000 that differ", differ)
    asked = iter(words)
    versus(
        "one word",
        seconds(lambda: store.neighbors(next(asked)), 1000),
        seconds(lambda: keyed.most_similar(next(asked)), 1000),
    )
    versus(
        "10,000 words",
        seconds(lambda: store.neighbors_many(words), 3),
        seconds(lambda: [*map(keyed.most_similar, words)]),
    )
    posts, word = [each["text"] for each in newsgroup_posts(bench)], re.compile(r"\w+(?:'\w+)*")
    theirs = seconds(
        lambda: [keyed.get_mean_vector(word.findall(post.lower()) or [""]) for post in posts]
    )
    versus("embed 20 Newsgroups", seconds(lambda: store.embed(posts), 3), theirs)
    for name, binary in (("v.bin", True), ("v.txt", False)):
        path = bench.work / name
        ours = seconds(lambda: export(store, path), 5 if binary else 1)
        versus(
            f"export {name}",
            ours,
            seconds(lambda: keyed.save_word2vec_format(path, binary=binary), 5 if binary else 1),
        )
    show(
        "search: first",
        seconds(lambda: store.search("moons of Jupiter")),
        "later",
        seconds(lambda: store.search("jazz trumpet"), 5),
    )


def in_sql(bench):
    store = bench.wiki()
    scan = f"SELECT word, array_inner_product(vector, {store['planet'].tolist()}::FLOAT[300]) "
    scan += "FROM vectors ORDER BY 2 DESC LIMIT 10"
    queries = {
        "bare scan": scan,
        "neighbors": "FROM neighbors('planet')",
        "analogy": "FROM analogy('france', 'paris', 'japan')",
    }
    queries |= {
        "similarity": "SELECT similarity('cat', 'dog')",
        "embed": "SELECT embed('the moons of Jupiter')",
    }
    queries |= {
        f"pmi of {word}": f"FROM pmi WHERE word = '{word}'" for word in ("planet", "quasar", "city")
    }
    with duckdb.connect(store.path, read_only=True) as connection:
        for name, query in queries.items():
            show(name, seconds(lambda: connection.execute(query).fetchall(), 15))


def cold_start(bench):
    store, native, binary = bench.wiki(), bench.work / "v.kv", bench.work / "v.bin"
    store.vectors().to_gensim().save(str(native))
    export(store, binary)
    ours = np.median([embedstore("neighbors", store.path, "planet").seconds for _ in range(9)])
    for name, load in (
        ("its own format", f"load('{native}')"),
        ("word2vec binary", f"load_word2vec_format('{binary}', binary=True)"),
    ):
        script = (
            f"from gensim.models import KeyedVectors as K; print(K.{load}.most_similar('planet'))"
        )
        versus(
            f"neighbors; gensim from {name}",
            ours,
            np.median([python("-c", script).seconds for _ in range(5)]),
        )


def commands(bench):
    path = bench.copy().path
    lines = (
        *(
            "status",
            "analogy france paris japan",
            "similarity cat dog",
            "neighbors governmnet --infer",
        ),
        *("search jupiter", "compare ice steam", "phrases", "senses bank --method sparse"),
        *(
            "plot neighbors planet -o p.png",
            "export v.parquet",
            "export w.duckdb",
            "check",
            "remove 12",
        ),
        *("snapshot snap.duckdb", "compact", "rebuild"),
    )
    for name, *rest in map(str.split, lines):
        show(" ".join([name, *rest]), embedstore(name, path, *rest, cwd=bench.work))


if __name__ == "__main__":
    main(__doc__, in_python, in_sql, cold_start, commands)

"""Search: its quality and its speed, beside bm25s with stemming."""

import random
import re
import shutil
import statistics
import time
from itertools import islice
from unittest.mock import patch

import bm25s
import numpy as np
import Stemmer

from benchmarks.measure import MINILM, embedstore, main, records, seconds, show
from embedstore import Store
from embedstore.analysis.retrieval import ndcg, read_judgements, read_queries
from embedstore.counting import counts
from embedstore.ingest import counted
from embedstore.numeric.arrays import unit_rows

ENGLISH = ("cranfield", "cisi", "med", "cacm", "nfcorpus")


class Peer:
    def __init__(self, texts, language="english"):
        self.options = {
            "stopwords": language,
            "stemmer": Stemmer.Stemmer(language),
            "show_progress": False,
        }
        self.index = bm25s.BM25()
        self.index.index(bm25s.tokenize(texts, **self.options), show_progress=False)

    def search(self, queries):
        tokens = bm25s.tokenize(queries, **self.options)
        return self.index.retrieve(tokens, k=10, show_progress=False).documents


def collection(bench, name):
    folder = bench.data / "retrieval" / name
    corpus, judgements = records(folder / "corpus.jsonl.gz"), read_judgements(folder)
    asked = {query: text for query, text in read_queries(folder).items() if query in judgements}
    ids, texts = [row["_id"] for row in corpus], [f"{r['title']} {r['text']}" for r in corpus]
    return ids, texts, asked, judgements


def minilm(bench):
    """The cosine of whole texts' vectors, from their first 256 tokens."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    session = onnxruntime.InferenceSession(hf_hub_download(MINILM, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json")).compile()

    def embed(text):
        ids = tokenizer.encode(text, padding=None, truncation=None).ids
        ids = np.array([[*ids[:-1][:255], ids[-1]]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return unit_rows(session.run(None, inputs)[0][0].mean(axis=0))

    for name in ENGLISH:
        ids, texts, asked, judgements = collection(bench, name)
        start, matrix = time.perf_counter(), np.array([*map(embed, texts)])
        rate = len(texts) / (time.perf_counter() - start)
        best = {query: np.argsort(-matrix @ embed(text))[:10] for query, text in asked.items()}
        scores = [ndcg([ids[row] for row in best[query]], judgements[query]) for query in asked]
        show(name, statistics.fmean(scores), "documents a second", rate)


def quality(bench):
    means = {}
    for name in (*ENGLISH, "xquad-de"):
        ids, texts, asked, judgements = collection(bench, name)
        store, queries = Store(bench.fresh(), missing_ok=True), list(asked.values())
        store.add(texts, ids)
        store.refresh()
        peer = Peer(texts, "english" if name in ENGLISH else "german")
        found = {"bm25s": [[ids[row] for row in rows] for rows in peer.search(queries)]}
        for ranking in ("hybrid", "words", "vectors"):
            hits = store.search_many(queries, ranking=ranking)
            found[ranking] = [[hit.id for hit in each] for each in hits]
        with store.database.read() as connection:
            found["sql"] = [connection.column("SELECT id FROM search(?)", [q]) for q in queries]
        scores = {
            way: statistics.fmean(
                map(ndcg, lists, (judgements[query] for query in asked), strict=True)
            )
            for way, lists in found.items()
        }
        rates = [
            len(queries) / seconds(lambda: way(queries), 3)
            for way in (store.search_many, peer.search)
        ]
        show(name, *(f"{way} {score:.3f}" for way, score in scores.items()), "per second", *rates)
        for way in scores if name in ENGLISH else ():
            means[way] = means.get(way, 0) + scores[way] / len(ENGLISH)
    show("English mean", *(f"{way} {score:.3f}" for way, score in means.items()))


def rare(bench):
    store = bench.wiki()
    words = [word for (word,) in store.sql("SELECT word FROM unigrams WHERE documents = 1")]
    words = random.Random(0).sample(sorted(words), 200)
    query = "SELECT list_contains(tokenize(text), ?) FROM documents WHERE id = ?"
    firsts = [store.search(word)[0].id for word in words]
    right = sum(store.sql(query, pair)[0][0] for pair in zip(words, firsts, strict=True))
    show("words of one document that find it first, of 200", right)


def pieces(bench, words):
    """wiki-50m, cut into runs of so many words."""
    for path in (bench.wiki_17m, *bench.wiki_more):
        for row in records(path):
            tokens = row["text"].split()
            for start in range(0, len(tokens) - words + 1, words):
                yield " ".join(tokens[start : start + words])


def cut_store(bench, size, words):
    path = bench.work / f"pieces-{size}.duckdb"
    if not path.exists():
        texts = list(islice(pieces(bench, words), size))
        metadata = [{"year": 1925 + at % 100, "shelf": f"s{at % 997}"} for at in range(size)]
        store = Store(path, missing_ok=True)
        store.add(texts, range(size), metadata)
        store.refresh()
    return Store(shutil.copy(path, bench.fresh()))


def sample_queries(bench, size):
    """Runs of two to eight words, from articles that are mostly in none of the stores."""
    rng, articles = random.Random(1), records(bench.wiki_more[-1])
    queries = []
    while len(queries) < size:
        words = re.findall(r"\w+", rng.choice(articles)["text"])
        if len(words) > 8:
            start = rng.randrange(len(words) - 8)
            queries.append(" ".join(words[start : start + rng.randint(2, 8)]))
    return queries


def latency(name, store, queries, before=lambda: None, **options):
    times = []
    for query in queries:
        before()
        times.append(1000 * seconds(lambda: store.search(query, **options)))
    show(
        f"{name}, ms: median, 95th", statistics.median(times), statistics.quantiles(times, n=20)[-1]
    )


def one(bench):
    queries = sample_queries(bench, 60)
    stores = {
        "wiki-17m": (bench.copy, ["title >= 'M'", "title LIKE 'Ar%'"]),
        "2M": (lambda: cut_store(bench, 2_000_000, 20), ["year >= 2000", "shelf = 's7'"]),
    }
    for name, (make, filters) in stores.items():
        store = make()
        store.search("warm up")
        latency(name, store, queries)
        for where in filters:
            latency(f"{name} where {where}", store, queries, where=where)
        latency(f"{name} phrases", store, ['"' + " ".join(q.split()[:3]) + '"' for q in queries])
        latency(f"{name} after an add", store, queries, lambda: store.add(["One more."]))
        show(f"{name} in SQL", seconds(lambda: store.sql("FROM search(?)", queries[:1]), 3))
        for options in ([], ["--where", filters[0]]):
            show(f"{name} CLI", *options, embedstore("search", store.path, queries[0], *options))


def many(bench):
    store, queries = cut_store(bench, 100_000, 100), sample_queries(bench, 2000)
    texts = list(islice(pieces(bench, 100), 100_000))
    peer = Peer(texts)
    ours, theirs = (seconds(lambda: way(queries), 3) for way in (store.search_many, peer.search))
    show("queries a second: ours, bm25s", len(queries) / ours, len(queries) / theirs, theirs / ours)

    def add_and_find():
        store.add([text := f"The zorblat{random.random()} is new."], ["new"])
        assert store.search(text)[0].id == "new"

    ours = seconds(add_and_find, 5)
    theirs = seconds(lambda: Peer([*texts, "The zorblat is new."]).search(["zorblat"]))
    show("add one and find it: ours, bm25s", ours, theirs, theirs / ours)


def cost(bench):
    """The first add, by turns as it is and with all work for the postings left out."""

    def add():
        store = Store(bench.fresh(), missing_ok=True)
        return seconds(lambda: store.add_files(bench.wiki_17m, id="id"))

    def add_without():
        with (
            patch.object(counted, "postings_of", lambda *arguments: []),
            patch.object(counts, "document_counts", lambda each: np.zeros(len(each.words), int)),
        ):
            return add()

    whole, without = map(
        statistics.median, zip(*((add(), add_without()) for _ in range(7)), strict=True)
    )
    show("add: with postings, without", whole, without, f"{whole / without - 1:.1%}")


if __name__ == "__main__":
    main(__doc__, quality, minilm, rare, one, many, cost)

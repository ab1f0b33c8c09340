"""Senses and drift that were planted in wiki-17m, and the time those features take."""

import gzip
import re
from collections import Counter
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
from scipy.stats import spearmanr

from benchmarks.measure import embedstore, main, records, seconds, show
from embedstore import Store
from embedstore.analysis.axis import axis_slices
from embedstore.analysis.drift import drift, word_drift
from embedstore.analysis.senses import REACH, embed_windows, senses

PAIRS = """banana:engine castle:protein guitar:senate river:algorithm wine:missile painter:voltage
horse:grammar temple:software cancer:orchestra railway:theorem"""
PAIRS = [tuple(pair.split(":")) for pair in PAIRS.split()]
PLANTED = re.compile(
    rf"(?<![\w'’])({'|'.join(word for pair in PAIRS for word in pair)})(?!['’]?\w)", re.I
)


def _store_of(bench, articles):
    store = Store.create(bench.fresh())
    store.add(articles, id="id")
    store.refresh()
    return store


def planted_senses(bench):
    blend = {word: "".join(pair) for pair in PAIRS for word in pair}
    articles, truth = records(bench.wiki_17m), {}
    for article in articles:
        for word in map(str.lower, PLANTED.findall(article["text"])):
            truth.setdefault((article["id"], blend[word]), []).append(word)
        article["text"] = PLANTED.sub(lambda match: blend[match[0].lower()], article["text"])
    store = _store_of(bench, articles)
    for count in (2, None):
        shares = []
        for word in map("".join, PAIRS):
            clusters = [
                Counter(truth[name, word][nth] for name, nth in sense.occurrences)
                for sense in senses(store, word, count)
            ]
            shares.append(
                sum(max(each.values()) for each in clusters)
                / sum(each.total() for each in clusters)
            )
        show(
            f"{count or 'default number of'} senses: mean",
            np.mean(shares),
            "each",
            np.round(shares, 2),
        )


def scws(bench):
    """Every tenth pair: cosines of the words, of the senses that their contexts choose, of both."""
    store, found, rows = bench.wiki(), {}, []
    vectors = store.vectors()

    def sense_in(word, context):
        if word not in found:
            found[word] = senses(store, word)
        before, _, after = re.split("</?b>", context.lower(), maxsplit=2)
        around = [*before.split()[-REACH:], *after.split()[:REACH]]
        window = embed_windows(vectors.rows(around)[None], vectors, store.database.resources)[0]
        chances = np.exp([10 * sense.centre @ window for sense in found[word]])
        chosen = chances @ [sense.vector for sense in found[word]]
        return chosen / np.linalg.norm(chosen)

    with gzip.open(bench.data / "eval" / "scws.txt.gz", "rt") as file:
        for _, a, _, b, _, around_a, around_b, score, *_ in (
            line.split("\t") for line in islice(file, 0, None, 10)
        ):
            if a in vectors and b in vectors:
                plain, in_context = (
                    vectors.similarity(a, b),
                    sense_in(a, around_a) @ sense_in(b, around_b),
                )
                rows.append((float(score), plain, in_context, plain + in_context))
    given, *ours = zip(*rows, strict=True)
    show(
        f"{len(rows)} pairs: words, senses, both",
        *(spearmanr(given, each).statistic for each in ours),
    )


def planted_drift(bench):
    swap = dict([*PAIRS, *(pair[::-1] for pair in PAIRS)])
    articles = records(bench.wiki_17m)
    for article, half in zip(
        articles, np.random.default_rng(0).integers(2, size=len(articles)), strict=True
    ):
        article["half"] = int(half)
        if half:
            article["text"] = PLANTED.sub(lambda match: swap[match[0].lower()], article["text"])
    store = _store_of(bench, articles)
    show(
        "highest p of the planted words", max(word_drift(store, w, "half")[1].p_value for w in swap)
    )
    found = drift(store, "half")
    show("planted words in the top 30", len({each.word for each in found.words} & set(swap)))
    found = drift(bench.wiki(), "hash(id) % 2")
    show("changed between random halves", found.changed, "of", found.tested)


def calibration(bench):
    """Each word gets halves of its own."""
    store, rng = bench.wiki(), np.random.default_rng(0)
    vectors = store.vectors()
    for low, high in ((50, 100), (100, 1000), (1000, 10**9)):
        rows = np.flatnonzero((vectors.counts >= low) & (vectors.counts < high))
        found = []
        for row in rng.permutation(rows):
            _, half = word_drift(store, vectors.words[row], f"hash(id, {row}) % 2", shuffles=199)
            found += [half.p_value] * (half.p_value is not None)
            if len(found) == 150:
                break
        show(f"counts from {low}, share under .05", np.mean(np.array(found) < 0.05))


def coverage(bench):
    store, scale = bench.wiki(), (["war", "army", "battle"], ["peace", "trade", "art"])
    for word in ("germany", "king", "science", "bridge"):
        [whole] = axis_slices(store, *scale, word, by="true")
        tenths = [
            row
            for n in range(10)
            for row in axis_slices(store, *scale, word, by=f"hash(id, {n}) % 10")
        ]
        show(word, np.mean([row.low <= whole.score <= row.high for row in tenths]))


def short_documents(bench):
    """Two million of wiki-17m's stretches of eight words, with years."""
    store = Store(bench.work / "short.duckdb", missing_ok=True)
    if not store.path.exists():
        words = " ".join(each["text"] for each in records(bench.wiki_17m)).split()
        texts = [" ".join(words[at : at + 8]) for at in range(0, 16_000_000, 8)]
        store.add(pa.table({"text": texts, "year": 2005 + np.arange(len(texts)) // 100_000}))
    store.refresh()
    for word in ("bank", "the"):
        runs = [
            embedstore("drift", store.path, word, "--by", "year", "--step", 5) for _ in range(5)
        ]
        show(f"{word}, command", np.median([run.seconds for run in runs]))
        show(f"{word}, Python", seconds(partial(word_drift, store, word, "year", step=5), 3))


def speed(bench):
    store = bench.wiki()
    for line in (
        "senses bank",
        "senses the",
        "drift bank --by hash(id)%2",
        "drift --by hash(id)%2",
    ):
        show(line, embedstore(line.split()[0], store.path, *line.split()[1:]))
    show("drift bank, Python", seconds(lambda: word_drift(store, "bank", "hash(id) % 2"), 3))


if __name__ == "__main__":
    main(
        __doc__, planted_senses, scws, planted_drift, calibration, coverage, short_documents, speed
    )

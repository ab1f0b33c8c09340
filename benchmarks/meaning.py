"""Senses and drift that were planted in wiki-17m, and the time those features take."""

import gzip
import re
from collections import Counter
from itertools import islice

import numpy as np
from scipy.stats import spearmanr

from benchmarks.measure import embedstore, main, records, seconds, show
from embedstore import Store
from embedstore.analysis.drift import drift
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
            found[word] = np.array([sense.vector for sense in senses(store, word)])
        before, _, after = re.split("</?b>", context.lower(), maxsplit=2)
        around = [*before.split()[-REACH:], *after.split()[:REACH]]
        likeness = (
            found[word]
            @ embed_windows(vectors.rows(around)[None], vectors, store.database.resources)[0]
        )
        chosen = np.exp(10 * likeness) @ found[word]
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
    found = drift(_store_of(bench, articles), "half")
    show("planted words in the top 30", len({each.word for each in found.words} & set(swap)))
    found = drift(bench.wiki(), "hash(id) % 2")
    show("changed between random halves", found.changed, "of", found.tested)


def speed(bench):
    from fastapi.testclient import TestClient

    from embedstore.web import create_app

    store = bench.wiki()
    for line in (
        "senses bank",
        "senses the",
        "drift bank --by hash(id)%2",
        "drift --by hash(id)%2",
    ):
        show(line, embedstore(line.split()[0], store.path, *line.split()[1:]))
    client = TestClient(create_app(store, token=False), base_url="http://localhost")
    for view in ("word", "passages", "senses"):
        words = iter(["planet", "bank", "city", "quasar", "war", "guitar", "river"])
        show(
            f"explorer, {view}",
            seconds(lambda: client.get(f"/api/{view}?word={next(words)}").raise_for_status(), 7),
        )


if __name__ == "__main__":
    main(__doc__, planted_senses, scws, planted_drift, speed)

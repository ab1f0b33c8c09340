"""Larger corpora under a memory limit, a Dask cluster, and the first run after installation."""

import json
import os
import random
import tempfile

from xopen import xopen

from benchmarks.cluster import local_cluster
from benchmarks.measure import embedstore, main, records, show
from embedstore import Store


def tenfold(bench):
    """Ten times wiki-17m's text, with a vocabulary and pairs that keep growing.

    It is wiki-50m and then copies of it. In each copy, every word outside the 5,000 most frequent
    has one chance in two of being spelled anew, with a suffix that is the copy's own.
    """
    path = bench.work / "tenfold.jsonl.gz"
    if path.exists():
        return path
    common = set(bench.wiki().vectors().words[:5000])
    articles = [
        each["text"].lower().split()
        for source in (bench.wiki_17m, *bench.wiki_more)
        for each in records(source)
    ]
    room = 10 * sum(len(each["text"].split()) for each in records(bench.wiki_17m))
    rare = sorted({word for words in articles for word in words if word.isalpha()} - common)
    with xopen(path, "wt", compresslevel=1) as file:
        for copy, suffix in enumerate(["", "qa", "qe", "qi"]):
            renamed = {
                word: word + suffix for word in random.Random(copy).sample(rare, len(rare) // 2)
            }
            for words in articles:
                if room > 0:
                    print(
                        json.dumps({"text": " ".join([renamed.get(word, word) for word in words])}),
                        file=file,
                    )
                room -= len(words)
    return path


def all_words(bench):
    """Half a million words, in little memory."""
    store = bench.copy(large=True)
    run = embedstore("refresh", store.path, "--min-count", 1, "--memory-limit", "1.5GB")
    show("--min-count 1", run, store.status().sets[0].words, "words")


def sizes(bench):
    fifty = bench.work / "wiki-50m.jsonl.gz"  # xz would time the decompressor
    with xopen(fifty, "wb", compresslevel=1) as joined:
        for source in (bench.wiki_17m, *bench.wiki_more):
            with xopen(source, "rb") as file:
                joined.writelines(file)
    usual = None
    for source in (bench.wiki_17m, fifty, tenfold(bench)):
        add = embedstore("add", path := bench.fresh(), source, "--memory-limit", "4GB")
        refresh = embedstore("refresh", path, "--memory-limit", "4GB")
        status = Store(path).status()
        each = (add + refresh).seconds / status.tokens
        usual = usual or each
        [(pairs,)] = Store(path).sql("SELECT count(*) FROM _store.pairs")
        size = f"{status.tokens:,} tokens, {status.words:,} words, "
        size += f"{status.sets[0].words:,} vectors, {pairs:,} pairs"
        show(
            source.name,
            size,
            f"{status.bytes / 1e9:.2f} GB; add {add}; refresh {refresh};",
            f"{each / usual:.2f}x per token",
        )


def dask(bench):
    with local_cluster(bench.work) as (address, _):
        for _ in range(3):  # in the first round the workers import and load the kernels
            local = embedstore("add", bench.fresh(), bench.wiki_17m, "--threads", 2)
            remote = embedstore("add", bench.fresh(), bench.wiki_17m, "--scheduler", address)
            show(
                "local", local, "on two workers", remote, f"= {remote.seconds / local.seconds:.2f}x"
            )


def first_run(bench):
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        show("add", embedstore("add", path := bench.fresh(), bench.wiki_17m, env=environment))
        show("refresh", embedstore("refresh", path, env=environment))


if __name__ == "__main__":
    main(__doc__, all_words, sizes, dask, first_run)

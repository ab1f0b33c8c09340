"""Larger corpora under a memory limit, a Dask cluster, and the first run after installation."""

import json
import os
import tempfile

from xopen import xopen

from benchmarks.cluster import local_cluster
from benchmarks.measure import embedstore, main, records, show
from benchmarks.synthetic import synthetic
from embedstore import Store

LIMIT = ("--memory-limit", "4GB")


def all_words(bench):
    """Half a million words, in little memory."""
    store = bench.copy(large=True)
    run = embedstore("refresh", store.path, "--min-count", 1, "--memory-limit", "1.5GB")
    show("--min-count 1", run, store.status().sets[0].words, "words")


def sizes(bench):
    """It leaves the largest store for the next part."""
    usual = None
    for source in (bench.wiki_17m, _wiki_50m(bench), synthetic(bench, 21)):
        add = embedstore("add", path := bench.fresh("largest"), source, *LIMIT)
        show(source.name, "add", add)
        refresh = embedstore("refresh", path, *LIMIT)
        status = Store(path).status()
        each = (add + refresh).seconds / status.tokens
        usual = usual or each
        [(pairs,)] = Store(path).sql("SELECT count(*) FROM _store.pairs")
        size = f"{status.tokens:,} tokens, {status.words:,} words, {pairs:,} pairs, "
        size += f"{status.sets[0].words:,} vectors, {status.bytes / 1e9:.2f} GB"
        show("  refresh", refresh, f"{each / usual:.2f}x per token;", size)


def afterwards(bench):
    """Three times the text of 1% of wiki-17m, and then some questions."""
    path, articles = bench.work / "largest.duckdb", records(bench.wiki_17m)
    for start in range(3):
        more = bench.work / "more.jsonl"
        rows = [{**each, "id": os.urandom(8).hex()} for each in articles[start::100]]
        more.write_text("\n".join(map(json.dumps, rows)))
        before = Store(path).status().tokens
        run = embedstore("add", path, more, "--id", "id", "--refresh", *LIMIT)
        show("add --refresh", run, f"{Store(path).status().tokens - before:,} tokens")
    show("search", embedstore("search", path, "orbit of a distant planet", *LIMIT))
    show("neighbors", embedstore("neighbors", path, "planet", *LIMIT))


def dask(bench):
    with local_cluster(bench.work) as address:
        embedstore("add", bench.fresh(), bench.wiki_17m, "--scheduler", address)  # they load
        for source in (bench.wiki_17m, _wiki_50m(bench), synthetic(bench, 4)):
            local = embedstore("add", bench.fresh(), source)
            remote = embedstore("add", bench.fresh(), source, "--scheduler", address)
            show(source.name, local, "and on two workers", remote, remote.cpu / local.cpu)
        path = bench.copy(large=True).path
        local = embedstore("refresh", path, "--full")
        show("refresh", local, "and", embedstore("refresh", path, "--full", "--scheduler", address))


def first_run(bench):
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        for name in ("first", "second"):
            run = embedstore("add", bench.fresh(), bench.wiki_17m, "--refresh", env=environment)
            show(name, run)


def _wiki_50m(bench):
    """As one gzip file, since xz would time the decompressor."""
    path = bench.work / "wiki-50m.jsonl.gz"
    if not path.exists():
        with xopen(path, "wb", compresslevel=1) as joined:
            for source in (bench.wiki_17m, *bench.wiki_more):
                with xopen(source, "rb") as file:
                    joined.writelines(file)
    return path


if __name__ == "__main__":
    main(__doc__, all_words, sizes, afterwards, dask, first_run)

"""Commands under a memory limit. Each must keep to it, or refuse at once."""

import shlex

import duckdb

from benchmarks.measure import FailureError, embedstore, main, show
from benchmarks.search import cut_store


def _try(path, limit, *lines):
    for line in lines:
        name, *rest = shlex.split(line)
        try:
            outcome = embedstore(name, path, *rest, "--memory-limit", limit, cwd=path.parent)
        except FailureError as failure:
            outcome = f"{failure.run}; {failure}".strip()
        show(f"{limit} {line}", outcome)


def events(bench):
    """Five million, in half a million groups."""
    rows = "SELECT hash(i) % 500000 AS invoice, 'p' || hash(i, 1) % (hash(i, 2) % 5000 + 1) AS item"
    file = bench.work / "events.csv"
    duckdb.sql(f"COPY ({rows}, i AS time FROM range(5000000) t(i)) TO '{file}'")
    for limit in ("1GB", "2GB"):
        _try(bench.fresh(), limit, "add events.csv --text item --group invoice --order time")


def articles(bench):
    ranking = "drift --by 'length(title) % 2' --shuffles 5"
    lines = "search 'distant planet'", "phrases", "synonyms planet", "senses bank", "check"
    lines += "drift bank --by 'length(title) % 2'", "export v.parquet", "export w.duckdb", "compact"
    _try(path := bench.copy().path, "1GB", *lines, ranking, "synonyms", "refresh --full")
    _try(path, "2GB", ranking)
    _try(path, "2.5GB", "synonyms")


def short_documents(bench):
    path = cut_store(bench, 100_000, 100).path
    lines = "evaluate --classify 'year % 5'", "axis --toward war --documents"
    _try(path, "1GB", *lines, "search 'of the'", "drift war --by year --step 50")
    _try(path, "1.5GB", *lines)


if __name__ == "__main__":
    main(__doc__, events, articles, short_documents)

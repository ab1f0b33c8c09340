"""Time add + refresh beside the peers on one corpus, with phases, peak memory and scores."""

import argparse
import hashlib
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import Phases, embedstore, python, scores, show
from benchmarks.peers import PEERS
from embedstore import Store, Vectors
from embedstore.numeric.resources import Resources
from embedstore.text.tokenizer import Tokenizer

_LONGEST_LINE = 10_000
"""gensim ignores the rest of a longer one."""


def ours(arguments, folder):
    """The median of three runs of whole processes, after one that compiles and gives the phases."""
    store = Store(folder / "phases.duckdb", progress=(phases := Phases()), missing_ok=True)
    store.add_files(arguments.corpus)
    store.refresh()
    runs = []
    for _ in range(3):
        (path := folder / "timed.duckdb").unlink(missing_ok=True)
        runs.append((embedstore("add", path, *arguments.corpus), embedstore("refresh", path)))
        show("  add; refresh", *runs[-1])
    total = sorted((add + refresh for add, refresh in runs), key=lambda run: run.seconds)[1]
    show(
        "embedstore",
        total,
        f"for {store.status().tokens:,} tokens",
        _scores(store.vectors(), arguments),
    )
    show("  phases", phases.seconds)
    totals = {"default": total.seconds}
    if arguments.polish:
        polished = runs[-1][0] + embedstore("refresh", path, "--polish", "--reset-axes")
        show("embedstore --polish", polished, _scores(Store(path).vectors(), arguments))
        totals["polished"] = polished.seconds
    return store, totals


def write_tokens(store, path):
    texts = [text for (text,) in store.sql("SELECT text FROM documents")]
    with path.open("w") as file:
        for tokens in Tokenizer(store.settings).tokenize(texts, Resources.of()).to_lists():
            for start in range(0, len(tokens), _LONGEST_LINE):
                print(*tokens[start : start + _LONGEST_LINE], file=file)
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]


def _scores(vectors, arguments):
    return "" if arguments.tests is None else "\n  " + scores(vectors, arguments.tests)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+", type=Path)
    parser.add_argument("--tests", type=Path, help="the folder of word pairs and analogies")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["skip-gram", "cbow"])
    parser.add_argument("--polish", action="store_true")
    parser.add_argument("--cache", type=Path, help="reuse peers' results from here, while tuning")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        store, totals = ours(arguments, folder)
        digest = write_tokens(store, folder / "tokens.txt") if arguments.peers else ""
        (cache := arguments.cache or folder).mkdir(exist_ok=True)
        for peer in arguments.peers:
            saved, note = cache / f"{peer}-{digest}.npz", "cached: do not quote this ratio"
            if not saved.exists():
                run = python("-m", "benchmarks.peers", peer, folder / "tokens.txt", saved)
                note = f"{run.gigabytes:.2f} GB"
            result = np.load(saved)
            vectors = Vectors(
                result["words"].tolist(), result["vectors"], np.ones(len(result["words"]), int)
            )
            ratios = ", ".join(
                f"{result['seconds'] / time:.1f}x {name}" for name, time in totals.items()
            )
            show(peer, f"{result['seconds']:.1f} s ({note}): {ratios}", _scores(vectors, arguments))


if __name__ == "__main__":
    main()

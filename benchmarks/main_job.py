"""Time add + refresh beside the peers on one corpus, with phases, peak memory and scores."""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.measure import Phases, embedstore, python, scores, show
from benchmarks.peers import PEERS
from embedstore import Store, Vectors
from embedstore.numeric.resources import Resources
from embedstore.text.tokenizer import Tokenizer

_LONGEST_LINE = 10_000
"""gensim ignores the rest of a longer one."""


def first(arguments, folder):
    """A run that compiles, and gives the phases and the scores."""
    store = Store(folder / "phases.duckdb", progress=(phases := Phases()), missing_ok=True)
    store.add_files(arguments.corpus)
    store.refresh()
    show(f"{store.status().tokens:,} tokens", phases.seconds, _scores(store.vectors(), arguments))
    return store


def time_ours(arguments, folder, runs):
    """Add two runs of each way, as whole processes."""
    path = folder / "timed.duckdb"
    for _ in range(2):
        path.unlink(missing_ok=True)
        runs["add --refresh"].append(embedstore("add", path, *arguments.corpus, "--refresh"))
        path.unlink()
        add = embedstore("add", path, *arguments.corpus)
        runs["add, refresh"].append(add + embedstore("refresh", path))
    if arguments.polish and "polished" not in runs:
        runs["polished"] = [add + embedstore("refresh", path, "--polish", "--reset-axes")]
        show("--polish", _scores(Store(path).vectors(), arguments))


def write_tokens(store, path):
    texts = [text for (text,) in store.sql("SELECT text FROM documents")]
    with path.open("w") as file:
        for tokens in Tokenizer(store.settings).tokenize(texts, Resources.of()).to_lists():
            for start in range(0, len(tokens), _LONGEST_LINE):
                print(*tokens[start : start + _LONGEST_LINE], file=file)


def _scores(vectors, arguments):
    return "" if arguments.tests is None else "\n  " + scores(vectors, arguments.tests)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+", type=Path)
    parser.add_argument("--tests", type=Path, help="the folder of word pairs and analogies")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["skip-gram", "cbow"])
    parser.add_argument("--polish", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, runs, peers = Path(scratch), defaultdict(list), {}
        write_tokens(first(arguments, folder), text := folder / "tokens.txt")
        time_ours(arguments, folder, runs)
        for peer in arguments.peers:
            run = python("-m", "benchmarks.peers", peer, text, saved := folder / "peer.npz")
            result = np.load(saved)
            words, peers[peer] = result["words"].tolist(), float(result["seconds"])
            vectors = Vectors(words, result["vectors"], np.ones(len(words), int))
            show(peer, peers[peer], f"s, {run.gigabytes:.2f} GB", _scores(vectors, arguments))
        time_ours(arguments, folder, runs)  # again, as a machine's speed drifts
    for way, each in runs.items():
        median = statistics.median(run.seconds for run in each)
        show(way, median, *(f"{seconds / median:.1f}x {peer}" for peer, seconds in peers.items()))
        show("  runs", "; ".join(map(str, each)))


if __name__ == "__main__":
    main()

"""What the benchmarks share: timing, the public test sets, and running parts by name."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from xopen import xopen

from embedstore import Store
from embedstore.analysis import wordtests
from embedstore.progress import Progress

PAIR_SETS = ("ws353", "men", "simlex999", "rw")
MINILM = "Xenova/all-MiniLM-L6-v2"

# A child inherits its parent's peak memory, so a small process stands between the two.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    cpu: float

    def __add__(self, other):
        peak = max(self.gigabytes, other.gigabytes)
        return Run(self.seconds + other.seconds, peak, self.cpu + other.cpu)

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu:.1f} of CPU), {self.gigabytes:.2f} GB"


class FailureError(Exception):
    def __init__(self, message, run):
        super().__init__(message)
        self.run = run


class Phases(Progress):
    def __init__(self):
        self.seconds = {}

    @contextmanager
    def task(self, name, total=None):
        start = time.perf_counter()
        yield lambda amount: None
        self.seconds[name] = round(self.seconds.get(name, 0) + time.perf_counter() - start, 2)


def python(*arguments, **options):
    """Time a whole process, and take its peak memory."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    seconds, kilobytes, cpu = map(float, result.stdout.split())
    run = Run(seconds, kilobytes * 1024 / 1e9, cpu)
    if result.returncode:
        raise FailureError(result.stderr, run)
    return run


def embedstore(*arguments, **options):
    return python("-m", "embedstore", *arguments, **options)


def seconds(function, repeats=1):
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def show(name, *values):
    print(
        f"{name}:",
        *(f"{v:.4g}" if isinstance(v, float | np.floating) else v for v in values),
        flush=True,
    )


def scores(vectors, folder):
    """The four pair sets, their mean, and the Google analogies."""
    pairs = {
        name: wordtests.word_pairs(vectors, folder / f"{name}.txt").value for name in PAIR_SETS
    }
    overall, semantic, syntactic, *_ = wordtests.analogies(vectors, folder / "questions-words.txt")
    found = {**pairs, "mean": np.mean(list(pairs.values())), "google": overall.value}
    found |= {"semantic": semantic.value, "syntactic": syntactic.value}
    return "  ".join(f"{name} {value:.3f}" for name, value in found.items())


def overlap(store, a, b, words=None):
    """The share of top-10 neighbours that two sets have in common, over 1,000 random words."""
    words = np.random.default_rng(0).permutation(words or store.vectors(a).words)[:1000]
    lists = zip(*(store.neighbors_many(words, vectors=name) for name in (a, b)), strict=True)
    return float(np.mean([len(dict(x).keys() & dict(y).keys()) / 10 for x, y in lists]))


def records(path):
    with xopen(path, "rt") as file:
        return [json.loads(line) for line in file]


@dataclass(frozen=True)
class Bench:
    """`data` has the corpora that docs/benchmarks.md lists. Stores in `work` are reused."""

    data: Path
    work: Path

    @property
    def wiki_17m(self):
        return self.data / "wiki-17m.jsonl.gz"

    @property
    def wiki_more(self):
        return sorted(self.data.glob("wiki-more-*.jsonl.xz"))

    def fresh(self, name="scratch"):
        path = self.work / f"{name}.duckdb"
        path.unlink(missing_ok=True)
        return path

    def wiki(self, large=False):
        """A refreshed store of wiki-17m or wiki-50m, which must not be changed."""
        store = Store(self.work / f"wiki-{50 if large else 17}m.duckdb", missing_ok=True)
        if not store.path.exists():
            store.add_files([self.wiki_17m, *self.wiki_more * large], id="id")
        store.refresh()
        return store

    def copy(self, large=False, **options):
        return Store(shutil.copy(self.wiki(large).path, self.fresh("copy")), **options)

    def medical(self):
        """A store of OHSUMED with a second set, minilm, which must not be changed."""
        store = Store(self.work / "medical.duckdb", missing_ok=True)
        if not store.path.exists():
            store.add_files(sorted(self.data.glob("**/ohsumed*")))
        store.refresh()
        store.refresh(vectors="minilm", prior=MINILM)
        return store

    def newsgroups(self):
        """The unpacked posts' folder."""
        folder = self.work / "20news"
        if not folder.exists():
            shutil.unpack_archive(self.data / "20news.tar.gz", folder, filter="data")
        return folder


def main(description, *parts):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of corpora and test sets")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(p.__name__ for p in parts)}")
    parser.add_argument("--work", type=Path, help="a folder to keep stores in between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        work.mkdir(exist_ok=True)
        for part in parts:
            if part.__name__ in (arguments.parts or [part.__name__]):
                print(f"== {part.__name__} (load {os.getloadavg()[0]:.1f})", flush=True)
                part(Bench(arguments.data.resolve(), work.resolve()))

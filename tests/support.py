"""Plain-Python answers to test against, and corpora with planted structure."""

import json
import math
import random
import re
import resource
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from typer.testing import CliRunner

from embedstore.cli.commands import app
from embedstore.progress import Progress

COMMAND = [sys.executable, "-m", "embedstore"]

TOPICS = {
    "space": "planet moon orbit comet star galaxy rocket telescope asteroid nebula",
    "food": "bread cheese butter soup apple onion pepper oven recipe dinner",
    "money": "loan credit interest deposit mortgage savings debt cash profit tax",
    "river": "water stream shore fish boat reed mud current bridge flood",
}
TOPICS = {name: words.split() for name, words in TOPICS.items()}


def topic_corpus(size=400, seed=0):
    """Each document keeps to one topic. `bank` belongs to two."""
    rng = random.Random(seed)
    documents = []
    for number in range(size):
        topic = list(TOPICS)[number % 4]
        words = TOPICS[topic] + ["the", "of", "and"] + ["bank"] * (topic in ("money", "river"))
        text = " ".join(rng.choices(words, k=30))
        documents.append(
            {"id": f"d{number}", "text": text, "topic": topic, "year": 1900 + number // 4}
        )
    return documents


def zipf_corpus(documents, length, words, seed=0, topics=40):
    """Text with a long tail and graded structure, for tests that need the iterative solver."""
    rng = np.random.default_rng(seed)
    tastes = np.random.default_rng(99).gamma(0.25, size=(topics, words)) / np.arange(10, words + 10)
    texts = []
    for _ in range(documents):
        chances = rng.dirichlet(np.full(topics, 0.05)) @ tastes
        texts.append(
            " ".join(f"w{i}" for i in rng.choice(words, length, p=chances / chances.sum()))
        )
    return texts


def plain_counts(documents, left=5, right=5, weighting="harmonic", baskets=False):
    unigrams, pairs = Counter(), Counter()
    for tokens in documents:
        unigrams.update(tokens)
        if baskets:
            for pair in permutations(set(tokens), 2):
                pairs[pair] += Fraction(1, len(set(tokens)) - 1)
            continue
        for at, word in enumerate(tokens):
            for other in range(max(0, at - left), min(len(tokens), at + right + 1)):
                if other != at:
                    distance, window = abs(other - at), left if other < at else right
                    weights = {
                        "flat": 1,
                        "harmonic": Fraction(1, distance),
                        "ramp": Fraction(window - distance + 1, window),
                    }
                    pairs[word, tokens[other]] += weights[weighting]
    return dict(unigrams), {pair: float(weight) for pair, weight in pairs.items()}


def plain_pmi(pairs):
    by_word, by_context = Counter(), Counter()
    for (word, context), weight in pairs.items():
        by_word[word] += weight
        by_context[context] += weight
    total = sum(pairs.values())
    return {
        (w, c): math.log(n * total / (by_word[w] * by_context[c])) for (w, c), n in pairs.items()
    }


def assert_counts(store, documents, **window):
    unigrams, pairs = plain_counts(documents, **window)
    assert sorted(store.sql("SELECT word, count FROM unigrams")) == sorted(unigrams.items())
    if store.sql("SELECT format_version FROM _store.info") != [(1,)]:
        assert_postings(store, documents)
    rows = store.sql("FROM pmi")
    assert len(rows) == len(pairs)
    assert {(w, c): n for w, c, n, _ in rows} == pytest.approx(pairs, rel=1e-7)
    assert {(w, c): pmi for w, c, _, pmi in rows} == pytest.approx(plain_pmi(pairs), abs=1e-7)


def assert_postings(store, documents):
    spread = Counter(word for tokens in documents for word in set(tokens))
    assert dict(store.sql("SELECT word, documents FROM unigrams")) == spread
    rows = store.sql(
        "SELECT number, word, postings.count, length FROM _store.all_postings AS postings "
        "LEFT JOIN _store.all_words USING (word_id)"
    )
    bags = {}
    for number, *posting in rows:
        bags.setdefault(number, []).append(tuple(posting))
    expected = [
        sorted((word, count, len(tokens)) for word, count in Counter(tokens).items())
        for tokens in documents
    ]
    assert sorted(map(sorted, bags.values())) == sorted(filter(None, expected))


def contents(store):
    """Everything that must be equal between two stores of the same documents."""
    tables = (
        "(SELECT text, metadata FROM documents)",
        "(SELECT word, count FROM unigrams)",
        "skipgrams",
    )
    return [store.sql(f"FROM {table} ORDER BY ALL") for table in tables]


def texts(store):
    return sorted(text for (text,) in store.sql("SELECT text FROM documents"))


def plant_metadata(store, id, text):
    """Store JSON that `add` might refuse, as a store from an earlier version can hold."""
    query = "SELECT table_name FROM duckdb_columns() JOIN duckdb_tables() USING (table_name) "
    for (table,) in store.sql(query + "WHERE column_name = 'metadata'"):
        store.sql(f"UPDATE _store.{table} SET metadata = ? WHERE id = ?", [text, id], write=True)


def cosines(matrix):
    units = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    return units @ units.T


def cli(*arguments, code=0):
    """Run a command in this process. `code` is the exit code to expect, or a tuple of them."""
    result = CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code in (code if isinstance(code, tuple) else (code,)), result.output
    return result


def cli_json(*arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def default_signals():
    """A `preexec_fn`. Tests that run in the background or under nohup inherit ignored signals."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def small_disk(size):
    """A `preexec_fn` under which writing fails, as on a full disk, once a file has this size."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def run(*arguments, code=0, **options):
    """Run a command as a process of its own."""
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert result.returncode == code, result.stderr
    assert "Traceback" not in result.stderr
    return result


class During(Progress):
    """Runs something when a phase of another's work begins."""

    def __init__(self, phase, action):
        self.phase, self.action = phase, action

    @contextmanager
    def task(self, name, total=None):
        if name == self.phase:
            self.action()
        yield lambda amount: None


@contextmanager
def exploring(store, *options):
    """Yield the process, and the address and token that it prints."""
    with subprocess.Popen(
        [*COMMAND, "explore", store.path, "--port", "0", *options],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=default_signals,
    ) as server:
        try:
            line = server.stderr.readline()
            yield (
                server,
                *re.search(r"(http://127\.0\.0\.1:\d+/)(?:\?token=(\S+))? ", line).groups(),
            )
        finally:
            server.terminate()


def call(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout

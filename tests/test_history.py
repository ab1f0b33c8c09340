"""After any history a store equals a fresh build, on every path that large inputs take."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support import During, assert_counts, cosines

from embedstore import Store
from embedstore.counting import tables
from embedstore.ingest import add, staging
from embedstore.numeric import spool
from embedstore.numeric.resources import PROGRAM_BYTES, Resources

# With these, a dozen short documents are a large input.
THRESHOLDS = {
    "ingest.add._SMALL_BYTES": 600,
    "ingest.add._BACKLOG_ROWS": 50,
    "ingest.readers.python.BATCH_BYTES": 200,
    "storage.documents._MAX_RECENT_TOKENS": 150,
    "storage.postings._RUN_ROWS": 60,
    "maintain.rebuild.TOKENS_PER_READ": 100,
    "counting.tables._MAX_RECENT_WORDS": 20,
    "counting.tables._WORTH_GROUPING": 40,
    "text.tokenizer._BULK_BYTES": 200,
}


class Unrefusing(Resources):
    """So little memory that everything spills, and every add would be refused."""

    def fits(self, size):
        return True


LITTLE_MEMORY = Unrefusing(threads=2, memory=PROGRAM_BYTES + 10_000)


@st.composite
def batches(draw):
    """Documents by id, of which many will be known. Half of the words are common, half rare."""
    rng = draw(st.randoms(use_true_random=True))

    def text():
        return " ".join(f"w{rng.randrange(rng.choice([8, 300]))}" for _ in range(rng.randrange(25)))

    years = [None, 1999, 2024, "unknown"]
    size = rng.choice([1, 3, 12])
    return {f"d{rng.randrange(25)}": (text(), rng.choice(years)) for _ in range(size)}


def write(store, batch):
    metadata = [year and {"year": year} for _, year in batch.values()]
    return store.add([text for text, _ in batch.values()], ids=batch, metadata=metadata)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir="."))
        Store.create(self.folder / "s.duckdb")
        self.store, self.model, self.window = self.open(), {}, 5

    def open(self, **options):
        store = Store(self.folder / "s.duckdb", **options)
        store.database.resources = LITTLE_MEMORY
        return store

    @initialize(batch=batches())
    def start(self, batch):
        self.add(batch)

    @rule(batch=batches())
    def add(self, batch):
        write(self.store, batch)
        self.model |= batch

    @rule(ours=batches(), theirs=batches(), overlap=st.booleans())
    def add_while_another_writes(self, ours, theirs, overlap):
        def meanwhile():
            self.add({**theirs, **dict([*ours.items()][:overlap])})

        write(self.open(progress=During("Counting", meanwhile)), ours)
        self.model |= ours

    @rule(batch=batches(), window=st.integers(1, 5))
    def rebuild_while_another_writes(self, batch, window):
        self.open(progress=During("Counting", lambda: self.add(batch))).rebuild(window=window)
        self.window = window

    @rule(numbers=st.sets(st.integers(0, 24), min_size=1))
    def remove(self, numbers):
        known = self.model.keys() & {f"d{number}" for number in numbers}
        assert self.store.remove([f"d{number}" for number in numbers]).removed == len(known)
        self.model = {name: each for name, each in self.model.items() if name not in known}

    @precondition(lambda self: any(year for _, year in self.model.values()))
    @rule()
    def remove_by_metadata(self):
        self.store.remove(where="year = 1999")
        self.model = {name: each for name, each in self.model.items() if each[1] != 1999}

    @rule()
    def compact(self):
        self.store.compact()

    @precondition(lambda self: sum(len(text) > 40 for text, _ in self.model.values()) > 3)
    @rule()
    def refresh(self):
        fresh = Store.create(Path(tempfile.mkdtemp(dir=".")) / "s.duckdb", window=self.window)
        write(fresh, self.model)
        store = Store(self.store.path)
        for each in (store, fresh):
            each.refresh(dim=3, min_count=2)
        assert store.vectors().words == fresh.vectors().words
        np.testing.assert_allclose(
            cosines(store.vectors().matrix), cosines(fresh.vectors().matrix), atol=1e-3
        )

    @invariant()
    def equals_the_model(self):
        rows = self.store.sql("SELECT id, text, metadata FROM documents")
        found = {name: (text, json.loads(meta or "{}").get("year")) for name, text, meta in rows}
        assert (found, len(rows)) == (self.model, len(self.model))
        tokens = [text.split() for text, _ in self.model.values()]
        assert_counts(self.store, tokens, left=self.window, right=self.window)

    def teardown(self):
        assert self.store.check().differences == ()


@pytest.fixture
def reached(monkeypatch):
    """Lower the thresholds, and count how often each path for large inputs is then taken."""
    taken = Counter()
    for name, value in THRESHOLDS.items():
        monkeypatch.setattr(f"embedstore.{name}", value)

    def count_calls(owner, name, path):
        def counted(*arguments, **options):
            taken[path] += 1
            return original(*arguments, **options)

        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, counted)

    def count_parts(owner, name, path):
        def counted(*arguments):
            for number, part in enumerate(original(*arguments)):
                taken[path] += number > 0
                yield part

        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, counted)

    count_calls(spool.pickle, "load", "spilling")
    count_parts(tables, "summed_pairs", "folding in parts")
    count_parts(staging.Staged, "chunks", "many chunks")
    count_calls(add, "counted_ahead", "counting before the lock")
    return taken


def test_any_history_equals_a_fresh_build(reached):
    limits = settings(
        max_examples=3,
        stateful_step_count=12,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],  # shrinking a history takes minutes
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(History, settings=limits)
    assert len(+reached) == 4, reached


@pytest.mark.parametrize("change", ["same text", "removal", "settings"])
def test_a_large_add_is_planned_again_after_anothers_write(reached, change):
    store, texts = Store.create("s.duckdb"), [f"w{number} and more " * 9 for number in range(12)]
    store.add(texts[:2], ids=range(2))
    actions = {
        "same text": lambda: store.add(texts[5:7], ids=[5, 6]),
        "removal": lambda: store.remove([0]),
        "settings": lambda: store.rebuild(window=2),
    }
    report = Store(store.path, progress=During("Counting", actions[change])).add(texts, range(12))
    assert report.added == {"same text": 8, "removal": 11, "settings": 10}[change]
    window = 2 if change == "settings" else 5
    assert_counts(store, [text.split() for text in texts], left=window, right=window)

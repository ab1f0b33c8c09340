"""How words differ between slices of a corpus, such as decades or parties."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from embedstore.analysis import word_change
from embedstore.analysis.contexts import Passage, find_word, passages_at
from embedstore.analysis.periods import MOST_VALUES, Step
from embedstore.analysis.slices import By, BySlice, Slice, Slicing, read_slicing
from embedstore.analysis.uses import read_uses
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.settings.base import check_range
from embedstore.storage.vector_sets import set_name
from embedstore.store import Store
from embedstore.table import Table, Tabular
from embedstore.text.stopwords import ENGLISH


@dataclass(frozen=True)
class WordInSlice:
    """A thin slice has only its counts and passages."""

    label: str
    records: int
    documents: int
    tokens: int
    count: int
    movement: float | None = None
    """The cosine distance from its vector in `compared_with`."""
    neighbors: list[str] | None = None
    vector: Floats | None = None
    compared_with: str | None = None
    chance_low: float | None = None
    chance_high: float | None = None
    """The 95% interval of the movement when records are shuffled between the two."""
    p_value: float | None = None
    per_million: float = 0
    per_million_low: float = 0
    per_million_high: float = 0
    contexts: list[str] = field(default_factory=list)
    """Those that set it apart from `compared_with`, or else from the other slices."""
    passages: list[Passage] = field(default_factory=list)

    @property
    def slice(self) -> Slice:
        return Slice(self.label, self.records, self.documents, self.tokens)


@dataclass(frozen=True)
class Drifted:
    word: str
    count: int
    movement: float
    """The mean cosine distance between its vectors in the slices."""
    chance_low: float
    chance_high: float
    """The 95% interval of the movement when records are shuffled between the slices."""
    changed: bool
    """Whether it is beyond chance, at a false discovery rate of 5% over all words tested."""
    passages: dict[str, Passage]
    """From the two slices where it differs most."""


@dataclass(frozen=True)
class Drift(Tabular):
    """As one table it is its `words`."""

    slices: Table[Slice]
    movable: int
    """Records whose stratum spans several slices. The others are never shuffled."""
    tested: int
    changed: int
    words: Table[Drifted]

    def table(self) -> Table[Drifted]:
        return self.words


def word_drift(
    store: Store,
    word: str,
    by: By,
    *,
    step: Step = None,
    where: str | None = None,
    reference: object = None,
    within: str | None = None,
    k: int = 8,
    min_count: int = word_change.THIN,
    shuffles: int = 999,
    vectors: str | None = None,
) -> BySlice[WordInSlice]:
    """A word's rate, neighbours and movement in each slice, with what chance would give.

    `by` is SQL, or two to cross. A slice is compared with the `reference`, or else with the
    previous period or the rest.
    """
    check_range("k", k, 1)
    check_range("min_count", min_count, 1)
    check_range("shuffles", shuffles, 5, 100_000)
    database, name = store.database, set_name(vectors)
    with database.progress.task("Reading"), database.read() as connection:
        known = store.cache.vectors_at(connection, name)
        found = find_word(connection, word, store)
        slicing = read_slicing(connection, database, by, step, where, within)
        _require_two_slices(slicing)
        uses = read_uses(database, connection, name, found, slicing)
        sums = np.array([uses.vectors[uses.slices == at].sum(0) for at in range(len(uses.counts))])
        is_thin = (uses.usable < min_count) | ~sums.any(axis=1)
        named = None if reference is None else str(reference)
        compared = word_change.comparisons(slicing, is_thin, uses.usable, named, min_count)
        company = word_change.records_by_context(uses, len(sums))
        is_dull = arrays.positions(uses.contexts, [*ENGLISH, found.word]) >= 0
        contexts = []
        for at, comparison in enumerate(compared):
            others = comparison[1] if comparison else np.arange(len(sums)) != at
            theirs = word_change.pooled(company, uses, others) * (not is_thin[at])
            contexts.append(word_change.distinctive(company[at], theirs, is_dull, k))
        shown = [word_change.typical(uses, at, each) for at, each in enumerate(contexts)]
        wanted = [(number, found.word, nth) for each in shown for number, nth in each]
        passages = iter(passages_at(connection, wanted))
    rows = []
    for at, (each, comparison) in enumerate(zip(slicing.slices, compared, strict=True)):
        row: dict[str, Any] = _rates(int(uses.counts[at]), each, float(uses.rate_errors[at]))
        row["contexts"] = [uses.contexts[column] for column in contexts[at]]
        row["passages"] = [next(passages) for _ in shown[at]]
        if not is_thin[at]:
            row["vector"] = arrays.unit_rows(sums[at])
            row["neighbors"] = word_change.nearest(row["vector"], known, found.word, k)
        if comparison:
            row["compared_with"] = comparison[0]
            row |= word_change.tested(uses, slicing, at, comparison[1], shuffles)._asdict()
        rows.append(WordInSlice(**vars(each), **row))
    return BySlice.laid_out(WordInSlice, rows, slicing.layout)


def drift(
    store: Store,
    by: By,
    *,
    step: Step = None,
    where: str | None = None,
    within: str | None = None,
    k: int = 30,
    min_count: int = 20,
    shuffles: int = 20,
    vectors: str | None = None,
) -> Drift:
    """The `k` words that changed most, by how far their movement is above its chance interval.

    A word is tested if two slices have it `min_count` times. Whole records are shuffled, and only
    among those with the same value of `within`.
    """
    check_range("k", k, 1)
    check_range("min_count", min_count, 1)
    check_range("shuffles", shuffles, 5, 1000)
    from embedstore.analysis.drift_ranking import ranked
    from embedstore.analysis.sliced_counts import read_sliced

    database = store.database
    with database.progress.task("Reading"), database.read() as connection:
        slicing = read_slicing(connection, database, by, step, where, within)
        _require_two_slices(slicing)
        if len(slicing.slices) > MOST_VALUES:
            raise UsageError(
                f"There are {len(slicing.slices)} slices, and all words can be ranked over "
                f"{MOST_VALUES}. Choose a larger --step."
            )
        sliced = read_sliced(store, connection, slicing, set_name(vectors))
    return ranked(store, sliced, k, min_count, shuffles)


def _require_two_slices(slicing: Slicing) -> None:
    if len(slicing.slices) == 1:
        raise UsageError(f"There is only one slice, {slicing.slices[0].label}, so none to compare.")


def _rates(count: int, where: Slice, error: float) -> dict[str, Any]:
    """The interval is even on a log scale, as a rate is never negative."""
    rate = count / max(where.tokens, 1)
    factor = float(np.exp(1.96 * error / rate)) if count else 1
    high = min(rate * factor if count else 3 / max(where.tokens, 1), 1)  # the rule of three
    rates = {"per_million": rate, "per_million_low": rate / factor, "per_million_high": high}
    return {"count": count, **{name: 1e6 * value for name, value in rates.items()}}

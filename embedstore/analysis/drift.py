"""How words differ between slices of a corpus, such as decades or parties."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.analysis.contexts import Passage, passages_at
from embedstore.analysis.slices import Slice, Sliced, read_slices
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.top_k import top_k
from embedstore.settings.base import check_range
from embedstore.store import Store
from embedstore.table import Table, Tabular

_NEIGHBOR_COUNT = 10
"""A rarer word's vector in a slice is mostly noise, and a higher floor empties small slices."""
# Each further word costs a projection in every slice, and in every shuffle.
_NEIGHBOR_WORDS = 30_000
"""Rarer words are too noisy within one slice to explain a change."""
_MAX_RANKED = 20_000
"""Every shuffle projects each of them again."""
_LEAST_MOVABLE = 0.1
"""With a smaller share of records free to move, every shuffle is much like the real slices."""
_ALIKE_WORDS = 50
"""The narrowest band of frequencies. Fewer words would take their own changes for a common one."""
_OWN_VARIANCE = 0.8
"""A few shuffles give a shaky variance, so the rest comes from the median word's."""
_FALSE_DISCOVERIES = 0.05
"""The share of the words called changed that may be chance."""


@dataclass(frozen=True)
class WordInSlice:
    """From `count` on, all is None where the word does not occur."""

    label: str
    records: int
    documents: int
    tokens: int
    count: int | None
    movement: float | None = None
    """Cosine distance from the last slice before this one that has the word."""
    neighbors: list[str] | None = None
    vector: Floats | None = None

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
    by: str,
    *,
    where: str | None = None,
    k: int = 8,
    vectors: str | None = None,
) -> Table[WordInSlice]:
    """A word's count, neighbours and movement in each slice. `by` and `where` are SQL."""
    check_range("k", k, 1)
    store.vectors(vectors).index(word)
    sliced = read_slices(store, by, where, None, vectors)
    row = sliced.vectors.index(word)
    rows = np.union1d(np.arange(min(len(sliced.vectors), _NEIGHBOR_WORDS)), [row])
    place, results = int(np.searchsorted(rows, row)), []
    last: Floats | None = None
    for index, each in enumerate(sliced.slices):
        units, counts = sliced.project(np.flatnonzero(sliced.slice_of == index), rows)
        vector = units[place].copy()
        if not vector.any():
            results.append(WordInSlice(**vars(each), count=int(counts[place]) or None))
            continue
        enough = min(_NEIGHBOR_COUNT, max(1, each.tokens // 5000))
        others = np.flatnonzero((counts >= enough) & (rows != row))
        nearest = rows[others[top_k(units[others] @ vector, k)]]
        movement = None if last is None else max(0.0, float(1 - vector @ last))
        neighbors = [sliced.vectors.words[at] for at in nearest]
        results.append(
            WordInSlice(
                **vars(each),
                count=int(counts[place]),
                movement=movement,
                neighbors=neighbors,
                vector=vector,
            )
        )
        last = vector
    return Table.of(WordInSlice, results)


def drift(
    store: Store,
    by: str,
    *,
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
    sliced = read_slices(store, by, where, within, vectors)
    counts = sliced.counts()
    rows = np.flatnonzero((counts >= min_count).sum(axis=0) >= 2)[:_MAX_RANKED]
    if not len(rows):
        raise UsageError(f"No word occurs {min_count} times in two slices. Lower --min-count.")
    present, random = counts[:, rows] >= min_count, np.random.default_rng(0)
    strata = np.unique(np.column_stack([sliced.stratum_of, sliced.slice_of]), axis=0)[:, 0]
    movable = len(np.unique(sliced.record_of[np.bincount(strata)[sliced.stratum_of] > 1]))
    if movable < _LEAST_MOVABLE * (records := sum(each.records for each in sliced.slices)):
        raise UsageError(
            f"Only {movable:,} of {records:,} records are in a stratum that spans two slices, so "
            "shuffling would change too little. Use a coarser --within."
        )
    orders = (sliced.shuffled(random) for _ in range(shuffles))
    with store.database.progress.task("Shuffling", shuffles + 1) as advance:
        units, seen = _project_all(sliced, sliced.slice_of, rows)
        measured = [_movement(units, seen, present)]
        for order in orders:
            advance(1)
            measured.append(_movement(*_project_all(sliced, order, rows), present))
    movements, scarcities = np.array(measured).transpose(1, 0, 2)
    low, high, changed = _against_chance(movements, scarcities)
    best = np.lexsort((high - movements[0], ~changed))[:k]
    examples = _examples(store, sliced, rows[best], units[:, best], present[:, best])
    words = [
        Drifted(
            sliced.vectors.words[rows[at]],
            int(seen[:, at].sum()),
            float(movements[0, at]),
            float(low[at]),
            float(high[at]),
            bool(changed[at]),
            passages,
        )
        for at, passages in zip(best, examples, strict=True)
    ]
    slices = Table.of(Slice, sliced.slices)
    return Drift(slices, movable, len(rows), int(changed.sum()), Table.of(Drifted, words))


def _project_all(
    sliced: Sliced, slice_of: NDArray[Any], rows: NDArray[Any]
) -> tuple[Floats, NDArray[Any]]:
    parts = [
        sliced.project(np.flatnonzero(slice_of == at), rows) for at in range(len(sliced.slices))
    ]
    return np.array([part[0] for part in parts]), np.array([part[1] for part in parts])


def _movement(
    units: Floats, counts: NDArray[Any], present: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each word's mean distance over pairs of slices, and its mean of 1 / count. NaN if unknown."""
    used = present & units.any(axis=2)
    size = np.where(used.sum(axis=0) >= 2, used.sum(axis=0), np.nan)
    total = _without_common_shift(units, used).sum(axis=0, dtype=np.float64)
    cosine = (np.einsum("wd,wd->w", total, total) - size) / (size * (size - 1))
    return np.maximum(1 - cosine, 1e-6), (used / np.maximum(counts, 1)).sum(axis=0) / size


def _without_common_shift(units: Floats, used: NDArray[np.bool_]) -> Floats:
    """Take out of each slice the shift that words of about the same frequency all make.

    A slice on other subjects moves every word alike, and `the` most of all. Unused rows are zero.
    """
    units = units * used[:, :, None]
    pooled = units.sum(axis=0) / np.maximum(used.sum(axis=0), 1)[:, None].astype(np.float32)
    start = 0
    while start + _ALIKE_WORDS <= len(pooled):
        stop = 2 * start + _ALIKE_WORDS
        band = slice(start, stop if stop + _ALIKE_WORDS <= len(pooled) else len(pooled))
        for rows, present in zip(units[:, band], used[:, band], strict=True):
            if present.sum() >= _ALIKE_WORDS / 2:
                rows[present] -= (rows[present] - pooled[band][present]).mean(axis=0)
        start = band.stop
    return arrays.unit_rows(units, out=units)


def _against_chance(movements: NDArray[Any], scarcities: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Intervals and verdicts, from the real slices in row 0 and the shuffles below.

    A word that is rare in one slice moves by noise alone, and shuffling evens its counts out. So
    movements are first divided by what is usual for their counts. They are sums of squares, whose
    cube roots are about normal (Wilson and Hilferty 1931).
    """
    from scipy import stats

    logs, noise = np.ma.masked_invalid(np.log(movements)), np.log(np.nan_to_num(scarcities, nan=1))
    known = ~np.ma.getmaskarray(logs)[1:]
    order = np.argsort(noise[1:][known])
    bins = np.array_split(order, max(1, min(40, len(order) // 100)))
    curve = [
        [values[part].mean() for part in bins]
        for values in (noise[1:][known], logs.data[1:][known])
    ]
    usual = np.interp(noise, curve[0], curve[1])
    residuals = np.ma.exp((logs - usual) / 3)
    runs = np.maximum(known.sum(axis=0), 2)
    variance = residuals[1:].var(axis=0, ddof=1).filled(1)
    variance = _OWN_VARIANCE * variance + (1 - _OWN_VARIANCE) * np.median(variance) + 1e-6
    spread, freedom = np.sqrt(variance * (1 + 1 / runs)), (runs - 1) / _OWN_VARIANCE**2
    centre = residuals[1:].mean(axis=0).filled(1)
    chances = stats.t.sf(((residuals[0] - centre) / spread).filled(0), freedom)
    reach = stats.t.ppf(0.975, freedom) * spread
    changed = stats.false_discovery_control(chances) < _FALSE_DISCOVERIES
    low, high = np.clip(np.exp(usual[0]) * np.array([centre - reach, centre + reach]) ** 3, 0, 2)
    return low, high, changed & (movements[0] > high)


def _examples(
    store: Store, sliced: Sliced, rows: NDArray[Any], units: Floats, present: NDArray[Any]
) -> list[dict[str, Passage]]:
    """For each word, the document that uses it most in each of its two farthest slices."""
    tokens, wanted, labels = sliced.tokens, [], []
    places = np.flatnonzero(np.isin(np.arange(len(tokens.words)), rows)[tokens.ids])
    documents = np.searchsorted(tokens.offsets, places, side="right") - 1
    for at, row in enumerate(rows):
        uses = np.bincount(documents[tokens.ids[places] == row], minlength=len(tokens))
        cosines = units[:, at] @ units[:, at].T
        pair = min(combinations(np.flatnonzero(present[:, at]), 2), key=cosines.__getitem__)
        labels.append([sliced.slices[index].label for index in pair])
        for index in pair:
            best = int((uses * (sliced.slice_of == index)).argmax())
            wanted.append((sliced.ids[best], sliced.vectors.words[row], int(uses[best]) // 2))
    with store.database.read() as connection:
        found = iter(passages_at(connection, wanted))
    return [{label: next(found) for label in pair} for pair in labels]

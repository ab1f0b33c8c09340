"""Rank all words by how far they move between slices, beyond what shuffled records give."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.analysis.contexts import Passage, passages_at
from embedstore.analysis.drift import Drift, Drifted
from embedstore.analysis.sliced_counts import MAX_RANKED, Sliced
from embedstore.analysis.slices import Slice
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.store import Store
from embedstore.table import Table

_LEAST_MOVABLE = 0.1
"""With a smaller share of records free to move, every shuffle is much like the real slices."""
_ALIKE_WORDS = 50
"""The narrowest band of frequencies. Fewer words would take their own changes for a common one."""
_OWN_VARIANCE = 0.8
"""A few shuffles give a shaky variance, so the rest comes from the median word's."""
_FALSE_DISCOVERIES = 0.05
"""The share of the words called changed that may be chance."""


def ranked(store: Store, sliced: Sliced, k: int, min_count: int, shuffles: int) -> Drift:
    counts = sliced.counts()
    rows = np.flatnonzero((counts >= min_count).sum(axis=0) >= 2)[:MAX_RANKED]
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
            wanted.append(
                (int(sliced.numbers[best]), sliced.vectors.words[row], int(uses[best]) // 2)
            )
    with store.database.read() as connection:
        found = iter(passages_at(connection, wanted))
    return [{label: next(found) for label in pair} for pair in labels]

"""What chance alone would give, from sums over records. Nothing here touches a store."""

from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.resources import slices

_RESAMPLES = 1000
_SPLITS = 100_000
_CELLS_AT_ONCE = 2**22


class Tested(NamedTuple):
    movement: float
    chance_low: float | None = None
    chance_high: float | None = None
    p_value: float | None = None


def shuffle_test(
    vectors: Floats, sizes: Floats, is_first: NDArray[np.bool_], strata: NDArray[Any], shuffles: int
) -> Tested:
    """The cosine distance between two groups of records, against random groups within strata.

    A group of few occurrences is far from any other, and a shuffle may even the two out. So what
    is compared is each distance over the one that its groups' noise explains.
    """
    order, random = np.argsort(strata, kind="stable"), np.random.default_rng(0)
    vectors, sizes, is_first = vectors[order], sizes[order], is_first[order]
    both = np.hstack([vectors, vectors * sizes[:, None]])
    columns = np.column_stack([both, sizes, sizes**2, arrays.row_norms(vectors) ** 2])

    def measured(groups: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        sums = groups.astype(np.float32) @ columns
        (first, clear), (second, other) = map(_direction, (sums, columns.sum(axis=0) - sums))
        return arrays.row_norms(first - second) ** 2 / 2, np.maximum(1 - clear * other, 1e-6)

    [movement], [noise] = measured(is_first[None])
    bounds = np.unique(strata[order], return_index=True)[1][1:]
    if not set(strata[order][is_first].tolist()) & set(strata[order][~is_first].tolist()):
        return Tested(float(movement))  # no record can change sides
    by_chance = []
    for part in slices(shuffles, _CELLS_AT_ONCE // len(sizes) + 1):
        groups = np.tile(is_first, (part.stop - part.start, 1))
        for stratum in np.split(groups, bounds, axis=1):
            random.permuted(stratum, axis=1, out=stratum)
        movements, noises = measured(groups)
        by_chance.append(movements * noise / noises)
    chances = np.concatenate(by_chance)
    low, high = np.minimum(np.quantile(chances, [0.025, 0.975]), 2).tolist()
    as_far = int((chances >= movement * (1 - 1e-4) - 1e-7).sum())  # a tie may be off by rounding
    return Tested(float(movement), low, high, (1 + as_far) / (1 + shuffles))


def _direction(sums: Floats) -> tuple[Floats, Floats]:
    """Each group's unit vector, and its likely cosine with that of endless such records."""
    total, weighted = np.split(sums[:, :-3], 2, axis=1)
    size, squared_sizes, squared_lengths = sums[:, -3:].T
    length = np.maximum(np.vecdot(total, total), 1e-12)
    scatter = (
        squared_lengths - 2 * np.vecdot(total, weighted) / size + length * squared_sizes / size**2
    )
    spread = 1 - squared_sizes / size**2  # 0 for one record, which shows nothing of its noise
    noise = np.where(spread > 1e-6, scatter / length / np.maximum(spread, 1e-6), 1)
    return arrays.unit_rows(total), np.sqrt(1 - np.clip(noise, 0, 1))


def mean_interval(sums: NDArray[Any], sizes: NDArray[Any]) -> tuple[float | None, ...]:
    """The mean over records' members, and from three records on its 95% interval.

    The bootstrap gives the standard error. Its percentiles would be too narrow for few records.
    """
    from scipy.special import stdtrit

    mean = float(sums.sum() / sizes.sum())
    if len(sums) < 3:
        return mean, None, None
    random, means = np.random.default_rng(0), []
    resamples = int(np.clip(16 * _CELLS_AT_ONCE // len(sums), 100, _RESAMPLES))
    for part in slices(resamples, _CELLS_AT_ONCE // len(sums) + 1):
        drawn = random.integers(len(sums), size=(part.stop - part.start, len(sums)))
        means.append(sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1))
    # A few long records leave fewer degrees of freedom than their number suggests (Kish 1965).
    freedom = max(float(sizes.sum() ** 2 / (sizes**2).sum()) - 1, 1)
    reach = stdtrit(freedom, 0.975) * np.concatenate(means).std() * np.sqrt(1 + 1 / freedom)
    return mean, mean - float(reach), mean + float(reach)


def split_test(first: NDArray[Any], second: NDArray[Any]) -> float:
    """The share of the splits of all values that favour the first group at least as much."""
    values, size = np.concatenate([first, second]).astype(float), len(first)
    least = values[:size].sum() - 1e-9
    if comb(len(values), size) <= _SPLITS:
        return float(np.mean([sum(each) >= least for each in combinations(values.tolist(), size)]))
    random, as_much = np.random.default_rng(0), 0
    for part in slices(_SPLITS, _CELLS_AT_ONCE // len(values) + 1):
        splits = random.permuted(np.tile(values, (part.stop - part.start, 1)), axis=1)
        as_much += int((splits[:, :size].sum(axis=1) >= least).sum())
    return (1 + as_much) / (1 + _SPLITS)

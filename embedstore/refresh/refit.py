"""soft-pmi's refit: an SVD weighs all cells alike, but a word's strong pairs matter more."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.kernels import kernel
from embedstore.numeric.least_squares import Penalty, improve
from embedstore.numeric.products import SparseRows
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.refresh.methods.cells import Contexts

_ORDINARY_WEIGHT = 1.0
"""That of every cell. Less follows the strong pairs further, and overfits rare words."""
_STRONG_FLOORS = (2.0, 0.9)
"""The least value and count of a strong pair. Lower floors take longer, and gain little."""
_STEPS = 2
"""Of conjugate gradients. Each is a pass over the strong pairs."""
_CELLS_PER_TASK = 2**21
"""A task first takes room for all its cells, so larger ones need more memory."""


@dataclass(frozen=True)
class Pairs:
    cells: SparseRows
    weights: Floats
    """√min(n, 100) · min(x, 4) / 2 for each cell."""


def strong_pairs(
    cells: SparseRows,
    word_totals: NDArray[Any],
    contexts: Contexts,
    resources: Resources,
    floors: tuple[float, float] = _STRONG_FLOORS,
) -> Pairs:
    """About one in eight of the cells of softened PMI."""
    by_word = (word_totals / contexts.total).astype(np.float32)
    by_context = contexts.totals.astype(np.float32)

    def choose(part: slice) -> tuple[NDArray[Any], ...]:
        some = cells[part]
        room, lengths = (some.stops - some.starts).sum() + 1, np.zeros(len(some), np.int64)
        out = [np.empty(room, kind) for kind in (np.int32, np.float32, np.float32)]
        rows = some.starts, some.stops, some.indices, some.values
        _choose(*rows, by_word[part], by_context, *floors, lengths, out[0], out[1], out[2])
        return lengths, *(each[: lengths.sum()].copy() for each in out)

    parts = resources.map(choose, balanced_slices(cells.stops - cells.starts, _CELLS_PER_TASK))
    lengths, indices, values, weights = map(np.concatenate, zip(*parts, strict=True))
    pointers = arrays.offsets_of(lengths)
    return Pairs(SparseRows(pointers[:-1], pointers[1:], indices, values), weights)


def refit(coordinates: Floats, basis: Floats, pairs: Pairs, resources: Resources) -> None:
    """Lower each word's weighted squared error, in place.

    As the basis is orthonormal, what all cells add to the loss is the squared distance from the
    SVD's answer, so only the strong pairs need a visit.
    """
    pulls = np.full(len(coordinates), _ORDINARY_WEIGHT, np.float32)
    penalty = Penalty(pulls, np.ones(basis.shape[1], np.float32), anchored=True)
    improve(coordinates, basis, pairs.cells, pairs.weights, penalty, _STEPS, resources)


@kernel
def _choose(
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    indices: NDArray[np.int32],
    values: Floats,
    by_word: Floats,
    by_context: Floats,
    least_value: float,
    least_count: float,
    lengths: NDArray[np.int64],
    kept: NDArray[np.int32],
    targets: Floats,
    weights: Floats,
) -> None:
    """Fill the last four. n follows from the value: it is (e^x - 1) · n(w) · n(c) / N."""
    written = 0
    for row in range(len(starts)):
        first = candidates = written
        for at in range(starts[row], stops[row]):
            kept[candidates], targets[candidates] = indices[at], values[at]
            candidates += values[at] > least_value
        for at in range(first, candidates):
            column, value = kept[at], targets[at]
            count = (np.exp(value) - np.float32(1)) * by_word[row] * by_context[column]
            kept[written], targets[written] = column, value
            weights[written] = np.sqrt(min(count, np.float32(100))) * min(value, np.float32(4)) / 2
            written += count >= least_count
        lengths[row] = written - first

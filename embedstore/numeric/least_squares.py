"""Weighted least squares for each row of a factorisation, by a few conjugate-gradient steps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric.arrays import Floats
from embedstore.numeric.kernels import prefetch, summing_kernel
from embedstore.numeric.products import SparseRows
from embedstore.numeric.resources import Resources, balanced_slices

_CELLS_PER_TASK = 2**17
"""Few, since each cell costs several passes over a whole vector."""


@dataclass(frozen=True)
class Penalty:
    """Row i pays `rows[i] * sum(axes * (own[i] - anchor[i]) ** 2)`."""

    rows: Floats
    axes: Floats
    anchored: bool = False
    """Whether the anchor is where the row starts. Otherwise it is zero."""


def improve(
    own: Floats,
    other: Floats,
    targets: SparseRows,
    weights: Floats,
    penalty: Penalty,
    steps: int,
    resources: Resources,
    offsets: Floats | None = None,
) -> None:
    """Lower `Σ weight · (own[i] · other[j] + offsets[j] - target)² + penalty`, in place.

    `weights` line up with the targets' values.
    """
    shifts = np.zeros(len(other), np.float32) if offsets is None else offsets
    other = np.ascontiguousarray(other)
    spread = np.einsum("ij,ij->j", other, other) / np.float32(len(other))

    def improve_rows(rows: slice) -> None:
        cells = targets.starts[rows], targets.stops[rows], targets.indices, targets.values, weights
        pull = penalty.rows[rows], penalty.axes, penalty.anchored
        _improve(own[rows], other, shifts, *cells, *pull, spread, steps)

    resources.map(
        improve_rows, balanced_slices(targets.stops - targets.starts + 4, _CELLS_PER_TASK)
    )


@summing_kernel
def _improve(
    own: Floats,
    other: Floats,
    offsets: Floats,
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    indices: NDArray[np.int32],
    targets: Floats,
    weights: Floats,
    pulls: Floats,
    axes: Floats,
    anchored: bool,
    spread: Floats,
    steps: int,
) -> None:
    """Preconditioned by the diagonal that each row's system would have for typical `other` rows."""
    dim = own.shape[1]
    work = np.zeros((4, dim), np.float32)
    residual, direction, product, preconditioner = work[0], work[1], work[2], work[3]
    for row in range(len(own)):
        if starts[row] == stops[row]:
            continue
        vector, total, square = own[row], np.float32(0), np.float32(0)
        for k in range(dim):
            residual[k] = 0 if anchored else -pulls[row] * axes[k] * vector[k]
        for at in range(starts[row], stops[row]):
            _fetch(other, indices[min(at + 2, len(indices) - 1)])
            partner = other[indices[at]]
            miss = targets[at] - offsets[indices[at]] - _dot(vector, partner)
            _add(residual, weights[at] * miss, partner)
            total += weights[at]
        for k in range(dim):
            preconditioner[k] = 1 / (pulls[row] * axes[k] + total * spread[k] + np.float32(1e-20))
            direction[k] = residual[k] * preconditioner[k]
            square += residual[k] * direction[k]
        for _ in range(steps):
            if square < 1e-20:
                break
            for k in range(dim):
                product[k] = pulls[row] * axes[k] * direction[k]
            for at in range(starts[row], stops[row]):
                if stops[row] - starts[row] > 512:  # fewer are still in the cache
                    _fetch(other, indices[min(at + 2, len(indices) - 1)])
                partner = other[indices[at]]
                _add(product, weights[at] * _dot(direction, partner), partner)
            length = square / _dot(direction, product)
            _add(vector, length, direction)
            _add(residual, -length, product)
            before, square = square, np.float32(0)
            for k in range(dim):
                square += residual[k] * residual[k] * preconditioner[k]
            for k in range(dim):
                direction[k] = residual[k] * preconditioner[k] + square / before * direction[k]


@summing_kernel
def _fetch(matrix: Floats, row: int) -> None:
    for k in range(0, matrix.shape[1], 16):
        prefetch(matrix, row * matrix.shape[1] + k)


@summing_kernel
def _dot(left: Floats, right: Floats) -> np.float32:
    total = np.float32(0)
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@summing_kernel
def _add(target: Floats, factor: np.float32, source: Floats) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]

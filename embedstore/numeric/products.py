"""Threaded matrix products in float32.

Work is cut up by the shapes alone, so results do not depend on the number of threads. Callers
hold BLAS to one thread: its own pool spins between calls and would starve the sparse kernel.
"""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from embedstore.numeric.arrays import Floats
from embedstore.numeric.kernels import emit_prefetch, kernel, summing_kernel
from embedstore.numeric.resources import Resources, balanced_slices, slices

LANES = 32
"""Columns multiplied at a time: two cache lines a row, so frequent words' rows stay cached."""

_ENTRIES_AT_ONCE, _ENTRIES_AHEAD = 4, 256
"""Summed before they join a row's total, and loaded early. Together they save a quarter."""
# Tasks of a few milliseconds: shorter ones pay more overhead, and longer ones balance worse.
_ENTRIES_PER_TASK = 2**20
_ROWS_PER_TASK = 2048
"""Larger tasks share out less evenly among threads, and smaller ones cost more calls."""


@dataclass(frozen=True)
class SparseRows:
    """A sparse matrix whose row i is `indices` and `values` from `starts[i]` to `stops[i]`.

    Unlike CSR, it can describe the leading columns of a sorted CSR matrix without a copy.
    """

    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: Floats

    @classmethod
    def of(cls, matrix: Any, columns: int | None = None) -> SparseRows:
        """View a scipy CSR matrix, or its first `columns`, for which it must be sorted."""
        pointers = matrix.indptr.astype(np.int64)
        indices = matrix.indices.astype(np.int32, copy=False)
        stops = pointers[1:]
        if columns is not None and columns < matrix.shape[1]:
            stops = _find_stops(pointers, indices, columns)
        return cls(pointers[:-1], stops, indices, matrix.data.astype(np.float32, copy=False))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> SparseRows:
        return SparseRows(self.starts[rows], self.stops[rows], self.indices, self.values)

    def norms(self) -> Floats:
        squares = np.zeros(len(self), np.float32)
        _add_squares(self.starts, self.stops, self.values, squares)
        return np.sqrt(squares)

    def times(self, dense: Floats, resources: Resources) -> Floats:
        """Multiply by a dense matrix of any width."""
        product = np.empty((len(self), dense.shape[1]), np.float32)
        parts = balanced_slices(self.stops - self.starts + 8, _ENTRIES_PER_TASK)
        for columns in slices(dense.shape[1], LANES):
            panel = as_panel(dense[:, columns])

            def multiply(rows: slice, panel: Floats = panel, columns: slice = columns) -> None:
                part = self[rows].times_panel(panel)
                product[rows, columns] = part[:, : columns.stop - columns.start]

            resources.map(multiply, parts)
        return product

    def times_panel(self, panel: Floats, out: Floats | None = None) -> Floats:
        """Multiply by a panel (see `as_panel`) on this thread, giving a panel."""
        out = empty_panel(len(self)) if out is None else out
        _multiply(self.starts, self.stops, self.indices, self.values, panel, out)
        return out


def empty_panel(rows: int) -> Floats:
    """Allocate `rows` by `LANES` on a cache line, so that no row straddles a third one."""
    memory = np.empty(rows * LANES + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * LANES].reshape(rows, LANES)


def as_panel(dense: Floats) -> Floats:
    """Copy at most `LANES` columns into a panel, padded with zeros."""
    panel = empty_panel(len(dense))
    panel[:, : dense.shape[1]] = dense
    panel[:, dense.shape[1] :] = 0
    return panel


def inner(left: Floats, right: Floats, resources: Resources) -> Floats:
    """`left.T @ right` for tall matrices."""
    total = np.zeros((left.shape[1], right.shape[1]), np.float32)
    parts = slices(len(left), max(_ROWS_PER_TASK, len(left) // 32))
    for part in resources.map(lambda rows: left[rows].T @ right[rows], parts):
        total += part
    return total


def combine(tall: Floats, weights: NDArray[Any], resources: Resources) -> Floats:
    """`tall @ weights` for a tall matrix and a small one."""
    weights = weights.astype(np.float32)
    product = np.empty((len(tall), weights.shape[1]), np.float32)
    resources.map(
        lambda rows: np.matmul(tall[rows], weights, out=product[rows]),
        slices(len(tall), _ROWS_PER_TASK),
    )
    return product


def copy_into(target: Floats, tall: Floats, resources: Resources) -> None:
    resources.map(
        lambda rows: np.copyto(target[rows], tall[rows]), slices(len(tall), _ROWS_PER_TASK)
    )


def best_rotation(source: Floats, target: Floats, resources: Resources) -> Floats:
    """The R for which `source @ R` lies nearest to `target` (orthogonal Procrustes)."""
    left, _, right = np.linalg.svd(inner(source, target, resources))
    return np.asarray(left @ right)


def subtract_combination(
    target: Floats, tall: Floats, weights: Floats, resources: Resources
) -> None:
    """`target -= tall @ weights`."""

    def subtract(rows: slice) -> None:
        target[rows] -= tall[rows] @ weights

    resources.map(subtract, slices(len(tall), _ROWS_PER_TASK))


@summing_kernel
def _add_squares(
    starts: NDArray[np.int64], stops: NDArray[np.int64], values: Floats, squares: Floats
) -> None:
    for row in range(len(starts)):
        for value in values[starts[row] : stops[row]]:
            squares[row] += value * value


@kernel
def _find_stops(
    pointers: NDArray[np.int64], indices: NDArray[np.int32], columns: int
) -> NDArray[np.int64]:
    stops = pointers[1:].copy()
    for row in range(len(stops)):
        while stops[row] > pointers[row] and indices[stops[row] - 1] >= columns:
            stops[row] -= 1
    return stops


@intrinsic  # type: ignore[untyped-decorator]
def _sum_rows(typer: Any, start: Any, stop: Any, indices: Any, values: Any, panel: Any, out: Any):  # type: ignore[no-untyped-def]
    """`out[:] = sum(values[j] * panel[indices[j]] for j in range(start, stop))`.

    Written with a vector type so that the running sum stays in registers, where the same loop
    over an array would store and reload it for every entry.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        index_data, value_data, panel_data, out_data = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[2:], arguments[2:], strict=True)
        )
        vector = ir.VectorType(ir.FloatType(), LANES)
        zeros = ir.Constant(vector, None)
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        rows = builder.bitcast(panel_data, vector.as_pointer())
        total = cgutils.alloca_once_value(builder, zeros)
        start, stop = arguments[:2]

        def add_terms(first: Any, count: int) -> None:
            terms = None
            for at in (builder.add(first, first.type(step)) for step in range(count)):
                column = builder.load(builder.gep(index_data, [at]))
                value = builder.load(builder.gep(value_data, [at]))
                spread = builder.insert_element(zeros, value, ir.IntType(32)(0))
                spread = builder.shuffle_vector(spread, zeros, first_lane)
                row = builder.load(builder.gep(rows, [column]), align=4)
                term = builder.fmul(spread, row, flags=["contract"])
                terms = term if terms is None else builder.fadd(terms, term, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), terms, flags=["contract"]), total)

        group = start.type(_ENTRIES_AT_ONCE)
        rest = builder.sub(stop, builder.srem(builder.sub(stop, start), group))
        with cgutils.for_range_slice(builder, start, rest, group) as (first, _):
            for data in (index_data, value_data):  # read once, they must not push the panel out
                ahead = builder.add(first, first.type(_ENTRIES_AHEAD))
                emit_prefetch(builder, data, ahead, keep=False)
            add_terms(first, _ENTRIES_AT_ONCE)
        with cgutils.for_range(builder, stop, start=rest) as loop:
            add_terms(loop.index, 1)
        builder.store(builder.load(total), builder.bitcast(out_data, vector.as_pointer()), align=4)

    return numba.void(start, stop, indices, values, panel, out), generate


@kernel
def _multiply(
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    indices: NDArray[np.int32],
    values: Floats,
    panel: Floats,
    out: Floats,
) -> None:
    """Assumes contiguous arrays, `LANES` columns, and indices within `panel`."""
    for row in range(len(starts)):
        _sum_rows(starts[row], stops[row], indices, values, panel, out[row])

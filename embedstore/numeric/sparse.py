"""Build a sorted CSR matrix from cells in any order, by counting sorts.

Sorted rows make every later sum independent of the order in which a store got its words.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats, Ids, Longs
from embedstore.numeric.kernels import kernel
from embedstore.numeric.resources import Resources, balanced_slices, slices
from embedstore.numeric.spool import Spool

Cells = tuple[Ids, Ids, Floats]
"""Read-only rows, columns and values."""

_CELLS_PER_TASK = 2**19
"""Larger tasks push their temporary arrays out of the cache, and smaller ones cost more calls."""


def symmetric_matrix(parts: Sequence[Cells] | Spool[Cells], size: int, resources: Resources) -> Any:
    """The full matrix from one cell of each mirrored pair, with no memory but its own.

    A row is its lower part, then the rest. The rest is filled in any order; mirroring that gives
    sorted lower parts, and mirroring those sorts the rest.
    """
    shares = [range(start, len(parts), resources.threads) for start in range(resources.threads)]

    def tally(share: range) -> Longs:
        sizes = np.zeros((2, size), np.int64)
        for rows, columns, _ in map(parts.__getitem__, share):
            _tally_halves(rows, columns, sizes[0], sizes[1])
        return sizes

    tallies = np.array(resources.map(tally, shares))
    lower, upper = tallies.sum(axis=0)
    pointers = arrays.offsets_of(lower + upper)
    starts, middles, stops = pointers[:-1], pointers[:-1] + lower, pointers[1:]
    indices, values = np.empty(pointers[-1], np.int32), np.empty(pointers[-1], np.float32)

    def fill(index: int) -> None:
        cursors = middles + tallies[:index, 1].sum(axis=0)
        for rows, columns, cells in map(parts.__getitem__, shares[index]):
            _fill_upper(rows, columns, cells, cursors, indices, values)

    def mirror(first: Longs, last: Longs, targets: Longs) -> None:
        sources = balanced_slices(last - first + 1, (last - first + 1).sum() // len(shares) + 1)
        sizes = resources.map(
            lambda rows: _tally_columns(rows.start, rows.stop, first, last, indices), sources[:-1]
        )
        cursors = np.cumsum([targets, *sizes], axis=0)
        resources.map(
            lambda i: _mirror(
                sources[i].start, sources[i].stop, first, last, cursors[i], indices, values
            ),
            range(len(sources)),
        )

    resources.map(fill, range(len(shares)))
    mirror(middles, stops, starts)
    mirror(starts, middles, _diagonal_first(middles, stops, indices, values))
    return _csr(values, indices, pointers, size)


def general_matrix(parts: Sequence[Cells], shape: tuple[int, int]) -> Any:
    if not parts:
        return csr_array(shape, dtype=np.float32)
    rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
    return csr_array((values, (columns, rows)), shape[::-1]).T.tocsr()


def unsorted_matrix(parts: Sequence[Cells], shape: tuple[int, int]) -> Any:
    """From distinct cells, which keep their order in each row. Sorting takes far longer."""
    lengths = np.zeros(shape[0], np.int64)
    for rows, _, _ in parts:
        lengths += np.bincount(rows, minlength=shape[0])
    pointers = arrays.offsets_of(lengths)
    indices, values = np.empty(pointers[-1], np.int32), np.empty(pointers[-1], np.float32)
    cursors = pointers[:-1].copy()
    for part in parts:
        _fill(*part, cursors, indices, values)
    return csr_array((values, indices, pointers.astype(np.int32)), shape)


def transform(matrix: Any, function: Callable[[Floats], Any], resources: Resources) -> Any:
    """Replace the values by a function of them, in place and a part at a time."""

    def apply(cells: slice) -> None:
        matrix.data[cells] = function(matrix.data[cells])

    resources.map(apply, slices(matrix.nnz, _CELLS_PER_TASK))
    return matrix


def transform_cells(
    matrix: Any, function: Callable[[Floats, Ids, Ids], Any], resources: Resources
) -> Any:
    """The same by `function(values, rows, columns)`."""
    lengths = np.diff(matrix.indptr)

    def apply(rows: slice) -> None:
        cells = slice(matrix.indptr[rows.start], matrix.indptr[rows.stop])
        row_ids = np.repeat(np.arange(rows.start, rows.stop, dtype=np.int32), lengths[rows])
        matrix.data[cells] = function(matrix.data[cells], row_ids, matrix.indices[cells])

    resources.map(apply, balanced_slices(lengths, _CELLS_PER_TASK))
    return matrix


def with_values(matrix: Any, values: Floats) -> Any:
    """A matrix that shares another's pattern."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _csr(values: Floats, indices: Ids, pointers: Longs, size: int) -> Any:
    small = pointers.astype(np.int32) if pointers[-1] < 2**31 else pointers
    matrix = csr_array((values, indices, small), (size, size))
    matrix.has_sorted_indices = True
    return matrix


@kernel
def _tally_halves(rows: Ids, columns: Ids, lower: Longs, upper: Longs) -> None:
    for at in range(len(rows)):
        lower[np.uint32(max(rows[at], columns[at]))] += rows[at] != columns[at]
        upper[np.uint32(min(rows[at], columns[at]))] += 1


@kernel
def _fill_upper(
    rows: Ids, columns: Ids, cells: Floats, cursors: Longs, indices: Ids, values: Floats
) -> None:
    for at in range(len(rows)):
        row = np.uint32(min(rows[at], columns[at]))
        place = np.uint64(cursors[row])
        cursors[row] += 1
        indices[place] = max(rows[at], columns[at])
        values[place] = cells[at]


@kernel
def _fill(
    rows: Ids, columns: Ids, cells: Floats, cursors: Longs, indices: Ids, values: Floats
) -> None:
    for at in range(len(rows)):
        place = cursors[rows[at]]
        cursors[rows[at]] += 1
        indices[place], values[place] = columns[at], cells[at]


@kernel
def _tally_columns(start: int, stop: int, first: Longs, last: Longs, indices: Ids) -> Longs:
    sizes = np.zeros(len(first), np.int64)
    for row in range(start, stop):
        for column in indices[first[row] : last[row]]:
            sizes[np.uint32(column)] += column != row
    return sizes


@kernel
def _mirror(
    start: int, stop: int, first: Longs, last: Longs, cursors: Longs, indices: Ids, values: Floats
) -> None:
    for row in range(start, stop):
        for at in range(first[row], last[row]):
            column = np.uint32(indices[np.uint64(at)])
            if column != row:
                place = np.uint64(cursors[column])
                cursors[column] += 1
                indices[place] = row
                values[place] = values[np.uint64(at)]


@kernel
def _diagonal_first(middles: Longs, stops: Longs, indices: Ids, values: Floats) -> Longs:
    """Copy each diagonal cell to the middle of its row, and return where the row goes on."""
    cursors = middles.copy()
    for row in range(len(middles)):
        for at in range(middles[row], stops[row]):
            if indices[np.uint64(at)] == row:
                indices[middles[row]] = row
                values[middles[row]] = values[at]
                cursors[row] += 1
                break
    return cursors

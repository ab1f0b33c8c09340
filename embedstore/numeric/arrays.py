"""Move columns between numpy and Arrow.

`pyarrow.array` and `to_numpy` import pandas wherever it is installed, which takes longer than a
small add. These go through the buffers instead, and copy nothing that is contiguous.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
Longs = NDArray[np.int64]


def to_arrow(values: NDArray[Any]) -> pa.Array:
    """A column of numbers or booleans."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    buffer = pa.py_buffer(np.ascontiguousarray(data))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_numpy(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A column of numbers or booleans without nulls. Treat the result as read-only."""
    column = whole(column)
    if pa.types.is_boolean(column.type):
        return to_numpy(column.cast(pa.uint8())).view(bool)
    kind = np.dtype(column.type.to_pandas_dtype())
    if not len(column):
        return np.empty(0, kind)
    return np.frombuffer(column.buffers()[1], kind, len(column), column.offset * kind.itemsize)


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def table(**columns: NDArray[Any] | pa.Array | pa.ChunkedArray) -> pa.Table:
    arrays = [to_arrow(c) if isinstance(c, np.ndarray) else c for c in columns.values()]
    return pa.Table.from_arrays(arrays, names=list(columns))


def with_columns(rows: pa.Table, **columns: NDArray[Any] | pa.Array | pa.ChunkedArray) -> pa.Table:
    """Add columns, or replace those of the same names."""
    return table(**{**dict(zip(rows.column_names, rows.columns, strict=True)), **columns})


def copied(rows: pa.Table) -> pa.Table:
    """With buffers of its own. A slice would be pickled with all of its table's."""
    columns = [pa.concat_arrays(each.chunks or [whole(each)]) for each in rows.columns]
    return pa.Table.from_arrays(columns, schema=rows.schema)


def string(text: str) -> pa.Scalar:
    return strings([text])[0]


def repeated(text: str, size: int) -> pa.Array:
    return pa.repeat(string(text), size)


def without_nulls(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = texts.cast(pa.large_string())
    return texts.fill_null(string("")) if texts.null_count else texts


def strings(texts: Iterable[str]) -> pa.Array:
    """A column of Python strings. A lone surrogate becomes a question mark."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return packed_strings(offsets, b"".join(encoded))


def packed_strings(offsets: NDArray[np.int64], data: bytes | NDArray[np.uint8]) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def half_blobs(matrix: NDArray[Any]) -> pa.Array:
    """Each row as the bytes of little-endian float16."""
    data = np.ascontiguousarray(matrix, "<f2").view(np.uint8)
    offsets = np.arange(len(data) + 1) * data.shape[1]
    return packed_strings(offsets, data.ravel()).view(pa.large_binary())


def from_half_blobs(blobs: pa.ChunkedArray, dim: int) -> NDArray[np.float16]:
    column = whole(blobs)
    rows = len(column) - column.null_count
    return np.frombuffer(column.buffers()[2] or b"", "<f2", rows * dim).reshape(rows, dim)


def joined(texts: pa.Array) -> str:
    """A column of large strings without nulls, as one."""
    _, bounds, data = texts.buffers()
    offsets = (
        np.frombuffer(bounds, np.int64, len(texts) + 1, texts.offset * 8) if len(texts) else [0]
    )
    return str(memoryview(data or b"")[offsets[0] : offsets[-1]], "utf-8")


def lists(offsets: NDArray[np.int64], values: pa.Array) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(offsets))]
    kind = pa.large_list(values.type)
    return pa.Array.from_buffers(kind, len(offsets) - 1, buffers, children=[values])


def flattened(column: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, NDArray[np.int64]]:
    """The values and n + 1 offsets of a column of lists that has no null rows."""
    column = whole(column)
    if not len(column):
        return column.values[:0], np.zeros(1, np.int64)
    offsets = to_numpy(column.offsets).astype(np.int64)
    return column.values[offsets[0] : offsets[-1]], offsets - offsets[0]


def offsets_of(lengths: NDArray[Any]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def frozen(values: NDArray[Any]) -> NDArray[Any]:
    """A read-only view, as Arrow gives. numba would compile once more for a writable array."""
    view = values.view()
    view.flags.writeable = False
    return view


def row_norms(matrix: NDArray[Any]) -> NDArray[Any]:
    return np.sqrt(np.einsum("...i,...i->...", matrix, matrix))  # type: ignore[no-any-return]


def unit_rows(matrix: NDArray[Any], out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Scale each row to length 1. A row of zeros stays as it is."""
    norms = row_norms(matrix)[..., None]
    return np.multiply(matrix, 1 / np.where(norms > 0, norms, 1), out=out)  # type: ignore[no-any-return]


def positions(words: Iterable[str], among: Iterable[str]) -> NDArray[np.int64]:
    """Where each word is in another list, or -1."""
    places = {word: place for place, word in enumerate(among)}
    return np.array([places.get(word, -1) for word in words], np.int64)


def take(values: NDArray[Any], indices: NDArray[Any]) -> NDArray[Any]:
    """`values[indices]`, read-only. numpy would first copy 32-bit indices into 64-bit ones."""
    return to_numpy(to_arrow(values).take(to_arrow(indices)))

"""The numpy arrays that a set of vectors keeps for its next refresh."""

import io
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.storage.connection import Connection

_PART_BYTES = 2**22


def read_arrays(connection: Connection, name: str, *, per_word: bool) -> dict[str, NDArray[Any]]:
    query = "SELECT array_name, bytes FROM _store.vector_state WHERE name = ? AND per_word = ?"
    parts: dict[str, list[bytes]] = {}
    for array, data in connection.execute(f"{query} ORDER BY part", [name, per_word]).fetchall():
        parts.setdefault(array, []).append(data)
    return {
        array: np.load(io.BytesIO(b"".join(data)), allow_pickle=False)
        for array, data in parts.items()
    }


def write_array(
    connection: Connection, name: str, array_name: str, array: NDArray[Any], *, per_word: bool
) -> None:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    data = file.getvalue()
    offsets = np.array([*range(0, len(data), _PART_BYTES), len(data)])
    blobs = arrays.packed_strings(offsets, data).view(pa.large_binary())
    query = "DELETE FROM _store.vector_state WHERE name = ? AND array_name = ?"
    connection.execute(query, [name, array_name])
    with connection.tables(parts=arrays.table(part=np.arange(len(blobs)), bytes=blobs)):
        query = "INSERT INTO _store.vector_state SELECT ?, ?, ?, part, bytes FROM parts"
        connection.execute(query, [name, array_name, per_word])


def erase_unlisted_rows(connection: Connection, name: str) -> None:
    """Zero the rows of words that the set no longer has."""
    query = "SELECT position FROM _store.vector_words WHERE name = ?"
    listed = arrays.to_numpy(connection.arrow(query, [name])[0])
    for array_name, array in read_arrays(connection, name, per_word=True).items():
        unlisted = np.setdiff1d(np.arange(len(array)), listed)
        if array[unlisted].any():
            array[unlisted] = 0
            write_array(connection, name, array_name, array, per_word=True)

"""A `Fit` in a store's tables."""

import io
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore import arrays
from embedstore.database.connection import Connection
from embedstore.database.sets import vector_table
from embedstore.database.vectors import read_vectors, vector_column
from embedstore.refresh.alignment import Move
from embedstore.refresh.interface import Fit

_PART_BYTES = 2**22


def load_fit(connection: Connection, name: str) -> Fit:
    """Without its singular values, and without the words that a compaction erased."""
    stored = read_vectors(connection, name)
    query = (
        "SELECT array_name, per_word, bytes FROM _store.vector_state WHERE name = ? ORDER BY part"
    )
    parts: dict[tuple[str, bool], list[bytes]] = {}
    for array_name, per_word, data in connection.execute(query, [name]).fetchall():
        parts.setdefault((array_name, per_word), []).append(data)
    word_state, constants = {}, {}
    for (array_name, per_word), data in parts.items():
        array = np.load(io.BytesIO(b"".join(data)), allow_pickle=False)
        if per_word:
            word_state[array_name] = array[stored.positions[stored.positions < len(array)]]
        else:
            constants[array_name] = array
    return Fit(stored.words, stored.matrix, np.empty(0), word_state, constants)


def save_fit(
    connection: Connection, name: str, fit: Fit, counts: NDArray[np.int64], moves: Sequence[Move]
) -> None:
    words = arrays.table(
        position=np.arange(len(counts), dtype=np.int32),
        word=arrays.strings(fit.words),
        count=counts,
        vector=vector_column(fit.vectors),
    )
    values = {"name": name, "moves": json.dumps([asdict(move) for move in moves])}
    with connection.tables(fitted=words):
        connection.run("refresh/save", values, table=vector_table(name), dim=fit.vectors.shape[1])
    for per_word, state in ((True, fit.word_state), (False, fit.constants)):
        for array_name, array in state.items():
            with connection.tables(parts=_parts(array)):
                query = "INSERT INTO _store.vector_state SELECT ?, ?, ?, part, bytes FROM parts"
                connection.execute(query, [name, array_name, per_word])


def _parts(array: NDArray[Any]) -> pa.Table:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    data = file.getvalue()
    offsets = np.array([*range(0, len(data), _PART_BYTES), len(data)])
    blobs = arrays.packed_strings(offsets, data).view(pa.large_binary())
    return arrays.table(part=np.arange(len(blobs)), bytes=blobs)

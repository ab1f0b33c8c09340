"""A `Fit` in a store's tables."""

import json
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.refresh.alignment import Move
from embedstore.refresh.interface import Fit
from embedstore.storage.connection import Connection
from embedstore.storage.vector_sets import vector_table
from embedstore.storage.vector_state import read_arrays, write_array
from embedstore.storage.vector_tables import read_vectors, vector_column


def load_fit(connection: Connection, name: str) -> Fit:
    """Without its singular values, and without the words that a compaction erased."""
    stored = read_vectors(connection, name)
    word_state = {
        array_name: array[stored.positions[stored.positions < len(array)]]
        for array_name, array in read_arrays(connection, name, per_word=True).items()
    }
    constants = read_arrays(connection, name, per_word=False)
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
        connection.run(
            "storage/vector_sets/save", values, table=vector_table(name), dim=fit.vectors.shape[1]
        )
    for per_word, state in ((True, fit.word_state), (False, fit.constants)):
        for array_name, array in state.items():
            write_array(connection, name, array_name, array, per_word=per_word)

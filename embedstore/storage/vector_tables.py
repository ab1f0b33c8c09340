"""Read a set's table into numpy, and turn stored tokens into document vectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.errors import StoreError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.means import means, word_weights
from embedstore.numeric.resources import Resources
from embedstore.storage import counts, documents
from embedstore.storage.connection import Connection
from embedstore.storage.vector_sets import document_table, vector_table


@dataclass(frozen=True)
class StoredVectors:
    words: list[str]
    matrix: Floats
    counts: NDArray[np.int64]
    """As they were at the refresh."""
    positions: NDArray[np.int32]
    """Each word's row in the set's saved arrays."""


def read_vectors(connection: Connection, name: str) -> StoredVectors:
    """Most frequent word first."""
    listed = connection.arrow("FROM _store.vector_words WHERE name = ? ORDER BY position", [name])
    table = connection.arrow(f"SELECT word, vector FROM {vector_table(name)}")
    if not table["word"].equals(listed["word"]):  # someone has edited the table
        places = arrays.positions(listed["word"].to_pylist(), table["word"].to_pylist())
        listed = listed.filter(arrays.to_arrow(places >= 0))
        table = table.take(arrays.to_arrow(places[places >= 0]))
    if table["vector"].null_count or not pa.types.is_fixed_size_list(table["vector"].type):
        raise StoreError("The table of vectors was altered. Drop the set, and refresh again.")
    word_counts, positions = (arrays.to_numpy(listed[column]) for column in ("count", "position"))
    return StoredVectors(
        table["word"].to_pylist(), vector_matrix(table["vector"]), word_counts, positions
    )


def vector_matrix(column: pa.ChunkedArray) -> Floats:
    values = arrays.to_numpy(arrays.whole(column).flatten())
    return values.reshape(len(column), column.type.list_size)


def vector_column(matrix: Floats) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(arrays.to_arrow(matrix.reshape(-1)), matrix.shape[1])


def document_vectors(
    connection: Connection,
    vectors: Any,
    condition: str,
    resources: Resources,
    weighting: str = "frequency",
) -> Iterator[tuple[pa.Array, Floats]]:
    """Ids and vectors, as `embed` gives them, of the documents that have a known word.

    `vectors` has the `words`, `matrix` and `counts` of `StoredVectors`.
    """
    rows, weights = (
        counts.positions_by_id(connection, vectors.words),
        word_weights(vectors.counts, weighting),
    )
    for part in documents.read(connection, "id, tokens", condition, 2**22):
        ids, offsets = arrays.flattened(part["tokens"])
        found = means(rows[arrays.to_numpy(ids)], offsets, vectors.matrix, weights, resources)
        known = arrays.row_norms(found) > 0
        yield arrays.whole(part["id"]).filter(arrays.to_arrow(known)), found[known]


def write_document_vectors(
    connection: Connection, name: str, vectors: StoredVectors, resources: Resources
) -> None:
    table, dim = document_table(name), vectors.matrix.shape[1]
    connection.execute(f"CREATE OR REPLACE TABLE {table} (id VARCHAR, vector FLOAT[{dim}])")
    for ids, matrix in document_vectors(connection, vectors, "true", resources):
        connection.insert(table, arrays.table(id=ids, vector=vector_column(matrix)))

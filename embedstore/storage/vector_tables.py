"""A set's tables of word and document vectors, to and from numpy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.errors import StoreError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.means import means, word_weights
from embedstore.numeric.resources import Resources
from embedstore.storage import counts, documents
from embedstore.storage.connection import Connection
from embedstore.storage.statements import literal, statement
from embedstore.storage.vector_sets import document_table, vector_table

_OUTDATED_SHARE = 0.03
"""Of a document's weight. Nearly every long one has some redone word, which hardly moves it."""
_ROWS_AT_ONCE = 4096
"""Read whole, the table would be in memory three times."""
_ALTERED = "The table of vectors was altered. Drop the set, and refresh again."


@dataclass(frozen=True)
class StoredVectors:
    words: list[str]
    matrix: Floats
    counts: NDArray[np.int64]
    """As they were at the refresh."""


def read_vectors(connection: Connection, name: str, limit: int | None = None) -> StoredVectors:
    """The most frequent words, in that order."""
    query = "SELECT word, count FROM _store.vector_words WHERE name = ? ORDER BY count DESC, word"
    listed = connection.arrow(f"{query} LIMIT ?", [name, limit])
    with connection.tables(listed=listed):
        chosen = "WHERE word IN (SELECT word FROM listed)" if limit else ""
        query = f"SELECT word, vector FROM {vector_table(name)} {chosen}"
        batches = connection.raw.sql(query).to_arrow_reader(_ROWS_AT_ONCE)
        kind = batches.schema.field("vector").type
        if not pa.types.is_fixed_size_list(kind):
            raise StoreError(_ALTERED)
        words = listed["word"].to_pylist()
        rows = {word: row for row, word in enumerate(words)}
        # An update or a user's edit leaves the table in another order. The last row takes strays.
        matrix = np.empty((len(words) + 1, kind.list_size), np.float32)
        is_stored = np.zeros(len(words) + 1, bool)
        for batch in batches:
            if batch["vector"].null_count:
                raise StoreError(_ALTERED)
            places = np.array([rows.get(word, -1) for word in batch["word"].to_pylist()], np.int64)
            matrix[places], is_stored[places] = vector_matrix(batch["vector"]), True
    stored = StoredVectors(words, matrix[:-1], arrays.to_numpy(listed["count"]))
    if is_stored[:-1].all():
        return stored
    kept = np.flatnonzero(is_stored[:-1])
    return StoredVectors([words[row] for row in kept], matrix[kept], stored.counts[kept])


def keep_moved(connection: Connection, name: str, words: pa.Table, moved: list[str]) -> None:
    """Start a refresh's list of changes. `words` has the `word` and `count` of those `moved`."""
    connection.execute("DELETE FROM _store.vector_changes WHERE name = ?", [name])
    if moved:
        chosen = words.select(["word", "count"]).filter(
            pc.is_in(words["word"], arrays.strings(moved))
        )
        with connection.tables(moved=chosen):
            connection.run("storage/vector_sets/moved", {"name": name}, table=vector_table(name))


def start_table(connection: Connection, name: str, dim: int) -> pa.Table:
    """Empty the set's table, and return the words that it had."""
    columns = f"word VARCHAR, vector FLOAT[{dim}]"
    connection.execute(f"CREATE OR REPLACE TABLE {vector_table(name)} ({columns})")
    return connection.arrow("SELECT word FROM _store.vector_words WHERE name = ?", [name])


def delete_vectors(connection: Connection, name: str, words: pa.Table) -> None:
    with connection.tables(dropped=words):
        connection.execute(f"DELETE FROM {vector_table(name)} WHERE word IN (FROM dropped)")


def insert_vectors(
    connection: Connection, name: str, words: pa.ChunkedArray, matrix: Floats
) -> None:
    connection.insert(vector_table(name), arrays.table(word=words, vector=vector_column(matrix)))


def insert_by_contexts(connection: Connection, name: str, words: list[str], dim: int) -> set[str]:
    """Give words the direction of their rarer contexts, and return those that have any."""
    table, listed = (
        vector_table(name),
        ", ".join(literal(word.replace("\0", " ")) for word in words),
    )
    query = statement("storage/vector_sets/reach", table=table, words=listed, dim=dim)
    return set(connection.column(f"INSERT INTO {table} {query} RETURNING word", {"name": name}))


def update_counts(connection: Connection, name: str, words: pa.Table) -> None:
    with connection.tables(recounted=words):
        connection.run("storage/vector_sets/update_counts", {"name": name})


def list_words(connection: Connection, name: str, written: pa.Table, dropped: pa.Table) -> None:
    with connection.tables(projected=written, dropped=dropped):
        connection.run("storage/vector_sets/save_words", {"name": name})


def vector_matrix(column: pa.ChunkedArray) -> Floats:
    values = arrays.to_numpy(arrays.whole(column).flatten())
    return values.reshape(len(column), column.type.list_size)


def vector_column(matrix: Floats) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(arrays.to_arrow(matrix.reshape(-1)), matrix.shape[1])


def document_vectors(
    connection: Connection,
    vectors: Any,
    columns: str,
    condition: str,
    resources: Resources,
    weighting: str = "frequency",
) -> Iterator[tuple[pa.Table, Floats]]:
    """Some columns of the documents that have a known word, and their vectors as by `embed`.

    `vectors` has the `words`, `matrix` and `counts` of `StoredVectors`.
    """
    rows, weights = (
        counts.positions_by_id(connection, vectors.words),
        word_weights(vectors.counts, weighting),
    )
    at_once = min(resources.spare // (2 * vectors.matrix.shape[1] + 100), 2**22)
    for part in documents.read(connection, f"{columns}, tokens", condition, at_once):
        ids, offsets = documents.token_ids(part["tokens"])
        found = means(rows[ids], offsets, vectors.matrix, weights, resources)
        known = arrays.row_norms(found) > 0
        yield part.drop_columns("tokens").filter(arrays.to_arrow(known)), found[known]


def write_document_vectors(
    connection: Connection, name: str, redone: list[str] | None, resources: Resources
) -> None:
    """All anew, or only those of new documents and of those in which `redone` words weigh much."""
    table, vectors, condition = document_table(name), read_vectors(connection, name), "true"
    if redone is None:
        columns = f"id VARCHAR, vector FLOAT[{vectors.matrix.shape[1]}]"
        connection.execute(f"CREATE OR REPLACE TABLE {table} ({columns})")
    else:
        _delete_outdated(connection, table, vectors, redone)
        new = connection.temporary("storage/vector_sets/new_documents", table=table)
        condition = documents.Selection(new).condition
    for rows, matrix in document_vectors(connection, vectors, "id", condition, resources):
        connection.insert(table, arrays.table(id=rows["id"], vector=vector_column(matrix)))


def _delete_outdated(
    connection: Connection, table: str, vectors: StoredVectors, redone: list[str]
) -> None:
    rows = counts.positions_by_id(connection, vectors.words)
    weights = np.append(word_weights(vectors.counts, "frequency"), 0)[rows]
    # A word that has lost its vector is rare, and weighed about 1.
    redone_weights = (counts.positions_by_id(connection, redone) >= 0).astype(np.float32)
    for part in documents.read(connection, "id, tokens", "token_count > 0", 2**22):
        ids, offsets = documents.token_ids(part["tokens"])
        moved, total = (
            np.add.reduceat(arrays.take(each, ids), offsets[:-1])
            for each in (redone_weights, weights)
        )
        outdated = part.select(["id"]).filter(arrays.to_arrow(moved > _OUTDATED_SHARE * total))
        with connection.tables(outdated=outdated):
            connection.execute(f"DELETE FROM {table} WHERE id IN (FROM outdated)")

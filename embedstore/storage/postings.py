"""The owner of the postings: which documents have each word, and how often."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.storage import documents
from embedstore.storage.connection import Connection
from embedstore.storage.documents import Selection
from embedstore.storage.statements import statement

_LARGE, _RECENT = _TABLES = ("_store.postings", "_store.recent_postings")
_RUN_ROWS = 2**21
"""The least in a sorted run. Scans skip more of longer ones, but read all the recent rows."""
_BLOCK_ROWS, _BYTES_PER_BLOCK = 2048, 22_000
"""Until the commit, DuckDB holds so much for each block that loses a row, and cannot spill it."""


def insert(connection: Connection, rows: pa.Table) -> None:
    """The rows must be in the order of their words."""
    if len(rows) >= _RUN_ROWS:
        connection.insert(_LARGE, rows)
        return
    connection.insert(_RECENT, rows)
    if connection.value(f"SELECT count(*) FROM {_RECENT}") >= _RUN_ROWS:
        connection.execute(f"INSERT INTO {_LARGE} FROM {_RECENT} ORDER BY word_id, number")
        connection.execute(f"DELETE FROM {_RECENT}")


def delete(connection: Connection, selection: Selection, resources: Resources) -> None:
    """Call it while the documents are still there."""
    numbers = connection.temporary("storage/postings/numbers", condition=selection.condition)
    chosen = f"number IN (FROM {numbers})"
    for table in _TABLES:
        query = f"SELECT count(DISTINCT rowid // {_BLOCK_ROWS}) FROM {table} WHERE {chosen}"
        if connection.value(query) * _BYTES_PER_BLOCK < resources.for_database / 2:
            connection.execute(f"DELETE FROM {table} WHERE {chosen}")
        else:
            connection.execute(
                f"CREATE OR REPLACE TABLE {table} AS FROM {table} WHERE NOT {chosen}"
            )


def sort(connection: Connection) -> None:
    """Make one run of all."""
    everything = "FROM _store.all_postings ORDER BY word_id, number"
    connection.execute(f"CREATE OR REPLACE TABLE {_LARGE} AS {everything}; DELETE FROM {_RECENT}")


def derived(connection: Connection) -> str:
    """SQL for the postings of a store of format 1."""
    return statement("storage/postings/derive", documents=documents.all_documents(connection))


def of_word(connection: Connection, word_id: int) -> pa.Table:
    """The `number`, `count` and `length` of a word's postings, by ascending number."""
    source = derived(connection) if connection.format_version == 1 else "FROM _store.all_postings"
    return connection.arrow(
        f"SELECT number, count, length FROM ({source}) WHERE word_id = {word_id} ORDER BY number"
    )


@dataclass(frozen=True)
class Index:
    """What a search reads, for as long as a connection is open."""

    connection: Connection
    postings: str
    words: str

    @classmethod
    def of(cls, connection: Connection) -> Self:
        if connection.format_version > 1:
            return cls(connection, "_store.all_postings", "_store.all_words")
        postings = connection.temporary(
            "storage/postings/derive", documents=documents.all_documents(connection)
        )
        return cls(
            connection, postings, f"({statement('storage/postings/words', postings=postings)})"
        )

    def all_words(self) -> pa.Table:
        return self.connection.arrow(f"SELECT word_id, word, count, documents FROM {self.words}")

    def read(self, word_ids: NDArray[Any]) -> pa.Table:
        """The `word_id`, `number`, `count` and `length` of some words' postings, in any order."""
        with self.connection.tables(wanted=arrays.table(word_id=word_ids.astype(np.int32))):
            return self.connection.arrow(f"FROM {self.postings} WHERE word_id IN (FROM wanted)")

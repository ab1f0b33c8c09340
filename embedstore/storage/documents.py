"""Read stored documents and their tokens, in pieces of bounded size."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from embedstore.errors import StoreError
from embedstore.numeric import arrays
from embedstore.numeric.resources import balanced_slices
from embedstore.storage.connection import Connection

DOCUMENT_TABLES = ("_store.documents", "_store.recent_documents")
SELECTED = "id IN (SELECT id FROM selected)"
"""The condition for the documents that `metadata.select_documents` chose."""


def added_columns(connection: Connection) -> str:
    """SQL for the columns that format 1 lacks."""
    if connection.format_version == 1:
        return "NULL::BOOLEAN AS named, NULL::VARCHAR[] AS events"
    return "named, events"


def all_documents(connection: Connection) -> str:
    """SQL for the documents with all of today's columns, whatever the store's format."""
    if connection.format_version == 1:
        return f"(SELECT *, {added_columns(connection)} FROM _store.all_documents)"
    return "_store.all_documents"


def read_documents(
    connection: Connection, columns: str, condition: str = "true", max_tokens: int = 2**23
) -> Iterator[pa.Table]:
    """`columns` of the documents that meet a condition, about `max_tokens` at a time.

    They come in the order of storage. The connection is free between tables.
    """
    for table in DOCUMENT_TABLES:
        query = f"SELECT rowid, token_count + 32 FROM {table} WHERE {condition} ORDER BY rowid"
        rows, sizes = map(arrays.to_numpy, connection.arrow(query).columns)
        for part in balanced_slices(sizes, max_tokens):
            span = f"rowid BETWEEN {rows[part.start]} AND {rows[part.stop - 1]}"
            yield connection.arrow(f"SELECT {columns} FROM {table} WHERE {span} AND {condition}")


def name_tokens(connection: Connection, token_lists: pa.ChunkedArray) -> tuple[Any, Any, Any]:
    """Turn a column of stored word ids into the words, ids and offsets of `Tokens`."""
    values, offsets = arrays.flattened(token_lists)
    stored = arrays.to_numpy(values)
    used = np.zeros(stored.max(initial=-1) + 1, bool)
    used[stored] = True
    word_ids = np.flatnonzero(used).astype(np.int32)
    with connection.tables(wanted=arrays.table(word_id=word_ids)):
        query = (
            "SELECT word FROM _store.all_words SEMI JOIN wanted USING (word_id) ORDER BY word_id"
        )
        words = arrays.whole(connection.arrow(query)[0])
    if len(words) != len(word_ids):
        raise StoreError("Some documents hold words that the store lacks. Run: embedstore rebuild")
    return words, arrays.take(np.cumsum(used, dtype=np.int32) - 1, stored), offsets

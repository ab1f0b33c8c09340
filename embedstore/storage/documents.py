"""The owner of the tables of documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.resources import balanced_slices
from embedstore.storage import metadata
from embedstore.storage.connection import Connection
from embedstore.storage.statements import statement
from embedstore.storage.vector_sets import document_tables

_LARGE, _RECENT = _TABLES = ("_store.documents", "_store.recent_documents")
_MAX_RECENT_TOKENS = 2**18
"""Every small add rewrites the recent table, and every fold the large one's last row group."""
_MAX_RECENT_BYTES = 2**22
"""For texts that have few tokens, as they are mostly encoded data."""
_TOKENS_PER_ROW = 16
"""What a row weighs besides its tokens, so that many empty ones also count as much."""


@dataclass(frozen=True)
class Selection:
    """Some documents: a temporary table with their `id`. It lasts as long as its connection."""

    table: str

    @property
    def condition(self) -> str:
        return f"id IN (SELECT id FROM {self.table})"

    def size(self, connection: Connection) -> int:
        return int(connection.value(f"SELECT count(*) FROM {self.table}"))


def all_documents(connection: Connection) -> str:
    """SQL for the documents with all of today's columns, whatever the store's format."""
    if connection.format_version == 1:
        return f"({statement('storage/documents/format_1')})"
    return "_store.all_documents"


def select_ids(connection: Connection, ids: pa.Array) -> tuple[Selection, list[str]]:
    """The documents and split records with these ids, and the ids that name none."""
    with connection.tables(wanted=arrays.table(id=ids)):
        table = connection.temporary("storage/documents/select_ids")
        query = f"FROM wanted EXCEPT SELECT unnest([id, record]) FROM {table} ORDER BY id"
        return Selection(table), connection.column(query)


def read(
    connection: Connection, columns: str, condition: str = "true", max_tokens: int = 2**23
) -> Iterator[pa.Table]:
    """`number` and `columns` of the documents that meet a condition, `max_tokens` at a time.

    They come in the order in which they were added. The connection is free between tables.
    """
    source = all_documents(connection)
    sizes = connection.arrow(
        f"SELECT number, token_count + {2 * _TOKENS_PER_ROW} AS size FROM {source} "
        f"WHERE {condition} ORDER BY number"
    )
    numbers = arrays.to_numpy(sizes["number"])
    for part in balanced_slices(arrays.to_numpy(sizes["size"]), max_tokens):
        yield fetch(connection, columns, numbers[part])


def fetch(connection: Connection, columns: str, numbers: NDArray[Any]) -> pa.Table:
    """`number` and `columns` of the documents with these numbers, by ascending number."""
    # With a join, unlike a list of values, DuckDB leaves the other rows' strings unread.
    with connection.tables(wanted=arrays.table(number=numbers.astype(np.int32))):
        rows = connection.arrow(
            f"SELECT number, {columns} FROM {all_documents(connection)} "
            "WHERE number IN (FROM wanted)"
        )
    found = arrays.to_numpy(rows["number"])
    if (found[1:] > found[:-1]).all():
        return rows
    return rows.take(arrays.to_arrow(np.argsort(found)))


def token_ids(tokens: pa.ChunkedArray) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The word ids in a column `tokens`, and where each document's start and the last's end."""
    if pa.types.is_large_list(tokens.type):  # format 1
        ids, offsets = arrays.flattened(tokens)
        return arrays.to_numpy(ids), offsets
    column = arrays.whole(tokens)
    if not len(column):
        return arrays.frozen(np.empty(0, np.int32)), np.zeros(1, np.int64)
    _, bounds, data = column.buffers()
    offsets = np.frombuffer(bounds, np.int64, len(column) + 1, column.offset * 8) // 4
    ids = np.frombuffer(data or b"", "<i4", offsets[-1])[offsets[0] :]
    return arrays.frozen(ids), offsets - offsets[0]


def token_column(ids: NDArray[np.int32], offsets: NDArray[np.int64]) -> pa.Array:
    """The reverse of `token_ids`."""
    buffers = [None, pa.py_buffer(offsets * 4), pa.py_buffer(np.ascontiguousarray(ids, "<i4"))]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def numbers(connection: Connection) -> NDArray[np.int32]:
    return arrays.to_numpy(connection.arrow(f"SELECT number FROM {all_documents(connection)}")[0])


def extent(connection: Connection) -> tuple[int, int]:
    """How many documents there are, and a number above all of theirs."""
    query = f"SELECT count(*), coalesce(max(number), -1) + 1 FROM {all_documents(connection)}"
    size, end = connection.execute(query).fetchall()[0]
    return size, end


def label_bytes(connection: Connection, condition: str) -> int:
    """The size of some documents' ids, sources and metadata, with a little for each row."""
    size = "strlen(concat(id, source, metadata)) + 40"
    query = f"SELECT coalesce(sum({size}), 0) FROM {all_documents(connection)} WHERE {condition}"
    return int(connection.value(query))


def read_as_staged(connection: Connection, max_tokens: int) -> Iterator[pa.Table]:
    """Every document as the row that it was staged from."""
    columns = statement("storage/documents/as_staged")
    return (rows.drop_columns("number") for rows in read(connection, columns, "true", max_tokens))


def tokens_by_content(connection: Connection) -> pa.ChunkedArray:
    """Every document's word ids, in an order that does not depend on the store's history."""
    query = "SELECT tokens FROM _store.all_documents WHERE token_count > 0 ORDER BY digest"
    return connection.arrow(query)["tokens"]


def by_content(connection: Connection, numbers: NDArray[Any]) -> pa.Table:
    """`number` and `tokens` of some documents, in such an order too."""
    with connection.tables(wanted=arrays.table(number=numbers.astype(np.int32))):
        return connection.arrow(
            f"SELECT number, tokens FROM {all_documents(connection)} "
            "WHERE number IN (FROM wanted) ORDER BY digest, id"
        )


def by_id(connection: Connection, ids: list[str]) -> dict[str, dict[str, Any]]:
    """The `id`, `text`, `separator`, `source` and `metadata` of those that exist."""
    query = "SELECT id, text, separator, source, metadata FROM _store.all_documents"
    with connection.tables(wanted=arrays.table(id=arrays.strings(ids))):
        rows = connection.arrow(f"{query} WHERE id IN (FROM wanted)").to_pylist()
    return {row["id"]: row for row in rows}


def insert(connection: Connection, rows: pa.Table) -> None:
    recent = connection.value(
        f"SELECT coalesce(sum(token_count + {_TOKENS_PER_ROW}), 0) FROM {_RECENT}"
    )
    added = (arrays.to_numpy(rows["token_count"]) + _TOKENS_PER_ROW).sum()
    is_small = recent + added <= _MAX_RECENT_TOKENS and rows["text"].nbytes <= _MAX_RECENT_BYTES
    if recent and not is_small:
        fold(connection)
    connection.insert(_RECENT if is_small else _LARGE, rows)
    if rows["metadata"].null_count < len(rows):
        with connection.tables(added=rows.select(["metadata"])):
            metadata.record_change(connection, "SELECT metadata, 1 AS documents FROM added")
    _record_change(connection, len(rows))


def relabel(connection: Connection, changes: str) -> None:
    """Give documents what a table of `changes` says of them, apart from their text."""
    both_sides = statement("storage/documents/relabelled_metadata", changes=changes)
    metadata.record_change(connection, both_sides)
    for table in _TABLES:
        connection.run("storage/documents/relabel", table=table, changes=changes)


def delete(connection: Connection, selection: Selection) -> None:
    """Their metadata's kinds and their vectors go with them. Counts and postings do not."""
    chosen = f"FROM _store.all_documents WHERE {selection.condition}"
    metadata.record_change(connection, f"SELECT metadata, -1 AS documents {chosen}")
    for table in (*_TABLES, *document_tables(connection)):
        connection.execute(f"DELETE FROM {table} WHERE {selection.condition}")
    _record_change(connection, selection.size(connection))


def fold(connection: Connection) -> None:
    connection.execute(f"INSERT INTO {_LARGE} FROM {_RECENT}; DELETE FROM {_RECENT}")


def rewrite(connection: Connection) -> None:
    """Give the documents of format 1 today's columns."""
    columns = statement("storage/schema/document_columns")
    connection.execute(f"CREATE TABLE _store.rewritten_documents ({columns})")
    for rows in read(connection, "* EXCLUDE (number)"):
        tokens = token_column(*token_ids(rows["tokens"]))
        connection.insert("_store.rewritten_documents", arrays.with_columns(rows, tokens=tokens))
    connection.run("storage/documents/replace", columns=columns)


def _record_change(connection: Connection, documents: int) -> None:
    query = f"UPDATE _store.info SET documents_changed = documents_changed + {documents}"
    connection.execute(query)

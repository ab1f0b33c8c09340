"""The owner of the tables of documents."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from embedstore.numeric import arrays
from embedstore.numeric.resources import balanced_slices
from embedstore.storage import metadata
from embedstore.storage.connection import Connection
from embedstore.storage.statements import statement
from embedstore.storage.vector_sets import document_tables

_LARGE, _RECENT = _TABLES = ("_store.documents", "_store.recent_documents")
_MAX_RECENT_TOKENS = 2**18
"""Every small add rewrites the recent table, and every fold the large one's last row group."""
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
        return f"(SELECT *, {_added_columns(connection)} FROM _store.all_documents)"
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
    """`columns` of the documents that meet a condition, about `max_tokens` at a time.

    They come in the order of storage. The connection is free between tables.
    """
    for table in _TABLES:
        sizes = connection.arrow(
            f"SELECT rowid, token_count + {2 * _TOKENS_PER_ROW} AS size FROM {table} "
            f"WHERE {condition} ORDER BY rowid"
        )
        rows = arrays.to_numpy(sizes["rowid"])
        for part in balanced_slices(arrays.to_numpy(sizes["size"]), max_tokens):
            span = f"rowid BETWEEN {rows[part.start]} AND {rows[part.stop - 1]}"
            yield connection.arrow(f"SELECT {columns} FROM {table} WHERE {span} AND {condition}")


def read_as_staged(connection: Connection, max_tokens: int) -> Iterator[pa.Table]:
    """Every document as the row that it was staged from."""
    columns = statement("storage/documents/as_staged", added=_added_columns(connection))
    return read(connection, columns, max_tokens=max_tokens)


def tokens_by_content(connection: Connection) -> pa.ChunkedArray:
    """Every document's word ids, in an order that does not depend on the store's history."""
    query = "SELECT tokens FROM _store.all_documents WHERE token_count > 0 ORDER BY digest"
    return connection.arrow(query)["tokens"]


def texts(connection: Connection, ids: list[str]) -> dict[str, str]:
    query = "SELECT id, text FROM _store.all_documents WHERE id IN (SELECT unnest(?::VARCHAR[]))"
    return dict(connection.execute(query, [ids]).fetchall())


def first_texts_with(connection: Connection, word_id: int, limit: int) -> dict[str, str]:
    query = f"SELECT id, text FROM _store.all_documents WHERE list_contains(tokens, {word_id})"
    return dict(connection.execute(f"{query} LIMIT {limit:d}").fetchall())


def insert(connection: Connection, rows: pa.Table) -> None:
    recent = connection.value(
        f"SELECT coalesce(sum(token_count + {_TOKENS_PER_ROW}), 0) FROM {_RECENT}"
    )
    added = (arrays.to_numpy(rows["token_count"]) + _TOKENS_PER_ROW).sum()
    is_small = recent + added <= _MAX_RECENT_TOKENS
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
    """Their metadata's kinds and their vectors go with them. The counts are the caller's task."""
    chosen = f"FROM _store.all_documents WHERE {selection.condition}"
    metadata.record_change(connection, f"SELECT metadata, -1 AS documents {chosen}")
    for table in (*_TABLES, *document_tables(connection)):
        connection.execute(f"DELETE FROM {table} WHERE {selection.condition}")
    _record_change(connection, selection.size(connection))


def fold(connection: Connection) -> None:
    connection.execute(f"INSERT INTO {_LARGE} FROM {_RECENT}; DELETE FROM {_RECENT}")


def _added_columns(connection: Connection) -> str:
    """SQL for the columns that format 1 lacks."""
    if connection.format_version == 1:
        return "NULL::BOOLEAN AS named, NULL::VARCHAR[] AS events"
    return "named, events"


def _record_change(connection: Connection, documents: int) -> None:
    query = f"UPDATE _store.info SET documents_changed = documents_changed + {documents}"
    connection.execute(query)

"""Insert and delete documents together with their counts, within the caller's transaction."""

from collections.abc import Iterable

import pyarrow as pa

from embedstore.counting.tables import apply_words, pairs_to_store, recount
from embedstore.ingest.counted import Part
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.progress import Advance
from embedstore.storage import counts, documents, postings
from embedstore.storage.connection import Connection
from embedstore.storage.documents import Selection


def insert_documents(
    connection: Connection, parts: Iterable[Part], names: str, advance: Advance
) -> None:
    """`names` is SQL for the `id` and `record` of each `position` that is written."""
    for part in parts:
        is_first = connection.info().next_word_id == 0
        word_ids = apply_words(connection, part.word_table())
        tables = part.numbered(word_ids, documents.extent(connection)[1])
        del part  # here and below, so that nothing is held while the next is made
        for rows in tables.pairs:
            counts.add_pairs(connection, rows, recent=not is_first)
            del rows
        for rows in tables.postings:
            postings.insert(connection, rows)
            del rows
        for rows in tables.documents:
            documents.insert(connection, _named(connection, rows, names))
            advance(len(rows))
            del rows


def delete_documents(connection: Connection, selection: Selection, resources: Resources) -> None:
    for counted in recount(connection, selection.condition, resources):
        negated = -counted
        word_ids = apply_words(connection, negated.word_table())
        counts.add_pairs(connection, pairs_to_store(negated, word_ids), recent=True)
    postings.delete(connection, selection, resources)
    documents.delete(connection, selection)


def _named(connection: Connection, rows: pa.Table, names: str) -> pa.Table:
    first, last = arrays.to_numpy(rows["position"])[[0, -1]]
    named = connection.arrow(
        f"SELECT id, record FROM {names} WHERE position BETWEEN {first} AND {last} "
        "ORDER BY position"
    )
    return arrays.with_columns(
        rows.drop_columns("position"), id=named["id"], record=named["record"]
    )

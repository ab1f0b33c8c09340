"""Insert and delete documents together with their counts, within the caller's transaction."""

from collections.abc import Iterable

import numpy as np

from embedstore.counting.tables import apply_counts, recount
from embedstore.ingest.counted import Counted
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.progress import Advance
from embedstore.storage import documents
from embedstore.storage.connection import Connection
from embedstore.storage.documents import Selection


def insert_documents(
    connection: Connection, parts: Iterable[Counted], names: str, advance: Advance
) -> None:
    """`names` is SQL for the `id` and `record` of each `position` that is written."""
    for part in parts:
        word_ids = arrays.take(apply_counts(connection, part.counts), part.token_ids)
        first, last = arrays.to_numpy(part.rows["position"])[[0, -1]]
        named = connection.arrow(
            f"SELECT id, record FROM {names} WHERE position BETWEEN {first} AND {last} "
            "ORDER BY position"
        )
        rows = arrays.with_columns(
            part.rows.drop_columns("position"),
            id=named["id"],
            record=named["record"],
            token_count=np.diff(part.offsets),
            tokens=arrays.lists(part.offsets, arrays.to_arrow(word_ids)),
        )
        del part  # its pairs would be held while the rows are written and the next is made
        documents.insert(connection, rows)
        advance(len(rows))
        del rows, word_ids


def delete_documents(connection: Connection, selection: Selection, resources: Resources) -> None:
    for counts in recount(connection, selection.condition, resources):
        apply_counts(connection, -counts)
    documents.delete(connection, selection)

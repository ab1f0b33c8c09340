"""Insert and delete documents together with their counts, within the caller's transaction."""

from collections.abc import Iterable

import numpy as np

from embedstore.counting.postings import postings_of
from embedstore.counting.tables import apply_counts, recount
from embedstore.ingest.counted import Counted
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.progress import Advance
from embedstore.storage import documents, postings
from embedstore.storage.connection import Connection
from embedstore.storage.documents import Selection
from embedstore.text.tokens import Tokens


def insert_documents(
    connection: Connection, parts: Iterable[Counted], names: str, advance: Advance
) -> None:
    """`names` is SQL for the `id` and `record` of each `position` that is written."""
    for part in parts:
        word_ids = apply_counts(connection, part.counts)
        numbers = np.arange(len(part.rows), dtype=np.int32) + documents.extent(connection)[1]
        tokens = Tokens(part.counts.words, part.token_ids, part.offsets)
        postings.insert(connection, postings_of(tokens, part.counts.documents, word_ids, numbers))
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
            tokens=documents.token_column(arrays.take(word_ids, tokens.ids), tokens.offsets),
            number=numbers,
        )
        del part  # its pairs would be held while the rows are written and the next is made
        documents.insert(connection, rows)
        advance(len(rows))
        del rows, tokens


def delete_documents(connection: Connection, selection: Selection, resources: Resources) -> None:
    for counts in recount(connection, selection.condition, resources):
        apply_counts(connection, -counts)
    postings.delete(connection, selection)
    documents.delete(connection, selection)

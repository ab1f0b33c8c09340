"""Insert and delete documents together with their counts, within the caller's transaction."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from embedstore.counting.counts import Counts, count_in_parts
from embedstore.counting.tables import apply_counts
from embedstore.ingest.prepare import Step, Tokenized
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.progress import Advance
from embedstore.storage import metadata
from embedstore.storage.connection import Connection
from embedstore.storage.documents import DOCUMENT_TABLES, SELECTED, name_tokens, read_documents
from embedstore.storage.vector_sets import document_tables
from embedstore.text.tokens import Tokens

_MAX_RECENT_TOKENS = 2**18
_TOKENS_PER_ROW = 16
_BYTES_PER_TOKEN = 200


def insert_documents(connection: Connection, steps: Iterable[Step], advance: Advance) -> None:
    """Apply counts and store rows. The temporary table `plan` gives each position's id."""
    word_ids = np.empty(0, np.int32)
    for step in steps:
        if isinstance(step, Counts):
            word_ids = apply_counts(connection, step)
        else:
            _insert(connection, step, arrays.take(word_ids, step.tokens.ids))
            advance(len(step.rows))
        del step  # or it would be held while the next is made


def delete_selected(connection: Connection, resources: Resources) -> None:
    """Subtract and delete the documents in the temporary table `selected`."""
    for counts in recount(connection, SELECTED, resources):
        apply_counts(connection, -counts)
    removed = f"SELECT metadata, -1 AS documents FROM _store.all_documents WHERE {SELECTED}"
    metadata.record_change(connection, removed)
    for table in (*DOCUMENT_TABLES, *document_tables(connection)):
        connection.execute(f"DELETE FROM {table} WHERE {SELECTED}")
    _record_change(connection, connection.value("SELECT count(*) FROM selected"))


def recount(connection: Connection, condition: str, resources: Resources) -> Iterator[Counts]:
    """Counts that add up to those of the documents that meet a condition, from stored tokens."""
    settings = connection.info().settings
    for rows in read_documents(connection, "tokens", condition, tokens_at_once(resources)):
        tokens = Tokens(*name_tokens(connection, rows["tokens"]))
        yield from count_in_parts(tokens, settings, resources)


def tokens_at_once(resources: Resources) -> int:
    return min(resources.spare // _BYTES_PER_TOKEN, 2**26)


def fold_documents(connection: Connection) -> None:
    connection.execute("INSERT INTO _store.documents FROM _store.recent_documents")
    connection.clear("_store.recent_documents")


def _insert(connection: Connection, step: Tokenized, word_ids: np.ndarray) -> None:
    positions = arrays.to_numpy(step.rows["position"])
    names = connection.arrow(
        "SELECT id, record FROM plan WHERE action IN ('new', 'rewrite') "
        f"AND position BETWEEN {positions[0]} AND {positions[-1]} ORDER BY position"
    )
    columns = {name: step.rows[name] for name in step.rows.column_names if name != "position"}
    rows: pa.Table = arrays.table(
        **columns,
        id=names["id"],
        record=names["record"],
        token_count=step.tokens.lengths,
        tokens=arrays.lists(step.tokens.offsets, arrays.to_arrow(word_ids)),
    )
    recent = connection.value(
        f"SELECT coalesce(sum(token_count + {_TOKENS_PER_ROW}), 0) FROM _store.recent_documents"
    )
    small = recent + len(word_ids) + _TOKENS_PER_ROW * len(rows) <= _MAX_RECENT_TOKENS
    if recent and not small:
        fold_documents(connection)
    connection.insert("_store.recent_documents" if small else "_store.documents", rows)
    _record_change(connection, len(rows))


def _record_change(connection: Connection, documents: int) -> None:
    connection.execute(
        f"UPDATE _store.info SET documents_changed = documents_changed + {documents}"
    )

"""All that a method reads at once, if it is no function of one row."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.progress import Progress
from embedstore.refresh.methods.cells import Contexts, weighed
from embedstore.refresh.rows import RowReader, Rows
from embedstore.settings import CountSettings, RefreshSettings
from embedstore.settings.base import check_choice, check_range
from embedstore.storage import counts, documents
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.postings import Index
from embedstore.storage.statements import statement


@dataclass(frozen=True)
class Corpus:
    """The words that reach the minimum count, the most frequent first."""

    settings: CountSettings
    resources: Resources
    progress: Progress
    rows: Rows
    """Their cells are n(w,c) between all these words, unless `tokens` were asked for."""
    contexts: Contexts
    tokens: tuple[NDArray[np.int32], NDArray[np.int64]] | None = None
    """All tokens as positions among the words (-1 if too rare), and documents' n + 1 offsets."""


def kept_words(connection: Connection, min_count: int, min_documents: int = 1) -> pa.Table:
    changed, spread = "changed", "documents"
    if connection.format_version == 1:
        changed, spread = "0", "1"
        if min_documents > 1:
            listed = Index.of(connection).words
            spread = (
                f"(SELECT documents FROM {listed} AS listed WHERE listed.word = all_words.word)"
            )
    query = statement("refresh/words", changed=changed, documents=spread)
    return connection.arrow(query, {"min_count": min_count, "min_documents": min_documents})


def read_contexts(connection: Connection, words: pa.Table, smoothing: float = 1) -> Contexts:
    unit = connection.info().settings.weight_unit
    every = arrays.to_numpy(counts.words(connection, "context_total")[0])
    return Contexts.of(arrays.to_numpy(words["context_total"]) / unit, every / unit, smoothing)


def read_corpus(
    database: Database, connection: Connection, words: pa.Table, tokens: bool
) -> Corpus:
    settings, ids = connection.info().settings, arrays.to_numpy(words["word_id"])
    shared = settings, database.resources, database.progress
    if tokens:
        positions = np.full(connection.info().next_word_id, -1, np.int32)
        positions[ids] = np.arange(len(ids))
        stored, offsets = documents.token_ids(documents.tokens_by_content(connection))
        numbered = positions[stored], offsets
        return Corpus(
            *shared, Rows.of(words, None, settings), read_contexts(connection, words), numbered
        )
    with closing(RowReader(words, ids, len(ids), settings, database)) as reader:
        reader.read_all(connection)
        return Corpus(*shared, reader.leading_block(), read_contexts(connection, words))


def read_matrix(database: Database, values: str, min_count: int) -> tuple[Any, list[str]]:
    check_choice("values", values, ("pmi", "weight"))
    check_range("min_count", min_count, 1)
    with database.read() as connection:
        words = kept_words(connection, int(min_count))
        if not len(words):
            return csr_array((0, 0)), []
        corpus = read_corpus(database, connection, words, tokens=False)
    rows = corpus.rows
    if values == "pmi":
        rows = weighed(rows, corpus.contexts, RefreshSettings(method="pmi"), database.resources)
    return rows.cells, rows.words

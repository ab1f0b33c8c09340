"""Read from a store what a method needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.numeric.sparse import Cells, general_matrix, symmetric_matrix
from embedstore.progress import Progress
from embedstore.refresh.interface import Corpus, Need
from embedstore.settings.base import check_choice, check_range
from embedstore.storage import counts, documents
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.statements import statement

_CELLS_AT_ONCE = 2**18


def read_corpus(
    connection: Connection, min_count: int, need: Need, resources: Resources, progress: Progress
) -> Corpus:
    settings = connection.info().settings
    table = connection.temporary("refresh/words", {"min_count": min_count})
    kept = connection.arrow(f"FROM {table}")
    total = counts.words(connection, "coalesce(sum(word_total), 0)::DOUBLE")[0][0].as_py()
    rare = counts.words(connection, "context_total", f"count < {min_count:d} ORDER BY ALL")[0]
    matrix = tokens = None
    if need == "tokens":
        tokens = _read_tokens(connection, arrays.to_numpy(kept["word_id"]))
    elif len(kept):
        cells = _read_cells(connection, table, need == "pmi", total)
        if settings.symmetric:
            matrix = symmetric_matrix(cells, len(kept), resources)
        else:
            matrix = general_matrix(cells, len(kept))
    return Corpus(
        settings,
        resources,
        progress,
        kept["word"].to_pylist(),
        arrays.to_numpy(kept["count"]),
        arrays.to_numpy(kept["word_total"]) / settings.weight_unit,
        arrays.to_numpy(kept["context_total"]) / settings.weight_unit,
        arrays.to_numpy(rare) / settings.weight_unit,
        total / settings.weight_unit,
        matrix,
        tokens,
    )


def read_matrix(database: Database, values: Any, min_count: int) -> tuple[Any, list[str]]:
    check_choice("values", values, ("pmi", "weight"))
    check_range("min_count", min_count, 1)
    with database.read() as connection:
        corpus = read_corpus(
            connection, int(min_count), values, database.resources, database.progress
        )
    return corpus.matrix if corpus.words else csr_array((0, 0)), corpus.words


def _read_cells(connection: Connection, kept: str, as_pmi: bool, total: float) -> list[Cells]:
    pairs, unit = counts.current_pairs(connection), connection.info().settings.weight_unit
    query = statement(
        "refresh/cells", pairs=pairs, kept=kept, as_pmi=as_pmi, total=total, weight_unit=unit
    )
    connection.execute("SET preserve_insertion_order = false")
    table = connection.arrow(query)
    connection.execute("RESET preserve_insertion_order")
    return [
        tuple(arrays.frozen(arrays.to_numpy(column)) for column in batch.columns)  # type: ignore[misc]
        for batch in table.to_batches(_CELLS_AT_ONCE)
    ]


def _read_tokens(
    connection: Connection, word_ids: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    positions = np.full(connection.info().next_word_id, -1, np.int32)
    positions[word_ids] = np.arange(len(word_ids))
    stored, offsets = arrays.flattened(documents.tokens_by_content(connection))
    return positions[arrays.to_numpy(stored)], offsets

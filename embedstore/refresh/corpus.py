"""Read from a store what a method needs."""

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.numeric.sparse import Cells, general_matrix, symmetric_matrix
from embedstore.progress import Progress
from embedstore.refresh.interface import Corpus, Need
from embedstore.storage.connection import Connection
from embedstore.storage.statements import statement

_CELLS_AT_ONCE = 2**18


def read_corpus(
    connection: Connection, min_count: int, need: Need, resources: Resources, progress: Progress
) -> Corpus:
    settings = connection.info().settings
    connection.run("refresh/words", {"min_count": min_count})
    kept = connection.arrow("FROM kept")
    total = connection.value("SELECT coalesce(sum(word_total), 0)::DOUBLE FROM _store.all_words")
    query = "SELECT context_total FROM _store.all_words WHERE count < ? ORDER BY ALL"
    rare = connection.arrow(query, [min_count])[0]
    matrix = tokens = None
    if need == "tokens":
        tokens = _read_tokens(connection, arrays.to_numpy(kept["word_id"]))
    elif len(kept):
        value = f"pairs.weight / {settings.scale}"
        if need == "pmi":
            totals = f"words.word_total, contexts.context_total, {total!r}::DOUBLE"
            value = f"_store.pmi_of(pairs.weight, {totals})"
        cells = _read_cells(connection, value)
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
        arrays.to_numpy(kept["word_total"]) / settings.scale,
        arrays.to_numpy(kept["context_total"]) / settings.scale,
        arrays.to_numpy(rare) / settings.scale,
        total / settings.scale,
        matrix,
        tokens,
    )


def _read_cells(connection: Connection, value: str) -> list[Cells]:
    changed = connection.value("SELECT count(*) FROM _store.recent_pairs")
    pairs = statement("refresh/current_pairs") if changed else "_store.pairs"
    connection.execute("SET preserve_insertion_order = false")
    table = connection.arrow(statement("refresh/cells", value=value, pairs=pairs))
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
    query = "SELECT tokens FROM _store.all_documents WHERE token_count > 0 ORDER BY digest"
    stored, offsets = arrays.flattened(connection.arrow(query)[0])
    return positions[arrays.to_numpy(stored)], offsets

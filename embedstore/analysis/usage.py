"""A set's vectors as the corpus alone gives them, for analyses that a prior must not sway."""

from weakref import WeakKeyDictionary

import numpy as np

from embedstore.numeric import arrays
from embedstore.query.vectors import Vectors
from embedstore.refresh.axes import axes_of
from embedstore.refresh.infer import project_words
from embedstore.storage import counts
from embedstore.storage.connection import Connection
from embedstore.storage.vector_sets import require_set, set_name
from embedstore.store import Store

_unblended: WeakKeyDictionary[Vectors, Vectors] = WeakKeyDictionary()


def corpus_vectors(store: Store, vectors: str | None = None) -> Vectors:
    """The set's own vectors, or if it has a prior, those that it would have without."""
    with store.database.read() as connection:
        return corpus_vectors_at(store, connection, set_name(vectors))


def corpus_vectors_at(store: Store, connection: Connection, name: str) -> Vectors:
    database, known = store.database, store.cache.vectors_at(connection, name)
    chosen = require_set(connection, name, database.name)
    if chosen.settings.prior is None:
        return known
    if known not in _unblended:
        axes = axes_of(connection, chosen, database.resources).without_prior()
        words = counts.words(connection, "word_id, word, count, word_total")
        rows = arrays.positions(words["word"].to_pylist(), known.words)
        matrix = np.zeros_like(known.matrix)
        if (rows >= 0).any():
            with database.resources.blas(1):
                listed = words.filter(arrays.to_arrow(rows >= 0))
                matrix[rows[rows >= 0]] = project_words(database, connection, axes, listed)
        _unblended[known] = Vectors(
            known.words, matrix, known.counts, known.settings, database.resources
        )
    return _unblended[known]

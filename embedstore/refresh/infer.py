"""Vectors for words that have none in the table: from their contexts and from their spelling."""

from dataclasses import dataclass

import numpy as np

from embedstore.errors import UnknownWordError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.refresh import subwords
from embedstore.refresh.interface import Fit
from embedstore.refresh.saved import load_fit
from embedstore.refresh.soft_pmi import soften
from embedstore.settings.refreshing import DEFAULT_SUBWORDS
from embedstore.storage.database import Database
from embedstore.storage.lookup import look_up
from embedstore.storage.vector_sets import require_set
from embedstore.text.values import as_text


@dataclass(frozen=True)
class Inferred:
    word: str
    vector: Floats
    source: str
    """`contexts`, `spelling`, `contexts and spelling`, or `table` if it was not inferred at all."""


def context_vectors(fit: Fit) -> Floats:
    """A row for each leading word. Weighted by a word's softened PMI, they add up to its vector.

    That is the SVD's own projection for `soft-pmi`, and an approximation for other methods.
    """
    if (turn := fit.constants.get("basis_to_vectors")) is not None:
        return fit.word_state["basis"][:, : len(turn)].astype(np.float32) @ turn  # type: ignore[no-any-return]
    units = arrays.unit_rows(fit.vectors)
    return units - units.mean(axis=0)  # type: ignore[no-any-return]


def infer(database: Database, name: str, asked: object) -> Inferred:
    """The vector has length 1."""
    with database.read() as connection:
        word, items = look_up(connection, as_text(asked)).word, connection.info().settings.items
        settings, fit = (
            require_set(connection, name, database.name).settings,
            load_fit(connection, name),
        )
        query = "SELECT context, pmi FROM pmi WHERE word = ? ORDER BY context"
        row = connection.arrow(query, [word])
    contexts = context_vectors(fit)
    places = arrays.positions(row["context"].to_pylist(), fit.words[: len(contexts)])
    values = soften(arrays.to_numpy(row["pmi"]))[places >= 0]
    parts = {"contexts": arrays.unit_rows(values @ contexts[places[places >= 0]])}
    weight = settings.subword_weight(items)
    if weight or not (items or parts["contexts"].any()):
        units = arrays.unit_rows(fit.vectors)
        spelled = subwords.from_spelling([word], fit.words, units)[0]
        parts["spelling"] = spelled * (weight or DEFAULT_SUBWORDS)
        if spelled.any() and not parts["contexts"].any():
            parts["spelling"] += units.mean(axis=0)
    parts = {source: part for source, part in parts.items() if part.any()}
    if not parts:
        raise UnknownWordError(
            f'Cannot infer a vector for "{word}": it has no known contexts, and its spelling is '
            "like no other word's."
        )
    vector = arrays.unit_rows(np.sum(list(parts.values()), axis=0)).astype(np.float32)
    return Inferred(word, vector, " and ".join(parts))

"""Vectors for words that have none in the table: from their contexts and from their spelling."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from embedstore.errors import UnknownWordError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.refresh.axes import axes_of
from embedstore.refresh.project import project
from embedstore.refresh.rows import RowReader
from embedstore.refresh.spelling import by_spelling, fit_spelling
from embedstore.settings.refreshing import DEFAULT_SUBWORDS
from embedstore.storage import counts
from embedstore.storage.database import Database
from embedstore.storage.lookup import look_up
from embedstore.storage.vector_sets import require_set
from embedstore.storage.vector_tables import read_vectors
from embedstore.text.values import as_text


@dataclass(frozen=True)
class Inferred:
    word: str
    vector: Floats
    source: str
    """`contexts`, `spelling`, `contexts and spelling`, or `table` if it was not inferred at all."""


def infer(database: Database, name: str, asked: object) -> Inferred:
    """The vector that a refresh would give the word now, at length 1."""
    resources = database.resources
    with database.read() as connection:
        found, counting = look_up(connection, as_text(asked)), connection.info().settings
        axes = axes_of(connection, require_set(connection, name, database.name), resources)
        words = counts.words(
            connection, "word_id, word, count, word_total", f"word_id = {found.word_id}"
        )
        ids = counts.word_ids(connection, arrays.strings(axes.words))
        with closing(RowReader(words, ids, 0, counting, database)) as reader:
            reader.read_few(connection)
            vectors = [project(axes, rows, resources)[0] for rows in reader.other_blocks()]
        if vectors and vectors[0].any():
            is_spelled = axes.spelling is not None and axes.spelling.knows_part_of(found.word)
            source = "contexts and spelling" if is_spelled else "contexts"
            return Inferred(found.word, arrays.unit_rows(vectors[0]), source)
        if axes.spelling is None and not counting.items:
            known = read_vectors(connection, name, axes.settings.basis_words)
            spelling = fit_spelling(
                DEFAULT_SUBWORDS, known.words, arrays.unit_rows(known.matrix), resources
            )
            axes = replace(axes, spelling=spelling, rotation=None)
    if axes.spelling is None or not axes.spelling.knows_part_of(found.word):
        raise UnknownWordError(
            f'Cannot infer a vector for "{found.word}": it has no known contexts, and its spelling '
            "is like no other word's."
        )
    no_usage = np.zeros((1, len(axes.scales)), np.float32)
    vector = (
        axes.spelling.mean
        + by_spelling(axes.spelling, [found.word], np.zeros(1), no_usage, resources)[0]
    )
    if axes.rotation is not None:
        vector = vector @ axes.rotation
    return Inferred(found.word, arrays.unit_rows(vector), "spelling")

"""Vectors for words that have none in the table: from their contexts, spelling and prior."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from embedstore.errors import UnknownWordError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.refresh.axes import Axes, axes_of
from embedstore.refresh.prior.taking import find_prior, read_prior
from embedstore.refresh.project import finished, project
from embedstore.refresh.rows import RowReader
from embedstore.refresh.spelling import by_spelling, fit_spelling
from embedstore.settings.refreshing import DEFAULT_SUBWORDS
from embedstore.storage import counts
from embedstore.storage.connection import Connection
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
    """Any of `contexts`, `spelling` and `prior`, joined by `and`; or `table` if it has its own."""


def infer(database: Database, name: str, asked: object) -> Inferred:
    """The vector that a refresh would give the word now, at length 1."""
    resources = database.resources
    with database.read() as connection:
        found, counting = look_up(connection, as_text(asked)), connection.info().settings
        axes = axes_of(connection, require_set(connection, name, database.name), resources)
        own = _by_contexts(database, connection, axes, found.word_id)
        prior = None
        if axes.blend and axes.settings.prior:
            prior = find_prior(database, connection, name, axes.settings.prior, is_named=False)
        take_prior = read_prior(connection, prior, arrays.table(word=arrays.strings([found.word])))
        sources = ["contexts"] if own.any() else []
        if not (sources or axes.spelling or counting.items or prior):
            known = read_vectors(connection, name, axes.settings.basis_words)
            spelling = fit_spelling(
                DEFAULT_SUBWORDS, known.words, arrays.unit_rows(known.matrix), resources
            )
            axes = replace(axes, spelling=spelling, rotation=None)
    if axes.spelling and axes.spelling.knows_part_of(found.word):
        if not sources:
            spelled = by_spelling(axes.spelling, [found.word], np.zeros(1), own, resources)
            own = axes.spelling.mean + spelled
        sources.append("spelling")
    theirs = None
    if pretrained := take_prior():
        theirs = pretrained.of([found.word])
        if theirs.any():
            sources.append("prior")
        for notice in pretrained.notices:
            database.progress.notice(notice)
    vector = finished(axes, own, np.array([found.count]), theirs, resources)[0]
    if not vector.any():
        raise UnknownWordError(
            f'Cannot infer a vector for "{found.word}": it has no known contexts, and its spelling '
            "is like no other word's."
        )
    return Inferred(found.word, arrays.unit_rows(vector), " and ".join(sources))


def _by_contexts(database: Database, connection: Connection, axes: Axes, word_id: int) -> Floats:
    """One row, before the blend and the rotation."""
    words = counts.words(connection, "word_id, word, count, word_total", f"word_id = {word_id}")
    unblended = replace(axes, blend=None, rotation=None)
    return (
        project_words(database, connection, unblended, words)
        if len(words)
        else np.zeros((1, len(axes.scales)), np.float32)
    )


def project_words(
    database: Database, connection: Connection, axes: Axes, words: pa.Table
) -> Floats:
    """From their rows as they are now. There must be some."""
    ids = counts.word_ids(connection, arrays.strings(axes.words))
    with closing(RowReader(words, ids, 0, connection.info().settings, database)) as reader:
        reader.read_few(connection)
        blocks = [project(axes, rows, database.resources) for rows in reader.other_blocks()]
    return np.concatenate(blocks)

"""A refresh's steps: read under a short lock, compute under none, save in one transaction."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from embedstore.counting.tables import settle
from embedstore.errors import NoVectorsError
from embedstore.numeric import arrays
from embedstore.refresh import alignment, saved
from embedstore.refresh.corpus import read_corpus
from embedstore.refresh.interface import Corpus, Fit
from embedstore.refresh.memory import require_memory
from embedstore.refresh.methods import METHODS
from embedstore.refresh.svd import too_small
from embedstore.settings import RefreshSettings
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.vector_sets import (
    VectorSet,
    document_table,
    require_free_tables,
    vector_sets,
)
from embedstore.storage.vector_tables import read_vectors, write_document_vectors

_FOLD_SHARE = 0.25


class Job:
    def __init__(
        self, database: Database, name: str, settings: RefreshSettings, reset_axes: bool
    ) -> None:
        self._database, self._name, self._settings = database, name, settings
        self._reset_axes = reset_axes
        self._method = METHODS[settings.method]
        self._moves: list[alignment.Move] = []
        self.warm = False

    def read(self) -> None:
        database, settings = self._database, self._settings
        with database.progress.task("Reading counts"), database.read() as connection:
            self._started = datetime.now(UTC).replace(tzinfo=None)
            self._info, self._old = connection.info(), vector_sets(connection).get(self._name)
            self._documents, self._tokens = connection.run("storage/documents/size").fetchall()[0]
            if not (self._documents or connection.value("FROM unigrams LIMIT 1")):
                raise NoVectorsError(f"{database.name} is empty. Add documents first, with add.")
            require_free_tables(connection, self._name, self._old, settings)
            require_memory(connection, settings, database.resources)
            self._corpus = read_corpus(
                connection,
                settings.min_count,
                self._method.needs,
                database.resources,
                database.progress,
            )
            if not (self._corpus.words and self._corpus.total):
                raise NoVectorsError(_why_no_words(self._corpus, settings))
            self._previous = None
            if self._old and self._old.settings.method == settings.method and not self._reset_axes:
                self._previous = saved.load_fit(connection, self._name)

    def compute(self) -> Fit:
        previous, settings = self._previous, self._settings
        with self._database.resources.blas(1):
            fit = alignment.without_zeros(self._method.fit(self._corpus, settings, previous))
            self._corpus = replace(self._corpus, matrix=None, tokens=None)
            if not fit.words:
                raise too_small(settings)
            if (dim := fit.vectors.shape[1]) < settings.dim:
                limit = (
                    "--basis-words allows" if dim == settings.basis_words else "The corpus carries"
                )
                fit = _noted(fit, f"{limit} only {dim} of the {settings.dim} dimensions asked for.")
            with self._database.progress.task("Aligning"):
                return self._oriented(fit)

    def save(self, fit: Fit) -> str | None:
        """None once saved. Otherwise, what happened meanwhile that these vectors must not undo."""
        database, name, info = self._database, self._name, self._info
        self._previous = None
        record: dict[str, Any] = {
            "name": name,
            "settings": self._settings.to_json(),
            "started_at": self._started,
            "revision": info.revision,
            "documents_changed": info.documents_changed,
            "tokens_changed": info.tokens_changed,
            "documents": self._documents,
            "tokens": self._tokens,
            "dim": fit.vectors.shape[1],
            "singular_values": fit.singular_values.tolist(),
        }
        with database.progress.task("Saving"), database.write() as connection:
            latest = vector_sets(connection).get(name)
            ours = info.revision, self._started
            if latest and latest != self._old and (latest.revision, latest.started_at) > ours:
                return "A newer refresh finished first. Its vectors stay."
            if self._old and not latest:
                return "The set was dropped meanwhile, and stays so."
            require_free_tables(connection, name, latest, self._settings)
            moves = self._moves
            if connection.info().revision != info.revision:
                fit, moves = _without_removed_words(connection, fit, moves)
            if not fit.words:
                return "All its words were removed meanwhile. Refresh again."
            counts = self._corpus.counts[arrays.positions(fit.words, self._corpus.words)]
            saved.save_fit(connection, name, fit, counts, moves)
            connection.run("storage/vector_sets/record", record)
            self._save_documents(connection, latest)
            settle(connection, database.resources, _FOLD_SHARE)
        return None

    def _oriented(self, fit: Fit) -> Fit:
        previous, dim = self._previous, fit.vectors.shape[1]
        if self._old is None or self._reset_axes:
            return alignment.with_fixed_signs(fit)
        cause = "method" if previous is None else "dimension"
        old_dim = 0 if previous is None else previous.vectors.shape[1]
        if previous and (
            old_dim == dim or (old_dim < dim and self._old.settings.dim == self._settings.dim)
        ):
            if old_dim < dim:  # the corpus has grown to carry more
                fit = _noted(fit, f"The dimension changed from {old_dim}. Its first axes stay.")
                previous = replace(
                    previous, vectors=np.pad(previous.vectors, ((0, 0), (0, dim - old_dim)))
                )
            if turned := alignment.aligned(fit, previous, self._database.resources):
                self._moves = alignment.moves(turned, previous, self._database.resources)
                self.warm = "basis" in previous.word_state
                return turned
            cause = "vocabulary"
        notice = f"The axes are new, as the {cause} changed. Retrain what used the old ones."
        return alignment.with_fixed_signs(_noted(fit, notice))

    def _save_documents(self, connection: Connection, old: VectorSet | None) -> None:
        if self._settings.documents:
            vectors = read_vectors(connection, self._name)
            write_document_vectors(connection, self._name, vectors, self._database.resources)
        elif old and old.settings.documents:
            connection.execute(f"DROP TABLE IF EXISTS {document_table(self._name)}")


def _why_no_words(corpus: Corpus, settings: RefreshSettings) -> str:
    if corpus.total:
        return (
            f"No word reaches the minimum count of {settings.min_count}. "
            "Add more text, or lower --min-count."
        )
    return (
        "No document has two tokens, so no word has a context. "
        "To see how text is cut up, use add --dry-run."
    )


def _without_removed_words(
    connection: Connection, fit: Fit, moves: list[alignment.Move]
) -> tuple[Fit, list[alignment.Move]]:
    """A word that was erased while the vectors were computed must not come back with them."""
    present = set(connection.arrow("SELECT word FROM unigrams")[0].to_pylist())
    fit = alignment.keeping(fit, np.array([word in present for word in fit.words]))
    return fit, [move for move in moves if present >= {move.word, *move.gained, *move.lost}]


def _noted(fit: Fit, notice: str) -> Fit:
    return replace(fit, notices=(*fit.notices, notice))

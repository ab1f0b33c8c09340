"""A refresh: read under a short lock, compute under none, and save in one transaction."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Unpack

from embedstore.database.connection import Connection, Info
from embedstore.database.file import Database
from embedstore.database.sets import VectorSet, require_free_tables, vector_sets
from embedstore.errors import NoVectorsError
from embedstore.refresh.memory import require_memory
from embedstore.settings import RefreshSettings
from embedstore.settings.refreshing import RefreshOptions

_FOLD_SHARE = 0.25


@dataclass(frozen=True)
class RefreshReport:
    vectors: str
    """The set's name."""
    outcome: str
    """`cold`, `warm`, `unchanged`, or `superseded` if a newer refresh finished first."""
    words: int
    dim: int
    method: str
    seconds: float
    notices: tuple[str, ...] = ()


def refresh(
    database: Database, name: str, reset_axes: bool, **options: Unpack[RefreshOptions]
) -> RefreshReport:
    clock, resources, progress = time.perf_counter(), database.resources, database.progress
    with database.read() as connection:
        info, old, settings = _state(connection, name, options)
        if old and (old.revision, old.settings) == (info.revision, settings) and not reset_axes:
            query = "SELECT words, dim FROM refreshes WHERE vectors = ? ORDER BY refreshed_at DESC"
            words, dim = connection.execute(query, [name]).fetchone() or (0, 0)
            return RefreshReport(name, "unchanged", words, dim, settings.method, 0.0)

    # These take most of a second to import, which is spent without the lock.
    from embedstore import arrays
    from embedstore.counting.tables import settle
    from embedstore.refresh import alignment, saved
    from embedstore.refresh.corpus import read_corpus
    from embedstore.refresh.methods import METHODS

    with progress.task("Reading counts"), database.read() as connection:
        started = datetime.now(UTC).replace(tzinfo=None)
        info, old, settings = _state(connection, name, options)
        require_free_tables(connection, name, old, settings)
        require_memory(connection, settings, resources)
        documents, tokens = connection.run("refresh/corpus_size").fetchall()[0]
        method = METHODS[settings.method]
        corpus = read_corpus(connection, settings.min_count, method.needs, resources, progress)
        _require_words(corpus.words if corpus.total else [], settings, documents, database.name)
        previous = saved.load_fit(connection, name) if old else None
    same_method = old is not None and old.settings.method == settings.method
    start = previous if same_method and not reset_axes else None
    with resources.blas(1):
        fit = alignment.without_zeros(method.fit(corpus, settings, start))
        counts = corpus.counts[arrays.positions(fit.words, corpus.words)]
        corpus = replace(corpus, matrix=None, tokens=None)
        _require_words(fit.words, settings, documents, database.name)
        dim, notices, moves = fit.vectors.shape[1], list(fit.notices), []
        if dim < settings.dim:
            notices.append(
                f"The corpus carries only {dim} of the {settings.dim} dimensions asked for."
            )
        with progress.task("Aligning"):
            comparable = start is not None and start.vectors.shape[1] == dim
            turned = alignment.aligned(fit, start, resources) if start and comparable else None
            if start and turned:
                moves = alignment.moves(turned, start, resources)
            elif previous and not reset_axes:
                cause = (
                    "dimension"
                    if same_method and not comparable
                    else "vocabulary"
                    if same_method
                    else "method"
                )
                notices.append(
                    f"The axes are new, as the {cause} changed. Retrain what used the old ones."
                )
            fit = turned or alignment.with_fixed_signs(fit)
    outcome = "warm" if start and comparable and "basis" in start.word_state else "cold"
    with progress.task("Saving"), database.write() as connection:
        latest = vector_sets(connection).get(name)
        if (
            latest
            and latest != old
            and (latest.revision, latest.started_at) > (info.revision, started)
        ):
            outcome, notices = "superseded", ["A newer refresh finished first. Its vectors stay."]
        else:
            require_free_tables(connection, name, latest, settings)
            saved.save_fit(connection, name, fit, counts, moves)
            record = {"name": name, "settings": settings.to_json(), "started_at": started}
            record |= {"documents": documents, "tokens": tokens, "dim": dim}
            record |= {"singular_values": fit.singular_values.tolist(), **_marks(info)}
            connection.run("refresh/record", record)
            _save_documents(connection, name, settings, latest, database)
            settle(connection, resources, _FOLD_SHARE)
    seconds = time.perf_counter() - clock
    return RefreshReport(name, outcome, len(fit.words), dim, settings.method, seconds, (*notices,))


def _state(
    connection: Connection, name: str, options: RefreshOptions
) -> tuple[Info, VectorSet | None, RefreshSettings]:
    old = vector_sets(connection).get(name)
    return connection.info(), old, (old.settings if old else RefreshSettings()).changed(**options)


def _marks(info: Info) -> dict[str, int]:
    return {
        name: getattr(info, name) for name in ("revision", "documents_changed", "tokens_changed")
    }


def _require_words(words: list[str], settings: RefreshSettings, documents: int, name: str) -> None:
    if not documents:
        raise NoVectorsError(f"{name} is empty. Add documents first: embedstore add {name} FILE")
    if not words:
        raise NoVectorsError(
            f"No word occurs {settings.min_count} times or more next to others. Add more text, or "
            "lower --min-count."
        )


def _save_documents(
    connection: Connection,
    name: str,
    settings: RefreshSettings,
    old: VectorSet | None,
    database: Database,
) -> None:
    from embedstore.database.sets import document_table
    from embedstore.database.vectors import read_vectors, write_document_vectors

    if settings.documents:
        write_document_vectors(connection, name, read_vectors(connection, name), database.resources)
    elif old and old.settings.documents:
        connection.execute(f"DROP TABLE IF EXISTS {document_table(name)}")

"""A refresh. It finds out whether there is anything to do before it imports the numerical code."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from embedstore.errors import NoVectorsError
from embedstore.settings import RefreshSettings
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.vector_sets import (
    VectorSet,
    axes_state,
    is_intact,
    require_free_tables,
    vector_sets,
)

if TYPE_CHECKING:
    from embedstore.refresh.prior.taking import Prior


@dataclass(frozen=True)
class RefreshReport:
    vectors: str
    """The set's name."""
    outcome: str
    """`full`, `incremental`, `unchanged`, or `superseded` if a change meanwhile left it unsaved."""
    words: int
    dim: int
    method: str
    seconds: float
    notices: tuple[str, ...] = ()
    reason: str = ""
    """Why the axes were solved, or why they stayed."""
    written: int = 0
    """How many of the `words` got a new vector."""


def refresh(
    database: Database,
    name: str,
    full: bool = False,
    reset_axes: bool = False,
    scheduler: str | None = None,
    **options: Any,
) -> RefreshReport:
    clock = time.perf_counter()
    given = RefreshSettings().changed(prior=options.get("prior")).prior
    if given:
        from embedstore.refresh.prior.sources import locate

        options["prior"] = locate(given, database)
    with ExitStack() as stack:
        with database.progress.task("Reading counts"), database.read() as connection:
            started, info = datetime.now(UTC).replace(tzinfo=None), connection.info()
            old = vector_sets(connection).get(name)
            settings = (old.settings if old else RefreshSettings()).changed(**options)
            prior = _prior(database, connection, name, settings, bool(given))
            reason = _forced(connection, old, full or reset_axes)
            if prior and prior.stored is None:
                reason = reason or "the prior is new or has changed"
            if old and not reason and (old.revision, old.settings) == (info.revision, settings):
                sizes, notices = (old.words, old.dim), prior.notices() if prior else ()
                return RefreshReport(name, "unchanged", *sizes, settings.method, 0.0, notices)

            from embedstore.refresh import compute, save
            from embedstore.refresh.axes import load_axes
            from embedstore.refresh.stale import find_stale, why_full
            from embedstore.storage import counts

            [size] = connection.records("storage/documents/size")
            if not (size["documents"] or counts.tokens(connection)):
                raise NoVectorsError(f"{database.name} is empty. Add documents first, with add.")
            require_free_tables(connection, name, old, settings)
            axes, stale = axes_state(connection, name), None
            if old and not reason:
                reason = why_full(connection, old, axes, settings)
            if old and axes and not reason:
                stale = find_stale(connection, old, axes)
                reason = "little has changed" if stale else "the new text does not fit the axes"
            if axes and stale:
                saved_axes = load_axes(connection, name, axes, settings)
                work = compute.read_for_update(
                    database, connection, stack, saved_axes, stale, prior
                )
            else:
                aligned_to = None if reset_axes else old
                work = compute.read_for_solve(
                    database, connection, stack, settings, aligned_to, prior, scheduler
                )
            corpus = size["documents"], counts.tokens(connection), counts.sizes(connection)
            record = save.Record(name, settings, old, info, started, *corpus)
        with database.resources.blas(1):
            computed = work()
        saved = save.save(database, record, computed, stale)
    if saved is None:  # its stale words were those of vectors that another has since replaced
        return refresh(database, name, scheduler=scheduler, **options)
    outcome = "incremental" if stale else "full"
    return RefreshReport(
        name,
        outcome if saved.words else "superseded",
        saved.words,
        computed.dim,
        settings.method,
        time.perf_counter() - clock,
        saved.notices,
        reason or "",
        saved.written,
    )


def _prior(
    database: Database, connection: Connection, name: str, settings: RefreshSettings, is_named: bool
) -> Prior | None:
    if settings.prior is None:
        return None
    from embedstore.refresh.prior.taking import find_prior

    return find_prior(database, connection, name, settings.prior, is_named)


def _forced(connection: Connection, old: VectorSet | None, is_asked: bool) -> str | None:
    if old is None:
        return "it is the first refresh"
    if is_asked:
        return "that was asked for"
    return None if is_intact(connection, old) else "the table of vectors was edited"

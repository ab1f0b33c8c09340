"""A refresh. It finds out whether there is anything to do before it imports the numerical code."""

import time
from dataclasses import dataclass
from typing import Any

from embedstore.settings import RefreshSettings
from embedstore.storage.database import Database
from embedstore.storage.vector_sets import vector_sets, vector_table


@dataclass(frozen=True)
class RefreshReport:
    vectors: str
    """The set's name."""
    outcome: str
    """`cold`, `warm`, `unchanged`, or `superseded` if a change meanwhile left nothing to save."""
    words: int
    dim: int
    method: str
    seconds: float
    notices: tuple[str, ...] = ()


def refresh(database: Database, name: str, reset_axes: bool, **options: Any) -> RefreshReport:
    clock = time.perf_counter()
    with database.read() as connection:
        old = vector_sets(connection).get(name)
        settings = (old.settings if old else RefreshSettings()).changed(**options)
        current = old and (old.revision, old.settings) == (connection.info().revision, settings)
        if current and not reset_axes:
            query = "SELECT words, dim FROM refreshes WHERE vectors = ? ORDER BY refreshed_at DESC"
            words, dim = connection.execute(query, [name]).fetchone() or (0, 0)
            if words == connection.value(f"SELECT count(*) FROM {vector_table(name)}"):
                return RefreshReport(name, "unchanged", words, dim, settings.method, 0.0)

    from embedstore.refresh.job import Job

    job = Job(database, name, settings, reset_axes)
    job.read()
    fit = job.compute()
    outcome, notices = "warm" if job.warm else "cold", fit.notices
    if reason := job.save(fit):
        outcome, notices = "superseded", (reason,)
    seconds, dim = time.perf_counter() - clock, fit.vectors.shape[1]
    return RefreshReport(name, outcome, len(fit.words), dim, settings.method, seconds, notices)

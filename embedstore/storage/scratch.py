"""SQL over Arrow tables in memory, away from any store."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb

from embedstore.numeric.resources import Resources
from embedstore.storage.connection import SAFE_CONFIG, Connection, translated_errors
from embedstore.storage.statements import literal
from embedstore.storage.workspace import workspace


@contextmanager
def in_memory() -> Iterator[Connection]:
    """A connection to a new, empty database."""
    with translated_errors(), closing(duckdb.connect(config=SAFE_CONFIG)) as raw:
        yield Connection(raw)


@contextmanager
def spilling(store: Path, resources: Resources) -> Iterator[Connection]:
    """The same within the memory limit. What does not fit goes beside the store."""
    with workspace(store) as folder, in_memory() as connection:
        connection.limit(resources)
        connection.execute(f"SET temp_directory = {literal(str(folder))}")
        yield connection


def select(query: str, batch: Any, macros: str = "") -> Any:
    """Run a query over the Arrow table `batch` on this thread. `macros` are SQL that it needs."""
    with translated_errors(), closing(_shared_database(macros).cursor()) as cursor:
        cursor.register("batch", batch)
        return Connection(cursor).arrow(query)


@lru_cache(maxsize=8)
def _shared_database(macros: str) -> duckdb.DuckDBPyConnection:
    # With no threads of its own it survives a fork. Callers bring their threads.
    database = duckdb.connect(config={**SAFE_CONFIG, "threads": 1, "temp_directory": ""})
    database.execute(f"CREATE SCHEMA _store; {macros}")
    return database

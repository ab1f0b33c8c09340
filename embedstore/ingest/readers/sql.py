"""The rows of a SQL query over another DuckDB file, or over data files."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import duckdb
import pyarrow as pa

from embedstore.errors import InputError, QueryError, UsageError
from embedstore.ingest.input import Coverage, Source
from embedstore.ingest.readers.paths import relative_source
from embedstore.ingest.readers.python import read_stream
from embedstore.ingest.readers.records import Columns
from embedstore.storage import instances
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.scratch import spilling
from embedstore.storage.statements import identifier

_ROWS_AT_ONCE = 2**13
"""More rows take fewer calls, and more memory where texts are long."""


def read_sql(
    query: str, path: str | os.PathLike[str] | None, store: Database
) -> Iterator[Columns | Coverage]:
    """The same query over the same file is the same source, so running it again adds nothing."""
    digest = hashlib.sha256(" ".join(query.split()).encode()).hexdigest()[:8]
    place = "" if path is None else relative_source(Path(path).resolve(), store.path) + " "
    source = Source.unnamed(f"<sql {place}{digest}>", "content")
    yield Coverage(origins=(source.origin,), formats=("a query",))
    with store.errors(), ExitStack() as stack:
        connection = _connect(stack, path, store)
        if [each.type for each in connection.raw.extract_statements(query)] != [
            duckdb.StatementType.SELECT
        ]:
            raise UsageError("--sql takes one SELECT statement.")
        try:
            rows = _unquoted(connection.raw.sql(query)).to_arrow_reader(_ROWS_AT_ONCE)
            yield from read_stream(rows, source)
        except (pa.ArrowException, OSError) as error:
            raise QueryError(str(error)) from error


def _unquoted(rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Arrow would give a string in a JSON column with its quotes and escapes."""
    typed = [
        identifier(name)
        for name, kind in zip(rows.columns, rows.types, strict=True)
        if str(kind) == "JSON"
    ]
    if not typed:
        return rows
    unquoted = ", ".join(f"{name}->>'$' AS {name}" for name in typed)
    return rows.project(f"* REPLACE ({unquoted})")


def _connect(stack: ExitStack, path: str | os.PathLike[str] | None, store: Database) -> Connection:
    if path is None:
        return stack.enter_context(spilling(store.path, store.resources))
    if not Path(path).is_file():
        raise InputError(f"There is no database {path}.")
    file = Path(path).resolve()
    try:
        return store.deadline(Path(path)).retry(
            lambda: stack.enter_context(instances.reading(file, store.resources, files=True))
        )
    except duckdb.IOException as error:
        raise InputError(
            f"{path} is not a DuckDB file. Name data files in the query: FROM '{path}'."
        ) from error

"""The rows of a SQL query over another DuckDB file, or over data files."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa

from embedstore.database.connection import in_memory
from embedstore.database.file import Database
from embedstore.database.statements import literal
from embedstore.errors import InputError, QueryError, UsageError
from embedstore.ingest.readers.paths import relative_source
from embedstore.ingest.readers.python import read_stream
from embedstore.ingest.readers.records import Columns, Source
from embedstore.ingest.rows import ReadLog

_ROWS_AT_ONCE = 2**13


def read_sql(
    query: str, path: str | os.PathLike[str] | None, log: ReadLog, store: Database
) -> Iterator[Columns]:
    """The same query over the same file is the same source, so running it again adds nothing."""
    digest = hashlib.sha256(" ".join(query.split()).encode()).hexdigest()[:8]
    place = "" if path is None else relative_source(Path(path).resolve(), store.path) + " "
    source = Source.unnamed(f"<sql {place}{digest}>", "content")
    log.origins.append(source.origin)
    log.formats.add("a query")
    with in_memory() as connection:
        connection.limit(store.resources)
        if [each.type for each in connection.raw.extract_statements(query)] != [
            duckdb.StatementType.SELECT
        ]:
            raise UsageError("--sql takes one SELECT statement.")
        if path is not None:
            if not Path(path).is_file():
                raise InputError(f"There is no database {path}.")
            attach = (
                f"ATTACH {literal(str(Path(path).resolve()))} AS other (READ_ONLY, TYPE duckdb)"
            )
            try:
                store.patience(Path(path)).retry(lambda: connection.execute(f"{attach}; USE other"))
            except duckdb.IOException as error:
                raise InputError(
                    f"{path} is not a DuckDB file. Name data files in the query: FROM '{path}'."
                ) from error
        try:
            rows = connection.raw.sql(query).to_arrow_reader(_ROWS_AT_ONCE)
            yield from read_stream(rows, source)
        except (pa.ArrowException, OSError) as error:
            raise QueryError(str(error)) from error

"""An open DuckDB connection that runs the files in sql/, and DuckDB's errors made ours."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any
from uuid import UUID

import duckdb

from embedstore.errors import EmbedstoreError, QueryError, StoreError
from embedstore.numeric.resources import Resources
from embedstore.settings import CountSettings
from embedstore.storage.statements import statement

Values = Mapping[str, Any] | None

SAFE_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "storage_compatibility_version": "v1.4.0",  # so that 1.x clients can open the file
    "arrow_large_buffer_size": True,
}
FOR_VECTORS = "SET disabled_compression_methods = 'alp,alprd'; SET checkpoint_threshold = '500KB'"
"""These methods slow vectors down to save a tenth, and DuckDB heeds that only as a statement.
It also takes arrays for small, and would write them twice: to its log, and then to the file."""


@dataclass(frozen=True)
class Info:
    """The row of `_store.info`."""

    settings: CountSettings
    stamp: UUID
    revision: int
    documents_changed: int
    tokens_changed: int
    next_word_id: int
    is_snapshot: bool


@dataclass
class _Loan:
    """DuckDB keeps what was registered until the transaction ends. This lets the table go."""

    table: Any

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.__arrow_c_stream__(requested_schema)


class Connection:
    """Use it from one thread, and read each result before the next statement."""

    def __init__(self, raw: duckdb.DuckDBPyConnection) -> None:
        self.raw = raw
        self.raw.execute("SET enable_progress_bar = false")
        self._numbers = count(1)
        self.format_version = 0
        """Of the store, once checked. A store that is only read keeps its older format."""
        self.signature: object = None
        """That of the store's file, from just before it was opened."""

    def limit(self, resources: Resources) -> None:
        memory = resources.for_database
        self.raw.execute(f"SET threads = {resources.threads}; SET memory_limit = '{memory}B'")

    def take_unused(self, resources: Resources) -> None:
        """For a last step without arrays. To commit or copy, DuckDB holds 2,048 whole rows."""
        if (memory := resources.unused()) > resources.for_database:
            self.raw.execute(f"SET memory_limit = '{memory}B'")

    def execute(self, sql: str, values: Any = None) -> duckdb.DuckDBPyConnection:
        return self.raw.execute(sql, values)

    def run(
        self, name: str, values: Values = None, /, **fragments: object
    ) -> duckdb.DuckDBPyConnection:
        """Run the statements of `sql/<name>.sql`, and return the last one's result.

        `values` are bound to its `$parameters`, and `fragments` fill its `{placeholders}`.
        """
        return self._run(name, statement(name, **fragments), values)

    def first(self, name: str, values: Values = None, /, **fragments: object) -> Any:
        """The first row that `run` gives, or None."""
        return next(iter(self.run(name, values, **fragments).fetchall()), None)

    def records(
        self, name: str, values: Values = None, /, **fragments: object
    ) -> list[dict[str, Any]]:
        """The rows that `run` gives, by their columns' names."""
        return _as_records(self.run(name, values, **fragments))

    def temporary(self, name: str, values: Values = None, /, **fragments: object) -> str:
        """Keep the result of a file's query in a new temporary table, and return its name."""
        table = f"{name.rpartition('/')[2]}_{next(self._numbers)}"
        self._run(name, f"CREATE TEMP TABLE {table} AS\n{statement(name, **fragments)}", values)
        return table

    def _run(self, name: str, sql: str, values: Values) -> duckdb.DuckDBPyConnection:
        try:
            for step in self.raw.extract_statements(sql):
                bound = {key: (values or {})[key] for key in step.named_parameters}
                self.raw.execute(step, bound or None)
        except duckdb.Error as error:
            error.add_note(f"in sql/{name}.sql")
            raise
        return self.raw

    def column(self, sql: str, values: Any = None) -> list[Any]:
        """The first column of a query."""
        return [row[0] for row in self.raw.execute(sql, values).fetchall()]

    def value(self, sql: str, values: Any = None) -> Any:
        """The first column of a query's first row, or None if it has no rows."""
        return next(iter(self.column(sql, values)), None)

    def arrow(self, sql: str, values: Any = None) -> Any:
        """A query's whole result as an Arrow table."""
        return self.raw.sql(sql, params=values).to_arrow_table()

    @contextmanager
    def tables(self, **tables: Any) -> Iterator[None]:
        """Let SQL read Arrow tables under these names."""
        loans = {name: _Loan(table) for name, table in tables.items()}
        for name, loan in loans.items():
            self.raw.register(name, loan)
        yield
        for name, loan in loans.items():  # after an error the connection is closed instead
            self.raw.unregister(name)
            loan.table = None

    def insert(self, table: str, rows: Any) -> None:
        """Append an Arrow table, matching columns by name."""
        if len(rows):
            with self.tables(inserted_rows=rows):
                self.raw.execute(f"INSERT INTO {table} BY NAME FROM inserted_rows")

    def info(self) -> Info:
        [row] = _as_records(self.raw.execute("FROM _store.info"))
        del row["format_version"]
        return Info(**{**row, "settings": CountSettings.from_json(row["settings"])})


def _as_records(result: duckdb.DuckDBPyConnection) -> list[dict[str, Any]]:
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


@contextmanager
def translated_errors() -> Iterator[None]:
    """Raise DuckDB's errors as ours, and an interrupted query as `KeyboardInterrupt`."""
    try:
        yield
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except RuntimeError as error:
        if "Query interrupted" in str(error):
            raise KeyboardInterrupt from error
        raise
    except duckdb.OutOfMemoryException as error:
        raise EmbedstoreError(explained(error)) from error
    except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise StoreError(explained(error)) from error
    except duckdb.Error as error:
        raise QueryError(str(error)) from error


def explained(error: duckdb.Error) -> str:
    """DuckDB's advice on running out of memory names its own settings, and not ours."""
    if isinstance(error, duckdb.OutOfMemoryException) or "SET memory_limit" in str(error):
        return f"{str(error).splitlines()[0]}\nRaise --memory-limit, or lower --threads."
    return str(error)

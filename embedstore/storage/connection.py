"""An open DuckDB connection that runs the files in sql/, and DuckDB's errors made ours."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import duckdb

from embedstore.errors import EmbedstoreError, QueryError, StoreError
from embedstore.numeric.resources import Resources
from embedstore.settings import CountSettings
from embedstore.storage.statements import statement

SAFE_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "storage_compatibility_version": "v1.4.0",  # so that 1.x clients can open the file
    "arrow_large_buffer_size": True,
    "disabled_compression_methods": "alp,alprd",  # these slow vectors down to save a tenth
}
_DUCKDB_MEMORY_SHARE = 0.25
_DUCKDB_LEAST_MEMORY = 256 * 10**6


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
        self.format_version = 0
        """Of the store, once checked. A store that is only read keeps its older format."""
        self.signature: object = None
        """That of the store's file, from just before it was opened."""

    def limit(self, resources: Resources) -> None:
        memory = max(int(resources.spare * _DUCKDB_MEMORY_SHARE), _DUCKDB_LEAST_MEMORY)
        self.raw.execute(f"SET threads = {resources.threads}; SET memory_limit = '{memory}B'")
        self.raw.execute("SET enable_progress_bar = false")

    def execute(self, sql: str, values: Any = None) -> duckdb.DuckDBPyConnection:
        return self.raw.execute(sql, values)

    def run(
        self, name: str, values: Mapping[str, Any] | None = None, /, **fragments: object
    ) -> duckdb.DuckDBPyConnection:
        """Run the statements of `sql/<name>.sql`, and return the last one's result.

        `values` are bound to its `$parameters`, and `fragments` fill its `{placeholders}`.
        """
        try:
            for step in self.raw.extract_statements(statement(name, **fragments)):
                bound = {key: (values or {})[key] for key in step.named_parameters}
                self.raw.execute(step, bound or None)
        except duckdb.Error as error:
            error.add_note(f"in sql/{name}.sql")
            raise
        return self.raw

    def value(self, sql: str, values: Any = None) -> Any:
        """The first column of a query's first row, or None if it has no rows."""
        rows = self.raw.execute(sql, values).fetchall()
        return rows[0][0] if rows else None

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

    def clear(self, table: str) -> None:
        self.raw.execute(f"DELETE FROM {table}")

    def info(self) -> Info:
        query = "SELECT * EXCLUDE (format_version) FROM _store.info"
        settings, *rest = self.raw.execute(query).fetchall()[0]
        return Info(CountSettings.from_json(settings), *rest)


@contextmanager
def in_memory() -> Iterator[Connection]:
    """A connection to a new, empty database."""
    with translated_errors(), closing(duckdb.connect(config=SAFE_CONFIG)) as raw:
        yield Connection(raw)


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
        cause = str(error).splitlines()[0]
        raise EmbedstoreError(f"{cause}\nRaise --memory-limit, or lower --threads.") from error
    except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise StoreError(str(error)) from error
    except duckdb.Error as error:
        raise QueryError(str(error)) from error

"""Users' own SQL: whole queries, and conditions on words."""

from collections.abc import Mapping, Sequence
from typing import Any

import duckdb

from embedstore.errors import QueryError, UsageError
from embedstore.storage import metadata
from embedstore.storage.database import Database
from embedstore.storage.statements import literal, statement
from embedstore.storage.vector_sets import renew_stamps
from embedstore.table import Table


def run_sql(
    database: Database,
    query: str,
    parameters: Sequence[Any] | Mapping[str, Any] | None,
    write: bool,
    allow_files: bool,
) -> Table[Any]:
    if not query.strip("; \n\t"):
        raise UsageError("The query is empty.")
    connect = database.write if write else database.read
    with connect(allow_files=allow_files) as connection:
        try:
            result = connection.execute(query, parameters or None) or connection.raw
            columns = [column[0] for column in result.description or ()]
            rows = result.fetchall() if columns else []
        except duckdb.PermissionException as error:
            raise QueryError(f"{error}\nTo reach other files, use --allow-files.") from error
        except (duckdb.InvalidInputException, duckdb.IOException) as error:
            if "read-only" in str(error):
                raise QueryError(f"{error}\nTo change the store, use --write.") from error
            raise QueryError(str(error)) from error
        if write:  # it may have edited any set's table
            renew_stamps(connection)
    return Table.from_tuples(columns, rows)


def words_where(database: Database, name: str, condition: str) -> list[str]:
    query = statement("query/chosen_words", name=literal(name), where=condition)
    with database.read() as connection:
        duckdb.SQLExpression(condition)  # exactly one, with balanced brackets
        try:
            return connection.column(query)
        except duckdb.BinderException as error:
            keys = [key for key in metadata.keys(connection) if f'"{key}"' in str(error).lower()]
            if keys and "not found" in str(error):
                raise QueryError(
                    f"Here --where filters words, by word and count, and {keys[0]} is a key of the "
                    "documents' metadata. To filter documents, use search or drift."
                ) from error
            raise

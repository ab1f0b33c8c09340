"""One question, answered by the store's own macros. That loads neither numpy nor the vectors."""

import duckdb

from embedstore.errors import UnknownWordError
from embedstore.query.unknown import explain
from embedstore.settings.base import check_range
from embedstore.storage.database import Database
from embedstore.storage.statements import literal
from embedstore.storage.vector_sets import require_set


def neighbors(database: Database, name: str, word: str, k: int) -> list[tuple[str, float]]:
    check_range("k", k, 1, 2**31)
    with database.read() as connection:
        require_set(connection, name, database.name)
        spelled = connection.value(f"SELECT _store.normalize({literal(word)})")
        try:
            query = f"FROM neighbors({literal(word)}, k := {k}, vectors := {literal(name)})"
            return connection.execute(query).fetchall()
        except duckdb.InvalidInputException as error:
            raise UnknownWordError(explain(connection, spelled, name, database.name)) from error

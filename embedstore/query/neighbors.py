"""Lists of neighbours, and the way to one that loads neither numpy nor the vectors."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import duckdb

from embedstore.errors import UnknownWordError
from embedstore.query.labels import labels
from embedstore.query.unknown import explain
from embedstore.settings.base import check_range
from embedstore.storage.database import Database
from embedstore.storage.statements import literal
from embedstore.storage.vector_sets import require_set
from embedstore.table import Table, Tabular


class Neighbor(NamedTuple):
    word: str
    similarity: float


Ranking = Table[Neighbor]


class Rankings(Tabular, list[Ranking]):
    """A ranking for each of the `queries`. As one table it has `query`, `word` and `similarity`."""

    def __init__(self, queries: Iterable[str], rankings: Iterable[Ranking]) -> None:
        super().__init__(rankings)
        self.queries = list(queries)

    def table(self) -> Table[Any]:
        pairs = zip(self.queries, self, strict=True)
        rows = ((query, *neighbor) for query, found in pairs for neighbor in found)
        return Table.from_tuples(("query", *Neighbor._fields), rows)


def ranking(pairs: Iterable[tuple[str, float]]) -> Ranking:
    return Table(Neighbor._fields, map(Neighbor._make, pairs))


def neighbors_by_sql(
    database: Database, name: str, word: str, k: int
) -> tuple[Ranking, dict[str, str] | None]:
    """With any labels. For a single question this takes half the time of loading the vectors."""
    check_range("k", k, 1, 2**31)
    with database.read() as connection:
        require_set(connection, name, database.name)
        try:
            call = f"neighbors({literal(word)}, k := {k}, vectors := {literal(name)})"
            found = ranking(connection.execute(f"SELECT word, similarity FROM {call}").fetchall())
        except duckdb.InvalidInputException as error:
            raise UnknownWordError(explain(connection, word, name, database.name)) from error
        return found, labels(connection, (each.word for each in found))

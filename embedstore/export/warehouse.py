"""Vectors and neighbours as tables in a user's own DuckDB database."""

from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np

from embedstore.errors import UsageError
from embedstore.export.files import as_table
from embedstore.numeric import arrays
from embedstore.query.vectors import Vectors
from embedstore.storage.connection import SAFE_CONFIG, Connection
from embedstore.storage.database import Database
from embedstore.storage.statements import identifier, literal, statement

_MARK = "Exported by embedstore"


def write_tables(vectors: Vectors, path: Path, schema: str, k: int, store: Database) -> None:
    """Replace `schema.vectors` and `schema.neighbors` in one transaction."""
    rankings = vectors.neighbors_many(vectors.words, k)
    lengths = np.array([len(ranking) for ranking in rankings])
    words = as_table(vectors)
    neighbors = arrays.table(
        word=words["word"].take(arrays.to_arrow(np.repeat(np.arange(len(vectors)), lengths))),
        rank=np.concatenate([np.arange(1, length + 1, dtype=np.int32) for length in lengths]),
        neighbor=arrays.strings(word for ranking in rankings for word, _ in ranking),
        similarity=np.array([score for ranking in rankings for _, score in ranking], np.float32),
    )
    config = {**SAFE_CONFIG, "enable_external_access": False}
    try:
        opened = store.deadline(path).retry(lambda: duckdb.connect(path, config=config))
    except duckdb.Error as error:
        raise UsageError(f"Cannot open {path} as a DuckDB database. {error}") from error
    with closing(opened) as raw:
        connection = Connection(raw)
        connection.limit(store.resources)
        query = (
            "SELECT database_name FROM duckdb_databases() WHERE NOT internal AND path IS NOT NULL"
        )
        if (catalog := connection.value(query)) is None:
            raise UsageError(f"{path} is not a DuckDB database.")
        if table := connection.value(statement("export/taken"), {"schema": schema, "mark": _MARK}):
            raise UsageError(
                f"{path} has a table {schema}.{table} of your own. Choose another --schema."
            )
        with connection.tables(exported_vectors=words, exported_neighbors=neighbors):
            connection.run(
                "export/tables",
                schema=f"{identifier(catalog)}.{identifier(schema)}",
                mark=literal(_MARK),
            )

"""Users' conditions and expressions over documents, in which metadata keys are typed columns."""

import duckdb

from embedstore.database.connection import Connection
from embedstore.database.statements import identifier, json_pointer, statement
from embedstore.errors import QueryError


def select_documents(connection: Connection, where: str | None, label: str = "NULL") -> None:
    """Fill the temporary table `selected(id, label)` with the documents that meet `where`.

    Both arguments are SQL expressions. A key that is also a document's own column, such as
    `source`, must be written `meta.source` or `documents.source`.
    """
    where = "true" if where is None else where
    keys = [key for (key,) in connection.run("documents/keys").fetchall()]
    mentioned = f"{where} {label}".lower()
    spellings: dict[str, list[str]] = {}  # SQL names ignore case, so Year and year are one column
    for key in keys:
        if key and key.lower().replace('"', '""') in mentioned:
            spellings.setdefault(key.lower(), []).append(key)
    columns = [
        f", {_typed(connection, each)} AS {identifier(each[0])}" for each in spellings.values()
    ]
    try:
        for expression in (where, label):
            duckdb.SQLExpression(expression)  # exactly one, with balanced brackets
        connection.run("documents/select", columns="".join(columns), where=where, label=label)
    except (duckdb.BinderException, duckdb.ParserException, duckdb.DataError) as error:
        cause = str(error).split("\n\nLINE")[0].split("\nCandidate bindings")[0]
        known = ", ".join(["id", "text", "source", *keys[:50]])
        raise QueryError(f"{cause}\nThe documents have these columns: {known}.") from error


def _typed(connection: Connection, spellings: list[str]) -> str:
    """SQL for a key's value, as the narrowest type that all its values fit."""
    values = (f"json_extract_string(metadata, {json_pointer(key)})" for key in spellings)
    value = f"nullif(coalesce({', '.join(values)}), 'NaN')"
    kind = connection.value(statement("documents/key_type", value=value))
    return value if kind == "VARCHAR" else f"nullif(trim({value}), '')::{kind}"

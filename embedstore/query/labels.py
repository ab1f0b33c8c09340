"""Names for items, from a table that the user keeps in the store."""

from collections.abc import Iterable

from embedstore.storage.connection import Connection


def has_labels(connection: Connection) -> bool:
    return connection.info().settings.items and connection.first("query/label_columns")[0] >= 2


def labels(connection: Connection, items: Iterable[object]) -> dict[str, str] | None:
    if not has_labels(connection):
        return None
    from embedstore.text.values import as_text  # it loads Arrow, as a plain `neighbors` does not

    return dict(connection.run("query/labels", {"items": list(map(as_text, items))}).fetchall())

"""Create a store's tables and macros, and keep its format up to date."""

from pathlib import Path

import duckdb

from embedstore.errors import StoreError
from embedstore.settings import CountSettings
from embedstore.storage import metadata
from embedstore.storage.connection import Connection
from embedstore.storage.statements import statement
from embedstore.text.macros import tokenizer_macros

FORMAT_VERSION = 2
"""Version n is reached from n - 1 by `sql/migrations/<n>.sql`."""


def create_schema(connection: Connection, settings: CountSettings) -> None:
    connection.run(
        "storage/schema/tables",
        {"version": FORMAT_VERSION, "settings": settings.to_json()},
        document_columns=statement("storage/schema/document_columns"),
    )
    connection.format_version = FORMAT_VERSION
    apply_settings(connection, settings)


def apply_settings(connection: Connection, settings: CountSettings) -> None:
    """Record the settings, and create the views and macros that depend on them."""
    connection.execute("UPDATE _store.info SET settings = ?", [settings.to_json()])
    connection.run("storage/schema/pmi")
    connection.run("storage/schema/counts", symmetric=settings.symmetric, scale=settings.scale)
    connection.execute(tokenizer_macros(settings))
    connection.run("storage/schema/macros")


def format_version(connection: Connection, path: Path) -> int:
    """The store's version. Refuses other databases, and stores newer than this code."""
    try:
        version = connection.value("SELECT format_version FROM _store.info")
    except (duckdb.CatalogException, duckdb.BinderException):
        version = None
    if not isinstance(version, int) or version < 1:
        raise StoreError(f"{path} is not a store. Check the path, and the order of the arguments.")
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format version {version}, and this embedstore reads up to "
            f"{FORMAT_VERSION}. Upgrade embedstore."
        )
    return version


def migrate(connection: Connection) -> None:
    """Bring a store up to date, within the caller's transaction."""
    if connection.format_version == FORMAT_VERSION:
        return
    for step in range(connection.format_version + 1, FORMAT_VERSION + 1):
        connection.run(f"storage/migrations/{step}")
    connection.execute("UPDATE _store.info SET format_version = ?", [FORMAT_VERSION])
    connection.format_version = FORMAT_VERSION
    apply_settings(connection, connection.info().settings)
    metadata.recount(connection)

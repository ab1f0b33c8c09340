"""Create a store's tables and macros, and keep its format up to date."""

from pathlib import Path

import duckdb

from embedstore.errors import StoreError
from embedstore.settings import CountSettings, searching
from embedstore.storage import metadata
from embedstore.storage.connection import Connection
from embedstore.storage.statements import statement
from embedstore.storage.vector_sets import document_tables

FORMAT_VERSION = 2


def create_schema(connection: Connection, settings: CountSettings, macros: str) -> None:
    """`macros` is the SQL that defines the tokeniser."""
    connection.run(
        "storage/schema/tables",
        {"version": FORMAT_VERSION, "settings": settings.to_json()},
        document_columns=statement("storage/schema/document_columns"),
    )
    connection.run("storage/schema/axes")
    connection.run("storage/schema/postings")
    connection.format_version = FORMAT_VERSION
    _apply_settings(connection, settings, macros)


def start_over(connection: Connection, settings: CountSettings, macros: str) -> None:
    """Empty the store of documents and counts. Word vectors and users' tables stay."""
    connection.run(
        "storage/schema/start_over", columns=statement("storage/schema/document_columns")
    )
    connection.run("storage/schema/postings")
    for table in document_tables(connection):
        connection.execute(f"DELETE FROM {table}")
    _apply_settings(connection, settings, macros)


def format_version(connection: Connection, path: Path) -> int:
    """The store's version. Refuses other databases, and stores newer than this code."""
    try:
        version = connection.value("SELECT format_version FROM _store.info")
    except duckdb.CatalogException, duckdb.BinderException:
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
    from embedstore.storage import documents, postings  # a cold query must not load numpy

    connection.run(
        "storage/migrations/2",
        axes=statement("storage/schema/axes"),
        postings=statement("storage/schema/postings"),
        derived=postings.derived(connection),
    )
    documents.rewrite(connection)
    connection.execute("UPDATE _store.info SET format_version = ?", [FORMAT_VERSION])
    connection.format_version = FORMAT_VERSION
    _create_views(connection, connection.info().settings)
    metadata.count_all(connection)


def _apply_settings(connection: Connection, settings: CountSettings, macros: str) -> None:
    connection.execute("UPDATE _store.info SET settings = ?", [settings.to_json()])
    connection.execute(macros)
    _create_views(connection, settings)


def _create_views(connection: Connection, settings: CountSettings) -> None:
    connection.run("storage/schema/pmi")
    connection.run(
        "storage/schema/counts", symmetric=settings.symmetric, weight_unit=settings.weight_unit
    )
    connection.run("storage/schema/macros")
    # A store of format 1 may have a macro or a table of the user's by these names.
    constants = {name.lower(): value for name, value in vars(searching).items() if name.isupper()}
    connection.run("storage/schema/search", **constants)
    sets = statement("storage/schema/vector_sets", axes="_store.axes")
    connection.execute(f"CREATE VIEW IF NOT EXISTS vector_sets AS\n{sets}")

"""Tokenise and count a store's documents again, perhaps under new settings."""

from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from embedstore.counting.tables import settle
from embedstore.ingest.counted import count_here, counted_ahead
from embedstore.ingest.staging import Staged
from embedstore.ingest.writing import insert_documents
from embedstore.settings import CountSettings
from embedstore.storage import documents
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.schema import start_over
from embedstore.text.macros import tokenizer_macros
from embedstore.text.settings import count_settings

TOKENS_PER_READ = 2**21
"""About as much text as a reader yields at a time."""


def rebuild(database: Database, **options: Any) -> CountSettings:
    """Others can use the store until the final write."""
    resources = database.resources

    def restage(connection: Connection) -> tuple[Staged, CountSettings]:
        settings = count_settings(connection.info().settings, resources, **options)
        staged = stack.enter_context(closing(Staged(database.path.parent, resources)))
        for rows in documents.read_as_staged(connection, TOKENS_PER_READ):
            staged.add(rows)
        return staged, settings

    with database.errors(), ExitStack() as stack:
        with database.read() as connection:
            stamp = connection.info().stamp
            staged, settings = restage(connection)
        parts = count_here(staged, np.ones(staged.rows, bool), settings, resources)
        parts = stack.enter_context(counted_ahead(database, parts, staged.rows))
        with database.write() as connection:
            if connection.info().stamp != stamp:
                staged, settings = restage(connection)
                parts = count_here(staged, np.ones(staged.rows, bool), settings, resources)
            names = connection.temporary(
                "maintain/stored_names", staged=staged.load_keys(connection)
            )
            start_over(connection, settings, tokenizer_macros(settings))
            with database.progress.task("Writing", staged.rows) as advance:
                insert_documents(connection, parts, names, advance)
                settle(connection, resources)
    return settings

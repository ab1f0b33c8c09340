"""Add stored documents again: to their own store under new settings, or to another store."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Unpack

import numpy as np
import pyarrow as pa

from embedstore.counting.tables import settle
from embedstore.errors import StoreError, UsageError
from embedstore.ingest.add import Addition, AddReport, spooled
from embedstore.ingest.prepare import Step, prepare
from embedstore.ingest.readers.paths import relative_source
from embedstore.ingest.staging import Staged
from embedstore.ingest.writing import insert_documents
from embedstore.numeric import arrays
from embedstore.settings import CountSettings
from embedstore.settings.counting import CountOptions
from embedstore.storage import metadata
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.documents import added_columns, read_documents
from embedstore.storage.schema import apply_settings
from embedstore.storage.statements import statement
from embedstore.storage.vector_sets import document_tables
from embedstore.text.tokenizer import normalized_settings
from embedstore.text.tokens import encode

_TOKENS_PER_READ = 2**21


def rebuild(database: Database, **options: Unpack[CountOptions]) -> CountSettings:
    """Tokenise and count every document again. Others can use the store until the final write."""
    resources = database.resources

    def restaged(connection: Connection) -> tuple[Staged, CountSettings]:
        settings = normalized_settings(connection.info().settings.changed(**options), resources)
        staged = stack.enter_context(closing(Staged(database.path.parent, resources)))
        for rows in _stored_rows(connection):
            staged.add(rows)
        return staged, settings

    def steps_for(staged: Staged, settings: CountSettings) -> Iterable[Step]:
        return prepare(staged.chunks(np.ones(staged.rows, bool)), settings, resources)

    with database.errors(), ExitStack() as stack:
        with database.read() as connection:
            stamp = connection.info().stamp
            staged, settings = restaged(connection)
        steps = stack.enter_context(spooled(database, steps_for(staged, settings), staged.rows))
        with database.write() as connection:
            if connection.info().stamp != stamp:
                staged, settings = restaged(connection)
                steps = steps_for(staged, settings)
            connection.run("ingest/stage")
            for keys in staged.keys():  # noqa: SIM118
                connection.insert("staged", keys)
            connection.run(
                "maintain/start_over", columns=statement("storage/schema/document_columns")
            )
            apply_settings(connection, settings)
            for table in document_tables(connection):
                connection.clear(table)
            with database.progress.task("Writing", staged.rows) as advance:
                insert_documents(connection, steps, advance)
                settle(connection, resources)
            metadata.recount(connection)
    return settings


def merge(addition: Addition, others: Sequence[Database]) -> AddReport:
    """Add other stores' documents in one commit. Where they share an id, the last store's holds."""
    database = addition.database
    if not others:
        raise UsageError("Name at least one store to merge.")
    if any(other.path == database.path for other in others):
        raise UsageError(f"{database.name} cannot be merged into itself.")
    first = database if database.path.exists() else others[0]
    with first.read() as connection:
        settings = connection.info().settings

    def fill(staged: Staged) -> None:
        for turn, other in enumerate(others):
            with database.progress.task(f"Reading {other.name}"), other.read() as connection:
                _require_same(settings, connection.info().settings, first.name, other.name)
                for rows in _stored_rows(connection):
                    staged.add(_moved(rows, other, database.path), turn)

    return addition.run(fill, settings)


def _stored_rows(connection: Connection) -> Iterable[pa.Table]:
    columns = statement("maintain/staged_columns", added=added_columns(connection))
    return read_documents(connection, columns, "true", _TOKENS_PER_READ)


def _require_same(ours: CountSettings, theirs: CountSettings, name: str, other: str) -> None:
    def show(value: object) -> str:
        return f"a list of {len(value)}" if isinstance(value, tuple) else repr(value)

    differences = [
        f"{setting} is {show(mine)} in {name} and {show(yours)} in {other}"
        for setting, (mine, yours) in ours.differences(theirs).items()
    ]
    if differences:
        raise StoreError(f"The settings differ: {'; '.join(differences)}. Rebuild one to match.")


def _moved(rows: pa.Table, other: Database, store: Path) -> pa.Table:
    """Make paths relative to the new store's folder, and the ids that follow from them too."""
    names = set(rows.filter(rows["named"])["source"].unique().to_pylist())

    def move(source: str) -> str:
        if source.startswith("<") or source in names:
            return source
        return relative_source(other.path.parent / source, store)

    known, positions = encode(arrays.whole(rows["source"]))
    sources = arrays.strings(map(move, known.to_pylist())).take(arrays.to_arrow(positions))
    identities, kinds = encode(arrays.whole(rows["identity"]))
    choices = {"path": sources, "content": pa.nulls(len(rows), pa.large_string())}
    candidates = [choices.get(kind, arrays.whole(rows["id"])) for kind in identities.to_pylist()]
    ids = pa.concat_arrays(candidates).take(
        arrays.to_arrow(kinds.astype(np.int64) * len(rows) + np.arange(len(rows)))
    )
    columns = {name: rows[name] for name in rows.column_names}
    origin = pa.repeat(arrays.strings([other.name])[0], len(rows))
    return arrays.table(**{**columns, "source": sources, "id": ids, "origin": origin})

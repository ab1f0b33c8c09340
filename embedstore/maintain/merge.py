"""Add other stores' documents in one commit."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import StoreError, UsageError
from embedstore.ingest.add import commit
from embedstore.ingest.plan import Policy
from embedstore.ingest.readers.paths import relative_source
from embedstore.ingest.report import AddReport
from embedstore.ingest.staging import Staged
from embedstore.maintain.rebuild import TOKENS_PER_READ
from embedstore.numeric import arrays
from embedstore.settings import CountSettings
from embedstore.settings.base import check_choice
from embedstore.storage import documents
from embedstore.storage.database import Database
from embedstore.text.tokens import encode


def merge(
    database: Database, others: Sequence[Database], duplicates: str | None, replace: bool
) -> AddReport:
    """Where stores share an id, the last one's document holds."""
    if duplicates is not None:
        check_choice("duplicates", duplicates, ("skip", "keep"))
    if not others:
        raise UsageError("Name at least one store to merge.")
    if any(other.path == database.path for other in others):
        raise UsageError(f"{database.name} cannot be merged into itself.")
    database.check_target()
    first = database if database.path.exists() else others[0]
    with first.read() as connection:
        settings = connection.info().settings
    with database.errors(), closing(Staged(database.path.parent, database.resources)) as staged:
        for number, other in enumerate(others):
            with database.progress.task(f"Reading {other.name}"), other.read() as connection:
                _require_same(settings, connection.info().settings, first.name, other.name)
                for rows in documents.read_as_staged(connection, TOKENS_PER_READ):
                    staged.add(_moved(rows, other, database.path), number)
        policy = Policy(database.path.parent, duplicates, replace=replace, is_merge=True)
        return commit(database, staged, policy, settings)


def _require_same(ours: CountSettings, theirs: CountSettings, name: str, other: str) -> None:
    def show(value: object) -> str:
        return f"a list of {len(value)}" if isinstance(value, tuple) else repr(value)

    differences = [
        f"{setting} is {show(mine)} in {name} and {show(yours)} in {other}"
        for setting, (mine, yours) in ours.differences(theirs).items()
        if setting != "rules"  # the texts are cut again anyway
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

    def has_identity(identity: str) -> pa.Array:
        return pc.equal(rows["identity"], arrays.string(identity))

    known, positions = encode(arrays.whole(rows["source"]))
    sources = arrays.strings(map(move, known.to_pylist())).take(arrays.to_arrow(positions))
    ids = pc.if_else(has_identity("path"), sources, rows["id"])
    ids = pc.if_else(has_identity("content"), pa.nulls(len(rows), ids.type), ids)
    origins = arrays.repeated(other.name, len(rows))
    return arrays.with_columns(rows, source=sources, id=ids, origin=origins)

"""Remove documents, and subtract exactly what they added."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Number

from embedstore.counting.tables import settle
from embedstore.errors import UsageError
from embedstore.ingest.writing import delete_documents
from embedstore.numeric import arrays
from embedstore.storage.conditions import select_documents
from embedstore.storage.database import Database
from embedstore.storage.documents import select_ids
from embedstore.text.values import as_text

_SHOWN_IDS = 10


@dataclass(frozen=True)
class RemoveReport:
    removed: int
    missing: tuple[str, ...]
    """The ids that named no document."""
    examples: tuple[str, ...]
    """The ids of the first few documents removed."""


def remove(
    database: Database, ids: Iterable[object] | None, where: str | None, dry_run: bool
) -> RemoveReport:
    """The id of a split record removes all its pieces."""
    if (ids is None) == (where is None):
        raise UsageError("Give either ids or a condition (--where).")
    if isinstance(ids, str | Number):
        ids = [ids]
    wanted = arrays.strings(dict.fromkeys(map(as_text, () if ids is None else ids)))
    with database.read() if dry_run else database.write() as connection:
        if where is None:
            selection, missing = select_ids(connection, wanted)
        else:
            selection, missing = select_documents(connection, where), []
        removed = selection.size(connection)
        shown = connection.column(
            f"SELECT id FROM {selection.table} ORDER BY id LIMIT {_SHOWN_IDS}"
        )
        if removed and not dry_run:
            with database.progress.task("Removing"):
                delete_documents(connection, selection, database.resources)
                settle(connection, database.resources)
    return RemoveReport(removed, tuple(missing), tuple(shown))

"""Remove documents, and subtract exactly what they added."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Number

from embedstore.counting.tables import settle
from embedstore.errors import UsageError
from embedstore.ingest.writing import delete_selected
from embedstore.numeric import arrays
from embedstore.storage.conditions import select_documents
from embedstore.storage.database import Database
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
    names = [ids] if isinstance(ids, str | Number) else () if ids is None else ids
    wanted = arrays.table(id=arrays.strings(dict.fromkeys(map(as_text, names))))
    with database.read() if dry_run else database.write() as connection:
        missing = []
        if where is None:
            with connection.tables(wanted=wanted):
                missing = connection.run("storage/documents/select_ids").fetchall()
        else:
            select_documents(connection, where)
        removed = connection.value("SELECT count(*) FROM selected")
        examples = connection.execute(f"SELECT id FROM selected ORDER BY id LIMIT {_SHOWN_IDS}")
        shown = tuple(name for (name,) in examples.fetchall())
        if removed and not dry_run:
            with database.progress.task("Removing"):
                delete_selected(connection, database.resources)
                settle(connection, database.resources)
    return RemoveReport(removed, tuple(name for (name,) in missing), shown)

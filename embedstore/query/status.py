"""What a store holds, and how stale its vectors are."""

from dataclasses import dataclass
from datetime import datetime

from embedstore.settings import CountSettings, RefreshSettings
from embedstore.storage.database import Database
from embedstore.storage.vector_sets import axes_table


@dataclass(frozen=True)
class SetStatus:
    name: str
    method: str
    settings: RefreshSettings
    words: int
    dim: int
    refreshed_at: datetime
    """In UTC."""
    stale: bool
    documents_changed: int
    """Written or deleted since the refresh. A replacement is one of each."""
    tokens_changed: int
    solved_at: datetime
    """When the axes were last solved, in UTC."""
    tokens_changed_since_solve: int


@dataclass(frozen=True)
class Status:
    documents: int
    tokens: int
    words: int
    bytes: int
    settings: CountSettings
    sets: tuple[SetStatus, ...]


def status(database: Database) -> Status:
    with database.read() as connection:
        [size] = connection.records("storage/documents/size")
        sets = tuple(
            SetStatus(**{**row, "settings": RefreshSettings.from_json(row["settings"])})
            for row in connection.records("storage/schema/vector_sets", axes=axes_table(connection))
        )
        words, settings = (
            connection.value("SELECT count(*) FROM unigrams"),
            connection.info().settings,
        )
    return Status(
        **size, words=words, bytes=database.path.stat().st_size, settings=settings, sets=sets
    )

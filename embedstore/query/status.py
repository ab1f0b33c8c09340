"""What a store holds, and how stale its vectors are."""

from dataclasses import dataclass
from datetime import datetime

from embedstore.settings import CountSettings, RefreshSettings
from embedstore.settings.base import check_range
from embedstore.storage.database import Database
from embedstore.storage.vector_sets import require_set
from embedstore.table import Table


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


@dataclass(frozen=True)
class Status:
    documents: int
    tokens: int
    words: int
    bytes: int
    settings: CountSettings
    sets: tuple[SetStatus, ...]


@dataclass(frozen=True)
class Change:
    word: str
    change: str
    """`new`, `lost` or `moved`."""
    count: int
    neighbors_kept: float | None
    """The share of a moved word's ten nearest neighbours that stayed."""
    neighbors_gained: list[str]
    neighbors_lost: list[str]


def status(database: Database) -> Status:
    with database.read() as connection:
        [size] = connection.records("storage/documents/size")
        sets = tuple(
            SetStatus(**{**row, "settings": RefreshSettings.from_json(row["settings"])})
            for row in connection.records("storage/schema/vector_sets")
        )
        words, settings = (
            connection.value("SELECT count(*) FROM unigrams"),
            connection.info().settings,
        )
    return Status(
        **size, words=words, bytes=database.path.stat().st_size, settings=settings, sets=sets
    )


def changes(database: Database, name: str, k: int) -> Table[Change]:
    check_range("k", k, 1, 2**31)
    with database.read() as connection:
        require_set(connection, name, database.name)
        rows = connection.records("query/changes", {"name": name, "k": int(k)})
    return Table.of(Change, (Change(**row) for row in rows))

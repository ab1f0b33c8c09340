"""What a store holds, and how stale its vectors are."""

from dataclasses import dataclass
from datetime import datetime

from embedstore.settings import CountSettings, RefreshSettings
from embedstore.settings.base import check_range
from embedstore.storage.database import Database
from embedstore.storage.vector_sets import require_set


@dataclass(frozen=True)
class SetStatus:
    name: str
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
        documents, tokens = connection.run("refresh/corpus_size").fetchall()[0]
        words = connection.value("SELECT count(*) FROM _store.all_words")
        sets = tuple(
            SetStatus(name, RefreshSettings.from_json(settings), *rest)
            for name, settings, *rest in connection.run("query/status").fetchall()
        )
        size = database.path.stat().st_size
        return Status(documents, tokens, words, size, connection.info().settings, sets)


def changes(database: Database, name: str, k: int) -> list[Change]:
    check_range("k", k, 1, 2**31)
    with database.read() as connection:
        require_set(connection, name, database.name)
        rows = connection.run("query/changes", {"name": name, "k": int(k)}).fetchall()
    return [Change(*row) for row in rows]

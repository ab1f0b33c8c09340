"""The names and records of a store's sets of vectors."""

import re
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from embedstore.database.connection import Connection
from embedstore.database.statements import identifier
from embedstore.errors import UsageError
from embedstore.settings import RefreshSettings

DEFAULT_SET = "default"


@dataclass(frozen=True)
class VectorSet:
    """A row of `_store.vector_sets`."""

    name: str
    stamp: UUID
    """New whenever the set's table changes."""
    settings: RefreshSettings
    started_at: datetime
    revision: int
    documents_changed: int
    tokens_changed: int


def set_name(name: str | None) -> str:
    """Check a name that a user gave. Letter case does not matter, as in SQL."""
    if name is None:
        return DEFAULT_SET
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise UsageError(
            f"{name!r} cannot name a set of vectors: use up to 64 letters, digits, - and _."
        )
    return name.lower()


def table_name(name: str) -> str:
    return "vectors" if name == DEFAULT_SET else f"vectors_{name}"


def vector_table(name: str) -> str:
    """The set's table, quoted for SQL."""
    return identifier(table_name(name))


def vector_sets(connection: Connection) -> dict[str, VectorSet]:
    """Every set that has been refreshed, by name."""
    rows = connection.execute("FROM _store.vector_sets ORDER BY name").fetchall()
    return {
        name: VectorSet(name, stamp, RefreshSettings.from_json(settings), *rest)
        for name, stamp, settings, *rest in rows
    }

"""The owner of the sets of vectors. What needs numpy is in vector_tables.py."""

import re
import shlex
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from embedstore.errors import NoVectorsError, UsageError
from embedstore.settings import RefreshSettings
from embedstore.storage.connection import Connection
from embedstore.storage.statements import identifier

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
    words: int
    dim: int
    tokens: int


@dataclass(frozen=True)
class AxesState:
    """When a set's axes were solved, and the state of the counts then."""

    stamp: UUID
    solved_at: datetime
    revision: int
    tokens: int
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
    return {
        row["name"]: VectorSet(**{**row, "settings": RefreshSettings.from_json(row["settings"])})
        for row in connection.records("storage/vector_sets/list")
    }


def drop_set(connection: Connection, chosen: VectorSet) -> None:
    if chosen.settings.documents:
        drop_document_vectors(connection, chosen.name)
    drop_axes(connection, chosen.name)
    drop_prior(connection, chosen.name)
    connection.run(
        "storage/vector_sets/drop", {"name": chosen.name}, table=vector_table(chosen.name)
    )


def drop_document_vectors(connection: Connection, name: str) -> None:
    connection.execute(f"DROP TABLE IF EXISTS {document_table(name)}")


def drop_axes(connection: Connection, name: str) -> None:
    for table in ("axes", "axis_words", "axis_affixes"):
        connection.execute(f"DELETE FROM _store.{table} WHERE name = ?", [name])


def drop_prior(connection: Connection, name: str) -> None:
    for table in ("priors", "prior_words"):
        connection.execute(f"DELETE FROM _store.{table} WHERE name = ?", [name])


def axes_table(connection: Connection) -> str:
    """SQL for the axes' records. Format 1 has none."""
    if connection.format_version == 1:
        return "(SELECT name, started_at AS solved_at, tokens_changed FROM _store.vector_sets)"
    return "_store.axes"


def axes_state(connection: Connection, name: str) -> AxesState | None:
    if connection.format_version == 1:
        return None
    rows = connection.records("storage/axes/state", {"name": name})
    return AxesState(**rows[0]) if rows else None


def is_intact(connection: Connection, chosen: VectorSet) -> bool:
    """Whether its table still has as many rows as it has words."""
    listed = connection.value(
        "SELECT count(*) FROM _store.vector_words WHERE name = ?", [chosen.name]
    )
    return bool(listed == connection.value(f"SELECT count(*) FROM {vector_table(chosen.name)}"))


def erase_lost_words(connection: Connection, name: str) -> None:
    connection.run("storage/vector_sets/erase_words", {"name": name}, table=vector_table(name))


def forget_moves(connection: Connection, name: str) -> None:
    query = "DELETE FROM _store.vector_changes WHERE name = ? AND change = 'moved'"
    connection.execute(query, [name])


def renew_stamps(connection: Connection) -> None:
    connection.execute("UPDATE _store.vector_sets SET stamp = uuid()")


def document_table(name: str) -> str:
    """The table of the set's document vectors, quoted for SQL."""
    return identifier(f"document_{table_name(name)}")


def document_tables(connection: Connection) -> list[str]:
    sets = vector_sets(connection).values()
    return [document_table(each.name) for each in sets if each.settings.documents]


def require_set(connection: Connection, name: str, store: str) -> VectorSet:
    sets = vector_sets(connection)
    if name not in sets:
        named = "" if name == DEFAULT_SET else f" named {name}"
        others = f" Its sets are: {', '.join(sets)}." if sets else ""
        raise NoVectorsError(
            f"{store} has no vectors{named} yet.{others} Run: {refresh_command(store, name)}"
        )
    return sets[name]


def refresh_command(store: str, name: str) -> str:
    chosen = "" if name == DEFAULT_SET else f" --vectors {name}"
    return f"embedstore refresh {shlex.quote(store)}{chosen}"


def require_free_tables(
    connection: Connection, name: str, old: VectorSet | None, settings: RefreshSettings
) -> None:
    """A set must not take the place of a user's own table."""
    wanted = [table_name(name)] if old is None and name != DEFAULT_SET else []
    if settings.documents and not (old and old.settings.documents):
        wanted.append(f"document_{table_name(name)}")
    query = "FROM information_schema.tables WHERE table_schema = 'main' AND lower(table_name) = ?"
    for table in wanted:
        if connection.value(query, [table]):
            raise UsageError(f"The store has a table {table} of your own. Rename it, or the set.")

"""What a set's last refresh changed."""

from dataclasses import dataclass, field

from embedstore.query.cache import Cache
from embedstore.settings.base import check_range
from embedstore.storage.vector_sets import require_set
from embedstore.table import Table

_NEIGHBORS = 10


@dataclass(frozen=True)
class Change:
    word: str
    change: str
    """`new`, `lost` or `moved`."""
    count: int
    neighbors_kept: float | None = None
    """The share of a moved word's ten nearest neighbours that stayed."""
    neighbors_gained: list[str] = field(default_factory=list)
    neighbors_lost: list[str] = field(default_factory=list)


def changes(cache: Cache, name: str, k: int) -> Table[Change]:
    """A refresh keeps only the moved words' old vectors. Their neighbours are found here."""
    check_range("k", k, 1)
    with cache.database.read() as connection:
        require_set(connection, name, cache.database.name)
        previous = "NULL" if connection.format_version == 1 else "previous"
        rows = connection.records("query/changes", {"name": name}, previous=previous)
        vectors = (
            cache.vectors_at(connection, name) if any(row["previous"] for row in rows) else None
        )
    found: dict[str, list[Change]] = {"new": [], "lost": [], "moved": []}
    for row in rows:
        word, old_vector = row["word"], row.pop("previous")
        if row["change"] != "moved":
            found[row["change"]].append(Change(**row))
        elif old_vector and vectors and word in vectors:
            old_vector += [0] * (vectors.dim - len(old_vector))
            now = list(dict(vectors.neighbors(word, _NEIGHBORS)))
            before = [
                other for other, _ in vectors.neighbors(old_vector, _NEIGHBORS + 1) if other != word
            ]
            before = before[:_NEIGHBORS]
            if lost := [other for other in before if other not in now]:
                gained = [other for other in now if other not in before]
                found["moved"].append(
                    Change(word, "moved", row["count"], 1 - len(lost) / len(before), gained, lost)
                )
    found["moved"].sort(key=lambda change: change.neighbors_kept or 0)
    return Table.of(Change, (change for kind in found.values() for change in kind[:k]))

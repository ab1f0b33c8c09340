"""The owner of the tables of words and pairs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.errors import StoreError
from embedstore.numeric import arrays
from embedstore.numeric.resources import balanced_slices
from embedstore.storage.connection import Connection
from embedstore.storage.statements import statement

ALL_PAIRS = "(FROM _store.pairs UNION ALL FROM _store.recent_pairs)"
"""SQL for rows that add up to each pair's weight."""


@dataclass(frozen=True)
class Sizes:
    """Rows in the tables that fold."""

    pairs: int
    recent_pairs: int
    recent_words: int


def sizes(connection: Connection) -> Sizes:
    return Sizes(**connection.records("storage/counts/sizes")[0])


def words(connection: Connection, columns: str, condition: str = "true") -> pa.Table:
    return connection.arrow(f"SELECT {columns} FROM _store.all_words WHERE {condition}")


def tokens(connection: Connection) -> int:
    return int(connection.value("SELECT coalesce(sum(count), 0) FROM _store.all_words"))


def word_ids(connection: Connection, wanted: pa.Array) -> NDArray[np.int32]:
    """Each word's id, or -1."""
    with connection.tables(listed=arrays.table(word=wanted, position=np.arange(len(wanted)))):
        query = "SELECT word_id, position FROM _store.all_words JOIN listed USING (word)"
        found = connection.arrow(query)
    ids = np.full(len(wanted), -1, np.int32)
    ids[arrays.to_numpy(found["position"])] = arrays.to_numpy(found["word_id"])
    return ids


def positions_by_id(connection: Connection, listed: Iterable[str]) -> NDArray[np.int32]:
    """For each of the store's word ids, the word's place in a list, or -1."""
    ids = word_ids(connection, arrays.strings(listed))
    positions = np.full(connection.info().next_word_id, -1, np.int32)
    positions[ids[ids >= 0]] = np.flatnonzero(ids >= 0)
    return positions


def spell(connection: Connection, ids: NDArray[np.int32]) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct words among some ids, and each id's position among those."""
    used = np.zeros(ids.max(initial=-1) + 1, bool)
    used[ids] = True
    with connection.tables(wanted=arrays.table(word_id=np.flatnonzero(used).astype(np.int32))):
        found = words(connection, "word", "word_id IN (FROM wanted) ORDER BY word_id")
    if len(found) != used.sum():
        raise StoreError("Some documents hold words that the store lacks. Run: embedstore rebuild")
    return arrays.whole(found["word"]), arrays.take(np.cumsum(used, dtype=np.int32) - 1, ids)


def change_words(connection: Connection, changes: pa.Table, *, recent: bool) -> NDArray[np.int32]:
    """Add signed `count`, `documents` and totals to each `word`, and return its id."""
    values = {
        **vars(connection.info()),
        "tokens": int(np.abs(arrays.to_numpy(changes["count"])).sum()),
    }
    positions = arrays.to_arrow(np.arange(len(changes), dtype=np.int32))
    with connection.tables(word_changes=changes.append_column("position", positions)):
        changed = connection.temporary("storage/counts/changed_words", values)
    target = "_store.recent_words" if recent else "_store.words"
    connection.run("storage/counts/change_words", values, changed=changed, target=target)
    ids = arrays.to_numpy(connection.arrow(f"SELECT word_id FROM {changed}")[0])
    connection.execute(f"DROP TABLE {changed}")
    return ids


def add_pairs(connection: Connection, pairs: pa.Table, *, recent: bool) -> None:
    """Unless `recent`, they must be grouped, and new to the store."""
    connection.insert("_store.recent_pairs" if recent else "_store.pairs", pairs)


def drop_unused_words(connection: Connection) -> None:
    for table in ("words", "recent_words"):
        connection.execute(f"DELETE FROM _store.{table} WHERE count = 0")


def fold_words(connection: Connection) -> None:
    connection.execute("INSERT INTO _store.words FROM _store.recent_words ORDER BY word_id")
    connection.execute("DELETE FROM _store.recent_words")


def replace_pairs(connection: Connection, parts: Iterable[pa.Table]) -> None:
    """The parts may be read from the old tables as they come."""
    connection.execute("CREATE TABLE _store.folded_pairs AS FROM _store.pairs LIMIT 0")
    for part in parts:
        connection.insert("_store.folded_pairs", part)
    connection.execute("DROP TABLE _store.pairs; DELETE FROM _store.recent_pairs")
    connection.execute("ALTER TABLE _store.folded_pairs RENAME TO pairs")


def pairs_of(
    connection: Connection, ids: NDArray[np.int32], contexts: NDArray[np.int32]
) -> pa.Table:
    """Rows that add up to at least the pairs between some words and some contexts."""
    is_mirrored, highest = connection.info().settings.symmetric, contexts.max(initial=-1)
    query = statement(
        "storage/counts/pairs_of", pairs=ALL_PAIRS, mirrored=is_mirrored, highest=highest
    )
    with connection.tables(
        wanted=arrays.table(word_id=ids), low=arrays.table(word_id=ids[ids <= highest])
    ):
        return connection.arrow(query)


def row_of(connection: Connection, word_id: int) -> NDArray[np.float64]:
    """n(w,c) of one word, by the context's id."""
    info = connection.info()
    ids = np.array([word_id, info.next_word_id], np.int32)
    words, contexts, weights = map(arrays.to_numpy, pairs_of(connection, ids[:1], ids[1:]).columns)
    others = np.where(words == word_id, contexts, words)
    return np.bincount(others, weights, info.next_word_id) / info.settings.weight_unit


def pairs_by_range(connection: Connection, source: str, max_rows: int) -> Iterator[pa.Table]:
    """The rows of `source`, a range of words at a time."""
    blocks = connection.run("storage/counts/row_sizes", source=source).fetchall()
    first_ids, block_rows = np.array(blocks, np.int64).reshape(-1, 2).T
    bounds = [*first_ids.tolist(), 2**31]
    for part in balanced_slices(block_rows, max_rows):
        condition = f"word_id BETWEEN {bounds[part.start]} AND {bounds[part.stop] - 1}"
        yield connection.arrow(f"FROM {source} WHERE {condition}")

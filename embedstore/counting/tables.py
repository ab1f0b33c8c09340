"""Keep a store's count tables: apply `Counts` to them, and fold small changes in when it pays."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.counting.counts import Counts, regroup
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.storage.connection import Connection

ALL_PAIRS = "(FROM _store.pairs UNION ALL FROM _store.recent_pairs)"

_MAX_RECENT_WORDS = 60_000
_WORTH_GROUPING = 2**20
_BYTES_PER_FOLDED_ROW = 200


def apply_counts(connection: Connection, counts: Counts) -> NDArray[np.int32]:
    """Add counts, which may be negative, and return the store's id for each of their words.

    Words whose count is now zero stay, so that their ids hold, until `settle` is called.
    """
    first_id = connection.info().next_word_id
    word_totals, context_totals = counts.totals
    positions = np.arange(len(counts.words), dtype=np.int32)
    changes = arrays.table(
        position=positions,
        word=counts.words,
        count=counts.unigrams,
        word_total=word_totals,
        context_total=context_totals,
    )
    target = "words" if len(positions) > _MAX_RECENT_WORDS else "recent_words"
    values = {"next_word_id": first_id, "tokens": int(np.abs(counts.unigrams).sum())}
    with connection.tables(word_changes=changes):
        connection.run("storage/counts/change_words", values, target=f"_store.{target}")
    ids = arrays.to_numpy(connection.arrow("SELECT word_id FROM changed_words")[0])
    if first_id == 0:  # the first counts keep their own numbering, and are grouped already
        connection.insert("_store.pairs", counts.pairs)
    else:
        pairs = counts.renumbered(ids)
        large = len(pairs) > _WORTH_GROUPING  # grouped rows compress, and scans can skip them
        connection.insert("_store.recent_pairs", regroup(pairs) if large else pairs)
    return ids


def settle(
    connection: Connection, resources: Resources, tolerated: float = 1.0, backlog: int = 0
) -> None:
    """Drop the words that no longer occur, and fold what has gathered in the recent tables.

    Pairs are folded once their changes outnumber `tolerated` times the pairs themselves, so each
    change pays for a bounded share of a fold. Another `backlog` rows may wait for a refresh.
    """
    for table in ("words", "recent_words"):
        connection.execute(f"DELETE FROM _store.{table} WHERE count = 0")
    pairs, recent_pairs, recent_words = connection.run("storage/counts/sizes").fetchall()[0]
    if recent_words > _MAX_RECENT_WORDS * tolerated:
        connection.execute("INSERT INTO _store.words FROM _store.recent_words ORDER BY word_id")
        connection.clear("_store.recent_words")
    if recent_pairs > pairs * tolerated + backlog:
        connection.execute("CREATE TABLE _store.folded_pairs AS FROM _store.pairs LIMIT 0")
        for part in summed_pairs(connection, ALL_PAIRS, resources):
            connection.insert("_store.folded_pairs", part)
        connection.execute("DROP TABLE _store.pairs")
        connection.execute("ALTER TABLE _store.folded_pairs RENAME TO pairs")
        connection.clear("_store.recent_pairs")


def summed_pairs(connection: Connection, source: str, resources: Resources) -> Iterator[pa.Table]:
    """The rows of `source` added up to one per pair, a range of words at a time."""
    blocks = connection.run("storage/counts/row_sizes", source=source).fetchall()
    first_ids, sizes = np.array(blocks, np.int64).reshape(-1, 2).T
    bounds = [*first_ids.tolist(), 2**31]
    for part in balanced_slices(sizes, resources.spare // _BYTES_PER_FOLDED_ROW):
        resources.give_back()
        condition = f"word_id BETWEEN {bounds[part.start]} AND {bounds[part.stop] - 1}"
        yield regroup(connection.arrow(f"FROM {source} WHERE {condition}"))

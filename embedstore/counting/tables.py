"""Keep a store's counts: apply `Counts` to them, and fold small changes in when it pays."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.counting.counts import Counts, count_in_parts, regroup
from embedstore.numeric.resources import Resources
from embedstore.storage import counts as stored
from embedstore.storage import documents
from embedstore.storage.connection import Connection
from embedstore.text.tokens import Tokens

_MAX_RECENT_WORDS = 60_000
"""Every small add rewrites the recent words, and every fold the others' last row group."""
_WORTH_GROUPING = 2**20
"""Grouping this many rows pays: they compress, and scans can skip them."""
_BYTES_PER_FOLDED_ROW = 200
_BYTES_PER_RECOUNTED_TOKEN = 200
"""Generous estimates: higher ones take more passes, and lower ones risk the memory limit."""


def apply_words(connection: Connection, words: pa.Table) -> NDArray[np.int32]:
    """Add a `Counts.word_table`, which may be negative, and return the store's id for each word.

    Words whose count is now zero stay, so that their ids hold, until `settle` is called.
    """
    return stored.change_words(connection, words, recent=len(words) <= _MAX_RECENT_WORDS)


def pairs_to_store(counts: Counts, word_ids: NDArray[np.int32]) -> pa.Table:
    if np.array_equal(word_ids, np.arange(len(word_ids))):  # a store's first counts
        return counts.pairs
    pairs = counts.renumbered(word_ids)
    return regroup(pairs) if len(pairs) > _WORTH_GROUPING else pairs


def settle(
    connection: Connection, resources: Resources, tolerated: float = 1.0, backlog: int = 0
) -> None:
    """Drop the words that no longer occur, and fold what has gathered in the recent tables.

    Pairs are folded once their changes outnumber `tolerated` times the pairs themselves, so each
    change pays for a bounded share of a fold. Another `backlog` rows may wait for a refresh.
    """
    stored.drop_unused_words(connection)
    sizes = stored.sizes(connection)
    if sizes.recent_words > _MAX_RECENT_WORDS * tolerated:
        stored.fold_words(connection)
    if sizes.recent_pairs > sizes.pairs * tolerated + backlog:
        stored.replace_pairs(connection, summed_pairs(connection, stored.ALL_PAIRS, resources))


def summed_pairs(connection: Connection, source: str, resources: Resources) -> Iterator[pa.Table]:
    """The rows of `source` added up to one per pair, a range of words at a time."""
    for rows in stored.pairs_by_range(connection, source, resources.spare // _BYTES_PER_FOLDED_ROW):
        resources.give_back()
        yield regroup(rows)


def recount(connection: Connection, condition: str, resources: Resources) -> Iterator[Counts]:
    """Counts that add up to those of the documents that meet a condition, from stored tokens."""
    settings = connection.info().settings
    for rows in documents.read(connection, "tokens", condition, tokens_at_once(resources)):
        yield from count_in_parts(stored_tokens(connection, rows), settings, resources)


def stored_tokens(connection: Connection, rows: pa.Table) -> Tokens:
    """The column `tokens` of stored documents, with its words spelled out."""
    ids, offsets = documents.token_ids(rows["tokens"])
    return Tokens(*stored.spell(connection, ids), offsets)


def tokens_at_once(resources: Resources) -> int:
    return min(resources.spare // _BYTES_PER_RECOUNTED_TOKEN, 2**26)

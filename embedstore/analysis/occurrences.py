"""A word's occurrences and what stands around them. Only the documents that have it are read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from embedstore.numeric import arrays
from embedstore.numeric.resources import balanced_slices
from embedstore.settings import CountSettings
from embedstore.storage import documents, postings
from embedstore.storage.connection import Connection

_TOKENS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Postings:
    """The documents that have a word, by ascending number."""

    numbers: NDArray[np.int32]
    counts: NDArray[np.int32]
    lengths: NDArray[np.int32]

    def take(self, chosen: NDArray[Any]) -> Postings:
        return Postings(self.numbers[chosen], self.counts[chosen], self.lengths[chosen])


@dataclass(frozen=True)
class Occurrences:
    numbers: NDArray[np.int32]
    """Each one's document."""
    nths: NDArray[np.int64]
    """Which of the word's occurrences there it is, from 0."""
    windows: NDArray[np.int32]
    """The ids of the words around it, and -1 beyond the document."""
    cells: Any
    """A `csr_array` of what it adds to the word's row of counts, by word id."""


def read_postings(connection: Connection, word_id: int) -> Postings:
    rows = postings.of_word(connection, word_id)
    return Postings(*(arrays.to_numpy(rows[name]) for name in ("number", "count", "length")))


def read_occurrences(
    connection: Connection, word_id: int, found: Postings, shares: Any = 1.0, reach: int = 0
) -> Occurrences:
    """An evenly spaced share of those in some documents, of which there must be one at least."""
    info, parts = connection.info(), []
    # The running sum of the shares passes a whole number at each occurrence that is kept.
    shares = np.broadcast_to(shares, found.counts.shape)
    ends = np.cumsum(found.counts * shares)
    starts = ends - found.counts * shares
    is_read = np.ceil(ends) > np.ceil(starts)
    found, shares, starts = found.take(is_read), shares[is_read], starts[is_read]
    for part in balanced_slices(found.lengths + 8, _TOKENS_AT_ONCE):
        rows = documents.fetch(connection, "tokens", found.numbers[part])
        ids, offsets = documents.token_ids(rows["tokens"])
        places = np.flatnonzero(ids == word_id)
        owners = np.searchsorted(offsets, places, side="right") - 1
        nths = np.arange(len(places)) - np.searchsorted(owners, owners)
        share, start = shares[part][owners], starts[part][owners]
        is_kept = np.ceil(start + (nths + 1) * share) > np.ceil(start + nths * share)
        places, owners, nths = places[is_kept], owners[is_kept], nths[is_kept]
        bounds = offsets[owners, None], offsets[owners + 1, None]
        if info.settings.baskets:
            cells = _in_baskets(ids, offsets, word_id, info.next_word_id)[owners]
            cells = sparse.diags_array((nths == 0).astype(np.float32)) @ cells
        else:
            cells = _in_windows(ids, places, bounds, info.settings, info.next_word_id)
        windows = _around(ids, places, bounds, reach, reach)
        parts.append((found.numbers[part][owners], nths, windows, cells))
    numbers, every_nth, every_window, every_cell = zip(*parts, strict=True)
    columns = map(np.concatenate, (numbers, every_nth, every_window))
    return Occurrences(*columns, cells=sparse.vstack(every_cell, format="csr"))  # type: ignore[misc]


def _around(
    ids: NDArray[np.int32], places: NDArray[Any], bounds: Any, left: int, right: int
) -> NDArray[np.int32]:
    around = places[:, None] + np.arange(-left, right + 1)
    is_inside = (around >= bounds[0]) & (around < bounds[1]) & (around != places[:, None])
    return np.where(is_inside, ids[np.clip(around, 0, len(ids) - 1)], -1)


def _in_windows(
    ids: NDArray[np.int32], places: NDArray[Any], bounds: Any, settings: CountSettings, size: int
) -> Any:
    weights = (np.array(settings.window_weights()) / settings.weight_unit).astype(np.float32)
    contexts = _around(ids, places, bounds, settings.left, settings.right)
    rows, distances = np.nonzero(contexts >= 0)
    cells = weights[distances], (rows, contexts[rows, distances])
    return sparse.csr_array(cells, shape=(len(places), size))


def _in_baskets(ids: NDArray[np.int32], offsets: NDArray[Any], word_id: int, size: int) -> Any:
    shape = len(offsets) - 1, size
    baskets = sparse.csr_array((np.ones(len(ids), np.float32), ids.copy(), offsets), shape=shape)
    baskets.sum_duplicates()
    sizes = np.diff(baskets.indptr)
    baskets.data[:] = np.repeat(1 / np.maximum(sizes - 1, 1), sizes) * (baskets.indices != word_id)
    baskets.eliminate_zeros()
    return baskets

"""A word's vector, shared out among the records that use it.

Each cell of the word's row is divided among the occurrences that made it. So a slice's vector is a
sum over its records, and they can be shuffled or resampled a thousand times at little cost.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from embedstore.analysis.occurrences import Occurrences, Postings, read_occurrences, read_postings
from embedstore.analysis.slices import Integers, Slicing
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.refresh.axes import Axes, axes_of
from embedstore.refresh.methods.cells import FORMULAS
from embedstore.storage import counts
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.lookup import StoredWord
from embedstore.storage.vector_sets import require_set

_RECORDS, _LEAST_RECORDS, _OCCURRENCES = 6000, 100, 120_000
"""What the slices may read in all, and the least for each. Past that they take a random sample."""


@dataclass(frozen=True)
class Uses:
    counts: Integers
    """The word's count in each slice."""
    usable: NDArray[np.float64]
    """The same, but less if the axes lack most of its contexts there, as on a new subject."""
    rate_errors: NDArray[np.float64]
    """The standard error of its share of each slice's tokens, with records as the units."""
    occurrences: Occurrences
    """Those that were read."""
    cells: Any
    """Theirs, with the columns of the axes."""
    contexts: list[str]
    """The words of those columns."""
    owners: Integers
    """Each one's place among the `records`."""
    records: Integers
    slices: Integers
    is_even: NDArray[np.bool_]
    """Whether it is in the sample that takes the same share of every slice."""
    sizes: Floats
    """Each record's occurrences that were read."""
    vectors: Floats
    """Each record's sum. Over the whole corpus, the mean for an occurrence has length 1."""


def read_uses(
    database: Database, connection: Connection, name: str, word: StoredWord, slicing: Slicing
) -> Uses:
    chosen = require_set(connection, name, database.name)
    if chosen.revision != connection.info().revision:
        database.progress.notice(
            "The documents have changed since the last refresh, so new contexts do not count yet."
        )
    axes = axes_of(connection, chosen, database.resources).without_prior().damped()
    found = read_postings(connection, word.word_id)
    inside = found.take(slicing.slices_of(found.numbers) >= 0)
    records, which = np.unique(slicing.record_of[inside.numbers], return_inverse=True)
    record_counts = np.bincount(which, inside.counts)
    totals = slicing.sums(records, record_counts)
    in_own_sample, in_even_sample = _sampled(slicing, records)
    sample = inside.take((in_own_sample | in_even_sample)[which])
    if not len(sample.numbers):
        sample = found.take(np.arange(1))  # which is in no slice, and gives the arrays their shapes
    occurrences = read_occurrences(connection, word.word_id, sample, _shares(slicing, sample))
    is_inside = slicing.slices_of(occurrences.numbers) >= 0
    read, owners = np.unique(
        np.where(is_inside, slicing.record_of[occurrences.numbers * is_inside], -1),
        return_inverse=True,
    )
    column_ids = counts.word_ids(connection, arrays.strings(axes.words))
    cells = with_columns(occurrences.cells, column_ids)
    sizes = np.bincount(owners).astype(np.float32)
    by_record = sparse.csr_array(
        (np.ones(len(owners), np.float32), (owners, np.arange(len(owners))))
    )
    vectors = _vectors(connection, word, axes, column_ids, by_record @ cells, sizes)
    errors = _rate_errors(slicing, records, record_counts, totals)
    slices, is_even = slicing.slice_of[read], np.isin(read, records[in_even_sample])
    known, every = (
        slicing.sums(occurrences.numbers, each.sum(axis=1)) for each in (cells, occurrences.cells)
    )
    usable = totals * np.minimum(2 * known / np.maximum(every, 1e-9), 1)
    by_slice = totals.astype(int), usable, errors
    return Uses(
        *by_slice, occurrences, cells, axes.words, owners, read, slices, is_even, sizes, vectors
    )


def with_columns(cells: Any, column_ids: NDArray[np.int32]) -> Any:
    """From word ids to the columns that have these, of which -1 stays empty."""
    known = np.flatnonzero(column_ids >= 0)
    picks = np.ones(len(known), np.float32), (column_ids[known], known)
    return cells @ sparse.csr_array(picks, shape=(cells.shape[1], len(column_ids)))


def _sampled(slicing: Slicing, records: Integers) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """A sample that has enough of each slice, and one that takes them in proportion."""
    most = max(_RECORDS // len(slicing.slices), _LEAST_RECORDS)
    slices, is_sampled = slicing.slice_of[records], np.zeros(len(records), bool)
    lots = np.random.default_rng(0).random(len(records))
    order = np.argsort(slices + lots)
    is_sampled[order] = np.arange(len(order)) - np.searchsorted(slices[order], slices[order]) < most
    return is_sampled, lots * len(records) < _RECORDS


def _shares(slicing: Slicing, sample: Postings) -> NDArray[np.float64]:
    """Of each document's occurrences. It is the same for all but the smallest slices."""
    totals = np.maximum(slicing.sums(sample.numbers, sample.counts), 1)
    shares = np.minimum(np.maximum(_OCCURRENCES / totals.sum(), _LEAST_RECORDS / totals), 1)
    return np.asarray(shares[slicing.slices_of(sample.numbers)])


def _vectors(
    connection: Connection,
    word: StoredWord,
    axes: Axes,
    column_ids: NDArray[np.int32],
    cells: Any,
    sizes: Floats,
) -> Floats:
    row = counts.row_of(connection, word.word_id)
    weights = np.append(row, 0)[column_ids].astype(np.float32)
    used = np.flatnonzero(weights > 0).astype(np.int32)
    total = np.full(len(used), row.sum(), np.float32)
    values = FORMULAS[axes.settings.method](
        weights[used], total, used, axes.contexts, axes.settings
    )
    # A context that was seen once says the least, and would make most of the noise.
    values = values * weights[used] / (weights[used] + 1)
    parts = axes.basis[used] * values.astype(np.float32)[:, None]
    vectors = cells[:, used] @ (parts / weights[used, None])
    vectors = (vectors * word.count - np.outer(sizes, axes.offset)) * axes.scales
    vectors /= np.linalg.norm((parts.sum(axis=0) - axes.offset) * axes.scales) or 1
    return np.asarray(vectors if axes.rotation is None else vectors @ axes.rotation, np.float32)


def _rate_errors(
    slicing: Slicing, records: Integers, record_counts: NDArray[Any], totals: NDArray[Any]
) -> NDArray[np.float64]:
    """The sum of (count - rate * tokens)² is multiplied out, as most records lack the word."""
    tokens = np.array([max(each.tokens, 1) for each in slicing.slices])
    sizes = np.array([each.records for each in slicing.slices])
    lengths, rates = slicing.record_tokens, totals / tokens
    squares = (
        slicing.sums(records, record_counts**2)
        - 2 * rates * slicing.sums(records, record_counts * lengths[records])
        + rates**2 * np.bincount(slicing.slice_of + 1, lengths**2)[1:]
    )
    # However evenly a few records have it, a count is no surer than Poisson's.
    return np.asarray(
        np.sqrt(np.maximum(squares * sizes / np.maximum(sizes - 1, 1), totals)) / tokens
    )

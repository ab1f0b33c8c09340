"""Count words and pairs. Nothing here touches a store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.counting import pair_kernels
from embedstore.counting.postings import document_counts
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.settings import CountSettings
from embedstore.text.tokens import Tokens, unite

PAIRS = pa.schema([("word_id", pa.int32()), ("context_id", pa.int32()), ("weight", pa.int64())])

_VISITS_PER_TASK = 2**22
_BYTES_PER_VISIT = 36
"""An estimate of the peak. A higher one counts in more parts, which must then be summed."""


@dataclass(frozen=True)
class Counts:
    """Exact counts with their own words. They can be added, negated and pickled."""

    words: pa.Array
    unigrams: NDArray[np.int64]
    documents: NDArray[np.int64]
    """How many have each word."""
    pairs: pa.Table
    """`PAIRS`: positions in `words` and a fixed-point weight, grouped by ascending word."""
    symmetric: bool
    """If so, `pairs` has only the half with word_id >= context_id."""

    def __neg__(self) -> Counts:
        pairs = self.pairs.set_column(2, "weight", pc.negate(self.pairs["weight"]))
        return replace(self, unigrams=-self.unigrams, documents=-self.documents, pairs=pairs)

    def __add__(self, other: Counts) -> Counts:
        words, (ours, theirs) = unite([self.words, other.words])
        sums = np.zeros((2, len(words)), np.int64)
        sums[:, ours] = self.unigrams, self.documents
        sums[:, theirs] += other.unigrams, other.documents
        both = pa.concat_tables([self.pairs, other.renumbered(theirs)])  # our words come first
        return Counts(words, sums[0], sums[1], regroup(both), self.symmetric)

    @cached_property
    def totals(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """n(w) and n(c) for each word, in fixed point."""
        by_word, by_context = np.zeros((2, len(self.words)), np.int64)
        for words, contexts, weights in columns(self.pairs):
            pair_kernels.add_totals(words, contexts, weights, self.symmetric, by_word, by_context)
        if self.symmetric:
            by_word = by_context = by_word + by_context
        return by_word, by_context

    def word_table(self) -> pa.Table:
        by_word, by_context = self.totals
        return arrays.table(
            word=self.words,
            count=self.unigrams,
            documents=self.documents,
            word_total=by_word,
            context_total=by_context,
        )

    def renumbered(self, ids: NDArray[np.int32]) -> pa.Table:
        """The pairs with `ids[i]` for word i. They are no longer grouped."""
        parts = []
        for old_words, old_contexts, weights in columns(self.pairs):
            words, contexts = arrays.take(ids, old_words), arrays.take(ids, old_contexts)
            if self.symmetric:
                words, contexts = np.maximum(words, contexts), np.minimum(words, contexts)
            parts.append((words, contexts, weights))
        return _pair_table(parts)


def count(documents: Tokens, settings: CountSettings, resources: Resources) -> Counts:
    """Count in memory. It is quickest if the most frequent words come first."""
    resources.give_back()
    unigrams, spread = occurrences(documents), document_counts(documents)
    if settings.baskets:
        documents = distinct(documents)
    parts = _count_pairs(documents, settings, resources) if len(documents.ids) else []
    return Counts(documents.words, unigrams, spread, _pair_table(parts), settings.symmetric)


def count_in_parts(
    documents: Tokens, settings: CountSettings, resources: Resources
) -> Iterator[Counts]:
    for part in countable_parts(documents, settings, resources):
        yield count(documents[part], settings, resources)


def countable_parts(
    documents: Tokens, settings: CountSettings, resources: Resources
) -> list[slice]:
    """Runs of documents that are each small enough for the memory limit."""
    lengths = documents.lengths
    if settings.baskets:
        visits = lengths + np.minimum(lengths, len(documents.words)) ** 2 * 2
    else:
        reach = settings.left if settings.symmetric else settings.left + settings.right
        visits = lengths * (reach + 1)
    return balanced_slices(visits, resources.spare // _BYTES_PER_VISIT)


def occurrences(documents: Tokens) -> NDArray[np.int64]:
    return pair_kernels.tally(arrays.frozen(documents.ids), len(documents.words))


def by_frequency(documents: Tokens) -> Tokens:
    """Renumber the words from the most frequent down, without those that do not occur."""
    counts = occurrences(documents)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ranks = np.zeros(len(counts), np.int32)
    ranks[order] = np.arange(len(order))
    words = documents.words.take(arrays.to_arrow(order))
    return Tokens(words, arrays.take(ranks, documents.ids), documents.offsets)


def distinct(documents: Tokens) -> Tokens:
    """Keep the first occurrence of each word in each document."""
    ids, offsets = arrays.frozen(documents.ids), arrays.frozen(documents.offsets)
    return documents.where(pair_kernels.first_in_document(ids, offsets, len(documents.words)))


def regroup(pairs: pa.Table) -> pa.Table:
    """Add up rows in any order to one per pair, grouped by ascending word, without zeros."""
    if not len(pairs):
        return _pair_table([])
    words, contexts, weights = (arrays.frozen(arrays.to_numpy(column)) for column in pairs.columns)
    out = np.empty_like(words), np.empty_like(contexts), np.empty_like(weights)
    written = pair_kernels.regroup(words, contexts, weights, *out)
    return _pair_table([tuple(column[:written] for column in out)])


def columns(pairs: pa.Table) -> Iterator[tuple[NDArray[Any], ...]]:
    """A table of pairs as numpy columns, a batch at a time."""
    for batch in pairs.to_batches():
        yield tuple(arrays.frozen(arrays.to_numpy(column)) for column in batch.columns)


def _count_pairs(
    documents: Tokens, settings: CountSettings, resources: Resources
) -> list[tuple[NDArray[Any], ...]]:
    """Index where each word occurs, then add up one word's row at a time."""
    size = len(documents.words)
    counts = occurrences(documents)
    starts = arrays.offsets_of(counts)
    ids, offsets = arrays.frozen(documents.ids), arrays.frozen(documents.offsets)
    if settings.baskets:
        places: NDArray[Any] = pair_kernels.documents_by_word(ids, offsets, starts)
        sizes = documents.lengths
        weights = np.rint(settings.weight_unit / np.maximum(sizes - 1, 1)).astype(np.int64)
        visits = np.bincount(ids, np.repeat(sizes, sizes), size).astype(np.int64)
    else:
        weights = np.array(settings.window_weights(), np.int64)
        padded = np.empty(len(ids) + len(weights) * len(offsets), np.int32)
        places = np.empty(len(ids), np.int32 if len(padded) < 2**31 else np.int64)
        pair_kernels.pad_and_index(ids, offsets, starts, len(weights), padded, places)
        ids = padded
        visits = counts * len(weights)
    room = np.minimum(visits, np.arange(1, size + 1) if settings.symmetric else size)

    def count_rows(rows: slice) -> tuple[NDArray[Any], ...]:
        out = tuple(np.empty(room[rows].sum() + 1, kind) for kind in (np.int32, np.int32, np.int64))
        index = (rows.start, rows.stop, ids, starts, places, weights)
        if settings.baskets:
            written = pair_kernels.basket_rows(*index, offsets, *out)
        else:
            written = pair_kernels.window_rows(*index, settings.left, settings.symmetric, *out)
        return tuple(column[:written] for column in out)

    return resources.map(count_rows, balanced_slices(visits, max(_VISITS_PER_TASK, 4 * size)))


def _pair_table(parts: Sequence[tuple[NDArray[Any], ...]]) -> pa.Table:
    batches = [pa.RecordBatch.from_arrays([*map(arrays.to_arrow, p)], schema=PAIRS) for p in parts]
    return pa.Table.from_batches(batches, PAIRS)

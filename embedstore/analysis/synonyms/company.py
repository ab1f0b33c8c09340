"""What words' rows of counts say about pairs of them."""

from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from embedstore.analysis.synonyms.vocabulary import LEADING_WORDS, Vocabulary
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats, Ids, Longs
from embedstore.numeric.kernels import kernel
from embedstore.refresh.rows import RowReader
from embedstore.storage import counts
from embedstore.storage.database import Database

LEAST_SHARE = 1e-4
"""Smaller shares of a word's contexts are dropped, so that no row grows with the corpus."""
_FEW_WORDS = 5000
_SHARED_CONTEXTS = 3


@dataclass(frozen=True)
class Company:
    shares: Any
    """p(context | word), as a square `csr_array` in which only some words have their rows."""
    totals: Floats
    background: Floats
    """p(context)."""

    def share(self, words: Longs, contexts: Longs) -> Floats:
        if not len(words):
            return np.zeros(0, np.float32)
        return np.asarray(self.shares[words, contexts])

    def weight(self, a: Longs, b: Longs) -> Floats:
        """How much two words occur together."""
        weights = self.share(a, b) * self.totals[a], self.share(b, a) * self.totals[b]
        return np.maximum(*weights)  # type: ignore[no-any-return]

    def together(self, a: Longs, b: Longs) -> Floats:
        """`weight` as a multiple of chance. Halves keep rare pairs near 1."""
        expected = self.totals[a] * self.background[b]
        return np.asarray((self.weight(a, b) + 0.5) / (expected + 0.5))

    @cached_property
    def focus(self) -> Floats:
        """How much better than chance each word's other uses foretell the contexts of one."""
        shares, sizes = self.shares, np.diff(self.shares.indptr)
        others = np.maximum(shares.data - np.repeat(1 / self.totals, sizes), 0)
        gains = shares.data * np.log1p(others / self.background[shares.indices])
        cells = sparse.csr_array((gains, shares.indices, shares.indptr), shape=shares.shape)
        return np.asarray(cells.sum(axis=1))

    def fit(self, common: Longs, rare: Longs) -> Floats:
        """`focus`, for the contexts of a rare word as a common one foretells them.

        Unlike a cosine, it does not shrink with the rare word's count.
        """
        order, fits = np.argsort(common, kind="stable"), np.empty(len(common), np.float32)
        fits[order] = _fits(*self._arrays, common[order], rare[order])
        return fits

    def shared_contexts(self, a: Longs, b: Longs) -> list[list[int]]:
        found = _shared(*self._arrays, a, b, _SHARED_CONTEXTS)
        return [[context for context in row if context >= 0] for row in found.tolist()]

    @property
    def _arrays(self) -> tuple[Longs, Ids, Floats, Floats]:
        shares = self.shares
        contexts = shares.indices.astype(np.int32, copy=False)
        return shares.indptr.astype(np.int64), contexts, shares.data, self.background


def read_company(database: Database, vocabulary: Vocabulary, places: Longs) -> Company:
    """`places` are those of the words that need rows, in order."""
    table, size = vocabulary.table, len(vocabulary.words)
    sizes, contexts, shares = [], [], []
    with database.read() as connection:
        settings = connection.info().settings
        ids = counts.word_ids(connection, arrays.whole(table["word"]))
        words = arrays.with_columns(table, word_id=ids).take(arrays.to_arrow(places))
        reader = RowReader(words, ids[:LEADING_WORDS], 0, settings, database)
        if len(places) <= _FEW_WORDS:
            reader.read_few(connection)
        else:
            reader.read_all(connection)
    with closing(reader):
        for rows in reader.other_blocks():
            cells = rows.cells
            cells.data /= np.repeat(rows.totals, np.diff(cells.indptr))
            cells.data[cells.data < LEAST_SHARE] = 0
            cells.eliminate_zeros()
            sizes.append(np.diff(cells.indptr))
            contexts.append(cells.indices.copy())  # not views, which would keep what was dropped
            shares.append(cells.data.copy())
    all_sizes = np.zeros(size, np.int64)
    all_sizes[places] = np.concatenate(sizes)
    parts = np.concatenate(shares), np.concatenate(contexts), arrays.offsets_of(all_sizes)
    matrix = sparse.csr_array(parts, shape=(size, size))
    matrix.sort_indices()
    totals, as_contexts = (
        np.maximum(arrays.to_numpy(table[name]) / settings.weight_unit, 1).astype(np.float32)
        for name in ("word_total", "context_total")
    )
    return Company(matrix, totals, as_contexts / as_contexts.sum())


@kernel
def _fits(
    starts: Longs, contexts: Ids, shares: Floats, background: Floats, common: Longs, rare: Longs
) -> Floats:
    """It is quick if equal `common` words are adjacent."""
    fits, gains = np.zeros(len(common), np.float32), np.zeros(len(background), np.float32)
    for pair, word in enumerate(common):
        if pair == 0 or word != common[pair - 1]:
            for at in range(starts[word], starts[word + 1]):
                gains[contexts[at]] = np.log1p(shares[at] / background[contexts[at]])
        for at in range(starts[rare[pair]], starts[rare[pair] + 1]):
            fits[pair] += shares[at] * gains[contexts[at]]
        if pair + 1 == len(common) or word != common[pair + 1]:
            for at in range(starts[word], starts[word + 1]):
                gains[contexts[at]] = 0
    return fits


@kernel
def _shared(
    starts: Longs, contexts: Ids, shares: Floats, background: Floats, a: Longs, b: Longs, k: int
) -> NDArray[np.int32]:
    """Each pair's `k` most telling contexts in common, and -1 for any that it lacks."""
    found, best = np.full((len(a), k), -1, np.int32), np.zeros((len(a), k), np.float32)
    for pair in range(len(a)):
        other, end = starts[b[pair]], starts[b[pair] + 1]
        for at in range(starts[a[pair]], starts[a[pair] + 1]):
            context = contexts[at]
            while other < end and contexts[other] < context:
                other += 1
            if other == end or contexts[other] != context or context in (a[pair], b[pair]):
                continue
            share = min(shares[at], shares[other])
            value = np.sqrt(share) * np.log(share / background[context] / 2)
            for place in range(k):  # it goes in order, and pushes the others down
                if value > best[pair, place]:
                    value, best[pair, place] = best[pair, place], value
                    context, found[pair, place] = found[pair, place], context
    return found

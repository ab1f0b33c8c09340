"""Words' rows of counts, read from a store so that they can be used without its lock."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.counting.counts import Counts, columns, regroup
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats, Ids
from embedstore.numeric.kernels import kernel
from embedstore.numeric.resources import Resources, slices
from embedstore.numeric.sparse import Cells, general_matrix, symmetric_matrix, unsorted_matrix
from embedstore.numeric.spool import Spool
from embedstore.settings import CountSettings
from embedstore.storage import counts
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database

BLOCK_WORDS = 2**14
"""Rows are projected this many at a time. Fewer would copy the axes more often."""
_PAIRS_PER_READ = 2**22
"""Fewer would scan the unfolded pairs more often."""
_MEMORY_SHARE = 0.1
"""For the leading block's cells, and again for the others'. The rest is spilled to disk."""


@dataclass(frozen=True)
class Rows:
    """Some words, and how much each occurs with each context of the axes."""

    words: list[str]
    counts: NDArray[np.int64]
    totals: NDArray[np.float64]
    """n(w): each word's weight over all contexts, those without a column included."""
    cells: Any
    """A scipy `csr_array` of float32. If it has more columns than the axes, it is sorted."""

    @classmethod
    def of(cls, words: pa.Table, cells: Any, settings: CountSettings) -> Rows:
        """`words` has the store's `word`, `count` and `word_total`."""
        totals = arrays.to_numpy(words["word_total"]) / settings.weight_unit
        return cls(words["word"].to_pylist(), arrays.to_numpy(words["count"]), totals, cells)


class RowReader:
    """Sorts pairs into the rows of `words`. It holds one block at a time, and spills the others.

    Its columns are the words with `column_ids`. The `leading` words must be just those.
    """

    def __init__(
        self,
        words: pa.Table,
        column_ids: Ids,
        leading: int,
        settings: CountSettings,
        database: Database,
    ) -> None:
        folder, resources = database.path.parent, database.resources
        self._words, self._column_ids, self._leading = words, column_ids, leading
        self._settings, self._resources = settings, resources
        self._square: Spool[Cells] = Spool(folder, resources.spare * _MEMORY_SHARE)
        self._others: Spool[Cells] = Spool(folder, resources.spare * _MEMORY_SHARE)
        self._parts_by_block: dict[int, list[int]] = defaultdict(list)

    def read_all(self, connection: Connection) -> None:
        parts = counts.pairs_by_range(connection, counts.ALL_PAIRS, _PAIRS_PER_READ)
        is_folded = not counts.sizes(connection).recent_pairs
        self._take(connection, parts, is_folded)

    def read_few(self, connection: Connection) -> None:
        ids = arrays.to_numpy(self._words["word_id"])
        self._take(connection, [counts.pairs_of(connection, ids, self._column_ids)], False)

    def leading_block(self) -> Rows:
        """The rows of the leading words. They can be taken once."""
        with closing(self._square):
            if self._settings.symmetric:
                cells = symmetric_matrix(self._square, self._leading, self._resources)
            else:
                cells = general_matrix(list(self._square), (self._leading, self._leading))
        return Rows.of(self._words[: self._leading], cells, self._settings)

    def other_blocks(self) -> Iterator[Rows]:
        others = self._words[self._leading :]
        for block, part in enumerate(slices(len(others), BLOCK_WORDS)):
            parts = [self._others[index] for index in self._parts_by_block[block]]
            cells = general_matrix(parts, (part.stop - part.start, len(self._column_ids)))
            yield Rows.of(others[part], cells, self._settings)

    def close(self) -> None:
        self._square.close()
        self._others.close()

    def _take(self, connection: Connection, parts: Iterable[pa.Table], is_folded: bool) -> None:
        size = connection.info().next_word_id
        row_of = _places(size, arrays.to_numpy(self._words["word_id"]))
        column_of = _places(size, self._column_ids)
        shape = self._leading, self._settings.symmetric, self._settings.weight_unit
        for pairs in self._resources.ahead(parts, is_slow=bool):
            for batch in columns(pairs if is_folded else regroup(pairs)):
                square, others = _route(batch[0], batch[1], batch[2], row_of, column_of, *shape)
                self._square.append(_frozen(square), 12 * len(square[0]))
                self._keep_by_block(*others)
            self._resources.give_back()

    def _keep_by_block(self, rows: Ids, contexts: Ids, weights: Floats) -> None:
        blocks = (rows // BLOCK_WORDS).astype(np.uint16)  # which numpy sorts in linear time
        order = np.argsort(blocks, kind="stable")
        for block, chosen in enumerate(np.split(order, np.bincount(blocks).cumsum())):
            if len(chosen):
                self._parts_by_block[block].append(len(self._others))
                cells = rows[chosen] % BLOCK_WORDS, contexts[chosen], weights[chosen]
                self._others.append(cells, 12 * len(chosen))


def cells_of(
    counted: Counts,
    rows: NDArray[Any],
    column_ids: NDArray[Any],
    settings: CountSettings,
    resources: Resources,
) -> Any:
    """`Rows.cells` for some words of counts that are in memory."""
    row_of, column_of = _places(len(counted.words), rows), _places(len(counted.words), column_ids)

    def route(batch: tuple[NDArray[Any], ...]) -> Cells:
        shape = 0, settings.symmetric, settings.weight_unit
        return _route(batch[0], batch[1], batch[2], row_of, column_of, *shape)[1]

    return unsorted_matrix(
        resources.map(route, columns(counted.pairs)), (len(rows), len(column_ids))
    )


def _places(size: int, ids: NDArray[Any]) -> Ids:
    """For each id up to `size`, where it is among `ids`, or -1."""
    places = np.full(size, -1, np.int32)
    places[ids[ids >= 0]] = np.flatnonzero(ids >= 0)
    return places


def _frozen(cells: Cells) -> Cells:
    return arrays.frozen(cells[0]), arrays.frozen(cells[1]), arrays.frozen(cells[2])


@kernel
def _route(
    words: Ids,
    contexts: Ids,
    weights: NDArray[np.int64],
    row_of: Ids,
    column_of: Ids,
    leading: int,
    mirrored: bool,
    unit: int,
) -> tuple[Cells, Cells]:
    """The cells among the leading words, and those of other rows, which are numbered from 0.

    If `mirrored`, a pair stands for both its cells, though among the leading words it stays one.
    """
    size = len(words)
    square = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.float32)
    room = size if leading else 2 * size
    other = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    squares = others = 0
    for at in range(size):
        word, context, weight = words[at], contexts[at], weights[at] / unit
        row, mirror = row_of[word], row_of[context]
        if 0 <= row < leading and 0 <= mirror < leading:
            square[0][squares], square[1][squares], square[2][squares] = row, mirror, weight
            squares += 1
        if row >= leading and column_of[context] >= 0:
            other[0][others], other[1][others] = row - leading, column_of[context]
            other[2][others] = weight
            others += 1
        if mirrored and word != context and mirror >= leading and column_of[word] >= 0:
            other[0][others], other[1][others] = mirror - leading, column_of[word]
            other[2][others] = weight
            others += 1
    return (
        (square[0][:squares].copy(), square[1][:squares].copy(), square[2][:squares].copy()),
        (other[0][:others], other[1][:others], other[2][:others]),
    )

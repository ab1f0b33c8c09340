"""Workers tokenise, count, and sum by ranges of words. What comes back needs only appending."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice, pairwise
from operator import add

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.cluster import Cluster, Future
from embedstore.counting.counts import count_in_parts, regroup
from embedstore.ingest.counted import Counted, Numbered, tokenize_rows
from embedstore.ingest.remote.reading import PIECE_BYTES, Piece
from embedstore.ingest.staging import Staged, wanted_rows
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Ids, Longs
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.settings import CountSettings
from embedstore.text.tokens import unite

_HELD_PARTS, _SENT_PARTS = 256, 32
"""How many are summed together. Tasks grow as its square, and the scheduler keeps what is sent."""
_ROWS_PER_RANGE = 2**23
"""Before they are summed. More take more memory on both sides, and fewer take more tasks."""


def count_on_workers(
    cluster: Cluster,
    staged: Staged,
    wanted: NDArray[np.bool_],
    settings: CountSettings,
    resources: Resources,
) -> Iterator[Spread]:
    alone, parts = replace(resources, threads=1), _parts(cluster, staged, wanted)
    cluster.slots()  # a worker that has joined must be checked before it gets a task
    while some := list(islice(parts, _HELD_PARTS if staged.held else _SENT_PARTS)):
        counted = [cluster.submit(_count, rows, settings, alone) for rows, _ in some]
        united = cluster.submit(_unite, *(cluster.submit(_words, each) for each in counted))
        sizes = [size for _, size in some]
        del some
        yield Spread(cluster, counted, sizes, united, cluster.result(cluster.submit(_sums, united)))


@dataclass(frozen=True)
class Spread:
    """Counted rows that lie on the workers, in parts."""

    cluster: Cluster
    parts: list[Future]
    sizes: list[int]
    united: Future
    words: pa.Table

    def __len__(self) -> int:
        return sum(self.sizes)

    def __sizeof__(self) -> int:
        return 0  # so that it is never spilled

    def word_table(self) -> pa.Table:
        return self.words

    def numbered(self, word_ids: Ids, first_number: int) -> Numbered:
        submit, sent = self.cluster.submit, self.cluster.send(word_ids)
        firsts = (first_number + arrays.offsets_of(np.array(self.sizes)))[:-1].tolist()
        ids = [submit(_own_ids, self.united, sent, at) for at in range(len(self.parts))]
        tasks = list(zip(self.parts, ids, firsts, strict=True))
        pairs = [submit(_pairs, part, own) for part, own, _ in tasks]
        postings = [submit(Counted.postings, *each) for each in tasks]
        documents = (submit(Counted.documents, *each) for each in tasks)
        return Numbered(
            self._by_ranges(pairs, regroup),
            self._by_ranges(postings, _sorted),
            self.cluster.results(documents),
        )

    def _by_ranges(
        self, tables: list[Future], combine: Callable[[pa.Table], pa.Table]
    ) -> Iterator[pa.Table]:
        """`combine` all the rows of each range of words. The tables are in the words' order."""
        submit = self.cluster.submit
        bounds = self.cluster.result(submit(_bounds, *(submit(_sizes, each) for each in tables)))
        yield from self.cluster.results(
            submit(_combined, combine, *(submit(_cut, each, low, high) for each in tables))
            for low, high in pairwise(bounds)
        )


def _parts(
    cluster: Cluster, staged: Staged, wanted: NDArray[np.bool_]
) -> Iterator[tuple[Future, int]]:
    """The wanted rows on the workers, and how many each part has."""
    for positions, piece in staged.held:
        if size := int(wanted[positions].sum()):
            yield cluster.submit(_wanted, piece, positions.start, wanted[positions]), size
    for rows in staged.chunks(wanted, PIECE_BYTES):
        yield cluster.send(arrays.copied(rows)), len(rows)


def _wanted(piece: Piece, start: int, marks: NDArray[np.bool_]) -> pa.Table:
    return wanted_rows(pa.concat_tables(piece.contents), start, marks)


def _count(rows: pa.Table, settings: CountSettings, resources: Resources) -> Counted:
    tokens = tokenize_rows(rows, settings, resources)
    counts = reduce(add, count_in_parts(tokens, settings, resources))
    return Counted(rows, counts, tokens.ids, tokens.offsets)


def _words(part: Counted) -> pa.Table:
    return part.word_table()


def _unite(*tables: pa.Table) -> tuple[pa.Table, list[Ids]]:
    """The sums, from the most frequent word down, and where each table's words are in them."""
    words, places = unite([arrays.whole(table["word"]) for table in tables])
    sums = {name: np.zeros(len(words), np.int64) for name in tables[0].column_names[1:]}
    for table, own in zip(tables, places, strict=True):
        for name, column in sums.items():
            column[own] += arrays.to_numpy(table[name])
    order = np.argsort(-sums["count"], kind="stable")
    ranks = np.argsort(order).astype(np.int32)
    united = arrays.table(word=words, **sums).take(arrays.to_arrow(order))
    return united, [ranks[own] for own in places]


def _sums(united: tuple[pa.Table, list[Ids]]) -> pa.Table:
    return united[0]


def _own_ids(united: tuple[pa.Table, list[Ids]], word_ids: Ids, part: int) -> Ids:
    return word_ids[united[1][part]]


def _pairs(part: Counted, word_ids: Ids) -> pa.Table:
    return regroup(part.counts.renumbered(word_ids))


def _sizes(table: pa.Table) -> tuple[Ids, Longs]:
    """Its words, and how many rows each has."""
    words = arrays.to_numpy(table["word_id"])
    starts = np.flatnonzero(np.diff(words, prepend=np.int32(-1)))
    return words[starts], np.diff(starts, append=len(words))


def _bounds(*sizes: tuple[Ids, Longs]) -> list[int]:
    words, rows = map(np.concatenate, zip(*sizes, strict=True))
    totals = np.bincount(words, rows)
    return [0, *(each.stop for each in balanced_slices(totals, _ROWS_PER_RANGE))]


def _cut(table: pa.Table, low: int, high: int) -> pa.Table:
    start, stop = np.searchsorted(
        arrays.to_numpy(table["word_id"]), np.array([low, high], np.int32)
    )
    return arrays.copied(table[start:stop])


def _combined(combine: Callable[[pa.Table], pa.Table], *cuts: pa.Table) -> pa.Table:
    return combine(pa.concat_tables(cuts))


def _sorted(postings: pa.Table) -> pa.Table:
    """The parts come in the order of their documents, which a stable sort keeps."""
    order = np.argsort(arrays.to_numpy(postings["word_id"]), kind="stable")
    return postings.take(arrays.to_arrow(order))

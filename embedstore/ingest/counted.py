"""Tokenise and count staged rows, here or on a cluster, without touching the store."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.counting.counts import PAIRS, Counts, by_frequency, count, countable_parts, distinct
from embedstore.counting.postings import postings_of
from embedstore.counting.tables import pairs_to_store
from embedstore.errors import InputError
from embedstore.ingest.staging import Staged, place
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Ids, Longs
from embedstore.numeric.resources import Resources
from embedstore.numeric.spool import Spool
from embedstore.settings import CountSettings
from embedstore.settings.counting import MAX_BASKET, MAX_ITEM_LENGTH
from embedstore.storage.database import Database
from embedstore.storage.documents import token_column
from embedstore.text.tokenizer import Tokenizer
from embedstore.text.tokens import Tokens

_MEMORY_SHARE = 0.1
"""For counts that wait for the write lock. The rest is spilled to disk."""


class Numbered(NamedTuple):
    """Tables with the store's word ids. Each may be made only when it is asked for."""

    pairs: Iterable[pa.Table]
    postings: Iterable[pa.Table]
    documents: Iterable[pa.Table]


class Part(Protocol):
    """Staged rows that have been counted. Its length is their number."""

    def __len__(self) -> int: ...

    def word_table(self) -> pa.Table: ...

    def numbered(self, word_ids: Ids, first_number: int) -> Numbered:
        """`word_ids` are the store's for the words in `word_table`."""


@dataclass(frozen=True)
class Counted:
    """A `Part` in memory."""

    rows: pa.Table
    counts: Counts
    token_ids: Ids
    """Positions in `counts.words`. Row i has those from `offsets[i]` to `offsets[i + 1]`."""
    offsets: Longs

    def __len__(self) -> int:
        return len(self.rows)

    def __sizeof__(self) -> int:
        return int(self.counts.pairs.nbytes + self.rows.nbytes + self.token_ids.nbytes)

    def word_table(self) -> pa.Table:
        return self.counts.word_table()

    def numbered(self, word_ids: Ids, first_number: int) -> Numbered:
        # The pairs are let go once they are written, and their memory serves the rest.
        rest = replace(self, counts=replace(self.counts, pairs=pa.Table.from_batches([], PAIRS)))
        return Numbered(
            _later(pairs_to_store, self.counts, word_ids),
            _later(rest.postings, word_ids, first_number),
            _later(rest.documents, word_ids, first_number),
        )

    def documents(self, word_ids: Ids, first_number: int) -> pa.Table:
        return arrays.with_columns(
            self.rows,
            token_count=np.diff(self.offsets),
            tokens=token_column(arrays.take(word_ids, self.token_ids), self.offsets),
            number=self._numbers(first_number),
        )

    def postings(self, word_ids: Ids, first_number: int) -> pa.Table:
        tokens = Tokens(self.counts.words, self.token_ids, self.offsets)
        return postings_of(tokens, self.counts.documents, word_ids, self._numbers(first_number))

    def _numbers(self, first: int) -> Ids:
        return np.arange(first, first + len(self), dtype=np.int32)


def _later(make: Callable[..., pa.Table], *arguments: object) -> Iterator[pa.Table]:
    yield make(*arguments)


Counter = Callable[[Staged, NDArray[np.bool_], CountSettings, Resources], Iterable[Part]]
"""Counts the staged rows that are marked."""


def count_here(
    staged: Staged, wanted: NDArray[np.bool_], settings: CountSettings, resources: Resources
) -> Iterable[Part]:
    for rows in staged.chunks(wanted):
        resources.give_back()
        tokens = tokenize_rows(rows, settings, resources)
        for part in countable_parts(tokens, settings, resources):
            some = tokens[part]
            yield Counted(rows[part], count(some, settings, resources), some.ids, some.offsets)


@contextmanager
def counted_ahead(database: Database, parts: Iterable[Part], rows: int) -> Iterator[Iterable[Part]]:
    """Do the counting now, and keep its results for when the write lock is held."""
    spool: Spool[Part] = Spool(database.path.parent, database.resources.spare * _MEMORY_SHARE)
    with closing(spool):
        with database.progress.task("Counting", rows) as advance:
            for part in parts:
                spool.append(part, part.__sizeof__())
                advance(len(part))
                del part
        yield spool


def tokenize_rows(rows: pa.Table, settings: CountSettings, resources: Resources) -> Tokens:
    """Tokenise, and refuse tokens and baskets that are past their limits."""
    tokens = by_frequency(Tokenizer(settings).tokenize(rows["text"], resources, rows["separator"]))
    too_long = arrays.to_numpy(pc.utf8_length(tokens.words)) > MAX_ITEM_LENGTH
    if too_long.any():
        row = np.searchsorted(tokens.offsets, too_long[tokens.ids].argmax(), side="right") - 1
        raise InputError(
            f"{place(rows, row)}: a token is past the limit of {MAX_ITEM_LENGTH:,} characters."
        )
    if settings.baskets and tokens.lengths.max() > MAX_BASKET:
        sizes = distinct(tokens).lengths
        if sizes.max() > MAX_BASKET:
            raise InputError(
                f"{place(rows, sizes.argmax())}: a basket of {sizes.max():,} items is past "
                f"the limit of {MAX_BASKET:,}. Split it, or make the store with a numeric --window."
            )
    return tokens

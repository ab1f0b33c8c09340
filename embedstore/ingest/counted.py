"""Tokenise and count staged rows, here or on a cluster, without touching the store."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.counting.counts import Counts, by_frequency, count_in_parts, distinct
from embedstore.errors import InputError
from embedstore.ingest.staging import place
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.numeric.spool import Spool
from embedstore.settings import CountSettings
from embedstore.settings.counting import MAX_BASKET, MAX_ITEM_LENGTH
from embedstore.storage.database import Database
from embedstore.text.tokenizer import Tokenizer
from embedstore.text.tokens import Tokens

_MEMORY_SHARE = 0.1
"""For counts that wait for the write lock. The rest is spilled to disk."""


@dataclass(frozen=True)
class Counted:
    """Staged rows with all that the store needs of them."""

    rows: pa.Table
    counts: Counts
    token_ids: NDArray[np.int32]
    """Positions in `counts.words`. Row i has those from `offsets[i]` to `offsets[i + 1]`."""
    offsets: NDArray[np.int64]


Counter = Callable[[Iterable[pa.Table], CountSettings, Resources], Iterable[Counted]]


def count_chunks(
    chunks: Iterable[pa.Table], settings: CountSettings, resources: Resources
) -> Iterable[Counted]:
    for rows in chunks:
        resources.give_back()
        tokens = tokenize_rows(rows, settings, resources)
        for part, counts in count_in_parts(tokens, settings, resources):
            yield Counted(rows[part], counts, tokens[part].ids, tokens[part].offsets)
            del counts  # or they would be held while the next are made


@contextmanager
def counted_ahead(
    database: Database, parts: Iterable[Counted], rows: int
) -> Iterator[Iterable[Counted]]:
    """Do the counting now, and keep its results for when the write lock is held."""
    spool: Spool[Counted] = Spool(database.path.parent, database.resources.spare * _MEMORY_SHARE)
    with closing(spool):
        with database.progress.task("Counting", rows) as advance:
            for part in parts:
                spool.append(
                    part, part.counts.pairs.nbytes + part.rows.nbytes + part.token_ids.nbytes
                )
                advance(len(part.rows))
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

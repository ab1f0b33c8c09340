"""Tokenise and count staged rows, here or on a cluster, without touching the store."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.counting.counts import Counts, by_frequency, count_in_parts, distinct
from embedstore.errors import InputError
from embedstore.ingest.staging import place
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.settings import CountSettings
from embedstore.settings.counting import MAX_BASKET, MAX_ITEM_LENGTH
from embedstore.text.tokenizer import Tokenizer
from embedstore.text.tokens import Tokens


@dataclass(frozen=True)
class Tokenized:
    """Rows with their tokens, which are numbered like the words of the `Counts` just before."""

    rows: pa.Table
    tokens: Tokens


Step = Counts | Tokenized
Preparer = Callable[[Iterable[pa.Table], CountSettings, Resources], Iterator[Step]]


def prepare(
    chunks: Iterable[pa.Table], settings: CountSettings, resources: Resources
) -> Iterator[Step]:
    """For each chunk of rows: its counts, in one part or more, and then the rows themselves."""
    for rows in chunks:
        resources.give_back()
        tokens = tokenize_rows(rows, settings, resources)
        yield from count_in_parts(tokens, settings, resources)
        yield Tokenized(rows, tokens)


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


def step_bytes(step: Step) -> int:
    if isinstance(step, Counts):
        return int(step.pairs.nbytes + step.words.nbytes)
    return int(step.rows.nbytes + step.tokens.ids.nbytes)

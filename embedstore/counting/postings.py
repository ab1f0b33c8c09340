"""Turn documents' tokens into postings."""

import numpy as np
import pyarrow as pa

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Ids, Longs
from embedstore.numeric.kernels import kernel
from embedstore.text.tokens import Tokens


def document_counts(documents: Tokens) -> Longs:
    """How many of the documents have each word."""
    ids, offsets = arrays.frozen(documents.ids), arrays.frozen(documents.offsets)
    return _count_documents(ids, offsets, len(documents.words))


def postings_of(documents: Tokens, sizes: Longs, word_ids: Ids, numbers: Ids) -> pa.Table:
    """One row per word and document that has it, by ascending `word_id` and then `number`.

    For each of the tokens' words, `sizes` has its `document_counts` and `word_ids` its stored id.
    """
    order = np.argsort(word_ids)
    starts = np.empty(len(order), np.int64)
    starts[order] = arrays.offsets_of(sizes[order])[:-1]
    ids, offsets = arrays.frozen(documents.ids), arrays.frozen(documents.offsets)
    places, counts = np.empty(sizes.sum(), np.int32), np.empty(sizes.sum(), np.int32)
    _invert(ids, offsets, starts, places, counts)
    return arrays.table(
        word_id=np.repeat(word_ids[order], sizes[order]),
        number=arrays.take(numbers, places),
        count=counts,
        length=arrays.take(documents.lengths.astype(np.int32), places),
    )


@kernel
def _count_documents(ids: Ids, offsets: Longs, size: int) -> Longs:
    counts, last_seen = np.zeros(size, np.int64), np.zeros(size, np.int32)
    for document in range(1, len(offsets)):
        for word in ids[offsets[document - 1] : offsets[document]]:
            counts[word] += last_seen[word] != document
            last_seen[word] = document
    return counts


@kernel
def _invert(ids: Ids, offsets: Longs, starts: Longs, documents: Ids, counts: Ids) -> None:
    """From each word's start on, the documents that have it and how often. Uses up `starts`."""
    tally, present = np.zeros(len(starts), np.int32), np.empty(len(starts) + 1, np.int32)
    for document in range(len(offsets) - 1):
        distinct = 0
        for word in ids[offsets[document] : offsets[document + 1]]:
            present[distinct] = word
            distinct += tally[word] == 0
            tally[word] += 1
        for word in present[:distinct]:
            documents[starts[word]], counts[starts[word]] = document, tally[word]
            starts[word] += 1
            tally[word] = 0

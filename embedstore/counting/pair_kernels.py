"""The hot loops of counting. All of them assume that ids are below the size they are given."""

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric.arrays import Ids, Longs
from embedstore.numeric.kernels import kernel, prefetch

_GAP = 2**31 - 1
"""Stands between documents. It is above every id."""


@kernel
def tally(ids: Ids, size: int) -> Longs:
    counts = np.zeros(size, np.int64)
    for word in ids:
        counts[word] += 1
    return counts


@kernel
def first_in_document(ids: Ids, offsets: Longs, size: int) -> NDArray[np.bool_]:
    first = np.zeros(len(ids), np.bool_)
    last_seen = np.zeros(size, np.int64)
    for document in range(1, len(offsets)):
        for at in range(offsets[document - 1], offsets[document]):
            first[at] = last_seen[ids[at]] != document
            last_seen[ids[at]] = document
    return first


@kernel
def pad_and_index(
    ids: Ids, offsets: Longs, starts: Longs, gap: int, padded: Ids, places: Ids
) -> None:
    """Put `gap` fillers around each document, and list each word's new places from `starts`."""
    next_free = starts.copy()
    written = 0
    for document in range(len(offsets)):
        for _ in range(gap):
            padded[written] = _GAP
            written += 1
        for at in range(offsets[document], offsets[min(document + 1, len(offsets) - 1)]):
            word = ids[at]
            padded[written] = word
            places[next_free[word]] = written
            next_free[word] += 1
            written += 1


@kernel
def documents_by_word(ids: Ids, offsets: Longs, starts: Longs) -> Longs:
    documents = np.empty(len(ids), np.int64)
    next_free = starts.copy()
    for document in range(len(offsets) - 1):
        for at in range(offsets[document], offsets[document + 1]):
            documents[next_free[ids[at]]] = document
            next_free[ids[at]] += 1
    return documents


@kernel
def window_rows(
    first: int,
    stop: int,
    padded: Ids,
    starts: Longs,
    places: Ids,
    weights: Longs,
    left: int,
    half: bool,
    out_words: Ids,
    out_contexts: Ids,
    out_weights: Longs,
) -> int:
    """Write the pairs of words `first` to `stop`, and return their number.

    `weights` runs across the window, with the word itself at `left`. With `half`, contexts that
    come after the word in id order are left to their own rows. The outputs need one spare place.
    """
    size = stop if half else len(starts) - 1
    sums = np.zeros(size + 1, np.int64)
    sums[size] = 1  # what is not wanted is added here, which spares an unpredictable branch
    written = 0
    for word in range(first, stop):
        highest = word if half else size - 1
        row_start = written
        for at in range(starts[word], starts[word + 1]):
            ahead = places[min(at + 16, len(places) - 1)] - left
            prefetch(padded, ahead)
            prefetch(padded, ahead + len(weights) - 1)
            corner = places[at] - left
            for step in range(len(weights)):
                context = np.int64(padded[np.uint64(corner + step)])
                slot = np.uint64(context if (context <= highest) & (step != left) else size)
                out_contexts[np.uint64(written)] = context
                written += sums[slot] == 0
                sums[slot] += weights[step]
            sums[size] = 1
        _flush(word, row_start, written, sums, out_words, out_contexts, out_weights)
    return written


@kernel
def basket_rows(
    first: int,
    stop: int,
    ids: Ids,
    starts: Longs,
    baskets: Longs,
    weights: Longs,
    offsets: Longs,
    out_words: Ids,
    out_contexts: Ids,
    out_weights: Longs,
) -> int:
    """As `window_rows` with `half`, for baskets without repeats that each have one weight."""
    sums = np.zeros(stop, np.int64)
    written = 0
    for word in range(first, stop):
        row_start = written
        for basket in baskets[starts[word] : starts[word + 1]]:
            for context in ids[offsets[basket] : offsets[basket + 1]]:
                if context < word:
                    out_contexts[written] = context
                    written += sums[context] == 0
                    sums[context] += weights[basket]
        _flush(word, row_start, written, sums, out_words, out_contexts, out_weights)
    return written


@kernel
def _flush(
    word: int, start: int, stop: int, sums: Longs, words: Ids, contexts: Ids, weights: Longs
) -> None:
    for at in range(start, stop):
        words[at] = word
        weights[at] = sums[contexts[at]]
        sums[contexts[at]] = 0


@kernel
def add_totals(
    words: Ids, contexts: Ids, weights: Longs, half: bool, by_word: Longs, by_context: Longs
) -> None:
    """Add up rows and columns. With `half`, the diagonal counts for the rows alone."""
    for at in range(len(words)):
        by_word[words[at]] += weights[at]
        if not (half and words[at] == contexts[at]):
            by_context[contexts[at]] += weights[at]


@kernel
def regroup(
    words: Ids, contexts: Ids, weights: Longs, out_words: Ids, out_contexts: Ids, out_weights: Longs
) -> int:
    """Sort rows by word, add up those of one pair, drop zeros, and count them. Needs a row."""
    lowest, highest, widest = words[0], words[0], contexts[0]
    for at in range(len(words)):
        lowest, highest = min(lowest, words[at]), max(highest, words[at])
        widest = max(widest, contexts[at])
    stops = np.zeros(highest - lowest + 2, np.int64)
    for word in words:
        stops[word - lowest + 1] += 1
    for row in range(1, len(stops)):
        stops[row] += stops[row - 1]
    for at in range(len(words)):
        row = words[at] - lowest
        out_contexts[stops[row]] = contexts[at]
        out_weights[stops[row]] = weights[at]
        stops[row] += 1
    sums = np.zeros(widest + 1, np.int64)
    start = written = 0
    for row in range(len(stops) - 1):
        for at in range(start, stops[row]):
            sums[out_contexts[at]] += out_weights[at]
        for at in range(start, stops[row]):
            context = out_contexts[at]
            out_words[written] = row + lowest
            out_contexts[written] = context
            out_weights[written] = sums[context]
            written += sums[context] != 0
            sums[context] = 0
        start = stops[row]
    return written

"""Find words by their spelling: the same, another form, or a slip of the fingers."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Longs
from embedstore.numeric.kernels import kernel
from embedstore.settings.searching import FORM_ENDING, FORM_SHARE, FORM_START

Letters = NDArray[np.uint32]

_BUCKETS = 2**16
_ONE_SLIP, _TWO_SLIPS = 4, 9
"""The letters that a word needs to be corrected so. Shorter ones resemble too many others."""


class Spellings:
    """A list of words, as code points."""

    def __init__(self, words: pa.Array) -> None:
        self.offsets = arrays.offsets_of(arrays.to_numpy(pc.utf8_length(words)))
        self.letters = np.frombuffer(arrays.joined(words).encode("utf-32-le"), np.uint32)
        self._keys = _start_keys(self.letters, self.offsets, FORM_START)

    def alike(self, others: Spellings) -> tuple[Longs, Longs, NDArray[np.bool_]]:
        """Pairs of one of the others and one of ours that are forms of a word, or the same."""
        order, starts = self._buckets
        found = _forms(
            self.letters, self.offsets, order, starts, others.letters, others.offsets,
            others._keys, FORM_START, FORM_SHARE, FORM_ENDING,
        )  # fmt: skip
        return found[:, 0], found[:, 1], found[:, 2] > 0

    def nearest(self, word: str) -> Longs:
        """Ours that the fewest edits lead to, if those are few for its length."""
        allowed = (len(word) >= _ONE_SLIP) + (len(word) >= _TWO_SLIPS)
        given = Spellings(arrays.strings([word]))
        # Each edit changes the length by one at most, and the set of letters by two.
        close = np.flatnonzero(
            np.bitwise_count(self._letter_sets ^ given._letter_sets) <= 2 * allowed
        )
        close = close[np.abs(self.offsets[close + 1] - self.offsets[close] - len(word)) <= allowed]
        edits = _edit_distances(self.letters, self.offsets, close, given.letters)
        return close[edits == edits.min(initial=allowed)]  # type: ignore[no-any-return]

    @cached_property
    def _buckets(self) -> tuple[Longs, Longs]:
        sizes = np.bincount(self._keys, minlength=_BUCKETS)
        return np.argsort(self._keys, kind="stable"), arrays.offsets_of(sizes)

    @cached_property
    def _letter_sets(self) -> NDArray[Any]:
        return np.bitwise_or.reduceat(np.uint32(1) << (self.letters % 32), self.offsets[:-1])


@kernel
def _start_keys(letters: Letters, offsets: Longs, length: int) -> NDArray[np.uint16]:
    """A hash of the first letters, which all forms of a word share."""
    keys = np.empty(len(offsets) - 1, np.uint16)
    for word in range(len(keys)):
        key = 0
        for at in range(offsets[word], min(offsets[word] + length, offsets[word + 1])):
            key = key * 37 + letters[at]
        keys[word] = key % _BUCKETS
    return keys


@kernel
def _forms(
    letters: Letters,
    offsets: Longs,
    order: Longs,
    starts: Longs,
    asked_letters: Letters,
    asked_offsets: Longs,
    asked_keys: NDArray[np.uint16],
    least: int,
    share: float,
    ending: int,
) -> Longs:
    """Rows of an asked word, a known one, and whether they are the same."""
    found = []
    for asked, key in enumerate(asked_keys):
        start, length = asked_offsets[asked], asked_offsets[asked + 1] - asked_offsets[asked]
        for known in order[starts[key] : starts[key + 1]]:
            other_start, other_length = offsets[known], offsets[known + 1] - offsets[known]
            shared, shorter, longer = 0, min(length, other_length), max(length, other_length)
            while (
                shared < shorter and asked_letters[start + shared] == letters[other_start + shared]
            ):
                shared += 1
            if shared == longer or shared >= max(least, share * longer, longer - ending):
                found.append((asked, known, np.int64(shared == longer)))
    rows = np.empty((len(found), 3), np.int64)
    for at, row in enumerate(found):
        rows[at, 0], rows[at, 1], rows[at, 2] = row
    return rows


@kernel
def _edit_distances(letters: Letters, offsets: Longs, chosen: Longs, word: Letters) -> Longs:
    """Letters added, dropped or changed, and neighbours swapped, to reach each chosen word."""
    distances = np.empty(len(chosen), np.int64)
    table = np.empty((len(word) + 1, len(word) + 3), np.int64)  # the others are at most 2 longer
    for at, known in enumerate(chosen):
        other = letters[offsets[known] : offsets[known + 1]]
        for i in range(len(word) + 1):
            for j in range(len(other) + 1):
                if i == 0 or j == 0:
                    table[i, j] = i + j
                    continue
                changed = table[i - 1, j - 1] + (word[i - 1] != other[j - 1])
                table[i, j] = min(changed, table[i - 1, j] + 1, table[i, j - 1] + 1)
                if i > 1 and j > 1 and word[i - 1] == other[j - 2] and word[i - 2] == other[j - 1]:
                    table[i, j] = min(table[i, j], table[i - 2, j - 2] + 1)
        distances[at] = table[len(word), len(other)]
    return distances

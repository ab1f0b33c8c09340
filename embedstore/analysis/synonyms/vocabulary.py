"""The words among which synonyms are sought. All else in this package knows them by place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats, Longs
from embedstore.numeric.resources import slices
from embedstore.query.search.spellings import Spellings
from embedstore.query.vectors import Vectors
from embedstore.storage import counts
from embedstore.storage.connection import Connection
from embedstore.text.stopwords import ENGLISH

LEADING_WORDS = 50_000
"""Only these are contexts, or the commoner word of a pair. The time grows with their square."""
_NO_WORD = r"\pN|^[a-zA-Z]$|^\PL*$"
"""Years, sizes and initials are alike, but mean different things."""
_PAIRS_AT_ONCE = 2**14


@dataclass(frozen=True)
class Vocabulary:
    table: pa.Table
    words: list[str]
    """Most frequent first."""
    counts: NDArray[np.int64]
    vectors: Vectors
    rows: Longs
    """Each word's row in `vectors`, or -1."""
    is_term: NDArray[np.bool_]
    """Whether it can be in a pair."""
    is_common: NDArray[np.bool_]
    """Whether it is a term that is frequent enough for others to be judged by."""
    is_original: NDArray[np.bool_]
    """Whether others can be its misspellings or short forms. A function word can have them too."""
    asked: Longs | None

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return arrays.to_numpy(pc.utf8_length(self.table["word"])).astype(np.int64)

    def spellings(self, places: Longs) -> Spellings:
        return Spellings(arrays.strings(self.spell(places)))

    def cosines(self, a: Longs, b: Longs) -> Floats:
        """0 where either word has no vector."""
        units, found = self.vectors.units, np.zeros(len(a), np.float32)
        for part in slices(len(a), _PAIRS_AT_ONCE):
            found[part] = np.vecdot(units[self.rows[a[part]]], units[self.rows[b[part]]])
        return np.where((self.rows[a] >= 0) & (self.rows[b] >= 0), found, 0)

    def spell(self, places: Longs) -> list[str]:
        return [self.words[place] for place in places.tolist()]

    def is_wanted(self, a: Longs, b: Longs) -> Any:
        """Whether each pair has a word that was asked about, if any was."""
        if self.asked is None:
            return np.ones(len(a), bool)
        return np.isin(a, self.asked) | np.isin(b, self.asked)


def read_vocabulary(
    connection: Connection, vectors: Vectors, min_count: int, asked: list[str] | None
) -> Vocabulary:
    """A word that occurs once shows too little, unless the user asks what it or another is."""
    order = f"count >= {2 if asked is None else 1} ORDER BY count DESC, word"
    table = counts.words(connection, "word, count, word_total, context_total", order)
    words, frequencies = table["word"].to_pylist(), arrays.to_numpy(table["count"])
    is_term, is_function = np.ones(len(words), bool), np.zeros(len(words), bool)
    if not vectors.settings.items:
        is_term = ~arrays.to_numpy(pc.match_substring_regex(table["word"], _NO_WORD))
        is_function = arrays.to_numpy(pc.is_in(table["word"], arrays.strings(ENGLISH)))
        is_term &= ~is_function
    places = None
    if asked is not None:
        places = np.flatnonzero(arrays.to_numpy(pc.is_in(table["word"], arrays.strings(asked))))
        is_term[places] = True
    is_frequent = (frequencies >= min_count) & (np.arange(len(words)) < LEADING_WORDS)
    kinds = is_term, is_frequent & is_term, is_frequent & (is_term | is_function)
    rows = arrays.positions(words, vectors.words)
    return Vocabulary(table, words, frequencies, vectors, rows, *kinds, places)

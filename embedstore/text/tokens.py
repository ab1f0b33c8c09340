"""Tokenised documents, held as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.numeric import arrays


@dataclass(frozen=True)
class Tokens:
    """Document i is `words[ids[offsets[i] : offsets[i + 1]]]`."""

    words: pa.Array
    """Distinct strings. Some may not occur."""
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, token_lists: pa.Array | pa.ChunkedArray) -> Self:
        """Number the words in a column of lists."""
        tokens, offsets = arrays.flattened(token_lists)
        return cls(*encode(tokens), offsets)

    @classmethod
    def concatenated(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        words, maps = unite([part.words for part in parts])
        ids = np.concatenate([new[part.ids] for new, part in zip(maps, parts, strict=True)])
        return cls(words, ids, arrays.offsets_of(np.concatenate([p.lengths for p in parts])))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, documents: slice) -> Tokens:
        offsets = self.offsets[documents.start : documents.stop + 1]
        return Tokens(self.words, self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def take(self, documents: NDArray[Any]) -> Tokens:
        """The documents at these positions, in this order."""
        chosen = arrays.lists(self.offsets, arrays.to_arrow(self.ids)).take(
            arrays.to_arrow(documents)
        )
        ids, offsets = arrays.flattened(chosen)
        return Tokens(self.words, arrays.to_numpy(ids), offsets)

    def where(self, keep: NDArray[np.bool_]) -> Tokens:
        """Keep the tokens that are marked, and close the gaps."""
        dropped_before = np.searchsorted(np.flatnonzero(~keep), self.offsets)
        return Tokens(self.words, self.ids[keep], self.offsets - dropped_before)

    def without(self, unwanted: NDArray[np.bool_]) -> Tokens:
        """Drop every occurrence of the words that are marked."""
        return self.where(~unwanted[self.ids]) if unwanted.any() else self

    def to_lists(self) -> list[list[str]]:
        tokens = self.words.take(arrays.to_arrow(self.ids)).to_pylist()
        return [tokens[start:stop] for start, stop in pairwise(self.offsets.tolist())]


def encode(strings: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct strings, in order of appearance, and each string's position among them."""
    encoded = strings.cast(pa.large_string()).dictionary_encode()
    return encoded.dictionary, arrays.to_numpy(encoded.indices)


def unite(vocabularies: Sequence[pa.Array]) -> tuple[pa.Array, list[NDArray[np.int32]]]:
    """All the words, and for each vocabulary where its words are among them."""
    words, ids = encode(pa.concat_arrays(vocabularies))
    return words, np.split(ids, np.cumsum([len(each) for each in vocabularies])[:-1])

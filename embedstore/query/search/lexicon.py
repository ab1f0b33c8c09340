"""A store's words as a search needs them. Nothing here grows with the number of documents."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.means import frequency_weights
from embedstore.query.search.spellings import Spellings
from embedstore.query.vectors import Vectors
from embedstore.settings.searching import COMMON_DOCUMENTS, COSTLY_DOCUMENTS
from embedstore.storage import documents
from embedstore.storage.postings import Index

_BYTES_PER_WORD = 150


def lexicon_bytes(words: int, vectors: Vectors | None) -> int:
    """With the vectors."""
    return words * _BYTES_PER_WORD + (vectors.nbytes if vectors is not None else 0)


class Lexicon:
    """It holds for one state of the store. Its arrays are indexed by word id."""

    def __init__(self, index: Index, vectors: Vectors | None) -> None:
        info, table = index.connection.info(), index.all_words()
        self.signature, self.settings = index.connection.signature, info.settings
        self.vectors = vectors
        self._ids, self._words = arrays.to_numpy(table["word_id"]), arrays.whole(table["word"])
        self.size = info.next_word_id
        self.nbytes = lexicon_bytes(self.size, vectors)
        self._places = self._by_id(np.arange(len(table)))
        self.counts = self._by_id(arrays.to_numpy(table["count"]))
        self.documents = self._by_id(arrays.to_numpy(table["documents"]))
        self.total_documents, self.numbers = documents.extent(index.connection)
        self.mean_length = max(float(self.counts.sum()), 1) / max(self.total_documents, 1)
        self.common_above = min(
            max(self.total_documents / 2, COMMON_DOCUMENTS),
            max(self.total_documents / 4, COSTLY_DOCUMENTS),
        )

        self._ignores_case = self.settings.keep_case and not self.settings.items
        self.rows = np.full(self.size, -1, np.int32)
        """Each word's row among the vectors, or -1."""
        with ThreadPoolExecutor(1) as pool:  # this is paid after every write, so it is shared out
            linking = pool.submit(self._link, vectors) if vectors is not None else None
            self._spellings = Spellings(
                pc.utf8_lower(self._words) if self._ignores_case else self._words
            )
        if linking:
            self.ids_by_row, self.mean_weights = linking.result()

    def _link(self, vectors: Vectors) -> tuple[NDArray[np.int64], Floats]:
        found = pc.index_in(self._words, vectors.word_column)
        ids, rows = self._ids[arrays.to_numpy(found.is_valid())], arrays.to_numpy(found.drop_null())
        ids_by_row = np.full(len(vectors), -1)
        self.rows[ids], ids_by_row[rows] = rows, ids
        return ids_by_row, frequency_weights(vectors.counts)

    def spell(self, ids: NDArray[Any]) -> list[str]:
        return self._words.take(arrays.to_arrow(self._places[ids])).to_pylist()  # type: ignore[no-any-return]

    def folded(self, word: str) -> str:
        """A search ignores case, also in a store of text that keeps it."""
        return pc.utf8_lower(arrays.string(word)).as_py() if self._ignores_case else word

    def alike(self, words: Sequence[str]) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]:
        """Pairs of a place in `words` and the id of a form of it, and whether that is the same."""
        asked, known, is_same = self._spellings.alike(Spellings(arrays.strings(words)))
        keep = is_same | np.array([self.has_forms(word) for word in words], bool)[asked]
        return asked[keep], self._ids[known[keep]], is_same[keep]

    def has_forms(self, word: str) -> bool:
        """Items, numbers and codes that look alike are not alike."""
        return not (self.settings.items or any(map(str.isdigit, word)))

    def usual_spellings(self, words: Sequence[str]) -> dict[str, str]:
        """Those of some folded words that the corpus has, each in its most frequent case."""
        asked, ids, is_same = self.alike(words)
        found = zip(
            self.counts[ids[is_same]].tolist(),
            self.spell(ids[is_same]),
            asked[is_same],
            strict=True,
        )
        return {words[at]: spelled for _, spelled, at in sorted(found)}

    def correct(self, word: str) -> str | None:
        """The likeliest meaning of a word that the corpus lacks."""
        if not (self.has_forms(word) and len(self._ids)):
            return None
        ids = self._ids[self._spellings.nearest(word)]
        if not len(ids):
            ids = self.alike([word])[1]
        choices = zip((-self.counts[ids]).tolist(), self.spell(ids), strict=True)
        return min(choices, default=(0, None))[1]

    @cached_property
    def phrases(self) -> dict[str, str]:
        """The accepted phrases that occur, by their folded spellings."""
        ids = np.unique([each for listed in self.phrases_with.values() for each in listed])
        return {self.folded(phrase): phrase for phrase in sorted(self.spell(ids.astype(int)))}

    @cached_property
    def phrases_with(self) -> dict[str, list[int]]:
        """For each word that accepted phrases have swallowed, the ids of those."""
        found: dict[str, list[int]] = {}
        if self.settings.phrases:
            ids = self._ids[arrays.to_numpy(pc.match_substring(self._words, " "))]
            for word_id, phrase in zip(ids.tolist(), self.spell(ids), strict=True):
                for word in set(self.folded(phrase).split(" ")):
                    found.setdefault(word, []).append(word_id)
        return found

    def _by_id(self, values: NDArray[Any]) -> NDArray[np.int64]:
        spread = np.zeros(self.size, np.int64)
        spread[self._ids] = values
        return spread

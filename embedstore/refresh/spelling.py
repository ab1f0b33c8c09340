"""What spelling says about meaning, learned from the words of the axes.

An n-gram that many words have, an affix, gets a vector by ridge regression. A rarer one, a stem,
only links words, and only as far as their contexts agree: `planets` borrows from `planet`, but
`chevrolet` does not from `chevron`. Numbers and codes are left alone.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from embedstore.numeric.arrays import Floats, Longs
from embedstore.numeric.kernels import kernel, summing_kernel
from embedstore.numeric.products import SparseRows
from embedstore.numeric.resources import Resources, slices

Hashes = NDArray[np.uint64]
_Parts = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int32], Floats]

_SHORTEST, _LONGEST = 3, 6
"""The letters of an n-gram."""
_AFFIX_WORDS = 40
"""With fewer, look-alikes return through the affixes. With more, each stem links more words."""
_RIDGE = 4.0
"""With less, an affix learns the accidents of the few words that have it."""
_STEM_DAMPING = 4.0
"""A word whose links are weaker than this in all borrows in proportion to them."""
_LEAST_LIKENESS = 0.03
"""A fainter link would cost as much as any other, and add next to nothing."""
_AGREEMENT = (0.0, 0.25)
"""The cosines by contexts between which a link comes to count in full."""
_AFFIX_WEIGHT, _AFFIX_POWER = 0.75, 0.15
"""For a word seen 500 times, and how that grows for rarer ones. More helps grammar, not meaning."""
_STEM_WEIGHT, _STEM_HALF_COUNT = 2.0, 200
"""For the rarest words, and the count from which it fades. More helps word pairs, but makes
`albanian` the answer to analogies that ask for `albania`."""
_WORDS_PER_TASK = 2048
"""Larger tasks share out less evenly among threads, and smaller ones cost more calls."""


@dataclass(frozen=True)
class Spelling:
    weight: float
    words: list[str]
    usage: NDArray[np.float16]
    """Their unit vectors by contexts alone."""
    mean: Floats
    affixes: Hashes
    affix_vectors: Floats
    fitted: _Lexicon | None = None
    """That of the words, if it is at hand."""

    def knows_part_of(self, word: str) -> bool:
        affixes, stems, _ = self._lexicon.describe([word])
        return bool(affixes.nnz or stems.nnz)

    @cached_property
    def _lexicon(self) -> _Lexicon:
        return self.fitted or _Lexicon(self.words, self.affixes)

    @cached_property
    def _usage(self) -> Floats:
        return self.usage.astype(np.float32)

    @cached_property
    def _residuals(self) -> Floats:
        """What relatives borrow: that which a word has beyond the mean and its own affixes."""
        explained: Floats = self._lexicon.own_affixes @ self.affix_vectors
        explained += self.mean
        return np.subtract(self._usage, explained, out=explained)


class _Lexicon:
    """The n-grams of some words. Any word is described by them, weighted by idf, at length 1."""

    def __init__(self, words: list[str], affixes: Hashes | None = None) -> None:
        self._places = {word: place for place, word in enumerate(words)}
        hashes, pointers = _ngrams(words)
        self._grams, columns = np.unique(hashes, return_inverse=True)
        matrix = self._matrix(columns, pointers)
        spread = np.bincount(matrix.indices, minlength=matrix.shape[1])
        self._idf = np.log((len(words) + 1) / np.maximum(spread, 1)).astype(np.float32)
        self.affixes = self._grams[spread[:-1] >= _AFFIX_WORDS] if affixes is None else affixes
        self._affix_columns = self._columns(self.affixes)
        self._is_stem = np.append(np.ones(len(self._grams), bool), False)
        self._is_stem[self._affix_columns] = False
        self.own_affixes, stems = self._split(matrix)
        self.words_by_stem = SparseRows.of(stems.T.tocsr())

    def describe(self, words: Sequence[str]) -> tuple[Any, Any, NDArray[Any]]:
        """Words by affixes, words by stems, and each word's own place in the lexicon, or -1."""
        hashes, pointers = _ngrams(words)
        affixes, stems = self._split(self._matrix(self._columns(hashes), pointers))
        return affixes, stems, np.array([self._places.get(word, -1) for word in words])

    def _columns(self, hashes: Hashes) -> Longs:
        """One last column stands for all unknown n-grams."""
        columns = np.searchsorted(self._grams, hashes)
        is_known = columns < len(self._grams)
        is_known[is_known] = self._grams[columns[is_known]] == hashes[is_known]
        return np.where(is_known, columns, len(self._grams))

    def _matrix(self, columns: Longs, pointers: NDArray[Any]) -> Any:
        cells = (
            np.ones(len(columns), np.float32),
            columns.astype(np.int32),
            pointers.astype(np.int32),
        )
        matrix = csr_array(cells, (len(pointers) - 1, len(self._grams) + 1))
        matrix.sum_duplicates()
        return matrix

    def _split(self, matrix: Any) -> tuple[Any, Any]:
        matrix.data = self._idf[matrix.indices] * np.sqrt(matrix.data)
        norms = SparseRows.of(matrix).norms()
        matrix.data /= np.repeat(np.where(norms > 0, norms, 1), np.diff(matrix.indptr))
        affixes = matrix[:, self._affix_columns]
        matrix.data *= self._is_stem[matrix.indices]
        matrix.eliminate_zeros()
        return affixes, matrix


def fit_spelling(weight: float, words: list[str], usage: Floats, resources: Resources) -> Spelling:
    from scipy.linalg import solve

    lexicon, mean = _Lexicon(words), usage.mean(axis=0)
    by_affix = lexicon.own_affixes.T.tocsr()
    gram = (by_affix @ lexicon.own_affixes).toarray()
    gram[np.diag_indices_from(gram)] += _RIDGE
    sums = SparseRows.of(by_affix).times(usage - mean, resources)
    vectors = solve(gram, sums, assume_a="pos").astype(np.float16).astype(np.float32)
    rounded = usage.astype(np.float16)
    return Spelling(weight, words, rounded, mean, lexicon.affixes, vectors, lexicon)


def by_spelling(
    spelling: Spelling, words: list[str], counts: NDArray[Any], usage: Floats, resources: Resources
) -> Floats:
    """What to add to words' unit vectors. A rarer word has less else to go on, and gets more.

    A word without contexts, whose `usage` is zero, takes every link in full.
    """
    lexicon, known, residuals = spelling._lexicon, spelling._usage, spelling._residuals
    counts = np.maximum(counts, 5)
    stem_shares = _STEM_WEIGHT * np.sqrt(_STEM_HALF_COUNT / (_STEM_HALF_COUNT + counts))
    affix_shares = _AFFIX_WEIGHT * (500 / counts) ** _AFFIX_POWER
    result = np.empty_like(usage)

    def describe(rows: slice) -> None:
        affixes, stems, places = lexicon.describe(words[rows])
        affixes.data *= np.repeat(affix_shares[rows].astype(np.float32), np.diff(affixes.indptr))
        added = affixes @ spelling.affix_vectors
        own = usage[rows], np.asarray(usage[rows].any(axis=1)), places, stem_shares[rows]
        _borrow(
            _parts(SparseRows.of(stems)),
            _parts(lexicon.words_by_stem),
            *own,
            known,
            residuals,
            added,
        )
        result[rows] = added * np.float32(spelling.weight)

    resources.map(describe, slices(len(words), _WORDS_PER_TASK))
    return result


def _ngrams(words: Sequence[str]) -> tuple[Hashes, NDArray[np.int64]]:
    """Hashes of each word's n-grams, its two ends included, and their n + 1 offsets."""
    has_digit = re.compile(r"\d").search
    words = ["" if has_digit(word) else word for word in words]
    text = "".join(f"\1{word}\2" for word in words).encode("utf-32-le", "replace")
    letters = np.frombuffer(text, np.uint32)
    ends = np.cumsum(np.fromiter(map(len, words), np.int64, len(words)) + 2)
    hashes = np.empty(len(letters) * (_LONGEST - _SHORTEST + 1), np.uint64)
    offsets = np.zeros(len(words) + 1, np.int64)
    _hash_ngrams(letters, ends, hashes, offsets)
    return hashes[: offsets[-1]], offsets


@kernel
def _hash_ngrams(letters: NDArray[np.uint32], ends: Longs, hashes: Hashes, offsets: Longs) -> None:
    """Stores keep these hashes, so they must not change."""
    start = written = 0
    for word in range(len(ends)):
        for first in range(start, ends[word]):
            running = np.uint64(0)
            for at in range(first, min(first + _LONGEST, ends[word])):
                running = (running + np.uint64(letters[at])) * np.uint64(0x9E3779B97F4A7C15)
                running ^= running >> np.uint64(29)
                if at - first + 1 >= _SHORTEST:
                    hashes[written] = running
                    written += 1
        start, offsets[word + 1] = ends[word], written


def _parts(rows: SparseRows) -> _Parts:
    return rows.starts, rows.stops, rows.indices, rows.values


@summing_kernel
def _borrow(
    by_word: _Parts,
    by_stem: _Parts,
    usage: Floats,
    has_contexts: NDArray[np.bool_],
    places: Longs,
    shares: NDArray[np.float64],
    known: Floats,
    residuals: Floats,
    out: Floats,
) -> None:
    """Add known words' residuals by their links: likeness of stems times agreement of contexts."""
    starts, stops, stems, stem_weights = by_word
    stem_starts, stem_stops, others, other_weights = by_stem
    low, high = _AGREEMENT
    links, linked = np.zeros(len(known), np.float32), np.zeros(len(known) + 1, np.int32)
    for row in range(len(starts)):
        size = 0
        for at in range(starts[row], stops[row]):
            for member in range(stem_starts[stems[at]], stem_stops[stems[at]]):
                linked[size] = others[member]
                size += links[others[member]] == 0
                links[others[member]] += stem_weights[at] * other_weights[member]
        total = 0.0
        for other in linked[:size]:
            if links[other] < _LEAST_LIKENESS or other == places[row]:
                links[other] = 0
            elif has_contexts[row]:
                cosine = np.float32(0)
                for k in range(known.shape[1]):
                    cosine += usage[row, k] * known[other, k]
                links[other] *= min(max((float(cosine) - low) / (high - low), 0.0), 1.0)
            total += links[other]
        for other in linked[:size]:
            if links[other] > 0:
                weight = np.float32(shares[row] * links[other] / (_STEM_DAMPING + total))
                for k in range(out.shape[1]):
                    out[row, k] += weight * residuals[other, k]
            links[other] = 0

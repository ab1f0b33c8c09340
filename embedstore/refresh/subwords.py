"""What spelling says about meaning: ridge regression of vectors on character n-grams."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.kernels import summing_kernel
from embedstore.numeric.products import LANES, SparseRows, as_panel, empty_panel
from embedstore.numeric.resources import Resources, slices

RIDGE = 4.0
_LENGTHS = range(3, 7)
_TOLERANCE = 0.04
_MAX_STEPS = 50
_TYPICAL_COUNT = 500


def ngram_matrix(words: Sequence[str], known: int | None = None) -> Any:
    """Words by the n-grams that two of the first `known` words share: idf-weighted, unit rows."""
    known = len(words) if known is None else known
    text = "".join(f"\1{word}\2" for word in words).encode("utf-32-le", "replace")
    codes = np.frombuffer(text, np.uint32).astype(np.uint64)
    lengths = np.fromiter(map(len, words), np.int64, len(words)) + 2
    room = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(codes))
    hashes = np.zeros((len(codes), len(_LENGTHS)), np.uint64)
    running = np.zeros(len(codes), np.uint64)
    for length in range(1, _LENGTHS.stop):
        running = (running + np.roll(codes, 1 - length)) * np.uint64(0x9E3779B97F4A7C15)
        running ^= running >> np.uint64(29)
        if length in _LENGTHS:
            hashes[:, length - _LENGTHS.start] = running
    fits = room[:, None] >= np.array(_LENGTHS)
    grams = arrays.to_numpy(arrays.to_arrow(hashes[fits]).dictionary_encode().indices)
    pointers = arrays.offsets_of(sum(np.maximum(lengths - n + 1, 0) for n in _LENGTHS))  # type: ignore[arg-type]
    shape = len(words), grams.max(initial=0) + 1
    matrix = csr_array(
        (np.ones(len(grams), np.float32), grams.copy(), pointers.astype(np.int32)), shape
    )
    matrix.sum_duplicates()
    spread = np.bincount(matrix.indices[: matrix.indptr[known]], minlength=shape[1])
    shared = np.flatnonzero(spread >= 2)
    matrix = matrix[:, shared]
    matrix.data = np.log(known / spread[shared]).astype(np.float32)[matrix.indices]
    norms = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= np.repeat(np.where(norms > 0, norms, 1), np.diff(matrix.indptr))
    return matrix


def weights_by_count(counts: NDArray[Any], weight: float) -> Floats:
    """`weight` for a word seen 500 times. A rarer one has less to go on besides its spelling."""
    return (weight * (_TYPICAL_COUNT / np.maximum(counts, 5)) ** 0.15).astype(np.float32)  # type: ignore[no-any-return]


def smooth(vectors: Floats, grams: Any, weights: Floats, resources: Resources) -> None:
    """Add to each unit vector, in place, its weight times what its n-grams predict."""
    ridge = _Ridge(grams)

    def smooth_panel(columns: slice) -> None:
        centred = as_panel(vectors[:, columns])
        centred -= np.ones(len(centred), np.float32) @ centred / len(centred)
        duals, residual = ridge.solve(centred)
        duals *= RIDGE
        centred -= duals
        centred -= residual  # which leaves G Gᵀ duals, the prediction
        centred *= weights[:, None]
        vectors[:, columns] += centred[:, : columns.stop - columns.start]

    resources.map(smooth_panel, slices(vectors.shape[1], LANES))


def from_spelling(unseen: Sequence[str], words: Sequence[str], vectors: Floats) -> Floats:
    """What the same regression predicts for other words, as a deviation from the mean vector.

    The row is zero for a word that shares no n-gram with the vocabulary.
    """
    grams = ngram_matrix([*words, *unseen], len(words))
    known = grams[: len(words)]
    ridge, centred = _Ridge(known), vectors - vectors.mean(axis=0)
    likeness = (known @ grams[len(words) :].T).tocsc()
    parts = [
        (ridge.solve(as_panel(likeness[:, part].toarray()))[0].T @ centred)[
            : part.stop - part.start
        ]
        for part in slices(len(unseen), LANES)
    ]
    return np.concatenate(parts)


class _Ridge:
    """Ridge regression in its dual form, which has a row per word and none per n-gram."""

    def __init__(self, grams: Any) -> None:
        self._by_word, self._by_gram = SparseRows.of(grams), SparseRows.of(grams.T.tocsr())

    def solve(self, targets: Floats) -> tuple[Floats, Floats]:
        """(G Gᵀ + λ)⁻¹ targets and the residual, by conjugate gradients on the whole panel."""
        solution, residual, direction = as_panel(targets[:, :0]), targets.copy(), as_panel(targets)
        product, work = empty_panel(len(targets)), empty_panel(len(self._by_gram))
        flat = [each.reshape(-1) for each in (solution, residual, direction, product)]
        square = initial = float(flat[1] @ flat[1])
        for _ in range(_MAX_STEPS):
            if square <= initial * _TOLERANCE**2:
                break
            self._by_word.times_panel(self._by_gram.times_panel(direction, work), product)
            square = _step(flat[0], flat[1], flat[2], flat[3], square)
        return solution, residual


@summing_kernel
def _step(
    solution: Floats, residual: Floats, direction: Floats, product: Floats, square: float
) -> float:
    """One update of conjugate gradients, where `product` still lacks the ridge term."""
    ridge, curvature, new_square = np.float32(RIDGE), np.float32(0), np.float32(0)
    for i in range(len(solution)):
        curvature += direction[i] * (product[i] + ridge * direction[i])
    length = np.float32(square / curvature)
    for i in range(len(solution)):
        residual[i] -= length * (product[i] + ridge * direction[i])
        new_square += residual[i] * residual[i]
    carried = np.float32(new_square / square)
    for i in range(len(solution)):
        solution[i] += length * direction[i]
        direction[i] = residual[i] + carried * direction[i]
    return float(new_square)

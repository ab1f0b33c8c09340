"""The default method: an SVD of ln(1 + e^PMI), refined on the pairs that matter, with subwords."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.kernels import kernel
from embedstore.numeric.least_squares import Penalty, improve
from embedstore.numeric.products import SparseRows, best_rotation, combine, inner
from embedstore.numeric.resources import balanced_slices
from embedstore.numeric.sparse import transform, with_values
from embedstore.refresh import subwords
from embedstore.refresh.interface import Corpus, Fit
from embedstore.refresh.svd import Axes, Factors, Matrix, factorize
from embedstore.settings import RefreshSettings

AXES = Axes(power=0.3, fade=0.05)

_ORDINARY_WEIGHT = 2.0
_STRONG_COUNT = 0.9
_STRONG_VALUE = 2.0
_CELLS_PER_TASK = 2**21

_POLISH_PULL = 0.08
_POLISH_SWEEPS = 2
_POLISH_HALF_COUNT = 15


def soften(pmi: NDArray[Any]) -> NDArray[Any]:
    softened: NDArray[Any] = np.log1p(np.exp(pmi))
    return softened


def fit(corpus: Corpus, settings: RefreshSettings, previous: Fit | None) -> Fit:
    resources = corpus.resources
    cells = transform(corpus.matrix, soften, resources)
    factors = factorize(Matrix(cells, corpus.settings.symmetric), corpus, settings, previous, AXES)
    vectors, to_vectors = factors.coordinates, np.diag(factors.scales(AXES))
    with corpus.progress.task("Polishing" if settings.polish else "Refining"):
        polished = _polish(factors, cells, corpus) if settings.polish else None
        _refine(factors, cells, corpus)
        vectors *= np.diag(to_vectors)
        arrays.unit_rows(vectors, out=vectors)
        if polished is not None:
            _blend(vectors, polished, corpus)
    if weight := settings.subword_weight(corpus.settings.items):
        with corpus.progress.task("Smoothing by spelling"):
            grams = subwords.ngram_matrix(corpus.words)
            weights = subwords.weights_by_count(corpus.counts, weight)
            reached = arrays.row_norms(vectors) > 0
            subwords.smooth(vectors, grams, weights * reached, resources)
            arrays.unit_rows(vectors, out=vectors)
    return factors.fit(corpus, vectors, basis_to_vectors=to_vectors)


def _refine(factors: Factors, cells: Any, corpus: Corpus) -> None:
    """Refit each word's coordinates, in place, with extra weight on its strong pairs.

    The SVD weighs all cells alike. As V is orthonormal, what they add to the loss is the squared
    distance from the SVD's answer, so only the strong pairs, about one in eight, need a visit.
    """
    contexts = np.ascontiguousarray(factors.basis[:, : factors.dim])
    strong, weights = _weighted_pairs(SparseRows.of(cells, len(contexts)), corpus, strong_only=True)
    pulls = np.full(len(strong), _ORDINARY_WEIGHT, np.float32)
    penalty = Penalty(pulls, np.ones(factors.dim, np.float32), anchored=True)
    reached = arrays.row_norms(factors.coordinates) > 0
    improve(factors.coordinates, contexts, strong, weights, penalty, 2, corpus.resources)
    factors.coordinates[~reached] = 0


def _polish(factors: Factors, cells: Any, corpus: Corpus) -> Floats:
    """Fit word and context vectors to all pairs by alternating weighted least squares.

    Every cell is also pulled toward zero, more so between frequent words. That needs only a Gram
    matrix, and turning both sides to its eigenvectors makes it diagonal.
    """
    resources, roots = (
        corpus.resources,
        np.sqrt(factors.strengths[: factors.dim]).astype(np.float32),
    )
    rows, weights = _weighted_pairs(SparseRows.of(cells), corpus, strong_only=False)
    sides = [(rows, weights)] * 2
    if not corpus.settings.symmetric:
        sides[1] = SparseRows.of(cells.T.tocsr()), with_values(cells, weights).T.tocsr().data
    totals = np.sqrt([corpus.word_totals, corpus.context_totals], dtype=np.float32)
    pulls: NDArray[Any] = totals / totals.mean(axis=1, keepdims=True)
    own = factors.coordinates / roots
    leading = np.zeros_like(own)
    leading[: len(factors.basis)] = own[: len(factors.basis)] / roots**2
    other = sides[1][0].times(leading, resources)
    for side in (0, 1) * _POLISH_SWEEPS:
        gram = inner(other * pulls[1 - side, :, None], other, resources)
        squares, turn = np.linalg.eigh(gram)
        own, other = combine(own, turn, resources), combine(other, turn, resources)
        penalty = Penalty(_POLISH_PULL * pulls[side], np.maximum(squares, 0))
        improve(own, other, *sides[side], penalty, 2, resources)
        own, other = other, own
    return _as_vectors(own, other, corpus)


def _as_vectors(words: Floats, contexts: Floats, corpus: Corpus) -> Floats:
    """Unit vectors from the SVD of `words @ contexts.T`, with both sides added if symmetric."""
    (left, left_rest), (right, right_rest) = np.linalg.qr(words), np.linalg.qr(contexts)
    left_turn, strengths, right_turn = np.linalg.svd(left_rest @ right_rest.T)
    left = combine(left, left_turn, corpus.resources)
    if corpus.settings.symmetric:
        right = combine(right, right_turn.T, corpus.resources)
        left += right * np.sign(np.einsum("ij,ij->j", left, right))
    return arrays.unit_rows(left * strengths**AXES.power)


def _blend(vectors: Floats, polished: Floats, corpus: Corpus) -> None:
    """Move toward the polished vectors, in place. A rare word, which they overfit, moves less."""
    shares = corpus.counts / (corpus.counts + _POLISH_HALF_COUNT) * (arrays.row_norms(vectors) > 0)
    turned = combine(polished, best_rotation(polished, vectors, corpus.resources), corpus.resources)
    vectors += (turned - vectors) * shares[:, None].astype(np.float32)
    arrays.unit_rows(vectors, out=vectors)


def _weighted_pairs(
    rows: SparseRows, corpus: Corpus, strong_only: bool
) -> tuple[SparseRows, Floats]:
    """The pairs to fit, and for each the weight √min(n, 100) · min(x, 4) / 2."""
    by_word = (corpus.word_totals / corpus.total).astype(np.float32)
    by_context = corpus.context_totals.astype(np.float32)
    floors = (_STRONG_VALUE, _STRONG_COUNT) if strong_only else (-1.0, -1.0)

    def choose(part: slice) -> tuple[NDArray[Any], ...]:
        cells = rows.starts[part], rows.stops[part], rows.indices, rows.values
        return _choose(*cells, by_word[part], by_context, *floors)

    parts = corpus.resources.map(choose, balanced_slices(rows.stops - rows.starts, _CELLS_PER_TASK))
    lengths, indices, values, weights = map(np.concatenate, zip(*parts, strict=True))
    pointers = arrays.offsets_of(lengths)
    return SparseRows(pointers[:-1], pointers[1:], indices, values), weights


@kernel
def _choose(
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    indices: NDArray[np.int32],
    values: Floats,
    by_word: Floats,
    by_context: Floats,
    least_value: float,
    least_count: float,
) -> tuple[NDArray[np.int64], NDArray[np.int32], Floats, Floats]:
    """n follows from the value: it is (e^x - 1) · n(w) · n(c) / N."""
    room = (stops - starts).sum() + 1
    lengths, kept = np.zeros(len(starts), np.int64), np.empty(room, np.int32)
    targets, weights = np.empty(room, np.float32), np.empty(room, np.float32)
    written = 0
    for row in range(len(starts)):
        first = candidates = written
        for at in range(starts[row], stops[row]):
            kept[candidates], targets[candidates] = indices[at], values[at]
            candidates += values[at] > least_value
        for at in range(first, candidates):
            column, value = kept[at], targets[at]
            count = (np.exp(value) - np.float32(1)) * by_word[row] * by_context[column]
            kept[written], targets[written] = column, value
            weights[written] = np.sqrt(min(count, np.float32(100))) * min(value, np.float32(4)) / 2
            written += count >= least_count
        lengths[row] = written - first
    return lengths, kept[:written].copy(), targets[:written].copy(), weights[:written].copy()

"""The classic methods that are an SVD of some matrix. docs/methods.md has their formulas."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from embedstore.counting.counts import columns, count
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.sparse import Ids, transform, transform_cells
from embedstore.refresh.interface import Corpus, Fit, Method, Need
from embedstore.refresh.svd import Axes, Matrix, factorize
from embedstore.settings import CountSettings, RefreshSettings
from embedstore.text.tokens import Tokens

_SCALES: dict[str, Callable[[Floats], Any]] = {
    "none": np.asarray,
    "sqrt": np.sqrt,
    "log": np.log1p,
    "cap": lambda counts: np.minimum(counts, 100),
}


def svd_of(matrix: Callable[[Corpus, RefreshSettings], Matrix], needs: Need) -> Method:
    """The method whose vectors are U · S^0.5."""

    def fit(corpus: Corpus, settings: RefreshSettings, previous: Fit | None) -> Fit:
        factors = factorize(matrix(corpus, settings), corpus, settings, previous, Axes())
        return factors.fit(corpus, factors.coordinates * factors.scales(Axes()))

    return Method(needs, fit)


def pmi(corpus: Corpus, settings: RefreshSettings) -> Matrix:
    return Matrix(corpus.matrix, corpus.settings.symmetric)


def ppmi(corpus: Corpus, settings: RefreshSettings) -> Matrix:
    totals = np.maximum(corpus.context_totals, 1e-30)
    smoothed = totals**settings.smoothing
    rare = corpus.rare_context_totals[corpus.rare_context_totals > 0] ** settings.smoothing
    ratios = (totals / corpus.total) / (smoothed / (smoothed.sum() + rare.sum()))
    shifts = np.log(ratios / settings.shift).astype(np.float32)

    def value(pmi: Floats, words: Ids, contexts: Ids) -> Any:
        return np.maximum(pmi + shifts[contexts], 0)

    cells = transform_cells(corpus.matrix, value, corpus.resources)
    cells.eliminate_zeros()
    return Matrix(cells, corpus.settings.symmetric and settings.smoothing == 1)


def counts(corpus: Corpus, settings: RefreshSettings) -> Matrix:
    cells = transform(corpus.matrix, _SCALES[settings.scale], corpus.resources)
    return Matrix(cells, corpus.settings.symmetric)


def coals(corpus: Corpus, settings: RefreshSettings) -> Matrix:
    total = corpus.total

    def value(weights: Floats, words: Ids, contexts: Ids) -> Any:
        by_word, by_context = corpus.word_totals[words], corpus.context_totals[contexts]
        spread = np.sqrt(by_word * (total - by_word) * by_context * (total - by_context))
        excess = np.maximum(total * weights.astype(np.float64) - by_word * by_context, 0)
        return np.sqrt(excess / np.where(spread > 0, spread, np.inf))

    cells = transform_cells(corpus.matrix, value, corpus.resources)
    cells.eliminate_zeros()
    return Matrix(cells, corpus.settings.symmetric)


def hellinger(corpus: Corpus, settings: RefreshSettings) -> Matrix:
    def value(weights: Floats, words: Ids, contexts: Ids) -> Any:
        return np.sqrt(weights / corpus.word_totals[words])

    cells = transform_cells(corpus.matrix, value, corpus.resources)
    in_block = np.arange(len(corpus.words)) < settings.basis_words
    return Matrix(cells, False, means=(in_block / in_block.sum()).astype(np.float32) @ cells)


def hal(corpus: Corpus, settings: RefreshSettings) -> Matrix:
    """Column 2c counts c on a word's left, and column 2c + 1 on its right."""
    assert corpus.tokens is not None
    if corpus.settings.baskets:
        raise UsageError("hal needs a left and a right, and baskets have no order.")
    (ids, offsets), size = corpus.tokens, len(corpus.words)
    window = max(corpus.settings.left, corpus.settings.right)
    ramp = CountSettings(left=window, right=0, weighting="ramp")
    tokens = Tokens(arrays.strings([*corpus.words, ""]), np.where(ids < 0, size, ids), offsets)
    pairs = columns(count(tokens, ramp, corpus.resources).pairs)
    words, contexts, weights = map(np.concatenate, zip(*pairs, ([0], [size], [0]), strict=True))
    kept = (words < size) & (contexts < size)
    words, contexts = words[kept].astype(np.int32), contexts[kept].astype(np.int32)
    values = np.tile((weights[kept] / ramp.weight_unit).astype(np.float32), 2)
    places = np.r_[words, contexts], np.r_[2 * contexts, 2 * words + 1]
    return Matrix(csr_array((values, places), (size, 2 * size)), False, columns_per_word=2)


def lsa(corpus: Corpus, settings: RefreshSettings) -> Matrix:
    from sklearn.feature_extraction.text import TfidfTransformer

    assert corpus.tokens is not None
    ids, offsets = corpus.tokens
    shape = len(offsets) - 1, len(corpus.words) + 1
    frequencies = csr_array((np.ones(len(ids), np.float32), ids + 1, offsets), shape)
    frequencies.sum_duplicates()
    weighted = TfidfTransformer().fit_transform(frequencies[:, 1:])
    return Matrix(csr_array(weighted.T.tocsr()), False, columns_per_word=None)

"""The SVD methods that count the documents' tokens in a way of their own."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from embedstore.counting.counts import columns, count
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.products import SparseRows
from embedstore.refresh.corpus import Corpus
from embedstore.refresh.svd import Lengths, Matrix, factorize
from embedstore.settings import CountSettings, RefreshSettings
from embedstore.text.tokens import Tokens


def _factorized(matrix: Matrix, corpus: Corpus, settings: RefreshSettings) -> tuple[Floats, Any]:
    with corpus.progress.task("Solving"):
        factors = factorize(matrix, settings, Lengths(), corpus.resources)
    coordinates = SparseRows.of(matrix.cells, len(factors.basis)).times(
        factors.basis, corpus.resources
    )
    return coordinates * factors.scales(Lengths()), factors.singular_values[: factors.dim]


def hal(corpus: Corpus, settings: RefreshSettings) -> tuple[Floats, Any]:
    """Column 2c counts c on a word's left, and column 2c + 1 on its right."""
    assert corpus.tokens is not None
    if corpus.settings.baskets:
        raise UsageError("hal needs a left and a right, and baskets have no order.")
    (ids, offsets), size = corpus.tokens, len(corpus.rows.words)
    window = max(corpus.settings.left, corpus.settings.right)
    ramp = CountSettings(left=window, right=0, weighting="ramp")
    tokens = Tokens(arrays.strings([*corpus.rows.words, ""]), np.where(ids < 0, size, ids), offsets)
    pairs = columns(count(tokens, ramp, corpus.resources).pairs)
    words, contexts, weights = map(np.concatenate, zip(*pairs, ([0], [size], [0]), strict=True))
    kept = (words < size) & (contexts < size)
    words, contexts = words[kept].astype(np.int32), contexts[kept].astype(np.int32)
    values = np.tile((weights[kept] / ramp.weight_unit).astype(np.float32), 2)
    places = np.r_[words, contexts], np.r_[2 * contexts, 2 * words + 1]
    return _factorized(
        Matrix(csr_array((values, places), (size, 2 * size)), False, columns_per_word=2),
        corpus,
        settings,
    )


def lsa(corpus: Corpus, settings: RefreshSettings) -> tuple[Floats, Any]:
    from sklearn.feature_extraction.text import TfidfTransformer

    assert corpus.tokens is not None
    ids, offsets = corpus.tokens
    shape = len(offsets) - 1, len(corpus.rows.words) + 1
    frequencies = csr_array((np.ones(len(ids), np.float32), ids + 1, offsets), shape)
    frequencies.sum_duplicates()
    weighted = TfidfTransformer().fit_transform(frequencies[:, 1:])
    return _factorized(
        Matrix(csr_array(weighted.T.tocsr()), False, columns_per_word=None), corpus, settings
    )

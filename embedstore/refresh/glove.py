"""GloVe (Pennington, Socher and Manning 2014), fitted by alternating least squares."""

import numpy as np

from embedstore.numeric.least_squares import Penalty, improve
from embedstore.numeric.products import SparseRows
from embedstore.numeric.sparse import transform, transform_cells, with_values
from embedstore.refresh.interface import Corpus, Fit
from embedstore.refresh.soft_pmi import soften
from embedstore.refresh.svd import Axes, Matrix, factorize
from embedstore.settings import RefreshSettings

_SWEEPS = 3
_RIDGE = 0.7
"""Stands in for the early stop of gradient descent. Without it rare words fit their noise."""


def fit(corpus: Corpus, settings: RefreshSettings, previous: Fit | None) -> Fit:
    """Starts from an SVD of softened PMI, and returns word plus context vectors."""
    resources, size = corpus.resources, len(corpus.words)
    totals = np.array([corpus.word_totals, corpus.context_totals]) / np.sqrt(corpus.total)
    biases = np.log(np.maximum(totals, 1e-9)).astype(np.float32)
    logs = transform(corpus.matrix, np.log, resources)
    soft = transform_cells(
        with_values(logs, logs.data.copy()),
        lambda values, words, contexts: soften(values - biases[0, words] - biases[1, contexts]),
        resources,
    )
    start = Axes(fade=0.05)
    factors = factorize(Matrix(soft, corpus.settings.symmetric), corpus, settings, previous, start)
    dim = factors.dim
    sides = np.zeros((2, size, dim + 1), np.float32)
    sides[1, : len(factors.basis), :dim] = factors.basis[:, :dim] * np.sqrt(factors.strengths[:dim])
    sides[:, :, dim] = biases
    cells = [
        SparseRows.of(logs),
        SparseRows.of(logs if corpus.settings.symmetric else logs.T.tocsr()),
    ]
    weights = [
        np.minimum(np.exp(0.75 * (each.values - np.float32(np.log(100)))), 1) for each in cells
    ]
    penalty = Penalty(
        np.full(size, _RIDGE, np.float32), np.append(np.ones(dim), 1e-6).astype(np.float32)
    )
    with corpus.progress.task("Fitting", 2 * _SWEEPS) as advance:
        for side in (0, 1) * _SWEEPS:
            other = sides[1 - side].copy()
            offsets, other[:, dim] = other[:, dim].copy(), 1
            improve(sides[side], other, cells[side], weights[side], penalty, 3, resources, offsets)
            advance(1)
    fitted = factors.fit(corpus, sides[0, :, :dim] + sides[1, :, :dim])
    return Fit(fitted.words, fitted.vectors, np.empty(0), fitted.word_state)

"""GloVe (Pennington, Socher and Manning 2014), fitted by alternating least squares."""

from dataclasses import replace

import numpy as np

from embedstore.numeric.arrays import Floats
from embedstore.numeric.least_squares import Penalty, improve
from embedstore.numeric.products import SparseRows
from embedstore.numeric.sparse import transform
from embedstore.refresh.corpus import Corpus
from embedstore.refresh.methods.cells import weighed
from embedstore.refresh.svd import Lengths, Matrix, factorize
from embedstore.settings import RefreshSettings

_SWEEPS = 3
"""Each is two passes over all pairs."""
_RIDGE = 0.7
"""Stands in for the early stop of gradient descent. Without it rare words fit their noise."""


def fit(corpus: Corpus, settings: RefreshSettings) -> tuple[Floats, list[float]]:
    """Starts from an SVD of softened PMI, and returns word plus context vectors."""
    resources, rows, size = corpus.resources, corpus.rows, len(corpus.rows.words)
    totals = np.array([rows.totals, corpus.contexts.totals]) / np.sqrt(corpus.contexts.total)
    biases = np.log(np.maximum(totals, 1e-9)).astype(np.float32)
    soft = weighed(
        replace(rows, cells=rows.cells.copy()), corpus.contexts, RefreshSettings(), resources
    )
    with corpus.progress.task("Solving"):
        factors = factorize(
            Matrix(soft.cells, corpus.settings.symmetric), settings, Lengths(fade=0.05), resources
        )
    del soft
    logs = transform(rows.cells, np.log, resources)
    dim = factors.dim
    sides = np.zeros((2, size, dim + 1), np.float32)
    sides[1, : len(factors.basis), :dim] = factors.basis * np.sqrt(factors.singular_values[:dim])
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
    return sides[0, :, :dim] + sides[1, :, :dim], []

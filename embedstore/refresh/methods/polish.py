"""soft-pmi with `--polish`: word and context vectors are also fitted to all pairs at once."""

from dataclasses import replace
from typing import Any

import numpy as np

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.least_squares import Penalty, improve
from embedstore.numeric.products import SparseRows, best_rotation, combine, inner
from embedstore.numeric.sparse import with_values
from embedstore.refresh.corpus import Corpus
from embedstore.refresh.methods.cells import weighed
from embedstore.refresh.project import by_contexts, with_spelling
from embedstore.refresh.refit import strong_pairs
from embedstore.refresh.rows import Rows
from embedstore.refresh.solve import SOFT_PMI_LENGTHS, solve
from embedstore.refresh.spelling import fit_spelling
from embedstore.settings import RefreshSettings

_PULL = 0.08
"""Of every cell toward zero. Less overfits rare words, and more gives the plain SVD back."""
_SWEEPS = 2
"""Each takes longer than the rest of the refresh."""
_HALF_COUNT = 15
"""A word this frequent takes half of its polished vector. Rarer ones are overfitted by it."""


def fit(corpus: Corpus, settings: RefreshSettings) -> tuple[Floats, Any]:
    resources, rows, size = corpus.resources, corpus.rows, settings.basis_words
    block = Rows(
        rows.words[:size], rows.counts[:size], rows.totals[:size], rows.cells[:size, :size].copy()
    )
    contexts = replace(corpus.contexts, totals=corpus.contexts.totals[:size])
    plain = replace(settings, subwords=0)
    solution = solve(block, contexts, plain, corpus.settings, resources, corpus.progress)
    axes, rows = solution.axes, weighed(rows, corpus.contexts, settings, resources)
    with corpus.progress.task("Polishing"):
        vectors = by_contexts(axes, rows, resources)
        polished = _polish(axes.basis, solution.singular_values, rows, corpus)
        polished = combine(polished, best_rotation(polished, vectors, resources), resources)
        shares = rows.counts / (rows.counts + _HALF_COUNT) * vectors.any(axis=1)
        vectors += (polished - vectors) * shares[:, None].astype(np.float32)
        arrays.unit_rows(vectors, out=vectors)
    if weight := settings.subword_weight(corpus.settings.items):
        axes = replace(axes, spelling=fit_spelling(weight, axes.words, vectors[:size], resources))
    return with_spelling(axes, rows, vectors, resources), solution.singular_values


def _polish(basis: Floats, singular_values: Any, rows: Rows, corpus: Corpus) -> Floats:
    """Alternating weighted least squares.

    Every cell is also pulled toward zero, more so between frequent words. That needs only a Gram
    matrix, and rotating both sides to its eigenvectors makes it diagonal.
    """
    resources, cells = corpus.resources, rows.cells
    roots = np.sqrt(singular_values).astype(np.float32)
    pairs = strong_pairs(
        SparseRows.of(cells), rows.totals, corpus.contexts, resources, (-1.0, -1.0)
    )
    by_word = by_context = pairs.cells, pairs.weights
    if not corpus.settings.symmetric:
        by_context = (
            SparseRows.of(cells.T.tocsr()),
            with_values(cells, pairs.weights).T.tocsr().data,
        )
    totals = np.sqrt([rows.totals, corpus.contexts.totals], dtype=np.float32)
    pulls = np.asarray(totals / totals.mean(axis=1, keepdims=True), np.float32)
    own = SparseRows.of(cells, len(basis)).times(basis, resources) / roots
    leading = np.zeros_like(own)
    leading[: len(basis)] = own[: len(basis)] / roots**2
    other = by_context[0].times(leading, resources)
    for side in (0, 1) * _SWEEPS:
        gram = inner(other * pulls[1 - side, :, None], other, resources)
        squares, rotation = np.linalg.eigh(gram)
        own, other = combine(own, rotation, resources), combine(other, rotation, resources)
        penalty = Penalty(_PULL * pulls[side], np.maximum(squares, 0))
        improve(own, other, *(by_word, by_context)[side], penalty, 2, resources)
        own, other = other, own
    return _as_vectors(own, other, corpus)


def _as_vectors(words: Floats, contexts: Floats, corpus: Corpus) -> Floats:
    """Unit vectors from the SVD of `words @ contexts.T`, with both sides added if symmetric."""
    (left, left_rest), (right, right_rest) = np.linalg.qr(words), np.linalg.qr(contexts)
    left_rotation, singular_values, right_rotation = np.linalg.svd(left_rest @ right_rest.T)
    left = combine(left, left_rotation, corpus.resources)
    if corpus.settings.symmetric:
        right = combine(right, right_rotation.T, corpus.resources)
        left += right * np.sign(np.einsum("ij,ij->j", left, right))
    return arrays.unit_rows(left * singular_values**SOFT_PMI_LENGTHS.power)

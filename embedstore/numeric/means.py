"""A text's vector is a weighted mean of its words' vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric.arrays import Floats
from embedstore.numeric.resources import Resources, balanced_slices

_TOKENS_PER_TASK = 2**18
"""Larger tasks share out less evenly among threads, and smaller ones cost more calls."""


def frequency_weights(counts: NDArray[Any]) -> Floats:
    """a / (a + p(w)) with a = 0.001, from Arora, Liang and Ma 2017. The `embed` macro agrees."""
    return (0.001 / (0.001 + counts / max(counts.sum(), 1))).astype(np.float32)  # type: ignore[no-any-return]


def word_weights(counts: NDArray[Any], weighting: str) -> Floats:
    return (
        frequency_weights(counts) if weighting == "frequency" else np.ones(len(counts), np.float32)
    )


def means(
    rows: NDArray[Any],
    offsets: NDArray[np.int64],
    matrix: Floats,
    weights: Floats,
    resources: Resources,
) -> Floats:
    """One mean per text, of the matrix's `rows` between its offsets.

    A row of -1 is an unknown word. A text with no other gets zeros.
    """
    from scipy.sparse import csr_array

    result = np.zeros((len(offsets) - 1, matrix.shape[1]), np.float32)

    def average(texts: slice) -> None:
        bounds = offsets[texts.start : texts.stop + 1]
        tokens = rows[bounds[0] : bounds[-1]]
        known = tokens[tokens >= 0].astype(np.int32, copy=False)
        pointers = bounds - bounds[0]
        pointers -= np.searchsorted(np.flatnonzero(tokens < 0), pointers)
        cells = weights[known], known, pointers.astype(np.int32)
        bags = csr_array(cells, (len(bounds) - 1, len(matrix)))
        if len(known) > 200 * len(bounds):  # long texts repeat their words; transposing sorts
            bags = bags.tocsc().tocsr()
            bags.sum_duplicates()
        totals = bags.sum(axis=1)
        result[texts] = bags @ matrix / np.where(totals > 0, totals, 1)[:, None]

    resources.map(average, balanced_slices(np.diff(offsets) + 8, _TOKENS_PER_TASK))
    return result

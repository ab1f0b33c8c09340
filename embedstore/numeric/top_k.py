"""Exact nearest rows by inner product, for many queries at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric.resources import slices

Floats = NDArray[np.float32]

_SCORES_AT_ONCE = 2**24
_GROUP = 32


def nearest_many(
    matrix: Floats, queries: Floats, k: int, excluded: NDArray[Any] | None = None
) -> tuple[NDArray[np.int64], Floats]:
    """Each query's best `k` rows and their scores, best first.

    `excluded` has a row of the matrix for each query, or several, to leave out; -1 is none.
    If fewer than `k` rows remain, the places left have the score -inf.
    """
    size = len(matrix)
    width = -(-size // _GROUP)
    k = min(k, size)
    rows, best = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
    step = max(1, _SCORES_AT_ONCE // max(size, 1))
    room = np.full((min(step, len(queries)), width * _GROUP + 1), -np.inf, np.float32)
    for part in slices(len(queries), step):
        scores = room[: part.stop - part.start]
        np.matmul(queries[part], matrix.T, out=scores[:, :size])
        if excluded is not None:
            np.put_along_axis(scores, excluded[part].reshape(len(scores), -1), -np.inf, axis=1)
        rows[part], best[part] = _best(scores, width, k)
    return np.minimum(rows, size - 1), best


def _best(scores: Floats, width: int, k: int) -> tuple[NDArray[np.int64], Floats]:
    """The best k scores lie in the k groups with the best maxima, and a maximum is cheap."""
    groups = np.tile(np.arange(width), (len(scores), 1))
    if k < width:
        maxima = scores[:, :-1].reshape(len(scores), _GROUP, width).max(axis=1)
        groups = np.sort(np.argpartition(maxima, -k, axis=1)[:, -k:], axis=1)
    columns = (np.arange(_GROUP)[:, None] * width + groups[:, None, :]).reshape(len(scores), -1)
    candidates = np.take_along_axis(scores, columns, axis=1)
    order = np.argsort(-candidates, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(candidates, order, axis=1)

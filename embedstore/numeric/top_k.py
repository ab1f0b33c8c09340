"""The best few of many scores, and the nearest rows by inner product."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric.arrays import Floats
from embedstore.numeric.resources import slices

_SCORES_AT_ONCE = 2**24
"""More makes each product quicker, and takes more memory."""
_GROUP = 32
"""Larger groups have fewer maxima to partition, and more candidates to sort."""


def top_k(scores: NDArray[Any], k: int) -> NDArray[np.int64]:
    """The places of the highest `k` scores along the last axis, best first, and ties in order.

    They lie in the k groups with the best maxima, and a maximum is far cheaper than a partition.
    """
    size, width = scores.shape[-1], scores.shape[-1] // _GROUP
    if k >= width:
        return np.argsort(-scores, axis=-1, kind="stable")[..., :k]
    rest = scores.shape[:-1]
    maxima = scores[..., : width * _GROUP].reshape(*rest, _GROUP, width).max(axis=-2)
    groups = np.sort(np.argpartition(maxima, -k, axis=-1)[..., -k:], axis=-1)
    members = (np.arange(_GROUP)[:, None] * width + groups[..., None, :]).reshape(*rest, -1)
    left_over = np.broadcast_to(np.arange(width * _GROUP, size), (*rest, size % _GROUP))
    places = np.concatenate([members, left_over], axis=-1)
    order = np.argsort(-np.take_along_axis(scores, places, -1), axis=-1, kind="stable")
    return np.take_along_axis(places, order[..., :k], -1)


def nearest_many(
    matrix: Floats, queries: Floats, k: int, excluded: NDArray[Any] | None = None
) -> tuple[NDArray[np.int64], Floats]:
    """Each query's best `k` rows and their scores, best first.

    `excluded` has a row of the matrix for each query to leave out, or -1. If fewer than `k` rows
    remain, the places left have the score -inf.
    """
    k = min(k, len(matrix))
    rows, best = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
    step = max(1, _SCORES_AT_ONCE // max(len(matrix), 1))
    room = np.empty((min(step, len(queries)), len(matrix)), np.float32)
    for part in slices(len(queries), step):
        scores = np.matmul(queries[part], matrix.T, out=room[: part.stop - part.start])
        if excluded is not None:
            asking = np.flatnonzero(excluded[part] >= 0)
            scores[asking, excluded[part][asking]] = -np.inf
        rows[part] = top_k(scores, k)
        best[part] = np.take_along_axis(scores, rows[part], axis=1)
    return rows, best


def cos_mul(toward: Floats, away: Floats) -> Floats:
    """3CosMul (Levy and Goldberg 2014), from cosines with the terms along the first axis."""
    scores = ((1 + toward) / 2).prod(axis=0) / (((1 + away) / 2).prod(axis=0) + 1e-6)
    return np.asarray(scores, np.float32)

"""Find the few rows that can be nearest to a query, from a copy a quarter the size.

One query is bound by memory traffic. The copy's rounding error has a known bound, so the true
nearest rows are always on the list, and the caller scores those exactly.
"""

import numkong
import numpy as np
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.resources import Resources, slices

_MAX_THREADS = 4
"""More would only wait for the same memory."""


class Shortlist:
    def __init__(self, units: Floats, resources: Resources) -> None:
        codes = np.zeros((len(units), -(-units.shape[1] // 64) * 64), np.int8)  # whole cache lines
        self._steps = np.empty(len(units), np.float32)
        self._error = 0.0
        for rows in slices(len(units), 4096):
            codes[rows, : units.shape[1]], self._steps[rows], errors = _rounded(units[rows])
            self._error = max(self._error, float(errors.max()))
        self._width, threads = codes.shape[1], min(resources.threads, _MAX_THREADS)
        self._parts = [numkong.dots_pack(part) for part in np.array_split(codes, threads)]
        self._resources = resources

    def candidates(self, query: Floats, k: int) -> NDArray[np.int64]:
        """Ascending rows that include the best `k` for a unit vector."""
        codes, step, error = _rounded(query)
        row = np.zeros((1, self._width), np.int8)
        row[0, : len(codes)] = codes
        products = np.hstack(
            self._resources.map(
                lambda part: np.asarray(numkong.dots_packed(row, part)), self._parts
            )
        )
        scores = products[0].astype(np.float32) * self._steps
        maxima = scores[: len(scores) // 64 * 64].reshape(64, -1).max(axis=0)
        floor = np.partition(maxima, -k)[-k] if k < len(maxima) else -np.inf
        bound = self._error + error * (1 + self._error) + 1e-5
        return np.flatnonzero(scores >= floor - 2 * bound / step)


def _rounded(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Whole numbers up to 127, the size of their step, and the length of the error."""
    steps = np.maximum(np.abs(rows).max(axis=-1, keepdims=True), 1e-30) / 127
    codes = np.rint(rows / steps)
    return codes, steps[..., 0].astype(np.float32), arrays.row_norms(codes * steps - rows)

"""Look over JSON before it is parsed: parsers recurse, and DuckDB's accepts more than JSON."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.kernels import kernel

_QUOTE, _BACKSLASH, _COMMA, _SPACE = b'"\\, '
_OPENING, _CLOSING = tuple(b"[{"), tuple(b"]}")
_ZERO, _NINE = b"09"
_N, _A, _I = b"nai"
_LOWER_CASE = 0x20
_SAFE_DIGITS = 640
"""Python reads whole numbers of this length however it is configured."""


def scan(texts: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each text's depth of nesting, and whether it is lax.

    Lax is a trailing comma, NaN or infinity in any spelling, or a number too long for Python.
    """
    _, offsets, data = texts.cast(pa.large_string()).buffers()
    bounds = np.frombuffer(offsets, np.int64, len(texts) + 1, texts.offset * 8)
    depths, lax = np.zeros(len(texts), np.int64), np.zeros(len(texts), np.bool_)
    _scan(arrays.frozen(np.frombuffer(data, np.uint8)), arrays.frozen(bounds), depths, lax)
    return depths, lax


@kernel
def _scan(
    data: NDArray[np.uint8], bounds: NDArray[np.int64], depths: NDArray[Any], lax: NDArray[Any]
) -> None:
    """Any bytes are safe, but the answers hold only as far as a text is well-formed."""
    for row in range(len(depths)):
        at, end = bounds[row], bounds[row + 1]
        depth = digits = previous = 0
        while at < end:
            byte = data[at]
            at += 1
            digits = digits + 1 if _ZERO <= byte <= _NINE else 0
            if byte == _QUOTE:
                at = _after_string(data, at, end)
            elif byte in _OPENING:
                depth += 1
                depths[row] = max(depths[row], depth)
            elif byte in _CLOSING:
                depth -= 1
                lax[row] |= previous == _COMMA
            else:  # true, false and null have neither an i nor "na"
                letter = byte | _LOWER_CASE
                is_nan = letter == _A and previous | _LOWER_CASE == _N
                lax[row] |= is_nan or letter == _I or digits > _SAFE_DIGITS
            if byte > _SPACE:
                previous = byte


@kernel
def _after_string(data: NDArray[np.uint8], at: int, end: int) -> int:
    """Most of a document is in strings. An unsigned index spares numba's test for negative ones."""
    while at < end:
        byte = data[np.uint64(at)]
        at += 1
        if byte == _QUOTE:
            break
        if byte == _BACKSLASH:
            at += 1
    return at

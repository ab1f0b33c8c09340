"""Cut texts into lines or paragraphs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.numeric import arrays


@dataclass(frozen=True)
class Pieces:
    texts: pa.Array
    owners: NDArray[np.int64]
    """Which of the given texts each is from."""
    lines: NDArray[np.int64]
    """The line of that text on which each starts, from 0."""


def split(texts: pa.Array, unit: str) -> Pieces:
    """`unit` is `line`, or `paragraph`: a run of lines between blank ones. No piece is blank."""
    if unit == "line":
        lines, offsets = arrays.flattened(pc.split_pattern_regex(texts, r"\r\n|\n|\r"))
    else:
        lines, offsets = arrays.flattened(pc.split_pattern(texts, "\n"))
    owners = np.repeat(np.arange(len(texts)), np.diff(offsets))
    filled = ~arrays.to_numpy(is_blank(lines))
    opens = filled.copy()
    if unit == "paragraph":
        opens[1:] &= ~filled[:-1] | (owners[1:] != owners[:-1])
    bounds = np.append(np.flatnonzero(opens[filled]), filled.sum())
    runs = arrays.lists(bounds, lines.filter(arrays.to_arrow(filled)))
    pieces = pc.utf8_trim(pc.binary_join(runs, arrays.string("\n")), "\r")
    firsts = np.flatnonzero(opens)
    return Pieces(pieces, owners[firsts], firsts - offsets[owners[firsts]])


def is_blank(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """White space is what `str.isspace` takes for it."""
    return pc.invert(pc.match_substring_regex(texts, r"[^\s\v\x1c-\x1f\x85\pZ]"))

"""Tokenise much text quickly, by tokenising each distinct stretch between boundaries once."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.kernels import kernel
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.text.tokens import Tokens, unite

_INSIDE, _BOUNDARY, _JOINER = range(3)
_MAX_TASK_BYTES = 2**26
_MIN_TASK_BYTES = 2**20
"""Larger tasks repeat fewer distinct pieces, but take more memory and leave threads idle."""


def split_by_chunks(
    texts: pa.Array | pa.ChunkedArray,
    boundaries: str,
    joiners: str,
    split: Callable[[pa.Array], Tokens],
    resources: Resources,
) -> Tokens:
    """Equal to `split(texts)`, provided that no token spans one of the ASCII `boundaries`.

    Those that are also `joiners` are no boundaries before a digit or a character beyond ASCII.
    """
    roles = np.full(256, _INSIDE, np.uint8)
    roles[list(boundaries.encode("ascii"))] = _BOUNDARY
    roles[list(set(joiners.encode("ascii")) & set(boundaries.encode("ascii")))] = _JOINER
    sizes = arrays.to_numpy(pc.binary_length(texts)) + 1
    share = int(np.clip(sizes.sum() // resources.threads + 1, _MIN_TASK_BYTES, _MAX_TASK_BYTES))
    parts = resources.map(
        lambda rows: _chunks(arrays.whole(texts[rows]), roles), balanced_slices(sizes, share)
    )
    chunks, maps = unite([part.words for part in parts])
    inside = split(chunks)

    def expand(index: int) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        part, starts = parts[index], inside.offsets[maps[index]]
        lengths = inside.lengths[maps[index]].astype(np.int32)
        return _expand(part.ids, part.offsets, starts, lengths, inside.ids.copy())

    ids, lengths = zip(*resources.map(expand, range(len(parts))), strict=True)
    return Tokens(inside.words, np.concatenate(ids), arrays.offsets_of(np.concatenate(lengths)))


def _chunks(texts: pa.Array, roles: NDArray[np.uint8]) -> Tokens:
    texts = texts.cast(pa.large_string())
    _, offset_buffer, data_buffer = texts.buffers()
    bounds = np.frombuffer(offset_buffer, np.int64, len(texts) + 1, texts.offset * 8).copy()
    data = arrays.frozen(np.frombuffer(data_buffer or b"", np.uint8))
    size = int(bounds[-1] - bounds[0])
    most = size // 2 + len(texts) + 1  # untouched pages of these arrays cost nothing
    ids, offsets = np.empty(most, np.int32), np.zeros(len(texts) + 1, np.int64)
    spellings, ends = np.empty(size, np.uint8), np.zeros(most + 1, np.int64)
    distinct = _number_chunks(data, bounds, roles, ids, offsets, spellings, ends)
    words = arrays.packed_strings(ends[: distinct + 1], spellings[: ends[distinct]])
    return Tokens(words, ids[: offsets[-1]], offsets)


@kernel
def _number_chunks(
    data: NDArray[np.uint8],
    bounds: NDArray[np.int64],
    roles: NDArray[np.uint8],
    ids: NDArray[np.int32],
    offsets: NDArray[np.int64],
    spellings: NDArray[np.uint8],
    ends: NDArray[np.int64],
) -> int:
    """Fill the last four arrays, and return the number of distinct chunks.

    Each slot of the hash table holds 31 bits of a chunk's FNV-1a hash above its number plus one.
    """
    slots = np.zeros(2**16, np.int64)
    distinct = written = 0
    for document in range(len(bounds) - 1):
        at, stop = bounds[document], bounds[document + 1]
        while at < stop:
            start, mixed = at, np.int64(0)
            while at < stop:
                role = roles[data[np.uint64(at)]]
                if role != _INSIDE:
                    following = data[np.uint64(min(at + 1, stop - 1))]
                    if role == _BOUNDARY or not (48 <= following <= 57 or following >= 128):
                        break
                mixed = (mixed ^ np.int64(data[np.uint64(at)])) * 0x100000001B3
                at += 1
            length = at - start
            at += 1
            if length == 0:
                continue
            code = ((mixed * 0x2545F4914F6CDD1D) >> 33) & 0x7FFFFFFF
            slot, chunk = code & (len(slots) - 1), -1
            while slots[slot] != 0:
                candidate = (slots[slot] & 0xFFFFFFFF) - 1
                if slots[slot] >> 32 == code and ends[candidate + 1] - ends[candidate] == length:
                    differs = 0
                    for i in range(length):
                        known = spellings[np.uint64(ends[candidate] + i)]
                        differs |= known ^ data[np.uint64(start + i)]
                    if differs == 0:
                        chunk = candidate
                        break
                slot = (slot + 1) & (len(slots) - 1)
            if chunk < 0:
                chunk = distinct
                distinct += 1
                for i in range(length):
                    spellings[ends[chunk] + i] = data[start + i]
                ends[distinct] = ends[chunk] + length
                slots[slot] = code << 32 | distinct
                if distinct * 2 > len(slots):
                    slots = _doubled(slots)
            ids[written] = chunk
            written += 1
        offsets[document + 1] = written
    return distinct


@kernel
def _doubled(slots: NDArray[np.int64]) -> NDArray[np.int64]:
    larger = np.zeros(len(slots) * 2, np.int64)
    for entry in slots:
        if entry != 0:
            slot = (entry >> 32) & (len(larger) - 1)
            while larger[slot] != 0:
                slot = (slot + 1) & (len(larger) - 1)
            larger[slot] = entry
    return larger


@kernel
def _expand(
    chunks: NDArray[np.int32],
    offsets: NDArray[np.int64],
    starts: NDArray[np.int64],
    lengths: NDArray[np.int32],
    tokens: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Replace chunk c by `lengths[c]` tokens from `starts[c]`. Also gives documents' lengths."""
    total = 0
    for chunk in chunks:
        total += lengths[chunk]
    ids = np.empty(total, np.int32)
    sizes = np.zeros(len(offsets) - 1, np.int64)
    written = 0
    for document in range(len(sizes)):
        before = written
        for at in range(offsets[document], offsets[document + 1]):
            chunk = chunks[at]
            for i in range(lengths[chunk]):
                ids[written] = tokens[starts[chunk] + i]
                written += 1
        sizes[document] = written - before
    return ids, sizes

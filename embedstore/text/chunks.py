"""Tokenise much text quickly, by tokenising each distinct stretch between boundaries once."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Ids, Longs
from embedstore.numeric.kernels import kernel
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.text.tokens import Tokens, unite

_INSIDE, _BOUNDARY, _JOINER = range(3)
_MAX_TASK_BYTES = 2**26
_MIN_TASK_BYTES = 2**20
"""Larger tasks repeat fewer distinct pieces, but take more memory and leave threads idle."""
_SHORT = 7
"""Up to so many bytes, a chunk's key is its spelling as a number in base 257."""


def split_by_chunks(
    texts: pa.Array | pa.ChunkedArray,
    boundaries: str,
    joiners: str,
    clean: Callable[[pa.ChunkedArray], Iterable[pa.Array]],
    split: Callable[[pa.Array], Tokens],
    resources: Resources,
) -> Tokens:
    """Equal to `split` of the `clean` texts, if no token spans one of the ASCII `boundaries`.

    Those that are also `joiners` are no boundaries before a digit or a character beyond ASCII.
    """
    roles = np.full(256, _INSIDE, np.uint8)
    roles[list(boundaries.encode("ascii"))] = _BOUNDARY
    roles[list(set(joiners.encode("ascii")) & set(boundaries.encode("ascii")))] = _JOINER
    sizes = arrays.to_numpy(pc.binary_length(texts)) + 1
    share = int(np.clip(sizes.sum() // resources.threads + 1, _MIN_TASK_BYTES, _MAX_TASK_BYTES))
    parts = resources.map(
        lambda rows: _chunks(clean(texts[rows]), roles), balanced_slices(sizes, share)
    )
    chunks, maps = unite([part[0].words for part in parts])
    inside = split(chunks)
    tokens, lengths = arrays.frozen(inside.ids), inside.lengths.astype(np.int32)
    tables = [(inside.offsets[own], lengths[own]) for own in maps]
    runs = [(run, *table) for part, table in zip(parts, tables, strict=True) for run in part]
    counted = resources.map(lambda each: _sizes(each[0].ids, each[0].offsets, each[2]), runs)
    offsets = arrays.offsets_of(np.concatenate(counted))
    ids = np.empty(offsets[-1], np.int32)
    firsts = offsets[arrays.offsets_of(np.array([len(each) for each in counted]))]

    def expand(index: int) -> None:
        run, starts, own_lengths = runs[index]
        _expand(run.ids, starts, own_lengths, tokens, ids[firsts[index] :])

    resources.map(expand, range(len(runs)))
    return Tokens(inside.words, ids, offsets)


def _chunks(runs: Iterable[pa.Array], roles: NDArray[np.uint8]) -> list[Tokens]:
    """The chunks of each run of texts, with one list of words for all.

    Taking a run at a time spares copies of all the text.
    """
    slots, distinct, found = np.zeros((2**15, 2), np.int64), 0, []
    spellings, ends = np.empty(0, np.uint8), np.zeros(1, np.int64)
    for texts in runs:
        _, offset_buffer, data_buffer = texts.buffers()
        bounds = np.frombuffer(offset_buffer, np.int64, len(texts) + 1, texts.offset * 8).copy()
        data = arrays.frozen(np.frombuffer(data_buffer or b"", np.uint8))
        size = int(bounds[-1] - bounds[0])
        most = size // 2 + len(texts) + 1  # untouched pages of these arrays cost nothing
        spellings, ends = _room(spellings, ends[distinct], size), _room(ends, distinct + 1, most)
        ids, offsets = np.empty(most, np.int32), np.zeros(len(texts) + 1, np.int64)
        distinct, slots = _number_chunks(
            data, bounds, roles, distinct, slots, spellings, ends, ids, offsets
        )
        found.append((ids[: offsets[-1]], offsets))
    words = arrays.packed_strings(ends[: distinct + 1], spellings[: ends[distinct]])
    return [Tokens(words, *each) for each in found]


def _room(values: NDArray[Any], used: int, more: int) -> NDArray[Any]:
    if used + more <= len(values):
        return values
    larger = np.empty(2 * (used + more), values.dtype)
    larger[:used] = values[:used]
    return larger


@kernel
def _number_chunks(
    data: NDArray[np.uint8],
    bounds: Longs,
    roles: NDArray[np.uint8],
    distinct: int,
    slots: Longs,
    spellings: NDArray[np.uint8],
    ends: Longs,
    ids: Ids,
    offsets: Longs,
) -> tuple[int, Longs]:
    """Fill `ids` and `offsets`, and go on with the `distinct` chunks in the arguments before.

    A slot of the hash table has a chunk's key and number. A long chunk's key is a negative hash.
    """
    written = 0
    for document in range(len(bounds) - 1):
        at, stop = bounds[document], bounds[document + 1]
        while at < stop:
            start, key = at, np.int64(0)
            while at < stop:
                role = roles[data[np.uint64(at)]]
                if role != _INSIDE:
                    following = data[np.uint64(min(at + 1, stop - 1))]
                    if role == _BOUNDARY or not (48 <= following <= 57 or following >= 128):
                        break
                key = key * 257 + np.int64(data[np.uint64(at)]) + 1
                at += 1
            length = at - start
            at += 1
            if length == 0:
                continue
            key |= np.int64(length > _SHORT) << 63
            slot = _first_slot(key, len(slots))
            while slots[slot, 0] != 0:
                if slots[slot, 0] == key:
                    if length <= _SHORT:
                        break
                    known = ends[slots[slot, 1]]
                    if ends[slots[slot, 1] + 1] - known == length:
                        differs = 0
                        for i in range(length):
                            differs |= spellings[np.uint64(known + i)] ^ data[np.uint64(start + i)]
                        if differs == 0:
                            break
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot, 0] == 0:
                slots[slot, 0], slots[slot, 1] = key, distinct
                for i in range(length):
                    spellings[ends[distinct] + i] = data[start + i]
                ends[distinct + 1] = ends[distinct] + length
                distinct += 1
            ids[written] = slots[slot, 1]
            written += 1
            if distinct * 2 > len(slots):
                slots = _doubled(slots)
        offsets[document + 1] = written
    return distinct, slots


@kernel
def _first_slot(key: Any, size: int) -> int:
    return int((key * 0x2545F4914F6CDD1D) >> 33) & (size - 1)


@kernel
def _doubled(slots: Longs) -> Longs:
    larger = np.zeros((len(slots) * 2, 2), np.int64)
    for old in range(len(slots)):
        if slots[old, 0] != 0:
            slot = _first_slot(slots[old, 0], len(larger))
            while larger[slot, 0] != 0:
                slot = (slot + 1) & (len(larger) - 1)
            larger[slot, 0], larger[slot, 1] = slots[old, 0], slots[old, 1]
    return larger


@kernel
def _sizes(chunks: Ids, offsets: Longs, lengths: Ids) -> Longs:
    """Each document's tokens, if chunk c has `lengths[c]`."""
    sizes = np.zeros(len(offsets) - 1, np.int64)
    for document in range(len(sizes)):
        for at in range(offsets[document], offsets[document + 1]):
            sizes[document] += lengths[np.uint32(chunks[at])]
    return sizes


@kernel
def _expand(chunks: Ids, starts: Longs, lengths: Ids, tokens: Ids, out: Ids) -> None:
    """Replace chunk c by `lengths[c]` tokens from `starts[c]`."""
    written = 0
    for chunk in chunks:
        for i in range(lengths[np.uint32(chunk)]):
            out[np.uint64(written)] = tokens[np.uint64(starts[np.uint32(chunk)] + i)]
            written += 1

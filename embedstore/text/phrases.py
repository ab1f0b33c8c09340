"""Join phrases in arrays of token ids, as the `tokenize` macro does in lists of strings."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.text.tokens import Tokens, unite


def join_phrases(tokens: Tokens, phrases: Sequence[str], spellings: pa.Array) -> Tokens:
    """Going from left to right, make the longest phrase at each place one token.

    `spellings` has each of the tokens' words as the phrases would spell it.
    """
    parts = [phrase.split(" ") for phrase in phrases]
    spelled = arrays.strings(word for part in parts for word in part)
    known, (known_ids, part_ids) = unite([spellings, spelled])
    sequences = np.split(part_ids, np.cumsum([len(part) for part in parts])[:-1])
    lengths = _longest_matches(Tokens(known, known_ids[tokens.ids], tokens.offsets), sequences)
    starts, free = [], 0
    candidates = np.flatnonzero(lengths)
    for start, length in zip(candidates.tolist(), lengths[candidates].tolist(), strict=True):
        if start >= free:
            starts.append(start)
            free = start + length
    chosen = np.array(starts, np.int64)
    offsets = arrays.offsets_of(lengths[chosen])
    inside = np.repeat(chosen - offsets[:-1], lengths[chosen]) + np.arange(offsets[-1])
    pieces = arrays.lists(offsets, tokens.words.take(arrays.to_arrow(tokens.ids[inside])))
    words, (_, joined) = unite([tokens.words, pc.binary_join(pieces, arrays.string(" "))])
    ids, keep = tokens.ids.copy(), np.ones(len(tokens.ids), bool)
    ids[chosen] = joined
    keep[inside] = False
    keep[chosen] = True
    return Tokens(words, ids, tokens.offsets).where(keep)


def _longest_matches(tokens: Tokens, sequences: list[NDArray[np.int32]]) -> NDArray[np.int32]:
    """For each place, the length of the longest phrase that starts there, or 0.

    All places walk a trie together. A node is the position of its edge in the sorted edges.
    """
    lengths, size = np.zeros(len(tokens.ids), np.int32), len(tokens.words)
    opens = np.zeros(size, bool)
    opens[[sequence[0] for sequence in sequences]] = True
    places = np.flatnonzero(opens[tokens.ids])
    stops = tokens.offsets[np.searchsorted(tokens.offsets, places, side="right")]
    nodes = np.zeros(len(places), np.int64)
    sizes = np.array([len(sequence) for sequence in sequences])
    phrase_nodes = np.zeros(len(sequences), np.int64)
    for depth in range(sizes.max()):
        active = np.flatnonzero(sizes > depth)
        steps = phrase_nodes[active] * size + [sequences[phrase][depth] for phrase in active]
        edges, phrase_nodes[active] = np.unique(steps, return_inverse=True)
        ends_here = np.zeros(len(edges), bool)
        ends_here[phrase_nodes[sizes == depth + 1]] = True

        wanted = nodes * size + tokens.ids[np.minimum(places + depth, stops - 1)]
        nodes = np.minimum(np.searchsorted(edges, wanted), len(edges) - 1)
        alive = (edges[nodes] == wanted) & (places + depth < stops)
        places, stops, nodes = places[alive], stops[alive], nodes[alive]
        lengths[places[ends_here[nodes]]] = depth + 1
    return lengths

"""Join phrases in arrays of token ids, as the `tokenize` macro does in lists of strings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from embedstore import arrays
from embedstore.tokenizer.tokens import Tokens, unite


def join_phrases(tokens: Tokens, phrases: Sequence[str]) -> Tokens:
    """Going from left to right, make the longest phrase at each place one token."""
    parts = [phrase.split(" ") for phrase in phrases]
    spelled = arrays.strings(word for part in parts for word in part)
    words, (_, part_ids, phrase_ids) = unite([tokens.words, spelled, arrays.strings(phrases)])
    sequences = np.split(part_ids, np.cumsum([len(part) for part in parts])[:-1])
    lengths, joined = _longest_matches(tokens, sequences, phrase_ids, len(words))
    ids, keep = tokens.ids.copy(), np.ones(len(tokens.ids), bool)
    starts, free = [], 0
    candidates = np.flatnonzero(lengths)
    for start, length in zip(candidates.tolist(), lengths[candidates].tolist(), strict=True):
        if start >= free:
            starts.append(start)
            free = start + length
    chosen = np.array(starts, np.int64)
    ids[chosen] = joined[chosen]
    for step in range(1, max(map(len, parts))):
        keep[chosen[lengths[chosen] > step] + step] = False
    return Tokens(words, ids, tokens.offsets).where(keep)


def _longest_matches(
    tokens: Tokens, sequences: list[NDArray[np.int32]], phrase_ids: NDArray[np.int32], size: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For each place, the length and id of the longest phrase that starts there, or 0.

    All places walk a trie together. A node is the position of its edge in the sorted edges.
    """
    lengths, joined = np.zeros((2, len(tokens.ids)), np.int32)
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
        ending = np.full(len(edges), -1, np.int32)
        ending[phrase_nodes[sizes == depth + 1]] = phrase_ids[sizes == depth + 1]

        wanted = nodes * size + tokens.ids[np.minimum(places + depth, stops - 1)]
        nodes = np.minimum(np.searchsorted(edges, wanted), len(edges) - 1)
        alive = (edges[nodes] == wanted) & (places + depth < stops)
        places, stops, nodes = places[alive], stops[alive], nodes[alive]
        complete = ending[nodes] >= 0
        lengths[places[complete]] = depth + 1
        joined[places[complete]] = ending[nodes[complete]]
    return lengths, joined

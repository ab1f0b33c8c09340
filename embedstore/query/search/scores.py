"""Put the best candidates in their final order."""

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats

HEAD = 32
"""How many candidates are read closely. More gain little, and each costs its tokens."""

_TOGETHER, _PASSAGE = 0.2, 0.3
"""Beside soft BM25. More helps the search for one fact, and hurts that for a subject."""
_COSINE = 0.8
"""The weight of the mean vectors' cosine. It trades the other way round."""
_PEERS, _PEER_SHARE = 8, 0.4
"""Documents that are alike tend to be relevant together (Diaz 2005), so each takes this share of
its score from the candidates most like it. More helps subjects, and hurts single facts."""


def by_words(bm25: Floats, together: Floats, passages: Floats) -> Floats:
    return (bm25 + _TOGETHER * together + _PASSAGE * passages) / bm25.max()  # type: ignore[no-any-return]


def with_vectors(scores: Floats, units: Floats, cosines: Floats, coverage: float) -> Floats:
    """`coverage` is the share of the query that has vectors. They know nothing of the rest."""
    trust = coverage**2
    scores = scores + np.float32(_COSINE * trust) * cosines.clip(0)
    if len(scores) <= _PEERS + 1:
        return scores  # type: ignore[no-any-return]
    centred = arrays.unit_rows(units - units.mean(axis=0))
    likeness = np.maximum(centred @ centred.T, 0)
    np.fill_diagonal(likeness, 0)
    likeness *= likeness >= np.partition(likeness, -_PEERS, axis=1)[:, -_PEERS, None]
    pull = (likeness @ scores - likeness.sum(axis=1) * scores) / (likeness.sum(axis=1) + 1e-6)
    return scores + _PEER_SHARE * trust * pull  # type: ignore[no-any-return]


def finished(scores: Floats, is_verbatim: NDArray[np.bool_], bm25: Floats) -> Floats:
    """The scores of all candidates, of which the best is 1, from those of the head.

    Documents that have the whole query word for word share a bonus, which puts an only one first.
    The tail stays in its order, so that asking for more hits does not change the first ones.
    """
    scores = scores / scores.max() + is_verbatim / max(int(is_verbatim.sum()), 1)
    tail = bm25[len(scores) :] * (0.999 * scores.min() / bm25[len(scores) - 1])
    return np.concatenate([scores, tail]) / scores.max()

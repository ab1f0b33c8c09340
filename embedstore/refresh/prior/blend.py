"""Blend a corpus's vectors with pretrained ones. Nothing here touches a store.

A word's two vectors are weighted and set side by side, and the pair is reduced to the set's
dimension. So a cosine is about the weighted mean of the corpus's cosine and the prior's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric.arrays import Floats, unit_rows
from embedstore.numeric.products import combine, inner
from embedstore.numeric.resources import Resources

_RARE_WEIGHT, _COMMON_WEIGHT, _HALF_COUNT = 0.7, 0.1, 300
"""The prior's share of the rarest and commonest words, and the count halfway between. More helps
general word pairs, and costs those of the corpus's own field."""
_WHITENING, _WHITENING_FLOOR = 0.25, 0.25
"""The power by which the prior's strong directions are evened out, and the share of the mean
variance added to each, so that noise is not magnified. Left alone, they crowd out the corpus's."""
_RIDGE = 1.0


@dataclass(frozen=True)
class Blend:
    own_mean: Floats
    prior_mean: Floats
    whitening: Floats
    guess: Floats
    """From a word's own centred vector to the prior's, for a word that the prior lacks."""
    reduction: Floats

    def rotation(self) -> Floats:
        """What brings unblended vectors nearest to the blended, and changes no cosine."""
        left, _, right = np.linalg.svd(self.reduction[: len(self.own_mean)])
        return np.asarray(left @ right)


def prior_weights(counts: NDArray[Any], given: float | None) -> Floats:
    shares = _HALF_COUNT / (_HALF_COUNT + counts)
    weights = _COMMON_WEIGHT + (_RARE_WEIGHT - _COMMON_WEIGHT) * shares
    return np.full(len(counts), weights if given is None else given, np.float32)


def fit_blend(
    own: Floats, pretrained: Floats, weights: Floats, resources: Resources
) -> tuple[Blend, Floats]:
    """The blend, and these words' blended vectors. A row of zeros stands for a missing vector."""
    own, is_known = unit_rows(own), np.asarray(pretrained.any(axis=1))
    own_mean = own.mean(axis=0)
    prior_mean = np.asarray(
        unit_rows(pretrained).sum(axis=0) / max(int(is_known.sum()), 1), np.float32
    )
    centred = _centred(pretrained, prior_mean)
    variances, directions = np.linalg.eigh(inner(centred, centred, resources))
    variances += _WHITENING_FLOOR * variances.mean() + 1e-6
    whitening = directions * variances**-_WHITENING
    theirs = unit_rows(combine(centred, whitening, resources))
    inputs = (own - own_mean) * is_known[:, None]
    gram = inner(inputs, inputs, resources) + _RIDGE * np.eye(own.shape[1], dtype=np.float32)
    guess = np.asarray(np.linalg.solve(gram, inner(inputs, theirs, resources)), np.float32)
    pairs = _side_by_side(own, theirs, weights, own_mean, guess)
    _, directions = np.linalg.eigh(inner(pairs, pairs, resources))
    reduction = np.ascontiguousarray(directions[:, ::-1][:, : own.shape[1]])
    blend = Blend(own_mean, prior_mean, whitening, guess, reduction)
    return blend, unit_rows(combine(pairs, reduction, resources))


def blended(
    blend: Blend, own: Floats, pretrained: Floats, weights: Floats, resources: Resources
) -> Floats:
    """Unit vectors, or zeros for a word that has neither kind."""
    theirs = unit_rows(combine(_centred(pretrained, blend.prior_mean), blend.whitening, resources))
    pairs = _side_by_side(unit_rows(own), theirs, weights, blend.own_mean, blend.guess)
    return unit_rows(combine(pairs, blend.reduction, resources))


def _centred(pretrained: Floats, mean: Floats) -> Floats:
    centred = unit_rows(pretrained)
    centred[centred.any(axis=1)] -= mean
    return centred


def _side_by_side(
    own: Floats, theirs: Floats, weights: Floats, own_mean: Floats, guess: Floats
) -> Floats:
    pairs, dim = np.hstack([own, theirs]), own.shape[1]
    # A guess keeps its length, which is short where the prior has few words like this one.
    lacking = own.any(axis=1) & ~theirs.any(axis=1)
    pairs[lacking, dim:] = (own[lacking] - own_mean) @ guess
    pairs[:, :dim] *= np.sqrt(1 - weights)[:, None]
    pairs[:, dim:] *= np.sqrt(weights)[:, None]
    return pairs

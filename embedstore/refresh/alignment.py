"""Give new vectors their orientation, and compare them with the old ones."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.products import best_rotation, combine
from embedstore.numeric.resources import Resources
from embedstore.numeric.top_k import nearest_many
from embedstore.refresh.interface import Fit

_ANCHORS = 10_000
_MOST_MOVED = 64
_NEIGHBORS = 10


@dataclass(frozen=True)
class Move:
    word: str
    neighbors_kept: float
    gained: list[str]
    lost: list[str]


def without_zeros(fit: Fit) -> Fit:
    """Leave out the words that the method gave no direction."""
    norms = arrays.row_norms(fit.vectors)
    good = np.isfinite(norms) & (norms > 0)
    if good.all():
        return fit
    names = ", ".join(fit.words[at] for at in np.flatnonzero(~good)[:3])
    notice = f"No vector for words without usable contexts: {(~good).sum():,}, such as {names}."
    return replace(keeping(fit, good), notices=(*fit.notices, notice))


def keeping(fit: Fit, kept: NDArray[np.bool_]) -> Fit:
    """Only the words that are marked."""
    if kept.all():
        return fit
    return replace(
        fit,
        words=[word for word, keep in zip(fit.words, kept, strict=True) if keep],
        vectors=fit.vectors[kept],
        word_state={name: rows[kept[: len(rows)]] for name, rows in fit.word_state.items()},
    )


def with_fixed_signs(fit: Fit) -> Fit:
    """Point each axis toward the frequent word that lies farthest along it."""
    leading = fit.vectors[:1000]
    sizes = np.abs(leading)
    farthest = (sizes >= sizes.max(axis=0) * 0.999).argmax(axis=0)  # the first of near ties
    signs = np.where(leading[farthest, np.arange(len(farthest))] < 0, -1, 1).astype(np.float32)
    np.multiply(fit.vectors, signs, out=fit.vectors)
    return _turned(fit, fit.vectors, np.diag(signs))


def aligned(fit: Fit, previous: Fit, resources: Resources) -> Fit | None:
    """Rotate to lie as near to the old vectors as can be (orthogonal Procrustes).

    None if they have no word in common. A rotation changes no cosine.
    """
    old = arrays.positions(fit.words, previous.words)
    shared = np.flatnonzero(old >= 0)
    if not len(shared):
        return None
    anchors = shared[:: -(-len(shared) // _ANCHORS)]
    ours, theirs = fit.vectors[anchors], previous.vectors[old[anchors]]
    turn = best_rotation(arrays.unit_rows(ours), arrays.unit_rows(theirs), resources)
    return _turned(fit, combine(fit.vectors, turn, resources), turn)


def moves(fit: Fit, previous: Fit, resources: Resources) -> list[Move]:
    """How the neighbours changed for the words that moved most. The two must be aligned."""
    old = arrays.positions(fit.words, previous.words)
    sides = resources.map(lambda each: arrays.unit_rows(each.vectors), (fit, previous))
    cosines = np.einsum("ij,ij->i", sides[0], sides[1][old])
    moved = np.argsort(np.where(old >= 0, cosines, np.inf), kind="stable")[:_MOST_MOVED]
    moved = moved[old[moved] >= 0]

    def neighbors(side: int) -> list[list[str]]:
        rows, words = (moved, fit.words) if side == 0 else (old[moved], previous.words)
        found, _ = nearest_many(
            sides[side], sides[side][rows], min(_NEIGHBORS, len(words) - 1), rows
        )
        return [[words[at] for at in row] for row in found]

    found = []
    for at, now, before in zip(moved, *resources.map(neighbors, (0, 1)), strict=True):
        gained, lost = [w for w in now if w not in before], [w for w in before if w not in now]
        if lost:
            found.append(Move(fit.words[at], 1 - len(lost) / len(before), gained, lost))
    return found


def _turned(fit: Fit, vectors: Floats, turn: Floats) -> Fit:
    constants = {
        name: array @ turn if name.endswith("_to_vectors") else array
        for name, array in fit.constants.items()
    }
    return replace(fit, vectors=vectors, constants=constants)

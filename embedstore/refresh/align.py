"""Give new vectors their orientation. A rotation changes no cosine."""

from dataclasses import dataclass

import numpy as np

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.products import best_rotation, combine
from embedstore.numeric.resources import Resources
from embedstore.numeric.top_k import top_k
from embedstore.storage.vector_tables import StoredVectors

ANCHORS = 10_000
"""The frequent words that are compared with their old vectors. More hardly change the rotation."""
MOST_MOVED = 64
"""The words whose old vectors are kept, for `status --changes`."""


@dataclass(frozen=True)
class Orientation:
    rotation: Floats
    moved: list[str]
    notices: tuple[str, ...] = ()


def orient(
    words: list[str], vectors: Floats, old: StoredVectors | str | None, resources: Resources
) -> Orientation:
    """As near to the `old` vectors as can be. In their place may stand what has changed."""
    if isinstance(old, StoredVectors):
        rows, dim = arrays.positions(old.words, words), vectors.shape[1]
        if old.matrix.shape[1] > dim:
            old = "dimension"
        elif (rows < 0).all():
            old = "vocabulary"
        else:
            return _aligned(vectors[rows[rows >= 0]], old, rows >= 0, resources)
    notices = (f"The axes are new, as the {old} changed. Retrain what used the old ones.",)
    return Orientation(_fixed_signs(vectors), [], notices if old else ())


def _aligned(
    ours: Floats, old: StoredVectors, shared: np.ndarray, resources: Resources
) -> Orientation:
    old_dim, notices = old.matrix.shape[1], []
    if old_dim < ours.shape[1]:  # the corpus has grown to carry more
        notices.append(f"The dimension changed from {old_dim}. Its first axes stay.")
    theirs = np.pad(arrays.unit_rows(old.matrix[shared]), ((0, 0), (0, ours.shape[1] - old_dim)))
    ours = arrays.unit_rows(ours)
    rotation = best_rotation(ours, theirs, resources)
    cosines = np.einsum("ij,ij->i", combine(ours, rotation, resources), theirs)
    moved = np.flatnonzero(shared)[top_k(-cosines, MOST_MOVED)]
    return Orientation(rotation, [old.words[row] for row in moved], tuple(notices))


def _fixed_signs(vectors: Floats) -> Floats:
    """Point each axis toward the frequent word that lies farthest along it."""
    leading = vectors[:1000]
    sizes = np.abs(leading)
    farthest = (sizes >= sizes.max(axis=0) * 0.999).argmax(axis=0)  # the first of near ties
    signs = np.where(leading[farthest, np.arange(len(farthest))] < 0, -1, 1)
    return np.diag(signs).astype(np.float32)

"""Lay vectors out on a plane."""

import numpy as np

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats


def plane(vectors: Floats) -> Floats:
    """The first two principal components of the unit vectors."""
    units = arrays.unit_rows(vectors)
    left, singular_values, _ = np.linalg.svd(units - units.mean(axis=0), full_matrices=False)
    points = np.zeros((len(units), 2), np.float32)
    points[:, : len(singular_values)] = (left * singular_values)[:, :2]
    return points * np.where(points[np.abs(points).argmax(axis=0), [0, 1]] < 0, -1, 1)

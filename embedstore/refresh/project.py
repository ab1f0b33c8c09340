"""A word's vector from its own row. Nothing here touches a store."""

from typing import Any

from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.products import SparseRows, combine
from embedstore.numeric.resources import Resources
from embedstore.refresh.axes import Axes
from embedstore.refresh.methods.cells import weighed
from embedstore.refresh.prior.blend import blended, prior_weights
from embedstore.refresh.refit import refit, strong_pairs
from embedstore.refresh.rows import Rows
from embedstore.refresh.spelling import by_spelling

_NEGLIGIBLE = 1e-3
"""A row that the axes hold less of than this share has only the solver's noise for a direction."""


def project(
    axes: Axes, rows: Rows, resources: Resources, pretrained: Floats | None = None
) -> Floats:
    """A vector for each row, or zeros if no axis reaches it. This uses the rows' counts up.

    Axes with a blend need the words' `pretrained` vectors.
    """
    rows = weighed(rows, axes.contexts, axes.settings, resources)
    own = with_spelling(axes, rows, by_contexts(axes, rows, resources), resources)
    return finished(axes, own, rows.counts, pretrained, resources)


def by_contexts(axes: Axes, rows: Rows, resources: Resources) -> Floats:
    """The first step of `project`, for rows that are weighed already."""
    cells = SparseRows.of(rows.cells, len(axes.words))
    coordinates = cells.times(axes.basis, resources)
    unreached = arrays.row_norms(coordinates) <= _NEGLIGIBLE * cells.norms()
    coordinates -= axes.offset
    if axes.refits:
        pairs = strong_pairs(cells, rows.totals, axes.contexts, resources)
        refit(coordinates, axes.basis, pairs, resources)
    coordinates[unreached] = 0
    coordinates *= axes.scales
    return arrays.unit_rows(coordinates, out=coordinates) if axes.refits else coordinates


def with_spelling(axes: Axes, rows: Rows, vectors: Floats, resources: Resources) -> Floats:
    if axes.spelling is None:
        return vectors
    units = arrays.unit_rows(vectors)
    vectors = by_spelling(axes.spelling, rows.words, rows.counts, units, resources)
    vectors[~units.any(axis=1)] = 0
    vectors += units
    return arrays.unit_rows(vectors, out=vectors)


def finished(
    axes: Axes, own: Floats, counts: NDArray[Any], pretrained: Floats | None, resources: Resources
) -> Floats:
    """The last step: the blend and the rotation."""
    vectors = own
    if axes.blend:
        assert pretrained is not None
        weights = prior_weights(counts, axes.settings.prior_weight)
        vectors = blended(axes.blend, own, pretrained, weights, resources)
    return vectors if axes.rotation is None else combine(vectors, axes.rotation, resources)

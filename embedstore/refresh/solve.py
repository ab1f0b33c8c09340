"""Find the axes, from the block of the most frequent words. Nothing here touches a store."""

from dataclasses import dataclass, replace

import numpy as np

from embedstore.numeric.arrays import Floats
from embedstore.numeric.lanczos import Doubles
from embedstore.numeric.products import SparseRows, combine, inner
from embedstore.numeric.resources import Resources
from embedstore.progress import Progress
from embedstore.refresh.axes import Axes, rounded
from embedstore.refresh.methods.cells import Contexts, weighed
from embedstore.refresh.project import by_contexts
from embedstore.refresh.refit import refit, strong_pairs
from embedstore.refresh.rows import Rows
from embedstore.refresh.spelling import fit_spelling
from embedstore.refresh.svd import Lengths, Matrix, factorize
from embedstore.settings import CountSettings, RefreshSettings

SOFT_PMI_LENGTHS = Lengths(power=0.4, fade=0.05)
_SWEEPS = 2
"""Each takes about a seventh of a refresh, and helps analogies less than the one before."""


@dataclass(frozen=True)
class Solution:
    axes: Axes
    singular_values: Doubles
    usage: Floats
    """The block's own vectors by their contexts alone, which the axes were fitted to."""


def solve(
    block: Rows,
    contexts: Contexts,
    settings: RefreshSettings,
    counting: CountSettings,
    resources: Resources,
    progress: Progress,
) -> Solution:
    """This uses the block's counts up."""
    block = weighed(block, contexts, settings, resources)
    is_soft, is_centred = settings.method == "soft-pmi", settings.method == "hellinger"
    if settings.method in ("ppmi", "coals"):
        block.cells.eliminate_zeros()
    is_symmetric = counting.symmetric and settings.smoothing == 1 and not is_centred
    means = block.cells.mean(axis=0).astype(np.float32) if is_centred else None
    lengths = SOFT_PMI_LENGTHS if is_soft else Lengths()
    with progress.task("Solving"):
        factors = factorize(
            Matrix(block.cells, is_symmetric, means=means), settings, lengths, resources
        )
    with progress.task("Refining"):
        basis = factors.basis
        if is_soft and is_symmetric:
            basis = _improved(basis, block, contexts, resources)
        basis = rounded(basis)
        offset = np.zeros(factors.dim, np.float32) if means is None else means @ basis
        axes = Axes(
            settings, block.words, contexts, basis, offset, factors.scales(lengths), is_soft
        )
        usage = by_contexts(axes, block, resources)
        if weight := settings.subword_weight(counting.items):
            axes = replace(axes, spelling=fit_spelling(weight, block.words, usage, resources))
    return Solution(axes, factors.singular_values[: factors.dim], usage)


def _improved(basis: Floats, block: Rows, contexts: Contexts, resources: Resources) -> Floats:
    """In a symmetric block words are contexts, so their refitted coordinates are a better basis."""
    cells = SparseRows.of(block.cells)
    pairs = strong_pairs(cells, block.totals, contexts, resources)
    for _ in range(_SWEEPS):
        coordinates = cells.times(basis, resources)
        refit(coordinates, basis, pairs, resources)
        # Gram-Schmidt, so that no weak axis, which scaling magnifies, takes in a strong one.
        gram = inner(coordinates, coordinates, resources).astype(np.float64)
        gram[np.diag_indices_from(gram)] *= 1 + 1e-5  # for axes that the refit made alike
        basis = combine(coordinates, np.linalg.inv(np.linalg.cholesky(gram)).T, resources)
    return basis

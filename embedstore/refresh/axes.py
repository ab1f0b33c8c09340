"""The axes: all that a word's vector depends on, besides its own row."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.resources import Resources
from embedstore.refresh.methods.cells import Contexts
from embedstore.refresh.prior.blend import Blend
from embedstore.refresh.spelling import Spelling, fit_spelling
from embedstore.settings import RefreshSettings
from embedstore.storage import axes as stored
from embedstore.storage import counts
from embedstore.storage.connection import Connection
from embedstore.storage.vector_sets import AxesState, VectorSet, axes_state
from embedstore.storage.vector_tables import read_vectors

_MOST_GAIN = 1.5
_latest: dict[UUID, Axes] = {}
"""The axes last used, by their stamp. Reading them takes as long as the rest of a small refresh."""


@dataclass(frozen=True)
class Axes:
    settings: RefreshSettings
    words: list[str]
    """The contexts that have a column, which were the most frequent words."""
    contexts: Contexts
    basis: Floats
    """V: a row for each of those words, rounded as it is stored."""
    offset: Floats
    """Taken from every word's coordinates, for a method that centres its matrix."""
    scales: Floats
    """What turns coordinates into a vector."""
    refits: bool = False
    """Whether coordinates are refitted to a word's strong pairs, and vectors given length 1."""
    spelling: Spelling | None = None
    rotation: Floats | None = None
    """Applied last, to lie near the set's earlier vectors."""
    blend: Blend | None = None

    def for_part_of_corpus(self, totals: NDArray[Any], every_total: NDArray[Any]) -> Axes:
        """For measuring usage: against that part's own n(c), and by contexts alone."""
        contexts = Contexts.of(totals, every_total, self.settings.smoothing)
        return replace(self.damped(), contexts=contexts, refits=False, spelling=None)

    def damped(self) -> Axes:
        """Weak axes are magnified, and a part of a row has more noise on them than the whole."""
        return replace(self, scales=np.minimum(self.scales, _MOST_GAIN * self.scales[:2].max()))

    def without_prior(self) -> Axes:
        """These give the cosines of the corpus alone, turned to lie near the set's vectors."""
        if self.blend is None:
            return self
        rotation = self.blend.rotation()
        if self.rotation is not None:
            rotation = rotation @ self.rotation
        return replace(self, blend=None, rotation=rotation)


def rounded(matrix: Floats) -> Floats:
    """As it will be when it is read back, so that first and later projections agree."""
    return matrix.astype(np.float16).astype(np.float32)


def save_axes(connection: Connection, name: str, axes: Axes, state: AxesState) -> None:
    spelling, contexts, nothing = axes.spelling, axes.contexts, np.empty((0, 0), np.float32)
    record = stored.StoredAxes(
        axes.words,
        contexts.totals,
        contexts.total,
        contexts.smoothed_total,
        axes.basis,
        axes.offset,
        axes.scales,
        axes.rotation,
        mean=spelling.mean if spelling else None,
        usage=spelling.usage if spelling else nothing.astype(np.float16),
        affixes=spelling.affixes if spelling else np.empty(0, np.uint64),
        affix_vectors=spelling.affix_vectors if spelling else nothing,
        blend=vars(axes.blend) if axes.blend else {},
    )
    stored.replace_axes(connection, name, record, vars(state))
    _remember(state, axes)


def load_axes(
    connection: Connection, name: str, state: AxesState, settings: RefreshSettings
) -> Axes:
    if axes := _latest.get(state.stamp):
        return axes
    found, spelling = stored.read_axes(connection, name), None
    if found.mean is not None:
        weight = settings.subword_weight(connection.info().settings.items)
        spelling = Spelling(
            weight, found.words, found.usage, found.mean, found.affixes, found.affix_vectors
        )
    contexts = Contexts(found.context_totals, found.total, found.smoothed_total)
    linear = settings, found.words, contexts, found.basis, found.offsets, found.scales
    blend = Blend(**found.blend) if found.blend else None
    axes = Axes(*linear, settings.method == "soft-pmi", spelling, found.rotation, blend)
    _remember(state, axes)
    return axes


def axes_of(connection: Connection, chosen: VectorSet, resources: Resources) -> Axes:
    """The set's own. If it has none, some in which a word lies toward its contexts' vectors."""
    if state := axes_state(connection, chosen.name):
        return load_axes(connection, chosen.name, state, chosen.settings)
    settings, counting = RefreshSettings(), connection.info().settings
    known = read_vectors(connection, chosen.name, settings.basis_words)
    units, spelling = arrays.unit_rows(known.matrix), None
    if weight := chosen.settings.subword_weight(counting.items):
        spelling = fit_spelling(weight, known.words, units, resources)
    every = counts.words(connection, "word, context_total")
    totals = arrays.to_numpy(every["context_total"]) / counting.weight_unit
    columns = np.append(totals, 0)[arrays.positions(known.words, every["word"].to_pylist())]
    ones = np.ones(units.shape[1], np.float32)
    basis, contexts = units - units.mean(axis=0), Contexts.of(columns, totals, 1)
    return Axes(settings, known.words, contexts, basis, 0 * ones, ones, spelling=spelling)


def _remember(state: AxesState, axes: Axes) -> None:
    _latest.clear()
    _latest[state.stamp] = axes

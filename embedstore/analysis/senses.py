"""A word's senses, by clustering the windows around its occurrences (Huang et al. 2012)."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from embedstore.analysis.contexts import Passage, find_word, passages_at
from embedstore.analysis.occurrences import read_occurrences, read_postings
from embedstore.analysis.periods import Step
from embedstore.analysis.slices import By, Slicing, read_slicing
from embedstore.analysis.usage import corpus_vectors_at
from embedstore.analysis.uses import with_columns
from embedstore.analysis.word_change import THIN, nearest, nearest_leading
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.means import frequency_weights, means
from embedstore.numeric.resources import Resources
from embedstore.query.vectors import Vectors
from embedstore.refresh.axes import Axes, axes_of
from embedstore.refresh.project import project
from embedstore.refresh.rows import Rows
from embedstore.settings.base import check_range
from embedstore.storage import counts, documents
from embedstore.storage.vector_sets import require_set, set_name
from embedstore.store import Store
from embedstore.table import Table

REACH = 15
"""Tokens on each side of an occurrence."""

_MAX_OCCURRENCES = 20_000
"""More would slow k-means down, and hardly move its centres."""
_MOST_SENSES = 6
_MERGE_ABOVE = 0.6
"""The cosine above which two clusters are one sense. Higher splits senses by subject."""
_WORDS = 8
_PASSAGES = 3


@dataclass(frozen=True)
class Sense:
    share: float
    """Of the occurrences, or under sparse coding of the coefficients."""
    words: list[str]
    """Those that describe its subject."""
    passages: list[Passage]
    vector: Floats
    """In the set's space, as if the sense were a word."""
    occurrences: tuple[tuple[str, int], ...] = ()
    """Document ids, each with which of the word's occurrences there it is, from 0."""
    neighbors: list[str] = field(default_factory=list)
    shares: dict[str, float | None] = field(default_factory=dict)
    """By slice. A thin one has None."""
    centre: Floats | None = None
    """The mean of its windows, to which `embed_windows` can match a new one."""


def senses(
    store: Store,
    word: str,
    count: int | None = None,
    *,
    by: By = (),
    step: Step = None,
    vectors: str | None = None,
) -> Table[Sense]:
    """The largest sense first. Without `count`, as many as differ clearly, up to six."""
    if count is not None:
        check_range("count", count, 1, 50)
    if step is not None and not by:
        raise UsageError("--step has no effect without --by.")
    database, name, resources = store.database, set_name(vectors), store.database.resources
    with database.read() as connection:
        word_vectors = corpus_vectors_at(store, connection, name)
        found = find_word(connection, word, store)
        slicing = read_slicing(connection, database, by, step, None) if by else None
        share = min(_MAX_OCCURRENCES / found.count, 1)
        having = read_postings(connection, found.word_id)
        uses = read_occurrences(connection, found.word_id, having, share, REACH)
        rows = np.append(counts.positions_by_id(connection, word_vectors.words), -1)
        axes = axes_of(connection, require_set(connection, name, database.name), resources)
        column_ids = counts.word_ids(connection, arrays.strings(axes.words))
        named = documents.fetch(connection, "id", np.unique(uses.numbers))
    rows[found.word_id] = -1
    word, points = found.word, embed_windows(rows[uses.windows], word_vectors, resources)
    usable = np.flatnonzero(points.any(axis=1))
    if len(usable) < (count or 1):
        raise UsageError(f'"{word}" has only {len(usable)} occurrences among words with vectors.')
    with resources.blas():
        labels, centres = cluster(points[usable], count)
    members = [usable[labels == label] for label in range(len(centres))]
    own = _projected(axes, word, members, uses.cells, column_ids, share, resources)
    ids = dict(zip(named["number"].to_pylist(), named["id"].to_pylist(), strict=True))
    places = list(zip(uses.numbers.tolist(), uses.nths.tolist(), strict=True))
    result = []
    with database.read() as connection:
        for chosen, centre, vector in zip(members, centres, own, strict=True):
            typical = dict(places[at] for at in chosen[np.argsort(points[chosen] @ centre)])
            wanted = [(number, word, nth) for number, nth in reversed(typical.items())]
            sense = Sense(
                len(chosen) / len(usable),
                describe(centre, word_vectors, word),
                passages_at(connection, wanted[:_PASSAGES]),
                vector,
                tuple((ids[places[at][0]], places[at][1]) for at in chosen),
                nearest(vector, word_vectors, word, _WORDS) if vector.any() else [],
                _shares(slicing, uses.numbers[chosen], uses.numbers[usable]) if slicing else {},
                centre,
            )
            result.append(sense)
    return Table.of(Sense, result)


def _projected(
    axes: Axes,
    word: str,
    members: list[NDArray[Any]],
    cells: Any,
    column_ids: NDArray[np.int32],
    share: float,
    resources: Resources,
) -> Floats:
    """Spelling is left out: it would pull all senses to one place."""
    summed = sparse.csr_array(np.array([cells[each].sum(axis=0) / share for each in members]))
    sizes = np.array([round(len(each) / share) for each in members])
    own_cells = with_columns(summed, column_ids).astype(np.float32)
    rows = Rows([word] * len(members), sizes, summed.sum(axis=1).astype(float), own_cells)
    with resources.blas(1):
        projected = project(replace(axes.without_prior(), spelling=None), rows, resources)
    return arrays.unit_rows(projected)


def _shares(slicing: Slicing, own: NDArray[Any], every: NDArray[Any]) -> dict[str, float | None]:
    rows = zip(
        slicing.slices, slicing.sums(own).tolist(), slicing.sums(every).tolist(), strict=True
    )
    return {each.label: part / total if total >= THIN else None for each, part, total in rows}


def embed_windows(windows: NDArray[np.int32], vectors: Vectors, resources: Resources) -> Floats:
    """A unit vector for each row of word rows (-1 for none), less what all text has in common."""
    weights = frequency_weights(vectors.counts) ** 2
    usual = (weights * vectors.counts).astype(np.float32)
    common = usual @ vectors.units / usual.sum()
    offsets = np.arange(0, windows.size + 1, windows.shape[1])
    points = means(windows.ravel(), offsets, vectors.units, weights, resources)
    return arrays.unit_rows(points - common * points.any(axis=1, keepdims=True))


def cluster(points: Floats, count: int | None) -> tuple[NDArray[np.int64], Floats]:
    """Labels from the largest cluster down, and unit centres.

    k-means alone would cut a dominant sense in two before it found a small one. So it makes more
    clusters than are wanted, and the most alike are merged.
    """
    from sklearn.cluster import KMeans

    distinct = len(np.unique(points[:, :4], axis=0))
    many = min(max(2 * (count or 0), min(len(points) // 15, 12), 2), distinct)
    labels = KMeans(many, n_init=3, random_state=0).fit_predict(points)
    sums = [points[labels == label].sum(axis=0) for label in np.unique(labels)]
    while len(sums) > (count or 1):
        units = arrays.unit_rows(np.array(sums))
        likeness = units @ units.T - 2 * np.eye(len(units))
        first, second = sorted(divmod(int(likeness.argmax()), len(units)))
        if count is None and likeness.max() < _MERGE_ABOVE and len(sums) <= _MOST_SENSES:
            break
        sums[first] = sums[first] + sums.pop(second)
    centres = arrays.unit_rows(np.array(sums))
    for _ in range(3):
        labels = (points @ centres.T).argmax(axis=1)
        order = np.argsort(-np.bincount(labels), kind="stable")[: len(np.unique(labels))]
        centres = arrays.unit_rows(
            np.array([points[labels == label].sum(axis=0) for label in order])
        )
    return np.argsort(order)[np.searchsorted(np.sort(order), labels)], centres


def describe(direction: Floats, vectors: Vectors, word: str) -> list[str]:
    """The nearest words, among those common enough to be known to a reader."""
    return nearest_leading(direction, vectors, word, _WORDS, max(len(vectors) // 3, 5000))

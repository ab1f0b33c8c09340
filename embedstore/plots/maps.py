"""Words as points on a plane."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from embedstore.analysis.maps import plane
from embedstore.analysis.periods import Step
from embedstore.analysis.slices import By
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.plots.canvas import BLUE, GREY, RED, canvas, label
from embedstore.query.vectors import Vectors
from embedstore.settings.base import check_range
from embedstore.store import Store

_STRONG: dict[str, Any] = {"color": RED, "fontweight": "bold", "fontsize": 12}


def neighbors(vectors: Vectors, word: str, k: int = 30) -> Figure:
    """A word among its nearest words. Darker points are more similar."""
    check_range("k", k, 1, 100)
    ranking = vectors.neighbors(word, k)
    words = [vectors.words[vectors.index(word)], *(other for other, _ in ranking)]
    points = plane(vectors[words])
    figure, axes = _map(f"Neighbours of {words[0]}")
    scores = [score for _, score in ranking]
    dots = axes.scatter(points[1:, 0], points[1:, 1], c=scores, cmap="viridis_r", s=30)
    axes.scatter(points[0, 0], points[0, 1], color=RED, s=55)
    figure.colorbar(dots, label="cosine similarity", shrink=0.6)
    label(axes, points, words, [_STRONG] + [{}] * len(ranking))
    return figure


def pairs(vectors: Vectors, word_pairs: Sequence[tuple[str, str]]) -> Figure:
    """An arrow for each pair. The horizontal axis is their mean direction."""
    check_range("The number of pairs", len(word_pairs), 1, 40)
    ends = np.array([[vectors.index(word) for word in pair] for pair in word_pairs])
    rows, places = np.unique(ends, return_inverse=True)
    units = vectors.units[rows]
    along = arrays.unit_rows((vectors.units[ends[:, 1]] - vectors.units[ends[:, 0]]).mean(axis=0))
    points = np.column_stack([units @ along, plane(units - np.outer(units @ along, along))[:, 0]])
    figure, axes = _map("Word pairs, with their mean direction to the right")
    if len(ends) > 1:  # any few pairs look parallel along their own mean
        offsets = arrays.unit_rows(vectors.units[ends[:, 1]] - vectors.units[ends[:, 0]])
        cosine = (offsets @ offsets.T)[np.triu_indices(len(ends), 1)].mean()
        figure.supxlabel(
            f"In all dimensions the arrows' mean cosine is {cosine:.2f}. Unrelated pairs give 0.",
            fontsize=10,
        )
    axes.scatter(points[:, 0], points[:, 1], color=BLUE, s=25)
    for start, stop in places.reshape(-1, 2):
        _arrow(axes, points[start], points[stop], GREY)
    label(
        axes,
        points,
        [vectors.words[row] for row in rows],
        [{}] * len(rows),
        points[places.reshape(-1, 2)],
    )
    return figure


def trajectory(
    store: Store,
    word: str,
    by: By,
    where: str | None = None,
    vectors: str | None = None,
    step: Step = None,
) -> Figure:
    """A word's path through the slices, with its neighbours in each placed by their likeness."""
    from embedstore.analysis.drift import word_drift

    rows = word_drift(store, word, by, step=step, where=where, k=5, shuffles=5, vectors=vectors)
    steps = [row for row in rows if row.neighbors]
    if len(steps) < 2:
        raise UsageError(f'"{word}" has enough uses in fewer than two slices.')
    word_vectors = store.vectors(vectors)
    others = list(dict.fromkeys(other for step in steps for other in step.neighbors or ()))[:60]
    path = np.array([step.vector for step in steps])
    around = word_vectors.units[word_vectors.rows(others)]
    # Each kind is centred apart: the word's own vectors are far closer to one another.
    axes_of_path = np.linalg.svd(path - path.mean(axis=0), full_matrices=False)[2][:2]
    points = np.concatenate(
        [(each - each.mean(axis=0)) @ axes_of_path.T for each in (path, around)]
    )
    if len(steps) == 2:  # two points span only a line
        points[:, 1] = np.r_[0, 0, plane(around)[:, 1] / 2]
    figure, axes = _map(f"“{word}” and its neighbours, by {rows.layout.title}")
    axes.scatter(points[len(path) :, 0], points[len(path) :, 1], color=GREY, s=14)
    axes.scatter(points[: len(path), 0], points[: len(path), 1], color=RED, s=45)
    for start, stop in pairwise(points[: len(path)]):
        _arrow(axes, start, stop, RED)
    texts = [*(f"{step.slice.label} ({step.count:,}×)" for step in steps), *others]
    label(
        axes,
        points,
        texts,
        [_STRONG] * len(path) + [{"color": "#444"}] * len(others),
        list(pairwise(points[: len(path)])),
    )
    return figure


def _map(title: str) -> tuple[Figure, Axes]:
    figure, axes = canvas(title)
    axes.set_axis_off()
    axes.margins(0.14)
    return figure, axes


def _arrow(axes: Axes, start: Any, stop: Any, color: str) -> None:
    style = {"arrowstyle": "-|>", "color": color, "shrinkA": 4, "shrinkB": 4}
    axes.annotate("", tuple(stop), tuple(start), arrowprops=style)

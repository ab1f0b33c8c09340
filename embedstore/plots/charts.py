"""Heat maps and curves."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import CenteredNorm, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from embedstore.analysis.contexts import find_word
from embedstore.errors import NoVectorsError, UsageError
from embedstore.plots.canvas import BLUE, canvas, plain
from embedstore.settings.base import check_choice, check_range
from embedstore.storage.vector_sets import set_name
from embedstore.store import Store

_AXES_SHOWN = 24


def heatmap(
    store: Store, words: Sequence[str], values: str = "pmi", vectors: str | None = None
) -> Figure:
    """`counts` or `pmi` between the words, blank where they never meet; or their SVD `factors`."""
    check_choice("values", values, ("counts", "pmi", "factors"))
    if vectors is not None and values != "factors":
        raise UsageError(f"--vectors has no effect on a map of {values}, which uses no vectors.")
    check_range("The number of words", len(words), 1, 60)
    with store.database.read() as connection:
        words = list(dict.fromkeys(find_word(connection, word, store).word for word in words))
    if values == "factors":
        word_vectors = store.vectors(vectors)
        # A refresh may have turned the axes; this finds them again, in order of strength.
        _, rotation = np.linalg.eigh(word_vectors.matrix.T @ word_vectors.matrix)
        cells = word_vectors[words] @ rotation[:, ::-1][:, :_AXES_SHOWN]
        columns = [str(axis + 1) for axis in range(cells.shape[1])]
    else:
        cells, columns = np.full((len(words),) * 2, np.nan), words
        marks = ", ".join("?" * len(words))
        query = f"FROM pmi WHERE word IN ({marks}) AND context IN ({marks})"
        for row in store.sql(query, words * 2):
            value = row.pmi if values == "pmi" else row.weight
            cells[words.index(row.word), words.index(row.context)] = value
        if np.isnan(cells).all():
            raise UsageError("None of these words occur near one another.")
    title = {"counts": "Weighted co-occurrence", "pmi": "PMI", "factors": "The strongest factors"}[
        values
    ]
    figure, axes = canvas(title, (max(6, 3 + 0.32 * len(columns)), max(4, 2 + 0.3 * len(words))))
    norm, colors = (LogNorm(), "YlGnBu") if values == "counts" else (CenteredNorm(), "RdBu_r")
    image = axes.imshow(
        cells, norm=norm, cmap=colormaps[colors].with_extremes(bad="#ddd"), aspect="auto"
    )
    axes.set_xticks(
        range(len(columns)), map(plain, columns), rotation=0 if values == "factors" else 90
    )
    axes.set_yticks(range(len(words)), map(plain, words))
    axes.set_xlabel("factor" if values == "factors" else "context (grey: never together)")
    figure.colorbar(image, shrink=0.8)
    return figure


def spectrum(store: Store, vectors: str | None = None) -> Figure:
    """The singular values of the last refresh."""
    store.vectors(vectors)
    query = (
        "SELECT singular_values FROM refreshes WHERE vectors = ? ORDER BY refreshed_at DESC LIMIT 1"
    )
    values = store.sql(query, [set_name(vectors)])[0][0]
    if not values:
        raise NoVectorsError("This set's method is not an SVD, so it has no singular values.")
    figure, axes = canvas("Singular values", (8, 5))
    axes.plot(range(1, len(values) + 1), values, color=BLUE, marker=".", markersize=4)
    axes.set(xlabel="axis", ylabel="singular value", yscale="log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.25, which="both")
    return figure


def learning_curves(store: Store, label: str, vectors: str | None = None) -> Figure:
    """Each class's F1 against the number of training documents."""
    from embedstore.analysis.classification import learning_curves

    sizes, curves = learning_curves(store, label, vectors)
    if len(curves) > 40:
        raise UsageError(f"{label} has {len(curves)} classes, and a picture has room for 40.")
    figure, axes = canvas("F1 by class", (10, max(6, 0.24 * len(curves))))
    names = sorted(curves, key=lambda name: -curves[name][-1])
    lines = [
        axes.plot(
            sizes,
            curves[name],
            color=f"C{at % 10}",
            linestyle=("-", "--", ":", "-.")[at // 10],
            marker=".",
        )[0]
        for at, name in enumerate(names)
    ]
    axes.set(xlabel="training documents", ylabel="F1", xscale="log", ylim=(0, 1.02))
    axes.grid(alpha=0.25)
    figure.legend(lines, map(plain, names), loc="outside right upper", frameon=False, fontsize=9)
    return figure

"""A measure of a word across slices, as a line with its band."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from embedstore.analysis.slices import By, Layout
from embedstore.errors import UsageError
from embedstore.plots.canvas import BLUE, GREY, RED, canvas, plain
from embedstore.store import Store

_COLORS = (BLUE, RED, "#2f855a", "#7c3aed", "#b7791f", "#0e7490", "#be185d", GREY)
_MARKERS = "osD^vPX*"
_MOST_TICKS = 16


def movement(store: Store, word: str, by: By, **options: Any) -> Figure:
    """Each slice's movement, with the band that chance gives. Takes the options of `word_drift`."""
    from embedstore.analysis.drift import word_drift

    rows = word_drift(store, word, by, **options)
    against = "the period before" if rows.layout.is_ordered else "the rest"
    if options.get("reference") is not None:
        against = str(options["reference"])
    return _lines(
        rows.layout,
        [(row.movement, row.chance_low, row.chance_high) for row in rows],
        f"Change in the use of “{word}”, by {rows.layout.title}",
        f"Cosine distance from {against}",
        "Shaded: 95% of random shuffles of the records. Slices of few uses are passed over.",
        is_from_zero=True,
    )


def rate(store: Store, word: str, by: By, **options: Any) -> Figure:
    """Uses per million tokens, with a 95% interval. Takes the options of `word_drift`."""
    from embedstore.analysis.drift import word_drift

    rows = word_drift(store, word, by, **{"shuffles": 5, **options})
    # In a slice too small to expect the word once, a single use would be a huge rate.
    least = sum(row.tokens for row in rows) / max(sum(row.count for row in rows), 1)
    return _lines(
        rows.layout,
        [
            (row.per_million, row.per_million_low, row.per_million_high)
            if row.tokens >= least
            else (None,) * 3
            for row in rows
        ],
        f"Frequency of “{word}”, by {rows.layout.title}",
        "Uses per million tokens",
        "Shaded: 95% interval, with records as the units.",
        is_from_zero=True,
    )


def axis(
    store: Store,
    toward: Sequence[str],
    away: Sequence[str] = (),
    word: str | None = None,
    **options: Any,
) -> Figure:
    """A score in each slice, with a 95% interval. Takes the options of `axis_slices`."""
    from embedstore.analysis.axis import axis_slices

    rows = axis_slices(store, toward, away, word, **options)
    high, low = ([each] if isinstance(each, str) else list(each) for each in (toward, away))
    scale = f"between “{low[0]}” and “{high[0]}”" if low else f"beside “{high[0]}”"
    ends = [", ".join(each[:3]) + (", …" if each[3:] else "") for each in (low, high)]
    return _lines(
        rows.layout,
        [(row.score, row.low, row.high) for row in rows],
        f"{'Documents' if word is None else f'“{word}”'} {scale}, by {rows.layout.title}",
        f"{ends[0]}  ←  score  →  {ends[1]}" if low else f"Closeness to {ends[1]}",
        "Shaded: 95% interval, from resampling the records.",
        is_from_zero=False,
    )


def _lines(
    layout: Layout, points: list[Any], title: str, measure: str, note: str, is_from_zero: bool
) -> Figure:
    """`points` has each slice's value and the two ends of its band, any of which may be None."""
    groups = list(dict.fromkeys(group for _, group in layout.places))
    if len(groups) > len(_COLORS):
        raise UsageError(f"A picture has room for {len(_COLORS)} lines, not {len(groups)}.")
    values = np.full((len(groups), len(layout.steps), 3), np.nan)
    for (step, group), point in zip(layout.places, points, strict=True):
        values[groups.index(group), step] = np.array(point, float)
    if np.isnan(values[..., 0]).all():
        raise UsageError("No slice has enough uses of the word. Choose a larger --step.")
    figure, axes = canvas(title, (8, 4.8))
    handles, positions = [], _spaced(layout.positions)
    for at, (middle, low, high) in enumerate(values.transpose(0, 2, 1)):
        places, color = positions.copy(), _COLORS[at]
        shade: dict[str, Any] = {"color": color, "alpha": 0.18, "linewidth": 0}
        is_known = np.pad(~np.isnan(low), 1)
        is_alone = ~(is_known[:-2] | is_known[2:]) | (not layout.is_ordered)
        if layout.is_ordered:
            axes.fill_between(places, low, high, **shade)
        else:  # a line would suggest an order
            places += 0.6 * (at + 0.5) / len(groups) - 0.3
        axes.bar(
            places[is_alone], (high - low)[is_alone], 0.5 / len(groups), low[is_alone], **shade
        )
        style = "-" if layout.is_ordered else "none"
        handles += axes.plot(places, middle, color=color, marker=_MARKERS[at], ms=5, ls=style)
    ticks, room = [0], positions[-1] / _MOST_TICKS * layout.is_ordered
    for at in range(1, len(positions)):
        if positions[at] - positions[ticks[-1]] >= room:
            ticks.append(at)
    labels = [plain(_end(layout.steps[at]), 26) for at in ticks]
    tilt: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(
        positions[ticks], labels, **(tilt if max(map(len, labels)) * len(labels) > 70 else {})
    )
    axes.set_xlim(-0.5 - room / 4, positions[-1] + 0.5 + room / 4)
    axes.set_xlabel(plain(layout.along[:1].upper() + layout.along[1:], 80))
    axes.set_ylabel(plain(measure, 64))
    axes.use_sticky_edges = False
    axes.autoscale_view(scalex=False)
    if is_from_zero:
        # The band of one tiny slice must not flatten all the others.
        axes.set_ylim(0, min(axes.get_ylim()[1], 2.5 * np.nanmax(values[..., 0])) or None)
    axes.grid(axis="y", alpha=0.25)
    if len(groups) > 1:
        figure.legend(handles, map(plain, groups), loc="outside right upper", frameon=False)
    figure.supxlabel(note, fontsize=9, color="#555")
    return figure


def _spaced(positions: list[float]) -> Any:
    """From 0, with 1 for the usual gap."""
    gaps = np.diff(positions)
    if not len(gaps) or not (np.isfinite(gaps) & (gaps > 0)).all():
        return np.arange(len(positions), dtype=float)
    return (np.array(positions) - positions[0]) / np.median(gaps)


def _end(label: str) -> str:
    """Paths differ at their ends."""
    return label if len(label) <= 26 or "/" not in label else f"…{label[-25:]}"

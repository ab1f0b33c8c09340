"""What all pictures share: the figure, labels that do not overlap, and saving."""

import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from embedstore.errors import UsageError
from embedstore.export.failures import writing
from embedstore.storage.workspace import publish, workspace

BLUE, RED, GREY = "#2563a8", "#c2410c", "#8a8f98"

_LONGEST_LABEL = 32
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 22, 158, 338, 202, 68, 112, 292, 248])


def canvas(title: str, size: tuple[float, float] = (9, 6.5)) -> tuple[Figure, Axes]:
    figure = Figure(size, dpi=130, layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.add_subplot()
    axes.set_title(plain(title, 90), loc="left", fontweight="bold")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plain(text: str, longest: int = _LONGEST_LABEL) -> str:
    """Users' text, safe from being read as a formula."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def label(
    axes: Axes, points: Any, texts: Sequence[str], styles: Sequence[dict[str, Any]], lines: Any = ()
) -> None:
    """Put each text at the nearest spot to its point that is free of others and of `lines`.

    Earlier texts choose first. Call it last.
    """
    figure: Any = axes.figure
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    spots, frame, scale = (
        axes.transData.transform(points),
        axes.get_window_extent(),
        figure.dpi / 72,
    )
    taken = [Bbox([spot - 4, spot + 4]) for spot in spots]
    for ends in lines:
        taken += [Bbox([at - 1, at + 1]) for at in np.linspace(*axes.transData.transform(ends), 60)]  # type: ignore[call-overload]
    for point, spot, text, style in zip(points, spots, texts, styles, strict=True):
        look = {
            "textcoords": "offset points",
            "ha": "center",
            "va": "center",
            "fontsize": 10,
            **style,
        }
        probe = axes.annotate(plain(text), point, (0, 0), **look)
        half = np.array(probe.get_window_extent().size) / 2 + 2
        probe.remove()
        for distance, angle in product(range(6, 900, 9), _ANGLES):
            way = np.array([np.cos(angle), np.sin(angle)])
            shift = way * distance + half * way / np.abs(way).max()
            box = Bbox([spot + shift - half, spot + shift + half])
            if (
                frame.contains(*box.min)
                and frame.contains(*box.max)
                and not box.count_overlaps(taken)
            ):
                break
        taken.append(box)
        leader = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5} if distance > 15 else None
        axes.annotate(plain(text), point, tuple(shift / scale), arrowprops=leader, **look)


def picture_path(path: str | os.PathLike[str]) -> Path:
    target = Path(path).expanduser().resolve()
    if target.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"{path} must end in .png, .svg or .pdf.")
    if not target.parent.is_dir():
        raise UsageError(f"Cannot write {path}: its folder does not exist.")
    return target


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a PNG, SVG or PDF, whole or not at all."""
    target = picture_path(path)
    with writing(path), workspace(target) as folder:
        figure.savefig(folder / target.name)
        publish(folder / target.name, target)

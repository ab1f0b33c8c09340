"""The plot command."""

import warnings
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Context, Option

from embedstore.cli.app import VectorsName, Where, command
from embedstore.cli.change import Away, By, Reference, Step, Toward
from embedstore.cli.options import refuse_options
from embedstore.cli.output import Output
from embedstore.errors import UsageError
from embedstore.settings.base import check_choice
from embedstore.store import Store

_KINDS = (
    "neighbors",
    "pairs",
    "counts",
    "pmi",
    "factors",
    "spectrum",
    "drift",
    "movement",
    "rate",
    "axis",
    "f1",
)
_SLICED = ("drift", "movement", "rate", "axis")


@command("plot news.duckdb neighbors planet -o planet.png")
def plot(
    store: Store,
    out: Output,
    context: Context,
    kind: Annotated[str, Argument(help=", ".join(_KINDS))],
    words: Annotated[list[str] | None, Argument(metavar="WORD...")] = None,
    *,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="A .png, .svg or .pdf.")],
    k: Annotated[int, Option("-k", min=1, help="neighbors: how many.")] = 30,
    by: By = None,
    step: Step = None,
    reference: Reference = None,
    toward: Toward = None,
    away: Away = None,
    where: Where = None,
    vectors: VectorsName = None,
) -> None:
    """Draw a picture.

    \b
    neighbors WORD              a word among its neighbours
    pairs A B C D...            arrows from A to B, from C to D and so on
    counts|pmi|factors WORD...  a heat map
    spectrum                    the singular values
    drift WORD --by EXPRESSION  a word's path through the slices
    movement|rate WORD --by ... a line with its band
    axis [WORD] --toward ...    the same for a score, with --by
    f1 --by COLUMN              each class's F1 against training size
    """
    check_choice("KIND", kind, _KINDS)
    words = words or []
    if kind in ("neighbors", *_SLICED) and len(words) != 1 and (words or kind != "axis"):
        raise UsageError(f"plot {kind} takes one word.")
    if kind == "pairs" and len(words) % 2:
        raise UsageError("plot pairs takes an even number of words: man woman king queen.")
    if (kind in (*_SLICED, "f1")) != bool(by) or (kind == "f1" and len(by or ()) > 1):
        raise UsageError(f"--by is needed for plot {', '.join(_SLICED)} and f1, and for no other.")
    by = by or []
    if kind in ("spectrum", "f1") and words:
        raise UsageError(f"plot {kind} takes no WORD: it is about the whole set of vectors.")
    if kind not in _SLICED:
        refuse_options(context, "--where", "--step", reason=f"on plot {kind}: it is for plot drift")
    if kind != "movement":
        refuse_options(context, "--reference", reason=f"on plot {kind}: it is for plot movement")
    if kind != "axis":
        refuse_options(context, "--toward", "--away", reason=f"on plot {kind}: it is for plot axis")
    if kind != "neighbors":
        refuse_options(context, "-k", reason=f"on plot {kind}: it is for plot neighbors")
    from embedstore import plots
    from embedstore.plots.canvas import picture_path

    picture_path(output)
    sliced: dict[str, Any] = {"by": by, "step": step, "where": where, "vectors": vectors}
    kinds: dict[str, Callable[[], Any]] = {
        "neighbors": lambda: plots.neighbors(store.vectors(vectors), words[0], k),
        "pairs": lambda: plots.pairs(
            store.vectors(vectors), list(zip(words[::2], words[1::2], strict=True))
        ),
        "spectrum": lambda: plots.spectrum(store, vectors),
        "drift": lambda: plots.trajectory(store, words[0], **sliced),
        "movement": lambda: plots.movement(store, words[0], reference=reference, **sliced),
        "rate": lambda: plots.rate(store, words[0], **sliced),
        "axis": lambda: plots.axis(store, toward or (), away or (), *words, **sliced),
        "f1": lambda: plots.learning_curves(store, by[0], vectors),
    }
    draw = kinds.get(kind, lambda: plots.heatmap(store, words, kind, vectors))
    with warnings.catch_warnings(record=True) as caught:
        plots.save(draw(), output)
    if any("missing from font" in str(warning.message) for warning in caught):
        store.database.progress.notice(
            "The font lacks some letters. Set font.family in matplotlibrc."
        )
    out.report({"path": output}, f"Wrote {output}.")

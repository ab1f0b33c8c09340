"""The plot command."""

import warnings
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Context, Option

from embedstore.cli.app import VectorsName, Where, command
from embedstore.cli.options import refuse_options
from embedstore.cli.output import Output
from embedstore.errors import UsageError
from embedstore.settings.base import check_choice
from embedstore.store import Store

_KINDS = ("neighbors", "pairs", "counts", "pmi", "factors", "spectrum", "drift", "f1")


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
    by: Annotated[
        str | None, Option(metavar="EXPRESSION", help="drift: the slices. f1: the classes.")
    ] = None,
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
    f1 --by COLUMN              each class's F1 against training size
    """
    check_choice("KIND", kind, _KINDS)
    words = words or []
    if kind in ("neighbors", "drift") and len(words) != 1:
        raise UsageError(f"plot {kind} takes one word.")
    if kind == "pairs" and len(words) % 2:
        raise UsageError("plot pairs takes an even number of words: man woman king queen.")
    if (kind in ("drift", "f1")) != (by is not None):
        raise UsageError("--by is needed for plot drift and plot f1, and for no other.")
    if kind in ("spectrum", "f1") and words:
        raise UsageError(f"plot {kind} takes no WORD: it is about the whole set of vectors.")
    if kind != "drift":
        refuse_options(context, "--where", reason=f"on plot {kind}: it is for plot drift")
    if kind != "neighbors":
        refuse_options(context, "-k", reason=f"on plot {kind}: it is for plot neighbors")
    from embedstore import plots
    from embedstore.plots.canvas import picture_path

    picture_path(output)
    kinds: dict[str, Callable[[], Any]] = {
        "neighbors": lambda: plots.neighbors(store.vectors(vectors), words[0], k),
        "pairs": lambda: plots.pairs(
            store.vectors(vectors), list(zip(words[::2], words[1::2], strict=True))
        ),
        "spectrum": lambda: plots.spectrum(store, vectors),
        "drift": lambda: plots.trajectory(store, words[0], str(by), where, vectors),
        "f1": lambda: plots.learning_curves(store, str(by), vectors),
    }
    draw = kinds.get(kind, lambda: plots.heatmap(store, words, kind, vectors))
    with warnings.catch_warnings(record=True) as caught:
        plots.save(draw(), output)
    if any("missing from font" in str(warning.message) for warning in caught):
        store.database.progress.notice(
            "The font lacks some letters. Set font.family in matplotlibrc."
        )
    out.report({"path": output}, f"Wrote {output}.")

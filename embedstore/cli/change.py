"""Commands that show how a word is used, and how that differs between slices of a corpus."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from embedstore.cli.app import VectorsName, Where, command
from embedstore.cli.options import refuse_options
from embedstore.cli.output import Output, counted, notice, say
from embedstore.cli.query import labelled
from embedstore.errors import UsageError
from embedstore.settings.base import check_choice
from embedstore.store import Store
from embedstore.table import Table

if TYPE_CHECKING:
    from embedstore.analysis.contexts import Passage
    from embedstore.analysis.drift import WordInSlice

By = Annotated[
    list[str] | None,
    Option(
        metavar="EXPRESSION",
        help="A metadata key, or SQL over them, that gives each document's slice. Two cross.",
    ),
]
Step = Annotated[
    str | None,
    Option(
        metavar="SIZE",
        help="For numbers a width; for dates year, quarter, month, day or a number of years.",
    ),
]
Reference = Annotated[
    str | None,
    Option(metavar="SLICE", help="Compare with this, not with the previous period or the rest."),
]
Toward = Annotated[list[str] | None, Option(metavar="WORD...", help="The scale's high end.")]
Away = Annotated[list[str] | None, Option(metavar="WORD...", help="Its low end.")]

_SLICES_IN_DETAIL = 12


@command("senses news.duckdb bank")
def senses(
    store: Store,
    out: Output,
    context: Context,
    word: str,
    count: Annotated[
        int | None,
        Option("-k", "--count", min=1, help="How many senses. Default: as many as differ clearly."),
    ] = None,
    method: Annotated[
        str, Option(metavar="context|sparse", help="Cluster contexts, or sparse-code the vectors.")
    ] = "context",
    atoms: Annotated[int, Option(help="sparse: the size of the dictionary.")] = 2000,
    by: By = None,
    step: Step = None,
    vectors: VectorsName = None,
) -> None:
    """Show a word's senses."""
    from embedstore.analysis.atoms import sparse_senses
    from embedstore.analysis.senses import senses
    from embedstore.analysis.usage import corpus_vectors

    check_choice("method", method, ("context", "sparse"))
    if method != "sparse":
        refuse_options(context, "--atoms", reason="without --method sparse")
    else:
        refuse_options(context, "--by", "--step", reason="with --method sparse")
    with store.database.progress.task("Finding senses"):
        if method == "sparse":
            store.vectors(vectors).index(word)
            found = sparse_senses(corpus_vectors(store, vectors), word, count, atoms)
        else:
            found = senses(store, word, count, by=by or (), step=step, vectors=vectors)
    if not out.for_people:
        rows = [
            (at, s.share, s.words, list(map(asdict, s.passages)), s.neighbors, s.shares)
            for at, s in enumerate(found, 1)
        ]
        return out.rows(("sense", "share", "words", "passages", "neighbors", "shares"), rows)
    for number, sense in enumerate(found, 1):
        say(f"{number}. {sense.share:.0%}  {', '.join(_named(store, sense.words))}")
        if sense.neighbors:
            say(f"Neighbours: {', '.join(_named(store, sense.neighbors))}", 3)
        for passage in sense.passages:
            say(_quoted(passage), 3)
    if by:
        say()
        shares = [
            [f"{s:.0%}" if s is not None else "" for s in each.shares.values()] for each in found
        ]
        header = ("slice", *(f"sense {number + 1}" for number in range(len(found))))
        out.rows(header, zip(found[0].shares, *shares, strict=True))
    return None


@command("drift news.duckdb union --by year --step 50")
def drift(
    store: Store,
    out: Output,
    context: Context,
    word: Annotated[str | None, Argument(help="Without one, the words that changed most.")] = None,
    by: By = None,
    step: Step = None,
    reference: Reference = None,
    where: Where = None,
    within: Annotated[
        str | None, Option(metavar="EXPRESSION", help="Shuffle only among documents alike in this.")
    ] = None,
    k: Annotated[
        int | None, Option("-k", min=1, help="How many. Default: 8 neighbours, or 30 words.")
    ] = None,
    min_count: Annotated[
        int | None, Option(help="The fewest occurrences in a slice. Default: 10, or 20 for all.")
    ] = None,
    shuffles: Annotated[
        int | None, Option(help="Of records, to measure chance. Default: 999, or 20 for all.")
    ] = None,
    vectors: VectorsName = None,
) -> None:
    """Show how words differ between slices of the corpus."""
    from embedstore.analysis.drift import drift, word_drift

    given = {"k": k, "min_count": min_count, "shuffles": shuffles}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    options |= {"step": step, "where": where, "within": within, "vectors": vectors}
    if word is not None:
        return _show_word_drift(
            store, out, word_drift(store, word, by or (), reference=reference, **options)
        )
    refuse_options(context, "--reference", reason="on the ranking of all words. Give a WORD")
    found = drift(store, by or (), **options)
    for each in found.slices:
        notice(f"{each.label}: {counted(each.records, 'record')}, {counted(each.tokens, 'token')}")
    if within:
        notice(f"{counted(found.movable, 'record')} can move within their strata.")
    notice(f"{found.changed:,} of {counted(found.tested, 'word')} changed beyond chance.")
    if not out.for_people:
        return out.table(found)
    cells = [
        (
            w.word,
            w.count,
            w.movement,
            f"{w.chance_low:.3f} to {w.chance_high:.3f}",
            "yes" if w.changed else "no",
        )
        for w in found.words
    ]
    out.rows(("word", "count", "movement", "by chance", "changed"), cells)
    for changed in [each for each in found.words if each.changed][:5]:
        say(f"\n{changed.word}")
        for label, passage in changed.passages.items():
            say(f"{label}: {_quoted(passage)}", 2)
    return None


@command("axis news.duckdb --toward good great --away bad poor")
def axis(
    store: Store,
    out: Output,
    context: Context,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[WORD]...", help="Before the options. Without any, all words."),
    ] = None,
    toward: Toward = None,
    away: Away = None,
    versus: Annotated[
        list[str] | None,
        Option(metavar="WORD...", help="Test whether the WORDs lie farther toward than these."),
    ] = None,
    documents: Annotated[bool, Option("--documents", help="Score documents, not words.")] = False,
    by: By = None,
    step: Step = None,
    where: Where = None,
    k: Annotated[
        int | None,
        Option("-k", min=1, help="How many at each end. Default: 15; in CSV and JSON all."),
    ] = None,
    min_count: Annotated[
        int | None, Option(help="The fewest occurrences. Default: 20, or 10 in a slice.")
    ] = None,
    vectors: VectorsName = None,
) -> None:
    """Put words, documents or slices on a scale between two lists of words."""
    from embedstore.analysis import axis as scales

    scale: dict[str, Any] = {"toward": toward or (), "away": away or (), "vectors": vectors}
    least: dict[str, Any] = {} if min_count is None else {"min_count": min_count}
    if documents and words:
        raise UsageError("--documents takes no WORD.")
    if not by:
        refuse_options(context, "--step", reason="without --by")
    if not (by or documents):
        refuse_options(context, "--where", reason="on words without --by")
    if versus:
        refuse_options(context, "--by", "--documents", "-k", "--min-count", reason="with --versus")
        found = scales.association(store, words or (), versus, **scale)
        return out.table(Table.of(type(found), [found]))
    if by:
        refuse_options(context, "-k", reason="here")
        scale |= {"by": by, "step": step, "where": where, **least}
        columns = "slice", "count", "score", "low", "high"
        if not words:
            refuse_options(context, "--min-count", reason="here")
            return out.rows(columns, scales.axis_slices(store, **scale).values())
        rows = [
            (word, *row)
            for word in words
            for row in scales.axis_slices(store, word=word, **scale).values()
        ]
        return out.rows(("word", *columns), rows)
    if documents or words:
        refuse_options(context, "--min-count", reason="here: it chooses among all words")
    table: Table[Any]
    if documents:
        table = scales.axis_documents(store, where=where, **scale)
    else:
        table = scales.axis(store, words=words or None, **scale, **least)
    most = k or (15 if out.for_people and not words else len(table))
    if len(table) > 2 * most:
        table = Table(table.columns, table[:most] + table[len(table) - most * bool(away) :])
    return out.table(table if documents else labelled(store, table))


def _show_word_drift(store: Store, out: Output, steps: Table[WordInSlice]) -> None:
    if not out.for_people:
        first = ("documents", "tokens", "count", "movement", "neighbors")
        names = (*first, *(name for name in steps.columns[1:] if name not in (*first, "vector")))
        rows = [(each.label, *(getattr(each, name) for name in names)) for each in steps]
        return out.rows(("slice", *names), rows)
    cells = [
        (
            each.label,
            each.count,
            round(each.per_million),
            each.compared_with or "",
            "" if each.movement is None else each.movement,
            "" if each.p_value is None else f"{each.chance_low:.3f} to {each.chance_high:.3f}",
            each.p_value or "",
            "(too few uses)"
            if each.neighbors is None and each.count
            else _named(store, each.neighbors),
        )
        for each in steps
    ]
    header = "slice", "count", "per million", "against", "movement", "by chance", "p", "neighbors"
    out.rows(header, cells)
    estimated = [each for each in steps if each.neighbors is not None]
    surest = sorted(estimated, key=lambda each: each.p_value or 1)[:_SLICES_IN_DETAIL]
    for each in estimated:
        if any(each is other for other in surest):
            say(
                f"\n{each.label}"
                + f", more with: {', '.join(_named(store, each.contexts))}" * bool(each.contexts)
            )
            for passage in each.passages:
                say(_quoted(passage), 2)
    return None


def _quoted(passage: Passage) -> str:
    name = passage.id if len(passage.id) <= 48 else f"…{passage.id[-47:]}"
    return f"[{name}] {passage.text}"


def _named(store: Store, words: list[str] | None) -> list[str]:
    names = (store.labels(words) if words else None) or {}
    return [names.get(word, word) for word in words or ()]

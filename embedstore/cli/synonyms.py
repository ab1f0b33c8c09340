"""The synonyms command."""

from collections import Counter
from typing import Annotated

from typer import Argument, Option

from embedstore.cli.app import VectorsName, command
from embedstore.cli.output import Output, counted, notice
from embedstore.store import Store


@command("synonyms news.duckdb --csv > review.csv")
def synonyms(
    store: Store,
    out: Output,
    words: Annotated[
        list[str] | None, Argument(metavar="[WORD]...", help="Without any, the whole corpus's.")
    ] = None,
    k: Annotated[
        int | None,
        Option(
            "-k", min=1, help="How many. Default: 10 for each WORD, or 50; in CSV and JSON all."
        ),
    ] = None,
    kind: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Only synonym, spelling, abbreviation, inflection or related. Can repeat.",
        ),
    ] = None,
    min_count: Annotated[
        int, Option(help="The fewest occurrences, but for misspellings and short forms.")
    ] = 20,
    reviewed: Annotated[
        list[str] | None, Option(metavar="FILE", help="Leave out its pairs. Can repeat.")
    ] = None,
    vectors: VectorsName = None,
) -> None:
    """List words that can stand for each other, and misspellings and short forms."""
    from embedstore.analysis.synonyms.listing import KINDS, synonyms
    from embedstore.analysis.synonyms.review import MARK_COLUMN

    found = synonyms(
        store,
        words or None,
        kinds=kind or KINDS,
        min_count=min_count,
        reviewed=reviewed or (),
        vectors=vectors,
    )
    most, rows = k or (10 if words else 50 if out.for_people else len(found)), []
    listed: Counter[str] = Counter()
    for pair, row in zip(found, found.values(), strict=True):
        listed[group := pair.word if words else ""] += 1
        if listed[group] <= most:
            rows.append(row)
    if out.form == "csv":
        out.rows(
            (*found.columns[:2], MARK_COLUMN, *found.columns[2:]),
            [(*r[:2], "", *r[2:]) for r in rows],
        )
    else:
        out.rows(found.columns, rows)
    if len(rows) < len(found):
        notice(f"Of {counted(len(found), 'pair')}.")

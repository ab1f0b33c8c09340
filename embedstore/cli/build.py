"""Commands that make and change a store."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from embedstore.cli.app import VectorsName, command
from embedstore.cli.options import refuse_options
from embedstore.cli.output import Output, counted, notice, say
from embedstore.errors import EmbedstoreError, InputError, UsageError
from embedstore.settings.refreshing import METHODS
from embedstore.storage.vector_sets import set_name
from embedstore.store import Store

if TYPE_CHECKING:
    from embedstore.ingest.add import AddReport
    from embedstore.refresh.run import RefreshReport

Window = Annotated[
    str | None, Option(metavar="N|document", help="Words on each side; 5 in a new store.")
]
Left = Annotated[int | None, Option(help="The window on the left alone.")]
Right = Annotated[int | None, Option(help="The window on the right alone.")]
Weighting = Annotated[str | None, Option(metavar="harmonic|ramp|flat", help="How distance counts.")]
TokenizerName = Annotated[
    str | None, Option(metavar="words|whitespace|icu", help="How text is cut up.")
]
Pattern = Annotated[
    str | None, Option(metavar="REGEX", help="An RE2 expression that matches one token.")
]
KeepCase = Annotated[bool | None, Option("--keep-case/--lower-case", help="Whether capitals stay.")]
Stopwords = Annotated[str | None, Option(metavar="english|none|FILE", help="Words to leave out.")]
Duplicates = Annotated[
    str | None, Option(metavar="skip|keep", help="What to do with texts that another source has.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would happen, and change nothing.")]


@command("init news.duckdb --window 10 --stopwords english", creates=True)
def init(
    store: Store,
    window: Window = None,
    left: Left = None,
    right: Right = None,
    weighting: Weighting = None,
    items: Annotated[
        bool, Option("--items", help="Hold verbatim items, in baskets, instead of text.")
    ] = False,
    tokenizer: TokenizerName = None,
    pattern: Pattern = None,
    keep_case: KeepCase = None,
    stopwords: Stopwords = None,
) -> None:
    """Create an empty store. For the default settings, add alone will do."""
    settings = count_options(
        window, left=left, right=right, weighting=weighting, tokenizer=tokenizer
    )
    settings |= {"pattern": pattern, "keep_case": keep_case, "stopwords": stopwords}
    made = Store.create(
        store.database.name,
        wait=store.database.wait,
        threads=store.database.resources.threads,
        memory_limit=store.database.resources.memory,
        progress=store.database.progress,
        items=items,
        **settings,
    )
    say(f"Created {store.database.name}. Window: {made.settings.describe_window()}.")


@command("add news.duckdb posts.csv --text subject --text body --id post_id", creates=True)
def add(
    store: Store,
    out: Output,
    context: Context,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="SOURCE...", help="Files, folders, or - for standard input."),
    ] = None,
    text: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The column of text. Can repeat.")
    ] = None,
    id: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The column of ids. A known id replaces its document."),
    ] = None,
    split: Annotated[
        str | None, Option(metavar="line|paragraph|file", help="What one document is.")
    ] = None,
    sql: Annotated[
        str | None,
        Option(
            metavar="QUERY", help="Read a query's rows. SOURCE is then its DuckDB file, if any."
        ),
    ] = None,
    group: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Make one basket of the rows that share this value."),
    ] = None,
    order: Annotated[
        str | None, Option(metavar="COLUMN", help="The order of a group's rows.")
    ] = None,
    format: Annotated[
        str | None,
        Option(metavar="text|csv|tsv|json|parquet|excel", help="If the extension does not say."),
    ] = None,
    encoding: Annotated[
        str | None, Option(help="Such as cp1252. Found by itself otherwise.")
    ] = None,
    delimiter: Annotated[
        str | None, Option(help="Of a CSV file. Found by itself otherwise.")
    ] = None,
    quotes: Annotated[
        bool | None, Option("--quotes/--no-quotes", help="Whether a CSV or TSV file quotes values.")
    ] = None,
    sheet: Annotated[str | None, Option(help="Of a workbook that has several.")] = None,
    source: Annotated[
        str | None,
        Option(metavar="NAME", help="A lasting name for a pipe, a query or a file that changes."),
    ] = None,
    append: Annotated[
        bool, Option("--append", help="With --group: add the rows to a known group's events.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="With --group: put the rows in place of its events.")
    ] = False,
    sync: Annotated[
        bool, Option("--sync", help="Also remove the documents that a source no longer has.")
    ] = False,
    duplicates: Duplicates = None,
    refresh: Annotated[bool, Option("--refresh", help="Refresh the vectors afterwards.")] = False,
    vectors: VectorsName = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Add documents and count them. Creates the store if there is none."""
    if not refresh:
        refuse_options(context, "--vectors", reason="without --refresh: all sets share the counts")
    name = set_name(vectors)
    options: dict[str, Any] = {
        "text": text,
        "id": id,
        "split": split,
        "group": group,
        "order": order,
    }
    options |= {
        "format": format,
        "encoding": encoding,
        "delimiter": delimiter,
        "sheet": sheet,
        "quotes": quotes,
    }
    options |= {"source": source, "append": append, "replace": replace}
    options |= {"sync": sync, "duplicates": duplicates, "scheduler": scheduler, "dry_run": dry_run}
    if sql is not None and len(sources or ()) > 1:
        raise UsageError("--sql takes at most one SOURCE: the DuckDB file to query.")
    if sql is None and not sources:
        raise UsageError("Name the files or folders to add, or - for standard input.")
    if sql is None:
        report = store.add_files(sources or (), **options)
    else:
        report = store.add_sql(sql, sources[0] if sources else None, **options)
    show_added(out, report, dry_run)
    if refresh and dry_run:
        notice(f"Would then refresh the vectors {name}.")
    elif refresh:
        try:
            sentence = describe_refresh(store.refresh(vectors=vectors))
        except EmbedstoreError as error:
            raise EmbedstoreError(
                f"The documents are added, but the refresh failed. {error}"
            ) from error
        say(sentence) if out.for_people else notice(sentence)


@command('remove news.duckdb --where "year < 2000"')
def remove(
    store: Store,
    out: Output,
    ids: Annotated[list[str] | None, Argument(metavar="ID...", help="The documents' ids.")] = None,
    where: Annotated[
        str | None, Option(metavar="CONDITION", help="SQL in which metadata keys are columns.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Remove documents, and subtract exactly what they added."""
    report = store.remove(ids or None, where=where, dry_run=dry_run)
    if report.missing:
        message = f"No document has the id {', '.join(report.missing[:10])}."
        if not report.removed:
            raise InputError(message)
        notice(message)
    examples = f": {', '.join(report.examples)}" if dry_run and report.removed else ""
    more = ", …" if examples and report.removed > len(report.examples) else "."
    verb = "Would remove" if dry_run else "Removed"
    out.report(asdict(report), f"{verb} {counted(report.removed, 'document')}{examples}{more}")


@command("refresh news.duckdb --dim 100 --min-count 10")
def refresh(
    store: Store,
    out: Output,
    dim: Annotated[int | None, Option(help="Dimensions; 300 at first.")] = None,
    min_count: Annotated[int | None, Option(help="Rarer words get no vector; 5 at first.")] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help=f"One of {', '.join(METHODS)}.")
    ] = None,
    solver: Annotated[str | None, Option(metavar="fast|exact", help="exact is scipy's.")] = None,
    subwords: Annotated[
        float | None, Option(help="soft-pmi: the weight of spelling; 2 for text, 0 for items.")
    ] = None,
    polish: Annotated[
        bool | None,
        Option("--polish/--no-polish", help="soft-pmi: take longer, for better analogies."),
    ] = None,
    shift: Annotated[float | None, Option(help="ppmi: the k of PMI - ln k.")] = None,
    smoothing: Annotated[
        float | None, Option(help="ppmi: the power of context totals, such as 0.75.")
    ] = None,
    scale: Annotated[
        str | None, Option(metavar="none|sqrt|log|cap", help="counts: how they are scaled.")
    ] = None,
    basis_words: Annotated[
        int | None, Option(help="The most frequent words that give the axes; 30,000 at first.")
    ] = None,
    documents: Annotated[
        bool | None, Option("--documents/--no-documents", help="Keep a table of document vectors.")
    ] = None,
    reset_axes: Annotated[
        bool, Option("--reset-axes", help="Start cold, with axes in order of strength.")
    ] = False,
    vectors: VectorsName = None,
) -> None:
    """Compute vectors from the current counts. A set remembers its settings."""
    settings: dict[str, Any] = {
        "dim": dim,
        "min_count": min_count,
        "method": method,
        "solver": solver,
    }
    settings |= {"subwords": subwords, "polish": polish, "shift": shift, "smoothing": smoothing}
    settings |= {"scale": scale, "basis_words": basis_words, "documents": documents}
    report = store.refresh(vectors=vectors, reset_axes=reset_axes, **settings)
    out.report(asdict(report), describe_refresh(report))


def count_options(window: str | None, **others: Any) -> dict[str, Any]:
    if window not in (None, "document") and not str(window).isdecimal():
        raise UsageError(f"--window takes a number or the word document, not {window!r}.")
    return {"window": int(window) if window and window.isdecimal() else window, **others}


def show_added(out: Output, report: "AddReport", dry_run: bool = False) -> None:
    for note in report.notes:
        notice(note)
    for each in report.preview if out.for_people else ():
        say(each.place + (f" (id {each.id})" if each.id else ""))
        say(f"text: {each.text}", 2)
        say(f"tokens: {' | '.join(each.tokens)}", 2)
        if each.metadata:
            say(f"metadata: {each.metadata[:200]}", 2)
    parts = [
        f"{report.replaced:,} replaced",
        f"{report.unchanged:,} unchanged",
        f"{report.empty:,} empty",
    ]
    parts += [f"{report.skipped:,} skipped as duplicates"] * bool(report.skipped)
    parts += [f"{report.removed:,} removed"] * bool(report.removed)
    files = f" Skipped {counted(report.skipped_files, 'hidden or non-text file')}." * bool(
        report.skipped_files
    )
    verb = "Would add" if dry_run else "Added"
    out.report(
        asdict(report), f"{verb} {counted(report.added, 'document')}; {', '.join(parts)}.{files}"
    )


def describe_refresh(report: "RefreshReport") -> str:
    for each in report.notices:
        notice(each)
    if report.outcome == "superseded":
        return "Nothing was saved."
    if report.outcome == "unchanged":
        return "The vectors are up to date."
    size = f"{counted(report.words, 'vector')} of {counted(report.dim, 'dimension')}"
    return f"Wrote {size} in {report.seconds:.1f} s ({report.method}, {report.outcome} start)."

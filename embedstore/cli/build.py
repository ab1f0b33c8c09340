"""Commands that make and change a store."""

from dataclasses import asdict
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from embedstore.cli.app import VectorsName, command
from embedstore.cli.options import parameters_for, refuse_options
from embedstore.cli.output import Output, counted, notice, say
from embedstore.errors import EmbedstoreError, InputError, UsageError
from embedstore.settings import AddOptions, CountSettings, RefreshSettings
from embedstore.storage.vector_sets import set_name
from embedstore.store import Store

if TYPE_CHECKING:
    from embedstore.ingest.report import AddReport
    from embedstore.refresh.run import RefreshReport

LISTS = ("phrases", "boilerplate", "boilerplate_patterns")
"""The settings that have commands of their own."""
DryRun = Annotated[bool, Option("--dry-run", help=AddOptions.options()["dry_run"].help)]


@command(
    "init news.duckdb --window 10 --stopwords english",
    creates=True,
    options=parameters_for(CountSettings, without=LISTS),
)
def init(store: Store, out: Output, **options: Any) -> None:
    """Create an empty store. For the default settings, add alone will do."""
    from embedstore.maintain.create import create

    settings = create(store.database, **options)
    out.report(
        vars(settings), f"Created {store.database.name}. Window: {settings.describe_window()}."
    )


@command(
    "add news.duckdb posts.csv --text subject --text body --id post_id",
    creates=True,
    options=parameters_for(AddOptions),
)
def add(
    store: Store,
    out: Output,
    context: Context,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="SOURCE...", help="Files, folders, or - for standard input."),
    ] = None,
    sql: Annotated[
        str | None,
        Option(
            metavar="QUERY", help="Read a query's rows. SOURCE is then its DuckDB file, if any."
        ),
    ] = None,
    refresh: Annotated[bool, Option("--refresh", help="Refresh the vectors afterwards.")] = False,
    vectors: VectorsName = None,
    **options: Any,
) -> None:
    """Add documents and count them. Creates the store if there is none."""
    if not refresh:
        refuse_options(context, "--vectors", reason="without --refresh: all sets share the counts")
    name, sources = set_name(vectors), sources or []
    if sql is not None and len(sources) > 1:
        raise UsageError("--sql takes at most one SOURCE: the DuckDB file to query.")
    if refresh:
        _load_solver()
    if sql is not None:
        report = store.add_sql(sql, *sources, **options)
    elif sources:
        report = store.add_files(sources, **options)
    else:
        raise UsageError("Name the files or folders to add, or - for standard input.")
    show_added(out, report, bool(options["dry_run"]))
    if refresh and options["dry_run"]:
        notice(f"Would then refresh the vectors {name}.")
    elif refresh:
        try:
            sentence = describe_refresh(
                store.refresh(vectors=vectors, scheduler=options["scheduler"])
            )
        except EmbedstoreError as error:
            raise EmbedstoreError(
                f"The documents are added, but the refresh failed. {error}"
            ) from error
        show = say if out.for_people else notice
        show(sentence)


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


@command("refresh news.duckdb --dim 100 --min-count 10", options=parameters_for(RefreshSettings))
def refresh(
    store: Store,
    out: Output,
    full: Annotated[
        bool, Option("--full", help="Solve the axes again, and redo every word.")
    ] = False,
    reset_axes: Annotated[
        bool, Option("--reset-axes", help="As --full, with axes in order of strength.")
    ] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="After a solve, project on this Dask cluster.")
    ] = None,
    vectors: VectorsName = None,
    **options: Any,
) -> None:
    """Bring the vectors up to date with the counts. A set remembers its settings."""
    report = store.refresh(
        vectors=vectors, full=full, reset_axes=reset_axes, scheduler=scheduler, **options
    )
    out.report(asdict(report), describe_refresh(report))


def _load_solver() -> None:
    """Import scipy while DuckDB works on the add. It takes a sixth of a small job's time."""
    import_module("embedstore.ingest.sources")  # first, so that no module is imported by both
    Thread(target=lambda: [import_module(f"scipy.{part}") for part in ("sparse", "linalg")]).start()


def show_added(out: Output, report: AddReport, dry_run: bool = False) -> None:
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
    if report.skipped:
        parts.append(f"{report.skipped:,} skipped as duplicates")
    if report.removed:
        parts.append(f"{report.removed:,} removed")
    files = ""
    if report.skipped_files:
        files = f" Skipped {counted(report.skipped_files, 'file')}."
    verb = "Would add" if dry_run else "Added"
    out.report(
        asdict(report), f"{verb} {counted(report.added, 'document')}; {', '.join(parts)}.{files}"
    )


def describe_refresh(report: RefreshReport) -> str:
    for each in report.notices:
        notice(each)
    if report.outcome == "superseded":
        return "Nothing was saved."
    if report.outcome == "unchanged":
        return "The vectors are up to date."
    size = f"{counted(report.words, 'vector')} of {counted(report.dim, 'dimension')}"
    if report.outcome == "incremental":
        done, how = f"Redid {report.written:,} of {size}", "The axes stay"
    else:
        done, how = f"Wrote {size}", "Solved in full"
    return f"{done} in {report.seconds:.1f} s ({report.method}).\n{how}, as {report.reason}."

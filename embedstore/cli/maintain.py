"""Commands that look after a store."""

from dataclasses import asdict, replace
from typing import Annotated, Any

from typer import Argument, Context, Option

from embedstore.cli import build
from embedstore.cli.app import VectorsName, command
from embedstore.cli.build import LISTS
from embedstore.cli.options import parameters_for, refuse_options
from embedstore.cli.output import Output, counted, notice, say
from embedstore.errors import StoreError
from embedstore.query.changes import Change
from embedstore.query.status import Status
from embedstore.settings import AddOptions, CountSettings
from embedstore.storage.vector_sets import require_set, set_name
from embedstore.store import Store
from embedstore.table import Table


@command("status news.duckdb --changes")
def status(
    store: Store,
    out: Output,
    context: Context,
    changes: Annotated[
        bool,
        Option(
            "--changes", help="List the words that the last refresh added, lost and moved most."
        ),
    ] = False,
    k: Annotated[int, Option("-k", min=1, help="With --changes: how many of each.")] = 10,
    vectors: VectorsName = None,
) -> None:
    """Show what the store holds, and how stale its vectors are."""
    if changes:
        return show_changes(out, store.changes(k, vectors=vectors))
    refuse_options(context, "-k", reason="without --changes")
    found = store.status()
    if vectors is not None:
        name = set_name(vectors)
        with store.database.read() as connection:
            require_set(connection, name, store.database.name)
        found = replace(found, sets=tuple(each for each in found.sets if each.name == name))
    if not out.for_people:
        return out.table(Table.of(Status, [found]))
    settings = found.settings
    sizes = (
        counted(found.documents, "document"),
        counted(found.tokens, "token"),
        counted(found.words, "distinct word"),
    )
    say(f"{store.database.name}: {', '.join(sizes)}, {found.bytes / 1e6:,.1f} MB")
    reading = [
        "items" if settings.items else f"tokenizer: {settings.pattern or settings.tokenizer}"
    ]
    if settings.keep_case and not settings.items:
        reading.append("case kept")
    for listed, noun in (
        (settings.stopwords, "stop word"),
        (settings.phrases, "phrase"),
        (settings.boilerplate, "boilerplate line"),
        (settings.boilerplate_patterns, "boilerplate pattern"),
    ):
        if listed:
            reading.append(counted(len(listed), noun))
    say(f"Window: {settings.describe_window()}; {'; '.join(reading)}.\n")
    rows = []
    for each in found.sets:
        changed = counted(each.documents_changed, "document"), counted(each.tokens_changed, "token")
        since = " and ".join(changed)
        state = f"stale: {since} added or removed since" if each.stale else "up to date"
        when = f"{each.refreshed_at:%Y-%m-%d %H:%M} UTC"
        age = counted(each.tokens_changed_since_solve, "token")
        axes = f"{each.solved_at:%Y-%m-%d %H:%M}, {age} ago"
        rows.append((each.name, each.method, each.words, each.dim, when, axes, state))
    if not rows:
        return say("No vectors yet. Run refresh.")
    out.rows(("vectors", "method", "words", "dim", "refreshed", "axes solved", "state"), rows)
    for each in found.sets:
        if each.settings.prior:
            say(f"The prior of {each.name} is {each.settings.prior}.")
    return None


@command("check news.duckdb")
def check(store: Store, out: Output) -> None:
    """Recount from the documents, and name any difference. Exits with 1 if there is one."""
    report = store.check()
    sound = f"The counts match the {counted(report.documents, 'document')}."
    out.report({**asdict(report), "ok": report.ok}, "\n".join(report.differences) or sound)
    if not report.ok:
        raise StoreError(
            f"The counts and the documents differ. Run: embedstore rebuild {store.database.name}"
        )


@command(
    "rebuild news.duckdb --window 10",
    options=parameters_for(CountSettings, without=("items", *LISTS)),
)
def rebuild(store: Store, out: Output, **options: Any) -> None:
    """Count all documents again, with new settings if given."""
    settings = store.rebuild(**options)
    window = settings.describe_window()
    out.report(
        vars(settings), f"Recounted. Window: {window}. The vectors are stale until a refresh."
    )


@command("compact news.duckdb")
def compact(store: Store, out: Output) -> None:
    """Return unused space, and erase every trace of removed text."""
    report = store.compact()
    for name in report.solved:
        notice(f"Refreshed the set {name} in full, to take the removed text out of its axes.")
    out.report(
        asdict(report),
        f"From {report.bytes_before / 1e6:,.1f} MB to {report.bytes_after / 1e6:,.1f} MB.",
    )


@command("merge all.duckdb north.duckdb south.duckdb", creates=True)
def merge(
    store: Store,
    out: Output,
    others: Annotated[
        list[str], Argument(metavar="OTHER...", help="Stores with the same settings.")
    ],
    duplicates: Annotated[
        str | None, Option(metavar="skip|keep", help=AddOptions.options()["duplicates"].help)
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Of different files with one path, keep the last store's.")
    ] = False,
) -> None:
    """Add other stores' documents. Creates the store if there is none."""
    build.show_added(out, store.merge(others, duplicates, replace=replace))


@command("snapshot news.duckdb dashboard.duckdb")
def snapshot(store: Store, out: Output, path: str) -> None:
    """Publish a complete copy atomically, as a backup or for readers that stay connected."""
    store.snapshot(path)
    out.report({"path": path}, f"Wrote {path}.")


@command("drop news.duckdb small")
def drop(store: Store, out: Output, name: str) -> None:
    """Delete a set of vectors."""
    store.drop_vectors(name)
    out.report({"vectors": name}, f"Dropped the vectors {name}.")


def show_changes(out: Output, changes: Table[Change]) -> None:
    if not out.for_people:
        return out.table(changes)
    for kind in ("new", "lost"):
        words = ", ".join(each.word for each in changes if each.change == kind)
        say(f"{kind.capitalize()} words: {words or 'none'}")
    moved = [
        (c.word, c.count, c.neighbors_kept, c.neighbors_gained[:4], c.neighbors_lost[:4])
        for c in changes
        if c.change == "moved"
    ]
    if moved:
        out.rows(("moved", "count", "kept", "new neighbours", "old neighbours"), moved)
    return None

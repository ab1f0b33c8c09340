"""Commands that look into a corpus and its vectors."""

from contextlib import suppress
from typing import Annotated, Any

from typer import Context, Option

from embedstore.cli.app import Top, VectorsName, command
from embedstore.cli.options import refuse_options
from embedstore.cli.output import Output, counted, notice, say
from embedstore.cli.query import Rule
from embedstore.storage.vector_sets import refresh_command, set_name
from embedstore.store import Store
from embedstore.table import Table
from embedstore.text.decoding import read_lines


@command("evaluate news.duckdb --pairs ws353.txt --analogies questions-words.txt")
def evaluate(
    store: Store,
    out: Output,
    context: Context,
    pairs: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Word pairs with scores. Can repeat, as can all tests."),
    ] = None,
    analogies: Annotated[
        list[str] | None, Option(metavar="FILE", help="Four words a line, under : section lines.")
    ] = None,
    classify: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A metadata key, or SQL over them, to predict."),
    ] = None,
    conll: Annotated[
        list[str] | None, Option(metavar="FILE", help="Tokens with entity tags.")
    ] = None,
    retrieval: Annotated[
        list[str] | None,
        Option(metavar="FOLDER", help="Queries and judgements of the store's documents (BEIR)."),
    ] = None,
    vectors: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The sets to score, side by side. Can repeat."),
    ] = None,
    rule: Rule = "add",
    analogy_words: Annotated[
        int, Option(help="The most frequent words that analogies are asked over.")
    ] = 30_000,
) -> None:
    """Score vectors on word pairs, analogies, classification, tagging or search."""
    from embedstore.analysis.evaluation import evaluate

    if not analogies:
        refuse_options(context, "--rule", "--analogy-words", reason="without --analogies")
    tests = {
        "pairs": pairs,
        "analogies": analogies,
        "classify": classify,
        "conll": conll,
        "retrieval": retrieval,
    }
    given: dict[str, Any] = {name: each for name, each in tests.items() if each}
    results = evaluate(
        store, **given, vectors=vectors or [None], rule=rule, analogy_words=analogy_words
    )
    if not out.for_people:
        return out.table(results)
    table: dict[tuple[str, str, str], dict[str, Any]] = {}
    for name, scores in results.items():
        for score in scores:
            table.setdefault((score.test, score.section, score.measure), {})[name] = score
    rows = [
        (
            *key,
            *(found[name].value if name in found else None for name in results),
            ", ".join(dict.fromkeys(f"{score.covered}/{score.total}" for score in found.values())),
        )
        for key, found in table.items()
    ]
    return out.rows(("test", "section", "measure", *results, "covered"), rows)


@command('phrases news.duckdb --accept "new york"')
def phrases(
    store: Store,
    out: Output,
    context: Context,
    k: Annotated[
        int | None, Option("-k", min=1, help="How many. Default: list 50, accept all.")
    ] = None,
    min_count: Annotated[int, Option(help="The fewest occurrences.")] = 10,
    threshold: Annotated[float, Option(help="The lowest normalised PMI, from -1 to 1.")] = 0.5,
    accept: Annotated[
        list[str] | None, Option(metavar="PHRASE", help="Make it one token. Can repeat.")
    ] = None,
    accept_file: Annotated[str | None, Option(metavar="FILE", help="Accept each line.")] = None,
    accept_all: Annotated[
        bool, Option("--accept-all", help="Accept all that pass the thresholds.")
    ] = False,
    clear: Annotated[bool, Option("--clear", help="Forget the accepted phrases.")] = False,
) -> None:
    """List collocations, or make them single tokens by a rebuild."""
    from embedstore.analysis.phrases import accept_phrases, phrases

    if accept_file is None and not (accept or accept_all or clear):
        found = phrases(store, min_count, threshold)
        out.table(found[: k or 50])
        return notice(f"Of {counted(len(found), 'phrase')} that pass the thresholds.")
    if not accept_all:
        reason = "here: it chooses the phrases to list, or those for --accept-all"
        refuse_options(context, "-k", "--min-count", "--threshold", reason=reason)
    accepted = [*(accept or ()), *(() if accept_file is None else read_lines(accept_file))]
    if accept_all:
        accepted += [each.phrase for each in phrases(store, min_count, threshold)[:k]]
    total = len(
        (store.rebuild(phrases=accepted) if clear else accept_phrases(store, accepted)).phrases
    )
    command_line = refresh_command(store.database.name, set_name(None))
    return out.report(
        {"phrases": total}, f"The store has {counted(total, 'phrase')}. Run: {command_line}"
    )


@command('boilerplate news.duckdb --accept "Sent from my phone" --pattern "^Page [0-9]+$"')
def boilerplate(
    store: Store,
    out: Output,
    context: Context,
    k: Annotated[
        int | None, Option("-k", min=1, help="How many. Default: list 50, accept all.")
    ] = None,
    min_documents: Annotated[int, Option(help="The fewest documents that have a line.")] = 5,
    accept: Annotated[
        list[str] | None, Option(metavar="LINE", help="Leave this line out. Can repeat.")
    ] = None,
    pattern: Annotated[
        list[str] | None, Option(metavar="REGEX", help="Leave out lines that match. Can repeat.")
    ] = None,
    accept_file: Annotated[str | None, Option(metavar="FILE", help="Accept each line.")] = None,
    accept_all: Annotated[bool, Option("--accept-all", help="Accept all that are listed.")] = False,
    clear: Annotated[bool, Option("--clear", help="Forget the lines and patterns.")] = False,
) -> None:
    """List the most repeated lines, or leave them out of the counts by a rebuild."""
    from embedstore.analysis.boilerplate import accept_boilerplate, boilerplate

    if accept_file is None and not (accept or pattern or accept_all or clear):
        found = boilerplate(store, min_documents)
        out.table(found[: k or 50])
        return notice(f"Of {counted(len(found), 'line')} in {min_documents} documents or more.")
    if not accept_all:
        reason = "here: it chooses the lines to list, or those for --accept-all"
        refuse_options(context, "-k", "--min-documents", reason=reason)
    lines = [*(accept or ()), *(() if accept_file is None else read_lines(accept_file))]
    if accept_all:
        lines += [each.line for each in boilerplate(store, min_documents)[:k]]
    if clear:
        settings = store.rebuild(boilerplate=lines, boilerplate_patterns=pattern or ())
    else:
        settings = accept_boilerplate(store, lines, pattern or ())
    sizes = {"lines": len(settings.boilerplate), "patterns": len(settings.boilerplate_patterns)}
    return out.report(
        sizes,
        f"The store leaves out {counted(sizes['lines'], 'line')} and "
        f"{counted(sizes['patterns'], 'pattern')}. "
        f"Run: {refresh_command(store.database.name, set_name(None))}",
    )


@command("compare news.duckdb ice steam")
def compare(store: Store, out: Output, a: str, b: str, k: Top = 10) -> None:
    """Show the contexts that two words share, and those that tell them apart."""
    from embedstore.analysis.contexts import compare

    found = compare(store, a, b, k)
    if out.form == "csv":
        return out.table(found)
    if out.form == "json":
        return out.table(Table.of(type(found), [found]))
    groups = {
        "shared": found.shared,
        f"more {found.a}": found.more_a,
        f"more {found.b}": found.more_b,
    }
    for title, group in groups.items():
        out.rows((title, found.a, found.b, "ratio"), group.values())
        say()
    for word, passages in ((found.a, found.passages_a), (found.b, found.passages_b)):
        say(f"{word}:")
        for passage in passages:
            say(passage.text, 2)
    return None


@command("explore news.duckdb --open")
def explore(
    store: Store,
    port: Annotated[
        int, Option(min=0, max=65535, help="On 127.0.0.1. 0 takes any that is free.")
    ] = 8765,
    browse: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
    no_token: Annotated[
        bool, Option("--no-token", help="Let every account on this machine read the store.")
    ] = False,
    vectors: VectorsName = None,
) -> None:
    """Explore the store in a local web page."""
    from embedstore.web import serve

    def ready(url: str) -> None:
        notice(f"Exploring {store.database.name} at {url} (Ctrl-C stops).")

    with suppress(KeyboardInterrupt):
        serve(store, port, set_name(vectors), ready, token=not no_token, browse=browse)

"""Add staged rows: plan, count without the write lock, and commit once."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import numpy as np

from embedstore.counting.tables import settle
from embedstore.ingest.counted import Counter, Part, count_here, counted_ahead
from embedstore.ingest.events import append_to_stored
from embedstore.ingest.plan import Plan, Policy, make_plan
from embedstore.ingest.report import AddReport, Preview
from embedstore.ingest.staging import Staged, place
from embedstore.ingest.writing import delete_documents, insert_documents
from embedstore.settings import CountSettings
from embedstore.storage import documents
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database, StoreExistsError
from embedstore.storage.schema import create_schema
from embedstore.storage.scratch import spilling
from embedstore.text.macros import tokenizer_macros
from embedstore.text.tokenizer import Tokenizer

_SMALL_BYTES = 2**22
"""Less than this is counted under the write lock, which is quicker than planning twice."""
_BACKLOG_ROWS = 2**26
"""A small add leaves folding to the next refresh, up to this many rows, so that it stays quick."""
_PREVIEW_ROWS = 5
_PREVIEW_CHARACTERS = 200


def commit(
    database: Database,
    staged: Staged,
    policy: Policy,
    new_settings: CountSettings,
    count: Counter = count_here,
) -> AddReport:
    """If there is no store, this creates one with `new_settings`."""
    if not database.path.exists():
        try:
            return _create(database, staged, policy, new_settings, count)
        except StoreExistsError:
            pass  # another process was quicker
    return _extend(database, staged, policy, count)


def rehearse(
    database: Database, staged: Staged, policy: Policy, new_settings: CountSettings
) -> AddReport:
    """The report that `commit` would give, with a preview."""
    with ExitStack() as stack:
        if database.path.exists():
            connection = stack.enter_context(database.read())
        else:
            connection = stack.enter_context(spilling(database.path, database.resources))
            create_schema(connection, new_settings, tokenizer_macros(new_settings))
        whole = stack.enter_context(_with_stored_events(database, connection, staged, policy))
        report = make_plan(connection, whole, policy).report
        tokenizer = Tokenizer(connection.info().settings)
    previews: list[Preview] = []
    for table in staged.tables():
        rows = table[: _PREVIEW_ROWS - len(previews)]
        texts = [text[:_PREVIEW_CHARACTERS] for text in rows["text"].to_pylist()]
        tokens = tokenizer.tokenize(texts, database.resources, rows["separator"]).to_lists()
        for at, row in enumerate(rows.select(["id", "metadata"]).to_pylist()):
            previews.append(Preview(place(rows, at), text=texts[at], tokens=tokens[at], **row))
        if len(previews) == _PREVIEW_ROWS:
            break
    return replace(report, preview=tuple(previews))


def _create(
    database: Database, staged: Staged, policy: Policy, settings: CountSettings, count: Counter
) -> AddReport:
    with (
        database.create(settings, tokenizer_macros(settings)) as connection,
        _with_stored_events(database, connection, staged, policy) as whole,
    ):
        plan = make_plan(connection, whole, policy)
        parts = count(whole, plan.written, settings, database.resources)
        _apply(database, connection, plan, parts)
    if not settings.items:
        return plan.report
    note = "Created an item store: tokens are verbatim, in baskets."
    return replace(plan.report, notes=(note, *plan.report.notes))


def _extend(database: Database, staged: Staged, policy: Policy, count: Counter) -> AddReport:
    with ExitStack() as stack:
        is_large = staged.bytes > _SMALL_BYTES and not policy.append
        if is_large:
            with database.read() as connection:
                expected = connection.info().settings
                written = make_plan(connection, staged, policy).written
            parts = count(staged, written, expected, database.resources)
            parts = stack.enter_context(counted_ahead(database, parts, int(written.sum())))
        connection = stack.enter_context(database.write())
        whole = stack.enter_context(_with_stored_events(database, connection, staged, policy))
        settings, plan = connection.info().settings, make_plan(connection, whole, policy)
        if not (is_large and expected == settings and np.array_equal(written, plan.written)):
            parts = count(whole, plan.written, settings, database.resources)
        _apply(database, connection, plan, parts, 0 if is_large else _BACKLOG_ROWS)
    return plan.report


@contextmanager
def _with_stored_events(
    database: Database, connection: Connection, staged: Staged, policy: Policy
) -> Iterator[Staged]:
    if not policy.append:
        yield staged
        return
    with closing(Staged(database.path.parent, database.resources)) as whole:
        append_to_stored(connection, staged, whole)
        yield whole


def _apply(
    database: Database,
    connection: Connection,
    plan: Plan,
    parts: Iterable[Part],
    backlog: int = 0,
) -> None:
    with database.progress.task("Adding", int(plan.written.sum())) as advance:
        if plan.deleted.size(connection):
            delete_documents(connection, plan.deleted, database.resources)
        if connection.value(f"SELECT count(*) FROM {plan.updates}"):
            documents.relabel(connection, plan.updates)
        insert_documents(connection, parts, plan.names, advance)
        settle(connection, database.resources, backlog=backlog)

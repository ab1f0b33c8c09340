"""An add: stage the input, plan, count without the write lock, and commit once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal
from uuid import uuid4

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.counting.tables import settle
from embedstore.ingest.events import append_to_stored
from embedstore.ingest.plan import Duplicates, Plan, Policy, make_plan
from embedstore.ingest.prepare import Preparer, Step, Tokenized, prepare, step_bytes
from embedstore.ingest.rows import Batch, ReadLog, ReadOptions
from embedstore.ingest.spool import Spool
from embedstore.ingest.staging import Staged, place
from embedstore.ingest.writing import delete_selected, insert_documents
from embedstore.numeric import arrays
from embedstore.settings import CountSettings
from embedstore.storage import metadata
from embedstore.storage.connection import Connection, in_memory
from embedstore.storage.database import Database, StoreExistsError
from embedstore.storage.documents import DOCUMENT_TABLES
from embedstore.storage.schema import create_schema
from embedstore.storage.statements import statement
from embedstore.text.tokenizer import Tokenizer

SMALL_BYTES = 2**22
"""Less than this is counted under the write lock, which is quicker than planning twice."""

_BACKLOG_ROWS = 2**26
"""A small add leaves folding to the next refresh, up to this many rows, so that it stays quick."""
_MEMORY_SHARE = 0.1
_PREVIEW_ROWS = 5
_PREVIEW_CHARACTERS = 200


@dataclass(frozen=True)
class Preview:
    """How the start of one document is read."""

    place: str
    id: str | None
    text: str
    tokens: list[str]
    metadata: str | None


@dataclass(frozen=True)
class AddReport:
    """What became of the input, in documents. Each row is in one of the first five numbers."""

    added: int
    replaced: int
    unchanged: int
    empty: int
    skipped: int
    """Duplicates of another source's texts, under `duplicates="skip"`."""
    removed: int
    """Stored documents that a synced source or a split record no longer has."""
    skipped_files: int
    notes: tuple[str, ...]
    """How the input was read."""
    preview: tuple[Preview, ...] = ()
    """The first documents, after a dry run."""


@dataclass
class Addition:
    """One add to one store, which it creates if there is none."""

    database: Database
    sync: bool = False
    duplicates: Duplicates | None = None
    dry_run: bool = False
    source: str | None = None
    """The user's name for all of the input."""
    append: bool = False
    protected: Literal["events", "files"] | None = None
    preparer: Preparer = prepare
    log: ReadLog = field(default_factory=ReadLog)

    def from_batches(self, batches: Iterable[Batch], reading: ReadOptions) -> AddReport:
        def fill(staged: Staged) -> None:
            with self.database.progress.task("Reading") as advance:
                for batch in batches:
                    staged.add_batch(_named(batch, self.source) if self.source else batch)
                    advance(len(batch.rows))
            reading.refuse_unused(self.log.formats)
            if self.source:
                # The name takes over what the same file or query added without it.
                own = [each for each in self.log.origins if each not in ("<stdin>", "<python>")]
                self.log.origins = [self.source, *own]
                if self.log.blank:
                    self.log.blank[self.source] = min(self.log.blank.values())

        return self.run(fill)

    def run(self, fill: Callable[[Staged], None], new: CountSettings | None = None) -> AddReport:
        """Add what `fill` stages. A new store gets the settings `new`, or suitable defaults."""
        database = self.database
        database.check_target()
        with database.errors(), closing(Staged(database.path.parent, database.resources)) as staged:
            fill(staged)
            synced = self.log if self.sync else None
            policy = Policy(
                uuid4().hex, database.path.parent, synced, self.protected, self.duplicates
            )
            new = new or CountSettings().changed(items=self.log.baskets)
            if self.dry_run:
                return self._rehearse(staged, policy, new)
            if not database.path.exists():
                try:
                    return self._create(staged, policy, new)
                except StoreExistsError:
                    pass  # another process was quicker
            return self._extend(staged, policy)

    def _create(self, staged: Staged, policy: Policy, settings: CountSettings) -> AddReport:
        with self.database.create(settings) as connection:
            plan = make_plan(connection, staged, policy)
            self._apply(connection, plan, self._steps(staged, plan.written, settings))
        if settings.items:
            self.log.notes.append("Created an item store: tokens are verbatim, in baskets.")
        return self._report(plan)

    def _extend(self, staged: Staged, policy: Policy) -> AddReport:
        with ExitStack() as stack:
            early = steps = None
            if staged.bytes > SMALL_BYTES and not self.append:
                with self.database.read() as connection:
                    early = (
                        connection.info().settings,
                        make_plan(connection, staged, policy).written,
                    )
                steps = stack.enter_context(
                    spooled(
                        self.database, self._steps(staged, early[1], early[0]), int(early[1].sum())
                    )
                )
            connection = stack.enter_context(self.database.write())
            staged = stack.enter_context(self._with_stored_events(connection, staged))
            settings, plan = connection.info().settings, make_plan(connection, staged, policy)
            if not (early and early[0] == settings and np.array_equal(early[1], plan.written)):
                steps = self._steps(staged, plan.written, settings)
            self._apply(connection, plan, steps or (), 0 if early else _BACKLOG_ROWS)
        return self._report(plan)

    @contextmanager
    def _with_stored_events(self, connection: Connection, staged: Staged) -> Iterator[Staged]:
        if not self.append:
            yield staged
            return
        with closing(Staged(self.database.path.parent, self.database.resources)) as whole:
            append_to_stored(connection, staged, whole)
            yield whole

    def _steps(
        self, staged: Staged, written: NDArray[np.bool_], settings: CountSettings
    ) -> Iterable[Step]:
        return self.preparer(staged.chunks(written), settings, self.database.resources)

    def _apply(
        self, connection: Connection, plan: Plan, steps: Iterable[Step], backlog: int = 0
    ) -> None:
        resources = self.database.resources
        with self.database.progress.task("Adding", int(plan.written.sum())) as advance:
            metadata.record_change(connection, statement("ingest/metadata_change"))
            if plan.deleted:
                delete_selected(connection, resources)
            for table in DOCUMENT_TABLES if plan.relabelled else ():
                connection.run("ingest/relabel", table=table)
            insert_documents(connection, steps, advance)
            settle(connection, resources, backlog=backlog)

    def _rehearse(self, staged: Staged, policy: Policy, new: CountSettings) -> AddReport:
        with (
            self._existing_or_empty(new) as connection,
            self._with_stored_events(connection, staged) as whole,
        ):
            settings, plan = connection.info().settings, make_plan(connection, whole, policy)
        previews = []
        for rows, keys in zip(staged.heads(_PREVIEW_ROWS), staged.keys(), strict=False):
            texts = rows["text"].to_pylist()
            tokens = Tokenizer(settings).tokenize(
                [text[:_PREVIEW_CHARACTERS] for text in texts],
                self.database.resources,
                rows["separator"],
            )
            for row, words in enumerate(tokens.to_lists()):
                name, fields = keys["id"][row].as_py(), keys["metadata"][row].as_py()
                text = texts[row][:_PREVIEW_CHARACTERS]
                previews.append(Preview(place(rows, row), name, text, words, fields))
        return replace(self._report(plan), preview=tuple(previews))

    @contextmanager
    def _existing_or_empty(self, settings: CountSettings) -> Iterator[Connection]:
        if self.database.path.exists():
            with self.database.read() as connection:
                yield connection
        else:
            with in_memory() as connection:
                create_schema(connection, settings)
                yield connection

    def _report(self, plan: Plan) -> AddReport:
        counts = plan.added, plan.replaced, plan.unchanged, plan.empty, plan.skipped, plan.removed
        return AddReport(*counts, len(self.log.skipped), (*self.log.notes, *plan.notes))


def _named(batch: Batch, source: str) -> Batch:
    """Under a name, rows without ids are known by their contents, as those of a file are."""
    sources = pa.repeat(arrays.strings([source])[0], len(batch.rows))
    rows = batch.rows.set_column(batch.rows.column_names.index("source"), "source", sources)
    identity = "content" if batch.identity == "fresh" else batch.identity
    return replace(batch, rows=rows, identity=identity, origin=source, named=True)


@contextmanager
def spooled(database: Database, steps: Iterable[Step], rows: int) -> Iterator[Iterable[Step]]:
    """Do the counting now, and keep its results for when the write lock is held."""
    spool: Spool[Step] = Spool(database.path.parent, database.resources.spare * _MEMORY_SHARE)
    with closing(spool):
        with database.progress.task("Counting", int(rows)) as advance:
            for step in steps:
                spool.append(step, step_bytes(step))
                advance(len(step.rows) if isinstance(step, Tokenized) else 0)
            step = None  # type: ignore[assignment]
        yield spool

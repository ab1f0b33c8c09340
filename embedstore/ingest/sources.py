"""The three ways to add: each reads its kind of source, stages it, and commits it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from embedstore.cluster import Cluster, connect
from embedstore.errors import UsageError
from embedstore.ingest.add import commit, rehearse
from embedstore.ingest.counted import Counter, count_here
from embedstore.ingest.input import Coverage, Input, Note
from embedstore.ingest.plan import Policy
from embedstore.ingest.readers.documents import as_documents
from embedstore.ingest.readers.paths import is_pipe, read_paths
from embedstore.ingest.readers.python import read_python
from embedstore.ingest.readers.records import Records
from embedstore.ingest.readers.sql import read_sql
from embedstore.ingest.remote.counting import count_on_workers
from embedstore.ingest.remote.reading import read_on_workers
from embedstore.ingest.report import AddReport
from embedstore.ingest.staging import Held, Staged, labelled
from embedstore.ingest.sync import under_name
from embedstore.settings import CountSettings
from embedstore.settings.adding import AddOptions
from embedstore.storage.database import Database

PathLike = str | os.PathLike[str]

_MAX_NOTES = 20


def add_python(
    database: Database,
    documents: Any,
    ids: Iterable[object] | None,
    metadata: Iterable[Mapping[str, object] | None] | None,
    options: AddOptions,
) -> AddReport:
    if options.sync and ids is None and not (options.id or options.group or options.source):
        raise UsageError("sync needs ids or a source's name, to tell which documents are its own.")
    records = read_python(documents, options, ids, metadata)
    with connect(options.scheduler) as cluster:
        return _read_here(database, records, options, cluster)


def add_files(database: Database, paths: list[PathLike], options: AddOptions) -> AddReport:
    has_pipe = any(map(is_pipe, paths))
    if options.sync and has_pipe and not options.source:
        raise UsageError(
            "Standard input has no name, so --sync could not tell its documents from those of "
            "other pipes. Give it one with --source."
        )
    if options.source and any(Path(path).expanduser().is_dir() for path in paths):
        raise UsageError("--source cannot name a folder: each of its files is a source.")
    if database.path.exists():
        with database.read(queue=False) as connection:
            settings = connection.info().settings
        options = replace(options, is_for_items=settings.items and not settings.pattern)
    with connect(options.scheduler) as cluster:
        is_for_workers = cluster and not (has_pipe or options.group or options.dry_run)
        if cluster and is_for_workers:
            with database.progress.task("Reading"):
                held = read_on_workers(cluster, paths, options, database.path)
            if held is not None:
                return _add(database, held, options, cluster)
        records = read_paths(paths, options, database.path)
        if not has_pipe:  # a thread that waits on a pipe could not be interrupted
            records = database.resources.ahead(records, is_slow=_holds_rows)
        report = _read_here(database, records, options, cluster)
    if is_for_workers:
        database.progress.notice("The workers could not read these files, so this machine did.")
    return report


def add_sql(
    database: Database, query: str, path: PathLike | None, options: AddOptions
) -> AddReport:
    with connect(options.scheduler) as cluster:
        return _read_here(database, read_sql(query, path, database), options, cluster)


def _read_here(
    database: Database,
    records: Iterable[Input | Records],
    options: AddOptions,
    cluster: Cluster | None,
) -> AddReport:
    parts = as_documents(records, options, database.path, database.resources)
    return _add(database, parts, options, cluster)


def _add(
    database: Database, parts: Iterator[Input | Held], options: AddOptions, cluster: Cluster | None
) -> AddReport:
    database.check_target()
    notes, seen, are_baskets = {}, {}, False  # dicts keep each once, and in order
    with database.errors(), closing(Staged(database.path.parent, database.resources)) as staged:
        with database.progress.task("Reading") as advance:
            for part in parts:
                if isinstance(part, Note):
                    notes[part.text] = part.is_skip
                elif isinstance(part, Coverage):
                    seen[part] = True
                else:
                    before = staged.rows
                    if isinstance(part, Held):
                        staged.add_held(part)
                    else:
                        staged.add(labelled(part, options.source))
                    are_baskets |= part.are_baskets
                    advance(staged.rows - before)
        coverage = under_name(Coverage.united(seen), options.source)
        options.refuse_unused(set(coverage.formats))
        policy = Policy(
            database.path.parent,
            options.duplicates,
            replace=options.replace,
            append=options.append,
            synced=coverage if options.sync else None,
        )
        settings = CountSettings().changed(items=are_baskets)
        if options.dry_run:
            report = rehearse(database, staged, policy, settings)
        else:
            count: Counter = partial(count_on_workers, cluster) if cluster else count_here
            report = commit(database, staged, policy, settings, count)
    # Files that gave no text are named last, and crowd out nothing else.
    skips = [note for note in notes if notes[note]]
    others = [note for note in notes if not notes[note]]
    if len(skips) > _MAX_NOTES:
        skips[_MAX_NOTES:] = [f"Skipped: {len(skips) - _MAX_NOTES:,} more such files."]
    shown = (*others[:_MAX_NOTES], *skips, *report.notes)
    return replace(report, notes=shown, skipped_files=len(coverage.skipped))


def _holds_rows(part: object) -> bool:
    return not isinstance(part, Note | Coverage)

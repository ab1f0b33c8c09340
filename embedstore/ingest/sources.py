"""Connect each kind of source, and the user's options, to an `Addition`."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, cast

from embedstore.errors import UsageError
from embedstore.ingest.add import Addition, AddReport
from embedstore.ingest.cluster import Cluster, connect
from embedstore.ingest.plan import Duplicates
from embedstore.ingest.readers import batches, read_paths, read_python, read_sql
from embedstore.ingest.readers.paths import is_pipe
from embedstore.ingest.readers.records import Records
from embedstore.ingest.rows import ReadOptions
from embedstore.settings.adding import AddOptions
from embedstore.settings.base import check_choice
from embedstore.storage.database import Database

PathLike = str | os.PathLike[str]


def add_python(
    database: Database,
    documents: Any,
    ids: Iterable[object] | None,
    metadata: Iterable[Mapping[str, object] | None] | None,
    options: AddOptions,
) -> AddReport:
    add, reading = addition(database, options), _reading(options)
    if add.sync and ids is None and not (reading.id or reading.group or add.source):
        raise UsageError("sync needs ids or a source's name, to tell which documents are its own.")
    return _run(add, read_python(documents, reading, add.log, ids, metadata), reading, options)


def add_files(database: Database, paths: Iterable[PathLike], options: AddOptions) -> AddReport:
    add, reading, paths = addition(database, options), _reading(options), list(paths)
    if add.sync and not add.source and any(is_stream(path) for path in paths):
        raise UsageError(
            "Standard input has no name, so --sync could not tell its documents from those of "
            "other pipes. Give it one with --source."
        )
    if add.source and any(Path(path).expanduser().is_dir() for path in paths):
        raise UsageError("--source cannot name a folder: each of its files is a source.")
    with _cluster(add, options) as cluster:
        if cluster:
            return add.from_batches(
                cluster.read(paths, reading, add.log, database.path, database.resources), reading
            )
        records = read_paths(paths, reading, add.log, database.path)
        if not any(map(is_pipe, paths)):  # a thread that waits on a pipe could not be interrupted
            records = database.resources.ahead(records)
        return add.from_batches(batches(records, reading, add.log), reading)


def is_stream(path: PathLike) -> bool:
    return path == "-" or (is_pipe(path) and Path(path).expanduser().exists())


def add_sql(
    database: Database, query: str, path: PathLike | None, options: AddOptions
) -> AddReport:
    add = addition(database, options)
    return _run(add, read_sql(query, path, add.log, database), _reading(options), options)


def addition(database: Database, options: AddOptions) -> Addition:
    if unknown := options.keys() - AddOptions.__annotations__.keys():
        raise UsageError(f"Unknown option: {', '.join(sorted(unknown))}.")
    if (duplicates := options.get("duplicates")) is not None:
        check_choice("duplicates", duplicates, ("skip", "keep"))
    sync, dry_run = options.get("sync", False), options.get("dry_run", False)
    source, append = options.get("source"), options.get("append", False)
    if source is not None and not re.fullmatch(r"[^<\s\0][^\0]*(?<!/)", source):
        raise UsageError(
            f"{source!r} cannot name a source: it is blank, starts with < or ends in /."
        )
    grouped, replace = options.get("group"), options.get("replace", False)
    if (append or replace) and not grouped:
        raise UsageError("--append and --replace say what becomes of a known group. Give --group.")
    if append and (replace or sync):
        raise UsageError("--append goes with neither --replace nor --sync.")
    return Addition(
        database,
        sync,
        cast(Duplicates | None, duplicates),
        dry_run,
        source,
        append,
        protected="events" if grouped and not (append or replace) else None,
    )


def _reading(options: AddOptions) -> ReadOptions:
    given: dict[str, Any] = {field.name: options.get(field.name) for field in fields(ReadOptions)}
    given["text"] = (
        (given["text"],) if isinstance(given["text"], str) else tuple(given["text"] or ())
    )
    given["delimiter"] = "\t" if given["delimiter"] in (r"\t", "tab") else given["delimiter"]
    return ReadOptions(**given)


def _run(
    add: Addition, records: Iterator[Records], reading: ReadOptions, options: AddOptions
) -> AddReport:
    with _cluster(add, options):
        return add.from_batches(batches(records, reading, add.log), reading)


@contextmanager
def _cluster(add: Addition, options: AddOptions) -> Iterator[Cluster | None]:
    if not (address := options.get("scheduler")):
        yield None
        return
    with connect(address) as cluster:
        add.preparer = cluster.prepare
        yield cluster

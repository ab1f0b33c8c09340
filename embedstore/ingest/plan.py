"""Compare staged rows with a store, and guard against losing or doubling anything by accident."""

from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from embedstore.errors import InputError
from embedstore.ingest.events import refuse_lost_events
from embedstore.ingest.input import Coverage
from embedstore.ingest.report import AddReport
from embedstore.ingest.staging import Staged
from embedstore.ingest.sync import synced_sources
from embedstore.numeric import arrays
from embedstore.storage.connection import Connection
from embedstore.storage.documents import Selection, all_documents
from embedstore.text.values import refuse_sentences

_LONG_TEXT_BYTES = 50
"""Shorter texts, such as "Thanks!", repeat by chance."""
_DUPLICATE_SHARE = 0.3
"""Lower would refuse sources that merely quote each other, and higher miss overlapping exports."""
_IDENTITIES = {"given": "with ids", "path": "as a file in a folder", "content": "without ids"}


@dataclass(frozen=True)
class Policy:
    """What an add may do besides adding."""

    folder: Path
    """The store's folder, to which sources are relative."""
    duplicates: str | None = None
    replace: bool = False
    """Whether a group may lose stored events, and one store's file may overrule another's."""
    append: bool = False
    is_merge: bool = False
    synced: Coverage | None = None
    """What was read, if its stored documents go unless they come again."""
    salt: str = field(default_factory=lambda: uuid4().hex)
    """Makes the ids of documents that are always appended unique."""


@dataclass(frozen=True)
class Plan:
    """Its SQL reads temporary tables, and holds for as long as the connection that made it."""

    report: AddReport
    written: NDArray[np.bool_]
    """Which staged rows are to be counted and inserted."""
    names: str
    """SQL for those rows' `position`, `id` and `record`."""
    updates: str
    """SQL for the rows of documents that change in all but their text."""
    deleted: Selection


def make_plan(connection: Connection, staged: Staged, policy: Policy) -> Plan:
    """Decide what becomes of each row. Writes to temporary tables only."""
    if not connection.info().settings.items:
        refuse_sentences(staged.sentences, staged.lists)
    keys = staged.load_keys(connection)
    incoming = connection.temporary(
        "ingest/identify", {"salt": policy.salt}, staged=keys, is_merge=policy.is_merge
    )
    plan = connection.temporary(
        "ingest/plan", incoming=incoming, documents=all_documents(connection)
    )
    _refuse_shared_ids(connection, incoming, plan)
    if policy.is_merge and not policy.replace:
        _refuse_different_files(connection, keys)
    if staged.has_events and not (policy.replace or policy.append):
        refuse_lost_events(connection, staged)
    synced, notes = synced_sources(connection, policy.synced, policy.folder)
    with connection.tables(synced=arrays.table(source=arrays.strings(synced))):
        deleted = connection.temporary("ingest/deleted", plan=plan)
        _refuse_other_reading(connection, plan)
    notes += _judge_duplicates(connection, plan, deleted, policy.duplicates)

    [numbers] = connection.records("ingest/summary", plan=plan, staged=keys, deleted=deleted)
    repeats = staged.rows - sum(numbers.values()) + numbers["removed"]
    if repeats and (overruled := connection.first("ingest/overruled", plan=plan, staged=keys)):
        number, example = overruled
        numbers["replaced"] += number
        repeats -= number
        notes.append(
            "Rows overruled by a later one with the same id but other text or metadata: "
            f"{number:,}, such as {example!r}."
        )
    numbers["unchanged"] += repeats
    names = f"(FROM {plan} WHERE action IN ('new', 'rewrite'))"
    written = np.zeros(staged.rows, bool)
    written[arrays.to_numpy(connection.arrow(f"SELECT position FROM {names}")[0])] = True
    report = AddReport(**numbers, notes=tuple(notes))
    return Plan(report, written, names, f"(FROM {plan} WHERE is_updated)", Selection(deleted))


def _refuse_shared_ids(connection: Connection, incoming: str, plan: str) -> None:
    if conflict := connection.first("ingest/conflicts", incoming=incoming):
        name, first, second = conflict
        raise InputError(
            f"The id {name!r} comes twice with different texts ({first} and {second}). "
            "Choose a column that is unique for --id, or leave it out."
        )
    if name := connection.value(f"SELECT min(id) FROM {plan} WHERE collides"):
        raise InputError(f"The id {name!r} names both a record and a piece of a split record.")


def _refuse_different_files(connection: Connection, keys: str) -> None:
    if found := connection.first("ingest/different_files", staged=keys):
        number, path = found
        raise InputError(
            f"Files that have one path but different texts in the stores: {number:,}, such as "
            f"{path}. To keep both, move each store into a folder of its own. If they are versions "
            "of one file, let the last store's hold with --replace."
        )


def _refuse_other_reading(connection: Connection, plan: str) -> None:
    if found := connection.first("ingest/read_differently", plan=plan):
        source, split, new_split, identity, new_identity = found
        before, now = f"with --split {split}", f"with --split {new_split}"
        if split == new_split:
            before, now = _IDENTITIES[identity], _IDENTITIES[new_identity]
        raise InputError(
            f"{source} was added {before}, and reading it {now} would count it twice. "
            "Add it with the same --split and --format, or use --sync to replace what is stored."
        )


def _judge_duplicates(
    connection: Connection, plan: str, deleted: str, choice: str | None
) -> list[str]:
    query = f"SELECT bool_or(identity <> 'given' AND action = 'new') FROM {plan}"
    if choice == "keep" or not connection.value(query):
        return []
    duplicates = connection.temporary("ingest/duplicates", plan=plan, deleted=deleted)
    if choice == "skip":
        positions = f"SELECT position FROM {duplicates} WHERE other IS NOT NULL"
        connection.execute(f"UPDATE {plan} SET action = 'skip' WHERE position IN ({positions})")
        return []
    total = 0
    shares = connection.run(
        "ingest/duplicate_shares", {"long": _LONG_TEXT_BYTES}, duplicates=duplicates
    )
    for collection, repeated, long_texts, other in shares.fetchall():
        total += repeated
        if repeated >= _DUPLICATE_SHARE * long_texts and (repeated > 1 or long_texts <= 2):
            raise InputError(
                f"{repeated:,} of the {long_texts:,} long texts in {collection} are also in "
                f"another source, such as {other}. For a table, name its --id column. "
                "Otherwise choose --duplicates skip or --duplicates keep."
            )
    return [f"Long texts that another source has too, counted again: {total:,}."] if total else []

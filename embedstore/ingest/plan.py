"""Compare staged rows with a store, and guard against counting anything twice by accident."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from embedstore.errors import InputError
from embedstore.ingest.events import refuse_lost_events
from embedstore.ingest.rows import ReadLog
from embedstore.ingest.staging import Staged
from embedstore.ingest.sync import synced_sources
from embedstore.numeric import arrays
from embedstore.storage.connection import Connection
from embedstore.storage.documents import all_documents
from embedstore.text.values import refuse_sentences

Duplicates = Literal["skip", "keep"]

LONG_TEXT_BYTES = 50
"""Shorter texts, such as "Thanks!", repeat by chance."""
DUPLICATE_SHARE = 0.3

_IDENTITIES = {"given": "with ids", "path": "as a file in a folder", "content": "without ids"}


@dataclass(frozen=True)
class Policy:
    """What an add may do besides adding."""

    salt: str
    """Makes the ids of documents that are always appended unique."""
    folder: Path
    """The store's folder, to which sources are relative."""
    synced: ReadLog | None = None
    """What was read, if its stored documents go unless they come again."""
    protected: Literal["events", "files"] | None = None
    """What is kept safe: the stored events of groups, or those and other stores' files."""
    duplicates: Duplicates | None = None


@dataclass(frozen=True)
class Plan:
    """Holds for as long as its connection, which has the temporary tables `plan` and `selected`."""

    added: int
    replaced: int
    unchanged: int
    empty: int
    skipped: int
    removed: int
    relabelled: int
    deleted: int
    """Stored documents to subtract and delete: those removed, and those whose text is replaced."""
    written: NDArray[np.bool_]
    """Which staged rows are to be counted and inserted."""
    notes: tuple[str, ...]


def make_plan(connection: Connection, staged: Staged, policy: Policy) -> Plan:
    """Decide what becomes of each row. Writes to temporary tables only."""
    if not connection.info().settings.items:
        refuse_sentences(staged.sentences, staged.lists)
    connection.run("ingest/stage")
    several_turns = False
    for keys in staged.keys():  # noqa: SIM118
        several_turns |= bool(keys["turn"][0].as_py())
        connection.insert("staged", keys)
    last_turn = "QUALIFY turn = max(turn) OVER (PARTITION BY coalesce(record, id))"
    connection.run("ingest/identify", {"salt": policy.salt}, last_turn=last_turn * several_turns)
    for name, first, second in connection.run("ingest/conflicts").fetchall():
        raise InputError(
            f"The id {name!r} comes twice with different texts ({first} and {second}). "
            "Choose a column that is unique for --id, or leave it out."
        )
    if policy.protected == "files":
        _refuse_different_files(connection)
    synced: list[str] = []
    notes: list[str] = []
    if policy.synced:
        synced, notes = synced_sources(connection, policy.synced, policy.folder)
    with connection.tables(synced=arrays.table(source=arrays.strings(synced))):
        connection.run("ingest/plan", documents=all_documents(connection))
        _refuse_other_reading(connection)
    if policy.protected:
        refuse_lost_events(connection, staged)
    if collision := connection.value("SELECT min(id) FROM plan WHERE collides"):
        raise InputError(f"The id {collision!r} names both a record and a piece of a split record.")
    notes += _judge_duplicates(connection, policy.duplicates)
    added, replaced, unchanged, empty, skipped, *rest = connection.run("ingest/summary").fetchall()[
        0
    ]
    repeats = staged.rows - added - replaced - unchanged - empty - skipped
    for number, example in connection.run("ingest/overruled").fetchall() if repeats else ():
        replaced += number
        repeats -= number
        notes.append(
            f"Rows overruled by a later one with the same id but other text or metadata: "
            f"{number:,}, such as {example!r}."
        )
    written = np.zeros(staged.rows, bool)
    query = "SELECT position FROM plan WHERE action IN ('new', 'rewrite')"
    written[arrays.to_numpy(connection.arrow(query)[0])] = True
    removed, relabelled, deleted = rest
    counts = (added, replaced, unchanged + repeats, empty, skipped, removed, relabelled, deleted)
    return Plan(*counts, written, tuple(notes))


def _refuse_different_files(connection: Connection) -> None:
    for number, path in connection.run("ingest/different_files").fetchall():
        raise InputError(
            f"Files that have one path but different texts in the stores: {number:,}, such as "
            f"{path}. To keep both, move each store into a folder of its own. If they are versions "
            "of one file, let the last store's hold with --replace."
        )


def _refuse_other_reading(connection: Connection) -> None:
    for source, split, new_split, identity, new_identity in connection.run(
        "ingest/read_differently"
    ).fetchall():
        before, now = f"with --split {split}", f"with --split {new_split}"
        if split == new_split:
            before, now = _IDENTITIES[identity], _IDENTITIES[new_identity]
        raise InputError(
            f"{source} was added {before}, and reading it {now} would count it twice. "
            "Add it as before, or use --sync to replace what is stored from it."
        )


def _judge_duplicates(connection: Connection, choice: Duplicates | None) -> tuple[str, ...]:
    if choice == "keep" or not connection.value(
        "SELECT bool_or(identity <> 'given' AND action = 'new') FROM plan"
    ):
        return ()
    found = connection.run("ingest/duplicates", {"long": LONG_TEXT_BYTES}).fetchall()
    if choice == "skip":
        connection.execute(
            "UPDATE plan SET action = 'skip' WHERE position IN (SELECT position FROM duplicates)"
        )
        return ()
    for collection, repeated, long_texts, other in found:
        if repeated >= DUPLICATE_SHARE * long_texts and (repeated > 1 or long_texts <= 2):
            raise InputError(
                f"{repeated:,} of the {long_texts:,} long texts in {collection} are also in "
                f"another source, such as {other}. For a table, name its --id column. "
                "Otherwise choose --duplicates skip or --duplicates keep."
            )
    repeated = sum(row[1] for row in found)
    note = f"Long texts that another source has too, counted again: {repeated:,}."
    return (note,) if repeated else ()

"""Save a refresh in one transaction, unless what happened meanwhile forbids it."""

from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

import numpy as np
import pyarrow as pa

from embedstore.counting.tables import settle
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.refresh.axes import save_axes
from embedstore.refresh.compute import Computed
from embedstore.refresh.stale import Stale
from embedstore.refresh.svd import too_small
from embedstore.settings import RefreshSettings
from embedstore.storage import counts, priors
from embedstore.storage import vector_sets as sets
from embedstore.storage import vector_tables as tables
from embedstore.storage.connection import Connection, Info
from embedstore.storage.database import Database

_FOLD_SHARE = 0.1
"""Unfolded pairs slow every read of rows, and a fold rewrites all pairs."""


@dataclass(frozen=True)
class Record:
    """A refresh, and the state of the store that it read."""

    name: str
    settings: RefreshSettings
    old: sets.VectorSet | None
    info: Info
    started_at: datetime
    documents: int
    tokens: int
    sizes: counts.Sizes


@dataclass(frozen=True)
class Saved:
    words: int
    """In the set now, or 0 if nothing was saved."""
    written: int
    notices: tuple[str, ...]


def save(
    database: Database, record: Record, computed: Computed, stale: Stale | None
) -> Saved | None:
    """None if an update must be made again, from the set as it now is."""
    with database.progress.task("Saving"), database.exclusive() as turn:
        if stale is None and record.sizes.recent_pairs > _FOLD_SHARE * record.sizes.pairs:
            # In a commit of its own, this frees room for the new vectors, so the file grows less.
            with database.transaction(turn) as connection:
                settle(connection, database.resources, _FOLD_SHARE)
        with database.transaction(turn) as connection:
            return _write(connection, record, computed, stale, database.resources)


def _write(
    connection: Connection,
    record: Record,
    computed: Computed,
    stale: Stale | None,
    resources: Resources,
) -> Saved | None:
    name, info = record.name, record.info
    latest = sets.vector_sets(connection).get(name)
    if record.old and not latest:
        return Saved(0, 0, ("The set was dropped meanwhile, and stays so.",))
    if latest and latest != record.old:
        if (latest.revision, latest.started_at) > (info.revision, record.started_at):
            return Saved(0, 0, ("A newer refresh finished first. Its vectors stay.",))
        if stale:
            return None
    sets.require_free_tables(connection, name, latest, record.settings)
    if stale is None:
        _write_axes(connection, record, computed)
    if pretrained := computed.pretrained:
        priors.save_taken(connection, name, pretrained.stored, pretrained.taken)
    else:
        sets.drop_prior(connection, name)
    written, unreached = _write_vectors(connection, record, computed, stale)
    if connection.info().revision != info.revision:  # what was erased must not come back
        sets.erase_lost_words(connection, name)
    words = _record(connection, record, computed)
    if record.settings.documents:
        is_kept = latest and latest.settings.documents
        redone = _dropped(computed, stale)["word"].to_pylist() if stale and is_kept else None
        tables.write_document_vectors(connection, name, redone, resources)
    elif latest and latest.settings.documents:
        sets.drop_document_vectors(connection, name)
    return Saved(words, written, _notices(record.settings, computed, unreached))


def _write_vectors(
    connection: Connection, record: Record, computed: Computed, stale: Stale | None
) -> tuple[int, list[str]]:
    """How many were written, and the words that got none."""
    name, words = record.name, computed.words
    tables.keep_moved(connection, name, words, computed.moved)
    if stale:
        dropped = _dropped(computed, stale)
        tables.delete_vectors(connection, name, dropped)
        tables.update_counts(connection, name, stale.recounted)
    else:
        dropped = tables.start_table(connection, name, computed.dim)
    has_vector, start = np.zeros(len(words), bool), 0
    for block in computed.blocks:
        part = slice(start, start + len(block))
        has_vector[part] = reached = np.asarray(block.any(axis=1))
        spelled = words["word"][part].filter(arrays.to_arrow(reached))
        tables.insert_vectors(connection, name, spelled, block if reached.all() else block[reached])
        start = part.stop
    missing = np.flatnonzero(~has_vector)
    unreached = words["word"].take(arrays.to_arrow(missing)).to_pylist()
    if unreached and record.settings.is_incremental:
        found = tables.insert_by_contexts(connection, name, unreached, computed.dim)
        has_vector[missing] = [word in found for word in unreached]
        unreached = [word for word in unreached if word not in found]
    if not (stale or has_vector.any()):
        raise too_small(record.settings)
    tables.list_words(connection, name, words.filter(arrays.to_arrow(has_vector)), dropped)
    return int(has_vector.sum()), unreached


def _dropped(computed: Computed, stale: Stale) -> pa.Table:
    return pa.concat_tables([stale.lost, computed.words.select(["word"])])


def _write_axes(connection: Connection, record: Record, computed: Computed) -> None:
    sets.drop_axes(connection, record.name)
    if computed.axes:
        info = record.info
        state = sets.AxesState(
            uuid4(), record.started_at, info.revision, record.tokens, info.tokens_changed
        )
        save_axes(connection, record.name, computed.axes, state)


def _record(connection: Connection, record: Record, computed: Computed) -> int:
    values = {
        **vars(record.info),
        **vars(record),
        "settings": record.settings.to_json(),
        "dim": computed.dim,
        "singular_values": computed.singular_values,
        "is_update": computed.axes is None and record.settings.is_incremental,
    }
    return int(connection.first("storage/vector_sets/record", values)[0])


def _notices(
    settings: RefreshSettings, computed: Computed, unreached: list[str]
) -> tuple[str, ...]:
    notices = list(computed.pretrained.notices if computed.pretrained else ())
    if unreached:
        names = ", ".join(unreached[:3])
        notices.append(
            f"No vector for words without usable contexts: {len(unreached):,}, such as {names}."
        )
    if computed.dim < settings.dim:
        limit = (
            "--basis-words allows" if computed.dim == settings.basis_words else "The corpus carries"
        )
        notices.append(f"{limit} only {computed.dim} of the {settings.dim} dimensions asked for.")
    return (*notices, *computed.notices)

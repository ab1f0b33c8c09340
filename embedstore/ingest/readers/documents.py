"""From records to documents: pick the columns, split or group, and apply the limits."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import InputError, QueryError
from embedstore.ingest.input import (
    MAX_DOCUMENT_BYTES,
    Coverage,
    Documents,
    Input,
    Note,
    Source,
    skipped,
)
from embedstore.ingest.readers import cells
from embedstore.ingest.readers.columns import Choice, NoTextError, choose
from embedstore.ingest.readers.groups import Groups
from embedstore.ingest.readers.json import as_json
from embedstore.ingest.readers.records import Records
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.settings.adding import AddOptions
from embedstore.storage.scratch import select
from embedstore.storage.statements import literal, statement
from embedstore.text import pieces

_NOTES = {
    "html": '"{}" holds HTML, and is read as the text that it shows. See --no-html.',
    "lists": '"{}" holds lists, whose elements are the tokens.',
}


def as_documents(
    parts: Iterable[Input | Records], options: AddOptions, store: Path, resources: Resources
) -> Iterator[Input]:
    """A table in a folder that lacks the text's column is skipped, unless nothing else is read."""
    with closing(Groups(store, resources)) as groups:
        yield from _documents(parts, options, groups)
        for baskets in groups.baskets(options):
            yield _finished(baskets, options)


def _documents(
    parts: Iterable[Input | Records], options: AddOptions, groups: Groups
) -> Iterator[Input]:
    """Events go to the `groups` instead."""
    kind = None
    source = choice = None
    refusals: dict[Source, NoTextError] = {}
    has_read = False
    for part in parts:
        if isinstance(part, Note | Coverage):
            yield part
            continue
        if isinstance(part, Documents):
            if options.group:
                raise InputError(f"{part.source.name} has no columns to group by.")
            has_read = True
            yield _finished(part, options)
            continue
        if part.source != source or choice is None or not set(choice.used) <= set(part.names):
            try:
                choice = choose(part, options)
            except NoTextError as error:
                if part.source.folder is None or part.source == source:
                    raise
                refusals.setdefault(part.source, error)
                continue
            if part.source in refusals:  # it was its first rows alone that had no text
                raise refusals[part.source]
            source, kind, has_read = part.source, None, True
            yield Note(choice.describe())
        try:
            if options.group:
                groups.add(part, choice)
                continue
            picked = _picked(part, choice)
            if not choice.lists and len(picked.table):
                kind = kind or cells.kind_of(
                    picked.table["text"].cast(pa.large_string()), options.html
                )
                picked = cells.interpreted(picked, kind)
                if kind in _NOTES:
                    yield Note(_NOTES[kind].format(choice.text[0]))
            yield _finished(picked, options)
        except QueryError as error:
            raise InputError(f"{part.source.name}: {str(error).splitlines()[0]}") from error
    for refused, refusal in refusals.items():
        if not has_read:
            raise refusal
        yield from skipped(refused, refusal)


def _picked(records: Records, choice: Choice) -> Documents:
    values = [records.value(name) for name in choice.text]
    joined = f"concat_ws(chr(10) || chr(10), {', '.join(values)})" if values[1:] else values[0]
    query = statement(
        "ingest/readers/pick",
        source=literal(records.source.stored),
        id="NULL" if choice.id is None else records.value(choice.id),
        text=records.tokens(choice.text[0]) if choice.lists else joined,
        metadata=records.metadata(choice.used),
    )
    identity = records.source.identity if choice.id is None else "given"
    table = select(query, records.table)
    return Documents(records.source, table, identity, are_baskets=choice.lists)


def _finished(documents: Documents, options: AddOptions) -> Documents:
    table, name = documents.table, documents.source.name
    if documents.identity == "given" and table["id"].null_count:
        rows = select(statement("ingest/readers/missing_id"), table)["row"].to_pylist()
        if rows:
            raise InputError(f"{name}, row {rows[0]}: the id is empty. Fill it in, or drop --id.")
    if documents.source.folder:
        table = _with_folder(table, documents.source.folder)
    split = options.split or documents.split
    if pa.types.is_nested(table["text"].type):
        return replace(documents, table=table, split=split)
    if split != documents.split:
        table = _split(table, split)
    if table["text"].nbytes > MAX_DOCUMENT_BYTES:
        sizes = np.nan_to_num(pc.binary_length(table["text"]).to_numpy())
        if sizes.max() > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{name}, row {table['row'][sizes.argmax()]}: a document is past the limit of "
                f"{MAX_DOCUMENT_BYTES // 2**20} MB. Cut it up, or use --split."
            )
    return replace(documents, table=table, split=split)


def _with_folder(table: pa.Table, folder: str) -> pa.Table:
    """A column of the user's own by that name holds."""
    own = "coalesce(metadata::VARCHAR, '{}')" if "metadata" in table.column_names else "'{}'"
    added = literal(as_json({"folder": folder}).encode(errors="replace").decode())
    query = f"SELECT json_merge_patch({added}, {own})::VARCHAR FROM batch"
    return arrays.with_columns(table, metadata=select(query, table)[0])


def _split(table: pa.Table, unit: str) -> pa.Table:
    """A row per piece, numbered if it has an id. A text without pieces keeps one empty row."""
    found = pieces.split(arrays.whole(arrays.without_nulls(table["text"])), unit)
    numbers = np.arange(len(found.owners)) - np.searchsorted(found.owners, found.owners) + 1
    empty = np.setdiff1d(np.arange(len(table)), found.owners)
    owners = np.concatenate([found.owners, empty])
    rows = table.drop_columns("text").take(arrays.to_arrow(owners))
    texts = pa.concat_arrays([found.texts, arrays.repeated("", len(empty))])
    rows = rows.append_column("text", texts)
    if "id" in table.column_names and table["id"].null_count < len(table):
        unnumbered = pa.nulls(len(empty), pa.int64())
        rows = rows.append_column("piece", pa.concat_arrays([arrays.to_arrow(numbers), unnumbered]))
    return rows.take(arrays.to_arrow(np.argsort(owners, kind="stable")))

"""From records to documents: pick the columns, split or group, and apply the limits."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import InputError, QueryError
from embedstore.ingest.input import MAX_DOCUMENT_BYTES, Coverage, Documents, Input, Note
from embedstore.ingest.readers.columns import Choice, choose
from embedstore.ingest.readers.groups import Groups
from embedstore.ingest.readers.records import Records
from embedstore.numeric import arrays
from embedstore.settings.adding import AddOptions
from embedstore.storage.scratch import select
from embedstore.storage.statements import literal, statement
from embedstore.text import pieces


def as_documents(parts: Iterable[Input | Records], options: AddOptions) -> Iterator[Input]:
    groups = Groups()
    source = choice = None
    for part in parts:
        if isinstance(part, Note | Coverage):
            yield part
            continue
        if isinstance(part, Documents):
            if options.group:
                raise InputError(f"{part.source.name} has no columns to group by.")
            yield _finished(part, options)
            continue
        if part.source != source or choice is None or not set(choice.used) <= set(part.names):
            source, choice = part.source, choose(part, options)
            yield Note(choice.describe())
        try:
            if options.group:
                groups.add(part, choice)
            else:
                yield _finished(_picked(part, choice), options)
        except QueryError as error:
            raise InputError(f"{part.source.name}: {str(error).splitlines()[0]}") from error
    for baskets in groups.baskets(options):
        yield _finished(baskets, options)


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
    split = options.split or documents.split
    if pa.types.is_nested(table["text"].type):
        return replace(documents, split=split)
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

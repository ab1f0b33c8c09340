"""From records to documents: pick the columns, split or group, and apply the limits."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import InputError, QueryError
from embedstore.ingest.readers.columns import Choice, choose
from embedstore.ingest.readers.groups import Groups
from embedstore.ingest.readers.records import Fields, Records, Source, Texts
from embedstore.ingest.rows import MAX_DOCUMENT_BYTES, ROWS, Batch, ReadLog, ReadOptions
from embedstore.numeric import arrays
from embedstore.storage.statements import literal, statement
from embedstore.text.tokenizer import select

_SEPARATORS = {"line": r"\r\n|\n|\r", "paragraph": r"\n\s*\n"}


def batches(records: Iterable[Records], options: ReadOptions, log: ReadLog) -> Iterator[Batch]:
    groups = Groups()
    source = choice = None
    for part in records:
        if isinstance(part, Texts):
            if options.group:
                raise InputError(f"{part.source.name} has no columns to group by.")
            yield _batch(part)
            continue
        if part.source != source or choice is None or not set(choice.used) <= set(part.names):
            source, choice = part.source, choose(part, options)
            log.note(choice.describe())
        log.baskets |= choice.lists or bool(options.group)
        with _blaming(part.source):
            if options.group:
                groups.add(part, choice)
            else:
                yield _batch(_texts(part, choice, options))
    for texts in groups.baskets(options):
        yield _batch(texts)


def _texts(records: Fields, choice: Choice, options: ReadOptions) -> Texts:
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
    return Texts(records.source, select(query, records.table), identity, options.split or "file")


def _batch(texts: Texts) -> Batch:
    table, name = texts.table, texts.source.name
    if texts.identity == "given" and table["id"].null_count:
        for row in select(statement("ingest/readers/missing_id"), table)[0].to_pylist():
            raise InputError(f"{name}, row {row}: the id is empty. Fill it in, or leave out --id.")
    listed = isinstance(table["text"].type, pa.ListType | pa.LargeListType)
    if listed:
        table = table.rename_columns({"text": "tokens"})
    elif texts.split != "file" and not texts.already_split:
        separator = literal(_SEPARATORS[texts.split])
        table = select(statement("ingest/readers/split", separator=separator), table)
    if not listed and table["text"].nbytes > MAX_DOCUMENT_BYTES:
        sizes = np.nan_to_num(pc.binary_length(table["text"]).to_numpy())
        if sizes.max() > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{name}, row {table['row'][sizes.argmax()]}: a document is past the limit of "
                f"{MAX_DOCUMENT_BYTES // 2**20} MB. Cut it up, or use --split."
            )
    columns = {
        field.name: table[field.name].cast(field.type)
        if field.name in table.column_names
        else pa.nulls(len(table), field.type)
        for field in ROWS
    }
    return Batch(arrays.table(**columns), texts.identity, texts.source.origin, texts.split)


@contextmanager
def _blaming(source: Source) -> Iterator[None]:
    try:
        yield
    except QueryError as error:
        raise InputError(f"{source.name}: {str(error).splitlines()[0]}") from error

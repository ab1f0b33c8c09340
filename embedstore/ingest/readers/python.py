"""Python objects: iterables of texts, token lists or dicts, and data frames."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, repeat
from typing import Any

import numpy as np
import pyarrow as pa

from embedstore.errors import InputError, UsageError
from embedstore.ingest.input import BATCH_BYTES, Coverage, Documents, Input, Source
from embedstore.ingest.readers.json import as_json, objects
from embedstore.ingest.readers.records import Columns, Records
from embedstore.numeric import arrays
from embedstore.settings import AddOptions
from embedstore.text.values import as_text, is_missing, kind_of, token_lists

_SOURCE = Source.unnamed("<python>")
_END = object()

Entry = tuple[int, Any, Any, Any]
"""A document's place, the document, its id and its metadata."""


def read_python(
    documents: Any,
    options: AddOptions,
    ids: Iterable[object] | None = None,
    metadata: Iterable[Mapping[str, object] | None] | None = None,
) -> Iterator[Input | Records]:
    yield Coverage(origins=(_SOURCE.origin,), formats=("Python's values",))
    if isinstance(documents, str | bytes | Mapping) or isinstance(ids, str | bytes):
        raise UsageError(
            "Give lists, even of one: add([text], ids=[id]). For paths, use add_files."
        )
    if (stream := _table_stream(documents)) is not None:
        if ids is not None or metadata is not None:
            raise UsageError("A table has its own columns: name the id's column with id=.")
        yield from read_stream(stream, _SOURCE)
        return
    for _, alike in groupby(_entries(documents, ids, metadata), lambda entry: kind_of(entry[1])):
        for entries in _sized(alike):
            yield _records(entries, options, ids is not None, metadata is not None)


def read_stream(stream: Iterable[pa.RecordBatch], source: Source) -> Iterator[Columns]:
    first = 1
    for batch in stream:
        step = max(1, len(batch) * BATCH_BYTES // (batch.nbytes + 1))
        for start in range(0, len(batch), step):
            table = pa.Table.from_batches([batch[start : start + step]])
            yield Columns.of(source, table, first + start)
        first += len(batch)


def _table_stream(documents: Any) -> Iterable[pa.RecordBatch] | None:
    pandas: Any = sys.modules.get("pandas")  # absent, or perhaps half imported by another thread
    if hasattr(pandas, "DataFrame") and isinstance(documents, pandas.DataFrame):
        columns = [_pandas_column(column) for _, column in documents.items()]
        return list(pa.Table.from_arrays(columns, [*map(str, documents.columns)]).to_batches())
    if isinstance(documents, pa.ChunkedArray) or getattr(documents, "dtype", None) is not None:
        return None  # a single column
    if hasattr(documents, "__arrow_c_stream__"):
        return pa.RecordBatchReader.from_stream(documents)  # type: ignore[no-any-return]
    if not isinstance(documents, Iterable):
        raise UsageError(f"Cannot add a {type(documents).__name__}: give texts or a table.")
    return None


def _pandas_column(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError:  # mixed types
        return pa.array(column.map(str, na_action="ignore"), from_pandas=True)


def _entries(documents: Any, ids: Any, metadata: Any) -> Iterator[Entry]:
    others = [repeat(None) if given is None else _values(given) for given in (ids, metadata)]
    for place, document in enumerate(chain(_values(documents), [_END]), 1):
        extras = [next(other, _END) for other in others]
        for name, given, extra in zip(("ids", "metadata"), (ids, metadata), extras, strict=True):
            if given is not None and (extra is _END) != (document is _END):
                raise InputError(f"The documents and their {name} differ in length.")
        if document is not _END:
            yield place, document, extras[0], extras[1]


def _values(column: Any) -> Iterator[Any]:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return (value.as_py() for value in column)
    return (value for value in column)


def _sized(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Runs of entries, with their documents made plain: a generator may reuse its objects."""
    held, size = [], 0
    for place, document, name, extra in entries:
        if isinstance(document, str):
            size += len(document) + 32
        elif is_missing(document):
            document = ""
        elif isinstance(document, Mapping):
            document = _Line(as_json(dict(document)))
            size += len(document)
        else:
            document = list(document)
            size += 8 * len(document) + 32
        if not (extra is None or isinstance(extra, Mapping)):
            raise InputError(f"Document {place}: its metadata must be a dict, not {extra!r:.40}.")
        held.append((place, document, name, extra and as_json(dict(extra))))
        if size > BATCH_BYTES:
            yield held
            held, size = [], 0
    if held:
        yield held


class _Line(str):
    """A dict, as JSON."""


def _records(
    entries: list[Entry], options: AddOptions, named: bool, labelled: bool
) -> Documents | Records:
    places, documents, names, extras = zip(*entries, strict=True)
    rows = np.array(places)
    if isinstance(documents[0], _Line):
        if named or labelled:
            raise UsageError("Dicts have their own keys: name the id's key with id=.")
        return objects(_SOURCE, rows, arrays.strings(documents))
    if options.id or options.text:
        raise UsageError("id= and text= name columns. For plain texts, give ids=[...].")
    others: dict[str, Any] = {}
    if named:
        spelled = [as_text(name).strip() for name in names]
        if "" in spelled:
            raise InputError(f"Document {places[spelled.index('')]}: its id is empty.")
        others["id"] = arrays.strings(spelled)
    if labelled:
        others["metadata"] = arrays.strings(extra or "{}" for extra in extras)
    text = token_lists(documents) if isinstance(documents[0], list) else arrays.strings(documents)
    return Documents.of(_SOURCE, rows, text, **others)

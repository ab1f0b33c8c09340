"""Take in all of the input before the store is touched."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.ingest.input import Documents
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.numeric.spool import Spool
from embedstore.storage.connection import Connection
from embedstore.storage.scratch import select
from embedstore.storage.statements import statement
from embedstore.text import values
from embedstore.text.pieces import is_blank

_STORED = ["text", "separator", "source", "source_row", "metadata", "identity", "split", "named"]
_STORED += ["events", "digest"]
_OPTIONAL = {
    "id": pa.large_string(),
    "piece": pa.int32(),
    "metadata": pa.large_string(),
    "separator": pa.large_string(),
    "named": pa.bool_(),
    "events": pa.large_list(pa.large_string()),
}
_MEMORY_SHARE = 0.04
"""For the texts, and again for their keys. The rest is spilled to disk."""
_CHUNK_SHARE = 0.02
"""Counting takes many times a chunk's bytes, but each further chunk repeats most pairs."""
_MAX_CHUNK_BYTES = 2**30
_TIMES_TO_COUNT, _TIMES_TO_COMMIT = 11, 2
"""The memory that a document takes, as multiples of its text."""
_COMMITTED_AT_ONCE = 2048


@dataclass(frozen=True)
class Keys:
    """What a plan needs to know of some rows."""

    table: pa.Table
    """Every column but the text."""
    bytes: int
    lists: int
    sentences: int


@dataclass(frozen=True)
class Held:
    """Rows whose texts a cluster's worker keeps."""

    future: object
    keys: list[Keys]
    are_baskets: bool


def labelled(documents: Documents, name: str | None) -> pa.Table:
    """Under a source's `name`, rows without ids are known by their contents, as in a file."""
    rows, size = documents.table.rename_columns({"row": "source_row"}), len(documents.table)
    labels = {"identity": documents.identity, "split": documents.split}
    labels["origin"] = name or documents.source.origin
    if name:
        rows = arrays.with_columns(rows, named=np.ones(size, bool))
        labels["source"] = name
        if documents.identity == "fresh":
            labels["identity"] = "content"
    columns = {column: arrays.repeated(label, size) for column, label in labels.items()}
    return arrays.with_columns(rows, **columns)


def prepared(rows: pa.Table, store_number: int = 0) -> tuple[pa.Table, Keys]:
    """What the store keeps of rows with a stored document's columns, and their keys."""
    sentences = lists = 0
    if pa.types.is_nested(rows["text"].type):
        text, separator = values.joined(arrays.whole(rows["text"]), partial(place, rows))
        sentences, lists = values.count_sentences(text, separator)
        rows = arrays.with_columns(rows, text=text, separator=separator)
    optional = {
        name: rows[name].cast(kind) if name in rows.column_names else pa.nulls(len(rows), kind)
        for name, kind in _OPTIONAL.items()
    }
    rows = arrays.with_columns(rows, text=arrays.without_nulls(rows["text"]), **optional)
    rows = arrays.with_columns(
        rows,
        store_number=np.full(len(rows), store_number, np.int32),
        digest=select(f"SELECT {statement('storage/documents/digest')} FROM batch", rows)[0],
        bytes=pc.binary_length(rows["text"]),
        blank=is_blank(rows["text"]),
    )
    content = rows.select(_STORED)
    # A copy, since any one column of a DuckDB result keeps all of them in memory, the text too.
    keys = arrays.copied(rows.drop_columns(["text", "separator"]))
    return content, Keys(keys, content.nbytes, lists, sentences)


def wanted_rows(content: pa.Table, start: int, marks: NDArray[np.bool_]) -> pa.Table:
    """Those that are marked, with their `position`."""
    rows = arrays.with_columns(content, position=np.arange(start, start + len(content)))
    return rows if marks.all() else rows.filter(arrays.to_arrow(marks))


class Staged:
    """The rows of an add, each with its `position`. `id` is that of the whole record.

    Their texts are either all here, or all `held`.
    """

    def __init__(self, folder: Path, resources: Resources) -> None:
        self.rows = self.bytes = 0
        self.lists = self.sentences = 0
        """Rows that came as lists of tokens, and those of them that seem to hold sentences."""
        self.has_events = False
        self.held: list[tuple[slice, object]] = []
        """The positions and the future of each `Held`."""
        self._resources, self._last_sizes = resources, np.zeros(0, np.int64)
        self._contents: Spool[pa.Table] = Spool(folder, resources.spare * _MEMORY_SHARE)
        self._keys: Spool[pa.Table] = Spool(folder, resources.spare * _MEMORY_SHARE)
        self._chunk_bytes = min(resources.spare * _CHUNK_SHARE, _MAX_CHUNK_BYTES)

    def add(self, rows: pa.Table, store_number: int = 0) -> None:
        """Stage rows with a stored document's columns. A later store's record overrules."""
        if len(rows):
            content, keys = prepared(rows, store_number)
            self._contents.append(content, keys.bytes)
            self._add_keys(keys)

    def add_held(self, held: Held) -> None:
        start = self.rows
        for keys in held.keys:
            self._add_keys(keys)
        self.held.append((slice(start, self.rows), held.future))

    def _add_keys(self, keys: Keys) -> None:
        self._require_memory(keys.table)
        size = len(keys.table)
        table = arrays.with_columns(keys.table, position=np.arange(self.rows, self.rows + size))
        self._keys.append(table, table.nbytes)
        self.rows += size
        self.bytes += keys.bytes
        self.lists += keys.lists
        self.sentences += keys.sentences
        self.has_events |= table["events"].null_count < size

    def _require_memory(self, keys: pa.Table) -> None:
        """Refuse documents that are too long for the limit now, and not after all the work."""
        sizes = arrays.to_numpy(keys["bytes"])
        task = f"{place(keys, sizes.argmax())}: this document"
        self._resources.require(sizes.max() * _TIMES_TO_COUNT, task, "split it")
        sizes = np.concatenate([self._last_sizes, sizes])
        ends, self._last_sizes = arrays.offsets_of(sizes), sizes[-_COMMITTED_AT_ONCE:]
        run = len(self._last_sizes)
        held = (ends[run:] - ends[:-run]).max() * _TIMES_TO_COMMIT
        self._resources.require(held, "Saving such long documents", "use --split paragraph")

    def load_keys(self, connection: Connection) -> str:
        """A temporary table of every column but the text."""
        table = connection.temporary("ingest/stage")
        for keys in self._keys:
            connection.insert(table, keys)
        return table

    def tables(self) -> Iterator[pa.Table]:
        """Every column."""
        for content, keys in zip(self._contents, self._keys, strict=True):
            yield arrays.with_columns(keys, text=content["text"], separator=content["separator"])

    def chunks(self, wanted: NDArray[np.bool_], most_bytes: float = inf) -> Iterator[pa.Table]:
        """What the store keeps of the rows marked, and `position`, a countable amount at a time."""
        tables: list[pa.Table] = []
        size = start = 0
        for table in self._contents:
            marks = wanted[start : start + len(table)]
            if marks.any():
                tables.append(wanted_rows(table, start, marks))
                size += tables[-1].nbytes
            start += len(table)
            if size >= min(self._chunk_bytes, most_bytes):
                yield pa.concat_tables(tables)
                tables, size = [], 0
        if tables:
            yield pa.concat_tables(tables)

    def close(self) -> None:
        self._contents.close()
        self._keys.close()


def place(rows: pa.Table, index: int | np.integer) -> str:
    """Where a row came from, for a message."""
    row = rows["source_row"][index].as_py()
    return str(rows["source"][index].as_py()) + ("" if row is None else f", row {row}")

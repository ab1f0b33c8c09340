"""Take in all of the input before the store is touched."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.ingest.rows import Batch
from embedstore.ingest.spool import Spool
from embedstore.numeric import arrays
from embedstore.numeric.resources import Resources
from embedstore.storage.statements import statement
from embedstore.text import values
from embedstore.text.tokenizer import select

CONTENT = [
    "text",
    "separator",
    "source",
    "source_row",
    "metadata",
    "identity",
    "split",
    "named",
    "events",
]
"""The columns that go into the store as they are."""

_MEMORY_SHARE = 0.04
_CHUNK_SHARE = 0.02
_MAX_CHUNK_BYTES = 2**30


class Staged:
    """Rows of `CONTENT`, `id`, `piece`, `origin`, `turn`, `digest`, `bytes` and `position`.

    `id` is that of the whole record. Where one record comes in several turns, the last one holds.
    """

    def __init__(self, folder: Path, resources: Resources) -> None:
        self.rows = 0
        self.bytes = 0
        self.lists = self.sentences = 0
        """Rows that came as lists of tokens, and those of them that seem to hold sentences."""
        self._tables: Spool[pa.Table] = Spool(folder, resources.spare * _MEMORY_SHARE)
        self._keys: Spool[pa.Table] = Spool(folder, resources.spare * _MEMORY_SHARE)
        self._chunk_bytes = min(resources.spare * _CHUNK_SHARE, _MAX_CHUNK_BYTES)

    def add_batch(self, batch: Batch) -> None:
        rows = batch.rows.rename_columns({"row": "source_row"})
        labels = {"identity": batch.identity, "split": batch.split, "origin": batch.origin}
        for name, label in labels.items():
            rows = rows.append_column(name, pa.repeat(arrays.strings([label])[0], len(rows)))
        named = arrays.to_arrow(np.ones(len(rows), bool)) if batch.named else None
        rows = rows.append_column("named", named or pa.nulls(len(rows), pa.bool_()))
        if rows["tokens"].null_count < len(rows):
            self.add_lists(rows.drop_columns("text"))
        else:
            self.add(rows.append_column("separator", pa.nulls(len(rows), pa.large_string())))

    def add_lists(self, rows: pa.Table) -> None:
        """As `add`, with `tokens` in the place of `text` and `separator`."""
        text, separator = values.joined(arrays.whole(rows["tokens"]), partial(place, rows))
        sentences, lists = values.count_sentences(text, separator)
        self.sentences += sentences
        self.lists += lists
        self.add(rows.append_column("text", text).append_column("separator", separator))

    def add(self, rows: pa.Table, turn: int = 0) -> None:
        """Stage rows that have `CONTENT`, `id`, `piece` and `origin`."""
        if not len(rows):
            return
        rows = rows.select([*CONTENT, "id", "piece", "origin"])
        text = (
            pc.fill_null(rows["text"], arrays.strings([""])[0]) if rows["text"].null_count else None
        )
        rows = rows if text is None else rows.set_column(0, "text", text)
        digests = select(f"SELECT {statement('ingest/digest')} FROM batch", rows)[0]
        added = arrays.table(
            turn=np.full(len(rows), turn, np.int32),
            digest=digests,
            bytes=pc.binary_length(rows["text"]),
            blank=pc.invert(pc.match_substring_regex(rows["text"], r"[^\s\pZ]")),
            position=np.arange(self.rows, self.rows + len(rows)),
        )
        for name in added.column_names:
            rows = rows.append_column(name, added[name])
        content = rows.select([*CONTENT, "digest", "position"])
        keys = rows.drop_columns(["text", "separator"])
        self._tables.append(content, content.nbytes)
        self._keys.append(keys, keys.nbytes)
        self.rows += len(rows)
        self.bytes += content.nbytes

    def keys(self) -> Iterator[pa.Table]:
        """Every column but the text."""
        return iter(self._keys)

    def tables(self) -> Iterator[pa.Table]:
        """Every column."""
        for content, keys in zip(self._tables, self._keys, strict=True):
            yield keys.append_column("text", content["text"]).append_column(
                "separator", content["separator"]
            )

    def chunks(self, wanted: np.ndarray) -> Iterator[pa.Table]:
        """`CONTENT`, `digest` and `position` of the rows marked, a countable amount at a time."""
        tables: list[pa.Table] = []
        size = 0
        for table in self._tables:
            marks = wanted[arrays.to_numpy(table["position"])]
            if marks.any():
                tables.append(table if marks.all() else table.filter(arrays.to_arrow(marks)))
                size += tables[-1].nbytes
            if size >= self._chunk_bytes:
                yield pa.concat_tables(tables)
                tables, size = [], 0
        if tables:
            yield pa.concat_tables(tables)

    def heads(self, size: int) -> Iterator[pa.Table]:
        """The first `size` rows, as the start of each table in turn."""
        for table in self._tables:
            if size <= 0:
                return
            yield table[:size]
            size -= len(table)

    def close(self) -> None:
        self._tables.close()
        self._keys.close()


def place(rows: pa.Table, index: int | np.integer) -> str:
    """Where a row came from, for a message."""
    row = rows["source_row"][index].as_py()
    return str(rows["source"][index].as_py()) + ("" if row is None else f", row {row}")

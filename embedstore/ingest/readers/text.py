"""Plain text: a file's lines or paragraphs, or whole files."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.ingest.readers.records import Source, Texts
from embedstore.ingest.rows import BATCH_BYTES, MAX_DOCUMENT_BYTES, Split
from embedstore.numeric import arrays
from embedstore.text.decoding import runs


def numbered_lines(
    blocks: Iterable[str], name: str
) -> Iterator[tuple[NDArray[np.int64], pa.Array]]:
    first = 1
    for run in runs(blocks, name, BATCH_BYTES, MAX_DOCUMENT_BYTES):
        lines = pc.split_pattern(arrays.packed_strings(np.array([0, len(run)]), run), "\n").values
        lines = lines[:-1] if run.endswith(b"\n") else lines
        yield np.arange(first, first + len(lines)), lines
        first += len(lines)


def read_pieces(blocks: Iterable[str], source: Source, split: Split) -> Iterator[Texts]:
    """Each piece of a text as a document of its own."""
    if split == "line":
        parts = numbered_lines(blocks, source.name)
    elif split == "paragraph":
        parts = _paragraphs(blocks, source.name)
    else:
        parts = iter([(np.ones(1, np.int64), arrays.strings([whole_text(blocks, source.name)]))])
    for rows, pieces in parts:
        table = Texts.table_of(rows, source.stored, pieces)
        yield Texts(source, table, source.identity, split, already_split=True)


def whole_text(blocks: Iterable[str], name: str) -> str:
    return b"".join(runs(blocks, name, 0, MAX_DOCUMENT_BYTES, end=b"")).decode()


def _paragraphs(blocks: Iterable[str], name: str) -> Iterator[tuple[NDArray[np.int64], pa.Array]]:
    line = 1
    for run in runs(blocks, name, BATCH_BYTES, MAX_DOCUMENT_BYTES, end=b"\n\n"):
        rows, paragraphs = [], []
        for piece in re.split(r"(\n\s*\n)", run.decode()):
            if piece.strip():
                rows.append(line)
                paragraphs.append(piece.strip("\n"))
            line += piece.count("\n")
        yield np.array(rows, np.int64), arrays.strings(paragraphs)

"""Plain text: a file's lines or paragraphs, or all of it."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from embedstore.errors import InputError
from embedstore.ingest.input import BATCH_BYTES, MAX_DOCUMENT_BYTES, Documents, Note, Source
from embedstore.numeric import arrays
from embedstore.settings import AddOptions
from embedstore.text import pieces
from embedstore.text.decoding import runs

Numbered = Iterator[tuple[NDArray[np.int64], pa.Array]]
"""Texts, each with the line that it starts on."""


def read_text(
    blocks: Iterable[str], source: Source, options: AddOptions
) -> Iterator[Documents | Note]:
    split = options.split or "line"
    if split == "line":
        parts = numbered_lines(blocks, source.name)
    elif split == "paragraph":
        parts = _paragraphs(blocks, source.name)
    else:
        parts = iter([(np.ones(1, np.int64), arrays.strings([whole_text(blocks, source.name)]))])
    for rows, texts in parts:
        if options.is_for_items and pc.match_substring(texts, ",").true_count > len(texts) / 2:
            advice = "If commas separate its items, give --format baskets."
            if options.format is None:
                raise InputError(f"{source.name} has commas. {advice} For spaces, --format text.")
            yield Note(f"{source.name} is cut at spaces. {advice}")
        yield Documents.of(source, rows, texts, split)


def numbered_lines(blocks: Iterable[str], name: str) -> Numbered:
    first = 1
    for run in runs(blocks, name, BATCH_BYTES, MAX_DOCUMENT_BYTES):
        lines = pc.split_pattern(_as_column(run), "\n").values
        lines = lines[:-1] if run.endswith(b"\n") else lines
        yield np.arange(first, first + len(lines)), lines
        first += len(lines)


def whole_text(blocks: Iterable[str], name: str) -> str:
    return b"".join(runs(blocks, name, 0, MAX_DOCUMENT_BYTES, end=b"")).decode()


def _paragraphs(blocks: Iterable[str], name: str) -> Numbered:
    first = 1
    for run in runs(blocks, name, BATCH_BYTES, MAX_DOCUMENT_BYTES, end=b"\n\n"):
        found = pieces.split(_as_column(run), "paragraph")
        yield first + found.lines, found.texts
        first += run.count(b"\n")


def _as_column(run: bytes) -> pa.Array:
    return arrays.packed_strings(np.array([0, len(run)]), run)

"""JSON: one object per line, or an array of them."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore import arrays
from embedstore.database.statements import statement
from embedstore.errors import InputError
from embedstore.ingest.readers.records import Objects, Source
from embedstore.ingest.readers.text import numbered_lines
from embedstore.ingest.rows import BATCH_BYTES, MAX_DOCUMENT_BYTES
from embedstore.tokenizer.tokenizer import select

_BETWEEN_VALUES = re.compile(r"[\s,]*")


def read_json(blocks: Iterable[str], source: Source) -> Iterator[Objects]:
    blocks = iter(blocks)
    start = ""
    while not start.strip() and (block := next(blocks, None)) is not None:
        start += block
    blocks = chain([start], blocks)
    if re.match(r"\s*(\[|\{[ \t]*\n)", start):  # an array, or objects that span lines
        parts = _values(blocks, source.name)
    else:
        parts = numbered_lines(blocks, source.name)
    for rows, lines in parts:
        if (records := objects(source, rows, lines)).names:
            yield records


def objects(source: Source, rows: NDArray[Any], lines: pa.Array) -> Objects:
    """Check lines of JSON, and find their keys."""
    table = arrays.table(row=rows, line=lines)
    shapes = select(statement("read/json_shapes"), table).to_pylist()
    if any(shape["keys"] is None for shape in shapes):
        mended = [_mended(line, source, row) for row, line in zip(rows, lines, strict=True)]
        table = select(
            "SELECT row, nullif(line, '') AS line FROM batch",
            table.set_column(1, "line", arrays.strings(mended)),
        )
        shapes = select(statement("read/json_shapes"), table).to_pylist()
    values: dict[str, Any] = {}
    for shape in shapes:
        for key, value in json.loads(table["line"][shape["first"]].as_py()).items():
            if values.get(key) is None:
                values[key] = value
    return Objects(source, table, list(values), values)


def as_json(value: object) -> str:
    """What JSON has no type for, such as a date, becomes text."""
    try:
        return json.dumps(
            value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
        )
    except ValueError:  # NaN, which stands for a missing value
        return as_json(json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None))


def _plain(value: Any) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return None if str(value) in ("<NA>", "NaT") else str(value)


def _mended(scalar: pa.Scalar, source: Source, row: int) -> str:
    """Python reads more than DuckDB does, such as half an emoji, and explains what it cannot."""
    line = scalar.as_py().strip("\ufeff \t")
    if not line:
        return ""
    try:
        value = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too deeply nested")
        raise InputError(f"{source.name}, line {row}: this is not valid JSON ({cause}).") from error
    if not isinstance(value, dict | str):
        raise InputError(f"{source.name}, line {row}: expected a JSON object, not {line[:40]}.")
    return as_json({"text": value} if isinstance(value, str) else value)


def _values(blocks: Iterator[str], name: str) -> Iterator[tuple[NDArray[Any], pa.Array]]:
    """The text of each value in an array or a sequence, with the line it starts on."""
    decoder = json.JSONDecoder(strict=False)
    text, line, in_array, finished = "", 1, None, False
    while not finished:
        held, size = [text], 0
        while size <= max(BATCH_BYTES, len(text)) and not finished:
            held.append(next(blocks, "\0"))
            size, finished = size + len(held[-1]), held[-1] == "\0"
        text, at = "".join(held[:-1] if finished else held), 0
        rows, values = [], []
        while (start := _BETWEEN_VALUES.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", at, start)
            at = start
            if text[at] == ("]" if in_array else "["):
                if in_array is False:
                    raise InputError(
                        f"{name}, line {line}: expected a JSON object, not another array. A list "
                        'of tokens goes in one: {"items": [...]}.'
                    )
                at, in_array = at + 1, not in_array
                continue
            try:
                _, at = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                if not finished and len(text) - start < MAX_DOCUMENT_BYTES:
                    break  # the rest of it is in the blocks to come
                line += text.count("\n", start, getattr(error, "pos", start))
                cause = getattr(error, "msg", "too deeply nested")
                raise InputError(
                    f"{name}, line {line}: this is not valid JSON ({cause})."
                ) from error
            rows.append(line)
            values.append(text[start:at])
            line += values[-1].count("\n")
        text = text[at:]
        if rows:
            yield np.array(rows), arrays.strings(values)
    if in_array:
        raise InputError(f"{name} is cut short: its array has no closing bracket.")

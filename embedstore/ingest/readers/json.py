"""JSON: one object per line, or an array of them."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from embedstore.errors import InputError
from embedstore.ingest.input import (
    BATCH_BYTES,
    MAX_DOCUMENT_BYTES,
    Source,
)
from embedstore.ingest.readers.json_scan import scan
from embedstore.ingest.readers.records import Objects
from embedstore.ingest.readers.text import numbered_lines
from embedstore.numeric import arrays
from embedstore.storage.scratch import select
from embedstore.storage.statements import statement

MAX_DEPTH = 100
"""Levels of objects and arrays, the document's own included. Whatever reads metadata recurses."""

_TOO_DEEP = f"nested past the limit of {MAX_DEPTH} levels"
_SPANS_LINES = re.compile(r"\s*(\[|\{(.*([\[{]|[^}\s] *,))?[ \t]*\n)")
"""An array, or an object that its first line leaves open."""
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_STRING_OR_LAX = re.compile(
    r'(?P<string>"(?:[^"\\]++|\\.)*+"?)|(?P<comma>,(?=\s*+[]}]))|-?\b(?i:nan|infinity|inf)\b'
)


def read_json(blocks: Iterable[str], source: Source) -> Iterator[Objects]:
    blocks = iter(blocks)
    start = ""
    while not start.strip() and (block := next(blocks, None)) is not None:
        start += block
    blocks = chain([start], blocks)
    if _SPANS_LINES.match(start):
        parts = _values(blocks, source.name)
    else:
        parts = numbered_lines(blocks, source.name)
    for rows, lines in parts:
        if (records := objects(source, rows, lines)).names:
            yield records


def objects(source: Source, rows: NDArray[Any], lines: pa.Array) -> Objects:
    """Check lines of JSON, and find their keys."""
    depths, lax = scan(lines)
    too_deep = rows[depths > MAX_DEPTH]
    if len(too_deep):
        raise InputError(f"{source.name}, line {too_deep[0]}: this is {_TOO_DEEP}.")
    table = _mended_table(source, rows, lines, lax)
    shapes = select(statement("ingest/readers/json_shapes"), table).to_pylist()
    if any(shape["keys"] is None for shape in shapes):
        table = _mended_table(source, rows, lines, np.ones_like(lax))
        shapes = select(statement("ingest/readers/json_shapes"), table).to_pylist()
    values: dict[str, Any] = {}
    for shape in shapes:
        for key, value in json.loads(table["line"][shape["first"]].as_py()).items():
            if values.get(key) is None:
                values[key] = value
    return Objects(source, table, list(values), values)


def as_json(value: object) -> str:
    """What JSON has no type for, such as a date, becomes text. NaN and infinity become null."""
    try:
        text = _dumped(value)
    except RecursionError:
        raise InputError(f"A dict is {_TOO_DEEP}.") from None
    except (TypeError, ValueError) as error:  # it contains itself, say, or a key is a tuple
        raise InputError(f"A dict cannot be stored as JSON: {error}.") from error
    if text.count("{") + text.count("[") > MAX_DEPTH:  # far cheaper than a scan
        depths, _ = scan(arrays.strings([text]))
        if depths[0] > MAX_DEPTH:
            raise InputError(f"A dict is {_TOO_DEEP}.")
    return text


def _dumped(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain)
    return _strict(text) if "NaN" in text or "Infinity" in text else text


def _strict(text: str) -> str:
    """Without trailing commas, and with null for NaN and infinity."""

    def replacement(match: re.Match[str]) -> str:
        if match["string"]:
            return match["string"]
        return "" if match["comma"] else "null"

    return _STRING_OR_LAX.sub(replacement, text)


def _plain(value: Any) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return None if str(value) in ("<NA>", "NaT") else str(value)


def _mended_table(
    source: Source, rows: NDArray[Any], lines: pa.Array, chosen: NDArray[np.bool_]
) -> pa.Table:
    """`row` and `line`, with the chosen lines rewritten as strict JSON, or as null if blank."""
    if not chosen.any():
        return arrays.table(row=rows, line=lines)
    mended = arrays.strings(
        _mended(line, source, row) if mend else line
        for row, line, mend in zip(rows, lines.to_pylist(), chosen, strict=True)
    )
    table = arrays.table(row=rows, line=mended)
    return select("SELECT row, nullif(line, '') AS line FROM batch", table)


def _mended(line: str, source: Source, row: int) -> str:
    """Python reads more than DuckDB does, such as half an emoji, and explains what it cannot."""
    line = line.strip("\ufeff \t")
    if not line:
        return ""
    try:
        value = json.loads(_strict(line), strict=False)
    except ValueError as error:
        raise _invalid(source.name, row, error) from error
    if not isinstance(value, dict | str):
        raise InputError(f"{source.name}, line {row}: expected a JSON object, not {line[:40]}.")
    return as_json({"text": value} if isinstance(value, str) else value)


def _invalid(name: str, line: int, error: ValueError) -> InputError:
    cause = error.msg if isinstance(error, json.JSONDecodeError) else "a number is too long"
    return InputError(
        f"{name}, line {line}: this is not valid JSON ({cause}). "
        "If it is plain text, give --format text."
    )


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
            except RecursionError:
                raise InputError(f"{name}, line {line}: this is {_TOO_DEEP}.") from None
            except ValueError as error:
                if not finished and len(text) - start < MAX_DOCUMENT_BYTES:
                    break  # the rest of it is in the blocks to come
                line += text.count("\n", start, getattr(error, "pos", start))
                raise _invalid(name, line, error) from error
            rows.append(line)
            values.append(text[start:at])
            line += values[-1].count("\n")
        text = text[at:]
        if rows:
            yield np.array(rows), arrays.strings(values)
    if in_array:
        raise InputError(f"{name} is cut short: its array has no closing bracket.")

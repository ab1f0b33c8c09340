"""Results as a table, JSON or CSV. Whatever users' text holds, it stays text."""

import csv
import io
import json
import math
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from numbers import Number
from shutil import get_terminal_size
from typing import Any, Self

from embedstore.errors import UsageError
from embedstore.table import Tabular, distinct

_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_LONGEST_CELL = 200


@dataclass(frozen=True)
class Output:
    form: str = "table"

    @classmethod
    def chosen(cls, as_json: bool, as_csv: bool) -> Self:
        if as_json and as_csv:
            raise UsageError("Choose either --json or --csv.")
        return cls("json" if as_json else "csv" if as_csv else "table")

    @property
    def for_people(self) -> bool:
        return self.form == "table"

    def rows(self, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        if not self.for_people and isinstance(sys.stdout, io.TextIOWrapper):
            # Programs get the same bytes on every system, whatever its code page and line ending.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        if self.form == "json":
            keys = distinct(columns)
            objects = (_json(dict(zip(keys, row, strict=True))) for row in rows)
            print("[" + ",\n ".join(objects) + "]")
        elif self.form == "csv":
            writer = csv.writer(sys.stdout)
            writer.writerows([_spreadsheet_cell(cell) for cell in row] for row in (columns, *rows))
        else:
            _table(columns, list(rows))

    def table(self, result: Tabular) -> None:
        table = result.table()
        self.rows(table.columns, table.values())

    def report(self, values: Mapping[str, Any], sentence: str) -> None:
        """The outcome of a change: a sentence, or one row."""
        if self.for_people:
            say(sentence)
        else:
            self.rows(list(values), [list(values.values())])


def say(text: str = "", indent: int = 0) -> None:
    if indent:
        margin = " " * indent
        text = textwrap.fill(
            text,
            min(get_terminal_size().columns, 110),
            initial_indent=margin,
            subsequent_indent=margin + "  ",
        )
    print(harmless(text))


def notice(text: str) -> None:
    sys.stdout.flush()
    print(harmless(text), file=sys.stderr, flush=True)


def harmless(text: str) -> str:
    """Spell out the characters that a terminal would act on, as JSON does."""
    return re.sub(f"[{_CONTROLS}]", lambda match: f"\\u{ord(match[0]):04x}", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _json(value: Any) -> str:
    return harmless(json.dumps(_plain(value), ensure_ascii=False))


def _plain(value: Any) -> Any:
    """A copy in JSON's own types. It does not recurse, as metadata can be nested very deep."""
    root = [value]
    pending: list[tuple[Any, Any]] = [(root, 0)]
    while pending:
        parent, place = pending.pop()
        parent[place] = copy = _plain_shallow(parent[place])
        if isinstance(copy, dict):
            pending += [(copy, key) for key in copy]
        elif isinstance(copy, list):
            pending += [(copy, at) for at in range(len(copy))]
    return root[0]


def _plain_shallow(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): each for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Number):
        return float(value) if math.isfinite(value) else None  # type: ignore[arg-type]
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return str(value)


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, list | tuple | dict) or is_dataclass(value):
        return _json(value)
    if not isinstance(value, str):
        return value
    value = harmless(value) if sys.stdout.isatty() else value
    return f"'{value}" if _FORMULA.match(value) else value


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.2e}"
    if isinstance(value, list | tuple):
        value = ", ".join(map(_cell, value[:_LONGEST_CELL]))
    text = "NULL" if value is None else re.sub("[\n\t\r]+", " ", str(value))
    return harmless(text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _table(columns: Sequence[str], rows: list[Sequence[Any]]) -> None:
    """Plain aligned columns. Unlike rich's tables they survive a pipe, and load at once."""
    padded = []
    for values in zip(columns, *rows, strict=True):
        cells = [_cell(value) for value in values]
        width, numeric = max(map(_width, cells)), any(isinstance(value, Number) for value in values)
        gaps = (" " * (width - _width(cell)) for cell in cells)
        padded.append(
            [gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)]
        )
    for line in zip(*padded, strict=True):
        print("  ".join(line).rstrip())

"""Results that are tables."""

import html
import json
from collections import namedtuple
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import lru_cache
from typing import Any, Self, SupportsIndex, overload
from uuid import UUID

from embedstore.errors import require

_ROWS_SHOWN = 50
_CHARACTERS_SHOWN = 200


class Tabular:
    """A result that can be seen as one table."""

    def table(self) -> Table[Any]:
        raise NotImplementedError

    def to_arrow(self) -> Any:
        """A pyarrow table. A dict, such as a hit's metadata, becomes JSON text."""
        import pyarrow as pa

        table = self.table()
        rows = table.values()
        arrays = [_arrow_column([row[at] for row in rows]) for at in range(len(table.columns))]
        return pa.Table.from_arrays(arrays, names=distinct(table.columns))

    def to_pandas(self) -> Any:
        require("pandas", packages="pandas", purpose="to_pandas")
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        return require("polars", packages="polars", purpose="to_polars").from_arrow(self.to_arrow())

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Iterable[Any]) -> str:
            return f"<tr>{''.join(f'<{tag}>{_shown(cell)}</{tag}>' for cell in cells)}</tr>"

        table = self.table()
        body = "".join(line("td", row) for row in table[:_ROWS_SHOWN].values())
        rest = f"<p>{_ROWS_SHOWN} of {len(table):,} rows</p>" if len(table) > _ROWS_SHOWN else ""
        return (
            f"<table><thead>{line('th', table.columns)}</thead><tbody>{body}</tbody></table>{rest}"
        )


class Table[Row](Tabular, list[Row]):
    """A list of rows, with the names of its `columns`. Each row has them as attributes."""

    def __init__(self, columns: Sequence[str], rows: Iterable[Row]) -> None:
        super().__init__(rows)
        self.columns = tuple(columns)

    @classmethod
    def of(cls, kind: type[Row], rows: Iterable[Row]) -> Self:
        """From instances of a dataclass or of a named tuple."""
        names = [each.name for each in fields(kind)] if is_dataclass(kind) else kind._fields  # type: ignore[attr-defined]
        return cls(names, rows)

    @staticmethod
    def from_tuples(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table[Any]:
        return Table(columns, map(_row_type(tuple(columns))._make, rows))

    def table(self) -> Self:
        return self

    def values(self) -> list[tuple[Any, ...]]:
        """Each row's values, in the order of the columns."""
        return [
            row if isinstance(row, tuple) else tuple(getattr(row, name) for name in self.columns)
            for row in self
        ]

    @overload
    def __getitem__(self, index: SupportsIndex) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Table[Row]: ...
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Table(self.columns, found) if isinstance(index, slice) else found


def distinct(columns: Sequence[str]) -> list[str]:
    """SQL may give two columns one name. The later gets its place added."""
    names: list[str] = []
    for at, name in enumerate(columns):
        names.append(f"{name}_{at}" if name in names else name)
    return names


@lru_cache(maxsize=64)
def _row_type(columns: tuple[str, ...]) -> Any:
    """A named tuple that data frames take their columns from, even those such as count(*)."""
    members = {
        "_fields": tuple(distinct(columns)),
        "__slots__": (),
        "__repr__": tuple.__repr__,
        "__reduce__": lambda row: (tuple, (tuple(row),)),
    }
    return type("Row", (namedtuple("Row", columns, rename=True),), members)


def _arrow_column(cells: list[Any]) -> Any:
    """Values that share no Arrow type, such as a union's or 128-bit integers, become text."""
    import pyarrow as pa

    values = [_text(cell) if isinstance(cell, dict) else _plain(cell) for cell in cells]
    for kind in (None, pa.uint64()):  # the type of SQL's hash() is never inferred
        with suppress(pa.ArrowException, OverflowError, TypeError):
            return pa.array(values, kind)
    return pa.array([None if cell is None else _text(cell) for cell in cells])


def _plain(cell: Any) -> Any:
    if is_dataclass(cell):
        cell = vars(cell)
    if isinstance(cell, dict):
        return {str(key): _plain(each) for key, each in cell.items()}
    if isinstance(cell, list | tuple):
        return [_plain(each) for each in cell]
    return str(cell) if isinstance(cell, UUID) else cell


def _text(cell: Any) -> str:
    if isinstance(cell := _plain(cell), dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def _shown(cell: Any) -> str:
    text = f"{cell:.6g}" if isinstance(cell, float) else _text(cell)
    if len(text) > _CHARACTERS_SHOWN:
        text = text[:_CHARACTERS_SHOWN] + "…"
    return html.escape(text)

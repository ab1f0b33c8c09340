"""Cut one column of labels into parts: its values, ranges of numbers, or periods of time."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from embedstore.errors import UsageError
from embedstore.storage.connection import Connection

Step = int | float | str | None

MOST_VALUES = 50
"""With more, numbers and dates go in steps, and of other values only the largest are kept."""
_AIM = 12
_NUMBERS = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL\(.*")
_DATES = re.compile(r"DATE|TIMESTAMP.*")
_IN_STEPS = re.compile(r".*//\s*(\d+)\s*\)?\s*\*\s*\1[\s)]*", re.DOTALL)
_PERIOD = re.compile(r"(1[4-9]|20)\d\d(s|[-/ ]?Q\d|[-/]W?\d\d?([-/]\d\d?)?|[-–]\d{4})?")
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


@dataclass(frozen=True)
class Parts:
    table: str
    """SQL for rows of `key` and `part`, which counts from 0."""
    key: str
    """SQL for a document's key."""
    labels: list[str]
    positions: list[float]
    """Where each lies, if they are on a scale, and else its number."""
    is_ordered: bool
    is_cut_short: bool


def is_scale(connection: Connection, table: str, column: str) -> bool:
    kind = _type(connection, table, column)
    return bool(_NUMBERS.fullmatch(kind) or _DATES.fullmatch(kind))


def cut(connection: Connection, table: str, column: str, expression: str, step: Step) -> Parts:
    """`expression` is the user's SQL that gave the column."""
    kind, key, name = _type(connection, table, column), column, None
    is_ordered = is_scale(connection, table, column)
    if is_ordered and (step is not None or _has_many(connection, table, column)):
        in_steps = _periods if _DATES.fullmatch(kind) else _ranges
        key, name = in_steps(connection, table, column, step)
    elif "INT" in kind and is_ordered and (stepped := _IN_STEPS.fullmatch(expression)):
        name = lambda start: _range(start, int(stepped[1]), True)  # noqa: E731
    limit = "" if is_ordered else f"LIMIT {MOST_VALUES}"
    parts = connection.temporary("analysis/parts", table=table, key=key, limit=limit)
    position = "key" if is_ordered else "part"
    if key == column and _DATES.fullmatch(kind):
        position = "epoch(key)"
    rows = connection.execute(
        f"SELECT shown, {position}::DOUBLE, every FROM {parts} ORDER BY part"
    ).fetchall()
    labels = [row[0] if name is None else name(int(row[0])) for row in rows]
    is_ordered |= all(map(_PERIOD.fullmatch, labels))  # such as strftime gives
    is_cut_short = any(row[2] > len(rows) for row in rows)
    return Parts(parts, key, labels, [row[1] for row in rows], is_ordered, is_cut_short)


def _type(connection: Connection, table: str, column: str) -> str:
    return str(connection.execute(f"DESCRIBE SELECT {column} FROM {table}").fetchall()[0][1])


def _has_many(connection: Connection, table: str, column: str) -> bool:
    return bool(connection.value(f"SELECT count(DISTINCT {column}) > {MOST_VALUES} FROM {table}"))


def _ranges(
    connection: Connection, table: str, column: str, step: Step
) -> tuple[str, Callable[[int], str]]:
    value = f"(CASE WHEN isfinite({column}::DOUBLE) THEN {column}::DOUBLE END)"
    query = f"SELECT max({value}) - min({value}), bool_and({value} % 1 = 0) FROM {table}"
    [(span, are_whole)] = connection.execute(query).fetchall()
    size = _round_step((span or 1) / _AIM) if step is None else _number(step, "a number")
    # A tenth is not exact, and 0.3 must not fall in the range below it.
    key = f"floor({value} / {size!r} + 1e-9)::HUGEINT"
    return key, lambda index: _range(index * size, size, bool(are_whole))


def _periods(
    connection: Connection, table: str, column: str, step: Step
) -> tuple[str, Callable[[int], str]]:
    month = f"(year({column}) * 12 + month({column}) - 1)"
    day = f"({column}::DATE - DATE '1970-01-01')"
    if step in (None, "auto") and connection.value(
        f"SELECT max({day}) - min({day}) < {MOST_VALUES} FROM {table}"
    ):
        step = "day"
    if step == "day":
        return day, lambda index: str(np.datetime64(index, "D"))
    if step in (None, "auto"):
        span = connection.value(f"SELECT max({month}) - min({month}) FROM {table}") or 0
        fitting = (size for size in _MONTHS.values() if span / size < 2 * _AIM)
        months = next(fitting, 12 * round(_round_step(span / 12 / _AIM)))
    else:
        wanted = "year, quarter, month, day or a whole number of years"
        months = _MONTHS.get(str(step)) or int(12 * _number(step, wanted))
        if months not in _MONTHS.values() and (months % 12 or not months):
            raise UsageError(f"The step must be {wanted}, not {step!r:.40}.")

    def name(index: int) -> str:
        year, month = divmod(index * months, 12)
        short = {1: f"{year}-{month + 1:02}", 3: f"{year}-Q{month // 3 + 1}"}
        return short.get(months) or _range(year, months // 12, True)

    return f"({month} // {months})", name


def _range(start: float, size: float, are_whole: bool) -> str:
    if are_whole and size % 1 == 0:
        first, last = int(start), int(start + size) - 1
        return str(first) if first == last else f"{first}{' to ' if first < 0 else '–'}{last}"
    return f"{start:.12g}{' to ' if start < 0 else '–'}{start + size:.12g}"


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(least, 1e-12)))
    return next(power * each for each in (1, 2, 5, 10) if power * each >= least)


def _number(step: Any, wanted: str) -> float:
    try:
        if 1e-12 <= (size := float(step)) <= 1e18:
            return size
    except TypeError, ValueError:
        pass
    raise UsageError(f"The step must be {wanted} above 0, not {step!r:.40}.")

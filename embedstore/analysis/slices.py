"""Cut a corpus into slices by its metadata. This reads no text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from embedstore.analysis.periods import MOST_VALUES, Step, cut, is_scale
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.storage import documents, metadata
from embedstore.storage.conditions import Condition
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.table import Table

By = str | Sequence[str]
Integers = NDArray[np.signedinteger[Any]]

_BYTES_PER_DOCUMENT = 120
_MOST_SLICES = 600


@dataclass(frozen=True)
class Slice:
    label: str
    records: int
    documents: int
    tokens: int


@dataclass(frozen=True)
class Layout:
    """How slices lie to each other. Under two `by`, the slices of a group share one's value."""

    title: str
    """What they are cut by, in words."""
    along: str
    """The same for the `steps` alone."""
    is_ordered: bool
    steps: list[str]
    """The labels along the ordered `by`, or else the first."""
    positions: list[float]
    """Where the steps lie, so that a gap in time can be seen."""
    places: list[tuple[int, str]]
    """Each slice's step and group."""


class BySlice[Row](Table[Row]):
    """A row for each slice, with their `layout`."""

    layout: Layout

    @classmethod
    def laid_out(cls, kind: type[Row], rows: Iterable[Row], layout: Layout) -> Self:
        table = cls.of(kind, rows)
        table.layout = layout
        return table


@dataclass(frozen=True)
class Slicing:
    """The arrays are by documents' numbers. A record is known by that of one of its documents."""

    slices: list[Slice]
    layout: Layout
    slice_of: Integers
    """-1 for a document that is in none."""
    record_of: Integers
    stratum_of: NDArray[Any]
    record_tokens: NDArray[Any]

    def slices_of(self, numbers: NDArray[Any]) -> Integers:
        return np.asarray(self.slice_of[np.minimum(numbers, len(self.slice_of) - 1)])

    def sums(self, numbers: NDArray[Any], values: NDArray[Any] | None = None) -> NDArray[Any]:
        """For each slice, the sum of its documents' values, or their number."""
        return np.bincount(self.slices_of(numbers) + 1, values, len(self.slices) + 1)[1:]


def read_slicing(
    connection: Connection,
    database: Database,
    by: By,
    step: Step,
    where: str | None,
    within: str | None = None,
) -> Slicing:
    """Documents for which a `by` is NULL are in no slice."""
    expressions = [by] if isinstance(by, str) else list(by)
    if not 1 <= len(expressions) <= 2:
        raise UsageError("Give one --by, or two to cross them.")
    if within == "":
        raise UsageError("--within is empty. Give a metadata key, or SQL over them.")
    size = documents.extent(connection)[1] * _BYTES_PER_DOCUMENT
    database.resources.require(size, "Slicing the documents")
    table = Condition(connection, where, within or "NULL", *expressions).labelled()
    columns = [f"label{at + 1}" for at in range(len(expressions))]
    scales = [column for column in columns if is_scale(connection, table, column)]
    if step is not None and not scales:
        raise UsageError(f"--step is for numbers and dates, and {expressions[0]} holds neither.")
    cuts = [
        cut(connection, table, column, expression, step if column in scales[:1] else None)
        for column, expression in zip(columns, expressions, strict=True)
    ]
    for parts, expression in zip(cuts, expressions, strict=True):
        if parts.is_cut_short:
            database.progress.notice(
                f"{expression} has many values. These are the {MOST_VALUES} largest."
            )
    names = [_in_words(connection, each) for each in expressions]
    if len(cuts) == 2 and cuts[1].is_ordered and not cuts[0].is_ordered:
        cuts, names = cuts[::-1], names[::-1]
    steps, groups = cuts[0].labels, cuts[1].labels if len(cuts) == 2 else [""]
    joins = "".join(
        f" JOIN {parts.table} AS p{at} ON p{at}.key = {parts.key}" for at, parts in enumerate(cuts)
    )
    cell = f"(p0.part + p1.part * {len(steps)})" if len(cuts) == 2 else "p0.part"
    piece = f"CASE WHEN record IS NULL THEN 0 ELSE hash(record, label0, {cell}) END::UBIGINT"
    stratum = "hash(label0)" if within else "0::UTINYINT"
    rows = connection.arrow(
        f"SELECT number, tokens::INT, {stratum}, {piece}, {cell}::INT FROM {table} {joins}"
    )
    numbers, tokens, strata, pieces, cells = map(arrays.to_numpy, rows.columns)
    filled = np.flatnonzero(np.bincount(cells))
    if not len(filled):
        raise UsageError(
            f"No document has a value for {' and '.join(names)}, so there is no slice."
        )
    if len(filled) > _MOST_SLICES:
        raise UsageError(
            f"There are {len(filled):,} slices, over {_MOST_SLICES}. Choose a larger --step."
        )
    places = [(cell % len(steps), groups[cell // len(steps)]) for cell in filled.tolist()]
    labels = [f"{group}, {steps[at]}" if len(cuts) == 2 else steps[at] for at, group in places]
    layout = Layout(
        " and ".join(names), names[0], cuts[0].is_ordered, steps, cuts[0].positions, places
    )
    slice_of = np.searchsorted(filled, np.arange(filled[-1] + 1)).astype(np.int32)[cells]
    return _slicing(labels, layout, numbers, tokens, strata, _records(numbers, pieces), slice_of)


def _records(numbers: NDArray[Any], pieces: NDArray[np.uint64]) -> Integers:
    """`pieces` has the same hash for the documents of a record, and 0 for whole records."""
    records, split = numbers.copy(), np.flatnonzero(pieces)
    distinct, which = np.unique(pieces[split], return_inverse=True)
    firsts = np.full(len(distinct), np.iinfo(np.int32).max, np.int32)
    np.minimum.at(firsts, which, records[split])
    records[split] = firsts[which]
    return records


def _slicing(
    labels: list[str],
    layout: Layout,
    numbers: NDArray[Any],
    tokens: NDArray[Any],
    strata: NDArray[Any],
    records: Integers,
    slice_of: Integers,
) -> Slicing:
    size = int(numbers.max()) + 2  # the last stands for all higher numbers

    def by_number(values: NDArray[Any], missing: int) -> NDArray[Any]:
        spread = np.full(size, missing, values.dtype)
        spread[numbers] = values
        return spread

    sizes = (
        np.bincount(slice_of, each).astype(int).tolist()
        for each in (records == numbers, None, tokens)
    )
    slices = [Slice(*row) for row in zip(labels, *sizes, strict=True)]
    spread = by_number(slice_of, -1), by_number(records, -1), by_number(strata, 0)
    return Slicing(slices, layout, *spread, np.bincount(records, tokens, size))


def _in_words(connection: Connection, expression: str) -> str:
    keys = metadata.keys(connection)
    words = [a or b for a, b in re.findall(r'"([^"]+)"|(\w+)\b(?!\s*\()', expression)]
    named = [keys[word.lower()].name for word in words if word.lower() in keys]
    return " and ".join(dict.fromkeys(named)).replace("_", " ") or "slice"

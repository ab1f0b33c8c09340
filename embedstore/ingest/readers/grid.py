"""Rows of cells, from a CSV file or a sheet, under a header that need not be the first row."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

import numpy as np
import pyarrow as pa

from embedstore.errors import InputError
from embedstore.ingest.input import BATCH_BYTES, Coverage, Note, Source
from embedstore.ingest.readers.columns import distinct_names, names_text
from embedstore.ingest.readers.records import Columns
from embedstore.numeric import arrays
from embedstore.settings.adding import AddOptions

Row = tuple[int, list[str]]
"""The line that a row starts on, and its cells."""

_HEAD_ROWS = 30
"""The header is among these."""


def read_grid(
    rows: Iterator[Row], source: Source, options: AddOptions
) -> Iterator[Columns | Note | Coverage]:
    head = list(islice(rows, _HEAD_ROWS))
    at = header_place([cells for _, cells in head], options)
    if at is None:
        yield Coverage(blank=(source,))
        return
    line, header = head[at]
    if any(filled(cells) for _, cells in head[:at]):
        yield Note(f"{source.name}: the header is on line {line}; what is above is left out.")
    width = named_width(header)
    if width == 1 and not names_text(header, options):
        yield Note(f'{source.name}: its first row, "{header[0][:60]}", is taken as the header.')
    places, held, size = [], [], 0
    for line, cells in chain(head[at + 1 :], rows):
        if cells == header and width > 1:
            yield Note("Repeats of the header count as empty rows.")
            cells = []
        elif len(cells) != len(header) and not fits(cells, header):
            raise InputError(
                f"{source.name}, line {line}: the row has {len(cells)} values, but the header has "
                f"{width}. Quote values that hold the delimiter or a line break, or name the right "
                "--delimiter. For a basket in each row, give --format baskets."
            )
        places.append(line)
        held.append(cells[: len(header)])
        size += sum(map(len, cells)) + 16
        if size > BATCH_BYTES:
            yield _table(source, header, places, held)
            places, held, size = [], [], 0
    yield _table(source, header, places, held)


def header_place(rows: list[list[str]], options: AddOptions) -> int | None:
    """The first row that names the text's column under sparser rows, or else is no mere title."""
    counts = [filled(cells) for cells in rows[:_HEAD_ROWS]]
    for place, count in enumerate(counts):
        is_below_titles = max(counts[:place], default=0) < count or max(counts) == 1
        if is_below_titles and names_text(rows[place], options):
            return place
    enough = 2 if sum(count > 1 for count in counts) > len(counts) / 2 else 1
    return next((place for place, count in enumerate(counts) if count >= enough), None)


def fits(cells: list[str], header: list[str]) -> bool:
    """Whether a row is blank, or has the header's columns and nothing beyond them."""
    is_whole = len(cells) >= named_width(header) and not filled(cells[len(header) :])
    return is_whole or not filled(cells)


def named_width(header: list[str]) -> int:
    return max(place for place, cell in enumerate(header, 1) if cell.strip())


def filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _table(source: Source, header: list[str], places: list[int], rows: list[list[str]]) -> Columns:
    names, columns = [], []
    for place, (name, *cells) in enumerate(
        zip_longest(distinct_names(header), *rows, fillvalue="")
    ):
        if place < named_width(header) or filled(cells):
            names.append(name)
            columns.append(arrays.strings(cells))
    return Columns.of(source, pa.Table.from_arrays(columns, names), np.array(places, np.int64))

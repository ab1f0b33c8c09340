"""CSV files, and any other rows of cells under a header that need not be the first row."""

import importlib.util
import re
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, product, zip_longest
from types import ModuleType
from typing import Any

import numpy as np
import pyarrow as pa

from embedstore.errors import InputError
from embedstore.ingest.readers.columns import PLAIN_NAMES, distinct_names, spelling
from embedstore.ingest.readers.records import Columns, Source
from embedstore.ingest.rows import BATCH_BYTES, MAX_DOCUMENT_BYTES, ReadLog, ReadOptions
from embedstore.numeric import arrays
from embedstore.text.decoding import runs

Row = tuple[int, list[str]]
"""The line that a row starts on, and its cells."""

_DELIMITERS = ",;\t|"
_HEAD_ROWS = 30
_START_BYTES = 2**18
_SAMPLE_CHARACTERS = 2**14
_DETECTING = threading.Lock()
"""clevercsv changes a limit of its own while it detects. Overlapping calls would not restore it."""


def _private_csv() -> ModuleType:
    """A second instance of Python's CSV parser, whose size limit is not the whole process's."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_DOCUMENT_BYTES)
    return module


csv = _private_csv()


def read_csv(
    blocks: Iterable[str], source: Source, options: ReadOptions, log: ReadLog, tabs: bool
) -> Iterator[Columns]:
    texts = map(bytes.decode, runs(blocks, source.name, _START_BYTES, MAX_DOCUMENT_BYTES))
    start = next(texts, "")
    delimiter, skipped = options.delimiter, 0
    if start.startswith("sep=") and start[5:6] == "\n":  # Excel's way to name the delimiter
        delimiter, start, skipped = delimiter or start[4], start[6:], 1
    delimiter = delimiter or _delimiter(start, options) or ("\t" if tabs else ",")
    quoted = options.quotes
    if quoted is None:  # many programs write tabs without ever quoting
        quoted = delimiter != "\t" or _is_well_quoted(start, delimiter)
    lines = (f"{line}\n" for text in chain([start], texts) for line in split_lines(text))
    rows = _rows(_reader(lines, delimiter, quoted), source, skipped)
    if delimiter == "\t" and quoted and options.quotes is None:
        rows = _without_swallowed_rows(rows, source)
    return read_grid(rows, source, options, log)


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this cuts at line feeds only."""
    return text.removesuffix("\n").split("\n") if text else []


def _delimiter(start: str, options: ReadOptions) -> str | None:
    """The one that sets the text's column apart in the header, or else clevercsv's choice."""
    wanted, sample = _wanted(options), start[:_SAMPLE_CHARACTERS].replace("\0", "")
    for line, mark in product(split_lines(sample)[:_HEAD_ROWS], _DELIMITERS):
        cells = [spelling(cell.strip(' "')) for cell in line.split(mark)]
        if wanted & set(cells):
            return mark if len(cells) > 1 else None
    import clevercsv

    outline = re.sub(r'"[^"]*("|$)', '"x"', sample)  # the sample may end within quotes
    with _DETECTING:
        found = clevercsv.Detector().detect(outline, _DELIMITERS) if outline.strip() else None
    return found.delimiter if found else None


def _reader(lines: Iterable[str], delimiter: str, quoted: bool) -> Any:
    return csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=delimiter != " ",
        strict=True,
    )


def _is_well_quoted(start: str, delimiter: str) -> bool:
    try:
        deque(_reader(split_lines(start), delimiter, quoted=True), maxlen=0)
    except csv.Error as error:
        return "end of data" in str(error) and len(start) >= _START_BYTES // 4
    return True


def _rows(reader: Any, source: Source, skipped: int) -> Iterator[Row]:
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source.name}, line {line}: a quote is not closed, or not doubled within a quoted "
            f"value ({error}). If the file does not quote its values, use --no-quotes."
        ) from error


def _without_swallowed_rows(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    for line, cells in rows:
        for cell in cells:
            if "\t" in cell and cell.count("\t") == cell.count("\n") * (len(cells) - 1):
                raise InputError(
                    f"{source.name}, line {line}: a quoted value holds what look like further "
                    "rows. Say which it is, with --quotes or --no-quotes."
                )
        yield line, cells


def _wanted(options: ReadOptions) -> set[str]:
    return {spelling(name) for name in options.text or PLAIN_NAMES}


def read_grid(
    rows: Iterator[Row], source: Source, options: ReadOptions, log: ReadLog
) -> Iterator[Columns]:
    head = list(islice(rows, _HEAD_ROWS))
    if not any(_filled(cells) for _, cells in head):
        return
    at = _header_place([cells for _, cells in head], options)
    if any(_filled(cells) for _, cells in head[:at]):
        log.note(f"{source.name}: the header is on line {head[at][0]}; what is above is left out.")
    header = head[at][1]
    width = max(place for place, cell in enumerate(header, 1) if cell.strip())
    if width == 1 and not options.delimiter and any(mark in header[0] for mark in _DELIMITERS[1:]):
        raise InputError(f"{source.name}: cannot tell the columns apart. Name the --delimiter.")
    if width == 1 and spelling(header[0]) not in _wanted(options):
        log.note(f'{source.name}: its first row, "{header[0][:60]}", is taken as the header.')
    names = distinct_names(header)
    places, held, size = [], [], 0
    for line, cells in chain(head[at + 1 :], rows):
        if len(cells) != len(header) or cells == header:
            cells = _fitted(cells, header, width, f"{source.name}, line {line}", log)
        places.append(line)
        held.append(cells)
        size += sum(map(len, cells)) + 16
        if size > BATCH_BYTES:
            yield _table(source, names, width, places, held)
            places, held, size = [], [], 0
    yield _table(source, names, width, places, held)


def _header_place(head: list[list[str]], options: ReadOptions) -> int:
    """The first row that names the text's column and has only sparser rows, titles, above it."""
    wanted = _wanted(options)
    counts = [_filled(cells) for cells in head]
    for place, cells in enumerate(head):
        below_titles = max(counts[:place], default=0) < counts[place] or max(counts) == 1
        if below_titles and wanted & set(map(spelling, cells)):
            return place
    enough = 2 if sum(count > 1 for count in counts) > len(head) / 2 else 1
    return next(place for place, count in enumerate(counts) if count >= enough)


def _fitted(cells: list[str], header: list[str], width: int, place: str, log: ReadLog) -> list[str]:
    if cells == header and width > 1:
        log.note("Repeats of the header count as empty rows.")
        return []
    if not _filled(cells):
        return []
    if len(cells) < width or _filled(cells[len(header) :]):
        raise InputError(
            f"{place}: the row has {len(cells)} values, but the header has {width}. Quote values "
            "that hold the delimiter or a line break, or name the right --delimiter."
        )
    return cells[: len(header)]


def _table(
    source: Source, names: list[str], width: int, places: list[int], rows: list[list[str]]
) -> Columns:
    columns = zip_longest(names, *rows, fillvalue="")
    kept = [c for place, c in enumerate(columns) if place < width or _filled(c[1:])]
    table = pa.Table.from_arrays([arrays.strings(c[1:]) for c in kept], [c[0] for c in kept])
    return Columns.of(source, table, np.array(places, np.int64))


def _filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)

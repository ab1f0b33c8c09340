"""CSV and TSV files."""

import importlib.util
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from types import ModuleType
from typing import NamedTuple

import numpy as np

from embedstore.errors import InputError
from embedstore.ingest.input import MAX_DOCUMENT_BYTES, Coverage, Documents, Note, Source
from embedstore.ingest.readers import grid
from embedstore.ingest.readers.columns import names_text, spelling
from embedstore.ingest.readers.records import Columns
from embedstore.settings.adding import AddOptions
from embedstore.text.decoding import runs
from embedstore.text.values import token_lists

_DELIMITERS = ",;\t|"
_START_BYTES = 2**18
"""The dialect is judged by this much. It is parsed once for each that there could be."""
_BASKETS_AT_ONCE = 2**15


class _Dialect(NamedTuple):
    delimiter: str
    is_quoted: bool


class _Sample(NamedTuple):
    rows: list[list[str]]
    is_broken: bool


def _private_parser() -> ModuleType:
    """A second instance of Python's CSV parser, whose size limit is not the whole process's."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_DOCUMENT_BYTES)
    return module


_parser = _private_parser()


def read_csv(
    blocks: Iterable[str], source: Source, options: AddOptions, tabs: bool
) -> Iterator[Columns | Documents | Note | Coverage]:
    texts = map(bytes.decode, runs(blocks, source.name, _START_BYTES, MAX_DOCUMENT_BYTES))
    start, first_line = next(texts, ""), 1
    delimiters = options.delimiter or ("\t" + _DELIMITERS if tabs else _DELIMITERS)
    if start.startswith("sep=") and start[5:6] == "\n":  # Excel's way to name the delimiter
        delimiters, start, first_line = options.delimiter or start[4], start[6:], 2
    dialects = [_Dialect(mark, options.quotes is not False) for mark in delimiters]
    may_be_bare = options.quotes is None and "\t" in delimiters and (tabs or "\t" in start)
    if may_be_bare and _sample(start, _Dialect("\t", True), source).is_broken:
        dialects.append(_Dialect("\t", False))  # many programs write tabs and never quote
    dialect = max(dialects, key=lambda each: _merit(start, each, source, options))
    if options.is_for_items and _lacks_header(start, dialects, source, options):
        return read_baskets(chain([start], texts), source, options)
    rows = _rows(chain([start], texts), dialect, source, first_line)
    if dialect == ("\t", True) and options.quotes is None:
        rows = _without_swallowed_rows(rows, source)
    return grid.read_grid(rows, source, options)


def read_baskets(
    blocks: Iterable[str], source: Source, options: AddOptions
) -> Iterator[Documents | Note]:
    """A basket in each row and an item in each cell, without a header."""
    texts = map(bytes.decode, runs(blocks, source.name, _START_BYTES, MAX_DOCUMENT_BYTES))
    start = next(texts, "")
    dialects = [
        _Dialect(mark, options.quotes is not False) for mark in options.delimiter or _DELIMITERS
    ]
    rows = _rows(chain([start], texts), _widest(start, dialects, source), source, 1)
    yield Note("One basket per line, with no header.")
    while batch := list(islice(rows, _BASKETS_AT_ONCE)):
        lines, baskets = zip(*batch, strict=True)
        items = token_lists([[cell.strip() for cell in basket] for basket in baskets])
        yield replace(Documents.of(source, np.array(lines), items), are_baskets=True)


def _widest(start: str, dialects: list[_Dialect], source: Source) -> _Dialect:
    return max(
        dialects, key=lambda each: sum(len(row) > 1 for row in _sample(start, each, source).rows)
    )


def _lacks_header(
    start: str, dialects: list[_Dialect], source: Source, options: AddOptions
) -> bool:
    """Whether the first row is a basket too: some of its cells come again."""
    if options.text or options.id or options.group or options.format:
        return False
    rows = [
        row
        for row in _sample(start, _widest(start, dialects, source), source).rows
        if grid.filled(row)
    ]
    if (
        not rows
        or any(names_text(row, options) for row in rows[:5])
        or "items" in map(spelling, rows[0])
    ):
        return False
    later = {cell for row in rows[1:] if row != rows[0] for cell in row if cell.strip()}
    return not later.isdisjoint(rows[0])


def _merit(start: str, dialect: _Dialect, source: Source, options: AddOptions) -> tuple[float, ...]:
    """The right dialect finds the text's column, splits the header, and fits the most rows."""
    rows, is_broken = _sample(start, dialect, source)
    at = grid.header_place(rows, options)
    if at is None:  # blank, or broken from the start: that beats taking each line as one cell
        return False, True
    header, body = rows[at], rows[at + 1 :]
    fitting = sum(grid.fits(cells, header) for cells in body) / len(body) if body else 1
    return names_text(header, options), len(header) > 1, not is_broken, fitting, len(header)


def _sample(start: str, dialect: _Dialect, source: Source) -> _Sample:
    rows, is_broken = [], False
    try:
        for _, cells in _rows([start], dialect, source, 1):
            rows.append(cells)
    except InputError as error:  # unless the start merely ends within a long quoted value
        is_broken = "end of data" not in str(error) or len(start) < _START_BYTES // 4
    return _Sample(rows, is_broken)


def _rows(
    texts: Iterable[str], dialect: _Dialect, source: Source, first_line: int
) -> Iterator[grid.Row]:
    # Unlike str.splitlines, this cuts at line feeds only.
    lines = (f"{line}\n" for text in texts if text for line in text.removesuffix("\n").split("\n"))
    reader = _parser.reader(
        lines,
        delimiter=dialect.delimiter,
        quoting=_parser.QUOTE_MINIMAL if dialect.is_quoted else _parser.QUOTE_NONE,
        skipinitialspace=dialect.delimiter != " ",
        strict=True,
    )
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except _parser.Error as error:
        raise InputError(
            f"{source.name}, line {line}: a quote is not closed, or not doubled within a quoted "
            f"value ({error}). If the file does not quote its values, use --no-quotes."
        ) from error


def _without_swallowed_rows(rows: Iterator[grid.Row], source: Source) -> Iterator[grid.Row]:
    for line, cells in rows:
        for cell in cells:
            if "\t" in cell and cell.count("\t") == cell.count("\n") * (len(cells) - 1):
                raise InputError(
                    f"{source.name}, line {line}: a quoted value holds what look like further "
                    "rows. Say which it is, with --quotes or --no-quotes."
                )
        yield line, cells

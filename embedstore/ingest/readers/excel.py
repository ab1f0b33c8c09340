"""Spreadsheets: the one sheet that holds data, with each cell as text."""

import io
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from embedstore.errors import InputError
from embedstore.ingest.input import Coverage, Note, Source
from embedstore.ingest.readers.grid import read_grid
from embedstore.ingest.readers.records import Columns
from embedstore.settings import AddOptions

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


def read_excel(
    data: bytes, source: Source, options: AddOptions
) -> Iterator[Columns | Note | Coverage]:
    from python_calamine import CalamineError

    try:
        sheet = _sheet(data, source.name, options.sheet)
        rows = ([_cell_text(cell) for cell in row] for row in (sheet.iter_rows() if sheet else ()))
        yield from read_grid(enumerate(rows, 1), source, options)
    except CalamineError as error:
        raise InputError(f"Cannot read {source.name}: {error}") from error
    except OverflowError as error:
        raise InputError(f"{source.name}: a number is too large for its time format.") from error


def _sheet(data: bytes, name: str, wanted: str | None) -> CalamineSheet | None:
    """The sheet that is wanted, or else the only visible one with cells. None if it is empty."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        if not wanted:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and sheet.visible == SheetVisibleEnum.Visible
            ]
        elif wanted in book.sheet_names:
            names = [wanted]
        else:
            raise InputError(f'{name} has no sheet "{wanted}", only {", ".join(book.sheet_names)}.')
        sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in names]
    filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) > 1:
        listed = ", ".join(sheet.name for sheet in filled)
        raise InputError(f"{name} has several sheets. Name one with --sheet: {listed}.")
    return filled[0] if filled else None


def _cell_text(cell: object) -> str:
    """Ids and digests are made of these spellings, so a change makes stored rows look new.

    An error such as #N/A arrives as an empty text.
    """
    match cell:
        case str():
            return cell.replace("\r\n", "\n")
        case bool():
            return "true" if cell else "false"
        case float():
            return _number_text(cell)
        case datetime():
            return f"{cell.date()} {_cell_text(cell.time())}"
        case date():  # a column of timestamps has these at midnight
            return f"{cell} 00:00:00"
        case time():
            return cell.isoformat("milliseconds" if cell.microsecond else "seconds")
        case timedelta():
            return _duration_text(cell)
    return str(cell)


def _number_text(number: float) -> str:
    # Excel shows 15 digits, which hides the noise in sums such as 0.1 + 0.2.
    digits = repr(number) if number.is_integer() else f"{number:.15g}"
    if number and not 1e-9 <= abs(number) < 1e100:
        return digits
    return f"{Decimal(digits):f}".removesuffix(".0")


def _duration_text(duration: timedelta) -> str:
    """As on a clock, but the hours go on past 24."""
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    sign = "-" if duration < timedelta(0) else ""
    minutes_and_seconds = _cell_text((datetime.min + rest).time()).removeprefix("00:")
    return f"{sign}{hours:02}:{minutes_and_seconds}"

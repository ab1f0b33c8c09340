"""Read a list of synonyms that the user has marked, as CSV or as a spreadsheet."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from embedstore.errors import InputError
from embedstore.ingest.input import Source
from embedstore.ingest.readers.columns import spelling
from embedstore.ingest.readers.csv import read_csv
from embedstore.ingest.readers.excel import read_excel
from embedstore.ingest.readers.formats import format_of
from embedstore.ingest.readers.records import Columns
from embedstore.settings import AddOptions, CountSettings
from embedstore.text.decoding import Decoded, open_bytes, read_block
from embedstore.text.tokenizer import Tokenizer

Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

MARK_COLUMN = "accept"
_COLUMNS = ("word", "synonym", MARK_COLUMN)
_YES, _NO = ("y", "yes", "x", "1", "true", "ok", "✓", "✔"), ("n", "no", "0", "false")
_GUARD = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")
"""What our CSV puts before a word that a spreadsheet would take for a formula."""


@dataclass(frozen=True)
class Review:
    marks: dict[frozenset[str], tuple[str, str] | None]
    """The two words in their order if the pair is accepted."""

    def has(self, a: str, b: str) -> bool:
        return frozenset((a, b)) in self.marks

    def accepted(self) -> list[tuple[str, str]]:
        return [pair for pair in self.marks.values() if pair]


def read_review(files: Files, settings: CountSettings) -> Review:
    """A later mark overrules an earlier one."""
    marks: dict[frozenset[str], tuple[str, str] | None] = {}
    for path in [files] if isinstance(files, str | os.PathLike) else files:
        rows = list(_marked_rows(Path(path).expanduser()))
        words = Tokenizer(settings).normalize([word for row in rows for word in row[:2]])
        for a, b, (_, _, mark) in zip(words[::2], words[1::2], rows, strict=True):
            if mark or frozenset((a, b)) not in marks:
                marks[frozenset((a, b))] = (a, b) if mark in _YES and a != b else None
    return Review(marks)


def _marked_rows(path: Path) -> Iterator[tuple[str, str, str]]:
    for part in _tables(path):
        places = {spelling(name): f"c{at}" for at, name in enumerate(part.names)}
        if missing := [name for name in _COLUMNS if name not in places]:
            raise InputError(
                f'{path} has no column "{missing[0]}". A review has the columns '
                f"{', '.join(_COLUMNS)}, as `synonyms --csv` writes them."
            )
        columns = [part.table[name].to_pylist() for name in ("row", *map(places.get, _COLUMNS))]
        for line, *cells in zip(*columns, strict=True):
            a, b, mark = (_GUARD.sub("", str(cell or "").strip()) for cell in cells)
            if mark and mark.lower() not in _YES + _NO:
                raise InputError(f'{path}, line {line}: mark a pair y or n, not "{mark[:40]}".')
            if a and b:
                yield a, b, mark.lower()
            elif mark:
                raise InputError(f"{path}, line {line}: the marked row lacks a word.")


def _tables(path: Path) -> list[Columns]:
    name, options = str(path), AddOptions.of(text=_COLUMNS[:1])
    source = Source(name, name, name, "fresh")
    with open_bytes(path, name) as stream:
        parts: Iterable[object]
        if format_of(path, b"") == "excel":
            parts = read_excel(read_block(stream, name, -1), source, options)
        else:
            parts = read_csv(Decoded(stream, name), source, options, tabs=False)
        return [part for part in parts if isinstance(part, Columns)]

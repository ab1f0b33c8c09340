"""Files, folders and standard input: which reader each gets."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from io import BufferedReader
from pathlib import Path, PurePath
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embedstore.errors import InputError
from embedstore.ingest.input import (
    BATCH_BYTES,
    MAX_DOCUMENT_BYTES,
    Coverage,
    Documents,
    Input,
    Note,
    NoTextLayerError,
    Source,
    UnreadableError,
    Whole,
    skipped,
)
from embedstore.ingest.readers import folders
from embedstore.ingest.readers.arrow import read_arrow
from embedstore.ingest.readers.csv import read_baskets, read_csv
from embedstore.ingest.readers.excel import read_excel
from embedstore.ingest.readers.formats import ARCHIVES, DATABASES, extension, format_of
from embedstore.ingest.readers.html import read_html
from embedstore.ingest.readers.json import as_json, read_json
from embedstore.ingest.readers.mail import MBOX_START, read_mail, read_mbox
from embedstore.ingest.readers.parquet import read_parquet
from embedstore.ingest.readers.pdf import read_pdf
from embedstore.ingest.readers.records import Records
from embedstore.ingest.readers.subtitles import read_subtitles
from embedstore.ingest.readers.text import read_text, whole_text
from embedstore.ingest.readers.word import read_word
from embedstore.numeric import arrays
from embedstore.settings.adding import AddOptions
from embedstore.text.decoding import BinaryFileError, Decoded, open_bytes, peek, read_block

Parts = Iterator[Input | Records]

_WHOLE = {
    "html": "HTML is read as the text that it shows.",
    "mail": "Mail is read without attachments, quoted replies and signatures.",
    "subtitles": "Subtitles are read as running text.",
    "pdf": "PDF files are read by their text layer.",
    "word": "Word files are read with their tables and notes.",
}
"""The formats in which a file is one document, and what the report says of them."""
_BINARY_READERS = {"mail": read_mail, "pdf": read_pdf, "word": read_word}
_TEXT_READERS: dict[str, Callable[[str, str], Whole]] = {
    "text": lambda text, name: Whole(text),
    "html": lambda text, name: read_html(text),
    "subtitles": read_subtitles,
}


def read_paths(paths: Iterable[str | os.PathLike[str]], options: AddOptions, store: Path) -> Parts:
    """`-` is standard input. A file that is named twice is read once."""
    files = _Files(options, store)
    for name in require_paths(paths):
        path = Path(name).expanduser()
        if is_pipe(name):
            yield from files.pipe(name)
        elif path.is_dir():
            yield from files.folder(path, folders.walk(path.resolve(), store, files.seen))
        else:
            yield from files.named_file(path)


def require_paths(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    names = list(dict.fromkeys(os.fspath(path) for path in paths))
    for name in names:
        if name != "-" and not Path(name).expanduser().exists():
            raise InputError(f"There is no file or folder {name}.")
    return names


def is_pipe(name: str | os.PathLike[str]) -> bool:
    path = Path(name).expanduser()
    return name == "-" or (path.exists() and not (path.is_file() or path.is_dir()))


def relative_source(path: Path, store: Path) -> str:
    """A path as the store remembers it, so that both can move together."""
    try:
        relative = os.path.relpath(path, store.parent)
    except ValueError:  # on another Windows drive
        relative = os.path.normpath(path)
    return os.fsencode(relative.replace(os.sep, "/")).decode(errors="backslashreplace")


@dataclass
class _Files:
    options: AddOptions
    store: Path
    seen: set[Path] = field(default_factory=set)
    formats: set[str] = field(default_factory=set)

    def pipe(self, name: str) -> Parts:
        source = Source.unnamed("<stdin>")
        yield Coverage(origins=(source.origin,))
        with (
            nullcontext(sys.stdin.buffer) if name == "-" else open_bytes(Path(name), name) as given
        ):
            stream = given if hasattr(given, "peek") else BufferedReader(given)  # type: ignore[type-var]
            kind = self._format(PurePath(), stream, source)
            if kind not in _WHOLE:
                yield from self._rows(stream, source, kind)
                return
            whole, found = self._whole(stream, source, kind)
        yield from found
        texts, metadata = arrays.strings([whole.text]), _metadata([whole])
        yield Documents.of(source, np.ones(1, np.int64), texts, metadata=metadata)

    def named_file(self, given: Path) -> Parts:
        path = given.resolve()
        if path in self.seen:
            return
        self.seen.add(path)
        # Opening the store here would drop this process's lock on it.
        if extension(given) in DATABASES or path == self.store:
            raise InputError(f"{given} is a database. Say what to read from it with --sql.")
        if extension(given) in ARCHIVES:
            yield from self.folder(given, folders.unpack(given, str(given)))
            return
        stored = relative_source(path, self.store)
        yield Coverage(origins=(stored,))
        source = Source(str(given), stored, stored, "content")
        with open_bytes(given, source.name) as stream:
            kind = self._format(given, stream, source)
            if kind not in _WHOLE and (kind, self.options.split) != ("text", "file"):
                yield from self._rows(stream, source, kind)
                return
            try:
                whole, found = self._whole(stream, source, kind)
            except (
                NoTextLayerError
            ) as error:  # one scan among many named files must not stop the rest
                yield from skipped(source, error)
                return
        yield from found
        yield from self._by_path(source, {stored: whole})

    def folder(self, given: Path, entries: Iterable[folders.Entry]) -> Parts:
        origin = relative_source(given.resolve(), self.store) + "/"
        yield Coverage(origins=(origin,))
        folder, root = Source(str(given), origin, origin, "path"), given.resolve()
        wholes, size = {}, 0
        for entry in entries:
            place, subfolder = folders.lasting_place(entry.place)
            stored = relative_source(root / place, self.store)
            source = Source(str(given / entry.place), stored, origin, "content", subfolder)
            if entry.is_empty_folder:
                yield Coverage(empty_folders=(stored + "/",))
                continue
            if entry.open is None:
                yield Coverage(skipped=(stored,))
                if extension(entry.place) in ARCHIVES:
                    yield Note(f"{source.name} is skipped: it is an archive. Name it to read it.")
                continue
            with entry.open(source.name) as stream:
                kind = self._format(entry.place, stream, source)
                if kind not in ("text", *_WHOLE):
                    yield from self._rows(stream, source, kind)
                    continue
                try:
                    whole, found = self._whole(stream, source, kind)
                except (UnreadableError, BinaryFileError) as error:
                    yield from skipped(source, error)
                    continue
            yield from found
            if subfolder:
                whole = replace(whole, metadata={**whole.metadata, "folder": subfolder})
            wholes[stored] = whole
            size += len(whole.text) + 100
            if size > BATCH_BYTES:
                yield from self._by_path(folder, wholes)
                wholes, size = {}, 0
        if wholes:
            yield from self._by_path(folder, wholes)

    def _format(self, path: PurePath, stream: IO[bytes], source: Source) -> str:
        start = peek(stream, source.name)
        kind = self.options.format or format_of(path, start)
        return (
            "mbox"
            if kind == "mail" and re.match(MBOX_START, start.lstrip(b"\xef\xbb\xbf\r\n"))
            else kind
        )

    def _rows(self, stream: IO[bytes], source: Source, kind: str) -> Parts:
        """A file that holds many documents."""
        options, blocks = self.options, Decoded(stream, source.name, self.options.encoding)
        yield Coverage(formats=("mail" if kind == "mbox" else kind,))
        if kind == "excel":
            yield from read_excel(read_block(stream, source.name, -1), source, options)
        elif kind == "parquet":
            yield from read_parquet(stream, source)
        elif kind == "arrow":
            yield from read_arrow(stream, source)
        elif kind == "mbox":
            yield Note(_WHOLE["mail"])
            yield from read_mbox(stream, source)
        else:
            yield from self._decoded_rows(blocks, source, kind)
            yield from _findings(blocks, source)

    def _decoded_rows(self, blocks: Decoded, source: Source, kind: str) -> Parts:
        options = self.options
        if kind in ("csv", "tsv"):
            yield from read_csv(blocks, source, options, tabs=kind == "tsv")
        elif kind == "baskets":
            yield from read_baskets(blocks, source, options)
        elif kind in ("json", "jsonl"):
            yield from read_json(blocks, source)
        elif options.text or options.id:
            raise InputError(f"{source.name} is read as text, with no columns. Give its --format.")
        else:
            yield Note(f"One document per {options.split or 'line'}.")
            yield from read_text(blocks, source, options)

    def _whole(self, stream: IO[bytes], source: Source, kind: str) -> tuple[Whole, list[Input]]:
        """A file that is one document, and what was found out about it."""
        found: list[Input] = []
        if kind in _BINARY_READERS:
            data = read_block(stream, source.name, MAX_DOCUMENT_BYTES + 1)
            if len(data) > MAX_DOCUMENT_BYTES:
                raise UnreadableError(
                    f"{source.name} is past the limit of {MAX_DOCUMENT_BYTES // 2**20} MB."
                )
            if not data.strip():
                found.append(Coverage(blank=(source,)))
            whole = _BINARY_READERS[kind](data, source.name)
        else:
            blocks = Decoded(stream, source.name, self.options.encoding)
            whole = _TEXT_READERS[kind](whole_text(blocks, source.name), source.name)
            found += _findings(blocks, source)
        if kind not in self.formats:
            self.formats.add(kind)
            found.append(Coverage(formats=(kind,)))
            if kind in _WHOLE:
                found.append(Note(_WHOLE[kind]))
        return whole, found

    def _by_path(self, source: Source, wholes: dict[str, Whole]) -> Parts:
        yield Note(f"One document per {self.options.split or 'file'}, identified by its path.")
        paths, texts = arrays.strings(wholes), arrays.strings(each.text for each in wholes.values())
        rows, metadata = pa.nulls(len(wholes), pa.int64()), _metadata(wholes.values())
        table = arrays.table(row=rows, source=paths, id=paths, text=texts, metadata=metadata)
        yield Documents(source, table, "path")


def _metadata(wholes: Iterable[Whole]) -> pa.Array:
    texts = arrays.strings(as_json(each.metadata) if each.metadata else "" for each in wholes)
    return pc.if_else(
        pc.binary_length(texts).cast(pa.bool_()), texts, pa.nulls(len(texts), texts.type)
    )


def _findings(blocks: Decoded, source: Source) -> Iterator[Note | Coverage]:
    if blocks.code_page:
        yield Note(f"Text that is not UTF-8 was read as {blocks.code_page}. See --encoding.")
    if blocks.is_blank:
        yield Coverage(blank=(source,))

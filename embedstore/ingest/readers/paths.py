"""Files, folders and standard input."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import pyarrow as pa

from embedstore.errors import InputError
from embedstore.ingest.readers.csv import read_csv
from embedstore.ingest.readers.excel import read_excel
from embedstore.ingest.readers.json import read_json
from embedstore.ingest.readers.parquet import read_parquet
from embedstore.ingest.readers.records import Records, Source, Texts
from embedstore.ingest.readers.text import read_pieces, whole_text
from embedstore.ingest.rows import BATCH_BYTES, ReadLog, ReadOptions
from embedstore.numeric import arrays
from embedstore.text.decoding import COMPRESSIONS, BinaryFileError, decoded, open_bytes, read_block

_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".csv": "csv",
}
_DATABASES = (".duckdb", ".ddb", ".db", ".wal")
_ARCHIVES = (".tar", ".tgz", ".zip")
# Skipped in a folder unread. Other binary files are known by their contents. Python's own table of
# media types would not do: it differs between versions.
_NOT_PROSE = """
    .png .jpg .jpeg .gif .bmp .ico .tif .tiff .webp .heic .avif .svg .pbm .pgm .ppm .xbm .xpm
    .mp3 .wav .aac .opus .m3u .m3u8 .mp4 .mov .avi .mpeg .mpg .webm
    .pdf .ps .eps .ai .doc .dot .ppt .pps .dvi .tar .tgz .zip .h5 .nc
    .js .mjs .sh .csh .tcl .wasm .webmanifest .xsl .rdf .wsdl .nt .nq .trig
    .bin .exe .dll .so .o .a .obj .pyc .pyo .p12 .pfx
""".split()  # noqa: SIM905


def read_paths(
    paths: Iterable[str | os.PathLike[str]], options: ReadOptions, log: ReadLog, store: Path
) -> Iterator[Records]:
    """`-` is standard input. A file that is named twice is read once."""
    reader = _Reader(options, log, store)
    names = list(dict.fromkeys(os.fspath(path) for path in paths))
    for name in names:
        if name != "-" and not Path(name).expanduser().exists():
            raise InputError(f"There is no file or folder {name}.")
    for name in names:
        path = Path(name).expanduser()
        if is_pipe(name):
            yield from reader.pipe(name)
        else:
            yield from reader.folder(path) if path.is_dir() else reader.named_file(path)


def is_pipe(name: str | os.PathLike[str]) -> bool:
    path = Path(name).expanduser()
    return name == "-" or not (path.is_file() or path.is_dir())


def relative_source(path: Path, store: Path) -> str:
    """A path as the store remembers it, so that both can move together."""
    try:
        relative = os.path.relpath(path, store.parent)
    except ValueError:  # on another Windows drive
        relative = os.path.normpath(path)
    return os.fsencode(relative.replace(os.sep, "/")).decode(errors="backslashreplace")


@dataclass
class _Reader:
    options: ReadOptions
    log: ReadLog
    store: Path
    seen: set[Path] = field(default_factory=set)

    def pipe(self, name: str) -> Iterator[Records]:
        source = Source.unnamed("<stdin>")
        self.log.origins.append(source.origin)
        if name == "-":
            yield from self._stream(sys.stdin.buffer, source, self.options.format or "text")
        else:
            with open_bytes(Path(name), name) as stream:
                yield from self._stream(stream, source, self.options.format or "text")

    def named_file(self, given: Path) -> Iterator[Records]:
        path, extension = given.resolve(), _extension(given)
        if path in self.seen:
            return
        self.seen.add(path)
        if extension in _DATABASES or self._is_store(path):
            raise InputError(f"{given} is a database. Say what to read from it with --sql.")
        if extension in _ARCHIVES:
            raise InputError(f"{given} is an archive. Unpack it, and add the folder.")
        stored = relative_source(path, self.store)
        self.log.origins.append(stored)
        source = Source(str(given), stored, stored, "content")
        kind = self.options.format or _FORMATS.get(extension, "text")
        with open_bytes(given, source.name) as stream:
            if kind == "text" and self.options.split == "file":
                yield self._whole_files(source, {stored: self._text(stream, source)})
            else:
                yield from self._stream(stream, source, kind)

    def folder(self, given: Path) -> Iterator[Records]:
        root = given.resolve()
        origin = relative_source(root, self.store) + "/"
        self.log.origins.append(origin)
        folder = Source(str(given), origin, origin, "path")
        texts, size = {}, 0
        for path in self._walk(root):
            stored = relative_source(path, self.store)
            source = Source(str(given / path.relative_to(root)), stored, origin, "content")
            kind = self.options.format or _FORMATS.get(_extension(path), "text")
            with open_bytes(path, source.name) as stream:
                if kind != "text":
                    yield from self._stream(stream, source, kind)
                    continue
                try:
                    texts[stored] = self._text(stream, source)
                    size += len(texts[stored]) + 100
                except BinaryFileError:
                    if len(self.log.skipped) < 5:
                        self.log.note(f"{source.name} is skipped: it is a binary file.")
                    self.log.skipped.append(stored)
            if size > BATCH_BYTES:
                yield self._whole_files(folder, texts)
                texts, size = {}, 0
        if texts:
            yield self._whole_files(folder, texts)

    def _walk(self, folder: Path) -> Iterator[Path]:
        """Links are skipped: they could lead out of the folder, or to a file a second time."""
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
        seen_before = len(self.seen)
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith(f".{self.store.name}.") or path in self.seen:
                continue
            is_plain = not (entry.name.startswith((".", "~$")) or entry.is_symlink())
            if is_plain and entry.is_dir():
                yield from self._walk(path)
            elif is_plain and entry.is_file() and self._may_hold_text(path):
                self.seen.add(path)
                yield path
            else:
                self.log.skipped.append(relative_source(path, self.store))
        if len(self.seen) == seen_before and not any(folder / e.name in self.seen for e in entries):
            self.log.empty_folders.append(relative_source(folder, self.store) + "/")

    def _may_hold_text(self, path: Path) -> bool:
        is_database = path.suffix in _DATABASES or self._is_store(path)
        return not is_database and _extension(path) not in _NOT_PROSE

    def _is_store(self, path: Path) -> bool:
        return path == self.store  # opening it here would drop this process's lock on it

    def _stream(self, stream: IO[bytes], source: Source, kind: str) -> Iterator[Records]:
        self.log.formats.add(kind)
        has_header = False
        for records in self._records(stream, source, kind):
            has_header = True
            yield records
        if not has_header and kind in ("csv", "tsv", "excel"):
            self.log.blank[source.stored] = source.name

    def _records(self, stream: IO[bytes], source: Source, kind: str) -> Iterator[Records]:
        options, log = self.options, self.log
        blocks = self._decoded(stream, source)
        if kind == "excel":
            return read_excel(read_block(stream, source.name, -1), source, options, log)
        if kind == "parquet":
            return read_parquet(stream, source)
        if kind in ("csv", "tsv"):
            return read_csv(blocks, source, options, log, tabs=kind == "tsv")
        if kind in ("json", "jsonl"):
            return read_json(blocks, source)
        if options.text or options.id:
            raise InputError(
                f"{source.name} is read as text and has no columns. Give its --format."
            )
        log.note(f"One document per {options.split or 'line'}.")
        return read_pieces(blocks, source, options.split or "line")

    def _text(self, stream: IO[bytes], source: Source) -> str:
        self.log.formats.add("text")
        return whole_text(self._decoded(stream, source), source.name)

    def _decoded(self, stream: IO[bytes], source: Source) -> Iterator[str]:
        def found(encoding: str) -> None:
            self.log.note(f"Text that is not UTF-8 was read as {encoding}. See --encoding.")

        is_blank = True
        for block in decoded(stream, source.name, self.options.encoding, found):
            is_blank = is_blank and not block.strip()
            yield block
        if is_blank:
            self.log.blank[source.stored] = source.name

    def _whole_files(self, source: Source, texts: dict[str, str]) -> Texts:
        split = self.options.split or "file"
        self.log.note(f"One document per {split}, identified by its path.")
        paths, nulls = arrays.strings(texts), pa.nulls(len(texts), pa.int64())
        table = Texts.table_of(nulls, "", arrays.strings(texts.values()), id=paths)
        return Texts(source, table.set_column(1, "source", paths), "path", split)


def _extension(path: Path) -> str:
    name = path.name.lower()
    root, extension = os.path.splitext(name)  # noqa: PTH122
    return os.path.splitext(root)[1] if extension in COMPRESSIONS else extension  # noqa: PTH122

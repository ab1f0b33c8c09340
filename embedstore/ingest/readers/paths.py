"""Files, folders and standard input: which reader each gets."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import pyarrow as pa

from embedstore.errors import InputError
from embedstore.ingest.input import BATCH_BYTES, Coverage, Documents, Input, Note, Source
from embedstore.ingest.readers.csv import read_csv
from embedstore.ingest.readers.excel import read_excel
from embedstore.ingest.readers.json import read_json
from embedstore.ingest.readers.parquet import read_parquet
from embedstore.ingest.readers.records import Records
from embedstore.ingest.readers.text import read_text, whole_text
from embedstore.numeric import arrays
from embedstore.settings.adding import AddOptions
from embedstore.text.decoding import COMPRESSIONS, BinaryFileError, Decoded, open_bytes, read_block

Parts = Iterator[Input | Records]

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
_BINARY_FILES_NAMED = 5


def read_paths(paths: Iterable[str | os.PathLike[str]], options: AddOptions, store: Path) -> Parts:
    """`-` is standard input. A file that is named twice is read once."""
    files = _Files(options, store)
    names = list(dict.fromkeys(os.fspath(path) for path in paths))
    for name in names:
        if name != "-" and not Path(name).expanduser().exists():
            raise InputError(f"There is no file or folder {name}.")
    for name in names:
        path = Path(name).expanduser()
        if is_pipe(name):
            yield from files.pipe(name)
        else:
            yield from files.folder(path) if path.is_dir() else files.named_file(path)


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

    def pipe(self, name: str) -> Parts:
        source, kind = Source.unnamed("<stdin>"), self.options.format or "text"
        yield Coverage(origins=(source.origin,))
        if name == "-":
            yield from self._stream(sys.stdin.buffer, source, kind)
        else:
            with open_bytes(Path(name), name) as stream:
                yield from self._stream(stream, source, kind)

    def named_file(self, given: Path) -> Parts:
        path, extension = given.resolve(), _extension(given)
        if path in self.seen:
            return
        self.seen.add(path)
        # Opening the store here would drop this process's lock on it.
        if extension in _DATABASES or path == self.store:
            raise InputError(f"{given} is a database. Say what to read from it with --sql.")
        if extension in _ARCHIVES:
            raise InputError(f"{given} is an archive. Unpack it, and add the folder.")
        stored = relative_source(path, self.store)
        yield Coverage(origins=(stored,))
        source, kind = Source(str(given), stored, stored, "content"), self._format(given)
        with open_bytes(given, source.name) as stream:
            if kind == "text" and self.options.split == "file":
                blocks = Decoded(stream, source.name, self.options.encoding)
                yield from self._whole_files(source, {stored: whole_text(blocks, source.name)})
                yield from _findings(blocks, source)
            else:
                yield from self._stream(stream, source, kind)

    def folder(self, given: Path) -> Parts:
        root = given.resolve()
        origin = relative_source(root, self.store) + "/"
        yield Coverage(origins=(origin,))
        folder = Source(str(given), origin, origin, "path")
        texts, size, binary_files = {}, 0, 0
        for path in self._walk(root):
            if isinstance(path, Coverage):
                yield path
                continue
            stored, kind = relative_source(path, self.store), self._format(path)
            source = Source(str(given / path.relative_to(root)), stored, origin, "content")
            with open_bytes(path, source.name) as stream:
                if kind != "text":
                    yield from self._stream(stream, source, kind)
                    continue
                blocks = Decoded(stream, source.name, self.options.encoding)
                try:
                    texts[stored] = whole_text(blocks, source.name)
                except BinaryFileError:
                    binary_files += 1
                    if binary_files <= _BINARY_FILES_NAMED:
                        yield Note(f"{source.name} is skipped: it is a binary file.")
                    yield Coverage(skipped=(stored,))
                    continue
            yield from _findings(blocks, source)
            size += len(texts[stored]) + 100
            if size > BATCH_BYTES:
                yield from self._whole_files(folder, texts)
                texts, size = {}, 0
        if texts:
            yield from self._whole_files(folder, texts)

    def _walk(self, folder: Path) -> Iterator[Path | Coverage]:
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
            is_database = path.suffix in _DATABASES or path == self.store
            if is_plain and entry.is_dir():
                yield from self._walk(path)
            elif (
                is_plain and entry.is_file() and not (is_database or _extension(path) in _NOT_PROSE)
            ):
                self.seen.add(path)
                yield path
            else:
                yield Coverage(skipped=(relative_source(path, self.store),))
        if len(self.seen) == seen_before and not any(folder / e.name in self.seen for e in entries):
            yield Coverage(empty_folders=(relative_source(folder, self.store) + "/",))

    def _format(self, path: Path) -> str:
        return self.options.format or _FORMATS.get(_extension(path), "text")

    def _stream(self, stream: IO[bytes], source: Source, kind: str) -> Parts:
        options, blocks = self.options, Decoded(stream, source.name, self.options.encoding)
        yield Coverage(formats=(kind,))
        if kind == "excel":
            yield from read_excel(read_block(stream, source.name, -1), source, options)
        elif kind == "parquet":
            yield from read_parquet(stream, source)
        elif kind in ("csv", "tsv"):
            yield from read_csv(blocks, source, options, tabs=kind == "tsv")
        elif kind in ("json", "jsonl"):
            yield from read_json(blocks, source)
        elif options.text or options.id:
            raise InputError(f"{source.name} is read as text, with no columns. Give its --format.")
        else:
            yield Note(f"One document per {options.split or 'line'}.")
            yield from read_text(blocks, source, options.split or "line")
        if kind not in ("excel", "parquet"):
            yield from _findings(blocks, source)

    def _whole_files(self, source: Source, texts: dict[str, str]) -> Parts:
        yield Note(f"One document per {self.options.split or 'file'}, identified by its path.")
        yield Coverage(formats=("text",))
        paths, rows = arrays.strings(texts), pa.nulls(len(texts), pa.int64())
        table = arrays.table(row=rows, source=paths, id=paths, text=arrays.strings(texts.values()))
        yield Documents(source, table, "path")


def _findings(blocks: Decoded, source: Source) -> Iterator[Note | Coverage]:
    if blocks.code_page:
        yield Note(f"Text that is not UTF-8 was read as {blocks.code_page}. See --encoding.")
    if blocks.is_blank:
        yield Coverage(blank=(source,))


def _extension(path: Path) -> str:
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    return plain.suffix.lower()

"""Files, folders and standard input."""

import mimetypes
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import pyarrow as pa

from embedstore import arrays
from embedstore.errors import InputError
from embedstore.ingest.readers.excel import read_excel
from embedstore.ingest.readers.grids import read_csv
from embedstore.ingest.readers.objects import read_json
from embedstore.ingest.readers.parquet import read_parquet
from embedstore.ingest.readers.records import Records, Source, Texts
from embedstore.ingest.readers.text import read_pieces, whole_text
from embedstore.ingest.rows import BATCH_BYTES, ReadLog, ReadOptions
from embedstore.textfiles import COMPRESSIONS, BinaryFileError, decoded, open_bytes, read_block

_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".csv": "csv",
}
_DATABASES = (".duckdb", ".ddb", ".db", ".wal")
_ARCHIVES = (".tar", ".tgz", ".zip")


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
    relative = os.path.relpath(path, store.parent).replace(os.sep, "/")
    return os.fsencode(relative).decode(errors="backslashreplace")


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
                yield self._whole_files(source, {stored: self._text(stream, source.name)})
            else:
                yield from self._stream(stream, source, kind)

    def folder(self, given: Path) -> Iterator[Records]:
        root = given.resolve()
        origin = relative_source(root, self.store) + "/"
        self.log.origins.append(origin)
        folder = Source(str(given), origin, origin, "path")
        types = mimetypes.MimeTypes()  # Python's own list, the same on every machine
        texts, size = {}, 0
        for path in self._walk(root):
            stored = relative_source(path, self.store)
            name = str(given / path.relative_to(root))
            kind = _FORMATS.get(extension := _extension(path))
            media = types.types_map[True].get(extension, "text/")
            if kind is None and not media.startswith(("text/", "message/", "application/x-tex")):
                self.log.skipped_files += 1
                continue
            with open_bytes(path, name) as stream:
                if (kind := self.options.format or kind or "text") != "text":
                    yield from self._stream(stream, Source(name, stored, origin, "content"), kind)
                    continue
                try:
                    texts[stored] = self._text(stream, name)
                    size += len(texts[stored]) + 100
                except BinaryFileError:
                    if self.log.skipped_files < 5:
                        self.log.note(f"{name} is skipped: it is a binary file.")
                    self.log.skipped_files += 1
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
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith(f".{self.store.name}.") or path in self.seen:
                continue
            if entry.name.startswith((".", "~$")) or entry.is_symlink():
                self.log.skipped_files += 1
            elif entry.is_dir():
                yield from self._walk(path)
            elif not entry.is_file() or path.suffix in _DATABASES or self._is_store(path):
                self.log.skipped_files += 1
            else:
                self.seen.add(path)
                yield path

    def _is_store(self, path: Path) -> bool:
        return path == self.store  # opening it here would drop this process's lock on it

    def _stream(self, stream: IO[bytes], source: Source, kind: str) -> Iterator[Records]:
        options, log = self.options, self.log
        blocks = self._decoded(stream, source.name)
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

    def _text(self, stream: IO[bytes], name: str) -> str:
        return whole_text(self._decoded(stream, name), name)

    def _decoded(self, stream: IO[bytes], name: str) -> Iterator[str]:
        def found(encoding: str) -> None:
            self.log.note(f"Text that is not UTF-8 was read as {encoding}. See --encoding.")

        return decoded(stream, name, self.options.encoding, found)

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

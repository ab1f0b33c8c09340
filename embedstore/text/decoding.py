"""Text out of files, whatever their compression, encoding and line ends."""

import codecs
import io
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from embedstore.errors import InputError, UsageError

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")

_BLOCK_BYTES = 2**17
"""Larger blocks take fewer calls, and more memory."""
_LEAD_BYTES = 2**10
"""How much ASCII chardet sees before the first other byte. It weighs only a sample's start."""
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
    *(f"cp{page}" for page in (866, 874, 932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257)),
    *(f"iso8859-{part}" for part in (1, 2, 5, 7)),
    *("koi8-r", "koi8-u", "euc_jis_2004", "gb18030", "big5hkscs"),
)
"""With the Mac, DOS and rarer ISO pages too, chardet misreads 4% of one-line Western files."""
_SUPERSETS = {"iso-8859-1": "cp1252"}
"""Mail programs name the one and use the other."""
_PEEKED_BYTES = 2**13
_BEYOND_ASCII = re.compile(rb"[^\x01-\x7f]")  # NUL is a sign of UTF-16, or of a binary file


class BinaryFileError(InputError):
    """A file that was to be read as text is none."""


@contextmanager
def open_bytes(path: Path, name: str) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it if its extension says so."""
    try:
        if path.suffix.lower() in COMPRESSIONS and not _is_parquet(path):
            from xopen import xopen

            stream = xopen(path, "rb", threads=0)
        else:
            stream = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    with stream:
        yield stream


def decompressed(stream: IO[bytes], name: str) -> IO[bytes]:
    """`open_bytes` for a file in an archive."""
    suffix = Path(name).suffix.lower()
    if suffix not in COMPRESSIONS or peek(stream, name).startswith(b"PAR1"):
        return stream
    from xopen import xopen

    return xopen(stream, "rb", threads=0, format=suffix[1:])


def _is_parquet(path: Path) -> bool:
    """Parquet that is compressed within is often named as if it were compressed whole."""
    if not path.is_file():  # looking into a pipe would use it up
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


@contextmanager
def seekable(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """For formats that are not read in order. A decompressor may only claim to seek."""
    if isinstance(getattr(stream, "raw", None), io.FileIO) and stream.seekable():
        yield stream
        return
    try:
        with tempfile.TemporaryFile() as copy:
            while block := read_block(stream, name):
                copy.write(block)
            copy.flush()
            yield copy
    except OSError as error:
        raise InputError(
            f"Cannot unpack {name} into a temporary file: {error.strerror or error}. "
            "Set TMPDIR to a folder with room for it."
        ) from error


def peek(stream: IO[bytes], name: str) -> bytes:
    """A stream's first bytes, which stay in it."""
    try:
        return bytes(stream.peek(_PEEKED_BYTES))[:_PEEKED_BYTES]  # type: ignore[attr-defined]
    except Exception as error:  # each decompressor has its own class of errors
        raise InputError(f"{name} is damaged or cut short: {error}.") from error


def decoded(data: bytes, declared: str | None = None) -> str:
    """A part of a message. One that misstates its encoding must not stop a whole mailbox."""
    try:
        return data.decode(_SUPERSETS.get((declared or "utf-8").lower(), declared or "utf-8"))
    except LookupError, ValueError:
        import chardet

        guess = chardet.detect(data, include_encodings=_ENCODINGS, compat_names=False)
        return data.decode(guess["encoding"] or "utf-8", "replace")


def read_block(stream: IO[bytes], name: str, size: int = _BLOCK_BYTES) -> bytes:
    try:
        return stream.read(size)
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has its own class of errors
        raise InputError(f"{name} is damaged or cut short: {error}.") from error


class Decoded:
    """A stream's text, a block at a time, with every line end as a line feed.

    Plain ASCII says nothing about the encoding, so the first block with anything else decides.
    """

    def __init__(self, stream: IO[bytes], name: str, encoding: str | None = None) -> None:
        self._stream, self._name, self._encoding = stream, name, encoding
        self.code_page: str | None = None
        """Once it is read: the encoding, if that was a guess."""
        self.is_blank = True

    def __iter__(self) -> Iterator[str]:
        stream, name, encoding = self._stream, self._name, self._encoding
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        decoder = _decoder(encoding) if encoding else None
        mixture = _Mixture(name)
        line, finished = 1, False
        while not finished:
            block = read_block(stream, name)
            finished = not block
            if decoder is None and not (block.isascii() and b"\0" not in block):
                block += read_block(stream, name, 2**12)  # the evidence may be the last byte
                encoding = _detect(block, name)
                if encoding != "ascii":
                    decoder = _decoder(encoding)
                if not encoding.startswith(("utf", "ascii")):
                    self.code_page = encoding
            if self.code_page:
                mixture.check(block, line)
            try:
                text = decoder.decode(block, finished) if decoder else block.decode("ascii")
            except UnicodeDecodeError as error:
                line += error.object[: error.start].count(b"\n")
                raise InputError(
                    f"{name}, line {line}: the file reads as {encoding}, but here it has bytes "
                    "that are not. Save it in one encoding, or name the right one with --encoding."
                ) from error
            text = newlines.decode(text, finished)
            line += text.count("\n")
            self.is_blank = self.is_blank and not text.strip()
            yield text


def runs(
    blocks: Iterable[str], name: str, size: int, limit: int, end: bytes = b"\n"
) -> Iterator[bytes]:
    """Join blocks, as UTF-8, into runs of about `size` bytes that are cut only after `end`."""
    held: list[bytes] = []
    length = unbroken = 0
    for block in map(str.encode, blocks):
        cut = block.rfind(end) + len(end) if end and end in block else 0
        unbroken = len(block) - cut if cut else unbroken + len(block)
        if unbroken > limit:
            raise InputError(f"{name}: a document is past the limit of {limit // 2**20} MB.")
        length += len(block)
        if cut and length >= size:
            run = b"".join([*held, block[:cut]])
            held, length = [block[cut:]], len(block) - cut
            yield run
        else:
            held.append(block)
    if length:
        run, held = b"".join(held), []
        yield run


def read_text(path: str | os.PathLike[str]) -> str:
    """A small file that users keep: stop words, phrases, a test set."""
    with open_bytes(Path(path), str(path)) as stream:
        return "".join(Decoded(stream, str(path))).removeprefix("\ufeff")


def read_lines(path: str | os.PathLike[str]) -> list[str]:
    """The lines of a text file, stripped, without the blank ones."""
    return [line.strip() for line in read_text(path).split("\n") if line.strip()]


def _detect(block: bytes, name: str) -> str:
    with suppress(UnicodeDecodeError):  # chardet would take a third of the time of a folder's add
        if b"\0" not in block and not codecs.utf_8_decode(block)[0].isascii():
            return "utf-8-sig" if block.startswith(codecs.BOM_UTF8) else "utf-8"
    import chardet

    evidence = _BEYOND_ASCII.search(block)
    start = max(0, evidence.start() - _LEAD_BYTES) if evidence else 0
    result = chardet.detect(
        block[start:], include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )
    if result["encoding"] is not None:
        return result["encoding"]
    if result["confidence"] > 0:  # chardet knows that it is not text
        raise BinaryFileError(f"{name} is a binary file. If it is text, give its --encoding.")
    raise InputError(f"Cannot tell how {name} is encoded. Give its --encoding, such as cp1252.")


@dataclass
class _Mixture:
    """Refuses UTF-8 with stray bytes, for which chardet names a code page that garbles it all."""

    name: str
    characters: int = 0
    """Those beyond ASCII that are well-formed UTF-8."""
    strays: int = 0
    first_stray_line: int = 0

    def check(self, block: bytes, line: int) -> None:
        if not self.strays:
            try:
                block.decode()
            except UnicodeDecodeError as error:
                self.first_stray_line = line + block.count(b"\n", 0, error.start)
        text = block.decode(errors="ignore")
        self.characters += len(text) - len(text.encode("ascii", "ignore"))
        self.strays += len(block) - len(text.encode())
        if self.characters >= self.strays > 0:
            raise InputError(
                f"{self.name}, line {self.first_stray_line}: the file has UTF-8 text, but here it "
                "has bytes that are not. Save it in one encoding, or name the right one with "
                "--encoding."
            )


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        canonical = codecs.lookup(encoding).name
        "".encode(canonical)  # some codecs are not for text
    except LookupError as error:
        raise UsageError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from error
    return codecs.getincrementaldecoder("utf-8-sig" if canonical == "utf-8" else canonical)()

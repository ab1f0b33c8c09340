"""Text out of files, whatever their compression, encoding and line ends."""

import codecs
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from embedstore.errors import InputError, UsageError

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")

_BLOCK_BYTES = 2**17
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "iso8859-1"),
    *(f"cp{page}" for page in (1250, 1251, 1252, 1253, 1254, 1255, 1256, 874, 932, 949)),
    *("gb18030", "big5hkscs"),
)


class BinaryFileError(InputError):
    """A file that was to be read as text is none."""


@contextmanager
def open_bytes(path: Path, name: str) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it if its extension says so."""
    try:
        if path.suffix.lower() in COMPRESSIONS:
            from xopen import xopen

            stream = xopen(path, "rb", threads=0)
        else:
            stream = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    with stream:
        yield stream


def read_block(stream: IO[bytes], name: str, size: int = _BLOCK_BYTES) -> bytes:
    try:
        return stream.read(size)
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has its own class of errors
        raise InputError(f"{name} is damaged or cut short: {error}.") from error


def decoded(
    stream: IO[bytes],
    name: str,
    encoding: str | None = None,
    found: Callable[[str], None] | None = None,
) -> Iterator[str]:
    """A stream's text, a block at a time, with every line end as a line feed.

    Plain ASCII says nothing about the encoding, so the first block with anything else decides.
    `found` is told of a code page, which is always a guess.
    """
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    decoder = _decoder(encoding) if encoding else None
    line, finished = 1, False
    while not finished:
        block = read_block(stream, name)
        finished = not block
        if decoder is None and not (block.isascii() and b"\0" not in block):
            block += read_block(stream, name, 2**12)  # the evidence may be the block's last byte
            encoding = _detect(block, name)
            decoder = _decoder(encoding)
            if found and not encoding.lower().startswith(("utf", "ascii")):
                found(encoding)
        try:
            text = decoder.decode(block, finished) if decoder else block.decode("ascii")
        except UnicodeDecodeError as error:
            line += error.object[: error.start].count(b"\n")
            raise InputError(
                f"{name}, line {line}: the file reads as {encoding}, but here it has bytes that "
                "are not. Save it in one encoding, or name the right one with --encoding."
            ) from error
        text = newlines.decode(text, finished)
        line += text.count("\n")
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
        return "".join(decoded(stream, str(path))).removeprefix("\ufeff")


def read_lines(path: str | os.PathLike[str]) -> list[str]:
    """The lines of a text file, stripped, without the blank ones."""
    return [line.strip() for line in read_text(path).split("\n") if line.strip()]


def _detect(sample: bytes, name: str) -> str:
    import chardet

    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise BinaryFileError(f"{name} is a binary file. If it is text, give its --encoding.")
    # A code page would garble all of a UTF-8 file over one stray byte. That is better refused.
    wide = re.sub("[\0-\x7f]+", "", sample.decode(errors="replace"))
    return "utf-8" if wide.count("\ufffd") * 2 < len(wide) and b"\0" not in sample else encoding


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        canonical = codecs.lookup(encoding).name
        "".encode(canonical)  # some codecs are not for text
    except LookupError as error:
        raise UsageError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from error
    return codecs.getincrementaldecoder("utf-8-sig" if canonical == "utf-8" else canonical)()

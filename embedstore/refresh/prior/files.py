"""Read vectors as word2vec, GloVe and fastText write them. Only the wanted ones are parsed."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from embedstore.errors import InputError
from embedstore.numeric.arrays import Floats
from embedstore.text.decoding import Decoded, open_bytes, peek, read_block, runs

_HEADER = re.compile(rb"\s*(\d+)[ \t]+(\d+)[ \t\r]*\n")
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_OTHER_FORMATS = {
    b"\xba\x16\x4f\x2f": "is a whole fastText model. Give the .vec file that comes with it",
    b"PK\x03\x04": "is an archive. Unpack it, and give a word2vec, GloVe or fastText file",
    b"\x80": "is a pickle. If it is gensim's, write it out with save_word2vec_format",
}
_LONGEST_LINE = 2**24


def read_vector_file(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Floats]]:
    name = str(path)
    with open_bytes(path, name) as stream:
        start = peek(stream, name)
        for magic, reason in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise InputError(f"{name} {reason}.")
        header = _HEADER.match(start)
        if header and _is_binary(start[header.end() :]):
            read_block(stream, name, header.end())
            yield from _binary(stream, name, int(header[1]), int(header[2]), is_wanted)
        else:
            yield from _text(stream, name, is_wanted)


def _is_binary(body: bytes) -> bool:
    """Floats' bytes soon have a control character among them, which text does not."""
    return bool(_CONTROL_BYTES.search(body))


def _binary(
    stream: IO[bytes], name: str, size: int, dim: int, is_wanted: Callable[[str], bool]
) -> Iterator[tuple[str, Floats]]:
    data, start = b"", 0
    for number in range(size):
        while (space := data.find(b" ", start)) < 0 or len(data) <= space + 4 * dim:
            block = read_block(stream, name)
            if not block or len(data) - start > _LONGEST_LINE:
                raise InputError(f"{name} is cut short: it has {number:,} of {size:,} vectors.")
            data, start = data[start:] + block, 0
        # word2vec cuts long words off, even within a character.
        word = data[start:space].lstrip(b"\r\n").decode(errors="replace")
        if is_wanted(word):
            yield word, np.frombuffer(data, "<f4", dim, space + 1).copy()
        start = space + 1 + 4 * dim


def _text(
    stream: IO[bytes], name: str, is_wanted: Callable[[str], bool]
) -> Iterator[tuple[str, Floats]]:
    parts = runs(Decoded(stream, name), name, 2**20, _LONGEST_LINE)
    every = chain.from_iterable(part.decode().removesuffix("\n").split("\n") for part in parts)
    lines = ((at, line.lstrip("\ufeff")) for at, line in enumerate(every, 1) if line.strip())
    number, line = next(lines, (0, ""))
    if header := _HEADER.fullmatch(f"{line}\n".encode()):
        size, dim = int(header[1]), int(header[2])
    else:
        size, dim, lines = 0, len(_fields(line)) - 1, chain([(number, line)], lines)  # type: ignore[assignment]
    if dim < 2:
        raise InputError(f"{name} has no vectors: each line must be a word and its numbers.")
    seen = 0
    for seen, (number, line) in enumerate(lines, 1):
        word = line.partition(" ")[0].partition("\t")[0]
        if is_wanted(word) or seen == 1:
            word, vector = _parsed(line, dim, f"{name}, line {number}")
            if is_wanted(word):
                yield word, vector
    if seen:
        _parsed(line, dim, f"{name}, line {number}")  # a download may have broken off
    if seen < size:
        raise InputError(f"{name} is cut short: it has {seen:,} of {size:,} vectors.")


def _fields(line: str) -> list[str]:
    """A word may hold other white space, such as a no-break space."""
    return list(filter(None, line.replace("\t", " ").split(" ")))


def _parsed(line: str, dim: int, place: str) -> tuple[str, Floats]:
    """Some of GloVe's words have spaces in them, and a few of fastText's are nothing else."""
    fields = _fields(line)
    try:
        if len(fields) > dim or line[0] == " ":
            return " ".join(fields[:-dim]), np.array(fields[-dim:], np.float32).reshape(dim)
    except ValueError:
        pass
    raise InputError(f"{place}: expected a word and {dim} numbers, not {line[:40]!r}.")

"""What `--prior` can name: a file of vectors, a store, or a model."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from embedstore.errors import InputError, UsageError
from embedstore.numeric.arrays import Floats
from embedstore.refresh.prior import models
from embedstore.refresh.prior.files import read_vector_file
from embedstore.storage.database import Database
from embedstore.storage.vector_sets import DEFAULT_SET, require_set
from embedstore.storage.vector_tables import read_vectors
from embedstore.text.decoding import COMPRESSIONS

_MODEL_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = (".txt", ".vec", ".bin", ".glove", ".duckdb", ".db", ".ddb", *COMPRESSIONS)
_SAMPLES, _SAMPLE_BYTES = 64, 2**16
"""What is read of a large file to tell that it is the same. Times change when files are copied."""


@dataclass(frozen=True)
class Source:
    path: Path
    fingerprint: str
    read: Callable[[list[str]], dict[str, Floats]]
    """Gives the vectors that it has for some words."""


def locate(given: str, database: Database) -> str:
    """The name that a set remembers: an absolute path, or that of a model, now downloaded."""
    path = Path(given).expanduser()
    if path.exists():
        if path.resolve() == database.path:
            raise UsageError("A store cannot be its own prior. Name another, or a snapshot.")
        return str(path.absolute())
    # A mistyped path must not be sent to the hub.
    is_path = path.suffix.lower() in _FILE_SUFFIXES or path.parent.is_dir()
    if is_path or not _MODEL_NAME.fullmatch(given):
        raise InputError(
            f"There is no file or folder {given}. A model's name has an owner, as in "
            "Xenova/all-MiniLM-L6-v2."
        )
    models.download(given, database.progress)
    return given


def open_source(name: str, database: Database, last_path: str | None = None) -> Source:
    """This uses no network."""
    path: Path | None = Path(name)
    if not Path(name).is_absolute():
        is_there = last_path and Path(last_path).is_dir()
        path = Path(str(last_path)) if is_there else models.cached_folder(name)
    if path is None:
        raise InputError(f"{name} is not downloaded on this machine.")
    try:
        if path.is_dir():
            return Source(
                path,
                _fingerprint(*models.model_files(path)),
                lambda words: models.encode(path, words, database.resources, database.progress),
            )
        with path.open("rb") as file:
            is_store = file.read(12)[8:] == b"DUCK"
        if is_store:
            return _of_store(Database(path, database.wait, database.resources, database.progress))
        return Source(path, _fingerprint(path), lambda words: _read_file(path, words, database))
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error


def _of_store(other: Database) -> Source:
    def read(words: list[str]) -> dict[str, Floats]:
        with other.read() as connection:
            stored = read_vectors(connection, DEFAULT_SET)
        return _matched(words, zip(stored.words, stored.matrix, strict=True))

    with other.read() as connection:
        chosen = require_set(connection, DEFAULT_SET, other.name)
    return Source(other.path, chosen.started_at.isoformat(), read)


def _read_file(path: Path, words: list[str], database: Database) -> dict[str, Floats]:
    wanted = set(map(_folded, words))
    with database.progress.task("Reading the prior"):
        return _matched(words, read_vector_file(path, lambda word: _folded(word) in wanted))


def _matched(words: list[str], entries: Iterable[tuple[str, Floats]]) -> dict[str, Floats]:
    """A word takes its own spelling's vector, or else that of the first that is alike."""
    exact: dict[str, Floats] = {}
    alike: dict[str, Floats] = {}
    for word, vector in entries:
        exact.setdefault(word, vector)
        alike.setdefault(_folded(word), vector)
    found = {word: exact.get(word, alike.get(_folded(word))) for word in words}
    return {word: vector for word, vector in found.items() if vector is not None}


def _folded(word: str) -> str:
    """Files write `New_York` for the phrase `new york`."""
    return unicodedata.normalize("NFKC", word).casefold().replace("_", " ").replace("’", "'")


def _fingerprint(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        size = path.stat().st_size
        digest.update(str(size).encode())
        with path.open("rb") as file:
            for start in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                file.seek(start)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()

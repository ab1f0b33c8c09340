"""A list that moves to a temporary file once it outgrows its share of the memory."""

import pickle
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Generic, TypeVar

_Item = TypeVar("_Item")


class Spool(Generic[_Item]):
    """Its file has no name, so nothing is left of it after a kill."""

    def __init__(self, folder: Path, max_bytes: float) -> None:
        self._folder = folder
        self._room = max_bytes
        self._held: list[_Item] = []
        self._file: IO[bytes] | None = None
        self._starts: list[int] = []

    def append(self, item: _Item, size: int) -> None:
        self._room -= size
        if self._room >= 0:
            self._held.append(item)
            return
        if self._file is None:
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._starts.append(self._file.seek(0, 2))
        pickle.dump(item, self._file, protocol=5)
        self._file.flush()

    def __iter__(self) -> Iterator[_Item]:
        yield from self._held
        for start in self._starts:
            assert self._file is not None
            self._file.seek(start)
            yield pickle.load(self._file)

    def close(self) -> None:
        self._held = []
        if self._file is not None:
            self._file.close()

"""A list that moves to a temporary file once it outgrows its share of the memory."""

import pickle
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO


@dataclass(frozen=True)
class _OnDisk:
    start: int


class Spool[Item]:
    """Its file has no name, so nothing is left of it after a kill. Threads may read it."""

    def __init__(self, folder: Path, max_bytes: float) -> None:
        self._folder = folder
        self._room = max_bytes
        self._items: list[Item | _OnDisk] = []
        self._file: IO[bytes] | None = None
        self._guard = threading.Lock()

    def append(self, item: Item, size: int) -> None:
        self._room -= size
        if self._room >= 0:
            self._items.append(item)
            return
        if self._file is None:
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._items.append(_OnDisk(self._file.seek(0, 2)))
        pickle.dump(item, self._file, protocol=5)
        self._file.flush()

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> Item:
        item = self._items[index]
        if not isinstance(item, _OnDisk):
            return item
        assert self._file is not None
        with self._guard:
            self._file.seek(item.start)
            return pickle.load(self._file)  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(len(self)))

    def close(self) -> None:
        self._items = []
        if self._file is not None:
            self._file.close()

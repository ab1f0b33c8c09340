"""Keep a store's vectors in memory for as long as they are current."""

import threading
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from uuid import UUID

from embedstore.query.unknown import explain
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.vector_sets import require_set

if TYPE_CHECKING:
    from embedstore.query.search.lexicon import Lexicon
    from embedstore.query.vectors import Vectors
    from embedstore.settings import CountSettings

LOADING = threading.RLock()
"""After a write, one thread loads what has changed, and the others share it."""


class _Loaded(NamedTuple):
    """A set's vectors, and the state of the store in which they were last found current."""

    vectors: Vectors
    version: object
    signature: object
    stamp: UUID


class Cache:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._loaded: dict[str, _Loaded] = {}
        self.lexicons: dict[str, Lexicon] = {}

    def settings(self) -> CountSettings:
        """Without opening the store, if some vectors are still current."""
        for loaded in list(self._loaded.values()):
            if loaded.signature == self.database.signature():
                return loaded.vectors.settings
        with self.database.read() as connection:
            return connection.info().settings

    def vectors(self, name: str) -> Vectors:
        loaded = self._loaded.get(name)
        if loaded and loaded.signature == self.database.signature():
            return loaded.vectors
        with self.database.read() as connection:
            return self.vectors_at(connection, name)

    def vectors_at(self, connection: Connection, name: str) -> Vectors:
        """Those that agree with what an open connection sees."""
        from embedstore.query.vectors import Vectors, vector_bytes
        from embedstore.storage.vector_tables import read_vectors

        info = connection.info()
        chosen = require_set(connection, name, self.database.name)
        version = chosen.stamp, info.settings
        with LOADING:
            loaded = self._loaded.get(name)
            # Our writes renew the store's stamp. A stock client's leave it, and may touch anything.
            if loaded and loaded.stamp == info.stamp and loaded.signature != connection.signature:
                loaded = None
            if loaded and loaded.version == version:
                vectors = loaded.vectors
            else:
                del loaded
                self._make_room(name, vector_bytes(chosen.words, chosen.dim))
                stored = read_vectors(connection, name)
                explain = partial(_explain, self.database, name)
                extras = info.settings, self.database.resources, explain
                vectors = Vectors(stored.words, stored.matrix, stored.counts, *extras)
            self._loaded[name] = _Loaded(vectors, version, connection.signature, info.stamp)
        return vectors

    def _make_room(self, name: str, size: int) -> None:
        """Let the set's old vectors go, and those of the others too if need be."""
        resources = self.database.resources
        resources.require(size, "Loading the vectors", "refresh with a higher --min-count")
        kept = sum(each.vectors.nbytes for other, each in self._loaded.items() if other != name)
        for other in [name] if resources.fits(size + kept) else list(self._loaded):
            self._loaded.pop(other, None)
            self.lexicons.pop(other, None)


def _explain(database: Database, name: str, word: str) -> str:
    if not database.path.exists():
        return f'"{word}" has no vector.'
    with database.read() as connection:
        return explain(connection, word, name, database.name)

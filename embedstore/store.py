"""The `Store`: one DuckDB file of documents, counts and vectors."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from embedstore.numeric.resources import Resources
from embedstore.progress import Progress
from embedstore.query.reader import Reader
from embedstore.settings.base import check_choice
from embedstore.settings.counting import CountOptions, CountSettings
from embedstore.settings.refreshing import RefreshOptions
from embedstore.storage.database import DEFAULT_WAIT, Database
from embedstore.storage.vector_sets import document_table, require_set, set_name, vector_table

if TYPE_CHECKING:
    from embedstore.ingest.add import AddReport
    from embedstore.ingest.remove import RemoveReport
    from embedstore.maintain.check import CheckReport
    from embedstore.maintain.compact import CompactReport
    from embedstore.refresh.infer import Inferred
    from embedstore.refresh.run import RefreshReport
    from embedstore.settings.adding import AddOptions

PathLike = str | os.PathLike[str]


class Store(Reader):
    """Holds no lock between calls, so there is nothing to close. Threads may share it.

    Every change is one transaction. `wait` is how many seconds a call waits for a lock.
    With `missing_ok`, the first add or merge creates the file.
    """

    def __init__(
        self,
        path: PathLike,
        *,
        wait: float = DEFAULT_WAIT,
        threads: int | None = None,
        memory_limit: int | str | None = None,
        progress: Progress | None = None,
        missing_ok: bool = False,
    ) -> None:
        super().__init__(Database(path, wait, Resources.of(threads, memory_limit), progress))
        if not missing_ok:
            self.database.require_file()
            self.database.check_target()

    @classmethod
    def create(
        cls,
        path: PathLike,
        *,
        wait: float = DEFAULT_WAIT,
        threads: int | None = None,
        memory_limit: int | str | None = None,
        progress: Progress | None = None,
        **settings: Unpack[CountOptions],
    ) -> Self:
        """Make an empty store. Only `rebuild` can change the settings later."""
        from embedstore.text.tokenizer import normalized_settings

        store = cls(
            path,
            wait=wait,
            threads=threads,
            memory_limit=memory_limit,
            progress=progress,
            missing_ok=True,
        )
        chosen = normalized_settings(CountSettings().changed(**settings), store.database.resources)
        with store.database.create(chosen):
            pass
        return store

    @property
    def path(self) -> Path:
        return self.database.path

    def __repr__(self) -> str:
        return f"Store({self.database.name!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._snapshots.clear()
        self._indexes.clear()

    def add(
        self,
        documents: Any,
        ids: Iterable[object] | None = None,
        metadata: Iterable[Mapping[str, object] | None] | None = None,
        **options: Unpack["AddOptions"],
    ) -> "AddReport":
        """Add texts, token lists, dicts or a table. Vectors stay unchanged until `refresh`.

        A document replaces the one with its id. Without ids, documents are always appended.
        """
        from embedstore.ingest.sources import add_python

        return add_python(self.database, documents, ids, metadata, options)

    def add_files(
        self, paths: PathLike | Iterable[PathLike], **options: Unpack["AddOptions"]
    ) -> "AddReport":
        """Add files and folders. Adding them again adds only what is new in them."""
        from embedstore.ingest.sources import add_files

        return add_files(
            self.database, [paths] if isinstance(paths, str | os.PathLike) else paths, options
        )

    def add_sql(
        self, query: str, database: PathLike | None = None, **options: Unpack["AddOptions"]
    ) -> "AddReport":
        """Add the rows of a query over another DuckDB file, or over data files that it names."""
        from embedstore.ingest.sources import add_sql

        return add_sql(self.database, query, database, options)

    def remove(
        self,
        ids: Iterable[object] | None = None,
        *,
        where: str | None = None,
        dry_run: bool = False,
    ) -> "RemoveReport":
        """Remove documents by id, or by a SQL condition in which metadata keys are columns."""
        from embedstore.ingest.remove import remove

        return remove(self.database, ids, where, dry_run)

    def refresh(
        self,
        *,
        vectors: str | None = None,
        reset_axes: bool = False,
        **settings: Unpack[RefreshOptions],
    ) -> "RefreshReport":
        """Recompute a set of vectors from the counts. The set remembers the settings given."""
        from embedstore.refresh.run import refresh

        return refresh(self.database, set_name(vectors), reset_axes, **settings)

    def infer(self, word: str, *, vectors: str | None = None) -> "Inferred":
        """A vector for any word: its own, or else an estimate from its contexts and spelling."""
        from embedstore.refresh.infer import Inferred, infer
        from embedstore.refresh.saved import load_fit
        from embedstore.text.tokenizer import Tokenizer
        from embedstore.text.values import as_text

        name = set_name(vectors)
        with self.database.read() as connection:
            snapshot = self.vectors_at(connection, name)
            spelled = Tokenizer(snapshot.settings).normalize([as_text(word)])[0]
            if spelled in snapshot:
                return Inferred(spelled, snapshot[spelled], "table")
            settings = require_set(connection, name, self.database.name).settings
            return infer(connection, spelled, load_fit(connection, name), settings)

    def matrix(self, values: str = "pmi", min_count: int = 1) -> tuple[Any, list[str]]:
        """`pmi` or `weight` as a scipy `csr_array` of float32, and the words of both its sides."""
        from scipy.sparse import csr_array

        from embedstore.refresh.corpus import read_corpus

        check_choice("values", values, ("pmi", "weight"))
        need: Any = values
        with self.database.read() as connection:
            corpus = read_corpus(
                connection, min_count, need, self.database.resources, self.database.progress
            )
        return corpus.matrix if corpus.words else csr_array((0, 0)), corpus.words

    def drop_vectors(self, name: str) -> None:
        """Delete a set of vectors. The counts stay."""
        name = set_name(name)
        with self.database.write() as connection:
            if require_set(connection, name, self.database.name).settings.documents:
                connection.execute(f"DROP TABLE IF EXISTS {document_table(name)}")
            connection.run("maintain/drop_set", {"name": name}, table=vector_table(name))

    def check(self) -> "CheckReport":
        """Recount from the documents, and name what differs from the stored counts."""
        from embedstore.maintain.check import check

        return check(self.database)

    def rebuild(self, **settings: Unpack[CountOptions]) -> CountSettings:
        """Tokenise and count all documents again, with any settings given. Refresh afterwards."""
        from embedstore.maintain.rebuild import rebuild

        return rebuild(self.database, **settings)

    def compact(self) -> "CompactReport":
        """Return unused space, and erase removed texts and the words that only they had."""
        from embedstore.maintain.compact import compact

        return compact(self.database)

    def snapshot(self, path: PathLike) -> None:
        """Publish a complete copy atomically, replacing an earlier one."""
        from embedstore.storage.copies import snapshot

        snapshot(self.database, self._other(path))

    def merge(
        self,
        others: Sequence["PathLike | Store"],
        duplicates: str | None = None,
        *,
        replace: bool = False,
    ) -> "AddReport":
        """Add the documents of stores with the same settings. For a shared id the last wins.

        Different files with the same path are refused, unless the last is to `replace` the others.
        """
        from embedstore.ingest.sources import addition
        from embedstore.maintain.rebuild import merge

        others = [others] if isinstance(others, str | os.PathLike | Store) else others
        databases = [
            each.database if isinstance(each, Store) else self._other(each) for each in others
        ]
        add = addition(self.database, {"duplicates": duplicates})
        add.protected = None if replace else "files"
        return merge(add, databases)

    def _other(self, path: PathLike) -> Database:
        return Database(path, self.database.wait, self.database.resources, self.database.progress)

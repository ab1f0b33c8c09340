"""The `Store`: one DuckDB file of documents, counts and vectors. It only delegates.

Methods import what they need when called, so that a cold query loads neither numpy nor numba.
"""

# Without it, inspect.signature would fail on the names that are imported only for type checking.
from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from embedstore.errors import UsageError
from embedstore.numeric.resources import Resources
from embedstore.progress import Progress
from embedstore.query.cache import Cache
from embedstore.query.changes import Change, changes
from embedstore.query.sql import run_sql, words_where
from embedstore.query.status import Status, status
from embedstore.settings import AddOptions, CountSettings
from embedstore.storage.database import DEFAULT_WAIT, Database
from embedstore.storage.vector_sets import drop_set, require_set, set_name
from embedstore.table import Table

if TYPE_CHECKING:
    from embedstore.ingest.remove import RemoveReport
    from embedstore.ingest.report import AddReport
    from embedstore.maintain.check import CheckReport
    from embedstore.maintain.compact import CompactReport
    from embedstore.numeric.arrays import Floats
    from embedstore.query.neighbors import Ranking, Rankings
    from embedstore.query.search.hits import Hits, Searches
    from embedstore.query.vectors import Term, Vectors
    from embedstore.refresh.infer import Inferred
    from embedstore.refresh.run import RefreshReport

PathLike = str | os.PathLike[str]


class Store:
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
        self.database = Database(path, wait, Resources.of(threads, memory_limit), progress)
        self.cache = Cache(self.database)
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
        **settings: Any,
    ) -> Self:
        """Make an empty store. Only `rebuild` can change the settings later."""
        from embedstore.maintain.create import create

        limits: dict[str, Any] = {"wait": wait, "threads": threads, "memory_limit": memory_limit}
        store = cls(path, progress=progress, missing_ok=True, **limits)
        create(store.database, **settings)
        return store

    def __repr__(self) -> str:
        return f"Store({self.database.name!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cache = Cache(self.database)

    def __getitem__(self, words: str | int | Iterable[str | int]) -> Floats:
        return self.vectors()[words]

    def __iter__(self) -> Iterator[str]:
        return iter(self.vectors())

    def __contains__(self, word: object) -> bool:
        return word in self.vectors()

    @property
    def path(self) -> Path:
        return self.database.path

    @property
    def settings(self) -> CountSettings:
        with self.database.read() as connection:
            return connection.info().settings

    def add(
        self,
        documents: Any,
        ids: Iterable[object] | None = None,
        metadata: Iterable[Mapping[str, object] | None] | None = None,
        **options: Any,
    ) -> AddReport:
        """Add texts, token lists, dicts or a table. Vectors stay unchanged until `refresh`.

        A document replaces the one with its id. Without ids, documents are always appended.
        """
        from embedstore.ingest.sources import add_python

        return add_python(self.database, documents, ids, metadata, AddOptions.of(**options))

    def add_files(self, paths: PathLike | Iterable[PathLike], **options: Any) -> AddReport:
        """Add files and folders. Adding them again adds only what is new in them."""
        from embedstore.ingest.sources import add_files

        listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        return add_files(self.database, listed, AddOptions.of(**options))

    def add_sql(self, query: str, database: PathLike | None = None, **options: Any) -> AddReport:
        """Add the rows of a query over another DuckDB file, or over data files that it names."""
        from embedstore.ingest.sources import add_sql

        return add_sql(self.database, query, database, AddOptions.of(**options))

    def remove(
        self,
        ids: Iterable[object] | None = None,
        *,
        where: str | None = None,
        dry_run: bool = False,
    ) -> RemoveReport:
        """Remove documents by id, or by a SQL condition in which metadata keys are columns."""
        from embedstore.ingest.remove import remove

        return remove(self.database, ids, where, dry_run)

    def refresh(
        self,
        *,
        vectors: str | None = None,
        full: bool = False,
        reset_axes: bool = False,
        scheduler: str | None = None,
        **settings: Any,
    ) -> RefreshReport:
        """Bring a set of vectors up to date. It remembers the settings given.

        Only new and stale words are redone, unless the axes are due to be solved again or `full`.
        The workers of a Dask `scheduler` then project the words beyond the basis.
        """
        from embedstore.refresh.run import refresh

        return refresh(self.database, set_name(vectors), full, reset_axes, scheduler, **settings)

    def drop_vectors(self, name: str) -> None:
        """Delete a set of vectors. The counts stay."""
        with self.database.write() as connection:
            drop_set(connection, require_set(connection, set_name(name), self.database.name))

    def status(self) -> Status:
        """Sizes, settings, and how stale each set of vectors is."""
        return status(self.database)

    def changes(self, k: int = 10, *, vectors: str | None = None) -> Table[Change]:
        """The new, lost and most moved words of the last refresh: up to `k` of each."""
        return changes(self.cache, set_name(vectors), k)

    def sql(
        self,
        query: str,
        parameters: Sequence[Any] | Mapping[str, Any] | None = None,
        *,
        write: bool = False,
        allow_files: bool = False,
    ) -> Table[Any]:
        """Run SQL, read-only and without access to other files unless asked."""
        return run_sql(self.database, query, parameters, write, allow_files)

    def tokenize(self, text: str) -> list[str]:
        """A text's tokens, as `add` would count them."""
        from embedstore.text.tokenizer import Tokenizer

        return Tokenizer(self.settings).tokenize([text], self.database.resources).to_lists()[0]

    def matrix(self, values: str = "pmi", min_count: int = 1) -> tuple[Any, list[str]]:
        """`pmi` or `weight` as a scipy `csr_array` of float32, and the words of both its sides."""
        from embedstore.refresh.corpus import read_matrix

        return read_matrix(self.database, values, min_count)

    def vectors(self, name: str | None = None) -> Vectors:
        """The set's current vectors, which do not change with the store."""
        return self.cache.vectors(set_name(name))

    def labels(self, items: Iterable[object]) -> dict[str, str] | None:
        """Items' names, from your table `labels` in the store; or None if there is none."""
        from embedstore.query.labels import labels

        if not self.cache.settings().items:
            return None
        with self.database.read() as connection:
            return labels(connection, items)

    def infer(self, word: str, *, vectors: str | None = None) -> Inferred:
        """A vector for any word: its own, or else an estimate from its contexts and spelling."""
        from embedstore.refresh.infer import Inferred, infer

        known = self.vectors(vectors)
        if word in known:
            return Inferred(known.words[known.index(word)], known[word], "table")
        return infer(self.database, set_name(vectors), word)

    def words_where(self, condition: str, *, vectors: str | None = None) -> list[str]:
        """The words that meet a SQL condition on `word` and `count`. It may use other tables."""
        return words_where(self.database, set_name(vectors), condition)

    def neighbors(
        self,
        word: Term,
        k: int = 10,
        *,
        among: Iterable[object] | None = None,
        where: str | None = None,
        vectors: str | None = None,
    ) -> Ranking:
        """The nearest words to a word or vector, perhaps `among` a list or `where` SQL holds."""
        return self.vectors(vectors).neighbors(word, k, self._among(among, where, vectors))

    def neighbors_many(
        self,
        words: Iterable[object],
        k: int = 10,
        *,
        among: Iterable[object] | None = None,
        where: str | None = None,
        vectors: str | None = None,
    ) -> Rankings:
        """`neighbors` for each of many words, far faster than a loop."""
        return self.vectors(vectors).neighbors_many(words, k, self._among(among, where, vectors))

    def most_similar(
        self,
        positive: Term | Iterable[Term] = (),
        negative: Term | Iterable[Term] = (),
        k: int = 10,
        *,
        rule: str = "add",
        among: Iterable[object] | None = None,
        where: str | None = None,
        vectors: str | None = None,
    ) -> Ranking:
        """Words near `positive` and far from `negative`, by 3CosAdd (`add`) or 3CosMul (`mul`).

        In a basket of items, one without a vector is passed over, with a notice.
        """
        from embedstore.query.vectors import as_terms, known_among

        known, positive, negative = self.vectors(vectors), as_terms(positive), as_terms(negative)
        if known.settings.items and not negative:
            positive = known_among(known, positive, self.database.progress)
        return known.most_similar(positive, negative, k, self._among(among, where, vectors), rule)

    def analogy(self, a: Term, b: Term, c: Term, k: int = 10, **options: Any) -> Ranking:
        """`a` is to `b` as `c` is to the result. Takes the options of `most_similar`."""
        return self.most_similar([b, c], [a], k, **options)

    def similarity(self, a: Term, b: Term, *, vectors: str | None = None) -> float:
        """The cosine of two words."""
        return self.vectors(vectors).similarity(a, b)

    def embed(
        self, texts: Iterable[Any], weighting: str = "frequency", *, vectors: str | None = None
    ) -> Floats:
        """One vector per text or token list; zeros for one that has no known word."""
        return self.vectors(vectors).embed(texts, weighting)

    def search(
        self,
        text: str | None = None,
        k: int = 10,
        *,
        like: object = None,
        where: str | None = None,
        ranking: str = "hybrid",
        vectors: str | None = None,
    ) -> Hits:
        """The best documents for a text, or those `like` the one with an id. It needs no refresh.

        "Quoted phrases" must match. `where` is SQL over metadata, and `ranking` is `hybrid`,
        `words` or `vectors`.
        """
        from embedstore.query.search.run import search

        if (text is None) == (like is None):
            raise UsageError("Give either a text or the id of a document (--like).")
        texts = [] if text is None else [text]
        return search(self.cache, set_name(vectors), texts, k, where, ranking, like)[0]

    def search_many(
        self,
        texts: Iterable[str],
        k: int = 10,
        *,
        where: str | None = None,
        ranking: str = "hybrid",
        vectors: str | None = None,
    ) -> Searches:
        """`search` for each of many texts, far faster than a loop."""
        from embedstore.query.search.hits import Searches
        from embedstore.query.search.run import search

        if isinstance(texts, str):
            raise UsageError("search_many takes a list of texts. For one, use search.")
        listed = list(texts)
        with self.database.resources.blas():
            return Searches(
                listed, search(self.cache, set_name(vectors), listed, k, where, ranking)
            )

    def check(self) -> CheckReport:
        """Recount from the documents, and name what differs from the stored counts."""
        from embedstore.maintain.check import check

        return check(self.database)

    def rebuild(self, **settings: Any) -> CountSettings:
        """Tokenise and count all documents again, with any settings given. Refresh afterwards."""
        from embedstore.maintain.rebuild import rebuild

        return rebuild(self.database, **settings)

    def compact(self) -> CompactReport:
        """Return unused space, and erase removed texts and the words that only they had."""
        from embedstore.maintain.compact import compact

        return compact(self.database)

    def snapshot(self, path: PathLike) -> None:
        """Publish a complete copy atomically, replacing an earlier one."""
        from embedstore.maintain.snapshot import snapshot

        snapshot(self.database, self._other(path))

    def merge(
        self,
        others: Sequence[PathLike | Store],
        duplicates: str | None = None,
        *,
        replace: bool = False,
    ) -> AddReport:
        """Add the documents of stores with the same settings. For a shared id the last wins.

        Different files with the same path are refused, unless the last is to `replace` the others.
        """
        from embedstore.maintain.merge import merge

        others = [others] if isinstance(others, str | os.PathLike | Store) else others
        return merge(self.database, [self._other(each) for each in others], duplicates, replace)

    def _other(self, other: PathLike | Store) -> Database:
        if isinstance(other, Store):
            return other.database
        return Database(other, self.database.wait, self.database.resources, self.database.progress)

    def _among(
        self, among: Iterable[object] | None, where: str | None, name: str | None
    ) -> Iterable[object] | None:
        if where is None:
            return among
        allowed = self.words_where(where, vectors=name)
        if among is None:
            return allowed
        known = self.vectors(name)
        return {known.words[row] for row in known.rows(among) if row >= 0} & set(allowed)

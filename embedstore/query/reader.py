"""The reading half of a `Store`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import UUID

import duckdb

from embedstore.errors import QueryError, UsageError
from embedstore.query.status import Change, Status, changes, status
from embedstore.query.unknown import explain
from embedstore.settings import CountSettings
from embedstore.settings.base import check_range
from embedstore.storage.connection import Connection
from embedstore.storage.database import Database
from embedstore.storage.statements import literal, statement
from embedstore.storage.vector_sets import require_set, set_name

if TYPE_CHECKING:
    from embedstore.query.search.ranking import DocumentIndex, Hit
    from embedstore.query.vectors import Floats, Ranking, Term, Vectors


class Rows(list[tuple[Any, ...]]):
    """A query's rows, with the names of its `columns`."""

    columns: tuple[str, ...] = ()


class _Loaded(NamedTuple):
    """A set's vectors, and the state of the store in which they were last found current."""

    vectors: "Vectors"
    version: object
    signature: object
    stamp: UUID


class Reader:
    """Each method takes `vectors=NAME` to use another set than the default one."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._snapshots: dict[str, _Loaded] = {}
        self._indexes: dict[str, tuple[object, DocumentIndex]] = {}

    @property
    def settings(self) -> CountSettings:
        with self.database.read() as connection:
            return connection.info().settings

    def status(self) -> Status:
        """Sizes, settings, and how stale each set of vectors is."""
        return status(self.database)

    def changes(self, k: int = 10, *, vectors: str | None = None) -> list[Change]:
        """The new, lost and most moved words of the last refresh: up to `k` of each."""
        return changes(self.database, set_name(vectors), k)

    def sql(
        self,
        query: str,
        parameters: Sequence[Any] | Mapping[str, Any] | None = None,
        *,
        write: bool = False,
        allow_files: bool = False,
    ) -> Rows:
        """Run SQL, read-only and without access to other files unless asked."""
        if not query.strip("; \n\t"):
            raise UsageError("The query is empty.")
        connect = self.database.write if write else self.database.read
        with connect(allow_files=allow_files) as connection:
            try:
                result = connection.execute(query, parameters or None) or connection.raw
                rows = Rows(result.fetchall() if result.description else [])
            except duckdb.PermissionException as error:
                raise QueryError(f"{error}\nTo reach other files, use --allow-files.") from error
            except (duckdb.InvalidInputException, duckdb.IOException) as error:
                hint = "\nTo change the store, use --write." * ("read-only" in str(error))
                raise QueryError(f"{error}{hint}") from error
            rows.columns = tuple(column[0] for column in result.description or ())
            if write:  # it may have edited any set's table
                connection.execute("UPDATE _store.vector_sets SET stamp = uuid()")
        return rows

    def tokenize(self, text: str) -> list[str]:
        """A text's tokens, as `add` would count them."""
        from embedstore.text.tokenizer import Tokenizer

        return Tokenizer(self.settings).tokenize([text], self.database.resources).to_lists()[0]

    def vectors(self, name: str | None = None) -> "Vectors":
        """The set's current vectors, as an immutable snapshot."""
        name = set_name(name)
        loaded = self._snapshots.get(name)
        if loaded and loaded.signature == self.database.signature():
            return loaded.vectors
        with self.database.read() as connection:
            return self.vectors_at(connection, name)

    def vectors_at(self, connection: Connection, name: str) -> "Vectors":
        """The snapshot that agrees with what an open connection sees."""
        from embedstore.query.vectors import Vectors
        from embedstore.storage.vectors import read_vectors

        info, loaded = connection.info(), self._snapshots.get(name)
        version = require_set(connection, name, self.database.name).stamp, info.settings
        # Our own writes renew the store's stamp. A stock client's leave it, and may touch anything.
        edited = loaded and loaded.stamp == info.stamp and loaded.signature != connection.signature
        if loaded and loaded.version == version and not edited:
            snapshot = loaded.vectors
        else:
            stored = read_vectors(connection, name)
            extras = info.settings, self.database.resources, partial(_explain, self.database, name)
            snapshot = Vectors(stored.words, stored.matrix, stored.counts, *extras)
        self._snapshots[name] = _Loaded(snapshot, version, connection.signature, info.stamp)
        return snapshot

    def __getitem__(self, words: str | int | Iterable[str | int]) -> "Floats":
        return self.vectors()[words]

    def __iter__(self) -> Iterator[str]:
        return iter(self.vectors())

    def __contains__(self, word: object) -> bool:
        return word in self.vectors()

    def words_where(self, condition: str, *, vectors: str | None = None) -> list[str]:
        """The words that meet a SQL condition on `word` and `count`. It may use other tables."""
        query = statement("query/chosen_words", name=literal(set_name(vectors)), where=condition)
        with self.database.read() as connection:
            duckdb.SQLExpression(condition)
            return [word for (word,) in connection.execute(query).fetchall()]

    def neighbors(
        self,
        word: "Term",
        k: int = 10,
        *,
        among: Iterable[object] | None = None,
        where: str | None = None,
        vectors: str | None = None,
    ) -> "Ranking":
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
    ) -> list["Ranking"]:
        """`neighbors` for each of many words, far faster than a loop."""
        return self.vectors(vectors).neighbors_many(words, k, self._among(among, where, vectors))

    def most_similar(
        self,
        positive: "Term | Iterable[Term]" = (),
        negative: "Term | Iterable[Term]" = (),
        k: int = 10,
        *,
        rule: str = "add",
        among: Iterable[object] | None = None,
        where: str | None = None,
        vectors: str | None = None,
    ) -> "Ranking":
        """Words near `positive` and far from `negative`, by 3CosAdd (`add`) or 3CosMul (`mul`)."""
        among = self._among(among, where, vectors)
        return self.vectors(vectors).most_similar(positive, negative, k, among, rule)

    def analogy(self, a: "Term", b: "Term", c: "Term", k: int = 10, **options: Any) -> "Ranking":
        """`a` is to `b` as `c` is to the result. Takes the options of `most_similar`."""
        return self.most_similar([b, c], [a], k, **options)

    def similarity(self, a: "Term", b: "Term", *, vectors: str | None = None) -> float:
        """The cosine of two words."""
        return self.vectors(vectors).similarity(a, b)

    def embed(
        self, texts: Iterable[Any], weighting: str = "frequency", *, vectors: str | None = None
    ) -> "Floats":
        """One vector per text or token list; zeros for one that has no known word."""
        return self.vectors(vectors).embed(texts, weighting)

    def search(
        self, text: str, k: int = 10, *, where: str | None = None, vectors: str | None = None
    ) -> list["Hit"]:
        """The documents nearest to a text, among those stored now whose metadata meet `where`."""
        from embedstore.query.search.ranking import build_index, search

        check_range("k", k, 1)
        name, resources = set_name(vectors), self.database.resources
        with self.database.read() as connection:
            snapshot = self.vectors_at(connection, name)
            query = snapshot.text_vector(text)
            signature, index = self._indexes.get(name, (None, None))
            if index is None or signature != connection.signature:
                chosen = require_set(connection, name, self.database.name)
                index = build_index(connection, chosen, snapshot, resources)
                self._indexes[name] = connection.signature, index
            return search(connection, index, snapshot, query, k, where, resources)

    def _among(
        self, among: Iterable[object] | None, where: str | None, name: str | None
    ) -> Iterable[object] | None:
        if where is None:
            return among
        allowed = self.words_where(where, vectors=name)
        if among is None:
            return allowed
        snapshot = self.vectors(name)
        return {snapshot.words[row] for row in snapshot.rows(among) if row >= 0} & set(allowed)


def _explain(database: Database, name: str, word: str) -> str:
    if not database.path.exists():
        return f'"{word}" has no vector.'
    with database.read() as connection:
        return explain(connection, word, name, database.name)

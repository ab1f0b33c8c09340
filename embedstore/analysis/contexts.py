"""What the counts and documents say about a word or two. None of it needs vectors."""

from dataclasses import dataclass
from typing import Any

from embedstore.errors import UnknownWordError
from embedstore.query.search.passages import passage
from embedstore.query.unknown import explain
from embedstore.settings.base import check_range
from embedstore.storage import documents
from embedstore.storage.connection import Connection
from embedstore.storage.lookup import StoredWord, look_up
from embedstore.storage.postings import having
from embedstore.storage.vector_sets import DEFAULT_SET
from embedstore.store import Store
from embedstore.table import Table, Tabular
from embedstore.text.values import as_text

_KINDS = ("shared", "more_a", "more_b")
_EXAMPLES = 3


@dataclass(frozen=True)
class Passage:
    id: str
    text: str


@dataclass(frozen=True)
class Context:
    context: str
    weight: float
    pmi: float


@dataclass(frozen=True)
class Ratio:
    context: str
    weight_a: float
    weight_b: float
    ratio: float
    """P(context | a) / P(context | b), with half an occurrence added so that neither is zero."""


@dataclass(frozen=True)
class Comparison(Tabular):
    """As one table it has the three lists of contexts, told apart by `kind`."""

    a: str
    b: str
    shared: Table[Ratio]
    more_a: Table[Ratio]
    more_b: Table[Ratio]
    passages_a: Table[Passage]
    passages_b: Table[Passage]

    def table(self) -> Table[Any]:
        rows = [(kind, *row) for kind in _KINDS for row in getattr(self, kind).values()]
        return Table.from_tuples(("kind", *self.shared.columns), rows)


def compare(store: Store, a: str, b: str, k: int = 10) -> Comparison:
    """The contexts that two words share, and those whose probability ratio tells them apart."""
    check_range("k", k, 1, 2**31)
    with store.database.read() as connection:
        first, second = find_word(connection, a, store), find_word(connection, b, store)
        groups = {kind: Table.of(Ratio, []) for kind in _KINDS}
        values = {"a": first.word, "b": second.word, "k": int(k)}
        for row in connection.records("analysis/compare", values):
            groups[row.pop("kind")].append(Ratio(**row))
        of_a, of_b = (_passages(connection, each, _EXAMPLES) for each in (first, second))
    return Comparison(first.word, second.word, **groups, passages_a=of_a, passages_b=of_b)


def top_contexts(store: Store, word: str, k: int = 15) -> Table[Context]:
    """Contexts by PMI. Rare ones have the highest, so the rarest are left out."""
    check_range("k", k, 1, 2**31)
    with store.database.read() as connection:
        values = {"word": find_word(connection, word, store).word, "k": int(k)}
        rows = connection.records("analysis/contexts", values)
    return Table.of(Context, (Context(**row) for row in rows))


def passages(store: Store, word: str, k: int = 5) -> Table[Passage]:
    """The word in the first `k` documents that have it."""
    check_range("k", k, 1, 2**31)
    with store.database.read() as connection:
        return _passages(connection, find_word(connection, word, store), k)


def find_word(connection: Connection, word: str, store: Store) -> StoredWord:
    found = look_up(connection, as_text(word))
    if not found.count:
        raise UnknownWordError(explain(connection, found.word, DEFAULT_SET, store.database.name))
    return found


def passages_at(connection: Connection, wanted: list[tuple[str, str, int]]) -> list[Passage]:
    """A passage for each document id, word, and which of its occurrences there.

    A document that has gone since gives an empty one.
    """
    texts = documents.texts(connection, [name for name, _, _ in wanted])
    return [Passage(name, passage(texts.get(name, ""), word, nth)) for name, word, nth in wanted]


def _passages(connection: Connection, found: StoredWord, k: int) -> Table[Passage]:
    texts = documents.first_texts(connection, having(connection, found.word_id), k)
    return Table.of(Passage, (Passage(name, passage(texts[name], found.word)) for name in texts))

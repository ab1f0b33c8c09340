"""What the counts and documents say about a word or two. None of it needs vectors."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from embedstore.analysis.occurrences import read_postings
from embedstore.errors import UnknownWordError
from embedstore.query.search.passages import Span, marks, passage
from embedstore.query.unknown import explain
from embedstore.settings.base import check_range
from embedstore.storage import documents
from embedstore.storage.connection import Connection
from embedstore.storage.lookup import StoredWord, look_up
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
    source: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    marks: list[Span] = field(default_factory=list)
    """Where the word stands in `text`."""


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


def passages(store: Store, word: str, k: int = 5, *, skip: int = 0) -> Table[Passage]:
    """The word in `k` documents, spread over all that have it. `skip` passes over some."""
    check_range("k", k, 1, 2**31)
    check_range("skip", skip, 0, 2**31)
    with store.database.read() as connection:
        return _passages(connection, find_word(connection, word, store), k, skip)


def find_word(connection: Connection, word: str, store: Store) -> StoredWord:
    found = look_up(connection, as_text(word))
    if not found.count:
        raise UnknownWordError(explain(connection, found.word, DEFAULT_SET, store.database.name))
    return found


def passages_at(connection: Connection, wanted: list[tuple[int, str, int]]) -> list[Passage]:
    """A passage for each document's number, word, and which of its occurrences there.

    A document that has gone since gives an empty one.
    """
    numbers = np.array([number for number, _, _ in wanted], np.int32)
    rows = documents.fetch(connection, "id, text, source, metadata", numbers).to_pylist()
    by_number, found = {row["number"]: row for row in rows}, []
    for number, word, nth in wanted:
        if row := by_number.get(number):
            text, metadata = passage(row["text"], word, nth), json.loads(row["metadata"] or "{}")
            found.append(Passage(row["id"], text, row["source"], metadata, marks(text, [word], ())))
        else:
            found.append(Passage("", ""))
    return found


def _passages(connection: Connection, found: StoredWord, k: int, skip: int = 0) -> Table[Passage]:
    having = read_postings(connection, found.word_id)
    # Steps of the golden ratio leave no large gap, however many of them are taken.
    size = len(having.numbers)
    order = np.argsort(np.argsort(np.arange(size) * 0.6180339887498949 % 1))
    chosen = having.take(np.sort(order[skip : skip + k]))
    places = zip(chosen.numbers.tolist(), (chosen.counts // 2).tolist(), strict=True)
    wanted = [(number, found.word, nth) for number, nth in places]
    return Table.of(Passage, passages_at(connection, wanted))

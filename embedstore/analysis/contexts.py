"""What the counts and documents say about a word or two. None of it needs vectors."""

from dataclasses import dataclass

from embedstore.errors import UnknownWordError
from embedstore.query.search.passages import passage
from embedstore.query.unknown import explain
from embedstore.settings.base import check_range
from embedstore.storage.connection import Connection
from embedstore.storage.vector_sets import DEFAULT_SET
from embedstore.store import Store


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
class Comparison:
    a: str
    b: str
    shared: list[Ratio]
    more_a: list[Ratio]
    more_b: list[Ratio]
    passages_a: list[Passage]
    passages_b: list[Passage]


def compare(store: Store, a: str, b: str, k: int = 10) -> Comparison:
    """The contexts that two words share, and those whose probability ratio tells them apart."""
    check_range("k", k, 1, 2**31)
    with store.database.read() as connection:
        (a, id_a), (b, id_b) = find_word(connection, a, store), find_word(connection, b, store)
        groups: dict[str, list[Ratio]] = {"shared": [], "a": [], "b": []}
        for kind, *values in connection.run(
            "analysis/compare", {"a": a, "b": b, "k": int(k)}
        ).fetchall():
            groups[kind].append(Ratio(*values))
        examples = _passages(connection, a, id_a, 3), _passages(connection, b, id_b, 3)
    return Comparison(a, b, groups["shared"], groups["a"], groups["b"], *examples)


def top_contexts(store: Store, word: str, k: int = 15) -> list[Context]:
    """Contexts by PMI. Rare ones have the highest, so the rarest are left out."""
    check_range("k", k, 1, 2**31)
    with store.database.read() as connection:
        values = {"word": find_word(connection, word, store)[0], "k": int(k)}
        return [Context(*row) for row in connection.run("analysis/contexts", values).fetchall()]


def passages(store: Store, word: str, k: int = 5) -> list[Passage]:
    """The word in the first `k` documents that have it."""
    check_range("k", k, 1, 2**31)
    with store.database.read() as connection:
        return _passages(connection, *find_word(connection, word, store), k)


def find_word(connection: Connection, word: str, store: Store) -> tuple[str, int]:
    """A word as the corpus spells it, and its id."""
    spelled = connection.value("SELECT _store.normalize(?::VARCHAR)", [word])
    word_id = connection.value("SELECT word_id FROM _store.all_words WHERE word = ?", [spelled])
    if word_id is None:
        raise UnknownWordError(explain(connection, spelled, DEFAULT_SET, store.database.name))
    return spelled, word_id


def passages_at(connection: Connection, wanted: list[tuple[str, str, int]]) -> list[Passage]:
    """A passage for each document id, word, and which of its occurrences there.

    A document that has gone since gives an empty one.
    """
    query = "SELECT id, text FROM _store.all_documents WHERE id IN (SELECT unnest(?::VARCHAR[]))"
    texts = dict(connection.execute(query, [[name for name, _, _ in wanted]]).fetchall())
    return [Passage(name, passage(texts.get(name, ""), word, nth)) for name, word, nth in wanted]


def _passages(connection: Connection, word: str, word_id: int, k: int) -> list[Passage]:
    query = f"SELECT id, text FROM _store.all_documents WHERE list_contains(tokens, {word_id})"
    query += f" LIMIT {k:d}"
    return [
        Passage(name, passage(text, word)) for name, text in connection.execute(query).fetchall()
    ]

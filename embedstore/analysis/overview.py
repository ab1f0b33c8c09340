"""What a corpus is about, for someone who has not seen it."""

from string import ascii_letters
from typing import Any

import numpy as np

from embedstore.numeric import arrays
from embedstore.numeric.top_k import nearest_many, top_k
from embedstore.query.vectors import Vectors
from embedstore.storage import documents, metadata
from embedstore.storage.conditions import Condition
from embedstore.storage.connection import Connection
from embedstore.storage.postings import Index
from embedstore.storage.statements import identifier
from embedstore.text.stopwords import ENGLISH

_KEYS, _WORDS, _COMMONEST = 20, 3000, 150
_GROUPS, _GROUP_SIZE, _GROUP_COSINE = 12, 7, 0.35
_EXAMPLE_WORDS = 300


def key_kinds(connection: Connection) -> dict[str, str]:
    """`number`, `date`, `list` or `text`, by each metadata key's name."""
    kinds = {}
    for key in metadata.keys(connection).values():
        key = key.settled(connection)
        other = "list" if key.type == "VARCHAR[]" else "text"
        kinds[key.name] = "number" if key.is_number else "date" if key.is_date else other
    return kinds


def key_summaries(connection: Connection) -> list[dict[str, Any]]:
    kinds = list(key_kinds(connection).items())[:_KEYS]
    table = Condition(
        connection, None, *(f"meta.{identifier(name)}" for name, _ in kinds)
    ).labelled()
    summaries = []
    for at, (name, kind) in enumerate(kinds):
        [row] = connection.records("analysis/key_summary", table=table, column=f"label{at}")
        if kind not in ("number", "date"):
            row["lowest"] = row["highest"] = None
        summaries.append({"key": name, "kind": kind, **row})
    return summaries


def characteristic_words(connection: Connection) -> list[str]:
    """Best first. A subject's words are frequent, but gather in some of the documents."""
    table, (size, _) = Index.of(connection).all_words(), documents.extent(connection)
    counts, spread = (arrays.to_numpy(table[name]) for name in ("count", "documents"))
    if connection.info().settings.items:
        return list(table["word"].take(arrays.to_arrow(top_k(counts, _WORDS))).to_pylist())
    scores = counts * (np.log(max(size, 1) / np.maximum(spread, 1)) + 0.01) ** 1.5
    # In any language the very commonest are function words.
    scores[top_k(counts, min(_COMMONEST, len(counts) // 50 + 1))] = 0
    words = table["word"].take(arrays.to_arrow(top_k(scores, _WORDS))).to_pylist()
    dull = {*ENGLISH, *ascii_letters}
    return [word for word in words if word not in dull and word[0].isalpha()]


def word_groups(vectors: Vectors, words: list[str]) -> list[list[str]]:
    """Each starts from the best word that is far from all earlier groups."""
    words = _with_vectors(vectors, words)
    units, is_free = vectors.units[vectors.rows(words)], np.ones(len(words), bool)
    groups: list[list[str]] = []
    while is_free.any() and len(groups) < _GROUPS:
        seed = int(is_free.argmax())
        cosines = np.where(is_free, units @ units[seed], -1)
        by_start: dict[str, str] = {}  # one form of each word is enough
        for at in top_k(cosines, 3 * _GROUP_SIZE):
            if cosines[at] >= _GROUP_COSINE:
                by_start.setdefault(words[at][: None if vectors.settings.items else 5], words[at])
        is_free &= cosines < _GROUP_COSINE
        is_free[seed] = False
        if len(by_start) >= 3:
            groups.append(list(by_start.values())[:_GROUP_SIZE])
    return groups


def example_analogy(vectors: Vectors, words: list[str]) -> list[str]:
    """Three words of the two pairs of neighbours that are most nearly parallel."""
    words = _with_vectors(vectors, words)[:_EXAMPLE_WORDS]
    if len(words) < 4:
        return []
    units = vectors.units[vectors.rows(words)]
    found, _ = nearest_many(units, units, 3, np.arange(len(words)))
    firsts, seconds = np.repeat(np.arange(len(words)), 3), found.ravel()
    offsets = arrays.unit_rows(units[seconds] - units[firsts])
    likeness = offsets @ offsets.T
    for ours, theirs in (
        (firsts, firsts),
        (firsts, seconds),
        (seconds, firsts),
        (seconds, seconds),
    ):
        likeness[ours[:, None] == theirs] = -1
    likeness[units[firsts] @ units[firsts].T > _GROUP_COSINE] -= 1  # or it is no analogy
    one, other = divmod(int(likeness.argmax()), len(likeness))
    return [words[at] for at in (firsts[one], seconds[one], firsts[other])]


def _with_vectors(vectors: Vectors, words: list[str]) -> list[str]:
    rows = arrays.positions(words, vectors.words)
    return [word for word, row in zip(words, rows, strict=True) if row >= 0]

"""A word's senses, by clustering the windows around its occurrences (Huang et al. 2012)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from embedstore.analysis.contexts import Passage, find_word, passages_at
from embedstore.analysis.usage import corpus_vectors_at
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.means import frequency_weights, means
from embedstore.numeric.resources import Resources
from embedstore.numeric.top_k import top_k
from embedstore.query.vectors import Vectors
from embedstore.settings.base import check_range
from embedstore.storage import documents as stored
from embedstore.storage.connection import Connection
from embedstore.storage.counts import positions_by_id
from embedstore.storage.lookup import StoredWord
from embedstore.storage.postings import having
from embedstore.storage.vector_sets import set_name
from embedstore.store import Store
from embedstore.table import Table

REACH = 15
"""Tokens on each side of an occurrence."""

_MAX_OCCURRENCES = 20_000
"""More would slow k-means down, and hardly move its centres."""
_MOST_SENSES = 6
_MERGE_ABOVE = 0.6
"""The cosine above which two clusters are one sense. Higher splits senses by subject."""
_WORDS = 8
_PASSAGES = 3


@dataclass(frozen=True)
class Sense:
    share: float
    """Of the occurrences, or under sparse coding of the coefficients."""
    words: list[str]
    passages: list[Passage]
    vector: Floats
    occurrences: tuple[tuple[str, int], ...] = ()
    """Document ids, each with which of the word's occurrences there it is, from 0."""


def senses(
    store: Store, word: str, count: int | None = None, *, vectors: str | None = None
) -> Table[Sense]:
    """The largest sense first. Without `count`, as many as differ clearly, up to six."""
    if count is not None:
        check_range("count", count, 1, 50)
    with store.database.read() as connection:
        word_vectors = corpus_vectors_at(store, connection, set_name(vectors))
        found = find_word(connection, word, store)
        places, windows = _windows(connection, found, word_vectors)
    word, points = found.word, embed_windows(windows, word_vectors, store.database.resources)
    usable = np.flatnonzero(points.any(axis=1))
    if len(usable) < (count or 1):
        raise UsageError(f'"{word}" has only {len(usable)} occurrences among words with vectors.')
    places, points = [places[at] for at in usable], points[usable]
    with store.database.resources.blas():
        labels, centres = cluster(points, count)
    members = [np.flatnonzero(labels == label) for label in range(len(centres))]
    wanted = []
    for chosen, centre in zip(members, centres, strict=True):
        typical = [places[at] for at in chosen[np.argsort(points[chosen] @ centre)]]
        wanted.append(
            [(name, word, nth) for name, nth in reversed(dict(typical).items())][:_PASSAGES]
        )
    with store.database.read() as connection:
        examples = iter(passages_at(connection, [place for each in wanted for place in each]))
    rows = [
        Sense(
            len(chosen) / len(points),
            describe(centre, word_vectors, word),
            [next(examples) for _ in shown],
            centre,
            tuple(places[at] for at in chosen),
        )
        for chosen, centre, shown in zip(members, centres, wanted, strict=True)
    ]
    return Table.of(Sense, rows)


def embed_windows(windows: NDArray[np.int32], vectors: Vectors, resources: Resources) -> Floats:
    """A unit vector for each row of word rows (-1 for none), less what all text has in common."""
    weights = frequency_weights(vectors.counts) ** 2
    usual = (weights * vectors.counts).astype(np.float32)
    common = usual @ vectors.units / usual.sum()
    offsets = np.arange(0, windows.size + 1, windows.shape[1])
    points = means(windows.ravel(), offsets, vectors.units, weights, resources)
    return arrays.unit_rows(points - common * points.any(axis=1, keepdims=True))


def cluster(points: Floats, count: int | None) -> tuple[NDArray[np.int64], Floats]:
    """Labels from the largest cluster down, and unit centres.

    k-means alone would cut a dominant sense in two before it found a small one. So it makes more
    clusters than are wanted, and the most alike are merged.
    """
    from sklearn.cluster import KMeans

    distinct = len(np.unique(points[:, :4], axis=0))
    many = min(max(2 * (count or 0), min(len(points) // 15, 12), 2), distinct)
    labels = KMeans(many, n_init=3, random_state=0).fit_predict(points)
    sums = [points[labels == label].sum(axis=0) for label in np.unique(labels)]
    while len(sums) > (count or 1):
        units = arrays.unit_rows(np.array(sums))
        likeness = units @ units.T - 2 * np.eye(len(units))
        first, second = sorted(divmod(int(likeness.argmax()), len(units)))
        if count is None and likeness.max() < _MERGE_ABOVE and len(sums) <= _MOST_SENSES:
            break
        sums[first] = sums[first] + sums.pop(second)
    centres = arrays.unit_rows(np.array(sums))
    for _ in range(3):
        labels = (points @ centres.T).argmax(axis=1)
        order = np.argsort(-np.bincount(labels), kind="stable")[: len(np.unique(labels))]
        centres = arrays.unit_rows(
            np.array([points[labels == label].sum(axis=0) for label in order])
        )
    return np.argsort(order)[np.searchsorted(np.sort(order), labels)], centres


def describe(direction: Floats, vectors: Vectors, word: str) -> list[str]:
    """The nearest words, among those common enough to be known to a reader."""
    scores = vectors.units[: max(len(vectors) // 3, 5000)] @ direction
    nearest = [vectors.words[row] for row in top_k(scores, _WORDS + 1)]
    return [other for other in nearest if other != word][:_WORDS]


def _windows(
    connection: Connection, word: StoredWord, vectors: Vectors
) -> tuple[list[tuple[str, int]], NDArray[np.int32]]:
    """Evenly spaced occurrences, each with the rows of the words around it."""
    rows = positions_by_id(connection, list(vectors.words))
    word_id, total = word.word_id, word.count
    rows[word_id] = -1
    places, windows = [], []
    for part in stored.read(connection, "id, tokens", having(connection, word_id)):
        ids, offsets = stored.token_ids(part["tokens"])
        names = part["id"].to_pylist()
        found = np.flatnonzero(ids == word_id)
        documents = np.searchsorted(offsets, found, side="right") - 1
        nth = np.arange(len(found)) - np.searchsorted(documents, documents)
        found, documents, nth = (
            a[:: -(-total // _MAX_OCCURRENCES)] for a in (found, documents, nth)
        )
        around = found[:, None] + np.arange(-REACH, REACH + 1)
        inside = (around >= offsets[documents, None]) & (around < offsets[documents + 1, None])
        windows.append(np.where(inside, rows[ids[np.clip(around, 0, len(ids) - 1)]], -1))
        places += [(names[at], int(which)) for at, which in zip(documents, nth, strict=True)]
    return places, np.concatenate(windows)

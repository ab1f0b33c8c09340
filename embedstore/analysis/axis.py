"""Put words, documents or slices on a scale between two lists of words."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.analysis.chance import mean_interval, split_test
from embedstore.analysis.contexts import find_word
from embedstore.analysis.periods import Step
from embedstore.analysis.slices import By, BySlice, read_slicing
from embedstore.analysis.usage import corpus_vectors, corpus_vectors_at
from embedstore.analysis.uses import read_uses
from embedstore.analysis.word_change import THIN
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.query.vectors import Vectors, known_among
from embedstore.settings.base import check_range
from embedstore.storage import documents
from embedstore.storage.conditions import select_documents
from embedstore.storage.vector_sets import set_name
from embedstore.storage.vector_tables import document_vectors
from embedstore.store import Store
from embedstore.table import Table

Words = str | Iterable[object]

_OBJECT_FACTOR = 10
"""How much larger ids and metadata are as Python's objects."""


@dataclass(frozen=True)
class WordScore:
    word: str
    score: float
    count: int


@dataclass(frozen=True)
class DocumentScore:
    id: str
    score: float
    source: str
    metadata: dict[str, Any]


@dataclass(frozen=True)
class SliceScore:
    label: str
    count: int
    """Of the word's uses, or of documents."""
    score: float | None
    low: float | None
    high: float | None
    """The 95% interval, from resampling records."""


@dataclass(frozen=True)
class Association:
    effect_size: float
    """The difference of the two mean scores, in standard deviations of all the words' scores."""
    p_value: float
    """One-sided: for the first group lying farther toward."""
    mean: float
    versus_mean: float


def axis(
    store: Store,
    toward: Words,
    away: Words = (),
    words: Words | None = None,
    *,
    min_count: int = 20,
    vectors: str | None = None,
) -> Table[WordScore]:
    """Cosines with the direction from `away` to `toward`, highest first.

    Without `words`, those of all that reach `min_count`. Without `away`, closeness to `toward`.
    """
    check_range("min_count", min_count, 1)
    known = corpus_vectors(store, vectors)
    direction = _direction(store, known, toward, away)
    if words is None:
        rows = np.flatnonzero(known.counts >= min_count)
    else:
        rows = _rows(store, known, words)
    scores = known.units[rows] @ direction
    found = (
        WordScore(known.words[rows[at]], float(scores[at]), int(known.counts[rows[at]]))
        for at in np.argsort(-scores, kind="stable")
    )
    return Table.of(WordScore, found)


def axis_documents(
    store: Store,
    toward: Words,
    away: Words = (),
    *,
    where: str | None = None,
    vectors: str | None = None,
) -> Table[DocumentScore]:
    """The score of each document's mean vector, highest first."""
    found = []
    with store.database.progress.task("Scoring"), store.database.read() as connection:
        known = corpus_vectors_at(store, connection, set_name(vectors))
        direction = _direction(store, known, toward, away)
        condition = "true" if where is None else select_documents(connection, where).condition
        size, resources = documents.label_bytes(connection, condition), store.database.resources
        resources.require(
            known.nbytes + _OBJECT_FACTOR * size, "This list", "narrow it with --where"
        )
        listed = "id, source, metadata"
        for rows, points in document_vectors(connection, known, listed, condition, resources):
            scores = arrays.unit_rows(points) @ direction
            columns = (rows[name].to_pylist() for name in ("id", "source", "metadata"))
            found += [
                DocumentScore(name, score, source, json.loads(metadata or "{}"))
                for score, name, source, metadata in zip(scores.tolist(), *columns, strict=True)
            ]
    return Table.of(DocumentScore, sorted(found, key=lambda each: (-each.score, each.id)))


def axis_slices(
    store: Store,
    toward: Words,
    away: Words = (),
    word: str | None = None,
    *,
    by: By,
    step: Step = None,
    where: str | None = None,
    min_count: int = THIN,
    vectors: str | None = None,
) -> BySlice[SliceScore]:
    """A word's score in each slice, or without one the mean of the documents' scores.

    A word's score is the mean over its occurrences, so a small slice is noisier but not biased.
    """
    check_range("min_count", min_count, 1)
    database, name = store.database, set_name(vectors)
    with database.progress.task("Reading"), database.read() as connection:
        known = corpus_vectors_at(store, connection, name)
        direction = _direction(store, known, toward, away)
        slicing = read_slicing(connection, database, by, step, where)
        sums: NDArray[Any]
        sizes: NDArray[Any]
        if word is None:
            sums, sizes = np.zeros((2, len(slicing.slice_of)))
            chosen = f"number < {len(sums)}", database.resources
            for rows, points in document_vectors(connection, known, "token_count", *chosen):
                records = slicing.record_of[arrays.to_numpy(rows["number"])]
                np.add.at(sums, records, arrays.unit_rows(points) @ direction)
                np.add.at(sizes, records, 1)
            owners = np.where(sizes > 0, slicing.slice_of, -1)
            totals = slicing.sums(np.arange(len(sizes)), sizes).astype(int)
            has_enough = totals > 0
        else:
            found_word = find_word(connection, word, store)
            uses = read_uses(database, connection, name, found_word, slicing)
            sums, sizes = uses.vectors @ direction, uses.sizes
            owners, totals, has_enough = uses.slices, uses.counts, uses.usable >= min_count
    found = []
    for at, each in enumerate(slicing.slices):
        estimate: tuple[float | None, ...] = (None, None, None)
        if has_enough[at]:
            estimate = mean_interval(sums[owners == at], sizes[owners == at])
        found.append(SliceScore(each.label, int(totals[at]), *estimate))
    return BySlice.laid_out(SliceScore, found, slicing.layout)


def association(
    store: Store,
    words: Words,
    versus: Words,
    toward: Words,
    away: Words = (),
    *,
    vectors: str | None = None,
) -> Association:
    """Whether `words` lie farther toward than `versus` do (Caliskan, Bryson and Narayanan 2017)."""
    known = corpus_vectors(store, vectors)
    direction = _direction(store, known, toward, away)
    groups = [_rows(store, known, each) for each in (words, versus)]
    if len(shared := np.intersect1d(groups[0], groups[1])):
        raise UsageError(f'"{known.words[shared[0]]}" is in both groups of words.')
    first, second = (known.units[rows] @ direction for rows in groups)
    spread = np.concatenate([first, second]).std(ddof=1) or 1
    effect = float((first.mean() - second.mean()) / spread)
    return Association(effect, split_test(first, second), float(first.mean()), float(second.mean()))


def _direction(store: Store, known: Vectors, toward: Words, away: Words) -> Floats:
    ends = [[each] if isinstance(each, str) else list(each) for each in (toward, away)]
    if not ends[0]:
        raise UsageError("Give at least one word for --toward.")
    middles = [known.units[_rows(store, known, each)].mean(axis=0) if each else 0 for each in ends]
    direction = middles[0] - middles[1]
    if np.linalg.norm(direction) < 1e-6:
        raise UsageError("The words of --toward and --away cancel out.")
    return arrays.unit_rows(np.asarray(direction))


def _rows(store: Store, known: Vectors, words: Words) -> NDArray[np.int64]:
    given = [words] if isinstance(words, str) else list(words)
    if not given:
        raise UsageError("A list of words is empty.")
    return np.unique(known.rows(known_among(known, given, store.database.progress)))

"""The documents that score best by their words, among those that a query admits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric.arrays import Floats, Ids, Longs
from embedstore.numeric.kernels import kernel
from embedstore.numeric.top_k import top_k
from embedstore.query.search.terms import Matches
from embedstore.storage.conditions import Condition

_FIRST_ROUND = 4
"""Times the number wanted."""
_GROWTH = 16
"""A filter is tried on the best few documents, and then on ever more. Each round costs a query."""
_ROUNDS_BEFORE_ALL = 6
"""After so many, as in a batch of queries, it is quicker to try the filter on all documents."""

Admit = Callable[[Longs], NDArray[np.bool_]]


@dataclass(frozen=True)
class Candidates:
    """Best first."""

    numbers: Longs
    scores: Floats


class Filter:
    """A user's condition, tried only on the documents that are asked about."""

    def __init__(self, condition: Condition, numbers: int) -> None:
        self._condition, self._rounds = condition, 0
        self._tried, self._passed = np.zeros((2, numbers), bool)

    def __call__(self, numbers: Longs) -> NDArray[np.bool_]:
        if len(new := numbers[~self._tried[numbers]]):
            self._rounds += 1
            if self._rounds > _ROUNDS_BEFORE_ALL:
                new = np.flatnonzero(~self._tried)
            self._passed[self._condition.passing(new)] = True
            self._tried[new] = True
        return self._passed[numbers]


def word_scores(sequence: list[int], matches: Matches, size: int) -> Floats:
    """Soft BM25, by document number.

    The documents that have all of several words share a bonus, so that a few such are never lost
    among many that repeat one word.
    """
    scores = np.zeros(size, np.float32)
    for term in sequence:
        _add(matches.numbers[term], matches.values[term], matches.strengths[term], scores)
    if len(terms := set(sequence)) > 1:
        rarest, *others = sorted(terms, key=matches.exact.__getitem__)
        complete = matches.with_word(rarest)
        for term in others:
            if len(complete):
                complete = _also_in(complete, matches.with_word(term), size)
        scores[complete] += matches.strengths[sequence].sum() / max(len(complete), 1)
    return scores


def require(scores: Floats, numbers: Ids) -> Floats:
    """The scores of some documents, and zeros for the rest."""
    kept = np.zeros_like(scores)
    kept[numbers] = scores[numbers]
    return kept


def best(scores: Floats, k: int, tests: list[Admit]) -> Candidates:
    """The best `k` documents with a score that pass all tests."""
    if not tests:
        lowest = scores[top_k(scores, k)].min(initial=np.inf)
        return _first(scores, np.flatnonzero(scores >= lowest if lowest else scores), k)
    rest, size = np.flatnonzero(scores), k * _FIRST_ROUND
    kept = rest[:0]
    while len(rest) and len(kept) < k:
        left = scores[rest]
        is_next = left >= np.partition(left, -size)[-size] if size < len(rest) else left > 0
        tried = rest[is_next]
        for test in tests:
            tried = tried[test(tried)]
        kept = np.concatenate([kept, tried])
        rest, size = rest[~is_next], size * _GROWTH
    return _first(scores, np.sort(kept), k)


def _first(scores: Floats, numbers: Longs, k: int) -> Candidates:
    """Of equals, the older comes first, however many are asked for."""
    kept = numbers[np.argsort(-scores[numbers], kind="stable")[:k]]
    return Candidates(kept, scores[kept])


@kernel
def _also_in(numbers: Ids, others: Ids, size: int) -> Ids:
    is_other = np.zeros(size, np.bool_)
    for number in others:
        is_other[number] = True
    return numbers[is_other[numbers]]


@kernel
def _add(numbers: Ids, values: Floats, strength: float, scores: Floats) -> None:
    for at in range(len(numbers)):
        scores[np.uint32(numbers[at])] += strength * values[at]

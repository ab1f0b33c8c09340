"""Pairs of neighbours, and the signs that they mean the same.

Opposites, halves of names and members of lists are neighbours too. But they occur together,
which synonyms seldom do, and they come in crowds.
"""

from dataclasses import dataclass

import numpy as np

from embedstore.analysis.synonyms.company import LEAST_SHARE, Company
from embedstore.analysis.synonyms.forms import Forms, shared_start
from embedstore.analysis.synonyms.scores import Signs
from embedstore.analysis.synonyms.vocabulary import LEADING_WORDS, Vocabulary
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats, Longs
from embedstore.numeric.resources import Resources, slices
from embedstore.numeric.top_k import nearest_many

NEIGHBORS = 20
_CROWD, _CLOSEST = 10, 3
_WORDS_PER_TASK = 1024


@dataclass(frozen=True)
class Neighborhoods:
    """By each word's place. Only the words in pairs have theirs."""

    places: Longs
    cosines: Floats

    def rank(self, words: Longs, others: Longs) -> Longs:
        """From 0. A word that is no neighbour comes after all."""
        matches = self.places[words] == others[:, None]
        return np.asarray(np.where(matches.any(axis=1), matches.argmax(axis=1), matches.shape[1]))


def neighbor_pairs(
    vocabulary: Vocabulary, forms: Forms, k: int, resources: Resources
) -> tuple[Longs, Longs, Neighborhoods]:
    """Words that are among each other's nearest `k`; or each asked word with its own.

    The first of a pair is the commoner. `allow, permit` stands for all its other forms.
    """
    pool = np.flatnonzero(vocabulary.is_common & (vocabulary.rows >= 0))
    shape = len(vocabulary.words), max(1, min(max(k, NEIGHBORS), len(pool) - 1))
    near = Neighborhoods(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
    if len(pool) < 2:
        return pool[:0], pool[:0], near
    words = pool if vocabulary.asked is None else vocabulary.asked
    words = words[vocabulary.rows[words] >= 0]
    _fill(near, words, pool, vocabulary, resources)
    a, b = np.repeat(words, min(k, shape[1])), near.places[words, :k].ravel().astype(np.int64)
    if vocabulary.asked is None:
        is_mutual = (a < b) & (near.rank(b, a) < min(k, shape[1]))
        a, b = a[is_mutual], b[is_mutual]
        families = np.sort(forms.families[np.stack([a, b])], axis=0)
    else:
        _fill(near, np.setdiff1d(b, words), pool, vocabulary, resources)
        families = np.stack([a, forms.families[b]])
    order = np.argsort(-vocabulary.cosines(a, b), kind="stable")
    kept = order[np.unique(families[:, order], axis=1, return_index=True)[1]]
    kept = kept[forms.families[a[kept]] != forms.families[b[kept]]]
    return np.minimum(a, b)[kept], np.maximum(a, b)[kept], near


def meaning_signs(
    vocabulary: Vocabulary, company: Company, near: Neighborhoods, a: Longs, b: Longs
) -> Signs:
    def of_both(values: Floats) -> Floats:
        return np.asarray((values[a] + values[b]) / 2)

    def with_neighbors(words: Longs, others: Longs, k: int) -> Floats:
        """How much words occur with the nearest of others."""
        shares = [
            company.share(words, neighbors) * (neighbors != words)
            for neighbors in near.places[others, :k].T
        ]
        return np.asarray(np.mean(shares, axis=0) + LEAST_SHARE)

    cosines, weights = near.cosines[:, :NEIGHBORS], company.weight(a, b)
    repeats = [company.weight(each, each) + 0.5 for each in (a, b)]
    is_number = np.array(
        [word[:1].isdigit() for word in vocabulary.words[:LEADING_WORDS]], np.float32
    )
    return {
        "cosine": vocabulary.cosines(a, b),
        "nearest": of_both(cosines[:, 0]),
        "crowd": of_both(cosines[:, :_CROWD].mean(axis=1)),
        "farthest": of_both(cosines[:, -1]),
        "rank": np.log1p(near.rank(a, b)) + np.log1p(near.rank(b, a)),
        "count": np.log(vocabulary.counts[a]),
        "rarer count": np.log(vocabulary.counts[b]),
        "focus": of_both(np.log(company.focus + 0.01)),
        "with numbers": of_both(np.sqrt(company.shares[:, :LEADING_WORDS] @ is_number)),
        "together": np.log(company.together(a, b)),
        "share together": np.log(weights / company.totals[b] + LEAST_SHARE),
        "together over repeated": np.log((weights + 0.5) / np.sqrt(repeats[0] * repeats[1])),
        "with own crowd": np.log(with_neighbors(a, a, _CROWD) * with_neighbors(b, b, _CROWD)),
        "with other's": np.log(with_neighbors(a, b, _CLOSEST) + with_neighbors(b, a, _CLOSEST)),
        **_letter_signs(vocabulary, a, b),
    }


def _letter_signs(vocabulary: Vocabulary, a: Longs, b: Longs) -> Signs:
    """Opposites often differ only in a prefix. An item's name says nothing."""
    rows = np.tile(np.array([0, 0, 7, 0, 0], np.float32), (len(a), 1))
    if not vocabulary.vectors.settings.items:
        for row, (x, y) in enumerate(zip(vocabulary.spell(a), vocabulary.spell(b), strict=True)):
            start, end = shared_start(x, y), shared_start(x[::-1], y[::-1])
            has_mark = "-" in x + y or "'" in x + y
            rows[row] = len(start), len(end), min(len(x), len(y)), x in y or y in x, has_mark
    names = "same start", "same end", "letters", "within", "mark"
    return dict(zip(names, np.minimum(rows, 7).T, strict=True))


def _fill(
    near: Neighborhoods, words: Longs, pool: Longs, vocabulary: Vocabulary, resources: Resources
) -> None:
    units, rows = vocabulary.vectors.units, vocabulary.rows
    candidates, own = units[rows[pool]], arrays.positions(words.tolist(), pool.tolist())

    def find(part: slice) -> None:
        queries, k = units[rows[words[part]]], near.places.shape[1]
        found, near.cosines[words[part]] = nearest_many(candidates, queries, k, own[part])
        near.places[words[part]] = pool[found]

    with resources.blas(1):
        resources.map(find, slices(len(words), _WORDS_PER_TASK))

"""Soft BM25. A term is a query's word together with the words that count toward it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats, Ids, Longs
from embedstore.numeric.kernels import kernel
from embedstore.numeric.resources import Resources, balanced_slices
from embedstore.numeric.top_k import nearest_many
from embedstore.query.search.lexicon import Lexicon
from embedstore.settings import searching as tuned
from embedstore.settings.searching import LENGTH_SHARE, SATURATION
from embedstore.storage.postings import Index

Links = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
"""Terms, the ids of words that count toward them, and how much."""

_POSTINGS_PER_TASK = 2**21
"""Each task needs scratch space for all documents, so small ones would waste time."""


@dataclass(frozen=True)
class Terms:
    """Term i has the `word_ids` and `weights` from `offsets[i]` to `offsets[i + 1]`.

    The word itself has the weight 1, and all others less.
    """

    numbers: dict[str, int]
    offsets: Longs
    word_ids: Longs
    weights: Floats
    is_common: NDArray[np.bool_]


@dataclass(frozen=True)
class Matches:
    """For each term, the documents that have it, with a value that grows with its uses there."""

    numbers: list[Ids]
    values: list[Floats]
    exact: list[int]
    """How many of the first documents have the very word."""
    strengths: Floats
    """What a value of 1 is worth."""

    def with_word(self, term: int) -> Ids:
        return self.numbers[term][: self.exact[term]]


def make_terms(words: Sequence[str], lexicon: Lexicon, *, use_vectors: bool) -> Terms:
    folded = [lexicon.folded(word) for word in words]
    distinct = list(dict.fromkeys(folded))
    terms, ids, is_same = lexicon.alike(distinct)
    spread = np.bincount(terms[is_same], lexicon.documents[ids[is_same]], len(distinct))
    is_common = spread > lexicon.common_above
    rows = np.full(len(distinct), -1)
    if use_vectors:
        np.maximum.at(rows, terms[is_same], lexicon.rows[ids[is_same]])
    links = [
        (terms, ids, np.where(is_same, 1, _form_weights(rows[terms], ids, lexicon))),
        _phrases(distinct, lexicon),
    ]
    if use_vectors:
        has_kin = [lexicon.settings.items or lexicon.has_forms(word) for word in distinct]
        links.append(_neighbors(np.where(np.array(has_kin, bool) & ~is_common, rows, -1), lexicon))
    terms, ids, weights = map(np.concatenate, zip(*links, strict=True))
    is_worthwhile = ~is_common[terms] & (lexicon.documents[ids] <= lexicon.common_above)
    order = np.flatnonzero((weights == 1) | ((weights > 0) & is_worthwhile))
    order = order[np.argsort(-weights[order], kind="stable")]
    order = order[np.unique(terms[order] * lexicon.size + ids[order], return_index=True)[1]]
    places = {word: at for at, word in enumerate(distinct)}
    return Terms(
        {word: places[plain] for word, plain in zip(words, folded, strict=True)},
        arrays.offsets_of(np.bincount(terms[order], minlength=len(distinct))),
        ids[order].astype(np.int64),
        weights[order].astype(np.float32),
        is_common,
    )


def _form_weights(rows: Longs, ids: Longs, lexicon: Lexicon) -> NDArray[Any]:
    agreement = np.full(len(ids), tuned.UNJUDGED_FORM)
    if lexicon.vectors is not None:
        judged, units = (rows >= 0) & (lexicon.rows[ids] >= 0), lexicon.vectors.units
        cosines = np.einsum("ij,ij->i", units[rows[judged]], units[lexicon.rows[ids[judged]]])
        agreement[judged] = np.clip(cosines / tuned.FORM_COSINE, 0, 1)
    return tuned.FORM_WEIGHT * agreement  # type: ignore[no-any-return]


def _phrases(words: list[str], lexicon: Lexicon) -> Links:
    pairs = [
        (at, each) for at, word in enumerate(words) for each in lexicon.phrases_with.get(word, ())
    ]
    terms, ids = np.array(pairs, np.int64).reshape(-1, 2).T
    return terms, ids, np.ones(len(pairs))


def _neighbors(rows: Longs, lexicon: Lexicon) -> Links:
    assert lexicon.vectors is not None
    units, terms = lexicon.vectors.units, np.flatnonzero(rows >= 0)
    own = np.where(rows[terms] < tuned.NEIGHBOR_WORDS, rows[terms], -1)
    near, cosines = nearest_many(
        units[: tuned.NEIGHBOR_WORDS], units[rows[terms]], tuned.NEIGHBORS, own
    )
    terms, ids = np.repeat(terms, near.shape[1]), lexicon.ids_by_row[near.ravel()]
    closeness = (cosines.ravel() - tuned.NEIGHBOR_COSINE) / (1 - tuned.NEIGHBOR_COSINE)
    return terms[ids >= 0], ids[ids >= 0], tuned.NEIGHBOR_WEIGHT * closeness[ids >= 0]


def find_matches(
    index: Index, terms: Terms, wanted: NDArray[np.bool_], lexicon: Lexicon, resources: Resources
) -> Matches:
    """Read the postings of the `wanted` terms. The others match nothing."""
    owners = np.repeat(np.arange(len(wanted)), np.diff(terms.offsets))
    table = index.read(np.unique(terms.word_ids[wanted[owners]]))
    word_ids = arrays.to_numpy(table["word_id"])
    order = np.argsort(word_ids, kind="stable")  # which is quick on a few sorted runs
    word_ids, numbers, counts, lengths = (
        arrays.take(arrays.to_numpy(table[name]), order)
        for name in ("word_id", "number", "count", "length")
    )
    asked = terms.word_ids.astype(np.int32)
    starts = np.searchsorted(word_ids, asked)
    stops = np.where(wanted[owners], np.searchsorted(word_ids, asked, side="right"), starts)

    def match(part: slice) -> list[tuple[Ids, Floats, int, float]]:
        uses, bounds = (
            np.zeros(lexicon.numbers, np.float32),
            terms.offsets[part.start : part.stop + 1],
        )
        return [
            _match(
                starts[a:b],
                stops[a:b],
                terms.weights[a:b],
                numbers,
                counts,
                lengths,
                lexicon.mean_length,
                uses,
            )
            for a, b in pairwise(bounds.tolist())
        ]

    parts = balanced_slices(np.bincount(owners, stops - starts, len(wanted)), _POSTINGS_PER_TASK)
    found = [each for part in resources.map(match, parts) for each in part]
    having, values, exact = ([each[at] for each in found] for at in range(3))
    spread = np.array([each[3] for each in found])
    idf = np.log1p((lexicon.total_documents - spread + 0.5) / (spread + 0.5))
    uses, documents = (
        np.bincount(owners, terms.weights * each[terms.word_ids], len(wanted))
        for each in (lexicon.counts, lexicon.documents)
    )
    strengths = idf * ((uses + 1.5) / (documents + 1)) ** tuned.BURSTINESS * wanted
    return Matches(having, values, exact, strengths.astype(np.float32))  # type: ignore[arg-type]


@kernel
def damping(length: float, mean_length: float) -> float:
    """BM25 gives a word that is used this often half of the most that it can give."""
    return SATURATION * (1 - LENGTH_SHARE + LENGTH_SHARE * length / mean_length)


@kernel
def _match(
    starts: Longs,
    stops: Longs,
    weights: Floats,
    numbers: Ids,
    counts: Ids,
    lengths: Ids,
    mean_length: float,
    uses: Floats,
) -> tuple[Ids, Floats, int, float]:
    """One term's documents and values, and how many have the very word, and the term in sum.

    `uses` is all zeros before and after. Documents that have the very word also share a value of
    1 among them, which is more than BM25 can give: so the only one that has it comes first.
    """
    size, exact = 0, 0
    for word in range(len(starts)):
        size += stops[word] - starts[word]
        exact += (stops[word] - starts[word]) * (weights[word] == 1)
        for at in range(starts[word], stops[word]):
            uses[numbers[at]] += weights[word] * counts[at]
    found, values = np.empty(size, np.int32), np.empty(size, np.float32)
    written, with_word, spread = 0, 0, 0.0
    for is_exact in (1, 0):
        for word in range(len(starts)):
            if (weights[word] == 1) != is_exact:
                continue
            for at in range(starts[word], stops[word]):
                used = uses[numbers[at]]
                if used > 0:
                    found[written] = numbers[at]
                    values[written] = used / (used + damping(lengths[at], mean_length))
                    values[written] += is_exact / max(exact, 1)
                    written += 1
                    with_word += is_exact
                    spread += min(used, 1.0)
                    uses[numbers[at]] = 0
    return found[:written], values[:written], with_word, spread

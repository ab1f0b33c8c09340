"""One word in each slice: what it is compared with, and the evidence for how it differs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from embedstore.analysis.chance import Tested, shuffle_test
from embedstore.analysis.slices import Slicing
from embedstore.analysis.uses import Uses
from embedstore.errors import UsageError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.top_k import top_k
from embedstore.query.vectors import Vectors

Comparison = tuple[str, list[int]]
"""A name, and the slices that it stands for."""

THIN = 10
"""With fewer uses in a slice, a word gets no estimate there."""
_NEIGHBOR_WORDS, _NEIGHBOR_COUNT = 30_000, 20
"""A rarer word is near a slice's vector for the few passages that the two share."""
_LEAST_NEIGHBORS = 1000
_LEAST_Z = 1.5
_PASSAGES = 2


def comparisons(
    slicing: Slicing,
    is_thin: NDArray[np.bool_],
    counts: NDArray[Any],
    reference: str | None,
    least: int,
) -> list[Comparison | None]:
    """For each slice the reference, the last period that is not thin, or the rest."""
    layout, labels = slicing.layout, [each.label for each in slicing.slices]
    found: list[Comparison | None] = []
    for at, (step, group) in enumerate(layout.places):
        if reference is not None:
            others = _references(slicing, reference, step, group)
        elif layout.is_ordered:
            earlier = [i for i in range(at) if layout.places[i][1] == group and not is_thin[i]]
            others = earlier[-1:]
        else:
            others = [i for i in range(len(labels)) if i != at]
        if is_thin[at] or at in others or counts[others].sum() < least:
            found.append(None)
        else:
            found.append((labels[others[0]] if len(others) == 1 else "the rest", others))
    return found


def _references(slicing: Slicing, reference: str, step: int, group: str) -> list[int]:
    """It names a slice, or a group at the same step, or a step in the same group."""
    layout, labels = slicing.layout, [each.label for each in slicing.slices]
    groups = list(dict.fromkeys(each for _, each in layout.places))
    if (at := _named(reference, layout.steps)) is not None:
        wanted = at, group
    elif (at := _named(reference, groups)) is not None:
        wanted = step, groups[at]
    elif (at := _named(reference, labels)) is not None:
        return [at]
    else:
        raise UsageError(f"No slice is named {reference}. They are: {'; '.join(labels[:30])}.")
    return [layout.places.index(wanted)] if wanted in layout.places else []


def _named(name: str, labels: list[str]) -> int | None:
    """A period may be typed with a hyphen, or by its start."""
    spellings = (labels, [each.lower().replace("–", "-") for each in labels])
    for listed, wanted in zip(spellings, (name, name.lower().replace("–", "-")), strict=True):
        if wanted in listed:
            return listed.index(wanted)
    starts = [each.partition("–")[0] for each in labels]
    return starts.index(name) if name in starts else None


def tested(uses: Uses, slicing: Slicing, at: int, others: list[int], shuffles: int) -> Tested:
    is_other = np.isin(uses.slices, others)
    if len(others) > 1 and (is_other & uses.is_even).any():
        is_other &= uses.is_even
    chosen = np.flatnonzero(is_other | (uses.slices == at))
    is_first = uses.slices[chosen] == at
    is_first ^= not is_first[0]  # so that two slices get one answer, whichever asks
    strata = slicing.stratum_of[uses.records[chosen]]
    return shuffle_test(uses.vectors[chosen], uses.sizes[chosen], is_first, strata, shuffles)


def nearest(vector: Floats, vectors: Vectors, word: str, k: int) -> list[str]:
    size = np.clip((vectors.counts >= _NEIGHBOR_COUNT).sum(), _LEAST_NEIGHBORS, _NEIGHBOR_WORDS)
    return nearest_leading(vector, vectors, word, k, int(size))


def nearest_leading(vector: Floats, vectors: Vectors, word: str, k: int, size: int) -> list[str]:
    """The nearest other words among the `size` most frequent."""
    matrix = vectors.matrix[:size]
    cosines = matrix @ vector / np.maximum(arrays.row_norms(matrix), 1e-30)
    found = [vectors.words[row] for row in top_k(cosines, k + 1)]
    return [other for other in found if other != word][:k]


def records_by_context(uses: Uses, size: int) -> NDArray[np.float64]:
    """For each slice and context, the root of its uses in each record, summed.

    The root keeps one record's pet phrase from speaking for a whole slice.
    """
    cells = uses.cells.tocoo()
    shape = len(uses.records), cells.shape[1]
    by_record = sparse.csr_array((np.ones(cells.nnz), (uses.owners[cells.row], cells.col)), shape)
    inside = np.flatnonzero(uses.slices >= 0)
    members = sparse.csr_array(
        (np.ones(len(inside)), (uses.slices[inside], inside)), (size, shape[0])
    )
    return np.asarray((members @ by_record.sqrt()).astype(np.float32).toarray())


def pooled(company: NDArray[Any], uses: Uses, others: Any) -> NDArray[Any]:
    """The sum of some slices' rows, each as if the same share of it had been read."""
    read = np.bincount(uses.slices + 1, uses.sizes, len(company) + 1)[1:]
    weights = (uses.counts / np.maximum(read, 1))[others]
    return np.asarray(weights / max(weights.max(), 1) @ company[others])


def distinctive(
    own: NDArray[Any], theirs: NDArray[Any], is_dull: NDArray[Any], k: int
) -> list[int]:
    """Contexts by the z of their log odds ratio (Monroe, Colaresi and Quinn 2008)."""
    if not theirs.any():
        return []
    prior = (own + theirs) / (own.sum() + theirs.sum()) * 100 + 0.25
    odds = np.log((own + prior) / own.sum()) - np.log((theirs + prior) / theirs.sum())
    scores = odds / np.sqrt(1 / (own + prior) + 1 / (theirs + prior))
    scores[is_dull | (own < 2)] = 0
    return [int(column) for column in top_k(scores, k) if scores[column] >= _LEAST_Z]


def typical(uses: Uses, at: int, contexts: list[int]) -> list[tuple[int, int]]:
    """Occurrences among a slice's own contexts, from different records."""
    chosen = np.flatnonzero(uses.slices[uses.owners] == at)
    has_context = uses.cells[chosen][:, contexts].sign()
    scores = has_context @ np.linspace(2, 1, len(contexts))
    best = chosen[np.argsort(-scores, kind="stable")]
    best = best[np.sort(np.unique(uses.owners[best], return_index=True)[1])[:_PASSAGES]]
    return list(
        zip(
            uses.occurrences.numbers[best].tolist(),
            uses.occurrences.nths[best].tolist(),
            strict=True,
        )
    )

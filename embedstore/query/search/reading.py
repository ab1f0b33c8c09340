"""Read documents' tokens for what postings do not know: where a query's words stand."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric.arrays import Floats, Ids, Longs
from embedstore.numeric.kernels import kernel
from embedstore.query.search.terms import Terms, damping

_PASSAGE_TOKENS = 100
"""About a paragraph. Shorter passages reward closeness more, and miss more of a long query."""
_SNIPPET_TOKENS = 24
_FARTHEST_PARTNER = 4
"""Common words may stand between two that belong together, as in `bank of the river`."""


class Pattern(NamedTuple):
    """One query, with its terms numbered from 0."""

    sequence: Longs
    """The term of each of its words."""
    strengths: Floats
    """For each term; 0 for one that is too common to count."""
    word_ids: Longs
    terms: Longs
    weights: Floats
    """The words that count toward the terms. One that is listed twice counts as its heavier."""


class Findings(NamedTuple):
    """For each document. Places are counted in tokens, and -1 is none."""

    together: Floats
    """The score of words that stand together as in the query."""
    passages: Floats
    """The score of its best passage."""
    verbatim: Longs
    """Where it first has all the query word for word."""
    snippets: Longs
    """Where a snippet should start."""


def pattern_of(sequence: list[int], terms: Terms, strengths: Floats) -> Pattern:
    """`strengths` has those of all `terms`. A term that is repeated counts that often."""
    places = {term: at for at, term in enumerate(dict.fromkeys(sequence))}
    own = np.array([places[term] for term in sequence], np.int64)
    distinct = np.array(list(places), np.int64)
    repeats = np.bincount(own, minlength=len(places)).astype(np.float32)
    members = _members(distinct, terms.offsets, terms.word_ids, terms.weights)
    return Pattern(own, strengths[distinct] * repeats, *members)


@kernel
def _members(
    chosen: Longs, offsets: Longs, word_ids: Longs, weights: Floats
) -> tuple[Longs, Longs, Floats]:
    size = 0
    for term in chosen:
        size += offsets[term + 1] - offsets[term]
    ids, terms, shares = (
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size, np.float32),
    )
    written = 0
    for own, term in enumerate(chosen):
        for at in range(offsets[term], offsets[term + 1]):
            ids[written], terms[written], shares[written] = word_ids[at], own, weights[at]
            written += 1
    return ids, terms, shares


@kernel
def examine(
    pattern: Pattern,
    ids: Ids,
    offsets: Longs,
    chosen: Longs,
    mean_length: float,
    links: Ids,
) -> Findings:
    """Read the `chosen` documents. `links` is scratch space by word id, zeros before and after."""
    _link(pattern, links)
    partners, gaps = _partners(pattern)
    together, passages = np.zeros(len(chosen), np.float32), np.zeros(len(chosen), np.float32)
    runs, snippets = np.empty(len(chosen), np.int64), np.empty(len(chosen), np.int64)
    uses = np.zeros(len(pattern.strengths), np.float64)
    for at, document in enumerate(chosen):
        tokens = ids[offsets[document] : offsets[document + 1]]
        places, found = _occurrences(tokens, links)
        runs[at] = _first_run(pattern, places, found)
        passages[at] = _best_stretch(pattern, places, found, _PASSAGE_TOKENS, uses)[0]
        snippets[at] = _best_stretch(pattern, places, found, _SNIPPET_TOKENS, uses)[1]
        _count_pairs(pattern, partners, gaps, places, found, uses)
        for term in range(len(uses)):
            if uses[term]:
                strength = min(pattern.strengths[term], pattern.strengths[partners[term]])
                together[at] += (
                    strength * uses[term] / (uses[term] + damping(len(tokens), mean_length))
                )
                uses[term] = 0
    for word in pattern.word_ids:
        links[word] = 0
    return Findings(together, passages, runs, snippets)


@kernel
def _link(pattern: Pattern, links: Ids) -> None:
    """Point each word to its place in the pattern's lists, counted from 1."""
    for at, word in enumerate(pattern.word_ids):
        if links[word] == 0 or pattern.weights[at] > pattern.weights[links[word] - 1]:
            links[word] = at + 1


@kernel
def _partners(pattern: Pattern) -> tuple[Longs, Longs]:
    """For each term, the next in the query that counts, and how far on it stands there, or 0."""
    partners, gaps = (
        np.zeros(len(pattern.strengths), np.int64),
        np.zeros(len(pattern.strengths), np.int64),
    )
    for at, term in enumerate(pattern.sequence):
        for ahead in range(at + 1, min(at + _FARTHEST_PARTNER + 1, len(pattern.sequence))):
            if gaps[term] == 0 and pattern.strengths[pattern.sequence[ahead]] > 0:
                partners[term], gaps[term] = pattern.sequence[ahead], ahead - at
    return partners, gaps


@kernel
def _occurrences(tokens: Ids, links: Ids) -> tuple[Ids, Ids]:
    """The places of the tokens that match, and theirs in the pattern's lists."""
    places, found = np.empty(len(tokens) + 1, np.int32), np.empty(len(tokens) + 1, np.int32)
    written = 0
    for place, word in enumerate(tokens):
        places[written], found[written] = place, links[word] - 1
        written += links[word] > 0
    return places[:written], found[:written]


@kernel
def _first_run(pattern: Pattern, places: Ids, found: Ids) -> int:
    run = pattern.sequence
    for first in range(len(places) - len(run) + 1 if len(run) else 0):
        length = 0
        while (
            length < len(run)
            and pattern.terms[found[first + length]] == run[length]
            and pattern.weights[found[first + length]] == 1
            and places[first + length] == places[first] + length
        ):
            length += 1
        if length == len(run):
            return int(places[first])
    return -1


@kernel
def _best_stretch(
    pattern: Pattern, places: Ids, found: Ids, width: int, uses: NDArray[np.float64]
) -> tuple[float, int]:
    """The highest score of `width` tokens in a row, and the place of their first match."""
    score = best = 0.0
    first, start = 0, -1
    for last in range(len(places)):
        if pattern.strengths[pattern.terms[found[last]]] == 0:
            continue
        score += _use(pattern, found[last], 1, uses)
        while (
            places[first] <= places[last] - width
            or not pattern.strengths[pattern.terms[found[first]]]
        ):
            score += _use(pattern, found[first], -1, uses)
            first += 1
        if score > best + 1e-6:
            best, start = score, places[first]
    uses.fill(0)
    return best, start


@kernel
def _use(pattern: Pattern, link: int, sign: int, uses: NDArray[np.float64]) -> float:
    """Count a match in or out of a stretch, and return the change of its score."""
    term = pattern.terms[link]
    if pattern.strengths[term] == 0:
        return 0.0
    before = uses[term]
    uses[term] += sign * pattern.weights[link]
    return float(pattern.strengths[term] * (1 / (1 + before) - 1 / (1 + uses[term])))


@kernel
def _count_pairs(
    pattern: Pattern,
    partners: Longs,
    gaps: Longs,
    places: Ids,
    found: Ids,
    uses: NDArray[np.float64],
) -> None:
    """Add up how often each term has its partner after it, no farther on than in the query."""
    for first in range(len(places)):
        term, weight = pattern.terms[found[first]], 0.0
        for second in range(first + 1, len(places)):
            if places[second] > places[first] + gaps[term]:
                break
            if pattern.terms[found[second]] == partners[term]:
                weight = max(weight, pattern.weights[found[second]])
        uses[term] += pattern.weights[found[first]] * weight

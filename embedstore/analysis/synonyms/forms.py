"""Tell forms of one word by the endings that alternate in this corpus, whatever its language."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from embedstore.analysis.synonyms.vocabulary import Vocabulary
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Longs
from embedstore.text.stopwords import ENGLISH

Endings = tuple[str, ...]

_ENGLISH = "/s /es /'s /d /ed /ing ies/y ied/y e/ing ed/ing ed/s d/s es/ing ing/s"
_ENGLISH_ENDINGS = frozenset(tuple(each.split("/")) for each in _ENGLISH.split())
"""A small corpus does not show even these."""
_ENGLISH_SHARE = 0.15
"""Of a corpus's tokens, for its function words."""
_LEAST_COSINE, _LEAST_COUNT = 0.35, 20
_LEAST_PAIRS, _LEAST_SHARE = 8, 0.003
"""Endings alternate if this many, and this share, of the pairs that reach those have them."""


@dataclass(frozen=True)
class Forms:
    endings: frozenset[Endings]
    a: Longs
    b: Longs
    """The pairs to list. They have such endings, and vectors that agree."""
    families: Longs
    """For each word, a number that its forms share."""

    is_english: bool = False

    def is_sure(self, a: str, b: str) -> bool:
        """In English, endings that alternate also make other words, as in `fat|al` and `hrs|d`."""
        if min(len(a), len(b)) < 3:
            return False
        if not self.is_english:
            return True
        endings, start = _endings(a, b), shared_start(a, b)
        if "d" in endings:
            return endings in _ENGLISH_ENDINGS and start.endswith("e")
        if endings == ("", "es"):
            return start.endswith(("s", "x", "z", "ch", "sh", "o"))
        return endings in _ENGLISH_ENDINGS

    def has_endings(self, a: str, b: str) -> bool:
        return a[:2] == b[:2] and _endings(a, b) in self.endings


def find_forms(vocabulary: Vocabulary) -> Forms:
    size, none = len(vocabulary.words), np.zeros(0, np.int64)
    if vocabulary.vectors.settings.items:
        return Forms(frozenset(), none, none, np.arange(size))
    places = np.flatnonzero(vocabulary.is_term & (vocabulary.rows >= 0))
    spellings = vocabulary.spellings(places)
    a, b = (places[each] for each in spellings.alike(spellings)[:2])
    a, b = a[a < b], b[a < b]
    is_close = vocabulary.cosines(a, b) >= _LEAST_COSINE
    a, b = a[is_close], b[is_close]
    differences = list(map(_endings, vocabulary.spell(a), vocabulary.spell(b), strict=True))
    # Rare words would bring in the endings that slips of the fingers leave.
    usual = list(compress(differences, vocabulary.counts[b] >= _LEAST_COUNT))
    least = max(_LEAST_PAIRS, _LEAST_SHARE * len(usual))
    endings = set(_ENGLISH_ENDINGS)
    for (first, second), pairs in Counter(usual).items():
        if pairs >= least and first[-1:] != second[-1:]:  # -or and -our are spellings
            endings.add((first, second))
    are_forms = np.array([each in endings for each in differences], bool)
    a, b = a[are_forms], b[are_forms]
    links = sparse.coo_array((np.ones(len(a)), (a, b)), shape=(size, size))
    families = connected_components(links, directed=False)[1]
    is_listed = vocabulary.is_wanted(a, b) & (
        vocabulary.is_common[a] | (vocabulary.asked is not None)
    )
    function_words = vocabulary.counts[arrays.positions(vocabulary.words, ENGLISH) >= 0].sum()
    is_english = function_words >= _ENGLISH_SHARE * vocabulary.counts.sum()
    is_english |= "the" in vocabulary.vectors.settings.stopwords
    return Forms(frozenset(endings), a[is_listed], b[is_listed], families, bool(is_english))


def shared_start(a: str, b: str) -> str:
    size = 0
    for x, y in zip(a, b, strict=False):
        if x != y:
            break
        size += 1
    return a[:size]


def _endings(a: str, b: str) -> Endings:
    start, first, second = len(shared_start(a, b)), min(a, b), max(a, b)
    is_doubled = first[start - 1 :] == second[start : start + 1] and len(second) > start + 2
    return first[start:], second[start + is_doubled :]  # as in put|t|ing

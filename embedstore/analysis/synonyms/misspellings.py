"""Words that are one slip of the fingers apart, and the signs that they are the same word."""

import numpy as np

from embedstore.analysis.synonyms.company import Company
from embedstore.analysis.synonyms.forms import Forms, shared_start
from embedstore.analysis.synonyms.scores import Signs, stand_in_signs
from embedstore.analysis.synonyms.vocabulary import Vocabulary
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Longs
from embedstore.numeric.kernels import kernel
from embedstore.query.search.spellings import Letters

_LETTERS = range(4, 41)
"""Shorter words resemble too many others."""
_VOWELS = frozenset("aeiouy")


def close_pairs(vocabulary: Vocabulary) -> tuple[Longs, Longs]:
    """Pairs of a common word and a rarer one that are equal once each loses a letter or none."""
    places = np.flatnonzero(
        (vocabulary.is_term | vocabulary.is_original) & np.isin(vocabulary.lengths, _LETTERS)
    )
    spellings = vocabulary.spellings(places)
    owners = np.repeat(places, vocabulary.lengths[places] + 1)
    hashes = _remainder_hashes(spellings.letters, spellings.offsets)
    is_common = vocabulary.is_original[owners]
    common = arrays.table(hash=hashes[is_common], a=owners[is_common])
    pairs = arrays.table(hash=hashes, b=owners).join(common, "hash", join_type="inner")
    a, b = arrays.to_numpy(pairs["a"]), arrays.to_numpy(pairs["b"])
    size = len(vocabulary.words)
    return np.divmod(np.unique((a * size + b)[(a < b) & vocabulary.is_term[b]]), size)


def slips(vocabulary: Vocabulary, forms: Forms, a: Longs, b: Longs) -> tuple[Longs, Longs]:
    """Those that differ by one letter or by a swap of two, and not as forms do."""
    words = zip(vocabulary.spell(a), vocabulary.spell(b), strict=True)
    is_kept = np.array([_is_slip(*pair) and not forms.has_endings(*pair) for pair in words], bool)
    return a[is_kept], b[is_kept]


def slip_signs(vocabulary: Vocabulary, company: Company, a: Longs, b: Longs) -> Signs:
    rows = []
    for word, other in zip(vocabulary.spell(a), vocabulary.spell(b), strict=True):
        start, was, now, end = _difference(word, other)
        changed = was + now
        rows.append(
            (
                min(len(word), 12),
                len(was) == 2,
                len(changed) == 1 and changed in (start[-1:], end[:1]),
                len(changed) == 2,
                _VOWELS.issuperset(changed),
                not changed.isalpha(),
                min(len(start), 3),
                min(len(end), 2),
            )
        )
    names = "letters", "swap", "doubling", "replaced", "vowels", "mark", "from start", "from end"
    return {
        **stand_in_signs(vocabulary, company, a, b),
        "share together": np.sqrt(company.weight(a, b) / company.totals[b]),
        **dict(zip(names, np.array(rows, np.float32).reshape(-1, len(names)).T, strict=True)),
    }


def _difference(a: str, b: str) -> tuple[str, str, str, str]:
    """The start that two words share, the middle of each, and the end that they share."""
    start = shared_start(a, b)
    a, b = a[len(start) :], b[len(start) :]
    end = shared_start(a[::-1], b[::-1])[::-1]
    return start, a.removesuffix(end), b.removesuffix(end), end


def _is_slip(a: str, b: str) -> bool:
    _, was, now, _ = _difference(a, b)
    return max(len(was), len(now)) == 1 or (len(was) == 2 and was == now[::-1])


@kernel
def _remainder_hashes(letters: Letters, offsets: Longs) -> Longs:
    """For each word, a hash of it without each of its letters in turn, and then one of it whole."""
    hashes, filled = np.zeros(len(letters) + len(offsets) - 1, np.int64), 0
    for word in range(len(offsets) - 1):
        for left_out in range(offsets[word], offsets[word + 1] + 1):
            for at in range(offsets[word], offsets[word + 1]):
                if at != left_out:
                    hashes[filled] = hashes[filled] * 1_000_003 + np.int64(letters[at])
            filled += 1
    return hashes

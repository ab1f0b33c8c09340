"""Words such as `flt` and `govt`, the longer words that have their letters, and the signs."""

import numpy as np

from embedstore.analysis.synonyms.company import Company
from embedstore.analysis.synonyms.forms import Forms, shared_start
from embedstore.analysis.synonyms.scores import Signs, stand_in_signs
from embedstore.analysis.synonyms.vocabulary import Vocabulary
from embedstore.numeric.arrays import Longs
from embedstore.numeric.kernels import kernel
from embedstore.query.search.spellings import Letters

_LETTERS = range(2, 7)
_LEAST_COUNT = 3
"""With fewer uses, one of the many longer words always fits by chance."""
_BEST = 3
_WITHOUT_VOWELS = str.maketrans("", "", "aeiou")


def shortening_pairs(vocabulary: Vocabulary) -> tuple[Longs, Longs]:
    """Pairs of a common word and one that keeps its first letter and some others, in order."""
    is_short = np.isin(vocabulary.lengths, _LETTERS) & (vocabulary.counts >= _LEAST_COUNT)
    shorts = np.flatnonzero(is_short & vocabulary.is_term)
    shorts = shorts[[word.isalpha() for word in vocabulary.spell(shorts)]]
    longs = np.flatnonzero(vocabulary.is_original)
    longs = np.array(sorted(longs.tolist(), key=vocabulary.words.__getitem__), np.int64)
    if vocabulary.asked is not None:
        asked = {word[0] for word in vocabulary.spell(vocabulary.asked)}
        shorts = shorts[[word[0] in asked for word in vocabulary.spell(shorts)]]
    long, short = vocabulary.spellings(longs), vocabulary.spellings(shorts)
    initials, wanted = (each.letters[each.offsets[:-1]] for each in (long, short))
    ranges = np.searchsorted(initials, wanted), np.searchsorted(initials, wanted, "right")
    found = _within(long.letters, long.offsets, short.letters, short.offsets, *ranges)
    return longs[found[::2]], shorts[found[1::2]]


def likeliest(
    vocabulary: Vocabulary, company: Company, forms: Forms, a: Longs, b: Longs
) -> tuple[Longs, Longs]:
    """For each short word, the few whose contexts it fits best."""
    order = np.lexsort((-company.fit(a, b), b))
    a, b = a[order], b[order]
    is_best = np.arange(len(b)) - np.searchsorted(b, b) < _BEST
    a, b = a[is_best], b[is_best]
    is_form = np.array(
        list(map(forms.has_endings, vocabulary.spell(a), vocabulary.spell(b), strict=True)), bool
    )
    is_form |= forms.families[a] == forms.families[b]
    return a[~is_form], b[~is_form]


def shortening_signs(vocabulary: Vocabulary, company: Company, a: Longs, b: Longs) -> Signs:
    rows = []
    for word, short in zip(vocabulary.spell(a), vocabulary.spell(b), strict=True):
        consonants, kept = (each[1:].translate(_WITHOUT_VOWELS) for each in (word, short))
        start = len(shared_start(word, short))
        is_initials = short == "".join(part[:1] for part in word.replace("-", " ").split())
        rows.append(
            (
                min(len(word), 14),
                len(short),
                start / len(short) if not is_initials else 1,
                len(kept) == len(short) - 1,
                len(shared_start(consonants, kept)) / max(len(kept), 1),
                len(kept) / max(len(consonants), 1),
                word[-1] == short[-1],
                not word.isalpha() and not is_initials,
            )
        )
    names = "letters", "left", "start", "no vowels", "in a row", "kept", "same end", "compound"
    return {
        **stand_in_signs(vocabulary, company, a, b),
        **dict(zip(names, np.array(rows, np.float32).reshape(-1, len(names)).T, strict=True)),
    }


@kernel
def _within(
    letters: Letters,
    offsets: Longs,
    short_letters: Letters,
    short_offsets: Longs,
    firsts: Longs,
    lasts: Longs,
) -> Longs:
    """In turn, a word of a short one's range that has its letters and two more; and that one."""
    found = []
    for short in range(len(firsts)):
        start, end = short_offsets[short], short_offsets[short + 1]
        for word in range(firsts[short], lasts[short]):
            if offsets[word + 1] - offsets[word] < end - start + 2:
                continue
            wanted = start
            for at in range(offsets[word], offsets[word + 1]):
                if wanted < end and letters[at] == short_letters[wanted]:
                    wanted += 1
            if wanted == end:
                found.append(word)
                found.append(short)
    return np.array(found, np.int64)

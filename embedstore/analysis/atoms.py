"""A word's senses, by sparse coding of the vectors (Arora et al. 2018)."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from embedstore.analysis.senses import Sense, describe
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.query.vectors import Vectors
from embedstore.settings.base import check_range
from embedstore.table import Table

# More words and rounds give steadier atoms, and each costs time in proportion.
_TRAINING_WORDS = 20_000
_ROUNDS = 6
_WORDS_PER_ATOM = 10
"""With fewer, an atom is just one word."""
_PER_WORD = 5
"""More atoms rebuild a word better, but the later ones are mostly noise."""


def sparse_senses(
    vectors: Vectors, word: str, count: int | None = None, atoms: int = 2000
) -> Table[Sense]:
    """The atoms that add up to a word's vector, heaviest first. These senses have no passages."""
    check_range("atoms", atoms, 2, 20_000)
    check_range("count", count or _PER_WORD, 1, 50)
    row = vectors.index(word)
    dictionary, mean = _dictionary(vectors, atoms)
    chosen, weights = _encode(vectors.units[row : row + 1] - mean, dictionary, count or _PER_WORD)
    kept = [at for at in np.argsort(-weights[0]) if weights[0, at] > 1e-3]
    total = weights[0, kept].sum()
    rows = [
        Sense(float(weights[0, at] / total), describe(atom, vectors, vectors.words[row]), [], atom)
        for at, atom in zip(kept, dictionary[chosen[0, kept]], strict=True)
    ]
    return Table.of(Sense, rows)


@lru_cache(maxsize=1)
def _dictionary(vectors: Vectors, atoms: int) -> tuple[Floats, Floats]:
    """Alternate between coding the words and least squares for the atoms (Engan et al. 1999).

    scikit-learn's dictionary learning codes one word at a time, and takes minutes at this size.
    """
    mean = vectors.units[:_TRAINING_WORDS].mean(axis=0)
    words = vectors.units[:_TRAINING_WORDS] - mean
    atoms = max(min(atoms, len(words) // _WORDS_PER_ATOM), min(2, len(words)))
    dictionary = arrays.unit_rows(words[np.random.default_rng(0).choice(len(words), atoms, False)])
    for _ in range(_ROUNDS):
        chosen, weights = _encode(words, dictionary, _PER_WORD)
        pointers = np.arange(0, chosen.size + 1, chosen.shape[1])
        codes = csr_array(
            (np.maximum(weights, 0).ravel(), chosen.ravel(), pointers), (len(words), atoms)
        )
        gram = (codes.T @ codes).toarray() + 1e-3 * np.eye(atoms, dtype=np.float32)
        dictionary = arrays.unit_rows(np.linalg.solve(gram, codes.T @ words + 1e-3 * dictionary))
    return dictionary, mean


def _encode(words: Floats, dictionary: Floats, count: int) -> tuple[NDArray[np.int64], Floats]:
    """Orthogonal matching pursuit for all words at once, toward positive coefficients."""
    chosen, residuals = np.empty((len(words), 0), np.int64), words
    for size in range(1, min(count, len(dictionary)) + 1):
        scores = residuals @ dictionary.T
        np.put_along_axis(scores, chosen, -np.inf, axis=1)
        chosen = np.column_stack([chosen, scores.argmax(axis=1)])
        atoms = dictionary[chosen]
        gram = atoms @ atoms.transpose(0, 2, 1) + 1e-4 * np.eye(size, dtype=np.float32)
        weights = np.linalg.solve(gram, atoms @ words[:, :, None])
        residuals = words - (weights.transpose(0, 2, 1) @ atoms)[:, 0]
    return chosen, weights[:, :, 0]

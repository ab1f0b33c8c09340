"""The seam between a store and the methods: what a method is given and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric.resources import Resources
from embedstore.progress import Progress
from embedstore.settings import CountSettings, RefreshSettings

Need = Literal["pmi", "weight", "tokens"]
"""What is read for a method, in one transaction, before it starts."""


@dataclass(frozen=True)
class Corpus:
    """A consistent view of a store, limited to the words that reach the minimum count."""

    settings: CountSettings
    resources: Resources
    progress: Progress
    words: list[str]
    """Most frequent first; ties in code point order."""
    counts: NDArray[np.int64]
    word_totals: NDArray[np.float64]
    """n(w): each word's weight over all contexts, those below the minimum count included."""
    context_totals: NDArray[np.float64]
    rare_context_totals: NDArray[np.float64]
    """n(c) of the words below the minimum count."""
    total: float
    """N: the weight of all pairs."""
    matrix: Any = None
    """PMI or n(w,c) for each pair that occurs, even where it is zero: a sorted scipy `csr_array`
    of float32, words by contexts. The method may overwrite its values."""
    tokens: tuple[NDArray[np.int32], NDArray[np.int64]] | None = None
    """All tokens as positions in `words` (-1 if too rare), and the documents' n + 1 offsets.
    Documents are ordered by their content."""


@dataclass(frozen=True)
class Fit:
    """A set of vectors, with what a later fit or an inferred vector needs."""

    words: list[str]
    vectors: NDArray[np.float32]
    """One row per word: finite and never zero."""
    singular_values: NDArray[np.float64]
    """Strongest first; empty for a method that has none."""
    word_state: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Numeric arrays whose rows belong to the leading `words`. An erased word's rows go with it."""
    constants: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Small numeric arrays that are about no single word."""
    notices: tuple[str, ...] = ()
    """Sentences for the user. They are not stored."""


@dataclass(frozen=True)
class Method:
    needs: Need
    fit: Callable[[Corpus, RefreshSettings, Fit | None], Fit]
    """It runs with BLAS held to one thread. The last argument is None for a cold start."""

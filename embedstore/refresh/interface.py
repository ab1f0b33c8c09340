"""The seam between a store and the methods: what a method is given and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from embedstore.progress import Progress
from embedstore.resources import Resources
from embedstore.settings import CountSettings, RefreshSettings


class Corpus(Protocol):
    """A consistent view of a store, limited to the words that reach the minimum count.

    Matrices are scipy `csr_array`s of float32, words by contexts in the order of `words`, with
    sorted int32 indices. They hold an entry for each pair that occurs, even where it is zero.
    """

    settings: CountSettings
    resources: Resources
    progress: Progress
    words: list[str]
    """Most frequent first; ties in code point order."""
    counts: NDArray[np.int64]
    word_totals: NDArray[np.float64]
    """n(w): each word's weight over all contexts, those below the minimum count included."""
    context_totals: NDArray[np.float64]
    total: float
    """N: the weight of all pairs."""

    def pmi(self) -> Any:
        """PMI as the `pmi` view has it. Call once: the caller may overwrite the values."""

    def weights(self) -> Any:
        """n(w,c), in the pattern of `pmi`. Only if the method's `Needs` name it."""

    def tokens(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """All tokens as positions in `words` (-1 if too rare), and the documents' n + 1 offsets.

        Documents are ordered by their content. Only if the method's `Needs` name it.
        """

    def recount(self, settings: CountSettings) -> Any:
        """n(w,c) under another window, from `tokens`."""


@dataclass(frozen=True)
class Needs:
    """What is read for a method, all in one transaction, before it starts."""

    pmi: bool = False
    weights: bool = False
    tokens: bool = False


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


Method = Callable[[Corpus, RefreshSettings, Fit | None], Fit]

"""The methods whose cells follow from a word's own row. docs/methods.md has their formulas."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.numeric.arrays import Floats, Ids
from embedstore.numeric.resources import Resources
from embedstore.numeric.sparse import transform_cells
from embedstore.refresh.rows import Rows
from embedstore.settings import RefreshSettings


@dataclass(frozen=True)
class Contexts:
    """What a cell needs to know of the corpus. It is frozen with the axes."""

    totals: NDArray[np.float64]
    """n(c) of each column."""
    total: float
    """N: the weight of all pairs."""
    smoothed_total: float
    """The sum of n(c) to the power `smoothing`, over all words."""

    @classmethod
    def of(cls, totals: NDArray[Any], every_total: NDArray[Any], smoothing: float) -> Contexts:
        positive = np.sort(every_total[every_total > 0])  # a sum must not depend on words' ids
        return cls(totals, float(positive.sum()), float((positive**smoothing).sum()))


Formula = Callable[[Floats, Floats, Ids, Contexts, RefreshSettings], Any]
"""From cells' n(w,c), their n(w) and their columns, to their values."""

_SCALES: dict[str, Callable[[Floats], Any]] = {
    "none": np.asarray,
    "sqrt": np.sqrt,
    "log": np.log1p,
    "cap": lambda counts: np.minimum(counts, 100),
}


def weighed(
    rows: Rows, contexts: Contexts, settings: RefreshSettings, resources: Resources
) -> Rows:
    """The rows with the method's values in the place of their counts, which are overwritten."""
    formula, totals = FORMULAS[settings.method], rows.totals.astype(np.float32)

    def value(weights: Floats, words: Ids, columns: Ids) -> Any:
        return formula(weights, totals[words], columns, contexts, settings)

    return replace(rows, cells=transform_cells(rows.cells, value, resources))


def _lift(n: Floats, n_word: Floats, columns: Ids, contexts: Contexts) -> Any:
    """e^PMI."""
    rarities = contexts.total / np.maximum(contexts.totals, 1e-9)
    return n / n_word * rarities.astype(np.float32)[columns]


def _soft_pmi(n: Floats, n_word: Floats, columns: Ids, contexts: Contexts, _: object) -> Any:
    return np.log1p(_lift(n, n_word, columns, contexts))


def _pmi(n: Floats, n_word: Floats, columns: Ids, contexts: Contexts, _: object) -> Any:
    return np.log(_lift(n, n_word, columns, contexts))


def _ppmi(
    n: Floats, n_word: Floats, columns: Ids, contexts: Contexts, given: RefreshSettings
) -> Any:
    smoothed = Contexts(contexts.totals**given.smoothing, contexts.smoothed_total / given.shift, 0)
    return np.maximum(np.log(_lift(n, n_word, columns, smoothed)), 0)


def _counts(n: Floats, n_word: Floats, columns: Ids, _: object, given: RefreshSettings) -> Any:
    return _SCALES[given.scale](n)


def _coals(n: Floats, n_word: Floats, columns: Ids, contexts: Contexts, _: object) -> Any:
    total, by_word, by_context = contexts.total, n_word.astype(float), contexts.totals[columns]
    spread = np.sqrt(np.maximum(by_word * (total - by_word) * by_context * (total - by_context), 0))
    excess = np.maximum(total * n.astype(float) - by_word * by_context, 0)
    return np.sqrt(excess / np.where(spread > 0, spread, np.inf))


def _hellinger(n: Floats, n_word: Floats, columns: Ids, contexts: Contexts, _: object) -> Any:
    return np.sqrt(n / n_word)


FORMULAS: dict[str, Formula] = {
    "soft-pmi": _soft_pmi,
    "pmi": _pmi,
    "ppmi": _ppmi,
    "counts": _counts,
    "coals": _coals,
    "hellinger": _hellinger,
}

"""The settings that a set of vectors is computed with, and remembers."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from embedstore.errors import UsageError
from embedstore.settings.base import Settings, check_choice, check_number, check_range, option

METHODS = (
    *("soft-pmi", "pmi", "ppmi", "counts", "hal", "coals", "hellinger", "lsa", "glove"),
    *("word2vec-sg", "word2vec-cbow"),
)
NEED_DOCUMENTS = ("hal", "lsa", "word2vec-sg", "word2vec-cbow")
"""The methods that read the documents' tokens. The others need only the counts."""
SOLVERS = ("fast", "exact")
SCALES = ("none", "sqrt", "log", "cap")
MAX_DIM = 4096
DEFAULT_SUBWORDS = 2.0

_WITHOUT_SVD = ("glove", "word2vec-sg", "word2vec-cbow")
_ONLY_FOR = {
    "subwords": "soft-pmi",
    "polish": "soft-pmi",
    "shift": "ppmi",
    "smoothing": "ppmi",
    "scale": "counts",
}


@dataclass(frozen=True)
class RefreshSettings(Settings):
    dim: int = option(300, "Dimensions; 300 at first.")
    min_count: int = option(5, "Rarer words get no vector; 5 at first.")
    min_documents: int = option(1, "Words in fewer documents get no vector; 1 at first.")
    method: str = option("soft-pmi", f"One of {', '.join(METHODS)}.", "NAME")
    solver: str = option("fast", "exact is scipy's.", "|".join(SOLVERS))
    basis_words: int = option(
        30_000, "The most frequent words that give the axes; 30,000 at first."
    )
    subwords: float | None = option(
        None, "soft-pmi: the weight of spelling; 2 for text, 0 for items."
    )
    polish: bool = option(
        False, "soft-pmi: take longer, for better analogies.", flags="--polish/--no-polish"
    )
    shift: float = option(1.0, "ppmi: the k of PMI - ln k.")
    smoothing: float = option(1.0, "ppmi: the power of context totals, such as 0.75.")
    scale: str = option("none", "counts: how they are scaled.", "|".join(SCALES))
    documents: bool = option(
        False, "Keep a table of document vectors.", flags="--documents/--no-documents"
    )
    prior: str | None = option(
        None,
        "Blend in pretrained vectors: a file, a store, or an ONNX model's folder or Hugging Face "
        "name. none stops that.",
        "NAME_OR_PATH",
    )
    prior_weight: float | None = option(
        None, "The prior's share, from 0 to 1. auto, at first, gives rare words more.", kind=str
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("dim", self.dim, 1, MAX_DIM)
        check_range("min_count", self.min_count, 1)
        check_range("min_documents", self.min_documents, 1)
        check_range("basis_words", self.basis_words, 2)
        check_choice("method", self.method, METHODS)
        check_choice("solver", self.solver, SOLVERS)
        check_choice("scale", self.scale, SCALES)
        check_number("subwords", self.subwords or 0, 0, 100)
        check_number("shift", self.shift, 0.01, 1000)
        check_number("smoothing", self.smoothing, 0, 1)
        check_number("prior_weight", self.prior_weight or 0, 0, 1)

    def changed(self, **options: Any) -> Self:
        """Apply a user's options. Another method forgets those of the old one."""
        given = self.given(options)
        method = given.get("method", self.method)
        check_choice("method", method, METHODS)
        for name, owner in _ONLY_FOR.items():
            if method != owner:
                default = getattr(RefreshSettings, name)
                if given.get(name) and given[name] != default:
                    raise UsageError(f"{name} is a setting of the method {owner}, not of {method}.")
                given[name] = default
        if method in _WITHOUT_SVD:
            for name in ("solver", "basis_words"):
                if given.get(name, getattr(self, name)) != getattr(self, name):
                    raise UsageError(f"{name} is a setting of an SVD, and {method} has none.")
        return replace(self, **given | self._prior_options(given))

    def _prior_options(self, given: dict[str, Any]) -> dict[str, Any]:
        prior, weight = given.get("prior", self.prior), given.get("prior_weight", self.prior_weight)
        if prior is None or prior == "none":
            if "prior_weight" in given:
                raise UsageError("--prior-weight has no effect without a --prior.")
            return {"prior": None, "prior_weight": None}
        if not isinstance(prior, str | os.PathLike) or prior == "":
            raise UsageError(f"prior must be a path or a model's name, not {prior!r:.40}.")
        if isinstance(weight, str):
            with suppress(ValueError):
                weight = None if weight == "auto" else float(weight)
        return {"prior": os.fspath(prior), "prior_weight": weight}

    @property
    def is_incremental(self) -> bool:
        """Whether a word's vector follows from its own row and the axes."""
        return self.method not in (*NEED_DOCUMENTS, "glove") and not self.polish

    def subword_weight(self, items: bool) -> float:
        if self.subwords is None:
            return DEFAULT_SUBWORDS if self.method == "soft-pmi" and not items else 0.0
        return self.subwords

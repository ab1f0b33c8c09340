"""The settings that a set of vectors is computed with, and remembers."""

from dataclasses import dataclass, replace
from typing import Self, TypedDict, Unpack

from embedstore.errors import UsageError
from embedstore.settings.base import Settings, check_choice, check_number, check_range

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


class RefreshOptions(TypedDict, total=False):
    """The settings that `Store.refresh` takes as keywords. None keeps the remembered value."""

    dim: int | None
    min_count: int | None
    method: str | None
    solver: str | None
    basis_words: int | None
    subwords: float | None
    polish: bool | None
    shift: float | None
    smoothing: float | None
    scale: str | None
    documents: bool | None


@dataclass(frozen=True)
class RefreshSettings(Settings):
    dim: int = 300
    min_count: int = 5
    method: str = "soft-pmi"
    solver: str = "fast"
    basis_words: int = 30_000
    """The axes come from this many of the most frequent words; all words are projected on them."""
    subwords: float | None = None
    """The weight of what a word's spelling predicts. None means 2 for text and 0 for items."""
    polish: bool = False
    shift: float = 1.0
    """The k of PMI - ln k."""
    smoothing: float = 1.0
    """The power to which context totals are raised."""
    scale: str = "none"
    documents: bool = False
    """Whether each refresh also writes a table of document vectors."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("dim", self.dim, 1, MAX_DIM)
        check_range("min_count", self.min_count, 1)
        check_range("basis_words", self.basis_words, 2)
        check_choice("method", self.method, METHODS)
        check_choice("solver", self.solver, SOLVERS)
        check_choice("scale", self.scale, SCALES)
        check_number("subwords", self.subwords or 0, 0, 100)
        check_number("shift", self.shift, 0.01, 1000)
        check_number("smoothing", self.smoothing, 0, 1)

    def changed(self, **options: Unpack[RefreshOptions]) -> Self:
        """Apply a user's options. Another method forgets those of the old one."""
        if unknown := options.keys() - RefreshOptions.__annotations__.keys():
            raise UsageError(f"Unknown setting: {', '.join(sorted(unknown))}.")
        given = {name: value for name, value in options.items() if value is not None}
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
        return replace(self, **given)  # type: ignore[arg-type]

    def subword_weight(self, items: bool) -> float:
        if self.subwords is None:
            return DEFAULT_SUBWORDS if self.method == "soft-pmi" and not items else 0.0
        return self.subwords

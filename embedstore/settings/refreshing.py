"""The settings that a set of vectors is computed with, and remembers."""

from dataclasses import dataclass, replace
from typing import Self, TypedDict, Unpack

from embedstore.errors import UsageError
from embedstore.settings.base import Settings, check_choice, check_range

METHODS = ("soft-pmi", "pmi", "ppmi")
SOLVERS = ("fast", "exact")
MAX_DIM = 4096


class RefreshOptions(TypedDict, total=False):
    """The settings that `Store.refresh` takes as keywords. None keeps the remembered value."""

    dim: int | None
    min_count: int | None
    method: str | None
    solver: str | None
    basis_words: int | None


@dataclass(frozen=True)
class RefreshSettings(Settings):
    dim: int = 300
    min_count: int = 5
    method: str = "soft-pmi"
    solver: str = "fast"
    basis_words: int = 30_000
    """The axes come from this many of the most frequent words; all words are projected on them."""

    def __post_init__(self) -> None:
        check_range("dim", self.dim, 1, MAX_DIM)
        check_range("min_count", self.min_count, 1)
        check_range("basis_words", self.basis_words, 2)
        check_choice("method", self.method, METHODS)
        check_choice("solver", self.solver, SOLVERS)

    def changed(self, **options: Unpack[RefreshOptions]) -> Self:
        """Apply a user's options."""
        if unknown := options.keys() - RefreshOptions.__annotations__.keys():
            raise UsageError(f"Unknown setting: {', '.join(sorted(unknown))}.")
        given = {name: value for name, value in options.items() if value is not None}
        return replace(self, **given)  # type: ignore[arg-type]

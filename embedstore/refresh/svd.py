"""The driver that all SVD methods share: from a word-by-context matrix to its factors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.errors import NoVectorsError
from embedstore.numeric.arrays import Floats
from embedstore.numeric.lanczos import Doubles, Problem, solve_exact, solve_fast
from embedstore.numeric.products import LANES, SparseRows
from embedstore.numeric.resources import Resources
from embedstore.settings import RefreshSettings

_NEGLIGIBLE = 1e-3
"""An axis weaker than this share of the first is lost in float32 rounding."""


@dataclass(frozen=True)
class Lengths:
    """How long each axis is: its singular value to a power."""

    power: float = 0.5
    fade: float = 0.0
    """Axes within this share of the first singular value left out fade toward it.

    Which of two near-equal axes is the last one kept is chance. With a fade that hardly matters,
    so the vectors move less between refreshes and the solver can stop earlier.
    """

    def of(self, singular_values: Doubles, dim: int) -> Doubles:
        lengths = singular_values[:dim] ** self.power
        if self.fade and dim >= LANES and dim < len(singular_values) and singular_values[dim] > 0:
            margin = (singular_values[:dim] / singular_values[dim] - 1) / self.fade
            lengths = lengths * np.sqrt(np.clip(margin, 1e-4, 1))
        return lengths

    @property
    def tolerance(self) -> float:
        return 3.5e-3 if self.fade else 3e-4


@dataclass(frozen=True)
class Matrix:
    """What is factorised: `cells`, less `means` in every row."""

    cells: Any
    symmetric: bool
    columns_per_word: int | None = 1
    """How many leading columns belong to each leading word. None if the columns are no words."""
    means: Floats | None = None


@dataclass(frozen=True)
class Factors:
    singular_values: Doubles
    """S, and a few more."""
    basis: Floats
    """V: a row for each of the block's columns."""

    @property
    def dim(self) -> int:
        return int(self.basis.shape[1])

    def scales(self, lengths: Lengths) -> Floats:
        """What turns a row times V, which is U · S, into a vector."""
        scales = lengths.of(self.singular_values, self.dim) / self.singular_values[: self.dim]
        return scales.astype(np.float32)


def factorize(
    matrix: Matrix, settings: RefreshSettings, lengths: Lengths, resources: Resources
) -> Factors:
    """The truncated SVD of the block of the most frequent words."""
    block = _Block(matrix, min(settings.basis_words, matrix.cells.shape[0]), resources)
    wanted = min(-(-(settings.dim + 8) // LANES) * LANES, block.size)

    def importance(squares: Doubles) -> Doubles:
        return lengths.of(np.sqrt(squares), min(settings.dim, len(squares)))

    problem = Problem(block.square_times, block.size, wanted, importance, lengths.tolerance)
    if settings.solver == "exact":
        with resources.blas():
            squares, basis = solve_exact(problem, block.plain_square())
    else:
        squares, basis = solve_fast(problem, resources)
    squares = np.where(squares > squares[0] * _NEGLIGIBLE**2, squares, 0)
    values, dim = np.sqrt(squares), min(settings.dim, int(np.count_nonzero(squares > 1e-10)))
    if not dim:
        raise too_small(settings)
    basis = np.ascontiguousarray(basis[:, :dim])
    if matrix.columns_per_word != 1:  # the solver gave U
        basis = block.transposed_times((basis / values[:dim]).astype(np.float32))
    return Factors(values, basis)


def too_small(settings: RefreshSettings) -> NoVectorsError:
    advice = "Add more text, or lower --min-count" if settings.min_count > 1 else "Add more text"
    return NoVectorsError(
        f"The corpus is too small: its words have no contexts that tell them apart. {advice}."
    )


class _Block:
    """A, the leading rows and columns of a `Matrix`, as an operator.

    The solver works on its square, even if A is symmetric: that takes a few more sparse products
    but far fewer steps, and so far less orthogonalisation.
    """

    def __init__(self, matrix: Matrix, size: int, resources: Resources) -> None:
        self.size = size
        self._matrix, self._resources = matrix, resources
        per_word = matrix.columns_per_word
        self._columns = size * per_word if per_word else matrix.cells.shape[1]
        self._rows = SparseRows.of(matrix.cells, self._columns)
        self._means = None if matrix.means is None else matrix.means[: self._columns]

    @cached_property
    def _transposed(self) -> SparseRows:
        if self._matrix.symmetric:
            return self._rows[: self.size]
        return SparseRows.of(self._matrix.cells[: self.size, : self._columns].T.tocsr())

    def times(self, dense: Floats) -> Floats:
        product = self._rows[: self.size].times(dense, self._resources)
        return product if self._means is None else product - self._means @ dense

    def transposed_times(self, dense: Floats) -> Floats:
        product = self._transposed.times(dense, self._resources)
        return product if self._means is None else product - np.outer(self._means, dense.sum(0))

    def square_times(self, dense: Floats) -> Floats:
        """AᵀA where the columns are words, and otherwise AAᵀ."""
        if self._matrix.columns_per_word == 1:
            return self.transposed_times(self.times(dense))
        return self.times(self.transposed_times(dense))

    def plain_square(self) -> Callable[[NDArray[Any]], NDArray[Any]]:
        """The same for one vector, in scipy alone."""
        from scipy.sparse.linalg import aslinearoperator

        block = aslinearoperator(self._matrix.cells[: self.size, : self._columns])
        if self._means is not None:
            ones = aslinearoperator(np.ones((self.size, 1), np.float32))
            block = block - ones @ aslinearoperator(self._means[None])
        square = block.T @ block if self._matrix.columns_per_word == 1 else block @ block.T
        return square.matvec  # type: ignore[no-any-return]

"""The driver that all SVD methods share: from a word-by-context matrix to its factors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore.errors import NoVectorsError
from embedstore.numeric import arrays
from embedstore.numeric.arrays import Floats
from embedstore.numeric.lanczos import Doubles, Problem, solve_exact, solve_fast
from embedstore.numeric.products import LANES, SparseRows
from embedstore.refresh.interface import Corpus, Fit
from embedstore.settings import RefreshSettings

_NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class Axes:
    """How long each axis is: its singular value to a power."""

    power: float = 0.5
    fade: float = 0.0
    """Axes within this share of the first singular value left out fade toward it.

    Which of two near-equal axes is the last one kept is chance. With a fade that hardly matters,
    so the vectors move less between refreshes and the solver can stop earlier.
    """

    def lengths(self, strengths: Doubles, dim: int) -> Doubles:
        lengths = strengths[:dim] ** self.power
        if self.fade and dim >= LANES and dim < len(strengths) and strengths[dim] > 0:
            margin = (strengths[:dim] / strengths[dim] - 1) / self.fade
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
    coordinates: Floats
    """Each word's row times V, which is U · S. A word that no axis reaches has zeros."""
    strengths: Doubles
    """S, and a few more singular values."""
    basis: Floats
    """A row for each leading word: V where the columns are words, and otherwise U."""

    @property
    def dim(self) -> int:
        return int(self.coordinates.shape[1])

    def scales(self, axes: Axes) -> Floats:
        """What turns coordinates into vectors."""
        lengths = axes.lengths(self.strengths, self.dim)
        return (lengths / self.strengths[: self.dim]).astype(np.float32)

    def fit(self, corpus: Corpus, vectors: Floats, **constants: NDArray[Any]) -> Fit:
        state = {"basis": self.basis.astype(np.float16)}
        return Fit(corpus.words, vectors, self.strengths[: self.dim], state, constants)


def factorize(
    matrix: Matrix, corpus: Corpus, settings: RefreshSettings, previous: Fit | None, axes: Axes
) -> Factors:
    """Take the axes from the block of the most frequent words, and project every row on them."""
    block = _Block(matrix, min(settings.basis_words, len(corpus.words)), corpus)
    wanted = min(-(-(settings.dim + 8) // LANES) * LANES, block.size)

    def importance(squares: Doubles) -> Doubles:
        return axes.lengths(np.sqrt(squares), min(settings.dim, len(squares)))

    problem = Problem(block.square_times, block.size, wanted, importance, axes.tolerance)
    with corpus.progress.task("Solving"):
        if settings.solver == "exact":
            with corpus.resources.blas():
                squares, basis = solve_exact(problem, block.plain_square())
        else:
            start = _warm_start(previous, corpus.words[: block.size], wanted)
            squares, basis = solve_fast(problem, start, corpus.resources)
    squares = np.where(squares > squares[0] * _NEGLIGIBLE**2, squares, 0)
    strengths, dim = np.sqrt(squares), min(settings.dim, int(np.count_nonzero(squares > 1e-10)))
    if not dim:
        raise too_small(settings)
    with corpus.progress.task("Projecting"):
        right = basis[:, :dim]
        if matrix.columns_per_word != 1:
            right = block.transposed_times((right / strengths[:dim]).astype(np.float32))
        coordinates = block.times(right, slice(None))
    return Factors(_reach_the_rest(coordinates, matrix), strengths, basis)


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

    def __init__(self, matrix: Matrix, size: int, corpus: Corpus) -> None:
        self.size = size
        self._matrix, self._resources = matrix, corpus.resources
        per_word = matrix.columns_per_word
        self._columns = size * per_word if per_word else matrix.cells.shape[1]
        self._rows = SparseRows.of(matrix.cells, self._columns)
        self._means = None if matrix.means is None else matrix.means[: self._columns]

    @cached_property
    def _transposed(self) -> SparseRows:
        if self._matrix.symmetric:
            return self._rows[: self.size]
        return SparseRows.of(self._matrix.cells[: self.size, : self._columns].T.tocsr())

    def times(self, dense: Floats, rows: slice | None = None) -> Floats:
        product = self._rows[rows or slice(self.size)].times(dense, self._resources)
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


def _warm_start(previous: Fit | None, words: list[str], wanted: int) -> Floats | None:
    basis = None if previous is None else previous.word_state.get("basis")
    if previous is None or basis is None or basis.shape[1] != wanted:
        return None
    positions = arrays.positions(words, previous.words[: len(basis)])
    if (positions >= 0).mean() < 0.9:
        return None  # the new words would take as long as a cold start
    start = basis[positions].astype(np.float32)
    start[positions < 0] = 0
    return start


def _reach_the_rest(coordinates: Floats, matrix: Matrix) -> Floats:
    """A word with no context in the block takes the mean direction of its other contexts."""
    norms = arrays.row_norms(coordinates)
    typical = np.exp(np.log(norms[norms > norms.max() * 1e-6]).mean())
    empty = np.flatnonzero(norms <= _NEGLIGIBLE * typical)
    coordinates[empty] = 0
    if len(empty) and matrix.columns_per_word == 1:
        coordinates[empty] = arrays.unit_rows(abs(matrix.cells[empty]) @ coordinates) * typical
    return coordinates

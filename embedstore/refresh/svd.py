"""The driver that all SVD methods share: from a word-by-context matrix to vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedstore import arrays
from embedstore.errors import NoVectorsError
from embedstore.refresh.interface import Corpus, Fit
from embedstore.refresh.lanczos import Doubles, Problem, solve_exact, solve_fast
from embedstore.refresh.products import LANES, Floats, Rows
from embedstore.settings import RefreshSettings

AxisWeights = Callable[[Doubles, int], Doubles]
"""From singular values, and the number of axes to keep, to the length of each axis."""

_NEGLIGIBLE = 1e-3


def square_roots(singular_values: Doubles, dim: int) -> Doubles:
    return np.sqrt(singular_values[:dim])


@dataclass(frozen=True)
class Matrix:
    """What is factorised: `cells`, less `means` in every row."""

    cells: Any
    symmetric: bool
    columns_per_word: int | None = 1
    """How many leading columns belong to each leading word. None if the columns are no words."""
    means: Floats | None = None


def factorize(
    matrix: Matrix,
    corpus: Corpus,
    settings: RefreshSettings,
    previous: Fit | None,
    axis_weights: AxisWeights = square_roots,
) -> Fit:
    """Take the axes from the block of the most frequent words, and project every row on them.

    With all words in that block this is U · axis_weights(S). Rows may come out as zeros.
    """
    size = min(settings.basis_words, len(corpus.words))
    columns = matrix.cells.shape[1]
    if matrix.columns_per_word:
        columns = size * matrix.columns_per_word
    block = _Block(matrix, size, columns, corpus)
    wanted = min(-(-(settings.dim + 8) // LANES) * LANES, size)

    def singular(values: Doubles) -> Doubles:
        return np.abs(values) if matrix.symmetric else np.sqrt(np.abs(values))

    def importance(magnitudes: Doubles) -> Doubles:
        return axis_weights(singular(magnitudes), min(settings.dim, len(magnitudes)))

    problem = Problem(block.square_times, size, wanted, importance)
    with corpus.progress.task("Solving"):
        if settings.solver == "exact":
            with corpus.resources.blas():
                values, basis = solve_exact(problem, block.plain_square())
        else:
            start = _warm_start(previous, corpus.words[:size], wanted)
            values, basis = solve_fast(problem, start, corpus.resources)
    strengths = singular(values)
    dim = min(settings.dim, int((np.abs(values) > np.abs(values[0]) * 1e-6).sum()))
    if not dim:
        raise NoVectorsError(
            "The corpus is too small: its words have no contexts that tell them apart. "
            "Add more text, or lower --min-count."
        )
    basis *= np.sign(basis[np.abs(basis[:1000]).argmax(axis=0), np.arange(wanted)] + 1e-30)
    weights = axis_weights(strengths, dim)
    with corpus.progress.task("Projecting"):
        scales = (weights / values[:dim]).astype(np.float32)
        right = basis[:, :dim] * scales
        vectors = block.all_rows_times(right if matrix.symmetric else block.transposed_times(right))
    constants = {"basis_to_vectors": np.diag(scales)} if matrix.symmetric else {}
    state = {"basis": basis.astype(np.float16)}
    return Fit(corpus.words, _reach_the_rest(vectors, matrix, corpus), strengths[:dim], state, constants)


class _Block:
    """The leading rows and columns of a `Matrix`, as operators."""

    def __init__(self, matrix: Matrix, size: int, columns: int, corpus: Corpus) -> None:
        self._matrix, self._shape, self._resources = matrix, (size, columns), corpus.resources
        self._rows = Rows.of(matrix.cells, columns)
        self._means = None if matrix.means is None else matrix.means[:columns]
        if not matrix.symmetric:
            self._transposed = Rows.of(matrix.cells[:size, :columns].T.tocsr())

    def all_rows_times(self, dense: Floats, rows: slice = slice(None)) -> Floats:
        product = self._rows[rows].times(dense, self._resources)
        return product if self._means is None else product - self._means @ dense

    def transposed_times(self, dense: Floats) -> Floats:
        product = self._transposed.times(dense, self._resources)
        return product if self._means is None else product - np.outer(self._means, dense.sum(axis=0))

    def square_times(self, dense: Floats) -> Floats:
        """The symmetric operator whose eigenvectors are U: the block A itself, or A Aᵀ."""
        if not self._matrix.symmetric:
            dense = self.transposed_times(dense)
        return self.all_rows_times(dense, slice(self._shape[0]))

    def plain_square(self) -> Callable[[NDArray[Any]], NDArray[Any]]:
        block = self._matrix.cells[: self._shape[0], : self._shape[1]]
        if self._matrix.symmetric:
            return lambda vector: block @ vector
        means = np.zeros(self._shape[1], np.float32) if self._means is None else self._means

        def times(vector: NDArray[Any]) -> NDArray[Any]:
            inside = block.T @ vector - means * vector.sum()
            return block @ inside - means @ inside  # type: ignore[no-any-return]

        return times


def _warm_start(previous: Fit | None, words: list[str], wanted: int) -> Floats | None:
    basis = None if previous is None else previous.word_state.get("basis")
    if previous is None or basis is None or basis.shape[1] != wanted:
        return None
    positions = arrays.positions(words, previous.words[: len(basis)])
    if (positions >= 0).mean() < 0.8:
        return None  # so much is new that a cold start is quicker
    start = basis[positions].astype(np.float32)
    start[positions < 0] = 0
    return start


def _reach_the_rest(vectors: Floats, matrix: Matrix, corpus: Corpus) -> Floats:
    """A word with no context in the block takes the mean direction of its other contexts."""
    norms = arrays.row_norms(vectors)
    empty = np.flatnonzero(norms <= _NEGLIGIBLE * np.sqrt(np.mean(norms**2)))
    vectors[empty] = 0
    if len(empty) and matrix.columns_per_word == 1:
        around = abs(matrix.cells[empty]) @ vectors
        vectors[empty] = arrays.unit_rows(around) * np.median(norms)
    return vectors

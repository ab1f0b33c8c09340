"""The strongest eigenpairs of a positive semidefinite operator, by block Lanczos in float32."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from embedstore.errors import EmbedstoreError
from embedstore.numeric.arrays import Floats
from embedstore.numeric.products import LANES, combine, copy_into, inner, subtract_combination
from embedstore.numeric.resources import Resources

Doubles = NDArray[np.float64]

_DENSE_SIZE = 1000
"""Up to here a dense solver is as quick, and cannot stall."""
_MAX_RESTARTS = 50
"""Far more than real corpora need. It ends the work on a matrix that never converges."""


@dataclass(frozen=True)
class Problem:
    times: Callable[[Floats], Floats]
    size: int
    wanted: int
    """Eigenpairs to return: those in use, and a margin. A multiple of `LANES`, or `size`."""
    importance: Callable[[Doubles], Doubles]
    """How much each of the leading eigenvectors weighs in the result, given all eigenvalues."""
    tolerance: float
    """The `error` at which the fast solver stops."""

    def error(self, values: Doubles, residuals: Doubles) -> float:
        """The root mean square of |Ax - λx| / |λ|, weighted by importance."""
        magnitudes = np.abs(values)
        weights = self.importance(magnitudes) ** 2
        floor = magnitudes[0] * 1e-4 + 1e-30
        relative = (residuals / np.maximum(magnitudes, floor))[: len(weights)]
        return float(np.sqrt(weights @ relative**2 / max(weights.sum(), 1e-30)))


def solve_fast(problem: Problem, resources: Resources) -> tuple[Doubles, Floats]:
    """Eigenvalues from the largest down, and their eigenvectors as columns.

    The Krylov space grows from one narrow random block, which needs the fewest products.
    """
    if problem.size <= max(_DENSE_SIZE, 4 * problem.wanted + 4 * LANES):
        return _solve_dense(problem)
    random = np.random.default_rng(0)
    block = random.standard_normal((problem.size, LANES), np.float32)
    for _ in range(_MAX_RESTARTS):  # a restart carries on from all the Ritz vectors at once
        values, block, converged = _iterate(problem, block, random, resources)
        if converged:
            return values, block
    raise EmbedstoreError("The solver did not converge. Try --solver exact.")


def solve_exact(problem: Problem, times: Callable[[Doubles], Doubles]) -> tuple[Doubles, Floats]:
    """The same by ARPACK, to machine precision. `times` is the operator in plain scipy."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    if problem.size <= max(_DENSE_SIZE, 2 * problem.wanted + 1):
        return _solve_dense(problem)
    operator = LinearOperator((problem.size,) * 2, matvec=times, dtype=np.float32)
    start = np.random.default_rng(0).standard_normal(problem.size, np.float32)
    values, vectors = _strongest(eigsh(operator, problem.wanted, v0=start), problem.wanted)
    return values, np.ascontiguousarray(vectors, np.float32)


def _solve_dense(problem: Problem) -> tuple[Doubles, Floats]:
    matrix = problem.times(np.eye(problem.size, dtype=np.float32)).astype(np.float64)
    values, vectors = _strongest(np.linalg.eigh(matrix), problem.wanted)
    return values, np.ascontiguousarray(vectors, np.float32)


def _strongest(pairs: tuple[Doubles, Doubles], wanted: int) -> tuple[Doubles, Doubles]:
    values, vectors = pairs
    order = np.argsort(-values, kind="stable")[:wanted]
    return values[order].astype(np.float64), vectors[:, order]


def _iterate(
    problem: Problem, block: Floats, random: np.random.Generator, resources: Resources
) -> tuple[Doubles, Floats, bool]:
    """Grow an orthonormal basis until its Ritz pairs pass the test, or it is full."""
    width = block.shape[1]
    capacity = min(max(6 * problem.wanted, 16 * LANES), problem.size - width) // width * width
    basis = np.empty((problem.size, capacity), np.float32, order="F")  # unused columns cost nothing
    projected = np.zeros((capacity, capacity), np.float32)
    gram = inner(block, block, resources)
    schedule = _Schedule(problem.wanted, width)
    for used in range(width, capacity + 1, width):
        new = slice(used - width, used)
        noise = float(np.abs(projected[:width, :width]).max())
        block = _orthonormal(block, gram, basis[:, : new.start], noise, random, resources)
        copy_into(basis[:, new], block, resources)
        block = problem.times(block)
        # Only the last two blocks matter in exact arithmetic. Rounding calls for a full pass too.
        passes = [max(0, used - 2 * width), 0][: 1 + (used > 2 * width)]
        for first in passes:
            overlap = inner(basis[:, first:used], block, resources)
            subtract_combination(block, basis[:, first:used], overlap, resources)
            projected[first:used, new] += overlap
        gram = inner(block, block, resources)
        if used >= schedule.next_check or used == capacity:
            pairs = eigh(projected[:used, :used], lower=False, driver="evd", check_finite=False)
            values, ritz = _strongest(pairs, problem.wanted)
            residuals = np.sqrt(np.abs(np.einsum("ij,ij->j", ritz[new], gram @ ritz[new])))
            if converged := schedule.passes(
                used, problem.error(values, residuals) / problem.tolerance
            ):
                break
    return values, combine(basis[:, :used], ritz, resources), converged


class _Schedule:
    """When to test for convergence. A test is costly, so this aims at the step that passes."""

    def __init__(self, wanted: int, width: int) -> None:
        self._wanted = wanted
        self._wide = width >= wanted
        self._last: tuple[int, float] | None = None
        self.next_check = 0.0 if self._wide else 2.0 * wanted

    def passes(self, used: int, excess: float) -> bool:
        """`excess` is the error over the tolerance. It falls about geometrically.

        It can also dip just before another eigenvalue emerges, so the test before must be close.
        """
        last, self._last = self._last, (used, excess)
        if excess <= 1 and last is not None and last[1] <= 2:
            return True
        rate = 2.2 / self._wanted
        if last is not None and 0 < excess < last[1]:
            rate = max(np.log(last[1] / excess) / (used - last[0]), 0.5 / self._wanted)
        aim = 0.95 if excess <= 2 else 1.5
        ahead = min(0.9 * np.log(max(excess / aim, 1)) / rate, self._wanted)
        self.next_check = 0 if self._wide else used + ahead
        return False


def _orthonormal(
    block: Floats,
    gram: Floats,
    basis: Floats,
    noise: float,
    random: np.random.Generator,
    resources: Resources,
) -> Floats:
    """Orthonormalise a block that is orthogonal to `basis`, up to rounding on the order of `noise`.

    Directions that are lost in that rounding are replaced by random ones.
    """
    while True:
        squares, directions = np.linalg.eigh(gram.astype(np.float64))
        largest = max(squares[-1], 1e-30)
        lost = squares <= max(largest * 1e-6, noise**2 * 1e-11)
        block = combine(block, directions / np.sqrt(np.where(lost, np.inf, squares)), resources)
        if squares[0] > max(largest * 1e-3, noise**2 * 1e-6):
            return block
        block[:, lost] = random.standard_normal((len(block), lost.sum())) / np.sqrt(len(block))
        subtract_combination(block, basis, inner(basis, block, resources), resources)
        gram, noise = inner(block, block, resources), 1.0

"""Each numerical kernel against an obvious version."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import random_array, tril

from embedstore import Vectors
from embedstore.numeric import arrays
from embedstore.numeric.least_squares import Penalty, improve
from embedstore.numeric.products import SparseRows
from embedstore.numeric.resources import Resources
from embedstore.numeric.sparse import symmetric_matrix
from embedstore.numeric.top_k import nearest_many


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sparse(shape, rng):
    return random_array(shape, density=0.2, dtype=np.float32, rng=rng, format="csr")


@pytest.mark.parametrize("threads", [1, 3])
def test_symmetric_matrix(rng, threads):
    half = tril(sparse((70, 70), rng)).tocoo()
    flip = rng.random(half.nnz) < 0.5
    cells = np.where(flip, half.row, half.col), np.where(flip, half.col, half.row), half.data
    parts = [
        tuple(arrays.frozen(c[part]) for c in cells)
        for part in np.array_split(rng.permutation(half.nnz), 5)
    ]
    built, expected = (
        symmetric_matrix(parts, 70, Resources.of(threads)),
        (half + tril(half, -1).T).tocsr(),
    )
    expected.sort_indices()
    for name in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(built, name), getattr(expected, name))


def test_sparse_product(rng):
    matrix, dense = sparse((50, 80), rng), rng.random((60, 45), np.float32)
    np.testing.assert_allclose(
        SparseRows.of(matrix, 60).times(dense, Resources.of()), matrix[:, :60] @ dense, rtol=1e-5
    )


@pytest.mark.parametrize("anchored", [False, True])
def test_weighted_least_squares(rng, anchored):
    targets = sparse((8, 60), rng)
    own, other, weights, offsets, axes = (
        rng.random(shape, np.float32) for shape in ((8, 4), (60, 4), targets.nnz, 60, 4)
    )
    start, penalty = own.copy(), Penalty(np.full(8, 0.5, np.float32), axes, anchored)
    improve(own, other, SparseRows.of(targets), weights, penalty, 10, Resources.of(), offsets)
    for row in range(8):
        cells = slice(*targets.indptr[row : row + 2])
        columns, pull = targets.indices[cells], np.diag(0.5 * axes)
        weighted = other[columns].T * weights[cells]
        wanted = weighted @ (targets.data[cells] - offsets[columns]) + pull @ start[row] * anchored
        np.testing.assert_allclose(
            own[row], np.linalg.solve(weighted @ other[columns] + pull, wanted), atol=1e-3
        )


@pytest.mark.parametrize(("size", "k"), [(5, 3), (1000, 7), (1000, 200)])
def test_nearest_many(rng, size, k):
    matrix = rng.standard_normal((size, 9), np.float32)
    scores = matrix[:4] @ matrix.T
    np.fill_diagonal(scores, -np.inf)
    np.testing.assert_array_equal(
        nearest_many(matrix, matrix[:4], k, np.arange(4))[0], np.argsort(-scores)[:, :k]
    )


def test_the_shortlist_never_changes_an_answer(rng):
    matrix = rng.standard_normal((30_000, 80), np.float32) + 2
    vectors, units = (
        Vectors([f"w{row}" for row in range(30_000)], matrix, np.ones(30_000, int)),
        arrays.unit_rows(matrix),
    )
    for row in range(40):
        expected = np.sort(units @ units[row])[-11:-1][::-1]
        np.testing.assert_allclose(
            [score for _, score in vectors.neighbors(f"w{row}")], expected, atol=1e-6
        )
    assert "_shortlist" in vars(vectors)


def test_threads_keep_the_order_and_raise_the_first_failure():
    resources = Resources.of(threads=3)
    nested = resources.map(lambda n: sum(resources.map(abs, range(n))), range(50))
    assert nested == [n * (n - 1) // 2 for n in range(50)]
    with pytest.raises(ValueError, match="first"):
        resources.map(int, ["1", "first", "2", "second"])


def test_an_interrupt_as_a_thread_starts_does_not_hang_the_exit():
    program = """
import threading
from embedstore.numeric.resources import Resources

def interrupted(thread):
    threading.Thread.start = start
    start(thread)
    raise KeyboardInterrupt

start, threading.Thread.start = threading.Thread.start, interrupted
try:
    Resources(2, 10**9).map(abs, [-1, -2])
except KeyboardInterrupt:
    print("stopped")
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert ran.stdout.strip() == b"stopped"

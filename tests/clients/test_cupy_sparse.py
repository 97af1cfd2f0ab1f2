"""cupyx.scipy.sparse, on Heddle's cuSPARSE, against SciPy."""

from collections.abc import Callable
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import numpy
import scipy.sparse
import scipy.sparse.linalg
from test_cupy import Comparison, random

FORMATS = ("csr", "csc", "coo")


def sparse(rows: int, columns: int, dtype: str = "float64", seed: int = 1) -> Any:
    values = random((rows, columns), dtype, seed)
    return scipy.sparse.csr_matrix(values * (random((rows, columns), seed=seed + 100) > 0.8))


def on_device(operand: Any) -> Any:
    if scipy.sparse.issparse(operand):
        return getattr(cupyx.scipy.sparse, f"{operand.format}_matrix")(operand)
    return cupy.asarray(operand)


class SparseComparison(Comparison):
    def compare_sparse(self, function: Callable[..., Any], *operands: Any, tolerance: float = 1e-12) -> None:
        """Calls function(module, *operands) with each library's `sparse` as the module."""
        actual = function(cupyx.scipy.sparse, *map(on_device, operands))
        expected = function(scipy.sparse, *operands)
        if scipy.sparse.issparse(expected):
            actual, expected = actual.get().toarray(), expected.toarray()
        self.assert_same(actual, numpy.asarray(expected), tolerance)


class Conversions(SparseComparison):
    def test_between_formats(self) -> None:
        for source in FORMATS:
            for target in ("tocsr", "tocsc", "tocoo", "toarray"):
                with self.subTest(source=source, target=target):
                    matrix = sparse(50, 70).asformat(source)
                    self.compare_sparse(lambda _, a, method=target: getattr(a, method)(), matrix)

    def test_from_dense(self) -> None:
        self.compare_sparse(lambda sp, a: sp.csr_matrix(a), sparse(50, 70).toarray())
        self.compare_sparse(lambda sp, a: sp.csc_matrix(a), sparse(50, 70).toarray())

    def test_duplicates_add_up(self) -> None:
        rows, columns = (random(3000, "uint8", seed).astype("int32") for seed in (2, 3))
        self.compare_sparse(
            lambda sp, v, i, j: sp.coo_matrix((v, (i, j))).tocsr(), random(3000, "float64"), rows, columns
        )


class Products(SparseComparison):
    def test_with_a_vector(self) -> None:
        for dtype in ("float32", "float64", "complex64", "complex128"):
            with self.subTest(dtype):
                tolerance = 50 * numpy.finfo(dtype).eps
                a, x = sparse(90, 60, dtype), random(60, dtype)
                self.compare_sparse(lambda _, a, x: a @ x, a, x, tolerance=tolerance)

    def test_with_a_dense_matrix(self) -> None:
        for name in FORMATS:
            with self.subTest(name):
                a = sparse(90, 60).asformat(name)
                self.compare_sparse(lambda _, a, b: a @ b, a, random((60, 7), "float64"))
                self.compare_sparse(lambda _, a, b: a.T @ b, a, random((90, 7), "float64"))

    def test_with_a_sparse_matrix(self) -> None:
        self.compare_sparse(lambda _, a, b: a @ b, sparse(90, 60), sparse(60, 40, seed=2))
        self.compare_sparse(lambda _, a: a @ a.T, sparse(90, 60, "complex128"))


class Arithmetic(SparseComparison):
    def test_sums(self) -> None:
        self.compare_sparse(lambda _, a, b: a - 2 * b, sparse(90, 60), sparse(90, 60, seed=2))
        self.compare_sparse(lambda _, a: a.sum(axis=0).reshape(1, -1), sparse(90, 60))

    def test_elementwise_product(self) -> None:
        self.compare_sparse(lambda _, a, b: a.multiply(b), sparse(90, 60), sparse(90, 60, seed=2))

    def test_slices(self) -> None:
        self.compare_sparse(lambda _, a: a[10:50, 5:30], sparse(90, 60))


class Solving(SparseComparison):
    def test_triangular(self) -> None:
        lower = (scipy.sparse.tril(sparse(80, 80)) + 4 * scipy.sparse.identity(80)).tocsr()
        self.compare_sparse(
            lambda sp, a, b: sp.linalg.spsolve_triangular(a, b), lower, random((80, 3), "float64")
        )

"""Kernel matrices, and the low-rank stand-in for one that is too large to hold."""

import numpy as np
from scipy.linalg import cholesky, eigh, qr, solve_triangular

EXACT_EIGEN_SIZE = 400
POWER_STEPS = 5


def rbf_kernel(rows: np.ndarray, others: np.ndarray, gamma: float) -> np.ndarray:
    """`exp(-gamma |a - b|²)` in the precision of `rows`, which should be centred."""
    others = others.astype(rows.dtype, copy=False)
    kernel = rows @ others.T
    kernel *= 2 * gamma
    kernel -= gamma * np.einsum("ij,ij->i", rows, rows)[:, None]
    kernel -= gamma * np.einsum("ij,ij->i", others, others)
    # The floor keeps subnormal numbers, which are very slow, out of later products.
    return np.exp(np.clip(kernel, -20, 0, out=kernel), out=kernel)


def scale_gamma(centred: np.ndarray) -> float:
    """The gamma at which two typical rows have a kernel of `exp(-2)`."""
    return 1 / (float(np.einsum("ij,ij->i", centred, centred).mean(dtype=float)) or 1)


class Whitening:
    """Nyström's map, from the landmarks' own kernel."""

    def __init__(self, kernel: np.ndarray) -> None:
        factor = kernel.T.astype(float, "F")
        np.fill_diagonal(factor, kernel.diagonal() + 1e-4 * (factor.trace() / len(kernel) or 1))
        factor = cholesky(factor, lower=True, overwrite_a=True, check_finite=False)
        self._factor = factor.astype(np.float32)

    def features(self, kernel: np.ndarray) -> np.ndarray:
        """Rows whose products are the kernel, from their values against the landmarks."""
        return solve_triangular(
            self._factor,
            kernel.T.astype(np.float32, copy=False),
            lower=True,
            overwrite_b=True,
            check_finite=False,
        ).T

    def on_landmarks(self, weights: np.ndarray) -> np.ndarray:
        """The weights of those values that act as these weights of the features do."""
        factor = self._factor.astype(weights.dtype)
        return np.ascontiguousarray(solve_triangular(factor, weights, "T", lower=True))


def top_eigenpairs(
    matrix: np.ndarray, count: int, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of a positive semi-definite matrix, and their vectors as columns.

    A large matrix is first reduced to a subspace, by power iteration.
    """
    width = count + max(20, count // 2)
    if len(matrix) <= max(EXACT_EIGEN_SIZE, 4 * width):
        values, vectors = eigh(matrix, driver="evd", check_finite=False)
    else:
        basis = random.standard_normal((len(matrix), width)).astype(matrix.dtype)
        for _ in range(POWER_STEPS):
            basis = qr(matrix @ basis, mode="economic", check_finite=False)[0]
        values, vectors = eigh(basis.T @ (matrix @ basis), driver="evd", check_finite=False)
        vectors = basis @ vectors
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
    return np.maximum(values, 0), vectors * signs

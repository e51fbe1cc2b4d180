"""Kernel matrices, and the low-rank stand-in for one that is too large to hold."""

import numpy as np
from scipy.linalg import eigh, qr

from fadm.models.ridge import Ridge

EXACT_EIGEN_SIZE = 400
POWER_STEPS = 5
JITTER = 1e-4
"""Of a kernel's diagonal. Copies among the landmarks would make it singular."""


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


def nystroem(kernel: np.ndarray) -> Ridge:
    """From the landmarks' own kernel. Its `whiten` is Nyström's map of a kernel against them."""
    return Ridge(kernel.astype(float), JITTER * (kernel.trace(dtype=float) / len(kernel) or 1))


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

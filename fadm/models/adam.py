"""The Adam optimiser, for the networks that are trained in NumPy."""

from collections.abc import Iterator, Sequence

import numpy as np

from fadm.support.kernels import fast_kernel

MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8


class Adam:
    """Updates contiguous float32 arrays in place."""

    def __init__(self, parameters: Sequence[np.ndarray]) -> None:
        self.state = [(p.reshape(-1), *np.zeros((2, p.size), np.float32)) for p in parameters]
        self.steps = 0

    def step(self, gradients: Sequence[np.ndarray], rate: float) -> None:
        self.steps += 1
        rate *= (1 - SQUARE_DECAY**self.steps) ** 0.5 / (1 - MEAN_DECAY**self.steps)
        for state, gradient in zip(self.state, gradients, strict=True):
            _update(*state, gradient.ravel(), np.float32(rate))


def batches(rows: np.ndarray, size: int, random: np.random.RandomState) -> Iterator[np.ndarray]:
    """One epoch: the rows in a new order, in nearly equal batches of at most `size`."""
    yield from np.array_split(random.permutation(rows), -(-len(rows) // size))


@fast_kernel
def _update(
    values: np.ndarray, mean: np.ndarray, square: np.ndarray, gradient: np.ndarray, rate: float
) -> None:
    for i in range(len(values)):
        mean[i] += np.float32(1 - MEAN_DECAY) * (gradient[i] - mean[i])
        square[i] += np.float32(1 - SQUARE_DECAY) * (gradient[i] * gradient[i] - square[i])
        values[i] -= rate * mean[i] / (np.sqrt(square[i]) + np.float32(EPSILON))

"""The kernel extreme learning machine: kernel ridge regression, on one-hot classes or numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from fadm.models.base import OutputClassifier, OutputRegressor, RidgeHead, check_positive, in_chunks
from fadm.models.low_rank import nystroem, rbf_kernel, scale_gamma
from fadm.models.ridge import Ridge, Solution, Targets, fit_features, fit_kernel
from fadm.support.errors import InputError, check_choice, check_whole
from fadm.support.seeds import RandomState

INNER_FOLDS = 5


class _KernelELM(RidgeHead):
    def __init__(
        self,
        kernel: str = "rbf",
        *,
        gamma: float | str = "scale",
        kernel_width: float = 1.0,
        alpha: float | str = "auto",
        blocks: Sequence[int] | None = None,
        block_weights: Sequence[float] | None = None,
        max_exact: int = 4096,
        n_landmarks: int = 2048,
        random_state: RandomState = 0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.kernel_width = kernel_width
        self.alpha = alpha
        self.blocks = blocks
        self.block_weights = block_weights
        self.max_exact = max_exact
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _fit_outputs(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, Targets]:
        check_choice("kernel", self.kernel, ("rbf", "linear"))
        check_positive("gamma", self.gamma, "scale")
        check_positive("kernel_width", self.kernel_width)
        check_positive("alpha", self.alpha, "auto")
        check_whole("max_exact", self.max_exact, 1)
        check_whole("n_landmarks", self.n_landmarks, 1)
        random = check_random_state(self.random_state)
        X, targets = self._targets(X, y, groups, INNER_FOLDS, random)
        self.mean_ = X.mean(axis=0, dtype=float).astype(X.dtype)
        exact = len(X) <= self.max_exact
        chosen = slice(None) if exact else self._draw_landmarks(targets, random)
        self.landmarks_ = (X[chosen] - self.mean_).astype(np.float32, copy=False)
        self._measure_blocks()
        kernel = self._kernel(self.landmarks_)
        solution = (
            fit_kernel(kernel, targets, self.alpha, self._loss)
            if exact
            else self._fit_low_rank(X, targets, nystroem(kernel))
        )
        self.dual_coef_, self.alpha_, held_out = solution
        self.intercept_ = targets.mean
        return held_out, targets

    def _draw_landmarks(self, targets: Targets, random: np.random.RandomState) -> np.ndarray:
        """By the rows' weights, so that a rare class has some."""
        count = len(targets.y)
        if targets.weights is None:
            return random.permutation(count)[: self.n_landmarks]
        return np.argsort(-targets.weights / random.exponential(size=count))[: self.n_landmarks]

    def idle_parameters(self) -> list[str]:
        return [] if self.gamma == "scale" else ["kernel_width"]

    def compact(self) -> None:
        """Round the landmarks to one byte a value, which moves few answers and saves much room."""
        self.landmark_steps_ = np.maximum(np.abs(self.landmarks_).max(axis=0), 1e-30) / 127
        self.landmarks_ = np.rint(self.landmarks_ / self.landmark_steps_).astype(np.int8)

    def count_parameters(self) -> int:
        """The output weights."""
        return self.dual_coef_.size + self.intercept_.size

    def _block_sizes(self) -> list[int]:
        width = self.n_features_in_
        sizes = np.array([width] if self.blocks is None else self.blocks, int)
        if sizes.sum() != width or (sizes < 1).any():
            raise InputError(f"blocks must be positive and add up to the {width} columns.")
        return sizes.tolist()

    def _block_weights(self) -> np.ndarray:
        given, count = self.block_weights, len(self._block_sizes())
        weights = np.ones(count) if given is None else np.array(given, float)
        if weights.shape != (count,) or not (weights.min() >= 0 and weights.max() > 0):
            raise InputError("block_weights needs one weight a block: none negative, not all 0.")
        return weights / weights.sum()

    def _measure_blocks(self) -> None:
        self.block_starts_ = np.cumsum(self._block_sizes())[:-1]
        self.block_weights_ = self._block_weights()
        self.gammas_ = [
            scale_gamma(block) / self.kernel_width if self.gamma == "scale" else float(self.gamma)
            for block in self._split(self.landmarks_)
        ]

    def _fit_low_rank(self, X: np.ndarray, targets: Targets, factor: Ridge) -> Solution:
        def features(rows: np.ndarray) -> np.ndarray:
            centred = (X[rows] - self.mean_).astype(np.float32, copy=False)
            return factor.whiten(self._kernel(centred))

        solution = fit_features(
            lambda rows: in_chunks(features, rows), targets, self.alpha, self._loss
        )
        return solution._replace(coef=factor.unwhiten(solution.coef))

    def _split(self, table: np.ndarray) -> list[np.ndarray]:
        return np.split(table, self.block_starts_, axis=1)

    def _whole_landmarks(self) -> np.ndarray:
        if self.landmarks_.dtype == np.int8:
            return self.landmarks_ * self.landmark_steps_
        return self.landmarks_

    def _kernel(self, centred: np.ndarray) -> np.ndarray:
        total = np.zeros((len(centred), len(self.landmarks_)), centred.dtype)
        blocks = self._split(centred), self._split(self._whole_landmarks())
        for rows, marks, gamma, weight in zip(
            *blocks, self.gammas_, self.block_weights_.tolist(), strict=True
        ):
            part = (
                rbf_kernel(rows, marks, gamma) if self.kernel == "rbf" else gamma * rows @ marks.T
            )
            part *= weight
            total += part
            del part  # The next block's kernel needs the room.
        return total

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        return self._kernel(X - self.mean_) @ self.dual_coef_ + self.intercept_


class KernelELMClassifier(_KernelELM, OutputClassifier):
    """An ELM whose hidden layer is a kernel: kernel ridge regression on one-hot classes.

    It expects standardised features. A large table is fitted by Nyström's method [2]_.

    Parameters
    ----------
    kernel : {"rbf", "linear"}, default="rbf"
        A Gaussian of two rows' distance, or their product.
    gamma : float or "scale", default="scale"
        What multiplies squared distances, or products. "scale" is, for each block, one over the
        sum of its columns' variances.
    kernel_width : float, default=1.0
        What divides a `gamma` of "scale", like the width of an SVM. Over 1, the kernel is wider.
    alpha : float or "auto", default="auto"
        The ridge. "auto" chooses it on groups held out of the training rows.
    blocks : sequence of int, optional
        The column counts of feature families. Each gets its own kernel, and they are averaged.
    block_weights : sequence of float, optional
        The weights of that average.
    max_exact : int, default=4096
        With more rows than this, the kernel is approximated from landmarks, and time and memory
        grow linearly.
    n_landmarks : int, default=2048
        The rows drawn for that approximation.
    class_weight : dict or "balanced", optional
        Each class's weight. "balanced" makes the classes count equally, whatever their sizes.
    ordinal : bool, default=False
        Whether the sorted labels are grades. Each is then also judged by those around it.
    random_state : int, RandomState or None, default=0
        Draws the inner folds and any landmarks.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    landmarks_ : ndarray of shape (n_landmarks, n_features)
        The training rows, or a sample of them, less their mean. In a large model from `train`
        they are bytes, to be multiplied by ``landmark_steps_``.
    dual_coef_ : ndarray of shape (n_landmarks, n_classes)
        Their weights.
    alpha_ : float
        The ridge that was used.
    mixing_ : (ndarray, ndarray) or None
        For grades, or a rare class: a matrix and an offset that then act on the outputs.
    temperature_ : float
        What the outputs are divided by before the softmax.

    References
    ----------
    .. [1] Huang, G.-B., Zhou, H., Ding, X. and Zhang, R. (2012). Extreme learning machine for
       regression and multiclass classification. IEEE Transactions on Systems, Man, and Cybernetics
       B 42, 513–529.
    .. [2] Williams, C. K. I. and Seeger, M. (2001). Using the Nyström method to speed up kernel
       machines. Advances in Neural Information Processing Systems.

    Examples
    --------
    No straight line parts these classes:

    >>> import fadm
    >>> X = [[-2.1], [-2], [-0.1], [0], [0.1], [2], [2.1]]
    >>> y = ["far", "far", "near", "near", "near", "far", "far"]
    >>> fadm.KernelELMClassifier().fit(X, y).predict([[-1.9], [0.2], [1.9]]).tolist()
    ['far', 'near', 'far']
    """

    def __init__(
        self,
        kernel: str = "rbf",
        *,
        gamma: float | str = "scale",
        kernel_width: float = 1.0,
        alpha: float | str = "auto",
        blocks: Sequence[int] | None = None,
        block_weights: Sequence[float] | None = None,
        max_exact: int = 4096,
        n_landmarks: int = 2048,
        class_weight: Any = None,
        ordinal: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.kernel_width = kernel_width
        self.alpha = alpha
        self.blocks = blocks
        self.block_weights = block_weights
        self.max_exact = max_exact
        self.n_landmarks = n_landmarks
        self.class_weight = class_weight
        self.ordinal = ordinal
        self.random_state = random_state


class KernelELMRegressor(_KernelELM, OutputRegressor):
    """Kernel ridge regression that chooses its ridge on groups, for standardised features.

    Its kernels and its solver are those of `KernelELMClassifier`.

    Parameters
    ----------
    kernel : {"rbf", "linear"}, default="rbf"
        A Gaussian of two rows' distance, or their product.
    gamma : float or "scale", default="scale"
        What multiplies squared distances, or products. "scale" is, for each block, one over the
        sum of its columns' variances.
    kernel_width : float, default=1.0
        What divides a `gamma` of "scale", like the width of an SVM. Over 1, the kernel is wider.
    alpha : float or "auto", default="auto"
        The ridge. "auto" chooses it on groups held out of the training rows.
    blocks : sequence of int, optional
        The column counts of feature families. Each gets its own kernel, and they are averaged.
    block_weights : sequence of float, optional
        The weights of that average.
    max_exact : int, default=4096
        With more rows than this, the kernel is approximated from landmarks, and time and memory
        grow linearly.
    n_landmarks : int, default=2048
        The rows drawn for that approximation.
    random_state : int, RandomState or None, default=0
        Draws the inner folds and any landmarks.

    Attributes
    ----------
    dual_coef_ : ndarray of shape (n_landmarks, 1)
        The weights of the training rows, or of a sample of them.
    alpha_ : float
        The ridge that was used.
    limits_ : (float, float)
        No prediction passes them, as for `ELMRegressor`.

    Examples
    --------
    >>> import fadm
    >>> X, y = [[x] for x in range(-10, 11)], [x**2 for x in range(-10, 11)]
    >>> fadm.KernelELMRegressor().fit(X, y).predict([[-5], [3]]).round().tolist()
    [25.0, 9.0]
    """

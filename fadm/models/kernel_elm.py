"""The kernel extreme learning machine: kernel ridge regression on one-hot classes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from fadm.models.base import OutputClassifier, check_positive, in_chunks
from fadm.models.low_rank import Whitening, rbf_kernel, scale_gamma
from fadm.models.ridge import Solution, Targets, fit_features, fit_kernel
from fadm.support.errors import InputError, check_choice, check_whole
from fadm.support.seeds import RandomState

INNER_FOLDS = 5


class KernelELMClassifier(OutputClassifier):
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
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the output weights.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a photo.
        y : array-like of shape (n_samples,)
            The labels.
        groups : array-like of shape (n_samples,), optional
            Rows that share a value are held out together when tuning. Without it, copies of a
            photo make the probabilities overconfident.

        Returns
        -------
        self
            Fitted.
        """
        self.fit_held_out(X, y, groups)
        return self

    def fit_held_out(self, X: Any, y: Any, groups: Any = None) -> np.ndarray:
        """Fit, and return each row's outputs from when it was held out, or NaN if it never was."""
        check_choice("kernel", self.kernel, ("rbf", "linear"))
        check_positive("gamma", self.gamma, "scale")
        check_positive("kernel_width", self.kernel_width)
        check_positive("alpha", self.alpha, "auto")
        check_whole("max_exact", self.max_exact, 1)
        check_whole("n_landmarks", self.n_landmarks, 1)
        random = check_random_state(self.random_state)
        X, targets = self._prepare(X, y, groups, INNER_FOLDS, random)
        self.mean_ = X.mean(axis=0, dtype=float).astype(X.dtype)
        exact = len(X) <= self.max_exact
        chosen = slice(None) if exact else random.permutation(len(X))[: self.n_landmarks]
        self.landmarks_ = (X[chosen] - self.mean_).astype(np.float32, copy=False)
        self._measure_blocks()
        kernel = self._kernel(self.landmarks_)
        solution = (
            fit_kernel(kernel, targets, self.alpha)
            if exact
            else self._fit_low_rank(X, targets, Whitening(kernel))
        )
        self.dual_coef_, self.alpha_, self.temperature_, held_out = solution
        self.intercept_ = targets.prior
        return held_out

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

    def _fit_low_rank(self, X: np.ndarray, targets: Targets, whiten: Whitening) -> Solution:
        def features(rows: np.ndarray) -> np.ndarray:
            centred = (X[rows] - self.mean_).astype(np.float32, copy=False)
            return whiten.features(self._kernel(centred))

        solution = fit_features(lambda rows: in_chunks(features, rows), targets, self.alpha)
        return solution._replace(coef=whiten.on_landmarks(solution.coef))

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

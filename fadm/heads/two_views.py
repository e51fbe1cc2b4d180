"""A classifier that trusts a photo's surroundings only where it has seen their like."""

import math

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from fadm.features.plus import SCALES
from fadm.heads.confidence import familiar_temperature, sharpness
from fadm.heads.novelty import NoveltyDetector
from fadm.models.base import FLOATS, in_chunks
from fadm.models.kernel_elm import KernelELMClassifier
from fadm.models.ridge import Targets
from fadm.models.scaling import Standardizer

N_PORTABLE = 2
PORTABLE_GAMMA, PORTABLE_RIDGE, SOFT_LIMIT = 0.7, 0.3, 1.5
"""Fixed, as the source's own folds would choose what fits that source best."""
HANDOVER = (0.6, 0.92)
"""The ranks of distance over which the answer passes from the local view to the portable one."""
FOREIGN_TEMPERATURE = 0.25
"""Near what makes a ridge's outputs count as the probabilities that they estimate."""


class TwoViewClassifier(KernelELMClassifier):
    """The classifier of ``plus``, which trusts a photo's surroundings only if they are familiar.

    It holds two of `KernelELMClassifier`, between which each row's distance from the training rows
    decides. The local view takes all blocks but the last two, with the parameters given. The
    portable view takes those two, with the classes weighed equally and no column able to outweigh
    the rest. With fewer than three blocks, both take them all. The distance is in the first third
    of the first block: in ``plus``, the scene's finest texture, where cameras differ most.

    Parameters
    ----------
    kernel : {"rbf", "linear"}, default="rbf"
        That of the local view.
    gamma, kernel_width, alpha : as for KernelELMClassifier
        Those of the local view.
    blocks, block_weights : as for KernelELMClassifier
        The feature families, and their weights in the local view's kernel.
    max_exact, n_landmarks, class_weight, ordinal : as for KernelELMClassifier
        Those of both views.
    random_state : int, RandomState or None, default=0
        Draws the inner folds and any landmarks.

    Attributes
    ----------
    local_, portable_ : KernelELMClassifier
        The two views.
    novelty_ : NoveltyDetector
        What measures the distance.

    Examples
    --------
    The first column is the background, and the others the lesion. The new row has the background
    of class 1, and then some, but the lesion of class 0:

    >>> import numpy as np
    >>> import fadm
    >>> y = np.arange(40) % 2
    >>> X = y[:, None] + np.random.default_rng(0).normal(0, 0.1, (40, 3))
    >>> fadm.TwoViewClassifier(blocks=[1, 1, 1]).fit(X, y).predict([[1.5, 0, 0]]).tolist()
    [0]
    """

    def _fit_outputs(
        self, X: np.ndarray, y: np.ndarray, groups: ArrayLike | None
    ) -> tuple[np.ndarray, Targets]:
        X, y = validate_data(self, X, y, dtype=FLOATS)
        sizes, weights = self._block_sizes(), self._block_weights()
        own = slice(-N_PORTABLE if len(sizes) > N_PORTABLE else None)
        self.n_first_, self.n_local_ = math.ceil(sizes[0] / len(SCALES)), sum(sizes[own])
        self.portable_blocks_ = sizes[-N_PORTABLE:]
        # One seed gives both views the same inner folds.
        seed = self.random_state
        if not isinstance(seed, int):
            seed = check_random_state(seed).randint(2**31)
        settings = self.get_params() | {"random_state": seed}
        self.local_ = KernelELMClassifier(
            **settings | {"blocks": sizes[own], "block_weights": weights[own]}
        )
        self.portable_ = KernelELMClassifier(
            gamma=PORTABLE_GAMMA,
            alpha=PORTABLE_RIDGE,
            blocks=self.portable_blocks_,
            class_weight=self.class_weight or "balanced",
            **{name: settings[name] for name in ("max_exact", "n_landmarks", "random_state")},
        )
        local, targets = self.local_._fit_outputs(X[:, : self.n_local_], y, groups)
        self.scaler_ = Standardizer().fit(self._last_blocks(X))
        portable, _ = self.portable_._fit_outputs(in_chunks(self._portable_rows, X), y, groups)
        self.novelty_ = NoveltyDetector().fit(X[:, : self.n_first_], groups=groups)
        self.classes_ = self.local_.classes_
        return self._blend(local, portable, self.novelty_.own_), targets

    def _finish(self, held_out: np.ndarray, targets: Targets) -> None:
        super()._finish(held_out, targets)
        ranks = self.novelty_.rank(self.novelty_.own_)
        self.temperature_ = familiar_temperature(self._mixed(held_out), targets.y, ranks)

    def compact(self) -> None:
        self.local_.compact()
        self.portable_.compact()

    def count_parameters(self) -> int:
        return self.local_.count_parameters() + self.portable_.count_parameters()

    def _last_blocks(self, X: np.ndarray) -> np.ndarray:
        return X[:, X.shape[1] - sum(self.portable_blocks_) :]

    def _portable_rows(self, X: np.ndarray) -> np.ndarray:
        """Standardise, clip softly, and scale each block to unit length.

        Another camera makes outliers of a few columns, and lengthens every row.
        """
        rows = (self._last_blocks(X) - self.scaler_.mean_) * self.scaler_.factor_
        rows = np.tanh(rows.astype(X.dtype) / SOFT_LIMIT)
        for block in np.split(rows, np.cumsum(self.portable_blocks_)[:-1], axis=1):
            block /= np.maximum(np.linalg.norm(block, axis=1, keepdims=True), 1e-12)
        return rows

    def _blend(self, local: np.ndarray, portable: np.ndarray, novelty: np.ndarray) -> np.ndarray:
        handed = np.interp(self.novelty_.rank(novelty), HANDOVER, (0, 1))[:, None]
        return local + handed * (portable - local)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        novelty = self.novelty_.novelty(X[:, : self.n_first_])
        local = self.local_.outputs(X[:, : self.n_local_])
        outputs = self._blend(local, self.portable_.outputs(self._portable_rows(X)), novelty)
        foreign = min(1, self.temperature_ / FOREIGN_TEMPERATURE)
        return self._mixed(outputs) * sharpness(novelty, self.novelty_.rank(novelty), foreign)

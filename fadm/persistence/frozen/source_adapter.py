"""The adapter that model files of format 2 hold."""

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from fadm.heads.confidence import sharpness
from fadm.heads.plus import BLOCKS
from fadm.models.low_rank import rbf_kernel

FAMILY_WEIGHTS = (1, 2, 2, 1, 0.5, 0.5)
"""Most goes to the families that the portable view of `plus` has not already used."""


class SourceAdapter(BaseEstimator):
    """What fadm 0.2's `adapt` added to a model, as `load_model` reads it. It cannot be fitted.

    It is a kernel ridge on the features of ``plus``, added to the other model's probabilities.
    `adapt` now fits a `FewLabelAdapter`.

    Parameters
    ----------
    trust : float, default=0.2
        The weight of the other model's probabilities, in choosing among the classes that it knows.

    Examples
    --------
    >>> import fadm
    >>> fadm.SourceAdapter().trust
    0.2
    """

    mean_: np.ndarray
    factor_: np.ndarray
    landmarks_: np.ndarray
    dual_coef_: np.ndarray
    known_: np.ndarray
    reranks_: bool
    temperature_: float

    def __init__(self, trust: float = 0.2) -> None:
        self.trust = trust

    def outputs(self, X: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """A score a class, given the other model's probabilities of the classes that it knows."""
        rows = (X.astype(float) - self.mean_) * self.factor_
        blocks = np.split(rows, np.cumsum(BLOCKS)[:-1], axis=1)
        for block, weight in zip(blocks, FAMILY_WEIGHTS, strict=True):
            lengths = np.maximum(np.linalg.norm(block, axis=1, keepdims=True), 1e-12)
            block *= (weight / sum(FAMILY_WEIGHTS)) ** 0.5 / lengths
        outputs = rbf_kernel(rows, self.landmarks_, 0.5) @ self.dual_coef_
        own = outputs[:, self.known_]
        both = own + self.trust * probabilities
        if not self.reranks_:
            both = self.temperature_ * np.log(np.maximum(probabilities, 1e-38))
        # It has no say on whether a photo is of a class that it never saw.
        outputs[:, self.known_] = both + (own.max(axis=1) - both.max(axis=1))[:, None]
        return outputs

    def predict_proba(self, X: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """The adapted probabilities.

        Parameters
        ----------
        X : ndarray of shape (n_samples, 3680)
            The columns of `PlusFeatures`, then of `PortableFeatures`.
        probabilities : ndarray of shape (n_samples, n_known)
            The other model's, of the classes that it knows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probability of each class.
        """
        return softmax(self.outputs(X, probabilities) / self.temperature_, axis=1)

    def logits(self, X: np.ndarray, probabilities: np.ndarray, novelty: np.ndarray) -> np.ndarray:
        """Format 2 had no `texture`, and lowered its confidence here."""
        factor = sharpness(novelty, np.zeros(len(X))) / self.temperature_
        return self.outputs(X, probabilities) * factor

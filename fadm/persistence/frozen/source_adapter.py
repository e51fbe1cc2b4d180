"""The adapter that model files of format 2 hold."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from fadm.heads.plus import BLOCKS
from fadm.models.low_rank import rbf_kernel

RIDGE = 0.1
MOVED_WEIGHT, OLD_WEIGHT = 0.07, 0.007
"""Against a labelled row of the new source: the two forms of an example."""
FAMILY_WEIGHTS = (1, 2, 2, 1, 0.5, 0.5)
"""Most goes to the families that the portable view of `plus` has not already used."""
NEW_CLASS_LIFT = 4
_GUESS_SHARPNESS = 6
_EVENING = 0.7
"""The power of its spread that a column is divided by."""


class SourceAdapter(BaseEstimator):
    """A kernel ridge on the features of ``plus``, added to another model's probabilities.

    It learns from the new source's rows, and from the old source's examples, both where they are
    and moved by the difference between the sources. Models that fadm 0.2 adapted hold one.
    `adapt` now fits a `FewLabelAdapter`.

    Parameters
    ----------
    trust : float, default=0.2
        The weight of the other model's probabilities, in choosing among the classes that it knows.

    Attributes
    ----------
    known_ : ndarray of bool, of shape (n_classes,)
        Which classes the other model has.
    landmarks_ : ndarray of shape (n_rows, 3680)
        The rows that it learnt from, scaled.
    dual_coef_ : ndarray of shape (n_rows, n_classes)
        Their weights for each class.
    temperature_ : float
        What the outputs are divided by before the softmax.

    Examples
    --------
    The other model cannot tell two classes apart, and three rows of each are enough:

    >>> import numpy as np
    >>> import fadm
    >>> X = np.random.default_rng(0).normal(size=(6, 3680)) + [[0], [2]] * 3
    >>> targets, unsure = np.tile(np.eye(2), (3, 1)), np.full((6, 2), 0.5)
    >>> adapter = fadm.SourceAdapter().fit(X, targets, np.ones(6), np.array([True, True]))
    >>> adapter.predict_proba(X, unsure).argmax(axis=1).tolist()
    [0, 1, 0, 1, 0, 1]
    """

    def __init__(self, trust: float = 0.2) -> None:
        self.trust = trust

    def fit(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        known: np.ndarray,
        examples: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> Self:
        """Learn from the new source's rows.

        Parameters
        ----------
        X : ndarray of shape (n_samples, 3680)
            The columns of `PlusFeatures`, then of `PortableFeatures`.
        targets : ndarray of shape (n_samples, n_classes)
            Each row's share in each class: one-hot for a label, or a guess.
        weights : ndarray of shape (n_samples,)
            How much each row counts.
        known : ndarray of bool, of shape (n_classes,)
            Which classes the other model has.
        examples : (ndarray, ndarray), optional
            Rows of the old source, and the numbers of their classes.

        Returns
        -------
        self
            Fitted.
        """
        self.known_, self.temperature_ = known, 1 / _GUESS_SHARPNESS
        totals = weights @ targets  # Classes count equally, however many rows each has.
        # One class alone would draw the whole source to it, so it has no say among the known.
        self.reranks_ = bool(np.count_nonzero(totals[known]) > 1)
        weights = weights * (targets @ (totals[totals > 0].mean() / np.maximum(totals, 1e-9)))
        rows, here, lift = X, X, np.ones(len(known))
        if examples is not None:
            old, one_hot = examples[0].astype(np.float32), np.eye(len(known))[examples[1]]
            here = np.vstack([X, _moved(old, one_hot, X, targets)])
            rows, targets = np.vstack([here, old]), np.vstack([targets, one_hot, one_hot])
            # A few rows span less than an old class's many, so they must speak up.
            lift += ~one_hot.any(axis=0) * NEW_CLASS_LIFT / np.maximum(totals, 4)
            weights = np.r_[weights, np.repeat([MOVED_WEIGHT, OLD_WEIGHT], len(old))]
        by_class = (targets * weights[:, None])[: len(here)]
        centre = (by_class / np.maximum(by_class.sum(axis=0), 1e-9)).sum(axis=1)
        self.mean_ = (centre @ here / centre.sum()).astype(np.float32)
        self.factor_ = _factors(here)
        self.landmarks_ = self._scaled(rows).astype(np.float16)
        system = self._kernel(rows) + np.diag(RIDGE / weights)
        self.dual_coef_ = np.linalg.solve(system, targets * lift - 1 / len(known))
        return self

    def outputs(self, X: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """A score a class, given the other model's probabilities of the classes that it knows."""
        outputs = self._kernel(X.astype(float)) @ self.dual_coef_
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
            As for `fit`.
        probabilities : ndarray of shape (n_samples, n_known)
            The other model's, of the classes that it knows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probability of each class.
        """
        return softmax(self.outputs(X, probabilities) / self.temperature_, axis=1)

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return _directions((X - self.mean_) * self.factor_, FAMILY_WEIGHTS)

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        return rbf_kernel(self._scaled(X), self.landmarks_, 0.5)


def _factors(X: np.ndarray) -> np.ndarray:
    return ((X.std(axis=0) + 1e-3) ** -_EVENING).astype(np.float32)


def _directions(centred: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """Rows of unit length, which the families share by these weights. The table is overwritten."""
    blocks = np.split(centred, np.cumsum(BLOCKS)[:-1], axis=1)
    for block, weight in zip(blocks, weights, strict=True):
        lengths = np.maximum(np.linalg.norm(block, axis=1, keepdims=True), 1e-12)
        block *= (weight / sum(weights)) ** 0.5 / lengths
    return centred


def _moved(old: np.ndarray, one_hot: np.ndarray, X: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The old rows, shifted as the classes in both sources are, and each part of its own way."""
    sizes = one_hot.sum(axis=0)
    means, shared = one_hot.T @ old / np.maximum(sizes, 1)[:, None], targets * (sizes > 0)
    counts = shared.sum(axis=0)[:, None]
    gaps = shared.T @ X - counts * means
    common = gaps.sum(axis=0) / max(counts.sum(), 1)
    own = (gaps - counts * common) / (counts + 5)
    return (old + common + one_hot @ own).astype(np.float32)

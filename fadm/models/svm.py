"""A support vector machine, fitted by scikit-learn and kept as plain arrays."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from fadm.models.base import check_positive
from fadm.models.scorers import Scoring
from fadm.models.tuned import MOST_TUNING_ROWS, Setting, TunedClassifier
from fadm.support.seeds import RandomState

if TYPE_CHECKING:
    from sklearn.svm import SVC


class SVMClassifier(TunedClassifier):
    """An RBF support vector machine that tunes itself on groups, for standardised features.

    It predicts as `SVC(C, gamma=gamma_, break_ties=True)` does, and has probabilities too.

    Parameters
    ----------
    C : float or "auto"
        The cost of a margin's violation. "auto" chooses from 1, 10 and 100.
    width : float or "auto"
        The kernel is `exp(-distance² / (width × the sum of the columns' variances))`, so 1 is
        about scikit-learn's `gamma="scale"`. "auto" chooses from 1, 0.25 and 4.
    class_weight : dict or "balanced", optional
        As for `SVC`.
    ordinal : bool, default=False
        Whether the sorted labels are grades. Each is then also judged by those around it.
    scoring : str or scorer, optional
        What "auto" goes by, as for `compare`.
    random_state : int, RandomState or None, default=0
        Draws the three inner folds.

    Attributes
    ----------
    best_params_ : dict
        The `width` and `C` used.
    gamma_ : float
        What multiplies squared distances.

    References
    ----------
    Cortes and Vapnik (1995). Support-vector networks. Machine Learning 20, 273–297.

    Examples
    --------
    >>> import fadm
    >>> X, y = [[0], [1], [2], [8], [9], [10]], ["blast"] * 3 + ["scald"] * 3
    >>> fadm.SVMClassifier().fit(X, y).predict([[3], [7]]).tolist()
    ['blast', 'scald']
    """

    grid: ClassVar = {"width": (1, 0.25, 4), "C": (1, 10, 100)}

    def __init__(
        self,
        C: float | str = "auto",
        *,
        width: float | str = "auto",
        class_weight: dict | str | None = None,
        ordinal: bool = False,
        scoring: Scoring = None,
        random_state: RandomState = 0,
    ) -> None:
        self.C = C
        self.width = width
        self.class_weight = class_weight
        self.ordinal = ordinal
        self.scoring = scoring
        self.random_state = random_state

    def _check_params(self) -> None:
        check_positive("C", self.C, "auto")
        check_positive("width", self.width, "auto")

    def _machine(self, setting: Setting, kernel: str) -> "SVC":
        from sklearn.svm import SVC

        weights = self._weights_by_code(self.class_weight)
        return SVC(C=setting["C"], kernel=kernel, class_weight=weights, random_state=0)

    def _try(
        self, X: np.ndarray, codes: np.ndarray, held: np.ndarray, settings: list[Setting]
    ) -> Iterator[np.ndarray]:
        distances = [euclidean_distances(rows, X, squared=True) for rows in (X, held)]
        for width, alike in groupby(settings, lambda setting: setting["width"]):
            gamma, at_bound = _gamma(X, width), True
            own, across = (np.exp(squares * -gamma) for squares in distances)
            for setting in alike:
                # Once no weight reaches C, a larger C gives the same machine.
                if at_bound:
                    machine = self._machine(setting, "precomputed").fit(own, codes)
                    votes = _votes(across[:, machine.support_], *_weights(machine))
                    limit = setting["C"] * machine.class_weight_.min()
                    at_bound = np.abs(machine.dual_coef_).max() > 0.999 * limit
                yield votes

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        self.gamma_ = _gamma(X, self.best_params_["width"])
        if len(X) <= MOST_TUNING_ROWS:  # One matrix product is faster than libsvm's own kernel.
            kernel = np.exp(-self.gamma_ * euclidean_distances(X, squared=True))
            machine = self._machine(self.best_params_, "precomputed").fit(kernel, codes)
        else:
            machine = self._machine(self.best_params_, "rbf").set_params(gamma=self.gamma_)
            machine.fit(X, codes)
        self.support_vectors_ = X[machine.support_]
        self.dual_coef_, self.intercept_, self.n_support_ = _weights(machine)

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        kernel = np.exp(-self.gamma_ * euclidean_distances(X, self.support_vectors_, squared=True))
        return _votes(kernel, self.dual_coef_, self.intercept_, self.n_support_)


def _gamma(X: np.ndarray, width: float) -> float:
    return float(1 / (width * (X.var(axis=0).sum() or 1)))


def _weights(machine: "SVC") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sign = -1 if len(machine.classes_) == 2 else 1  # There scikit-learn turns them round.
    return sign * machine.dual_coef_, sign * machine.intercept_, machine.n_support_


def _votes(
    kernel: np.ndarray, dual: np.ndarray, intercepts: np.ndarray, n_support: np.ndarray
) -> np.ndarray:
    """One-vs-one votes, with under a third of a vote for a class's summed margins."""
    ends = np.cumsum(n_support)[:-1]
    blocks = zip(np.split(kernel, ends, axis=1), np.split(dual, ends, axis=1), strict=True)
    partial_sums = np.stack([columns @ weights.T for columns, weights in blocks], axis=1)
    first, second = np.triu_indices(len(n_support), 1)
    margins = partial_sums[:, first, second - 1] + partial_sums[:, second, first] + intercepts
    if len(n_support) == 2:  # One vote would say nothing of how sure it is.
        return np.hstack([margins, -margins])
    firsts, seconds = np.eye(len(n_support))[[first, second]]
    lead = margins @ (firsts - seconds)
    return (margins >= 0) @ firsts + (margins < 0) @ seconds + lead / (3 * (np.abs(lead) + 1))

"""Classifying by the nearest training rows."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from fadm.models.scorers import Scoring
from fadm.models.tuned import Setting, TunedClassifier
from fadm.support.errors import check_whole
from fadm.support.seeds import RandomState


class KNNClassifier(TunedClassifier):
    """The k nearest neighbours, with k tuned on groups, for standardised features.

    It predicts as `KNeighborsClassifier(weights="distance")` does.

    Parameters
    ----------
    n_neighbors : int or "auto"
        "auto" chooses from 1, 3, 5, 9, 15 and 25. A table with fewer rows uses them all.
    ordinal : bool, default=False
        Whether the sorted labels are grades. Each is then also judged by those around it.
    scoring : str or scorer, optional
        What "auto" goes by, as for `compare`.
    random_state : int, RandomState or None, default=0
        Draws the three inner folds.

    Attributes
    ----------
    best_params_ : dict
        The `n_neighbors` used.

    References
    ----------
    Cover and Hart (1967). Nearest neighbor pattern classification. IEEE Transactions on
    Information Theory 13, 21–27.

    Examples
    --------
    >>> import fadm
    >>> X, y = [[0], [1], [2], [8], [9], [10]], ["blast"] * 3 + ["scald"] * 3
    >>> fadm.KNNClassifier().fit(X, y).predict([[3], [7]]).tolist()
    ['blast', 'scald']
    """

    grid: ClassVar = {"n_neighbors": (1, 3, 5, 9, 15, 25)}

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        *,
        ordinal: bool = False,
        scoring: Scoring = None,
        random_state: RandomState = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.ordinal = ordinal
        self.scoring = scoring
        self.random_state = random_state

    def _check_params(self) -> None:
        if self.n_neighbors != "auto":
            check_whole("n_neighbors", self.n_neighbors, 1)

    def _try(
        self, X: np.ndarray, codes: np.ndarray, held: np.ndarray, settings: list[Setting]
    ) -> Iterator[np.ndarray]:
        counts = [int(setting["n_neighbors"]) for setting in settings]
        squares = (X**2).sum(axis=1) - 2 * held @ X.T
        most = min(max(counts), len(X))
        nearest = np.argpartition(squares, most - 1, axis=1)[:, :most]
        # Measured again directly, as only then is a copy at a distance of exactly 0.
        distances = np.vstack([cdist([row], X[at]) for row, at in zip(held, nearest, strict=True)])
        order = np.arange(len(held))[:, None], np.lexsort((nearest, distances))
        weights, votes = 1 / np.maximum(distances[order], 1e-100), codes[nearest[order]]
        for count in counts:
            totals = np.zeros((len(held), codes.max() + 1))
            np.add.at(totals, (order[0], votes[:, :count]), weights[:, :count])
            yield totals / totals.sum(axis=1, keepdims=True)

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        self.rows_, self.codes_ = X.copy(), codes

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        codes = self.codes_.clip(0, len(self.classes_) - 1)  # A file's codes size an array.
        return next(self._try(self.rows_, codes, X, [self.best_params_]))

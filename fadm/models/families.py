"""Giving each family of features the same weight, however many columns it has."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import validate_data

from fadm.models.base import FLOATS, fitted_input
from fadm.models.forest import ForestClassifier
from fadm.models.parts import Steps
from fadm.models.scaling import Standardizer
from fadm.support.errors import InputError

WIDEST = 600
"""With `equal_widths`, the most columns that a family gets. Of ours, only HOG has more."""
_QUARTILE_ROWS = 4096
"""Enough to find a column's quartiles."""


class FamilyScaler(Standardizer):
    """Standardise the columns, and give each family of them the same total variance.

    So 13 columns count as much as 1,764 in a distance, a kernel, a projection or an ELM. The
    columns' variances have a mean of 1. A column's family is its name up to the first underscore,
    so give it a DataFrame, as from an extractor with ``set_output(transform="pandas")``.

    Parameters
    ----------
    widths : sequence of int, optional
        For a table without names: the number of columns of each family, in order.
    compress : bool, default=True
        Whether to first take ``asinh((x - median) / half the interquartile range)``. That leaves
        the middle half of a column nearly as it is, and draws in the long tails that counts,
        energies and rare bins have.
    equal_widths : bool, default=False
        Whether to also give each family the same number of columns, for a forest, which draws
        columns evenly whatever their scale. A narrow family's are repeated, and one of over 600
        is cut to that many principal components.
    together : sequence of str, default=()
        Families that count as one, such as the four regions of `PlusFeatures`.

    Attributes
    ----------
    families_ : ndarray of int, of shape (n_features,)
        Each column's family, numbered as they come.
    median_, spread_ : ndarray of shape (n_features,)
        Those of the compression.
    mean_, factor_ : ndarray of shape (n_features,)
        After it, the result is ``(X - mean_) * factor_``.

    Examples
    --------
    One column of the first family has as much variance as the four of the second: 2.5 in all.

    >>> import pandas as pd
    >>> import fadm
    >>> table = pd.DataFrame([[0] * 5, [1] * 5], columns=["a_1", "b_1", "b_2", "b_3", "b_4"])
    >>> fadm.FamilyScaler().fit_transform(table).var(axis=0).round(3).tolist()
    [2.5, 0.625, 0.625, 0.625, 0.625]
    """

    together: Sequence[str] = ()  # One that skops stored before this setting has none of its own.

    def __init__(
        self,
        widths: Sequence[int] | None = None,
        *,
        compress: bool = True,
        equal_widths: bool = False,
        together: Sequence[str] = (),
    ) -> None:
        self.widths = widths
        self.compress = compress
        self.equal_widths = equal_widths
        self.together = together

    def phrase(self) -> str:
        tails = "asinh compression of long tails and " if self.compress else ""
        return f"{tails}standardisation, with the same total variance for each feature family"

    def idle_parameters(self) -> list[str]:
        return ["widths", "together"]  # They describe the columns, and are no choice.

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=FLOATS)
        self.families_ = self._number_families()
        lower, self.median_, upper = np.percentile(
            X[:: len(X) // _QUARTILE_ROWS + 1], [25, 50, 75], axis=0
        )
        # Where most rows are equal, the deviation stands in. A constant column becomes 0.
        with np.errstate(divide="ignore"):
            deviation = 1 / Standardizer().fit(X).factor_
        has_quartiles = upper - lower > 1e-9 * deviation
        self.spread_ = np.where(has_quartiles, (upper - lower) / 2, deviation)

        standard = Standardizer().fit(self._compressed(X))
        varying = np.bincount(self.families_, standard.factor_ > 0)
        variance = X.shape[1] / max(np.count_nonzero(varying), 1) / np.maximum(varying, 1)
        self.mean_ = standard.mean_
        self.factor_ = standard.factor_ * np.sqrt(variance)[self.families_]
        self.axes_ = self._find_axes(self._scaled(X)) if self.equal_widths else []
        return self

    def transform(self, X: Any) -> np.ndarray:
        scaled = self._scaled(fitted_input(self, X))
        if not self.equal_widths:
            return scaled
        blocks = []
        for family, axes in enumerate(self.axes_):
            block = scaled[:, self.families_ == family]
            block = block if axes is None else block @ axes.astype(block.dtype)
            blocks.append(block.take(range(self._width()), axis=1, mode="wrap"))
        return np.hstack(blocks)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns' names, as scikit-learn asks for them.

        Parameters
        ----------
        input_features : array-like of str, optional
            Those of the input.

        Returns
        -------
        ndarray of str
            The same or, with `equal_widths`, each family's name with a number.
        """
        names = super().get_feature_names_out(input_features)
        if not self.equal_widths:
            return names
        firsts = names[np.unique(self.families_, return_index=True)[1]]
        numbered = (f"{family_of(name)}_{i}" for name in firsts for i in range(self._width()))
        return np.array(list(numbered), object)

    def _number_families(self) -> np.ndarray:
        if (names := vars(self).get("feature_names_in_")) is not None:
            return pd.factorize(np.array([family_of(name, self.together) for name in names]))[0]
        if (
            self.widths is None
            or min(self.widths, default=0) < 1
            or sum(self.widths) != self.n_features_in_
        ):
            raise InputError(
                "FamilyScaler reads each column's family from its name. Give it a DataFrame, as an "
                'extractor gives after set_output(transform="pandas"), or set widths that add up '
                f"to the {self.n_features_in_} columns."
            )
        return np.repeat(np.arange(len(self.widths)), self.widths)

    def _compressed(self, X: np.ndarray) -> np.ndarray:
        if not self.compress:
            return X
        return np.arcsinh((X - self.median_.astype(X.dtype)) / self.spread_.astype(X.dtype))

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        scaled = self._compressed(X) - self.mean_.astype(X.dtype)
        scaled *= self.factor_.astype(X.dtype)
        return scaled

    def _width(self) -> int:
        return min(int(np.bincount(self.families_).max()), WIDEST)

    def _find_axes(self, scaled: np.ndarray) -> list[np.ndarray | None]:
        """The principal axes of each family that is too wide."""
        axes: list[np.ndarray | None] = []
        for family in range(self.families_.max() + 1):
            block = scaled[:, self.families_ == family]
            if block.shape[1] > WIDEST:
                count = min(WIDEST, max(len(block) - 1, 1))
                axes.append(randomized_svd(block, count, n_iter=1, random_state=0)[2].T)
            else:
                axes.append(None)
        return axes


def family_of(column: str, together: Sequence[str] = ()) -> str:
    family = column.partition("_")[0]
    return together[0] if family in together else family


def even_for(classifier: BaseEstimator, steps: Steps) -> Steps:
    """The steps before this classifier, with the families made equally wide if it needs that."""
    if not steps or not isinstance(steps[-1][1], FamilyScaler):
        return steps
    from sklearn import ensemble  # Slow to import.

    forests = ForestClassifier, ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier
    regressors = ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor
    if not isinstance(classifier, forests + regressors):
        return steps
    name, scaler = steps[-1]
    return [*steps[:-1], (name, clone(scaler).set_params(equal_widths=True))]

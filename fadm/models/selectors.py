"""Keeping the columns that say most about the target."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin, mutual_info_classif, mutual_info_regression
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from fadm.datasets.target import Task
from fadm.models.base import FLOATS
from fadm.models.column_search import (
    ELITE,
    INNER_FOLDS,
    InnerValidation,
    genetic_search,
    recursive_elimination,
)
from fadm.models.scorers import Scoring, as_scorer
from fadm.models.selection_target import RANGES, SelectionTarget, read_target
from fadm.support.errors import InputError, check_choice, check_whole
from fadm.support.seeds import RandomState

METHODS = ("anova", "chi2", "forest", "relieff", "mrmr", "mutual-info", "rfe", "genetic")
_READ_BY = {
    "trim": ("chi2",),
    "n_neighbors": ("relieff",),
    "scoring": ("rfe", "genetic"),
    "population": ("genetic",),
    "generations": ("genetic",),
}
TREES, ROWS_A_TREE = 30, (500, 4000)
"""A tree draws a sixth of the rows, within these bounds. A ranking needs no deep trees."""
MOST_RELIEF_ROWS = 4096
"""ReliefF compares every pair of rows, so of a larger table it takes a sample."""
LEAST_REDUNDANCY = 0.001
"""mRMR divides by correlations, so each counts as at least this."""
MI_NEIGHBOURS = 3
"""scikit-learn's default, for its estimate of mutual information."""


class FeatureSelector(SelectorMixin, BaseEstimator):
    """Keep the `k` best columns. Constant ones rank last.

    Parameters
    ----------
    method : str, default="anova"
        How the columns are scored:

        - "anova": the F statistic.
        - "chi2": chi², after scaling each column to 0–1.
        - "forest": a random forest's importances.
        - "relieff": ReliefF [1]_, which also finds columns that matter only together.
        - "mrmr": one at a time, by the F statistic over the mean correlation with those already
          chosen [2]_.
        - "mutual-info": scikit-learn's estimate of mutual information.
        - "rfe": scikit-learn's recursive elimination [3]_ by a ridge's weights. Inner folds choose
          the ridge's penalty.
        - "genetic": a genetic search [4]_ for the set that does best in inner folds, under linear
          discriminant analysis for classes, and otherwise a ridge.
    k : int, default=50
        A table with fewer columns keeps them all.
    task : {"classes", "grades", "numbers"}, default="classes"
        What `y` holds. Grades are numbers, or an ordered pandas Categorical. `compare` and `train`
        set it to their own.
    scoring : str, scorer or None, default=None
        For "rfe" and "genetic": any `scoring` of `compare`. With None it is that of the study, or
        else accuracy, weighted kappa or R², by the task.
    trim : float, default=0.02
        For chi², the share of the rows at each end of a column that is clipped before scaling,
        rounded up. With 0, as in the paper, one outlier can flatten a column.
    n_neighbors : int, default=10
        For ReliefF: how many rows of each class a row is compared with.
    population, generations : int, default=30
        For the genetic search: how many sets of columns it holds, and how often they breed.
    random_state : int, RandomState or None, default=0
        For the forest, mutual information, the searches, and ReliefF on over 4,096 rows.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Higher is better. For "mrmr" and "rfe" they give only an order.
        For "genetic" they are the share of the last generation with the column, plus 1 if it is
        kept.
    support_ : ndarray of bool, of shape (n_features,)
        The columns kept.

    References
    ----------
    .. [1] Robnik-Šikonja, M. and Kononenko, I. (2003). Theoretical and empirical analysis of
       ReliefF and RReliefF. Machine Learning 53, 23–69.
    .. [2] Ding, C. and Peng, H. (2005). Minimum redundancy feature selection from microarray gene
       expression data. Journal of Bioinformatics and Computational Biology 3, 185–205.
    .. [3] Guyon, I., Weston, J., Barnhill, S. and Vapnik, V. (2002). Gene selection for cancer
       classification using support vector machines. Machine Learning 46, 389–422.
    .. [4] Siedlecki, W. and Sklansky, J. (1989). A note on genetic algorithms for large-scale
       feature selection. Pattern Recognition Letters 10, 335–347.

    Examples
    --------
    >>> import fadm
    >>> X, y = [[5, 0], [3, 1], [4, 8], [4, 9]], ["blast", "blast", "scald", "scald"]
    >>> fadm.FeatureSelector("anova", k=1).fit(X, y).get_support().tolist()
    [False, True]
    >>> nitrogen = [2.5, 1.4, 2.1, 1.9]
    >>> fadm.FeatureSelector("mrmr", k=1, task="numbers").fit(X, nitrogen).get_support().tolist()
    [True, False]
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        method: str = "anova",
        k: int = 50,
        *,
        task: str = "classes",
        scoring: Scoring = None,
        trim: float = 0.02,
        n_neighbors: int = 10,
        population: int = 30,
        generations: int = 30,
        random_state: RandomState = 0,
    ) -> None:
        self.method = method
        self.k = k
        self.task = task
        self.scoring = scoring
        self.trim = trim
        self.n_neighbors = n_neighbors
        self.population = population
        self.generations = generations
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Score the columns.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a sample.
        y : array-like of shape (n_samples,)
            The classes, grades or numbers.
        groups : array-like of shape (n_samples,), optional
            Rows that share one are held out together by the searches, and are not each other's
            neighbours in ReliefF.

        Returns
        -------
        self
            The fitted selector.
        """
        self._check_params()
        X, checked = validate_data(self, X, y, dtype=FLOATS)
        target = read_target(Task(self.task), checked, y)
        members = _number_groups(groups, len(X))
        X = _clipped(X, self.trim) if self.method == "chi2" else X
        lowest, span = X.min(axis=0), np.ptp(X, axis=0)
        unit = X - lowest
        unit /= np.where(span > 0, span, 1)
        self.scores_ = self._score(unit, target, members)
        self.support_: np.ndarray = np.zeros(X.shape[1], bool)
        self.support_[np.lexsort((-self.scores_, span == 0))[: self.k]] = True
        return self

    def _check_params(self) -> None:
        check_choice("selection method", self.method, METHODS)
        check_choice("task", self.task, Task)
        for name in ("k", "n_neighbors", "generations"):
            check_whole(name, vars(self)[name], 1)
        check_whole("population", self.population, ELITE + 1)
        if not (isinstance(self.trim, Real) and 0 <= self.trim < 0.5):
            raise InputError(f"trim must be from 0 to under 0.5, not {self.trim!r}.")

    def _score(self, X: np.ndarray, target: SelectionTarget, groups: np.ndarray) -> np.ndarray:
        """Of columns that run from 0 to 1."""
        random = check_random_state(self.random_state)
        if self.method in ("anova", "chi2"):
            return _statistic(X, target, self.method)
        if self.method == "forest":
            return _importances(X, target, random)
        if self.method == "relieff":
            return _relief(X, target, groups, self.n_neighbors, random)
        if self.method == "mrmr":
            return _mrmr(X, _statistic(X, target, "anova"), self.k)
        if self.method == "mutual-info":
            return _mutual_information(X, target, random)
        if np.count_nonzero(X.any(axis=0)) <= self.k:
            return np.ones(X.shape[1])  # There is nothing to search for.
        scorer = as_scorer(self.scoring, target.task)
        validation = InnerValidation(X, target, groups, scorer, random)
        if self.method == "rfe":
            return recursive_elimination(validation, self.k)
        return genetic_search(validation, self.k, self.population, self.generations, random)

    def idle_parameters(self) -> list[str]:
        """The parameters that only other methods read.

        Returns
        -------
        list of str
            Setting one of them would change nothing.
        """
        return [name for name, methods in _READ_BY.items() if self.method not in methods]

    def phrase(self) -> str:
        numbers = self.task == Task.NUMBERS
        cuts = "" if self.task == Task.CLASSES else ", averaged over the cuts between grades"
        ranges = f", averaged over the cuts between {RANGES} equally filled ranges of the target"
        folds = f"in {INNER_FOLDS} inner folds of whole groups"
        judge = "linear discriminant analysis" if self.task == Task.CLASSES else "a ridge"
        how = {
            "anova": "the F statistic of a linear fit" if numbers else f"ANOVA{cuts}",
            "chi2": f"chi-squared{ranges if numbers else cuts}",
            "forest": "random forest importance",
            "relieff": f"{'RReliefF' if numbers else 'ReliefF'} with {self.n_neighbors} neighbours "
            "from other groups (Robnik-Šikonja and Kononenko 2003)",
            "mrmr": "minimum redundancy and maximum relevance, as the quotient of the F statistic "
            "and the mean correlation (Ding and Peng 2005)",
            "mutual-info": "mutual information (Kraskov et al. 2004)",
            "rfe": f"recursive feature elimination with a ridge whose penalty was chosen {folds} "
            "(Guyon et al. 2002)",
            "genetic": f"a genetic search over {self.generations} generations of {self.population} "
            f"sets, each scored with {judge} {folds} (Siedlecki and Sklansky 1989)",
        }
        return f"selection of up to {self.k} features by {how[self.method]}"

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _number_groups(groups: Any, n_rows: int) -> np.ndarray:
    """From 0. Without two groups to hold apart, each row is its own."""
    if groups is None:
        return np.arange(n_rows)
    if (shape := np.shape(groups)) != (n_rows,):
        raise InputError(f"Expected one group for each of {n_rows} rows: {shape}.")
    members = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    return members if members.any() else np.arange(n_rows)


def _clipped(X: np.ndarray, trim: float) -> np.ndarray:
    ordered, count = np.sort(X, axis=0), min(int(np.ceil(trim * len(X))), (len(X) - 1) // 2)
    low, high = ordered[count], ordered[-1 - count]
    # Where only those rows differ from the rest, they may be a rare class, and not outliers.
    return np.where(low < high, X.clip(low, high), X)


def _class_statistic(X: np.ndarray, codes: np.ndarray, method: str) -> np.ndarray:
    """Both tests divide the same spread of class means. scikit-learn's warn on constant columns."""
    counts, mean = np.bincount(codes), X.mean(axis=0, dtype=float)
    classes = [X[codes == code] for code in range(len(counts))]
    means = np.array([rows.mean(axis=0, dtype=float) for rows in classes])
    between = counts @ (means - mean) ** 2
    if method == "chi2":
        return between / np.maximum(mean, 1e-30)
    within = counts @ [rows.var(axis=0, dtype=float) for rows in classes]
    within /= max(len(X) - len(counts), 1)
    return between / max(len(counts) - 1, 1) / np.maximum(within, 1e-30)


def _statistic(X: np.ndarray, target: SelectionTarget, method: str) -> np.ndarray:
    if target.task == Task.CLASSES:
        return _class_statistic(X, target.codes, method)
    if target.task == Task.NUMBERS and method == "anova":
        explained = (_unit_columns(X).T @ _unit_columns(target.table))[:, 0] ** 2
        return max(len(X) - 2, 1) * explained / np.maximum(1 - explained, 1e-30)
    # Unlike a correlation with the grade, the cuts also find a column that marks a middle grade.
    return np.mean([_class_statistic(X, above, method) for above in target.cuts()], axis=0)


def _unit_columns(X: np.ndarray) -> np.ndarray:
    """Centred and of length 1, so that their products are correlations. Constant ones are 0."""
    centred = X - X.mean(axis=0, dtype=float)
    centred /= np.maximum(np.sqrt(np.einsum("ij,ij->j", centred, centred)), 1e-30)
    return centred


def _mrmr(X: np.ndarray, relevance: np.ndarray, k: int) -> np.ndarray:
    """`k` for the first choice, down to 1 for the last, and 0 for the other columns."""
    unit, scores, redundancy = _unit_columns(X), np.zeros(X.shape[1]), np.zeros(X.shape[1])
    merit, left = relevance, np.ptp(X, axis=0) > 0
    for count in range(1, min(k, int(left.sum())) + 1):
        best = np.where(left, merit, -1).argmax()
        scores[best], left[best] = k + 1 - count, False
        redundancy += np.maximum(np.abs(unit[:, best] @ unit), LEAST_REDUNDANCY)
        is_copy = redundancy > count - 1e-12
        merit = np.where(is_copy, 0, relevance * count / redundancy)
    return scores


def _importances(
    X: np.ndarray, target: SelectionTarget, random: np.random.RandomState
) -> np.ndarray:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor  # Slow to import.

    rows = min(len(X), int(np.clip(len(X) // 6, *ROWS_A_TREE)))
    kind, y = RandomForestClassifier, target.codes
    if target.task != Task.CLASSES:
        kind, y = RandomForestRegressor, target.table
        y = y[:, 0] if y.shape[1] == 1 else y
    forest = kind(TREES, max_features="sqrt", max_samples=rows, random_state=random)
    return forest.fit(X, y).feature_importances_


def _relief(
    X: np.ndarray,
    target: SelectionTarget,
    groups: np.ndarray,
    n_neighbors: int,
    random: np.random.RandomState,
) -> np.ndarray:
    from fadm.models.relief import relieff, rrelieff  # Numba is slow to load.

    rows = np.sort(random.permutation(len(X))[:MOST_RELIEF_ROWS])
    if target.task == Task.NUMBERS:
        return rrelieff(X[rows], target.y[rows], groups[rows], n_neighbors)
    positions = np.arange(len(target.classes))
    steps = np.abs(positions[:, None] - positions)
    costs = steps if target.task == Task.GRADES else np.sign(steps)
    return relieff(X[rows], target.codes[rows], costs, groups[rows], n_neighbors)


def _mutual_information(
    X: np.ndarray, target: SelectionTarget, random: np.random.RandomState
) -> np.ndarray:
    if target.task == Task.NUMBERS and len(X) > MI_NEIGHBOURS:
        return mutual_info_regression(X, target.y, n_neighbors=MI_NEIGHBOURS, random_state=random)
    if target.task != Task.NUMBERS and len(X) > len(target.classes):
        return mutual_info_classif(X, target.codes, n_neighbors=MI_NEIGHBOURS, random_state=random)
    return np.zeros(X.shape[1])  # No row has the neighbours that an estimate needs.

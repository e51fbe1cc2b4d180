"""Folds that keep the images of one scene on one side of every split."""

from collections.abc import Iterator
from numbers import Integral
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import type_of_target

from fadm.datasets.images import is_path
from fadm.datasets.target import Task
from fadm.grouping.order import by_group, path_order, value_order
from fadm.support.errors import InputError, check_choice
from fadm.support.notes import Note
from fadm.support.seeds import RandomState

DEFAULT_FOLDS = 10
FEWEST_DEFAULT_FOLDS = 3
Fold = tuple[np.ndarray, np.ndarray]
_DISORDER = 0.6
"""How far chance moves a group in the order of dealing, as the spread of its size's logarithm."""
_MOST_BINS = 10
"""Deciles balance a range of numbers well enough."""


def strata(y: ArrayLike, groups: ArrayLike, n_parts: int, task: str) -> np.ndarray:
    """What each part should hold evenly: the labels, or bins of numbers that can fill every part.

    >>> strata([5.0, 0.1, 0.2, 9.0], range(4), 2, "numbers").tolist()
    [1, 0, 0, 1]
    """
    if task != Task.NUMBERS:
        return np.asarray(y)
    values = np.asarray(y, float).ravel()
    n_bins = np.clip(len(pd.unique(np.asarray(groups))) // n_parts, 1, _MOST_BINS)
    return np.quantile(values, np.arange(1, n_bins) / n_bins).searchsorted(values)


def grouped_folds(
    labels: ArrayLike,
    groups: ArrayLike,
    n_splits: int,
    seed: int | np.random.RandomState | None,
    task: str = Task.CLASSES,
) -> list[Fold]:
    """The (train, test) positions of shuffled, stratified folds that split no group.

    >>> sorted(test.tolist() for _, test in grouped_folds(list("aaa"), [7, 7, 8], 2, 0))
    [[0, 1], [2]]
    """
    folds = deal_groups(strata(labels, groups, n_splits, task), groups, np.ones(n_splits), seed)
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(n_splits)]


def deal_groups(
    labels: ArrayLike,
    groups: ArrayLike,
    weights: np.ndarray,
    seed: int | np.random.RandomState | None,
) -> np.ndarray:
    """The part of each row, where each class fills the parts in proportion to `weights`.

    Groups are dealt roughly from the largest down, each to the part that has least of its classes.
    What the groups and classes are called plays no part.
    """
    n_splits, room = len(weights), weights / weights.max()
    classes, members = (pd.factorize(np.asarray(values).ravel())[0] for values in (labels, groups))
    shares = np.zeros((members.max() + 1, classes.max() + 1))
    np.add.at(shares, (members, classes), 1 / np.bincount(classes)[classes])
    random, sizes = check_random_state(seed), np.bincount(members)
    order = np.argsort(-shares.sum(axis=1) * random.lognormal(0, _DISORDER, len(sizes)))
    held, filled = np.zeros((n_splits, shares.shape[1])), np.zeros(n_splits)
    fold_of = np.empty(len(sizes), int)
    for group in order:
        own = shares[group] @ shares[group] / 2 * (1 / room - 1)  # It fills a small part faster.
        crowding = ((held @ shares[group] / room + own) * len(classes) ** 2).round(6)
        # Among equals the emptier fold is favoured, but not always, or all seeds would agree.
        fold_of[group] = fold = np.lexsort((filled / room + random.rand(n_splits), crowding))[0]
        held[fold] += shares[group]
        filled[fold] += sizes[group]
    return fold_of[members]


def fit_fold_count(
    labels: ArrayLike, groups: ArrayLike, wanted: int | None, task: str = Task.CLASSES
) -> tuple[int, list[Note]]:
    """A number of folds that every class can fill, and a note if the default was lowered.

    With `wanted=None` it is 10, or the number of groups of the scarcest class, down to 3.
    A class too scarce for that, or for the number wanted, raises an `InputError`. A rare grade
    or number is learnt from its neighbours, so those need only a group a fold.
    """
    if wanted is not None and not (isinstance(wanted, Integral) and wanted >= 2):
        raise InputError(f"The number of folds must be a whole number from 2 up, not {wanted!r}.")
    if task != Task.CLASSES:
        return _folds_by_groups(len(pd.unique(np.asarray(groups))), wanted)
    by_class = pd.Series(np.asarray(groups)).groupby(np.asarray(labels))
    counts = by_class.nunique()
    scarcest, count = counts.idxmin(), int(counts.min())
    if count >= (wanted or DEFAULT_FOLDS):
        return wanted or DEFAULT_FOLDS, []

    images = int(by_class.size()[scarcest])
    if wanted is None and count >= FEWEST_DEFAULT_FOLDS:
        return count, [Note("fewer_folds", folds=count, label=scarcest, images=images)]
    cause = f"class '{scarcest}' has only {count} {'image' if count == 1 else 'images'}"
    if images > count:
        cause = (
            f"the {images} images of class '{scarcest}' form only {count} "
            f"{'group' if count == 1 else 'groups'}, and a group is never split"
        )
    fewer = f"Use {count} folds, add" if count >= 2 else "Add"
    are_numbers = pd.to_numeric(counts.index.astype(str), errors="coerce").notna().all()
    hint = " If they have an order, use --task grades or --task numbers." if are_numbers else ""
    raise InputError(
        f"Cannot make {wanted or FEWEST_DEFAULT_FOLDS} folds: {cause}. "
        f"{fewer} photos of other leaves or scenes to that class, or leave it out.{hint}"
    )


def _folds_by_groups(count: int, wanted: int | None) -> tuple[int, list[Note]]:
    if count >= (wanted or DEFAULT_FOLDS):
        return wanted or DEFAULT_FOLDS, []
    if wanted is None and count >= FEWEST_DEFAULT_FOLDS:
        return count, [Note("a_fold_a_group", folds=count)]
    raise InputError(
        f"Cannot make {wanted or FEWEST_DEFAULT_FOLDS} folds from {count} "
        f"{'group' if count == 1 else 'groups'}, as a group is never split. "
        f"{f'Use {count} folds, or add' if count >= 2 else 'Add'} photos of other leaves or scenes."
    )


class SceneKFold(BaseCrossValidator):
    """Stratified folds in which copies, and shots of one scene, stay together.

    Pass it as ``cv`` to ``cross_validate`` or ``GridSearchCV``. It finds the groups in the photos,
    unless they are given. With the same groups and `random_state`, its folds are those of
    `compare`. The order of the rows plays no part, as groups are dealt in the order of their names.

    Parameters
    ----------
    n_splits : int, default=10
        The number of folds. Every class needs at least this many groups.
    random_state : int, RandomState or None, default=0
        Shuffles the order in which groups are dealt to the folds.
    task : {"classes", "grades", "numbers"}, optional
        Numbers are balanced over their range, and a grade may have fewer groups than there are
        folds. By default, as in scikit-learn, `y` is numbers if it has fractions, or else classes.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Examples
    --------
    Each fold tests one whole group of each class:

    >>> import fadm
    >>> labels, groups = list("aaabbb"), [1, 1, 2, 3, 4, 4]
    >>> folds = fadm.SceneKFold(2).split(range(6), labels, groups)
    >>> sorted(test.tolist() for train, test in folds)
    [[0, 1, 3], [2, 4, 5]]
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}
    task: str | None = None  # For a splitter in an older model file.

    def __init__(
        self,
        n_splits: int = DEFAULT_FOLDS,
        random_state: RandomState = 0,
        *,
        task: str | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        self.n_splits = n_splits
        self.random_state = random_state
        self.task = task
        self.n_jobs = n_jobs
        self.cache = cache

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        """The number of folds.

        Parameters
        ----------
        X, y, groups : None
            Ignored.

        Returns
        -------
        int
            The same as ``n_splits``.
        """
        return self.n_splits

    def split(
        self, X: np.ndarray, y: np.ndarray | None = None, groups: np.ndarray | None = None
    ) -> Iterator[Fold]:
        """Deal the groups to folds.

        Parameters
        ----------
        X : sequence of paths or images, or array-like of shape (n_samples, n_features)
            The photos, or their table.
        y : array-like of shape (n_samples,)
            The labels.
        groups : array-like of shape (n_samples,), optional
            By default, ``find_groups(X)``. A table of features needs them.

        Yields
        ------
        train : ndarray of int
            The positions that a fold trains on.
        test : ndarray of int
            Those that it tests on.
        """
        if y is None:
            raise InputError("SceneKFold balances the classes, so it needs them: split(X, y).")
        if groups is not None and len(y) != len(groups):
            raise InputError(f"There are {len(y)} labels for {len(groups)} groups.")
        if len(y) != (n_samples := X.shape[0] if issparse(X) else len(X)):
            raise InputError(f"There are {len(y)} labels for {n_samples} images or rows.")
        has_fractions = np.asarray(y).dtype.kind == "f" and type_of_target(y) == "continuous"
        task = self.task or (Task.NUMBERS if has_fractions else Task.CLASSES)
        check_choice("task", task, Task)
        order = _own_order(X, y)
        groups = self._find_groups(X, order) if groups is None else np.asarray(groups)
        fit_fold_count(y, groups, self.n_splits, task)
        order = by_group(order, groups)
        labels, groups = np.asarray(y)[order], groups[order]
        for train, test in grouped_folds(labels, groups, self.n_splits, self.random_state, task):
            yield order[train], np.sort(order[test])

    def _find_groups(self, X: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Numbered along `order`."""
        from fadm.grouping.scenes import find_groups  # Given groups need no OpenCV or Numba.

        if _is_table(X) and X.shape[1] > 1:
            raise InputError(
                "SceneKFold finds groups in paths or images, not in a table of features. "
                "Pass groups=find_groups(paths) as well."
            )
        groups = find_groups(X, n_jobs=self.n_jobs, cache=self.cache)
        groups[order] = pd.factorize(groups[order])[0]
        return groups


def _is_table(X: object) -> bool:
    return isinstance(X, np.ndarray | pd.DataFrame) and X.ndim == 2


def _own_order(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """That of `compare` for paths and for numbers. Anything else stays as it comes."""
    if _is_table(X) and np.asarray(X).dtype.kind in "biuf":
        return value_order(np.asarray(X), y)
    if not (_is_table(X) or issparse(X)) and all(map(is_path, X)):
        return path_order(X, y)
    return np.arange(len(y))

"""Folds that keep the images of one scene on one side of every split."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator, StratifiedGroupKFold

from fadm.support.errors import InputError

DEFAULT_FOLDS = 10
FEWEST_DEFAULT_FOLDS = 3


def grouped_folds(
    labels: Any, groups: Any, n_splits: int, seed: int | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The (train, test) positions of shuffled, stratified folds that split no group."""
    splitter = StratifiedGroupKFold(n_splits, shuffle=True, random_state=seed)
    return list(splitter.split(np.zeros(len(labels)), labels, groups))


def fit_fold_count(labels: Any, groups: Any, wanted: int | None) -> tuple[int, str | None]:
    """A number of folds that every class can fill, and a note if the default was lowered.

    With `wanted=None` it is 10, or the number of groups of the scarcest class, down to 3.
    A class too scarce for that, or for the number wanted, raises an `InputError`.
    """
    if wanted is not None and not (isinstance(wanted, Integral) and wanted >= 2):
        raise InputError(f"The number of folds must be a whole number from 2 up, not {wanted!r}.")
    by_class = pd.Series(np.asarray(groups)).groupby(np.asarray(labels))
    counts = by_class.nunique()
    scarcest, count = counts.idxmin(), int(counts.min())
    if count >= (wanted or DEFAULT_FOLDS):
        return wanted or DEFAULT_FOLDS, None

    images = int(by_class.size()[scarcest])
    cause = f"class '{scarcest}' has only {count} image{'s' * (count > 1)}"
    if images > count:
        cause = (
            f"the {images} images of class '{scarcest}' form only {count} "
            f"group{'s' * (count > 1)}, and a group is never split"
        )
    add = "photos of other leaves or scenes to that class"
    if wanted is None and count >= FEWEST_DEFAULT_FOLDS:
        return count, (
            f"There are {count} folds, not {DEFAULT_FOLDS}, because {cause}. Its scores are "
            f"rough: add {add}, or leave it out."
        )
    fewer = f"Use {count} folds, add" if count >= 2 else "Add"
    raise InputError(
        f"Cannot make {wanted or FEWEST_DEFAULT_FOLDS} folds: {cause}. "
        f"{fewer} {add}, or leave it out."
    )


class SceneKFold(BaseCrossValidator):
    """Stratified folds in which copies, and shots of one scene, stay together.

    Pass it as `cv` to `cross_validate` or `GridSearchCV`. It finds the groups from the images
    in `X`, unless `groups` are given.

    Parameters
    ----------
    n_splits : int
        Every class needs at least this many groups.
    random_state : int, optional
    n_jobs : int, optional
    cache : bool
        Whether to keep signatures and matches on disk, so that a second split is quick.
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        n_splits: int = DEFAULT_FOLDS,
        random_state: int | None = 0,
        *,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        self.n_splits = n_splits
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.cache = cache

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the (train, test) positions of each fold, for paths or images and their labels."""
        if y is None:
            raise InputError("SceneKFold balances the classes, so it needs them: split(X, y).")
        if groups is None:
            groups = self._find_groups(X)
        if len(y) != len(groups):
            raise InputError(f"There are {len(y)} labels for {len(groups)} images or groups.")
        fit_fold_count(y, groups, self.n_splits)
        yield from grouped_folds(y, groups, self.n_splits, self.random_state)

    def _find_groups(self, X: Any) -> np.ndarray:
        from fadm.grouping.scenes import find_groups  # Given groups need no OpenCV or Numba.

        if getattr(X, "ndim", None) == 2 and X.shape[1] > 1:
            raise InputError(
                "SceneKFold finds groups in paths or images, not in a table of features. "
                "Pass groups=find_groups(paths) as well."
            )
        return find_groups(X, n_jobs=self.n_jobs, cache=self.cache)

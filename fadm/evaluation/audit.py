"""What an audit of a dataset found."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.evaluation.suspects import SUSPECTS
from fadm.support.display import notebook_html

COLOUR = "colour"
"""A quick model for the audit: the border's histogram and classifier, on the whole image."""


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `audit` returns.

    Attributes
    ----------
    dataset : Dataset
        The readable images, and in `left_out` the rest. Its groups are the scenes found, joined
        with any groups that the input names.
    balance : DataFrame
        `label, images, share, groups, largest_group`.
    conflicts : DataFrame
        `scene, path, label`: the images of each scene that has more than one label.
    leaks : DataFrame
        `path, split, label, seen_as, seen_in`: each test or valid image with a copy, or a shot of
        its scene or group, in an earlier part of the data's own split, and one such image.
    shared_scenes : DataFrame
        `scene, path, source`: the images of each scene that is in more than one source.
    split_scenes : DataFrame
        `scene, path, group`: the images of each scene that the input's own groups cut apart.
    scores : DataFrame
        `model, protocol, accuracy, accuracy_low, accuracy_high`: the chosen model on grouped and
        on random folds, and `border` on grouped folds. Empty if a class is too small for folds.
        The row of the random folds has their `gain`, its interval and its `p_value`.
    suspects : DataFrame
        `rank, path, label, suggested, suspicion, group`: likely wrong labels, the likeliest first.
    settings : dict
        `data, model, seed, n_images, n_groups, versions`.
    notes : list of str
        What could not be checked, and why.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> fadm.audit("leaves").balance["images"].tolist()
    [3, 3, 3, 3, 3, 3]
    """

    dataset: Dataset
    balance: pd.DataFrame
    conflicts: pd.DataFrame
    leaks: pd.DataFrame
    split_scenes: pd.DataFrame
    scores: pd.DataFrame
    settings: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    shared_scenes: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["scene"]))
    suspects: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=SUSPECTS))

    def __repr__(self) -> str:
        return f"Audit({len(self.dataset):,} images in {self.settings['n_groups']:,} groups)"

    def _repr_html_(self) -> str:
        faults = ("leaks", "conflicts", "shared_scenes", "split_scenes", "suspects")
        counts = [f"{name}: {n:,} images" for name in faults if (n := len(getattr(self, name)))]
        return notebook_html(repr(self), self.balance, [*counts, *self.notes])

"""What the folds index: the readable photos with their groups, and any augmented copies."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.target import Target
from fadm.engine.photo import Photo
from fadm.evaluation.rows import Inputs, Row
from fadm.evaluation.stored import Table
from fadm.support.notes import Note


@dataclass(frozen=True, eq=False)
class Samples:
    """A dataset, described and grouped. The first samples are its photos, and the rest copies.

    Attributes
    ----------
    dataset : Dataset
        The readable photos. Its `groups` are what must stay on one side of a split: the scenes,
        joined with the given groups or with the column that was asked for.
    positions, n_given
        Each photo's row in the dataset that was given, and its length with the unreadable ones.
    order : ndarray of int
        The photos in an order that does not depend on the input's: by group, and then by path or,
        without photos, by value. Whatever draws at random or fits a model follows this order.
    tables, milliseconds : list
        Each extractor's rows, and what they cost a photo.
    signatures : array of uint8, or None
        The rows of `SceneSignature`. None for a table without photos.
    scenes : ndarray of str
        Shared by near-duplicates or, in a table without photos, by identical rows.
    given_groups : ndarray of str, or None
        Those that the input names.
    related : ndarray of str
        The scenes joined with the given groups. It differs from `groups` only with `group_by`.
    copies : list of Photo
    sources, copy_sets : list of int
        Each copy's photo, and the images a class of the augmentation that made it.
    inputs, costs, images_a_class : dict
        By a row's name: what its estimator takes, its milliseconds a photo, and its copy set.
    """

    dataset: Dataset
    positions: np.ndarray
    n_given: int
    order: np.ndarray
    tables: list[Table]
    milliseconds: list[float]
    signatures: Table | None
    scenes: np.ndarray
    given_groups: np.ndarray | None
    related: np.ndarray
    notes: list[Note]
    copies: list[Photo] = field(default_factory=list)
    sources: list[int] = field(default_factory=list)
    copy_sets: list[int] = field(default_factory=list)
    inputs: dict[str, Inputs] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)
    images_a_class: dict[str, int] = field(default_factory=dict)

    @property
    def target(self) -> Target:
        return self.dataset.target

    @cached_property
    def photos(self) -> np.ndarray:
        """The photo that each sample is, or is a copy of."""
        return np.array([*range(len(self.dataset)), *self.sources], int)

    @cached_property
    def y(self) -> np.ndarray:
        """What estimators are fitted on."""
        return self.target.encode(self.dataset.labels)[self.photos]

    @cached_property
    def groups(self) -> np.ndarray:
        assert self.dataset.groups is not None
        return self.dataset.groups[self.photos]

    def with_copies(self, photos: np.ndarray) -> np.ndarray:
        """These photos, and then their augmented copies."""
        return np.r_[photos, len(self.dataset) + np.flatnonzero(np.isin(self.sources, photos))]

    def for_training(self, row: Row, samples: np.ndarray) -> np.ndarray:
        """These samples, less the copies that were made for another setting of the augmentation."""
        is_own = np.equal(self.copy_sets, self.images_a_class[row.name])
        return samples[np.r_[np.ones(len(self.dataset), bool), is_own][samples]]

    def group_codes(self, ignore_groups: bool = False) -> np.ndarray:
        """The groups as numbers, whatever they are called. Without groups, each sample is one."""
        order, codes = self.with_copies(self.order), np.empty(len(self.photos), int)
        in_order = self.groups[order]
        codes[order] = np.arange(len(codes)) if ignore_groups else pd.factorize(in_order)[0]
        return codes

"""The photos of a collection, in an order of their own, and random samples of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.partly_labelled import rows_in
from fadm.evaluation.samples import Samples
from fadm.grouping.scenes import merge_groups
from fadm.grouping.signature import SIGNATURE
from fadm.models.base import in_chunks
from fadm.models.ridge import deal_folds


class Pool:
    """Inside, the photos are in the order of a digest of their pixels.

    So no result depends on their names or on a manifest's order, and the first few are a random
    sample. Positions that are given or returned are those in `dataset`.
    """

    def __init__(self, data: Samples) -> None:
        assert data.signatures is not None
        self.data, self._signatures = data, data.signatures
        digests = in_chunks(
            lambda rows: self._signatures.take(rows, axis=0).view(SIGNATURE)["digest"][:, 0],
            data.order,
        )
        self._order = data.order[np.argsort(digests, kind="stable")]
        self._place = np.argsort(self._order)
        self._scenes = pd.factorize(data.scenes[self._order])[0]
        self._groups = pd.factorize(data.groups[self._order])[0]

    @property
    def dataset(self) -> Dataset:
        """The photos that could be read."""
        return self.data.dataset

    def draw(self, taken: Sequence[int], count: int, seed: int) -> list[int]:
        """The positions of random photos, to measure a model on.

        No two are of one scene, nor of the scene of a photo that is `taken`.
        """
        free = np.flatnonzero(~np.isin(self._scenes, self._scenes[self._place[list(taken)]]))
        shuffled = np.random.default_rng(seed).permutation(free)
        firsts = shuffled[~pd.Index(self._scenes[shuffled]).duplicated()]
        return self._order[firsts[:count]].tolist()

    def groups_joined_with(self, part: Dataset, given: np.ndarray | None) -> np.ndarray:
        """The photos' groups, joined by any that are `given` for the photos of a part."""
        if given is None:
            return self.data.groups
        rows = rows_in(self.dataset, part)
        everywhere = np.array([f"photo {row}" for row in range(len(self.dataset))], object)
        everywhere[rows[rows >= 0]] = "given " + given[rows >= 0]
        return merge_groups(self.data.groups, everywhere)

    def folds(
        self, labels: np.ndarray, tested: np.ndarray, groups: np.ndarray, count: int, seed: int
    ) -> list[np.ndarray]:
        """The positions that `tested` marks, dealt to folds by whole groups."""
        rows = self._order[tested[self._order]]
        firsts = rows[~pd.Index(groups[rows]).duplicated()]
        codes = np.unique(labels[firsts], return_inverse=True)[1]
        dealt = deal_folds(codes, None, count, np.random.RandomState(seed))
        return [rows[np.isin(groups[rows], groups[firsts[fold]])] for fold in dealt]

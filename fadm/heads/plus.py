"""The `plus` model: a kernel for each family of features, in two views."""

import numpy as np
from sklearn.base import BaseEstimator

from fadm.datasets.target import Task
from fadm.engine.extractors import JoinedFeatures
from fadm.features.plus import FAMILY_WIDTH, PlusFeatures
from fadm.features.portable import PortableFeatures
from fadm.features.survey import MOMENTS
from fadm.heads.two_views import TwoViewClassifier
from fadm.models.block_scaling import BlockScaler
from fadm.models.kernel_elm import KernelELMClassifier, KernelELMRegressor
from fadm.models.parts import Steps
from fadm.segmentation.region_maps import REGIONS

GAMMA = 0.35
"""Two typical rows are a squared distance of 2 apart in each block, so their kernel is a half."""
BLOCKS = (*[FAMILY_WIDTH] * len(REGIONS), FAMILY_WIDTH, len(MOMENTS))
"""The widths of the families of `plus_features`."""


def plus_features() -> JoinedFeatures:
    return JoinedFeatures([PlusFeatures(), PortableFeatures()])


def plus_steps(random_state: int, task: str = Task.CLASSES) -> Steps:
    """The named steps of the pipeline."""
    return [
        ("features", plus_features()),
        ("scale", BlockScaler(starts=np.cumsum(BLOCKS)[:-1].tolist())),
        ("classifier", _head(TwoViewClassifier, list(BLOCKS), random_state, task)),
    ]


def local_steps(random_state: int, task: str = Task.CLASSES) -> Steps:
    """Those of the local view alone."""
    blocks = [FAMILY_WIDTH] * len(REGIONS)
    return [
        ("features", PlusFeatures()),
        ("scale", BlockScaler(FAMILY_WIDTH)),
        ("classifier", _head(KernelELMClassifier, blocks, random_state, task)),
    ]


def _head(
    kind: type[KernelELMClassifier], blocks: list[int], seed: int, task: str
) -> BaseEstimator:
    if task == Task.NUMBERS:  # One view: a number is only as portable as its camera and light.
        return KernelELMRegressor(gamma=GAMMA, blocks=blocks, random_state=seed)
    return kind(gamma=GAMMA, blocks=blocks, ordinal=task == Task.GRADES, random_state=seed)

"""The `plus` model: a kernel for each family of features, in two views."""


import numpy as np

from fadm.engine.extractors import JoinedFeatures
from fadm.features.plus import FAMILY_WIDTH, PlusFeatures
from fadm.features.portable import PortableFeatures
from fadm.features.survey import MOMENTS
from fadm.heads.two_views import TwoViewClassifier
from fadm.models.block_scaling import BlockScaler
from fadm.models.kernel_elm import KernelELMClassifier
from fadm.models.parts import Steps
from fadm.segmentation.region_maps import REGIONS

GAMMA = 0.35
"""Two typical rows are a squared distance of 2 apart in each block, so their kernel is a half."""
BLOCKS = (*[FAMILY_WIDTH] * len(REGIONS), FAMILY_WIDTH, len(MOMENTS))
"""The widths of the families of `plus_features`."""


def plus_features() -> JoinedFeatures:
    return JoinedFeatures([PlusFeatures(), PortableFeatures()])


def plus_steps(random_state: int) -> Steps:
    """The named steps of the pipeline."""
    classifier = TwoViewClassifier(gamma=GAMMA, blocks=list(BLOCKS), random_state=random_state)
    return [
        ("features", plus_features()),
        ("scale", BlockScaler(starts=np.cumsum(BLOCKS)[:-1].tolist())),
        ("classifier", classifier),
    ]


def local_steps(random_state: int) -> Steps:
    """Those of the local view alone."""
    blocks = [FAMILY_WIDTH] * len(REGIONS)
    return [
        ("features", PlusFeatures()),
        ("scale", BlockScaler(FAMILY_WIDTH)),
        ("classifier", KernelELMClassifier(gamma=GAMMA, blocks=blocks, random_state=random_state)),
    ]

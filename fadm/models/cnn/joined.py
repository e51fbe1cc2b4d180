"""A frozen network's features beside those of `plus`, in one kernel."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fadm.features.base import JoinedFeatures
from fadm.features.pretrained import PretrainedFeatures
from fadm.models.plus import BlockScaler, plus_steps
from fadm.models.scaling import Standardizer

DINOV2_WIDTH = 768


class UnevenBlockScaler(Standardizer):
    """`BlockScaler` for blocks of different widths. Each of `starts` begins a new block."""

    def __init__(self, starts: Sequence[int] = ()) -> None:
        self.starts = starts

    def fit(self, X: Any, y: Any = None) -> Self:
        super().fit(X)
        blocks = np.split(np.asarray(X), self.starts, axis=1)
        self.factor_ = np.concatenate([BlockScaler().fit(block).factor_ for block in blocks])
        return self


def dinov2_plus(random_state: int) -> list[tuple[str, Any]]:
    """The kernel of `plus`, and one like it on DINOv2's features, with half the weight each."""
    plus = dict(plus_steps(random_state))
    own = plus["classifier"].blocks
    blocks, weights = [DINOV2_WIDTH, *own], [len(own)] + [1] * len(own)
    return [
        ("features", JoinedFeatures([PretrainedFeatures("dinov2"), plus["features"]])),
        ("scale", UnevenBlockScaler(np.cumsum(blocks)[:-1].tolist())),
        ("classifier", plus["classifier"].set_params(blocks=blocks, block_weights=weights)),
    ]

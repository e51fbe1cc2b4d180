"""Joining covariates to a model's features."""

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fadm.datasets.covariates import Levels
from fadm.engine.extractors import FeatureExtractor, JoinedFeatures
from fadm.features.covariates import CovariateFeatures
from fadm.heads.two_views import N_PORTABLE, TwoViewClassifier
from fadm.models.block_scaling import BlockScaler
from fadm.models.parts import settings_of


def with_covariates(
    extractor: FeatureExtractor, estimator: Pipeline, levels: Levels
) -> tuple[FeatureExtractor, Pipeline]:
    """They come after the model's own columns. Steps that count their columns are told of them."""
    estimator, covariates = clone(estimator), CovariateFeatures(levels)
    first, last = estimator[0], estimator[-1]
    parts, at = [extractor, covariates], None
    if isinstance(last, TwoViewClassifier) and isinstance(extractor, JoinedFeatures):
        *local, portable = extractor.parts()  # The portable view keeps the last blocks.
        parts, at = [*local, covariates, portable], -N_PORTABLE
    if settings_of(last).get("hidden") == "precomputed":
        last.set_params(n_hidden=None)

    def widened(blocks: list[int]) -> list[int]:
        """Each covariate is a block, so that its unit plays no part."""
        before = blocks[:at]
        added = [1 if words is None else len(words) for words in levels.values()]
        return [*before, *added, *blocks[len(before) :]]

    width = len(extractor.feature_names())
    if isinstance(first, BlockScaler):
        starts = first.starts or range(first.block or width, width, first.block or width)
        blocks = widened(np.diff([0, *starts, width]).tolist())
        first.set_params(block=None, starts=np.cumsum(blocks)[:-1].tolist())
    if settings_of(last).get("blocks") is not None:
        if last.block_weights is not None:
            last.set_params(block_weights=[*last.block_weights, *[1] * len(levels)])
        last.set_params(blocks=widened(list(last.blocks)))
    speed = {
        key: value for key, value in settings_of(extractor).items() if key in ("n_jobs", "cache")
    }
    return JoinedFeatures(parts).set_params(**speed), estimator

"""Swap one stage of the paper's pipeline for your own, and test it on the same folds.

python pipelines/own_stage.py DATA
"""

import sys

import numpy as np
from skimage.feature import local_binary_pattern
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

import fadm


class LocalPatterns(fadm.FeatureExtractor):
    """The share of each local binary pattern in the lesion's green channel."""

    def feature_names(self) -> list[str]:
        return [f"lbp_{pattern}" for pattern in range(10)]

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        patterns = local_binary_pattern(image[..., 1], 8, 1, "uniform")[image.any(axis=2)]
        return np.bincount(patterns.astype(int), minlength=10) / max(len(patterns), 1)


lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.1)
more = fadm.JoinedFeatures([fadm.PaperFeatures(), LocalPatterns()])
models = {
    "kpca": "kpca",
    "own features": fadm.make_model("kpca").set_params(features__extractor=more),
    "own reducer": fadm.make_model("kpca").set_params(reduce=lda),
    "own classifier": fadm.make_model("kpca").set_params(classifier=SVC()),
}
results = fadm.compare(sys.argv[1], models).results
print(results[["model", "n_features", "accuracy", "accuracy_low", "accuracy_high"]].round(3))

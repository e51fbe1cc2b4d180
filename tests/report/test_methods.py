"""`methods.md` names each step that ran, and no other."""

import re

import numpy as np
import pytest
from PIL import Image
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline, make_union

import fadm
from fadm.report.methods import methods
from fadm.report.references import REFERENCES

WORDS = {
    "resize": "resizing to",
    "clahe": "CLAHE",
    "a*": "channel of CIELAB",
    "lesions": "automatic segmentation",
    "masks": "own masks",
    "grey levels": "statistics of the grey levels",
    "glcm": "co-occurrence matrices at",
    "gldm": "difference histograms",
    "fft": "Fourier",
    "dwt": "wavelet",
    "lbp": "binary patterns",
    "hog": "oriented gradients",
    "border": "outer 16 pixels",
    "pixels": "random projections",
    "pca": r"\d principal components",
    "kpca": "kernel principal",
    "anova": "ANOVA",
    "elm": "an extreme learning",
    "kernel elm": "a kernel extreme",
    "svm": "support vector",
    "rf": "a random forest",
    "knn": "nearest neighbours",
    "bayes": "GaussianNB",
    "own": "custom step Greenness",
    "augment": "scaled copies",
    "curve": "learning curve",
    "importance": "Permutation importance",
    "robustness": "For robustness",
}
PAPER = {"resize", "clahe", "a*"}
ALL_FIVE = {"grey levels", "glcm", "gldm", "fft", "dwt"}


class Greenness(fadm.FeatureExtractor):
    def feature_names(self):
        return ["own_green"]

    def transform_one(self, image):
        return [image[..., 1].mean()]


STUDIES = [
    ("glcm", {}, {*PAPER, "glcm", "elm"}),
    ("fft,dwt", {"classifiers": "svm,knn"}, {*PAPER, "fft", "dwt", "svm", "knn"}),
    ("kpca", {"learning_curve": True}, {*PAPER, *ALL_FIVE, "kpca", "elm", "curve"}),
    ("anova/rf:n_estimators=3", {"augment": 5}, {*PAPER, *ALL_FIVE, "anova", "rf", "augment"}),
    ("border,dicdm", {}, {*PAPER, "border", "pixels", "elm", "kernel elm"}),
    ("lbp+hog+pca", {"importance": True}, {"lbp", "hog", "pca", "kernel elm", "importance"}),
    ("lbp:region=leaf", {}, {"lesions", "lbp", "kernel elm"}),
    ("gldm:equalisation=off:segmentation=off", {}, {"resize", "gldm", "elm"}),
    (GaussianNB(), {}, {*PAPER, *ALL_FIVE, "bayes"}),
    (
        make_pipeline(make_union(Greenness(), fadm.FFTFeatures()), GaussianNB()),
        {"robustness": True},
        {"own", "fft", "bayes", "robustness"},
    ),
]


@pytest.fixture(scope="module")
def data(leaves):
    return fadm.load_dataset(leaves).subset(np.r_[:4, 12:16])


def named_steps(comparison):
    text = methods(comparison)
    body, references = text.split("## References")
    citations = re.findall(r"\(([A-Za-z][^()]* \d{4})\)", body)
    assert {REFERENCES[key] for key in citations} == set(references.strip().split("\n\n"))
    return {step for step, words in WORDS.items() if re.search(words, body)}


@pytest.mark.parametrize(("models", "options", "steps"), STUDIES)
def test_the_steps_that_ran_and_no_others(data, models, options, steps):
    assert named_steps(fadm.compare(data, models, folds=2, **options)) == steps


def test_the_users_masks_replace_the_segmentation_and_the_equalisation(data, tmp_path):
    Image.fromarray(np.tri(256, k=-150, dtype=bool)).save(tmp_path / "mask.png")
    masked = data.manifest().assign(mask=str(tmp_path / "mask.png"))
    assert named_steps(fadm.compare(masked, "fft", folds=2)) == {"resize", "masks", "fft", "elm"}

"""Fit small models on synthetic leaves, and save them here in the current format.

Usage: python tests/models/saved/make.py [NAME ...]

Run it when the format's version is raised, and then `tests/pinned/pin.py`. A file that exists is
never rewritten.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.ensemble import StackingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import fadm
from fadm.persistence.archive import FORMAT_VERSION

KEPT = ["healthy", "leaf_scald"]


def leaves(folder, labels=KEPT, per_class=6, seed=1):
    data = fadm.load_dataset(
        fadm.write_leaves(Path(folder, str(seed)), per_class, random_state=seed)
    )
    return data.subset(np.isin(data.labels, labels))


def trained(model):
    return lambda folder: fadm.train(leaves(folder), model, folds=3, cache=False)


def fitted(model):
    def make(folder):
        data = leaves(folder)
        return model.fit(data.paths, data.labels)

    return make


def adapted(folder):
    others = leaves(folder, [*KEPT, "brown_spot"], per_class=2, seed=2)
    return fadm.adapt(trained("plus")(folder), others)


def from_two_labels(folder):
    data = leaves(folder, per_class=3)
    return fadm.train(data.subset(np.array([0, -1])), unlabelled=data, cache=False)


def measured(folder, seed=1, per_class=3):
    """With an integer grade, a reading and an age for each photo."""
    rows = leaves(folder, [*KEPT, "brown_spot"], per_class, seed).manifest()
    grade = rows["label"].map({"healthy": 0, "brown_spot": 2, "leaf_scald": 10})
    return rows.assign(label=grade, reading=grade * 3.5 + rows.index % 3, age=20 + rows.index % 4)


def on_target(model, **options):
    return lambda folder: fadm.train(measured(folder), model, folds=3, cache=False, **options)


def grades_adapted(folder):
    return fadm.adapt(on_target("plus", task="grades")(folder), measured(folder, 2, 1))


def taught(folder=None):
    drawn = [fadm.draw_leaf("brown_spot", seed, "white") for seed in range(2)]
    return fadm.TaughtSegmenter().fit([d.image for d in drawn], [d.lesion for d in drawn])


def taught_outlines(folder):
    """Only the left of each leaf is drawn, so the outline must be learnt too."""
    drawn = [fadm.draw_leaf("leaf_blast", seed, "grey") for seed in range(3)]
    left = np.arange(256) < 128
    masks = [(d.leaf & left, d.lesion & left) for d in drawn]
    return fadm.TaughtSegmenter().fit([d.image for d in drawn], masks)


def taught_colours(folder):
    drawn = fadm.draw_leaf("brown_spot", 0, "grey", natural=True)
    parts = ~drawn.leaf, drawn.leaf & ~drawn.lesion, drawn.lesion
    return fadm.TaughtSegmenter().learn_colours([[drawn.image[part]] for part in parts])


def taught_strokes(folder):
    """The strokes call one half of each leaf background, so the outline must be learnt too."""
    drawn = [fadm.draw_leaf("leaf_blast", seed, "grey", natural=True) for seed in range(3)]
    strokes = np.zeros((3, 256, 256, 4), np.uint8)
    for layer, (_, leaf, lesion) in zip(strokes, drawn, strict=True):
        layer[:] = 0, 0, 255, 255
        layer[leaf & (np.arange(256) < 128)] = 0, 255, 0, 255
        layer[lesion & (np.arange(256) < 128)] = 255, 0, 0, 255
        layer[np.arange(256) % 16 > 3] = 0
    return fadm.TaughtSegmenter().fit([d.image for d in drawn], list(strokes))


def with_taught_region(folder):
    family = fadm.HaralickFeatures(region="lesion", segmenter=taught())
    return fitted(make_pipeline(family, fadm.Standardizer(), fadm.ELMClassifier(20)))(folder)


def on_lesions(segmenter):
    return fadm.ImageFeatures(fadm.TextureFeatures(), segmenter)


def frozen_segmenter(folder):
    steps = FrozenEstimator(taught()), fadm.TextureFeatures(), fadm.Standardizer()
    return fitted(make_pipeline(*steps, fadm.ELMClassifier(20)))(folder)


def stacked(folder):
    """Groups reach a search inside a stack, and skops stores what that leaves in them."""
    search = GridSearchCV(fadm.KNNClassifier(), {"n_neighbors": [1, 2]}, cv=fadm.SceneKFold(2))
    stack = StackingClassifier([("search", search), ("elm", fadm.ELMClassifier(20))], cv=2)
    data = leaves(folder, per_class=16)
    data = replace(data, groups=(np.arange(len(data)) // 2).astype(str).astype(object))
    model = make_pipeline(fadm.TextureFeatures(), StandardScaler(), stack)
    return fadm.train(data, model, folds=3, cache=False).pipeline


MAKERS = {
    "plus": trained("plus"),
    "plus-adapted": adapted,
    "plus-unlabelled": from_two_labels,
    "anova": trained("anova"),
    "integer-labels": on_target("texture"),
    "grades-plus-adapted": grades_adapted,
    "numbers-plus-covariates": on_target(
        "plus", target="reading", task="numbers", covariates="age"
    ),
    "numbers-genetic": on_target(
        "laws+genetic:k=4", target="reading", task="numbers", scoring="rmse"
    ),
    "fisher": trained("fisher/elm:n_hidden=3"),
    "region-kmeans-join": trained(
        "glcm+haralick:channels=Lab:haralick.region=lesion:haralick.segmenter=kmeans"
    ),
    **{
        f"texture-{name}": fitted(fadm.make_model(f"texture/{name}"))
        for name in ("elm", "svm", "knn")
    },
    "texture-rf-n_estimators-5": fitted(fadm.make_model("texture/rf:n_estimators=5")),
    "segmenter": taught,
    "segmenter-outlines": taught_outlines,
    "segmenter-colours": taught_colours,
    "segmenter-strokes": taught_strokes,
    "segmenter-default": lambda folder: fadm.LesionSegmenter(),
    "region-lesion": trained("haralick+colour+shape:region=lesion"),
    "region-leaf-join": trained("glcm+lbp+dwt+anova:region=leaf"),
    "region-taught": with_taught_region,
    "plus-local": trained("plus-local"),
    "classical": trained("classical"),
    "hog-size-60": trained("hog/elm:size=60:n_hidden=10"),
    "haralick": trained("haralick"),
    "all-features": trained("all-features:n_hidden=10"),
    "skops-own-pipeline": trained(
        make_pipeline(
            fadm.LBPFeatures(region="leaf"),
            StandardScaler(),
            SelectKBest(k=12),
            PCA(4),
            LogisticRegression(C=0.1),
        )
    ),
    "on-lesions": fitted(
        make_pipeline(
            on_lesions(fadm.LesionSegmenter()), fadm.Standardizer(), fadm.ELMClassifier(20)
        )
    ),
    "skops-union": fitted(
        make_pipeline(
            make_union(on_lesions(fadm.LesionSegmenter("leaf")), fadm.BorderFeatures()),
            StandardScaler(),
            LogisticRegression(C=0.01),
        )
    ),
    "skops-search": fitted(
        GridSearchCV(fadm.make_model("texture"), {"classifier__n_hidden": [10, 20]}, cv=2)
    ),
    "skops-frozen-segmenter": frozen_segmenter,
    "skops-stack": stacked,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or MAKERS:
        target = Path(__file__).with_name(f"format-{FORMAT_VERSION}-{name}.fadm")
        if not target.exists():
            with tempfile.TemporaryDirectory() as folder:
                fadm.save_model(MAKERS[name](folder), target)

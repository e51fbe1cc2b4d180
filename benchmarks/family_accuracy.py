"""How well each family classifies, as a table with a column for each manifest.

python benchmarks/family_accuracy.py models|regions MANIFEST...

`models` scores the named models, and `regions` each family's regions and preprocessing. The
manifests need a group column.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from measuring import print_row
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold

import fadm
from fadm.catalogue.named import Role, role_of
from fadm.support.parallel import one_thread

FAMILIES = [name for name in fadm.MODELS if role_of(name) == Role.CLASSICAL]
MODELS = [
    *("border", "texture", "glcm", "gldm", "fft", "dwt", "all-features"),
    *FAMILIES,
    *("classical/elm", "classical/svm", "classical/rf", "classical/knn", "classical+pca"),
    *("classical+anova", "lbp+colour", "glcm+lbp+colour"),
    *("lbp:channels=Lab", "haralick:channels=Lab", "fisher", "plus", "plus-local+fisher"),
]
load = cache(fadm.load_dataset)


def accuracy(data, predict):
    """The mean over grouped folds, in percent. `predict` takes the training and test rows."""
    labels, groups = np.asarray(data.labels), np.asarray(data.groups)
    folds = StratifiedGroupKFold(10, shuffle=True, random_state=0).split(labels, labels, groups)
    with one_thread:
        return 100 * np.mean(
            [(predict(train, test) == labels[test]).mean() for train, test in folds]
        )


def fit(learner, table, data, rows):
    groups = np.asarray(data.groups)[rows]
    return clone(learner).fit(table, np.asarray(data.labels)[rows], classifier__groups=groups)


def score(model, manifest):
    data = load(manifest)
    table = model[0].set_output(transform="pandas").transform(data.paths)
    return accuracy(
        data,
        lambda train, test: fit(model[1:], table.iloc[train], data, train).predict(
            table.iloc[test]
        ),
    )


def models(manifests):
    print_row("Model", *(Path(manifest).stem for manifest in manifests), "Mean")
    for name in MODELS:
        scores = [score(fadm.make_model(name), manifest) for manifest in manifests]
        print_row(f"`{name}`", *(f"{value:.1f}" for value in (*scores, np.mean(scores))))


def variants(name):
    model, enhance = fadm.make_model(name), fadm.Preprocessor()
    settings = {region: {"features__region": region} for region in ("photo", "leaf", "lesion")}
    settings |= {f"size={size}": {"features__size": size} for size in (128, 384)}
    settings["enhanced"] = {"features": fadm.ImageFeatures(model[0], enhance)}
    return {title: clone(model).set_params(**changes) for title, changes in settings.items()}


def regions(manifests):
    """Each cell is the mean over the manifests."""
    print_row("Model", *variants("classical"))
    for name in ("classical", *FAMILIES[:-1]):  # The first fills the cache for the others.
        means = [np.mean([score(model, m) for m in manifests]) for model in variants(name).values()]
        print_row(f"`{name}`", *(f"{mean:.1f}" for mean in means))


if __name__ == "__main__":
    {job.__name__: job for job in (models, regions)}[sys.argv[1]](sys.argv[2:])

"""How well each family classifies, as a table with a column for each manifest.

python benchmarks/family_accuracy.py models|channels|regions|plus MANIFEST...

`models` scores the named models, `channels` each texture family in colour, `regions` each family's
regions and preprocessing, and `plus` what each adds to `plus-local`. The manifests need a group
column.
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
    *("fisher", "plus", "plus-local+fisher"),
]
TEXTURES = "all-features", "lbp", "gabor", "haralick", "glrlm", "laws"
SPACES = "Lab", "HSV", "RGB"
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


def channels(manifests):
    """Each cell is the mean over the manifests."""
    print_row("Model", *SPACES)
    for name in TEXTURES:
        models = (fadm.make_model(f"{name}:channels={space}") for space in SPACES)
        means = [np.mean([score(model, m) for m in manifests]) for model in models]
        print_row(f"`{name}`", *(f"{mean:.1f}" for mean in means))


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


def with_plus(names, manifest):
    """Each family is one more block of the kernel, with the variance of 1 that the others have."""
    data, local = load(manifest), fadm.make_model("plus-local")
    tables = [local[0].transform(data.paths)]
    tables += [np.asarray(fadm.make_model(name)[0].transform(data.paths)) for name in names]
    widths = [table.shape[1] for table in tables[1:]]
    local.set_params(classifier__blocks=[*local[-1].blocks, *widths])

    def predict(train, test):
        blocks = [clone(local[1]).fit(tables[0][train]).transform(tables[0])]
        for table, width in zip(tables[1:], widths, strict=True):
            blocks.append(
                fadm.FamilyScaler([width]).fit(table[train]).transform(table) / width**0.5
            )
        joined = np.hstack(blocks, dtype=np.float32)
        return fit(local[2:], joined[train], data, train).predict(joined[test])

    return accuracy(data, predict)


def plus(manifests):
    print_row("Added", *(Path(manifest).stem for manifest in manifests), "Mean")
    for names in [], ["colour"], ["lbp"], ["gabor"], ["shape"], ["colour", "lbp"]:
        scores = [with_plus(names, manifest) for manifest in manifests]
        print_row(", ".join(names) or "Nothing", *(f"{v:.1f}" for v in (*scores, np.mean(scores))))


if __name__ == "__main__":
    {job.__name__: job for job in (models, channels, regions, plus)}[sys.argv[1]](sys.argv[2:])

"""Accuracy and confidence on another source's photos, and what `adapt` adds without labels.

python benchmarks/sources.py across|ablation|unlabelled|batches DATA... --classes MAP.csv

Each ordered pair of sources is a column: trained on the first, and tested on the second.
Accuracies are balanced, and in percent.
"""

import argparse
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import recall_score
from sklearn.pipeline import make_pipeline

import fadm
from fadm.datasets.classes import with_classes
from fadm.heads.plus import BLOCKS, GAMMA

DRAWS = 10


@cache
def trained(data, model="plus"):
    return fadm.train(data, model, folds=3)


def balanced(labels, predicted):
    return 100 * recall_score(labels, predicted, labels=sorted(set(labels)), average="macro")


def score(model, data):
    return balanced(data.labels, model.predict(data.paths))


def unlabelled_copy(data):
    return fadm.Dataset(data.paths, np.full(len(data), "", object), None, data.names, data.columns)


def across(old, new, models):
    rows = {}
    for name in models:
        model = trained(old, name)
        chances = model.predict_proba(new.paths)
        rows[name, "accuracy"] = balanced(new.labels, model.classes_[chances.argmax(axis=1)])
        rows[name, "confidence"] = 100 * chances.max(axis=1).mean()
    return rows


def ablation(old, new, _):
    plus = fadm.make_model("plus")
    ours, theirs = (plus[0].transform(data.paths) for data in (old, new))
    family = np.array([name.split("_")[0] for name in plus[0].feature_names()])
    widths = dict(zip(dict.fromkeys(family), BLOCKS, strict=True))

    def on(families, portable):
        columns, blocks = np.isin(family, families), [widths[name] for name in families]
        kind = fadm.TwoViewClassifier if portable else fadm.KernelELMClassifier
        model = make_pipeline(
            fadm.BlockScaler(starts=np.cumsum(blocks)[:-1].tolist()),
            kind(gamma=GAMMA, blocks=blocks, random_state=0),
        )
        model.fit(ours[:, columns], old.labels, **{f"{kind.__name__.lower()}__groups": old.groups})
        if not portable:
            return balanced(new.labels, model.predict(theirs[:, columns]))
        rows = model[-1]._portable_rows(model[0].transform(theirs[:, columns]))
        return balanced(new.labels, model[-1].portable_.predict(rows))

    whole = clone(plus[1:]).fit(ours, old.labels, classifier__groups=old.groups)
    return {
        "local view": on(list(widths)[:4], False),
        **{f"local view, only {name}": on([name], False) for name in list(widths)[:4]},
        "local classifier, sized and contrast": on(["sized", "contrast"], False),
        **{f"portable view, only {n}": on([n], True) for n in ("lesion", "sized", "contrast")},
        "portable view": on(["sized", "contrast"], True),
        "plus": balanced(new.labels, whole.predict(theirs)),
    }


def unlabelled(old, new, _):
    """Half of the scenes, or some of their photos, scored on the other half."""
    model, rows = trained(old), []
    for draw in range(DRAWS):
        random = np.random.default_rng(draw)
        scenes = random.permutation(np.unique(new.groups))
        given = np.isin(new.groups, scenes[::2])
        rest = new.subset(~given)
        batches = {
            "every class": given,
            "every class, 40 photos": random.permutation(np.flatnonzero(given))[:40],
            **{f"only {label}": given & (new.labels == label) for label in sorted(set(new.labels))},
        }
        rows.append({"no adaptation": score(model, rest)})
        for name, batch in batches.items():
            rows[-1][name] = score(fadm.adapt(model, unlabelled_copy(new.subset(batch))), rest)
    return pd.DataFrame(rows).mean().to_dict()


def batches(old, new, _):
    """The share of batches that are called another source, in percent. Some hold one class."""
    rows = []
    for train, test in fadm.SceneKFold(4, random_state=0).split(old.paths, old.labels, old.groups):
        model, random = fadm.train(old.subset(train), "glcm", folds=2), np.random.default_rng(0)
        for name, data in (("own source", old.subset(test)), ("other source", new)):
            for label in [None, *sorted(set(data.labels))]:
                paths = data.paths if label is None else data.paths[data.labels == label]
                for size in (10, 50):
                    some = random.permutation(paths)[:size]
                    called = fadm.diagnose(model, some).attrs["another_source"]
                    rows.append((f"{name}, {size} of {'one' if label else 'any'} class", called))
    return 100 * pd.DataFrame(rows).groupby(0)[1].mean()


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (across, ablation, unlabelled, batches)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--classes", type=Path)
    parser.add_argument("--models", default="plus")
    arguments = parser.parse_args()
    sources = {
        path.stem: with_classes(fadm.load_dataset(path), arguments.classes)
        for path in arguments.data
    }
    columns = {
        f"{a} → {b}": tasks[arguments.task](old, new, arguments.models.split(","))
        for (a, old), (b, new) in permutations(sources.items(), 2)
        if set(new.labels) <= set(old.labels)
    }
    print(pd.DataFrame(columns).assign(mean=lambda t: t.mean(axis=1)).round(1).to_string())

"""The `plus` model's accuracy, ablation, robustness and speed.

python benchmarks/plus.py accuracy|ablation|robustness|speed DATA...
python benchmarks/plus.py swap
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold

import fadm
from fadm.datasets.images import WORKING_SIZE, read_image
from fadm.datasets.synthetic import BACKDROPS, CLASSES, draw_leaf
from fadm.features.plus import FAMILY_WIDTH
from fadm.models.metrics import calibration_error
from fadm.segmentation.region_maps import REGIONS

MODEL = fadm.make_model("plus")
FEATURES, LEARNER = MODEL[0], MODEL[1:]
BORDER = 16


def variants():
    """Yield each ablation's name, columns and learner. All but the first are of the local view."""
    names = np.array(FEATURES.feature_names())
    yield "plus", np.ones(len(names), bool), clone(LEARNER)
    parts = np.array([name.split("_")[:2] for name in names])
    local = np.isin(parts[:, 0], REGIONS)
    choices = {"local view": local}
    choices |= {f"no {region}": local & (parts[:, 0] != region) for region in REGIONS}
    choices |= {f"only {region}": parts[:, 0] == region for region in REGIONS}
    for name, columns in choices.items():
        blocks = [FAMILY_WIDTH] * len(set(parts[columns, 0]))
        yield name, columns, fadm.make_model("plus-local")[1:].set_params(classifier__blocks=blocks)


def load(source):
    data = fadm.load_dataset(source)
    groups = fadm.find_groups(data.paths) if data.groups is None else data.groups
    return data.paths, np.asarray(data.labels), np.asarray(groups)


def cross_validate(table, labels, groups, learner=LEARNER, test_table=None, seed=0):
    """The mean accuracy over grouped folds in percent, and the calibration error."""
    test_table = table if test_table is None else test_table
    scores, confidence, correct = [], np.zeros(len(table)), np.zeros(len(table))
    folds = StratifiedGroupKFold(10, shuffle=True, random_state=seed)
    for train, test in folds.split(table, labels, groups):
        fitted = clone(learner).fit(table[train], labels[train], classifier__groups=groups[train])
        chances = fitted.predict_proba(test_table[test])
        confidence[test] = chances.max(axis=1)
        correct[test] = fitted.classes_[chances.argmax(axis=1)] == labels[test]
        scores.append(correct[test].mean())
    return 100 * np.mean(scores), calibration_error(confidence, correct)


def accuracy(source):
    paths, labels, groups = load(source)
    table = FEATURES.transform(paths)
    scores, errors = np.transpose([cross_validate(table, labels, groups, seed=s) for s in range(5)])
    return {
        "groups": len(set(groups)),
        "accuracy": scores[0],
        "lowest of 5 shuffles": scores.min(),
        "highest of 5 shuffles": scores.max(),
        "calibration error": errors[0],
    }


def ablation(source):
    paths, labels, groups = load(source)
    table = FEATURES.transform(paths)
    return {
        name: cross_validate(table[:, columns], labels, groups, learner)[0]
        for name, columns, learner in variants()
    }


def blanked(path):
    """The photo with a black frame, `BORDER` pixels wide, or more on a side over 256."""
    photo = read_image(path)
    rows, columns = (round(BORDER * max(side / WORKING_SIZE, 1)) for side in photo.shape[:2])
    inner = np.s_[rows:-rows, columns:-columns]
    framed = np.zeros_like(photo)
    framed[inner] = photo[inner]
    return framed


def robustness(source):
    paths, labels, groups = load(source)
    table = FEATURES.transform(paths)

    def altered(change):
        batches = np.array_split(np.asarray(paths), len(paths) // 64 + 1)
        return np.vstack([FEATURES.transform([change(path) for path in some]) for some in batches])

    framed = altered(blanked)
    turned = altered(lambda path: np.rot90(read_image(path)))
    dimmed = altered(lambda path: (read_image(path) * 0.8).astype(np.uint8))
    cases = {
        "as they are": (table, table),
        "border blanked in all": (framed, framed),
        "border blanked in test": (table, framed),
        "test turned 90°": (table, turned),
        "test 20% darker": (table, dimmed),
    }
    return {
        name: cross_validate(train, labels, groups, test_table=test)[0]
        for name, (train, test) in cases.items()
    }


def swap():
    """Train where the backdrop gives the class away, and test where it points to another."""

    def drawn(seeds, shift):
        kinds = np.array(seeds) % len(CLASSES)
        images = [
            draw_leaf(CLASSES[kind], seed, BACKDROPS[(kind + shift) % len(BACKDROPS)]).image
            for kind, seed in zip(kinds, seeds, strict=True)
        ]
        return FEATURES.transform(images), kinds

    table, labels = drawn(range(240), 0)
    tests = [drawn(range(1000, 1180), shift) for shift in range(len(BACKDROPS))]
    results = {}
    for name, columns, learner in variants():
        learner.fit(table[:, columns], labels)
        kept, *swapped = (100 * learner.score(rows[:, columns], kinds) for rows, kinds in tests)
        results[name] = {"backdrops kept": kept, "backdrops swapped": np.mean(swapped)}
    return pd.DataFrame(results).T


def speed(source):
    """Milliseconds an image on all cores, beside the paper's features in the same run."""
    paths, labels, groups = load(source)
    results = {}
    for name in ("plus", "all-features"):
        model = fadm.make_model(name, cache=False).fit(paths, labels, classifier__groups=groups)
        began = time.perf_counter()
        model.predict(paths)
        results[f"{name}, file to label"] = 1e3 * (time.perf_counter() - began) / len(paths)
    return results


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (accuracy, ablation, robustness, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=[*tasks, "swap"])
    parser.add_argument("data", nargs="*", type=Path)
    arguments = parser.parse_args()
    if arguments.task == "swap":
        found = swap()
    else:
        found = pd.DataFrame({data.stem: tasks[arguments.task](data) for data in arguments.data})
    print(found.round(3).to_string())

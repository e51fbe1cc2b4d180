"""What a few labels of a new collection give, and what an old model adds.

python benchmarks/few_labels.py picks|uneven|unknown DATA... [--classes MAP.csv]
python benchmarks/few_labels.py adapt|new-class DATA... [--classes MAP.csv]

Each draw takes at most 90 photos a class, and holds a third of their groups out to test on. The
rest are the collection. Figures are mean balanced accuracies, in percent. For `adapt`, each
ordered pair of sources is a column, if the first has the classes of the second.
"""

import argparse
from dataclasses import replace
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score

import fadm
from fadm.datasets.classes import with_classes
from fadm.support.parallel import Work
from fadm.trained.collection import Collection

SHOTS = 5
WORK = Work(-1, cache=True)


def score(model, data):
    predicted, classes = model.predict(data.paths), sorted(set(data.labels))
    return 100 * recall_score(data.labels, predicted, labels=classes, average="macro")


def some_of_each(labels, counts, random):
    rows = [random.permutation(np.flatnonzero(labels == name))[:n] for name, n in counts.items()]
    return np.concatenate(rows)


def divide(data, random, most=90):
    """A collection and a test set, each with every class."""
    classes = sorted(set(data.labels))
    data = data.subset(some_of_each(data.labels, dict.fromkeys(classes, most), random))
    groups = fadm.find_groups(data.paths) if data.groups is None else data.groups
    while True:
        names = random.permutation(np.unique(groups))
        tested = np.isin(groups, names[: len(names) // 3])
        if set(data.labels[tested]) == set(data.labels[~tested]) == set(classes):
            return data.subset(~tested), data.subset(tested)


def alone(labelled):
    """`plus` as `train` fits it, without the validation."""
    return fadm.make_model("plus").fit(labelled.paths, labelled.labels)


def picks(data, random):
    pool, test = divide(data, random)
    collection, budget = Collection(pool, WORK), SHOTS * len(set(data.labels))

    def labels_of(rows):
        return np.where(np.isin(np.arange(len(pool)), rows), pool.labels, "").astype(object)

    def with_unlabelled(rows):
        return score(collection.model(labels_of(rows), {}), test)

    first = collection.pick(labels_of([]), budget)
    second = first + collection.pick(labels_of(first), budget)
    shuffled = random.permutation(len(pool))
    return {
        "random, labels alone": score(alone(pool.subset(shuffled[:budget])), test),
        "random, --unlabelled": with_unlabelled(shuffled[:budget]),
        "picked, labels alone": score(alone(pool.subset(first)), test),
        "picked, --unlabelled": with_unlabelled(first),
        "twice as many, random, alone": score(alone(pool.subset(shuffled[: 2 * budget])), test),
        "twice as many, in two rounds": with_unlabelled(second),
        "all labels": score(alone(pool), test),
    }


def _without_and_with(labelled, others, test):
    test = test.subset(np.isin(test.labels, labelled.labels))
    return {
        "labels alone": score(alone(labelled), test),
        "--unlabelled": score(fadm.train(labelled, unlabelled=others, folds=2), test),
    }


def uneven(data, random):
    """Five labels a class, and unlabelled photos of 80, 15 and 5%, or of 80 and 15 in ratio."""
    pool, test = divide(data, random, most=200)
    classes = random.permutation(sorted(set(data.labels)))[:3]
    few = some_of_each(pool.labels, dict.fromkeys(classes, SHOTS), random)
    rest = pool.subset(np.delete(np.arange(len(pool)), few))
    largest = np.sum(rest.labels == classes[0])
    sizes = {
        name: round(largest * part / 80) for name, part in zip(classes, (80, 15, 5), strict=False)
    }
    others = rest.subset(some_of_each(rest.labels, sizes, random))
    return _without_and_with(pool.subset(few), others, test)


def unknown(data, random):
    """One class of the collection has no label. The others are scored."""
    pool, test = divide(data, random)
    classes = random.permutation(sorted(set(data.labels)))[1:]
    few = some_of_each(pool.labels, dict.fromkeys(classes, SHOTS), random)
    return _without_and_with(pool.subset(few), pool, test)


@cache
def trained(data, without=None):
    return fadm.train(data.subset(data.labels != without), folds=3)


def adapt(old, new, random):
    """Five random labels a class."""
    pool, test = divide(new, random)
    counts = dict.fromkeys(sorted(set(new.labels)), SHOTS)
    few, model = pool.subset(some_of_each(pool.labels, counts, random)), trained(old)
    bare = replace(pool, labels=np.full(len(pool), "", object))
    return {
        "the old model": score(model, test),
        "adapt, no labels": score(fadm.adapt(model, bare), test),
        "train on the labels alone": score(alone(few), test),
        "adapt": score(fadm.adapt(model, few), test),
        "adapt --unlabelled": score(fadm.adapt(model, few, unlabelled=pool), test),
    }


def new_class(data, random):
    """A model learns one more class of its own source, from five photos of it."""
    pool, test = divide(data, random)
    name = random.choice(sorted(set(data.labels)))
    model, is_new = trained(pool, name), test.labels == name
    adapted = fadm.adapt(model, pool.subset(some_of_each(pool.labels, {name: SHOTS}, random)))
    return {
        "old classes, before": score(model, test.subset(~is_new)),
        "old classes, after": score(adapted, test.subset(~is_new)),
        "the new class": score(adapted, test.subset(is_new)),
    }


if __name__ == "__main__":
    tasks = {"picks": picks, "uneven": uneven, "unknown": unknown, "new-class": new_class}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=[*tasks, "adapt"])
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--classes", type=Path)
    parser.add_argument("--draws", type=int, default=10)
    arguments = parser.parse_args()
    sources = {
        path.stem: with_classes(fadm.load_dataset(path), arguments.classes)
        for path in arguments.data
    }
    cases = {name: [data] for name, data in sources.items()}
    if arguments.task == "adapt":
        cases = {
            f"{a} → {b}": [old, new]
            for (a, old), (b, new) in permutations(sources.items(), 2)
            if set(new.labels) <= set(old.labels)
        }
    task, draws = tasks.get(arguments.task, adapt), range(arguments.draws)
    columns = {
        name: pd.DataFrame([task(*given, np.random.default_rng(n)) for n in draws]).mean()
        for name, given in cases.items()
    }
    print(pd.DataFrame(columns).assign(mean=lambda t: t.mean(axis=1)).round(1).to_string())

"""How often the 95% intervals of `predict` hold the true number, on groups never trained on.

python benchmarks/prediction_intervals.py DATA [--models plus,fisher] [--folds 8]

In each outer fold, `train` sets its intervals from its own folds of the training groups.
"""

import argparse
from pathlib import Path

import pandas as pd

import fadm


def measure(data, name, folds):
    groups = fadm.find_groups(data.paths) if data.groups is None else data.groups
    tables = []
    for train, test in fadm.SceneKFold(folds, task="numbers").split(
        data.paths, data.labels, groups
    ):
        model, tested = fadm.train(data.subset(train), name), data.subset(test)
        tables.append(fadm.diagnose(model, tested).assign(truth=tested.labels.astype(float)))
    table = pd.concat(tables)
    low, high = table["predicted_low"], table["predicted_high"]
    return {
        "held, %": 100 * table["truth"].between(low, high).mean(),
        "median width": (high - low).median(),
        "flagged, %": 100 * table["unfamiliar"].mean(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", default="plus")
    parser.add_argument("--folds", type=int, default=8)
    arguments = parser.parse_args()
    data = fadm.load_dataset(arguments.data, task="numbers")
    found = {name: measure(data, name, arguments.folds) for name in arguments.models.split(",")}
    print(pd.DataFrame(found).round(2).to_string())

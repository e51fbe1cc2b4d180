"""The flag and the confidence: on held-out leaves, and on pictures that show no leaf.

python benchmarks/novelty.py DATA... [--classes MAP.csv] [--model plus]

The pictures are scikit-image's samples and some flat frames. Each source's model is also adapted
to the next source that has its classes. Figures are in percent.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import skimage.data

import fadm
from fadm.datasets.classes import with_classes
from fadm.models.metrics import calibration_error

SAMPLES = ("astronaut", "brick", "camera", "chelsea", "clock", "coffee", "coins", "grass")
MORE_SAMPLES = ("gravel", "immunohistochemistry", "moon", "page", "retina", "rocket", "text")
COLOURS = ((0, 0, 0), (255, 255, 255), (90, 150, 250), (60, 140, 50), (110, 70, 40))
FOLDS = 5


def no_leaves():
    samples = [getattr(skimage.data, name)() for name in (*SAMPLES, *MORE_SAMPLES)]
    return samples + [np.full((224, 224, 3), colour, np.uint8) for colour in COLOURS]


def on_no_leaves(model, when):
    found = fadm.diagnose(model, no_leaves())
    return {
        f"no leaf, {when}: flagged": found["unfamiliar"].mean(),
        f"no leaf, {when}: most above a guess": found["confidence"].max() - 1 / len(model.classes_),
    }


def held_out(data, name):
    """With the fall in confidence, and without it, as in files of format 2."""
    now, before = [], []
    for train, test in fadm.SceneKFold(FOLDS).split(data.paths, data.labels, data.groups):
        model, labels = fadm.train(data.subset(train), name, folds=3), data.labels[test]
        for tables, each in ((now, model), (before, replace(model, texture=None))):
            tables.append(fadm.diagnose(each, data.paths[test]).assign(label=labels))
    figures = {}
    for when, tables in (("", now), (", as format 2", before)):
        table = pd.concat(tables)
        confidence, right = table["confidence"].to_numpy(), table["predicted"] == table["label"]
        figures |= {
            f"held out{when}: flagged": table["unfamiliar"].mean(),
            f"held out{when}: confidence less accuracy": confidence.mean() - right.mean(),
            f"held out{when}: calibration error": calibration_error(confidence, right.to_numpy()),
        }
    return figures


def measure(data, others, name):
    model = fadm.train(data, name, folds=3)
    figures = held_out(data, name) | on_no_leaves(model, "trained")
    for other in [other for other in others if set(other.labels) <= set(data.labels)][:1]:
        few = other.subset(fadm.pick(other, 15, model=model).index.to_numpy())
        figures |= on_no_leaves(fadm.adapt(model, few), "adapted")
        figures |= on_no_leaves(fadm.adapt(model, few, unlabelled=other), "with --unlabelled")
    few = data.subset(fadm.pick(data, 15).index.to_numpy())
    return figures | on_no_leaves(fadm.train(few, unlabelled=data), "from 15 labels")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--classes", type=Path)
    parser.add_argument("--model", default="plus")
    arguments = parser.parse_args()
    sources = [with_classes(fadm.load_dataset(path), arguments.classes) for path in arguments.data]
    columns = {
        data.name: measure(data, sources[at + 1 :] + sources[:at], arguments.model)
        for at, data in enumerate(sources)
    }
    print((100 * pd.DataFrame(columns).astype(float)).round(1).to_string())

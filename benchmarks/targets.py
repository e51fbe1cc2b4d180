"""Grades and numbers on real photos, and what a study of numbers costs beside one of classes.

python benchmarks/targets.py scores DATA_FOLDER
python benchmarks/targets.py shuffled MANIFEST
python benchmarks/targets.py speed MANIFEST
"""

import sys
from pathlib import Path
from time import perf_counter

import numpy as np

import fadm

MODELS = [
    "all-features",
    "classical",
    "plus-local",
    "plus",
    "fisher",
    "plus-local+fisher",
    "border",
]


def scores(folder):
    """Each model on the coffee grades, as classes and as grades, and on the wheat percentages."""
    coffee, wheat = Path(folder, "coffee-grades.csv"), Path(folder, "wheat-percent.csv")
    classes = fadm.compare(coffee, MODELS).results
    grades = fadm.compare(coffee, MODELS, task="grades").results
    numbers = fadm.compare(wheat, MODELS, task="numbers").results
    print("| Model | As classes: accuracy | As grades: accuracy | Weighted kappa | R² | RMSE |")
    for name, plain, graded, measured in zip(
        MODELS, *(table.itertuples() for table in (classes, grades, numbers)), strict=True
    ):
        kappa, r2 = (
            f"{r.score:.3f} ({r.score_low:.2f} to {r.score_high:.2f})" for r in (graded, measured)
        )
        accuracies = f"{100 * plain.accuracy:.1f} | {100 * graded.accuracy:.1f}"
        print(f"| `{name}` | {accuracies} | {kappa} | {r2} | {measured.rmse:.1f} |")


def shuffled(manifest):
    """Each group of near-duplicates gets one random value, and the groups are then hidden."""
    data = fadm.load_dataset(manifest)
    groups = np.unique(fadm.find_groups(data.paths), return_inverse=True)[1]
    values = np.random.default_rng(0).uniform(0, 5, len(data))[groups]
    for task, labels in {"numbers": values, "grades": values.astype(int)}.items():
        for protocol in "grouped", "random":
            found = fadm.compare((data.paths, labels), "plus,fisher", task=task, protocol=protocol)
            print(task, protocol, found.scorer.name, found.results["score"].round(3).tolist())


def speed(manifest):
    """The default rows on labels that are numbers, with the features already in the cache."""
    seconds = {}
    for task in ("classes", "classes", "grades", "numbers"):  # The first run fills the cache.
        began = perf_counter()
        fadm.compare(manifest, task=task)
        seconds[task] = perf_counter() - began
    for task, spent in seconds.items():
        print(f"{task}: {spent:.1f} s, {spent / seconds['classes']:.2f} times that of classes")


if __name__ == "__main__":
    {"scores": scores, "shuffled": shuffled, "speed": speed}[sys.argv[1]](sys.argv[2])

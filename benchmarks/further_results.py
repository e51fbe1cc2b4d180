"""`compare --importance --robustness` on five stages, against the same study in a plain script.

python benchmarks/further_results.py MANIFEST [COUNT]

The script is `baseline.py`'s features, scikit-learn and hpelm on every core, with our changes to
the photos, our sets of columns and our five shuffles. COUNT takes that many of the photos.
"""

import sys
import tempfile
import time
from pathlib import Path

import baseline
import cv2
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measuring import FADM, run
from photos import sample
from PIL import Image
from sklearn.model_selection import StratifiedGroupKFold
from study import STAGES, elm_on, stage_steps

from fadm.evaluation.column_sets import column_sets
from fadm.evaluation.importance import SHUFFLES
from fadm.imaging.degrade import DEGRADATIONS, degrading_stage


def describe(path):
    """The photo's row, and one for each change."""
    rgb = np.asarray(Image.open(path).convert("RGB"))
    stages = [degrading_stage(c, a) for c, each in DEGRADATIONS.items() for a in each.amounts]
    images = [rgb, *(stage.transform_one(rgb) for stage in stages)]
    return [baseline.features(baseline.segment(cv2.resize(i, (256, 256)))) for i in images]


def one_fold(x, y, sets, stage, train, test):
    steps, random = stage_steps(stage), np.random.default_rng(0)
    elm = elm_on(steps.fit_transform(x[train, 0], y[train]), y[train], int(y.max()) + 1)

    def accuracy(rows):
        return np.mean(elm.predict(steps.transform(rows)).argmax(1) == y[test])

    scores = [accuracy(x[test, change]) for change in range(x.shape[1])]
    for each in sets:
        for _ in range(SHUFFLES):
            rows = x[test, 0]
            rows[:, each.columns] = rows[random.permutation(len(test))][:, each.columns]
            scores.append(accuracy(rows))
    return scores


def script(manifest):
    table = pd.read_csv(manifest)
    x = np.array(Parallel(-1)(delayed(describe)(manifest.parent / p) for p in table["path"]))
    y, sets = pd.factorize(table["label"])[0], column_sets(x[:, 0], baseline.NAMES)
    folds = list(StratifiedGroupKFold(10, shuffle=True, random_state=0).split(x, y, table["group"]))
    cells = [(stage, *fold) for stage in STAGES.split(",") for fold in folds]
    return Parallel(-1)(delayed(one_fold)(x, y, sets, *cell) for cell in cells)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        count = int(sys.argv[2]) if sys.argv[2:] else None
        data = sample(Path(sys.argv[1]).resolve(), Path(scratch), count)
        options = "--models", STAGES, "--importance", "--robustness", "--no-cache"
        ours = run(*FADM, "compare", data, *options, "--out", Path(scratch, "out")).seconds
        began = time.perf_counter()
        script(data)
        theirs = time.perf_counter() - began
    print(f"fadm {ours:.1f} s, the script {theirs:.1f} s: {theirs / ours:.1f}×")

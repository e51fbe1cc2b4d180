"""A study of five stages by four classifiers, and the ranking of wrong labels.

python benchmarks/study.py speed MANIFEST
python benchmarks/study.py suspects DATA [MODEL]
"""

import csv
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA, KernelPCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

STAGES = "all-features,pca,kpca,anova,rf-select"


def script(manifest):
    """The study as a researcher would write it on baseline.py: our folds and grids, every core."""
    import baseline
    from joblib import Parallel, delayed

    from fadm.grouping.folds import grouped_folds

    with Path(manifest).open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    paths = [Path(manifest).parent / row["path"] for row in rows]
    x = np.array([row for row, _ in Parallel(-1)(map(delayed(baseline.process), paths))])
    y, groups = (pd.factorize(np.array([r[name] for r in rows]))[0] for name in ("label", "group"))
    cells = [
        (stage, fold) for stage in STAGES.split(",") for fold in grouped_folds(y, groups, 10, 0)
    ]
    scores = Parallel(-1)(delayed(one_fold)(x, y, groups, *cell) for cell in cells)
    return pd.DataFrame(scores, [stage for stage, _ in cells]).groupby(level=0, sort=False).mean()


def stage_steps(stage):
    forest = RandomForestClassifier(random_state=0)
    middle = {
        "all-features": [],
        "pca": [PCA(70)],
        "kpca": [KernelPCA(65, kernel="rbf"), StandardScaler()],
        "anova": [SelectKBest(k=50)],
        "rf-select": [SelectFromModel(forest, max_features=35, threshold=-np.inf)],
    }
    return make_pipeline(StandardScaler(), *middle[stage])


def elm_on(z, y, n_classes):
    import hpelm

    np.random.seed(0)  # noqa: NPY002
    elm = hpelm.ELM(z.shape[1], n_classes, classification="c")
    elm.add_neurons(2 * z.shape[1], "sigm")
    elm.train(z, np.eye(n_classes)[y], "c")
    return elm


def one_fold(x, y, groups, stage, fold):
    steps, forest, (train, test) = stage_steps(stage), RandomForestClassifier(random_state=0), fold
    z, new = steps.fit_transform(x[train], y[train]), steps.transform(x[test])
    elm = elm_on(z, y[train], int(y.max()) + 1)
    scores = {"elm": np.mean(elm.predict(new).argmax(1) == y[test])}
    gammas = [1 / (width * z.var(axis=0).sum()) for width in (1, 0.25, 4)]
    for name, model, grid in (
        ("svm", SVC(), {"C": [1, 10, 100], "gamma": gammas}),
        ("rf", forest, {"min_samples_split": [2, 8, 32]}),
        ("knn", KNeighborsClassifier(weights="distance"), {"n_neighbors": [1, 3, 5, 9, 15, 25]}),
    ):
        search = GridSearchCV(model, grid, cv=StratifiedGroupKFold(3))
        scores[name] = search.fit(z, y[train], groups=groups[train]).score(new, y[test])
    return scores


def speed(manifest):
    with tempfile.TemporaryDirectory() as out:
        options = [
            "--models",
            STAGES,
            "--classifiers",
            "elm,svm,rf,knn",
            "--no-cache",
            "--out",
            out,
        ]
        began = time.perf_counter()
        command = [sys.executable, "-m", "fadm", "compare", manifest, *options]
        subprocess.run(command, check=True, capture_output=True)
        ours = time.perf_counter() - began
        print(100 * pd.read_csv(Path(out, "by_classifier.csv"), index_col=0).round(3))
    began = time.perf_counter()
    print(100 * script(manifest).round(3))
    theirs = time.perf_counter() - began
    print(f"fadm {ours:.1f} s, the script {theirs:.1f} s: {theirs / ours:.1f}×")


def suspects(data, model="colour"):
    """Change 3% of the labels, and count those among the first 6% of the photos in suspects.csv."""
    import fadm

    dataset = fadm.load_dataset(data)
    classes, codes = np.unique(dataset.labels, return_inverse=True)
    for seed in range(10, 15):
        rng, changed = np.random.default_rng(seed), codes.copy()
        wrong = rng.choice(len(codes), round(0.03 * len(codes)), replace=False)
        changed[wrong] += rng.integers(1, len(classes), len(wrong))
        ranked = fadm.audit(
            replace(dataset, labels=classes[changed % len(classes)]), model
        ).suspects
        found = np.isin(dataset.names[wrong], ranked["path"].head(round(0.06 * len(codes))))
        print(f"{found.sum()} of {len(wrong)} ({found.mean():.0%}), among {len(ranked)} suspects")


if __name__ == "__main__":
    {"speed": speed, "suspects": suspects}[sys.argv[1]](*sys.argv[2:])

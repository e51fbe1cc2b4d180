"""ReliefF and mRMR against their peers, and every selector's accuracy, stability and cost.

python benchmarks/selection.py peers MANIFEST
python benchmarks/selection.py scores MANIFEST...

Times are CPU times. The peers: pip install skrebate fast-select mrmr_selection
"""

import sys
import time

import numpy as np
import pandas as pd
from measuring import print_row
from threadpoolctl import threadpool_limits

import fadm

NEIGHBOURS, FOLDS, JOIN = 10, 5, "haralick+lbp+colour"
SELECTORS = ("anova", "chi2", "rf-select", "relieff", "mrmr", "mutual-info", "rfe", "genetic")


def timed(function, times=5):
    """Its result, and its least CPU time, which leaves out compiling if it runs more than once."""
    seconds = []
    for _ in range(times):
        began = time.process_time()
        result = function()
        seconds.append(time.process_time() - began)
    return result, min(seconds)


@threadpool_limits.wrap(1)
def peers(manifest):
    """On the paper's 252 features, less any that are constant."""
    import fast_select
    import mrmr
    import skrebate

    data = fadm.load_dataset(manifest)
    X = np.asarray(fadm.make_model("all-features")["features"].transform(data.paths), float)
    X, y = X[:, np.ptp(X, axis=0) > 0], pd.factorize(data.labels)[0]

    def ours(y):
        return fadm.FeatureSelector("relieff", n_neighbors=NEIGHBOURS).fit(X, y).scores_

    def by_skrebate(y):
        peer = skrebate.ReliefF(n_neighbors=NEIGHBOURS, categorical_features=[])
        return peer.fit(X.copy(), y).feature_importances_

    def by_fast_select(y):
        peer = fast_select.ReliefF(
            n_neighbors=NEIGHBOURS, discrete_limit=1, backend="cpu", n_jobs=1
        )
        return peer.fit(X, y).feature_importances_

    def compare(name, own, peer, times, agreement):
        (mine, my_time), (theirs, their_time) = timed(own), timed(peer, times)
        ratio = f"{their_time / my_time:.1f}×"
        print_row(name, f"{my_time:.3f} s", f"{their_time:.3f} s", ratio, agreement(mine, theirs))

    def gap(mine, theirs):
        return f"scores within {np.abs(mine - theirs).max():.0e}"

    print(f"{X.shape[0]} rows, {X.shape[1]} columns\n")
    print("| peer | ours | theirs | ratio | agreement |\n|---|---|---|---|---|")
    two = y % 2  # skrebate weighs all other classes alike, and ReliefF by their sizes.
    compare("skrebate, two classes", lambda: ours(two), lambda: by_skrebate(two), 1, gap)
    compare("fast-select", lambda: ours(y), lambda: by_fast_select(y), 5, gap)
    frame, labels = pd.DataFrame(X), pd.Series(y)
    compare(
        "mrmr_selection, 50 columns",
        lambda: np.argsort(-fadm.FeatureSelector("mrmr", 50).fit(X, y).scores_)[:50],
        lambda: mrmr.mrmr_classif(frame, labels, 50, n_jobs=1, show_progress=False),
        1,
        lambda mine, theirs: f"{np.sum(mine == theirs)} of 50 choices, in order",
    )


def measure(manifest):
    """A row a model: on the real labels, and with one of two labels for each group, at random."""
    models = {"None": JOIN} | {f"`{name}`": f"{JOIN}+{name}:k=20" for name in SELECTORS}
    real = fadm.compare(manifest, models, folds=FOLDS, n_jobs=1)
    table = real.dataset.manifest()
    groups = pd.factorize(table["group"])[0]
    table["label"] = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % 2
    chance = fadm.compare(table, models, folds=FOLDS, n_jobs=1)
    columns = {
        "Accuracy (%)": 100 * real.results.set_index("model")["accuracy"],
        "Stability": real.selected.groupby("model")["stability"].first(),
        "Random labels (%)": 100 * chance.results.set_index("model")["balanced_accuracy"],
        "A fold's fit (s)": real.timings.set_index("model")["fit_seconds"],
    }
    return pd.DataFrame(columns, list(models))


def scores(*manifests):
    means = sum(map(measure, manifests)) / len(manifests)
    print_row("Selector", *means)
    for name, row in means.iterrows():
        print_row(name, *map(format, row, (".1f", ".2f", ".1f", ".2f")))


if __name__ == "__main__":
    {"peers": peers, "scores": scores}[sys.argv[1]](*sys.argv[2:])

"""ReliefF and mRMR against their peers, and every selector on random labels.

Usage: python benchmarks/selection.py [MANIFEST] [--only peers|chance]

The table is the paper's 252 features of the manifest's photos, or else 1,320 random rows. Times are
CPU times. The peers: pip install skrebate fast-select mrmr_selection
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import print_row
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import fadm
from fadm.models.selectors import METHODS

K = NEIGHBOURS = 10


def table(manifest):
    if manifest is None:
        X = np.random.default_rng(0).normal(size=(1320, 252))
        return X, X[:, :6].argmax(axis=1), np.arange(len(X)) // 2
    rows = pd.read_csv(manifest)
    paths = [manifest.parent / path for path in rows.path]
    X = np.asarray(fadm.make_model("all-features")["features"].transform(paths), float)
    return X[:, np.ptp(X, axis=0) > 0], pd.factorize(rows.label)[0], rows.group.to_numpy()


def timed(function, times=5):
    """Its result, and its least CPU time, which leaves out compiling if it runs more than once."""
    seconds = []
    for _ in range(times):
        began = time.process_time()
        result = function()
        seconds.append(time.process_time() - began)
    return result, min(seconds)


def peers(X, y):
    import fast_select
    import mrmr
    import skrebate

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


def chance(X, y, groups):
    """Each group gets one of two labels at random, so 50% is right."""
    members = pd.factorize(groups)[0]
    labels = np.random.default_rng(0).permutation(members.max() + 1)[members] % 2
    print("\n| method | accuracy on random labels, % | a fit on the real labels |\n|---|---|---|")
    for method in METHODS:
        selector, right = fadm.FeatureSelector(method, K), 0
        model = make_pipeline(fadm.Standardizer(), selector, fadm.KernelELMClassifier())
        for train, test in fadm.SceneKFold(5).split(X, labels, groups):
            routed = {f"{name}__groups": groups[train] for name, _ in model.steps[1:]}
            right += np.sum(
                model.fit(X[train], labels[train], **routed).predict(X[test]) == labels[test]
            )
        seconds = timed(lambda: fadm.FeatureSelector(method).fit(X, y, groups), 1)[1]  # noqa: B023
        print_row(f"`{method}`", f"{100 * right / len(X):.1f}", f"{seconds:.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", nargs="?", type=Path)
    parser.add_argument("--only", choices=["peers", "chance"])
    options = parser.parse_args()
    X, y, groups = table(options.manifest)
    with threadpool_limits(1):
        if options.only != "chance":
            peers(X, y)
        if options.only != "peers":
            chance(X, y, groups)


if __name__ == "__main__":
    main()

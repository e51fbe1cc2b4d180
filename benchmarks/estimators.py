"""Each estimator's CPU time and peak memory on random tables of 6,000 and 60,000 rows.

Usage: python benchmarks/estimators.py
"""

import time
import tracemalloc

import numpy as np
from sklearn.base import clone

import fadm

ESTIMATORS = [
    fadm.Standardizer(),
    fadm.ELMClassifier(),
    fadm.KernelELMClassifier(),
    fadm.PCAReducer(),
    fadm.KPCAReducer(),
    fadm.SparseAutoencoder(),
    fadm.StackedAutoencoder(),
    *(fadm.FeatureSelector(method) for method in ("anova", "chi2", "forest")),
]


def main() -> None:
    random = np.random.default_rng(0)
    X = random.normal(size=(60_000, 252))
    y = (X[:, :6] + random.normal(size=(len(X), 6))).argmax(axis=1)
    print("| estimator | 6,000 rows | 60,000 rows | growth | peak memory |\n|---|---|---|---|---|")
    for estimator in ESTIMATORS:
        clone(estimator).fit(X[:100], y[:100])
        seconds = []
        for rows in (6_000, 60_000):
            tracemalloc.start()
            began = time.process_time()
            clone(estimator).fit(X[:rows], y[:rows])
            seconds.append(time.process_time() - began)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        small, large = seconds
        times = f"{small:.2f} s | {large:.2f} s | {large / small:.1f}×"
        print(f"| `{estimator}` | {times} | {peak >> 20} MiB |")


if __name__ == "__main__":
    main()

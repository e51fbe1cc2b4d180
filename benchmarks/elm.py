"""`ELMClassifier.fit` against hpelm, on a random 5,400 × 252 table with 504 neurons.

Usage: python benchmarks/elm.py
"""

import timeit

import hpelm
import numpy as np
from threadpoolctl import threadpool_limits

from fadm import ELMClassifier

ROWS, COLUMNS, NEURONS, CLASSES, RIDGE = 5400, 252, 504, 6, 0.01


def main() -> None:
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, COLUMNS))
    y = (X @ random.normal(size=(COLUMNS, CLASSES))).argmax(axis=1)
    ours = ELMClassifier(NEURONS, alpha=RIDGE, random_state=0).fit(X, y)
    targets = np.eye(CLASSES)[y] - ours.intercept_

    def fit_hpelm(neuron: str) -> hpelm.ELM:
        peer = hpelm.ELM(COLUMNS, CLASSES, norm=RIDGE)
        peer.add_neurons(NEURONS, neuron, ours.weights_, ours.biases_)
        peer.train(X, targets)
        return peer

    gap = np.abs(fit_hpelm("tanh").predict(X) + ours.intercept_ - ours.outputs(X)).max()
    print(f"largest difference in outputs: {gap:.1e}")
    fits = [lambda: ours.fit(X, y), lambda: fit_hpelm("tanh"), lambda: fit_hpelm("sigm")]
    for threads in (1, None):
        with threadpool_limits(threads):
            own, *peers = (min(timeit.repeat(fit, number=1, repeat=15)) for fit in fits)
        print(
            f"{threads or 'all'} thread(s): {1e3 * own:.0f} ms against {1e3 * min(peers):.0f} ms "
            f"for hpelm's faster neuron, {min(peers) / own:.1f}× faster"
        )


if __name__ == "__main__":
    main()

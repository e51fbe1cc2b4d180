"""How often a heat map points at the lesion, on synthetic leaves whose masks are known.

Usage: python benchmarks/explain.py [MODEL]
"""

import sys

import numpy as np

import fadm
from fadm.datasets.synthetic import CLASSES, draw_leaf


def main(name: str = "plus") -> None:
    labels = np.repeat(CLASSES, 40)
    images = [draw_leaf(label, seed).image for seed, label in enumerate(labels)]
    model = fadm.make_model(name).fit(images, labels)
    hits, chances = [], []
    for seed, label in enumerate(np.repeat(CLASSES, 4), 1000):
        if (leaf := draw_leaf(label, seed)).lesion.any():
            heat = fadm.explain(model, leaf.image, label=label).heat
            touched = [leaf.lesion[heat == effect].any() for effect in np.unique(heat)]
            hits.append(touched[-1])
            chances.append(np.mean(touched))
    print(
        f"The hottest region holds a lesion in {sum(hits)} of {len(hits)} new diseased leaves. "
        f"A random region does in {np.mean(chances):.0%}."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

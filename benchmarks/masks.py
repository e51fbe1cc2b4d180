"""How right the leaf and lesion masks are, beside the paper's a* mask.

python benchmarks/masks.py data/bd-six.csv data/sethy.csv data/uci.csv

`leaf_outlines.csv` has a model-labelled polygon (x y pairs, in percent of the frame) around the
main diseased leaf of 30 photos in bd-six.csv.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from fadm import diseased_share, lab_mask, leaf_masks, load_dataset
from fadm.datasets.images import WORKING_SIZE, read_image
from fadm.datasets.synthetic import BACKDROPS, CLASSES, draw_leaf
from fadm.imaging.preprocess import preprocess, resize
from fadm.segmentation.leaf import find_leaves

FIRST_SEED = 10_000
"""The method was designed on lower seeds."""


def overlap(found, true):
    """Intersection over union, or NaN if there is nothing to find."""
    return (found & true).sum() / (found | true).sum() if true.any() else np.nan


def synthetic(backdrop, count):
    rows = []
    for number in range(count):
        label = CLASSES[number % len(CLASSES)]
        image, true_leaf, true_lesion = draw_leaf(label, FIRST_SEED + number, backdrop)
        leaf, lesion = leaf_masks(image)
        share = 100 * diseased_share(leaf, lesion)
        rows.append(
            {
                "leaf IoU": overlap(leaf, true_leaf),
                "lesion IoU": overlap(lesion, true_lesion),
                "paper's lesion IoU": overlap(lab_mask(preprocess(image)), true_lesion),
                "share error, points": abs(share - 100 * diseased_share(true_leaf, true_lesion)),
                "healthy share, %": share if label == "healthy" else np.nan,
            }
        )
    return pd.DataFrame(rows).mean()


def real(dataset):
    rows, seconds = [], np.zeros(2)
    for path, label in zip(dataset.paths, dataset.labels, strict=True):
        image = resize(read_image(path), (WORKING_SIZE, WORKING_SIZE))
        start = time.process_time()
        masks = leaf_masks(image)
        middle = time.process_time()
        selected = lab_mask(preprocess(image))
        seconds += middle - start, time.process_time() - middle
        rows.append((label, 100 * diseased_share(*masks), 100 * selected.mean()))
    classes = pd.DataFrame(rows, columns=["class", "ours", "paper"]).groupby("class")
    table = classes["ours"].describe(percentiles=[0.1, 0.5, 0.9])[["count", "10%", "50%", "90%"]]
    print(f"\n{dataset.source.name}: diseased share of the leaf, %")
    print(table.assign(paper_mask=classes["paper"].median()).round(1))
    ours, paper = 1000 * seconds / len(dataset)
    print(f"{ours:.1f} ms of CPU an image, {ours / paper:.1f} times the paper's enhance and mask")


def outlined(dataset):
    outlines = pd.read_csv(Path(__file__).with_name("leaf_outlines.csv"), index_col="path").outline
    scores, doubted = [], []
    for path, name in zip(dataset.paths, dataset.names, strict=True):
        if name in outlines:
            found = find_leaves(read_image(path))
            leaf = found.leaf
            doubted.append(bool(found.doubts))
            corners = np.array(outlines[name].split(), float).reshape(-1, 2) / 100
            polygon = np.rint(corners * leaf.shape[::-1] - 0.5).astype(np.int32)
            scores.append(overlap(leaf, cv2.fillPoly(np.zeros(leaf.shape), [polygon], 1) > 0))
    if scores:
        poor = np.less(scores, 0.5)
        print(
            f"Leaf IoU on {len(scores)} outlined photos: median {np.median(scores):.2f}, "
            f"mean {np.mean(scores):.2f}, {poor.sum()} under 0.5. "
            f"{sum(doubted)} are doubtful, and {(poor & doubted).sum()} of those are under 0.5."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="*", type=Path)
    parser.add_argument("--synthetic", type=int, default=300, help="leaves on each backdrop")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    table = {name: synthetic(name, arguments.synthetic) for name in (*BACKDROPS, "black")}
    print(pd.DataFrame(table).T.round(2).to_string())
    for dataset in map(load_dataset, arguments.data):
        real(dataset)
        outlined(dataset)


if __name__ == "__main__":
    main()

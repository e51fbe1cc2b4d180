"""The default's outlines against published ones, beside those of `LesionSegmenter(method=2)`.

python benchmarks/outlines.py data
python benchmarks/outlines.py data --weights without-apple.onnx --crops apple raspberry

The shipped weights learnt from every crop of `outlines.csv`. For figures on crops that a network
never saw, train one with `training/train_outline.py --leave-out`.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from measuring import print_row

from fadm.datasets.images import as_rgb
from fadm.engine.photo import pixels
from fadm.segmentation import network
from fadm.segmentation.leaf import DETAIL, find_leaves, leaves_by_rules
from fadm.segmentation.pieces import overlap

METHODS = {"default": find_leaves, "rules alone": leaves_by_rules}
FALSE_LESION = 0.02
"""Of the true leaf's area, outside it."""


def read(path):
    return as_rgb(pixels(path, DETAIL))


def shadows(data, crops):
    rows, scores = pd.read_csv(data / "outlines.csv"), []
    for row in rows[rows["crop"].isin(crops or rows["crop"])].itertuples():
        rgb, true = read(data / row.path), read(data / row.outline)[..., 0] > 0
        for name, find in METHODS.items():
            found = find(rgb)
            is_false = (found.lesion & ~true).sum() > FALSE_LESION * true.sum()
            doubted = bool(found.doubts)
            scores.append((name, row.crop, is_false > doubted, doubted, overlap(found.leaf, true)))
    print_row("Method", "Crop", "Photos", "Undoubted, with false lesion", "Doubted", "Leaf IoU")
    table = pd.DataFrame(scores, columns=["method", "crop", "false", "doubted", "iou"])
    for names, part in pd.concat([table, table.assign(crop="all")]).groupby(["method", "crop"]):
        shares = (f"{part[column].mean():.1%}" for column in ("false", "doubted"))
        print_row(*names, len(part), *shares, f"{part['iou'].mean():.3f}")


def close_ups(data):
    photos = [read(data / path) for path in pd.read_csv(data / "close-ups.csv")["path"]]
    for name, find in METHODS.items():
        found = [find(rgb) for rgb in photos]
        whole = sum(len(each.each) == 1 and each.leaf.mean() > 0.9 for each in found)
        print_row(name, f"{whole} of {len(photos)} close-ups are one leaf")


def times(data):
    """CPU time of the masks, without reading the photo."""
    print_row("Set", *(f"{name} (ms)" for name in METHODS), "Ratio")
    for manifest in "outlines.csv", "bd-six.csv", "masks/coffee.csv", "scans.csv":
        paths = pd.read_csv(data / manifest)["path"]
        photos = [read((data / manifest).parent / p) for p in paths[:: len(paths) // 30 + 1]]
        seconds = np.zeros((3, len(METHODS)))
        for (turn, method), _ in np.ndenumerate(seconds):
            began = time.process_time()
            for rgb in photos:
                list(METHODS.values())[method](rgb)
            seconds[turn, method] = time.process_time() - began
        ours, rules = 1000 * seconds.min(axis=0) / len(photos)
        print_row(manifest, f"{ours:.1f}", f"{rules:.1f}", f"{ours / rules:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights", type=Path, default=network.WEIGHTS)
    parser.add_argument("--crops", nargs="*", default=[])
    arguments = parser.parse_args()
    network.WEIGHTS = arguments.weights
    cv2.setNumThreads(1)
    shadows(arguments.data, arguments.crops)
    close_ups(arguments.data)
    times(arguments.data)

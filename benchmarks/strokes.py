"""What simulated strokes on a segmenter's largest mistakes achieve.

python benchmarks/strokes.py data/rated/olive.csv ...

A manifest has `path,severity`, and NAME/samples lies beside it. The set has no drawn masks, so the
segmenter that those samples teach stands in for the user's eye. Each of ten draws paints three
photos, and is scored on the published severities of the other photos. One more stroke, which
agrees with the result, is watched on the painted photos and on a fifth of all.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from measuring import print_row

import fadm
from fadm.segmentation.pieces import depths, grown, opened, pieces
from fadm.severity.agreement import concordance
from fadm.severity.lessons import TeachingPhoto
from fadm.severity.strokes import HEALTHY, LESION, STROKE_COLOURS

DRAWS, PHOTOS, MISTAKES = 10, 3, 3
LENGTH, WIDTH = 0.12, 0.011
"""Of a stroke, over the root of the leaf's area."""


def paint(layer, region, part, size, random, stray=0):
    """A straight stroke through the thick of a region, cut `stray` pixels beyond its edge."""
    depth = depths(region) + random.random(region.shape) * region
    middle, strokes = np.unravel_index(depth.argmax(), depth.shape)[::-1], []
    for angle in random.uniform(0, np.pi, 4):
        half = LENGTH * size / 2 * np.array([np.cos(angle), np.sin(angle)])
        ends = np.int32([middle - half, middle + half]).tolist()
        pen = cv2.line(np.zeros(region.shape, np.uint8), *ends, 1, max(round(WIDTH * size), 2))
        strokes.append(pen > 0)
    stroke = max(strokes, key=lambda pen: np.count_nonzero(pen & region))
    layer[stroke & grown(region, stray) & (layer[..., 3] == 0)] = (*STROKE_COLOURS[part], 255)


def on_mistakes(found, true, random, stray):
    layer, size = np.zeros((*found.shape, 4), np.uint8), np.count_nonzero(found.leaf) ** 0.5
    wrong = {HEALTHY: found.lesion & true.leaf & ~true.lesion, LESION: true.lesion & ~found.lesion}
    patches = [(patch, part) for part, mask in wrong.items() for patch in pieces(opened(mask, 1))]
    for patch, part in sorted(patches, key=lambda each: -each[0].area)[:MISTAKES]:
        region = np.zeros(found.shape, bool)
        region[patch.box] = patch.mask
        paint(layer, region, part, size, random, stray)
    return layer


def percentages(answers):
    return np.array([100 * fadm.diseased_share(each.leaf, each.lesion) for each in answers])


def taught_answers(photos, layers, wanted):
    lessons = [photos[at].painted(layer) for at, layer in layers.items() if layer.any()]
    segmenter = fadm.TaughtSegmenter().learn(lessons)
    return [segmenter.judge(photo).leaves for photo in wanted]


def obeyed(layers, answers):
    """Whether each painted pixel came out as painted."""
    return np.concatenate(
        [
            (answers[at].leaf & (answers[at].lesion == (layer[..., 0] > 0)))[layer[..., 3] > 0]
            for at, layer in layers.items()
        ]
    )


def with_agreeing_stroke(layers, answers, draw, random):
    """By turns red on a lesion and green beside one, on a painted photo and on a new one."""
    at = next(iter(layers)) if draw % 4 < 2 else int(random.integers(len(answers)))
    found = answers[at]
    layer = layers.get(at, np.zeros((*found.shape, 4), np.uint8)).copy()
    part = LESION if draw % 2 and found.lesion.any() else HEALTHY
    region = found.lesion if part == LESION else found.leaf & ~found.lesion
    if part == HEALTHY and found.lesion.any():
        region &= grown(found.lesion, 12)
    paint(layer, region, part, np.count_nonzero(found.leaf) ** 0.5, random)
    return layers | {at: layer}


def measure(manifest, stray):
    table, random = pd.read_csv(manifest), np.random.default_rng(0)
    photos = [TeachingPhoto.of(manifest.parent / name) for name in table["path"]]
    eye, true = fadm.teach(samples=manifest.with_suffix("") / "samples"), table["severity"].values
    scores, painted, moves = [], [], []
    for draw in range(DRAWS):
        chosen = random.choice(len(photos), PHOTOS, replace=False).tolist()
        layers = {
            at: on_mistakes(photos[at].default, eye.judge(photos[at]).leaves, random, stray)
            for at in chosen
        }
        got = percentages(answers := taught_answers(photos, layers, photos))
        scores.append(concordance(np.delete(true, chosen), np.delete(got, chosen)))
        painted.append(obeyed(layers, answers))
        more = with_agreeing_stroke(layers, answers, draw, random)
        watched = [*more, *range(draw % 5, len(photos), 5)]
        again = taught_answers(photos, more, [photos[at] for at in watched])
        moves.append(np.abs(percentages(again) - got[watched]).max())
    print_row(
        manifest.stem,
        stray,
        f"{concordance(true, percentages([photo.default for photo in photos])):.3f}",
        " ".join(f"{score:.3f}" for score in sorted(scores)),
        f"{np.concatenate(painted).mean():.1%}",
        " ".join(f"{move:.2f}" for move in moves),
    )


if __name__ == "__main__":
    titles = (
        "Default",
        "Concordance of each draw",
        "As painted",
        "An agreeing stroke moves (points)",
    )
    print_row("Set", "Strays by (px)", *titles)
    for manifest in map(Path, sys.argv[1:]):
        for stray in 0, 3:
            measure(manifest, stray)

"""Draw the synthetic scenes on which segmenters are pinned. A file that exists is never rewritten.

They vary widely, so that a change to a segmenter's thresholds moves some pixels of some scene.
"""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from fadm.datasets.synthetic import CLASSES, draw_leaf

FOLDER = Path(__file__).with_name("scenes")
SHAPE = 200, 280
PAPERS = [(235, 235, 230), (135, 130, 140), (45, 80, 170), (20, 20, 22), (175, 130, 85)]
GREENS = [(62, 128, 48), (110, 140, 50), (70, 105, 80), (35, 60, 35), (150, 165, 70)]
MARKS = [(125, 72, 35), (205, 185, 70), (40, 35, 30), (205, 200, 180), (105, 120, 45)]


def noise(rng, cells):
    return cv2.resize(rng.normal(size=(cells, cells)), SHAPE[::-1], interpolation=cv2.INTER_CUBIC)


def oval(middle, half, angle):
    box = tuple(map(float, middle)), (2.0 * half[0], 2.0 * half[1]), float(angle)
    return cv2.ellipse(np.zeros(SHAPE, np.float32), box, 1, -1)


def painted(image, cover, colour, blur=0.6):
    cover = cv2.GaussianBlur(cover, (0, 0), blur)[..., None]
    return image * (1 - cover) + cover * colour


def broad_leaves(seed):
    """Spotted leaves with shadows, which may touch, cross, leave the frame or fill it."""
    rng = np.random.default_rng(seed)
    image = np.full((*SHAPE, 3), PAPERS[seed % 5], float) * (1 + 0.02 * noise(rng, 5))[..., None]
    if seed % 4 == 1:
        corners = rng.integers(20, 200, (2, 2)).tolist()
        cv2.line(image, *corners, rng.uniform(30, 230, 3).tolist(), int(rng.integers(8, 30)))
    count = (1, 2, 1, 4, 1, 3)[seed % 6]
    for _ in range(count):
        half = rng.uniform((70, 12), (130, 75)) / count**0.5 * (3 if seed % 7 == 6 else 1)
        middle = rng.normal((140, 100), (14 * count, 10 * count))
        leaf = oval(middle, half, rng.uniform(0, 180))
        shadow = np.roll(leaf, rng.integers(-12, 13, 2), (0, 1))
        shade = image * rng.uniform(0.35, 0.9) * rng.uniform((1, 0.9, 0.75), 1)
        image = painted(image, shadow, shade, rng.uniform(0.8, 5))
        tissue = rng.choice(GREENS) * (1 + 0.05 * noise(rng, 9) + 0.03 * noise(rng, 90))[..., None]
        for _ in range(rng.integers(0, 14)):
            spot = oval(rng.normal(middle, 30), rng.uniform(2, 16, 2), rng.uniform(0, 180))
            tissue = painted(tissue, spot, rng.choice(MARKS), rng.uniform(0.5, 3))
        image = painted(image, leaf, tissue, rng.uniform(0.5, 1.6))
    return image.clip(0, 255).astype(np.uint8)


def objects(seed):
    """Shapes between a leaf and a made thing, which may touch, in many colours and sizes."""
    rng = np.random.default_rng(seed)
    image = np.full((*SHAPE, 3), PAPERS[seed % 3], float)
    for middle in np.mgrid[45:280:95, 35:200:65].reshape(2, -1).T:
        half = np.exp(rng.uniform(1, 3.4)) * np.array([rng.choice([1, 1.1, 1.6, 3.5]), 1])
        y, x = np.abs(np.mgrid[: SHAPE[0], : SHAPE[1]] - middle[::-1, None, None])
        power = rng.choice([2, 2, 3, 8])
        shape = np.float32((x / half[0]) ** power + (y / half[1]) ** power < 1)
        colour = rng.choice([*GREENS, *GREENS, *MARKS, (70, 70, 72)])
        mottling = rng.uniform(0, 0.04) * np.dstack([noise(rng, 40) for _ in range(3)])
        image = painted(image, shape, colour * (1 + mottling))
    return image.clip(0, 255).astype(np.uint8)


def touching(seed):
    """Four pairs of leaves that touch, more or less deeply."""
    rng = np.random.default_rng(seed)
    image = np.full((*SHAPE, 3), PAPERS[0], float)
    for x, y in np.mgrid[70:280:140, 50:200:100].reshape(2, -1).T:
        for side in (-1, 1):
            half = rng.uniform((25, 8), (62, 23))
            middle = x + rng.normal(0, 6), y + side * half[1] * rng.uniform(0.7, 1)
            image = painted(image, oval(middle, half, rng.normal(0, 8)), np.array(GREENS[0]))
    return image.astype(np.uint8)


def blade(seed):
    backdrop = ("field", "white", "field", "grey", "field", "black", "field")[seed % 7]
    tint = np.random.default_rng(seed).uniform(0.85, 1.15, 3)
    return draw_leaf(CLASSES[seed % 6], 100 + seed, backdrop, natural=True, tint=tint).image


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    kinds = {broad_leaves: [*range(30), 49, 93, 97], blade: range(14)}
    for draw, seeds in (kinds | {objects: range(6), touching: range(4)}).items():
        for seed in seeds:
            if not (path := FOLDER / f"{draw.__name__}-{seed:02}.jpg").exists():
                Image.fromarray(draw(seed)).save(path, quality=80, optimize=True)

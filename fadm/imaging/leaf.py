"""Masks of the leaf and of its lesions, on any backdrop."""

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.imaging.blade import SIDE, find_blade

MAX_AREA = 512**2
DEBUG = {}


def leaf_masks(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leaf, and the lesions on it, as boolean arrays of the image's height and width."""
    lab = _lab(rgb)
    leaf = _find_leaf(lab)
    return leaf, _find_lesions(lab, leaf)


def _lab(rgb: np.ndarray) -> np.ndarray:
    lab = cv2.GaussianBlur(cv2.cvtColor(as_rgb(rgb), cv2.COLOR_RGB2LAB).astype(np.float32), (3, 3), 0.7)
    return cv2.transform(lab, np.array([[100 / 255, 0, 0, 0], [0, 1, 0, -128], [0, 0, 1, -128]]))


def _roughness(lightness: np.ndarray) -> np.ndarray:
    """Relative contrast in the smoothest direction, which veins and lone edges do not raise."""
    return np.sqrt(np.maximum(cv2.cornerMinEigenVal(np.log(lightness + 16), 5), 0))


def _rim(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[2], image[2:-2, -3], image[-3], image[2:-2, 2]])


def _is_green(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a < -6) & (b > 0.5 * a)


def _find_leaf(lab: np.ndarray) -> np.ndarray:
    small = cv2.resize(lab, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    roughness = _roughness(small[..., 0])
    _, rim_a, rim_b = _rim(small).T
    bare = ~_is_green(rim_a, rim_b) & (rim_b < 22)
    lightness, a, b = cv2.split(lab)
    sheet = (np.median(rim_a[bare]), np.median(rim_b[bare])) if bare.mean() > 0.03 else (0, 0)
    tissue = _differs(a, b, *sheet)
    on_sheet = ~_differs(rim_a, rim_b, *sheet) & (_rim(roughness) < 0.008)
    DEBUG["t"] = f"S{on_sheet.mean():.2f}"
    if on_sheet.mean() > 0.5:
        return _solid(tissue)
    outline, clarity = find_blade(small, roughness)
    outside = ~_fill(outline, (SIDE, SIDE))
    clutter = np.median(roughness[outside])
    DEBUG["t"] += f" c{clarity:.0f} r{clutter*1000:.0f}"
    return _fill(outline, a.shape)


def _differs(a: np.ndarray, b: np.ndarray, sheet_a: float, sheet_b: float) -> np.ndarray:
    """Whether a colour is a plant's, and neither the sheet's nor that of a shadow on it."""
    shade = np.clip((a * sheet_a + b * sheet_b) / (sheet_a**2 + sheet_b**2 + 1e-3), 0, 1)
    distance = (a - shade * sheet_a) ** 2 + (b - shade * sheet_b) ** 2
    return (distance > 8**2) & ((b > 3) | _is_green(a, b))


def _fill(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    corners = np.rint((outline * shape[::-1] - 0.5) * 16).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [corners], 1, shift=4).view(bool)


def _solid(tissue: np.ndarray) -> np.ndarray:
    """The larger pieces, with their holes filled."""
    opened = cv2.morphologyEx(tissue.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    pieces, _ = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(piece) for piece in pieces]
    least = 0.1 * max(areas, default=0)
    large = [piece for piece, area in zip(pieces, areas, strict=True) if area >= least]
    return cv2.drawContours(np.zeros_like(opened), large, -1, 1, cv2.FILLED).view(bool)


def _find_lesions(lab: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    if not leaf.any():
        return leaf.copy()
    lightness, a, b = cv2.split(lab)
    hues = np.degrees(np.arctan2(b[leaf][::5], a[leaf][::5]))
    limit = np.radians(np.clip(np.quantile(hues, 0.7) - 14, 82, 104))
    browning = a * np.float32(np.sin(limit)) - b * np.float32(np.cos(limit))
    core = cv2.erode(leaf.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    count, pieces = cv2.connectedComponents((leaf & (browning > 0)).view(np.uint8))
    sure = np.bincount(pieces[core & (browning > 3)], minlength=count) >= 3
    return sure[pieces]

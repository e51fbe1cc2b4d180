"""The lesions and holes of one leaf, judged against that leaf's own green."""

import cv2
import numpy as np

from fadm.imaging.quantiles import median, quantile
from fadm.persistence.frozen.sheet import SQUARE
from fadm.segmentation.pieces import fill_holes, pieces

_REACH, _RIM, _DEEP, _VEIN = 0.15, 0.008, 0.03, 0.03
"""Lengths, as shares of the root of the leaf's area: of the green that a point is judged against,
of the edge that mixes with the backdrop, of the depth where a lesion must show, and half a vein."""
_SURE, _SURE_SHARE = 2, 0.09
"""A patch is a lesion if this share of it is this sick."""


def as_lab(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb * np.float32(1 / 255), cv2.COLOR_RGB2Lab)


def wide_mean(values: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """A weighted Gaussian mean around each pixel, worked out at a small size."""
    height, width = weights.shape
    small = [int(np.clip(2 * side / sigma, 2, side)) or 1 for side in (width, height)]
    top, bottom = (
        cv2.GaussianBlur(cv2.resize(image, small, interpolation=cv2.INTER_AREA), (0, 0), 2)
        for image in (values * weights, weights)
    )
    return cv2.resize(top / (bottom + 1e-4), (width, height))


def healthy_colour(lab: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    """The L*, a* and b* of the leaf's greener half."""
    sample = lab.reshape(-1, 3).take(
        np.flatnonzero(leaf)[:: max(1, np.count_nonzero(leaf) // 4000)], 0
    )
    vivid = np.hypot(sample[:, 1], sample[:, 2])
    sample = sample[vivid >= min(0.6 * quantile(vivid, 0.75), 15)]  # Grey has no hue.
    hue = np.arctan2(sample[:, 2], sample[:, 1]) + 1.5
    hue[hue < 0] += 2 * np.pi
    low, high = np.sort(hue)[[round(share * (len(hue) - 1)) for share in (0.45, 0.9)]]
    return median(sample[(hue >= low) & (hue <= high)])


def sickness(lab: np.ndarray, leaf: np.ndarray, healthy: np.ndarray) -> np.ndarray:
    """Above 1 where the tissue has turned from the green around it towards yellow or brown."""
    lightness, a, b = cv2.split(lab)
    exposure = 66 / (np.maximum(lightness, 20) + 16)
    a, b = a * exposure, b * exposure
    usual_a, usual_b = (healthy[1:] * 66 / (max(healthy[0], 20) + 16)).tolist()
    # A leaf that is yellow or brown all over is still judged against a green.
    hue = float(np.clip(np.arctan2(usual_b, usual_a - 1e-6) % (2 * np.pi), 1.7, 3.3))
    # Shade and glare move a colour towards grey, which is not across its hue.
    shift = a * float(np.sin(hue)) - b * float(np.cos(hue))
    lost = (a - min(usual_a, -5)) / (6 - min(usual_a, -5))
    weights = leaf * np.exp(-3 * np.clip(lost, 0, 9) - np.clip(shift, 0, 30) / 10)
    reach = _REACH * float(np.count_nonzero(leaf)) ** 0.5
    shift -= 0.85 * wide_mean(shift, weights, reach)
    turned = shift / 4.5 + (np.clip(a, -15, 10) + 8.5) / 9
    # Folds and shade look browner than they are.
    turned -= 1.4 * np.maximum(1 - lightness / max(healthy[0], 1), 0)
    # Straw is dead even where the whole leaf is straw. Vivid yellow need not be.
    dead = np.minimum(np.minimum(a + 4, a + 11 - b / 4), b - 4) / 2
    return np.maximum(
        turned * np.clip(cv2.magnitude(a, b) / 6 + (lightness < healthy[0]), 0, 1), dead
    )


def find_lesions(rgb: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    return Tissue(rgb, leaf).lesions() if leaf.any() else leaf


class Tissue:
    """Maps of one leaf, which a taught segmenter reads too."""

    def __init__(self, rgb: np.ndarray, leaf: np.ndarray) -> None:
        self.leaf, self.size = leaf, float(np.count_nonzero(leaf)) ** 0.5
        self.lab = cv2.GaussianBlur(
            as_lab(rgb), (0, 0), float(np.clip(0.002 * self.size, 0.6, 1.2))
        )
        self.healthy = healthy_colour(self.lab, leaf)
        self.sick = sickness(self.lab, leaf, self.healthy)
        # Where green burns out, the hue turns yellow.
        np.minimum(self.sick, 1.5, out=self.sick, where=rgb[..., 1] > 245)
        self.depth = np.minimum(
            cv2.distanceTransform(leaf.view(np.uint8), cv2.DIST_L2, 3), self.size
        )

    def lesions(self) -> np.ndarray:
        """Patches that have turned yellow, brown, black or white, and clearly so in some part."""
        leaf, size, lab, healthy, sick, depth = (
            self.leaf,
            self.size,
            self.lab,
            self.healthy,
            self.sick,
            self.depth,
        )
        lightness, a, b = cv2.split(lab)
        black = (lightness < 0.45 * healthy[0]) & (a > -4)
        # At the leaf's edge colours mix with the backdrop's, so only a lesion from within counts.
        margin = _square(np.clip(_RIM * size, 1.5, 4))
        core = cv2.erode(leaf.view(np.uint8), margin).view(bool)
        # Nor does a stalk count, or the line of shade where the leaf meets the backdrop.
        deep = depth > min(_DEEP * size, 0.4 * depth.max())
        # Blur spreads a strong lesion's colour, so its edge is put some way up the slope.
        turned = sick > np.maximum(1, 0.24 * cv2.dilate(sick * core, _square(2)))
        greyness = 1 - cv2.magnitude(a, b) / max(float(np.hypot(*healthy[1:])), 5)
        # Glare is as pale, so bleached tissue counts only where it joins a clear lesion.
        bleached = (lightness > healthy[0]) & (a > max(0.4 * healthy[1], -7))
        dark = cv2.dilate(black.view(np.uint8), SQUARE).view(bool) & (lightness < 0.62 * healthy[0])
        suspect = leaf & (turned | dark | bleached)
        suspect &= ~_veins(suspect, (a < -2) | (greyness > 0.5), lightness > healthy[0], size)
        count, patches = cv2.connectedComponents((suspect & core).view(np.uint8))
        _, whole = cv2.connectedComponents(suspect.view(np.uint8))
        at_rim = np.bincount(whole[suspect & (depth < 2.5)], minlength=whole.max() + 1) > 0
        sure = suspect & ((sick > _SURE) | black)
        sure[sure] = ~(black[sure] & (a[sure] < 3) & at_rim[whole[sure]])
        clear = np.bincount(patches[sure][deep[sure] | ~at_rim[whole[sure]]], minlength=count)
        is_lesion = clear >= np.maximum(
            max(3, 5e-6 * size**2), _SURE_SHARE * np.bincount(patches.ravel())
        )
        is_lesion[0] = False
        lesion = cv2.dilate(is_lesion.take(patches).view(np.uint8), margin).view(bool) & suspect
        pale = leaf & ~lesion & ((greyness > 0.55) | (sick > 0.7)) & (lightness > healthy[0] + 16)
        lesion |= _pale_spots(lightness, pale, healthy[0], leaf, core)
        return lesion | (fill_holes(lesion) & leaf & (a > 0.5 * healthy[1]))


def _square(radius: float) -> np.ndarray:
    return np.ones((2 * round(radius) + 1,) * 2, np.uint8)


def _veins(suspect: np.ndarray, unbrowned: np.ndarray, pale: np.ndarray, size: float) -> np.ndarray:
    """Long, thin and pale lines, such as the midrib."""
    brush = _square(max(_VEIN * size, 2))
    thick = cv2.morphologyEx(suspect.view(np.uint8), cv2.MORPH_OPEN, brush).view(bool)
    veins = np.zeros_like(suspect)
    for line in pieces(suspect & ~thick & unbrowned, 2 * len(brush)):
        length = max(line.mask.shape)
        if (
            length > 2 * len(brush)
            and length**2 > 8 * line.area
            and pale[line.box][line.mask].mean() > 0.5
        ):
            veins[line.box] |= line.mask
    return veins


def _pale_spots(
    lightness: np.ndarray, pale: np.ndarray, usual: float, leaf: np.ndarray, core: np.ndarray
) -> np.ndarray:
    """Mildew and pale spots have an edge. Glare fades, runs in streaks, or burns out."""
    spots = np.zeros_like(leaf)
    for spot in pieces(pale, max(12, 5e-5 * np.count_nonzero(leaf))):
        box = tuple(slice(max(s.start - 6, 0), s.stop + 6) for s in spot.box)
        levels, own = lightness[box], np.zeros_like(leaf[box])
        own[
            tuple(
                slice(s.start - o.start, s.stop - o.start)
                for s, o in zip(spot.box, box, strict=True)
            )
        ] = spot.mask
        peak = float(quantile(levels[own], 0.8))
        own = (
            cv2.dilate(own.view(np.uint8), _square(2)).view(bool)
            & leaf[box]
            & (levels > (peak + usual) / 2)
        )
        ring = cv2.dilate(own.view(np.uint8), SQUARE, iterations=5).view(bool) & ~own & leaf[box]
        if peak > 93 or not ring.any() or core[box][own].mean() < 0.5:
            continue
        inner = cv2.erode(own.view(np.uint8), SQUARE)
        radius = 2 * own.sum() / (own.sum() - int(inner.sum()) + 1)
        fall = (peak - float(median(levels[ring]))) / (peak - usual)
        if (
            1.2 > fall > min(0.85, 0.55 + 3.3 / radius)
            and max(spot.mask.shape) ** 2 < 8 * spot.area
        ):
            spots[box] |= own
    return spots


def find_holes(rgb: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    """Where the backdrop shows through: parts that have the colour of what surrounds the leaf."""
    outside = ~cv2.dilate(leaf.view(np.uint8), SQUARE, iterations=3).view(bool)
    holes = np.zeros_like(leaf)
    if np.count_nonzero(outside) < 50:
        return holes
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB)
    around = lab.reshape(-1, 3)[
        np.flatnonzero(outside)[:: max(1, np.count_nonzero(outside) // 2000)]
    ]
    usual = median(around)
    spread = median(np.abs(around - usual))
    reach = np.minimum(3 * spread, (30, 4, 4)) + np.array([16, 5, 5])
    alike = cv2.inRange(lab, usual - reach, usual + reach).astype(bool) & leaf
    for part in pieces(alike, max(12, 1e-4 * np.count_nonzero(leaf))):
        gap = np.abs(median(lab[part.box][part.mask]) - usual)
        if (gap <= np.minimum(1.5 * spread, (20, 2, 2)) + np.array([6, 2, 2])).all():
            holes[part.box] |= fill_holes(part.mask)
    if not holes.any():
        return holes
    near = cv2.dilate(holes.view(np.uint8), SQUARE, iterations=2).view(bool)
    ring = cv2.dilate(near.view(np.uint8), SQUARE).view(bool) & ~near & leaf
    tissue = median(lab[ring]) if ring.any() else usual
    halfway = np.linalg.norm(lab[near] - usual, axis=1) < np.linalg.norm(lab[near] - tissue, axis=1)
    holes[near] |= halfway
    return holes & leaf

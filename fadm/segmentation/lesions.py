"""The lesions of one leaf, judged against that leaf's own green."""

import math

import cv2
import numpy as np

from fadm.imaging.lab import to_lab, to_lab_units
from fadm.imaging.quantiles import median, quantile
from fadm.segmentation.pieces import Piece, fill_holes, grown, opened, pieces, sample, shrunk
from fadm.segmentation.sickness import (
    IS_BLACK,
    IS_BLEACHED,
    IS_DARK,
    IS_NOT_GREEN,
    IS_PALE,
    IS_UNBROWNED,
    healthy_colour,
    judge_pixels,
    weigh_green,
)
from fadm.support.kernels import fast_kernel, larger

REACH, RIM, DEEP, VEIN = 0.15, 0.008, 0.03, 0.03
"""Lengths, as fractions of the root of the leaf's area: of the green that a point is judged
against, of the rim that mixes with the background, of the depth that a lesion at the rim must
reach, and of half a vein."""
GREEN_HUES = 1.9, 3.3
"""In radians. A leaf that is yellow or brown all over is still judged against a green."""
GLARE = 93
"""A pale spot with more L* than this is a reflection."""
STREAK = 8
"""A streak is this many times as long as it is wide."""
SURE, SURE_SHARE, SURE_OF_LEAF = 2, 0.09, 5e-6
"""A patch is a lesion if it is this sick in this fraction of itself, and in this of the leaf."""
LEAST_PALE_SPOT = 5e-5
"""Of the leaf."""
BLUR_LEVEL = 0.25
"""Blur spreads a spot's colour, so it ends at this fraction of the peak within two pixels. At 0.2,
drawn spots of 12 pixels read up to 11% too large."""
BROAD, HALO_LEVEL, HALO_REACH = 0.02, 0.26, 0.12
"""A lesion of this half-width fades into a wide halo, and ends at this fraction of its level within
this length. A smaller spot keeps its halo. Both lengths are fractions of the leaf's `size`."""


def as_lab(coded: np.ndarray) -> np.ndarray:
    """L*, a* and b*, from OpenCV's bytes."""
    lab = coded.astype(np.float32, order="C")
    to_lab_units(lab.ravel())
    return lab


def rim_width(leaf: np.ndarray) -> float:
    """The pixels at a leaf's edge whose colour is partly the background's."""
    return _clipped(RIM * int(np.count_nonzero(leaf)) ** 0.5, 1.5, 4)


class Tissue:
    """Maps of one leaf, which a taught segmenter reads too.

    Attributes
    ----------
    coded : CIELAB, in OpenCV's bytes
    healthy : the L*, a* and b* of the leaf's green
    sick : above 1 where the tissue has turned from the green around it towards yellow or brown
    depth : the pixels from there to the leaf's edge
    size : the root of the leaf's area
    """

    vivid_a = -25.0
    """Down to this a*, the greener a pixel is, the further its hue must turn to count."""

    def __init__(self, rgb: np.ndarray, leaf: np.ndarray) -> None:
        self.leaf, self.size = leaf, float(np.count_nonzero(leaf)) ** 0.5
        smooth = cv2.GaussianBlur(rgb, (5, 5), _clipped(0.002 * self.size, 0.6, 0.9))
        self.coded = to_lab(smooth)
        self.healthy = healthy_colour(as_lab(sample(self.coded, leaf)))
        self.depth = cv2.distanceTransform(leaf.view(np.uint8), cv2.DIST_L2, 3)
        np.minimum(self.depth, self.size, out=self.depth)
        self.sick, self._signs = np.zeros(leaf.shape, np.float32), np.zeros(leaf.shape, np.uint8)
        lightness, a, b = self.healthy.tolist()
        hue = _clipped(math.atan2(b, a - 1e-6) % math.tau, *GREEN_HUES)
        green = lightness, a, b, math.sin(hue), math.cos(hue)
        images = self.coded, smooth, self._green_nearby(green)
        coded, smooth, nearby = (image.reshape(len(leaf), -1) for image in images)
        judge_pixels(coded, smooth, leaf, green, self.vivid_a, nearby, self.sick, self._signs)

    def _green_nearby(self, green: tuple[float, ...]) -> np.ndarray:
        """The mean turn and L* of the green tissue around each pixel."""
        height, width = self.leaf.shape
        step = max(int(REACH * self.size / 12), 1)
        weighted = np.zeros((-(-height // step), -(-width // step), 3), np.float32)
        weigh_green(self.coded, self.leaf, green, step, weighted)
        cells = [int(_clipped(2 * side / (REACH * self.size), 1, side)) for side in (width, height)]
        sums = cv2.GaussianBlur(
            cv2.resize(weighted, cells, interpolation=cv2.INTER_AREA), (0, 0), 2
        )
        # Far from any green, the L* is that of the whole leaf, so that a black tip stays black.
        means = sums[..., :2] / (sums[..., 2:] + np.array([1e-4, 1e-2], np.float32))
        means[..., 1] += green[0]
        return cv2.resize(means, (width, height))

    def _shows(self, sign: int) -> np.ndarray:
        return (self._signs & sign) > 0

    def lesions(self) -> np.ndarray:
        """Patches that have turned yellow, brown, black or white, and clearly so in some part."""
        rim = rim_width(self.leaf)
        core = shrunk(self.leaf, rim)
        suspect = self._suspect(core)
        lesion = grown(self._confirmed(suspect, core), rim) & suspect
        lesion |= self._pale_spots(self._shows(IS_PALE) & ~lesion, core)
        return lesion | (fill_holes(lesion) & self._shows(IS_NOT_GREEN))

    def _suspect(self, core: np.ndarray) -> np.ndarray:
        peak = np.empty([-(-side // 4) for side in core.shape], np.float32)
        _find_peaks(self.sick, core, np.empty(core.shape[1] + 8, np.float32), peak)
        near_black, suspect = grown(self._shows(IS_BLACK), 1), np.empty(core.shape, bool)
        maps = self.sick, self._edge_levels(peak), self._signs, near_black, suspect
        _mark_suspect(*(image.ravel() for image in maps))
        return suspect & ~self._veins(suspect)

    def _edge_levels(self, peak: np.ndarray) -> np.ndarray:
        """How sick each pixel must be to count, from the peaks at every fourth pixel."""
        broad = cv2.erode(peak, np.ones((self._side(BROAD),) * 2, np.uint8))
        levels = np.maximum(HALO_LEVEL * self._spread(broad, HALO_REACH), BLUR_LEVEL * peak)
        return cv2.resize(levels, self.leaf.shape[::-1])

    def _spread(self, peak: np.ndarray, reach: float) -> np.ndarray:
        square = (self._side(reach),) * 2
        return cv2.blur(cv2.dilate(peak, np.ones(square, np.uint8)), square)

    def _side(self, reach: float) -> int:
        return 2 * round(reach * self.size / 4) + 1

    def _veins(self, suspect: np.ndarray) -> np.ndarray:
        """Long, thin lines that are not brown, such as the midrib or the shade in a fold."""
        radius = max(VEIN * self.size, 2)
        width, veins = 2 * round(radius) + 1, np.zeros_like(suspect)
        for line in pieces(
            suspect & ~opened(suspect, radius) & self._shows(IS_UNBROWNED), 2 * width
        ):
            if max(line.mask.shape) > 2 * width and _is_streak(line):
                veins[line.box] |= line.mask
        return veins

    def _confirmed(self, suspect: np.ndarray, core: np.ndarray) -> np.ndarray:
        """The patches within the rim that have enough sure pixels."""
        count, patches = cv2.connectedComponents((suspect & core).view(np.uint8))
        tally = np.zeros((count, 4), np.int64)
        deep = min(DEEP * self.size, 0.3 * float(self.depth.max()))
        _tally(patches, grown(suspect & ~core, 1), self.sick, self._signs, self.depth, deep, tally)
        area, sure, sure_and_deep, at_rim = tally.T
        # A stalk does not count, nor the line of shade where the leaf meets the background.
        evidence = np.where(at_rim, sure_and_deep, sure)
        is_lesion = evidence >= np.maximum(max(3, SURE_OF_LEAF * self.size**2), SURE_SHARE * area)
        is_lesion[0] = False
        return is_lesion.take(patches)

    def _pale_spots(self, pale: np.ndarray, core: np.ndarray) -> np.ndarray:
        """Mildew and pale spots have an edge. Glare fades, runs in streaks, or burns out."""
        spots, usual = np.zeros_like(pale), self.healthy[0]
        for spot in pieces(pale, max(12, LEAST_PALE_SPOT * self.size**2)):
            if _is_streak(spot):
                continue
            wider = spot.with_margin(6, pale.shape)
            leaf, levels = self.leaf[wider.box], self.coded[wider.box][..., 0] * (100 / 255)
            peak = float(quantile(levels[wider.mask], 0.8))
            own = grown(wider.mask, 2) & leaf & (levels > (peak + usual) / 2)
            ring = grown(own, 5) & ~own & leaf
            if peak > GLARE or not ring.any() or core[wider.box][own].mean() < 0.5:
                continue
            radius = 2 * own.sum() / (own.sum() - shrunk(own, 1).sum() + 1)
            fall = (peak - float(median(levels[ring]))) / (peak - usual)
            # Around a spot the L* is soon that of the green again, the sooner the smaller it is.
            if 1.2 > fall > min(0.85, 0.55 + 3.3 / radius):
                spots[wider.box] |= own
        return spots


def _clipped(value: float, low: float, high: float) -> float:
    return float(min(max(value, low), high))


def _is_streak(piece: Piece) -> bool:
    return max(piece.mask.shape) ** 2 > STREAK * piece.area


@fast_kernel
def _find_peaks(sick: np.ndarray, core: np.ndarray, line: np.ndarray, peaks: np.ndarray) -> None:
    """At every fourth pixel each way, the most within two pixels. Outside the core counts as 0."""
    height, width = sick.shape
    for row in range(peaks.shape[0]):
        for x in range(len(line)):
            line[x] = -1e9
        for y in range(max(4 * row - 2, 0), min(4 * row + 3, height)):
            for x in range(width):
                line[x + 2] = larger(line[x + 2], sick[y, x] * np.float32(core[y, x]))
        for column in range(peaks.shape[1]):
            peak = line[4 * column]
            for x in range(1, 5):
                peak = larger(peak, line[4 * column + x])
            peaks[row, column] = peak


@fast_kernel
def _mark_suspect(
    sick: np.ndarray,
    levels: np.ndarray,
    signs: np.ndarray,
    near_black: np.ndarray,
    suspect: np.ndarray,
) -> None:
    for i in range(len(sick)):
        turned = sick[i] > larger(levels[i], np.float32(1))
        # Glare is as pale, so bleached tissue counts only where it joins a clear lesion.
        suspect[i] = (
            turned | (near_black[i] & (signs[i] & IS_DARK > 0)) | (signs[i] & IS_BLEACHED > 0)
        )


@fast_kernel
def _tally(
    patches: np.ndarray,
    by_rim: np.ndarray,
    sick: np.ndarray,
    signs: np.ndarray,
    depth: np.ndarray,
    deep: float,
    tally: np.ndarray,
) -> None:
    """For each patch: its pixels, the sure ones, the sure and deep ones, and those at the rim."""
    for y in range(patches.shape[0]):
        x = 0
        while x < patches.shape[1]:  # Run by run, so that the sums stay in registers.
            patch, start = patches[y, x], x
            while x < patches.shape[1] and patches[y, np.uint64(x)] == patch:
                x += 1
            sure = sure_and_deep = at_rim = 0
            for at in range(np.uint64(start), np.uint64(x if patch else start)):
                is_sure = (sick[y, at] > SURE) | (signs[y, at] & IS_BLACK > 0)
                is_deep = depth[y, at] > (2 * deep if signs[y, at] & IS_DARK else deep)
                sure, sure_and_deep = sure + is_sure, sure_and_deep + (is_sure & is_deep)
                at_rim += by_rim[y, at]
            for k, count in enumerate((x - start, sure, sure_and_deep, at_rim)):
                tally[patch, k] += count

"""The lesions of one leaf, judged against that leaf's own green."""

import math

import cv2
import numpy as np

from fadm.imaging.lab import to_lab
from fadm.imaging.quantiles import median, quantile
from fadm.segmentation.first_masks import to_lab_units
from fadm.segmentation.pieces import Piece, fill_holes, grown, opened, pieces, sample, shrunk
from fadm.support.kernels import fast_kernel, helper, larger

REACH, RIM, DEEP, VEIN = 0.15, 0.008, 0.03, 0.03
"""Lengths, as fractions of the root of the leaf's area: of the green that a point is judged
against, of the rim that mixes with the background, of the depth that a lesion at the rim must
reach, and of half a vein."""
GREENEST = 0.7, 0.95
"""The quantiles of hue between which tissue is taken as healthy, as most of a leaf may be sick."""
GREEN_HUES = 1.9, 3.3
"""In radians. A leaf that is yellow or brown all over is still judged against a green."""
LOCAL = 0.85
"""How much of the turn of the green nearby is put down to light, and not to disease."""
TURN, REDNESS = 4.5, 9
"""The CIELAB units of a turn in hue, and of a loss of green, that each make tissue suspect."""
GREEN_A = -10
"""Tissue with more a* than this has lost green."""
DIM = 45
"""Colour is raised for a lack of light down to this L*. Darker tissue has too much noise."""
SHADE = 2
"""Folds and shade look browner than they are. This is what full darkness takes off."""
BLACK, DARK, BLACK_STEP = 0.45, 0.62, 20
"""Black tissue and its fringe have these fractions of the green's L*, and this much less of it."""
PALE_STEP = 16
"""Mildew and pale spots have this much more L* than the green."""
BURNT_OUT = 245
"""Above this level of green the camera clips, and the hue turns yellow."""
GLARE = 93
"""A pale spot with more L* than this is a reflection."""
GREYED, YELLOWED = 0.45, 0.7
"""A pale spot has this fraction of the green's chroma, or else is this sick."""
DEAD_A, BROWN_A, BLEACHED_A = -4, -2, -7
"""Straw and black tissue, brown tissue, and bleached tissue each have more a* than this."""
STREAK = 8
"""A streak is this many times as long as it is wide."""
SURE, SURE_SHARE, SURE_OF_LEAF = 2, 0.09, 5e-6
"""A patch is a lesion if it is this sick in this fraction of itself, and in this of the leaf."""
LEAST_PALE_SPOT = 5e-5
"""Of the leaf."""
EDGE_LEVEL, EDGE_REACH = 0.19, 0.08
"""A strong lesion fades into its halo. It ends at this fraction of the peak within this length."""

_BLACK, _DARK, _BLEACHED, _PALE, _UNBROWNED, _NOT_GREEN = (1 << bit for bit in range(6))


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

    def __init__(self, rgb: np.ndarray, leaf: np.ndarray) -> None:
        self.leaf, self.size = leaf, float(np.count_nonzero(leaf)) ** 0.5
        smooth = cv2.GaussianBlur(rgb, (5, 5), _clipped(0.002 * self.size, 0.6, 0.9))
        self.coded = to_lab(smooth)
        self.healthy = _healthy_colour(as_lab(sample(self.coded, leaf)))
        self.depth = cv2.distanceTransform(leaf.view(np.uint8), cv2.DIST_L2, 3)
        np.minimum(self.depth, self.size, out=self.depth)
        self.sick, self._signs = np.zeros(leaf.shape, np.float32), np.zeros(leaf.shape, np.uint8)
        lightness, a, b = self.healthy.tolist()
        hue = _clipped(math.atan2(b, a - 1e-6) % math.tau, *GREEN_HUES)
        green = lightness, a, b, math.sin(hue), math.cos(hue)
        images = self.coded, smooth, self._green_nearby(green)
        coded, smooth, nearby = (image.reshape(len(leaf), -1) for image in images)
        _judge(coded, smooth, leaf, green, nearby, self.sick, self._signs)

    def _green_nearby(self, green: tuple[float, ...]) -> np.ndarray:
        """The mean turn and L* of the green tissue around each pixel."""
        height, width = self.leaf.shape
        step = max(int(REACH * self.size / 12), 1)
        weighted = np.zeros((-(-height // step), -(-width // step), 3), np.float32)
        _weigh_green(self.coded, self.leaf, green, step, weighted)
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
        lesion |= self._pale_spots(self._shows(_PALE) & ~lesion, core)
        return lesion | (fill_holes(lesion) & self._shows(_NOT_GREEN))

    def _suspect(self, core: np.ndarray) -> np.ndarray:
        peak = np.empty([-(-side // 4) for side in core.shape], np.float32)
        _find_peaks(self.sick, core, np.empty(core.shape[1] + 8, np.float32), peak)
        side = 2 * round(EDGE_REACH * self.size / 4) + 1
        peak = cv2.blur(cv2.dilate(peak, np.ones((side, side), np.uint8)), (side, side))
        peak = cv2.resize(peak, core.shape[::-1])
        near_black, suspect = grown(self._shows(_BLACK), 1), np.empty(core.shape, bool)
        maps = self.sick, peak, self._signs, near_black, suspect
        _mark_suspect(*(image.ravel() for image in maps))
        return suspect & ~self._veins(suspect)

    def _veins(self, suspect: np.ndarray) -> np.ndarray:
        """Long, thin lines that are not brown, such as the midrib or the shade in a fold."""
        radius = max(VEIN * self.size, 2)
        width, veins = 2 * round(radius) + 1, np.zeros_like(suspect)
        for line in pieces(suspect & ~opened(suspect, radius) & self._shows(_UNBROWNED), 2 * width):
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


def _healthy_colour(lab: np.ndarray) -> np.ndarray:
    """The median of the greenest of these pixels."""
    _, a, b = np.ascontiguousarray(lab.T)
    chroma = np.hypot(a, b)
    coloured = np.flatnonzero(chroma >= min(0.6 * quantile(chroma, 0.75), 15))  # Grey has no hue.
    hue = np.arctan2(b, a)[coloured] + 1.5  # From blue, through red, to green.
    hue = np.where(hue < 0, hue + math.tau, hue)
    low, high = np.sort(hue)[[round(share * (len(hue) - 1)) for share in GREENEST]]
    return median(lab.take(coloured[(hue >= low) & (hue <= high)], axis=0))


@helper
def _exposure(lightness: float) -> float:
    """What brings a* and b* to their values at an L* of 50."""
    return 66 / (max(lightness, DIM) + 16)


@fast_kernel
def _weigh_green(
    coded: np.ndarray, leaf: np.ndarray, green: tuple[float, ...], step: int, weighted: np.ndarray
) -> None:
    """At every few pixels: the turn and the difference in L*, times how green it is, and that."""
    usual, usual_a, _, sine, cosine = green
    greenest = min(usual_a * _exposure(usual), -5.0)
    for row in range(weighted.shape[0]):
        for column in range(weighted.shape[1]):
            y, x = row * step, column * step
            if leaf[y, x]:
                lightness = coded[y, x, 0] * (100 / 255)
                a = (coded[y, x, 1] - 128.0) * _exposure(lightness)
                b = (coded[y, x, 2] - 128.0) * _exposure(lightness)
                turn, lost = a * sine - b * cosine, (a - greenest) / (6 - greenest)
                weight = math.exp(-3 * min(max(lost, 0), 9) - min(max(turn, 0), 30) / 10)
                weighted[row, column, 0] = weight * turn
                weighted[row, column, 1] = weight * (lightness - usual)
                weighted[row, column, 2] = weight


@fast_kernel
def _judge(
    coded: np.ndarray,
    rgb: np.ndarray,
    leaf: np.ndarray,
    green: tuple[float, ...],
    nearby: np.ndarray,
    sick: np.ndarray,
    signs: np.ndarray,
) -> None:
    """The images' channels are interleaved. With no branch, the loop over a row is vectorised."""
    for y in range(leaf.shape[0]):
        start, stop = 0, leaf.shape[1]
        while stop and not leaf[y, np.uint64(stop - 1)]:
            stop -= 1
        while start < stop and not leaf[y, np.uint64(start)]:
            start += 1
        lab, colours, around = coded[y, 3 * start :], rgb[y, 3 * start :], nearby[y, 2 * start :]
        inside, levels, marks = leaf[y, start:], sick[y, start:], signs[y, start:]
        for x in range(stop - start):
            lightness, a, b = (
                lab[3 * x] * (100 / 255),
                lab[3 * x + 1] - 128.0,
                lab[3 * x + 2] - 128.0,
            )
            level = _sickness(lightness, a, b, green, around[2 * x])
            marks[x] = _signs(lightness, a, b, green, around[2 * x + 1], level) * inside[x]
            level = min(level, 1.5) if colours[3 * x + 1] > BURNT_OUT else level
            levels[x] = level if inside[x] else 0.0


@helper
def _sickness(
    lightness: float, a: float, b: float, green: tuple[float, ...], nearby: float
) -> float:
    usual, _, _, sine, cosine = green
    a, b = a * _exposure(lightness), b * _exposure(lightness)
    # Shade and glare move a colour towards grey, which is not across its hue.
    turned = (a * sine - b * cosine - LOCAL * nearby) / TURN
    turned += (min(max(a, -15.0), 10.0) - GREEN_A) / REDNESS
    turned -= SHADE * max(1 - lightness / max(usual, 1.0), 0.0)
    if lightness >= usual:
        turned *= min(math.sqrt(a * a + b * b) / 6, 1.0)  # The hue of glare means nothing.
    # Straw is dead even where the whole leaf is straw. Vivid yellow need not be.
    dead = min(a - DEAD_A, a + 11 - b / 4, b - 4) / 2
    return max(turned, dead)


@helper
def _signs(
    lightness: float, a: float, b: float, green: tuple[float, ...], nearby: float, sick: float
) -> int:
    usual, usual_a, usual_b, _, _ = green
    colour = (a * a + b * b) / max(usual_a**2 + usual_b**2, 25.0)
    is_grey, is_lighter, shaded = colour < GREYED**2, lightness > usual, min(usual, nearby)
    return (
        _BLACK * ((lightness < min(BLACK * shaded, shaded - BLACK_STEP)) & (a > DEAD_A))
        | _DARK * (lightness < DARK * usual)
        | _BLEACHED * (is_lighter & (a > max(0.4 * usual_a, BLEACHED_A)))
        | _PALE * ((lightness > usual + PALE_STEP) & (is_grey | (sick > YELLOWED)))
        | _UNBROWNED * ((a < BROWN_A) | (colour < 0.5**2))
        | _NOT_GREEN * (a > 0.5 * usual_a)
    )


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
    peak: np.ndarray,
    signs: np.ndarray,
    near_black: np.ndarray,
    suspect: np.ndarray,
) -> None:
    for i in range(len(sick)):
        turned = sick[i] > larger(np.float32(EDGE_LEVEL) * peak[i], np.float32(1))
        # Glare is as pale, so bleached tissue counts only where it joins a clear lesion.
        suspect[i] = turned | (near_black[i] & (signs[i] & _DARK > 0)) | (signs[i] & _BLEACHED > 0)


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
                is_sure = (sick[y, at] > SURE) | (signs[y, at] & _BLACK > 0)
                is_deep = depth[y, at] > (2 * deep if signs[y, at] & _DARK else deep)
                sure, sure_and_deep = sure + is_sure, sure_and_deep + (is_sure & is_deep)
                at_rim += by_rim[y, at]
            for k, count in enumerate((x - start, sure, sure_and_deep, at_rim)):
                tally[patch, k] += count

"""HOG: which way the edges run, in each part of the frame."""

import math
from functools import cache

import numpy as np

from fadm.features.regional import RegionalTexture
from fadm.features.regions import Region
from fadm.features.segmenters import DEFAULT_SEGMENTER, AnySegmenter
from fadm.imaging.channels import GREY, Channels
from fadm.support.errors import check_whole
from fadm.support.kernels import fast_kernel, helper

BLOCK = 2
"""The cells along each side of a block."""
_CLIP, _EPSILON = 0.2, 1e-5
"""Those of the L2-Hys norm: no direction can outweigh the rest, and a flat block stays 0."""
_STEEPEST = 255
_SLOPES = 2 * _STEEPEST + 1


class HOGFeatures(RegionalTexture):
    """Histograms of oriented gradients, on a grid over the frame: 1,764 columns.

    Each pixel adds its gradient's strength to its cell's bin for that direction [1]_. Each block of
    2 × 2 cells is then normalised by L2-Hys. The columns are ``hog_yROW_xCOLUMN_cCELL_DEGREES``:
    the block, its cell in reading order, and where the bin starts, clockwise from the right.

    These are the values of scikit-image's ``hog``, with cells of an eighth of each side, rounded
    down: 32 pixels of 256. The rows and columns left over are not counted. The values tell where
    things lie, so they suit photos that are all framed alike. In a leaf or lesion, a pixel counts
    only if its eight neighbours lie inside. A flat region gives zeros.

    Parameters
    ----------
    cells : int, default=8
        The cells along each side of the frame, from 2 to 64.
    orientations : int, default=9
        The bins from 0° to 180°, up to 36.
    channels : str or sequence of str, default="grey"
        Or "RGB", "Lab", "HSV", or single channels of those, such as "a" or "ab". Each is described
        as grey would be, and its letter follows the family in its columns' names.
    region : {"photo", "leaf", "lesion"}, default="photo"
        The pixels that are described. An empty region gives zeros.
    segmenter : str, int, function or object, default=the newest method
        Finds the masks that a photo does not come with: "kmeans", "hsv", "otsu", a segmenter, a
        function from a photo to ``(leaf, lesion)``, or the number of a method of `LesionSegmenter`.
    size : int, optional
        Resize each photo first, keeping its shape, to the area of a square of this side.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    References
    ----------
    .. [1] Dalal, N. and Triggs, B. (2005). Histograms of oriented gradients for human detection.
       IEEE Conference on Computer Vision and Pattern Recognition.

    Examples
    --------
    An upright edge gives each of four cells the same gradient, at 0°. Four equal values with a
    length of 1 are each a half:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.uint8([[0, 0, 90, 90]] * 4)
    >>> row = fadm.HOGFeatures(2).set_output(transform="pandas").transform([grey]).iloc[0]
    >>> row[row > 0].round(3).to_dict()
    {'hog_y0_x0_c0_0': 0.5, 'hog_y0_x0_c1_0': 0.5, 'hog_y0_x0_c2_0': 0.5, 'hog_y0_x0_c3_0': 0.5}
    """

    def __init__(
        self,
        cells: int = 8,
        orientations: int = 9,
        *,
        channels: Channels = GREY,
        region: str = "photo",
        segmenter: AnySegmenter = DEFAULT_SEGMENTER,
        size: int | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        super().__init__(
            channels=channels,
            region=region,
            segmenter=segmenter,
            size=size,
            n_jobs=n_jobs,
            cache=cache,
        )
        self.cells = cells
        self.orientations = orientations

    def check_params(self) -> None:
        super().check_params()
        check_whole("cells", self.cells, BLOCK, 64)
        check_whole("orientations", self.orientations, 1, 36)

    def phrase(self) -> str:
        grid = f"{self.orientations} directions, {self.cells} × {self.cells} cells"
        return self._in_region(
            f"histograms of oriented gradients ({grid})", "Dalal and Triggs 2005"
        )

    def footprint(self) -> int:
        return 80 * self.cells**2 * BLOCK**2 * self.orientations  # Its names.

    def grey_names(self) -> list[str]:
        return list(_names(self.cells, self.orientations))

    def measure(self, region: Region) -> np.ndarray:
        grey, counted = np.ascontiguousarray(region.grey), None
        if region.mask is not None:
            counted = np.zeros_like(grey)
            counted[region.box] = region.interior(1)
        width, blocks = grey.shape[1], self.cells - BLOCK + 1
        histograms = np.zeros((self.cells, self.cells, self.orientations))
        scratch = np.zeros((2, width), np.int32), np.empty(width, np.float32)
        tops, lefts = self._cell_edges(grey.shape)
        _vote(grey, counted, tops, lefts, _bin_of_slopes(self.orientations), *scratch, histograms)
        histograms *= self.cells**2 / (tops[-1] * lefts[-1])
        row = np.empty((blocks, blocks, BLOCK**2 * self.orientations))
        _normalise_blocks(histograms, row)
        return row.ravel()

    def _cell_edges(self, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        steps, (height, width) = np.arange(self.cells + 1), shape
        if self.is_of_format_3() or min(shape) < self.cells:  # Unequal cells share out each pixel.
            return -(-steps * height // self.cells), steps * width // self.cells
        return steps * (height // self.cells), steps * (width // self.cells)


@cache
def _names(cells: int, orientations: int) -> tuple[str, ...]:
    blocks = cells - BLOCK + 1
    return tuple(
        f"hog_y{row}_x{column}_c{cell}_{180 * direction // orientations}"
        for row, column, cell, direction in np.ndindex(blocks, blocks, BLOCK**2, orientations)
    )


@cache
def _bin_of_slopes(orientations: int) -> np.ndarray:
    """The bin for every pair of slopes, down and across, that bytes can have."""
    down, across = np.ogrid[-_STEEPEST : _STEEPEST + 1, -_STEEPEST : _STEEPEST + 1]
    degrees = np.degrees(np.arctan2(down, across)) % 180
    return (degrees * orientations // 180).astype(np.uint8).ravel()


@fast_kernel
def _vote(
    grey: np.ndarray,
    counted: np.ndarray | None,
    tops: np.ndarray,
    lefts: np.ndarray,
    bin_of_slopes: np.ndarray,
    integers: np.ndarray,
    strengths: np.ndarray,
    histograms: np.ndarray,
) -> None:
    """A pixel on the frame's edge has no slope across that edge."""
    (height, width), cells = grey.shape, len(histograms)
    across, slopes = integers[0], integers[1]
    row = 0
    for y in range(tops[-1]):
        while y >= tops[row + 1]:
            row += 1
        above, below = (y - 1, y + 1) if 0 < y < height - 1 else (y, y)
        for x in range(width - 2):
            across[x + 1] = np.int32(grey[y, x + 2]) - np.int32(grey[y, x])
        for x in range(width):
            down = np.int32(np.int32(grey[below, x]) - np.int32(grey[above, x]))
            slopes[x] = (down + _STEEPEST) * _SLOPES + across[x] + _STEEPEST
            strengths[x] = math.sqrt(np.float32(np.int32(down * down + across[x] * across[x])))
            if counted is not None:
                strengths[x] *= np.float32(counted[y, x])
        for cell in range(cells):
            histogram = histograms[row, cell]
            for x in range(np.uint64(lefts[cell]), np.uint64(lefts[cell + 1])):
                histogram[bin_of_slopes[np.uint32(slopes[x])]] += strengths[x]


@fast_kernel
def _normalise_blocks(histograms: np.ndarray, blocks: np.ndarray) -> None:
    orientations = histograms.shape[2]
    for row in range(blocks.shape[0]):
        for column in range(blocks.shape[1]):
            block = blocks[row, column]
            for cell in range(BLOCK**2):
                histogram = histograms[row + cell // BLOCK, column + cell % BLOCK]
                for direction in range(orientations):
                    block[cell * orientations + direction] = histogram[direction]
            _normalise(block, _CLIP)
            _normalise(block, 1.0)


@helper
def _normalise(block: np.ndarray, most: float) -> None:
    squares = _EPSILON**2
    for value in block:
        squares += value * value
    for i in range(len(block)):
        block[i] = min(block[i] / math.sqrt(squares), most)

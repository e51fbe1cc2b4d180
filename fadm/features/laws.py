"""Laws: how strongly a texture responds to masks for edges, spots, waves and ripples."""

import cv2
import numpy as np

from fadm.features.regional import RegionalTexture
from fadm.features.regions import Region
from fadm.support.kernels import fast_kernel, helper

VECTORS = "LESWR"
"""Level, edge, spot, wave and ripple, as `_responses` gives them."""
_LENGTH = 5
_PAIRS = np.triu_indices(len(VECTORS))


class LawsFeatures(RegionalTexture):
    """Laws' texture energies, for masks of 5 × 5 pixels: 15 columns.

    A mask [1]_ is one of five vectors down times one across: L (1, 4, 6, 4, 1) for level,
    E (−1, −2, 0, 2, 1) for edge, S (−1, 0, 2, 0, −1) for spot, W (−1, 2, 0, −2, 1) for wave, and
    R (1, −4, 6, −4, 1) for ripple. Its energy is the standard deviation of its response, over the
    places where it lies wholly in the region. A column such as ``laws_LE`` is the mean energy of a
    mask and of its transpose. A flat region gives zeros, as does one that no mask fits in.

    Parameters
    ----------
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
    .. [1] Laws, K. I. (1980). Textured image segmentation. PhD thesis, University of Southern
       California.

    Examples
    --------
    On upright stripes of 0 and 1, R across gives 8 and −8 in turn, and L down multiplies that by
    16. The transposed mask gives 0, so the mean energy is 64. Every other response is constant:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.uint8([[0, 1, 0, 1, 0, 1]] * 5)
    >>> row = fadm.LawsFeatures().set_output(transform="pandas").transform([grey]).iloc[0]
    >>> row[row > 0].to_dict()
    {'laws_LR': 64.0}
    """

    def phrase(self) -> str:
        return self._in_region("texture energies of 5 × 5 masks", "Laws 1980")

    def grey_names(self) -> list[str]:
        return [f"laws_{VECTORS[i]}{VECTORS[j]}" for i, j in zip(*_PAIRS, strict=True)]

    def measure(self, region: Region) -> np.ndarray:
        grey, counted = np.ascontiguousarray(region.grey[region.box]), region.interior(_LENGTH // 2)
        sums = np.zeros((2, len(VECTORS), len(VECTORS)))
        _sum_responses(grey, counted, np.empty((len(VECTORS), grey.shape[1])), sums)
        means, squares = sums / max(cv2.countNonZero(counted), 1)
        energies = np.sqrt(np.maximum(squares - means**2, 0))
        return (energies + energies.T)[_PAIRS] / 2


@helper
def _responses(a: float, b: float, c: float, d: float, e: float) -> tuple[float, ...]:
    """Those of five values in a line to each of `VECTORS`."""
    outer, inner, outer_rise, inner_rise = a + e, b + d, e - a, d - b
    return (
        outer + 4 * inner + 6 * c,
        outer_rise + 2 * inner_rise,
        2 * c - outer,
        outer_rise - 2 * inner_rise,
        outer - 4 * inner + 6 * c,
    )


@fast_kernel
def _sum_responses(
    grey: np.ndarray, counted: np.ndarray, down: np.ndarray, sums: np.ndarray
) -> None:
    """Each mask's sum of responses, and of their squares. All are whole, so they are exact."""
    height, width = grey.shape
    for top in range(height - _LENGTH + 1):
        for x in range(width):
            down[0, x], down[1, x], down[2, x], down[3, x], down[4, x] = _responses(
                np.float64(grey[top, x]),
                np.float64(grey[top + 1, x]),
                np.float64(grey[top + 2, x]),
                np.float64(grey[top + 3, x]),
                np.float64(grey[top + 4, x]),
            )
        for vector in range(len(down)):
            _sum_across(down[vector], counted[top + 2, 2:], sums[0, vector], sums[1, vector])


@helper
def _sum_across(
    row: np.ndarray, counted: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> None:
    """The sums are separate names, not an array, so that the loop is vectorised."""
    l1 = e1 = s1 = w1 = r1 = l2 = e2 = s2 = w2 = r2 = 0.0
    for x in range(len(row) - _LENGTH + 1):
        level, edge, spot, wave, ripple = _responses(
            row[x], row[x + 1], row[x + 2], row[x + 3], row[x + 4]
        )
        if counted[x]:
            l1, e1, s1, w1, r1 = l1 + level, e1 + edge, s1 + spot, w1 + wave, r1 + ripple
            l2, e2, s2 = l2 + level * level, e2 + edge * edge, s2 + spot * spot
            w2, r2 = w2 + wave * wave, r2 + ripple * ripple
    for vector in range(len(sums)):
        sums[vector] += (l1, e1, s1, w1, r1)[vector]
        squares[vector] += (l2, e2, s2, w2, r2)[vector]

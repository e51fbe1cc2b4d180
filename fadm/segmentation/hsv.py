"""Leaves and lesions by fixed ranges of hue, saturation and value."""

from numbers import Real

import cv2
import numpy as np

from fadm.datasets.masks import fit_mask
from fadm.segmentation.leaf import MaskingSegmenter
from fadm.support.errors import InputError

Range = tuple[float, float]


class HSVSegmenter(MaskingSegmenter):
    """Take the pixels in one range of hue as lesions, and those in another as healthy tissue.

    The leaf is both together. Each range includes its ends. A range of hue whose first end is the
    larger runs through 0°, which is red. Soil and straw count as lesions too.

    Parameters
    ----------
    hue : (float, float), default=(330, 54)
        That of the lesions, in degrees. The default runs from purple-red through brown to yellow.
    healthy_hue : (float, float), default=(54, 180)
        That of the rest of the leaf.
    saturation : (float, float), default=(0.15, 1)
        That of both, from 0 to 1. The default leaves out white and grey backgrounds.
    value : (float, float), default=(0.1, 1)
        That of both, from 0 to 1. The default leaves out black ones.
    keep : {"lesion", "leaf"}, default="lesion"
        What `transform` leaves visible.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> white, green, brown = [240, 240, 240], [40, 160, 40], [150, 80, 30]
    >>> photo = np.array([[white, green, brown]], np.uint8)
    >>> [mask.astype(int).tolist() for mask in fadm.HSVSegmenter().masks(photo)]
    [[[0, 1, 1]], [[0, 0, 1]]]
    """

    moves_pixels = False

    def __init__(
        self,
        hue: Range = (330, 54),
        *,
        healthy_hue: Range = (54, 180),
        saturation: Range = (0.15, 1),
        value: Range = (0.1, 1),
        keep: str = "lesion",
        n_jobs: int | None = -1,
    ) -> None:
        self.hue = hue
        self.healthy_hue = healthy_hue
        self.saturation = saturation
        self.value = value
        self.keep = keep
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        super().check_params()
        for name, most in {"hue": 360, "healthy_hue": 360, "saturation": 1, "value": 1}.items():
            ends = vars(self)[name]
            is_pair = isinstance(ends, list | tuple) and len(ends) == 2
            fits = is_pair and all(
                isinstance(end, Real) and 0 <= float(end) <= most for end in ends
            )
            if not fits or (ends[0] > ends[1] and not name.endswith("hue")):
                raise InputError(f"{name} must be (low, high), within 0 to {most}, not {ends!r}.")

    def phrase(self) -> str:
        low, high = self.hue
        return f"segmentation by ranges in HSV, with hues from {low}° to {high}° as lesions"

    def _masks(self, rgb: np.ndarray, leaf: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        hue, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
        fractions, degrees = np.arange(256) / 255, 2 * np.arange(256)
        coloured = _within(saturation, fractions, self.saturation)
        coloured &= _within(value, fractions, self.value)
        lesion = coloured & _within(hue, degrees, self.hue)
        if leaf is None:
            return lesion | (coloured & _within(hue, degrees, self.healthy_hue)), lesion
        return (leaf := fit_mask(leaf, rgb.shape)), lesion & leaf


def _within(channel: np.ndarray, meanings: np.ndarray, ends: Range) -> np.ndarray:
    """`meanings` holds what each byte stands for."""
    above, below = meanings >= ends[0], meanings <= ends[1]
    wanted = above & below if ends[0] <= ends[1] else above | below
    return cv2.LUT(channel, wanted.view(np.uint8)).view(bool)

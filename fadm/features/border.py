"""The colours of a photo's outer edge: a check for labels that the background gives away."""

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE, as_rgb
from fadm.engine.extractors import FeatureExtractor
from fadm.imaging.preprocess import check_image, resize
from fadm.support.errors import check_whole

_BINS = (18, 4, 4)


class BorderFeatures(FeatureExtractor):
    """The colours of a photo's outer edge: 288 float32 columns.

    If a model scores well on these, the background gives the label away. They are the square roots
    of the fractions in a histogram of 18 hues, 4 saturations and 4 values, as ``border_h0_s0_v0``.

    Parameters
    ----------
    width : int, default=16
        The edge's width in pixels, once the photo is stretched to 256 × 256.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    Examples
    --------
    Half of the edge is black and half white, and √½ is 0.707. The green middle does not count:

    >>> import numpy as np
    >>> import fadm
    >>> photo = np.zeros((256, 256, 3), np.uint8)
    >>> photo[128:] = 255
    >>> photo[16:-16, 16:-16] = 0, 160, 0
    >>> row = fadm.BorderFeatures().set_output(transform="pandas").transform([photo]).iloc[0]
    >>> {name: round(value, 3) for name, value in row[row > 0].items()}
    {'border_h0_s0_v0': 0.707, 'border_h0_s0_v3': 0.707}
    """

    dtype = np.float32
    needs_backdrop = True

    def __init__(self, width: int = 16, *, n_jobs: int | None = -1) -> None:
        self.width = width
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_whole("width", self.width, 1, WORKING_SIZE // 2)

    def phrase(self) -> str:
        return f"a colour histogram of the photo's outer {self.width} pixels"

    def feature_names(self) -> list[str]:
        return [
            f"border_h{hue}_s{saturation}_v{value}" for hue, saturation, value in np.ndindex(_BINS)
        ]

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        check_image(image)
        rgb, width = resize(as_rgb(image), (WORKING_SIZE, WORKING_SIZE)), self.width
        between = rgb[width:-width]
        strips = rgb[:width], rgb[-width:], between[:, :width], between[:, -width:]
        edge = np.concatenate([strip.reshape(1, -1, 3) for strip in strips], axis=1)
        hsv = cv2.cvtColor(edge, cv2.COLOR_RGB2HSV)
        counts = cv2.calcHist([hsv], [0, 1, 2], None, _BINS, [0, 180, 0, 256, 0, 256]).ravel()
        return np.sqrt(counts / edge.shape[1])

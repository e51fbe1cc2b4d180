"""GLDM: how often each grey-level difference occurs. It is not radiomics' dependence matrix."""

import numpy as np

from fadm.features.texture import count_levels
from fadm.imaging.channels import GREY, Channels
from fadm.imaging.pairs import ANGLES, pair_blocks
from fadm.imaging.statistics import Described, describe_counted, names_for
from fadm.support.errors import check_whole
from fadm.support.kernels import kernel

GLDM_NAMES = names_for(*(f"gldm_{angle}" for angle in ANGLES))


class GLDMFeatures(Described):
    """56 statistics of grey-level differences: how often two pixels differ by each amount.

    There is a histogram of absolute differences [1]_ for each of the four angles of `GLCMFeatures`,
    which sums to 1. The columns, ``gldm_ANGLE_STATISTIC``, are the 14 statistics of its bins, as in
    the paper [2]_. Radiomics' dependence matrix only shares the initials.

    Parameters
    ----------
    distance : int, default=10
        The rows or columns between the two pixels of a pair.
    channels : str or sequence of str, default="grey"
        Or "RGB", "Lab", "HSV", or single channels of those, such as "a" or "ab". Each is described
        as grey would be, and its letter follows the family in its columns' names.
    skip_zeros : bool, default=True
        Whether to leave each array's zeros out of its statistics, so that a masked background
        does not swamp the lesion.
    bins : int, default=256
        The equal bins over which entropy and uniformity are counted.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    References
    ----------
    .. [1] Weszka, J. S., Dyer, C. R. and Rosenfeld, A. (1976). A comparative study of texture
       measures for terrain classification. IEEE Transactions on Systems, Man, and Cybernetics 6,
       269–285.
    .. [2] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.

    Examples
    --------
    The differences are 2, 2 and 0. So two bins are filled, with two thirds and one third:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.array([[1, 3, 5, 5]], np.uint8)
    >>> table = fadm.GLDMFeatures(1).set_output(transform="pandas").transform([grey])
    >>> table[["gldm_0_area", "gldm_0_max", "gldm_0_min"]].round(3)
       gldm_0_area  gldm_0_max  gldm_0_min
    0          2.0       0.667       0.333
    """

    def __init__(
        self,
        distance: int = 10,
        *,
        channels: Channels = GREY,
        skip_zeros: bool = True,
        bins: int = 256,
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(channels=channels, skip_zeros=skip_zeros, bins=bins, n_jobs=n_jobs)
        self.distance = distance

    def check_params(self) -> None:
        super().check_params()
        check_whole("distance", self.distance, 1)

    def phrase(self) -> str:
        histograms = f"grey-level difference histograms at distance {self.distance}"
        return (
            f"14 statistics of each of four {histograms}{self.on_channels()} (Weszka et al. 1976)"
        )

    def grey_names(self) -> list[str]:
        return GLDM_NAMES

    def measure(self, greys: np.ndarray) -> np.ndarray:
        return gldm_features(greys, self.distance, self.skip_zeros, self.bins)


def gldm_features(
    greys: np.ndarray, distance: int = 10, skip_zeros: bool = True, bins: int = 256
) -> np.ndarray:
    """14 statistics of the histogram of absolute differences, by image and angle.

    >>> grey = np.array([[1, 3, 5, 5]], np.uint8)  # differences 2, 2 and 0
    >>> gldm_features(grey[None], distance=1)[0, [0, 7]].round(3)  # area and max at 0 degrees
    array([2.   , 0.667])
    """
    shape, counts = greys.shape[1:], np.empty((len(greys), len(ANGLES), 256), np.int32)
    blocks, levels = pair_blocks(shape, distance), greys.reshape(len(greys), -1)
    words, tables = np.empty(greys[0].size // 8 + 1, np.uint64), np.empty((8, 256), np.int32)
    _count(levels, shape[1], blocks, words.view(np.uint8), words, tables, counts)
    counts.sort()
    shares = counts / np.maximum(blocks[:, 2:3] * blocks[:, 3:], 1)
    return describe_counted(shares, np.ones_like(counts), skip_zeros, bins)


@kernel
def _count(
    levels: np.ndarray,
    stride: int,
    blocks: np.ndarray,
    gaps: np.ndarray,
    words: np.ndarray,
    tables: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Each image's histogram at each angle. `words` is a view of `gaps`."""
    for number in range(len(levels) * len(ANGLES)):
        image, angle = divmod(number, len(ANGLES))
        first, second, height, width = blocks[angle]
        here, there = levels[image, first:], levels[image, second:]
        words[height * width // 8] = 0
        for row in range(height):
            for i in range(width):
                a, b = here[np.uint64(row * stride + i)], there[np.uint64(row * stride + i)]
                gaps[np.uint64(row * width + i)] = a - b if a > b else b - a
        count_levels(words, height * width, tables, counts[image, angle])

"""Texture: the statistics of the grey levels themselves."""

import numpy as np

from fadm.imaging.statistics import Described, describe_counted, names_for
from fadm.support.kernels import kernel

TEXTURE_NAMES = names_for("texture")
LEVELS = np.arange(256.0)


class TextureFeatures(Described):
    """The 14 statistics of the grey levels themselves, wherever they lie.

    The columns are ``texture_STATISTIC``, as in the paper [1]_. `PaperFeatures` lists them.

    Parameters
    ----------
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
    .. [1] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.

    Examples
    --------
    Two pixels are not black. Their mean is 3, each is 1 from it, and 2² + 4² is 20:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.array([[0, 2],
    ...                  [4, 0]], np.uint8)
    >>> table = fadm.TextureFeatures().set_output(transform="pandas").transform([grey])
    >>> table.iloc[:, :4]
       texture_area  texture_mean  texture_std  texture_energy
    0           2.0           3.0          1.0            20.0
    """

    def phrase(self) -> str:
        return f"14 statistics of the grey levels{self.on_channels()} (Prity et al. 2025)"

    def grey_names(self) -> list[str]:
        return TEXTURE_NAMES

    def measure(self, greys: np.ndarray) -> np.ndarray:
        return texture_features(greys, self.skip_zeros, self.bins)


def texture_features(greys: np.ndarray, skip_zeros: bool = True, bins: int = 256) -> np.ndarray:
    """14 values for each of a stack of images.

    >>> texture_features(np.array([[[0, 2], [4, 0]]], np.uint8))[0, :3]  # area, mean, std
    array([2., 3., 1.])
    """
    size, counts = greys[0].size, np.empty((len(greys), 1, 256), np.int32)
    levels = np.zeros((len(greys), size // 8 * 8 + 8), np.uint8)
    levels[:, :size] = greys.reshape(-1, size)
    _count(levels.view(np.uint64), size, np.empty((8, 256), np.int32), counts)
    return describe_counted(LEVELS, counts, skip_zeros, bins)


@kernel
def _count(words: np.ndarray, size: int, tables: np.ndarray, counts: np.ndarray) -> None:
    for image in range(len(words)):
        count_levels(words[image], size, tables, counts[image, 0])


@kernel
def count_levels(words: np.ndarray, size: int, tables: np.ndarray, counts: np.ndarray) -> None:
    """Count `size` bytes, which are packed in `words` and followed by zeros to a word's end."""
    # Eight at once skips the background, and eight tables keep the increments from queueing.
    for lane in range(8):
        for level in range(256):
            tables[lane, level] = 0
    for i in range(size // 8 + 1):
        word = words[i]
        if word:
            for lane in range(8):
                tables[lane, (word >> np.uint64(8 * lane)) & np.uint64(255)] += 1
    for level in range(1, 256):
        count = 0
        for lane in range(8):
            count += tables[lane, level]
        counts[level] = count
        size -= count
    counts[0] = size

"""GLCM: how often each grey level lies beside each other one."""

import numpy as np

from fadm.imaging.channels import GREY, Channels
from fadm.imaging.pairs import ANGLES, pair_blocks
from fadm.imaging.statistics import Described, describe_counted, names_for
from fadm.support.errors import check_whole
from fadm.support.kernels import helper, kernel

GLCM_NAMES = names_for(*(f"glcm_{angle}" for angle in ANGLES))
_CELLS = 256 * 256
_TALLIED = 512
"""Few cells hold as many pairs. Those are listed, and the others tallied."""
_THREES = np.uint64(0x0003_0003_0003_0003), np.uint64(0x0000_0003_0000_0003)
"""A word of counts of 3, at 16 bits each and at 32."""


class GLCMFeatures(Described):
    """56 statistics of grey-level co-occurrence: how often each level lies beside each other one.

    There is a 256 × 256 matrix [1]_ for each of four angles, which sums to 1 and is not made
    symmetric. The columns, ``glcm_ANGLE_STATISTIC``, are the 14 statistics of its cells, as in the
    paper [2]_, and not Haralick's own. The (row, column) steps at 0°, 45°, 90° and 135° are
    (0, 1), (−1, 1), (−1, 0) and (−1, −1).

    Parameters
    ----------
    distance : int, default=1
        What multiplies those steps, in pixels.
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
    .. [1] Haralick, R. M., Shanmugam, K. and Dinstein, I. (1973). Textural features for image
       classification. IEEE Transactions on Systems, Man, and Cybernetics 3, 610–621.
    .. [2] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.

    Examples
    --------
    Upright stripes have 12 pairs from left to right: (1, 9) eight times and (9, 1) four times.
    So two cells are filled, and the larger holds two thirds. Upwards, (1, 1) and (9, 9) tie:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.array([[1, 9, 1, 9],
    ...                  [1, 9, 1, 9],
    ...                  [1, 9, 1, 9],
    ...                  [1, 9, 1, 9]], np.uint8)
    >>> table = fadm.GLCMFeatures().set_output(transform="pandas").transform([grey])
    >>> table[["glcm_0_area", "glcm_0_max", "glcm_90_max"]].round(3)
       glcm_0_area  glcm_0_max  glcm_90_max
    0          2.0       0.667          0.5
    """

    def __init__(
        self,
        distance: int = 1,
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
        matrices = f"grey-level co-occurrence matrices at distance {self.distance}"
        return (
            f"14 statistics of each of four {matrices}{self.on_channels()} (Haralick et al. 1973)"
        )

    def grey_names(self) -> list[str]:
        return GLCM_NAMES

    def measure(self, greys: np.ndarray) -> np.ndarray:
        return glcm_features(greys, self.distance, self.skip_zeros, self.bins)


def glcm_features(
    greys: np.ndarray, distance: int = 1, skip_zeros: bool = True, bins: int = 256
) -> np.ndarray:
    """14 statistics of the normalised, unsymmetric co-occurrence matrix, by image and angle.

    In this image the 12 level pairs are (0, 0) twice, (0, 1) twice, (1, 1) twice, (0, 2) once,
    (2, 2) four times and (2, 3) once: six cells, the largest with a third of the pairs.

    >>> grey = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 2, 3]], np.uint8)
    >>> glcm_features(grey[None])[0, [0, 7]].round(3)  # area and max at 0 degrees
    array([6.   , 0.333])
    """
    shape, size = greys.shape[1:], greys[0].size
    shares = np.zeros((len(greys), len(ANGLES), _TALLIED + size // _TALLIED))
    times, blocks = np.zeros(shares.shape, np.int32), pair_blocks(shape, distance)
    table = np.empty(_CELLS, np.uint16 if size <= 2**16 else np.uint32)  # Less is quicker.
    fours, lists = np.empty(size // 4 + 1, np.uint64), np.empty((2, _CELLS), np.int32)
    spare = fours.view(np.uint16), fours, table, table.view(np.uint64), *lists
    _at_each_angle(greys.reshape(-1, size), shape[1], blocks, spare, shares, times)
    return describe_counted(shares, times, skip_zeros, bins)


@kernel
def _at_each_angle(
    levels: np.ndarray,
    stride: int,
    blocks: np.ndarray,
    spare: tuple[np.ndarray, ...],
    shares: np.ndarray,
    times: np.ndarray,
) -> None:
    """The values in each image's matrix at each angle, in order, and how many cells hold each."""
    cells, fours, table, words, busy, others = spare
    for number in range(len(levels) * len(ANGLES)):
        image, angle = divmod(number, len(ANGLES))
        first, second, height, width = blocks[angle]
        size = height * width
        # As one long row, the loop is all vector instructions. Pairs that wrap round are blanked.
        here, there = levels[image, first:], levels[image, second:]
        length = (height - 1) * stride + width if size else 0
        fours[length // 4] = 0
        for i in range(length):
            cells[i] = here[i] * 256 + there[i]
        for row in range(height - 1):
            for i in range(width, stride):
                cells[np.uint64(row * stride + i)] = 0
        # Most pairs are background. Dropping them four at a time, with no branch, halves the work.
        kept = 0
        for i in range(length // 4 + 1):
            fours[np.uint64(kept)] = four = fours[i]
            kept += four != 0
        for cell in range(_CELLS):
            table[cell] = 0
        for i in range(kept):
            for k in range(4):
                table[cells[4 * i + k]] += 1
        table[0] += size - 4 * kept
        n_large = _tally(table, words, busy, others, times[image, angle])
        for i in range(_TALLIED + n_large):
            shares[image, angle, i] = (i if i < _TALLIED else others[i - _TALLIED]) / (size or 1)


@helper
def _tally(
    table: np.ndarray, words: np.ndarray, busy: np.ndarray, others: np.ndarray, tally: np.ndarray
) -> int:
    """Tally the small counts, and list the large in `others`. `words` is a view of `table`."""
    # Nearly all are under 4. Vector instructions tally those, and skip blocks that hold no other.
    narrow = table.dtype.type
    once = twice = thrice = narrow(0)
    for i in range(_CELLS):
        once = narrow(once + (table[i] == 1))
        twice = narrow(twice + (table[i] == 2))
        thrice = narrow(thrice + (table[i] == 3))
    width, over_three = 32 // table.itemsize, ~_THREES[table.itemsize // 4]
    n_blocks = n_others = n_large = 0
    for block in range(len(words) // 4):
        merged = (
            words[4 * block] | words[4 * block + 1] | words[4 * block + 2] | words[4 * block + 3]
        )
        busy[np.uint64(n_blocks)] = block
        n_blocks += merged & over_three != 0
    for block in busy[:n_blocks]:
        for eight in range(block * width, (block + 1) * width, 8):
            for i in range(8):
                others[np.uint64(n_others)] = count = table[np.uint64(eight + i)]
                n_others += count > 3
    tally[0] = _CELLS - once - twice - thrice - n_others
    tally[1], tally[2], tally[3] = once, twice, thrice
    for i in range(n_others):
        count = others[i]
        if count < _TALLIED:
            tally[count] += 1
            continue
        at = n_large  # An insertion sort, as they are few.
        while at and others[at - 1] > count:
            others[at] = others[at - 1]
            at -= 1
        others[at], tally[_TALLIED + n_large] = count, 1
        n_large += 1
    return n_large

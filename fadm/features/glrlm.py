"""GLRLM: how long the straight runs of one grey level are."""

import numpy as np

from fadm.features.patches import N_STATISTICS, describe_patches, patch_names
from fadm.features.regional import GreyLevelFeatures
from fadm.features.regions import Region
from fadm.support.kernels import kernel

_DIRECTIONS = 4


class GLRLMFeatures(GreyLevelFeatures):
    """16 statistics of the grey-level run-length matrix, which tell streaks from speckle.

    A run is a straight line of pixels of one level. It ends at the region's edge. The statistics
    are those of the IBSI [1]_, as means over four directions (its "2D, averaged"). They have names
    such as ``glrlm_short_run_emphasis``. A flat region needs no special values: its runs cross it.

    Parameters
    ----------
    levels : int, default=32
        The equal steps that grey, from 0 to 255, is cut into. They are numbered from 1.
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
    .. [1] Zwanenburg, A., Leger, S., Vallières, M. and Löck, S. (2016). Image biomarker
       standardisation initiative. arXiv:1612.07003.

    Examples
    --------
    Across, there is one run of 3 and one of 1: two runs in four pixels, whose squares have a mean
    of 5. In the three other directions each pixel is a run, and both figures are 1:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.array([[0, 0, 0, 200]], np.uint8)
    >>> table = fadm.GLRLMFeatures().set_output(transform="pandas").transform([grey])
    >>> table[["glrlm_run_percentage", "glrlm_long_run_emphasis"]]
       glrlm_run_percentage  glrlm_long_run_emphasis
    0                 0.875                      2.0
    """

    def phrase(self) -> str:
        features = f"run-length statistics of {self.levels} grey levels"
        return self._in_region(features, "Zwanenburg et al. 2016")

    def grey_names(self) -> list[str]:
        return patch_names("glrlm", "run", "short", "long", "length")

    def measure(self, region: Region) -> np.ndarray:
        levels = region.levels(self.levels)
        reached = np.zeros((_DIRECTIONS, max(levels.shape), self.levels + 1), np.int32)
        _count_reached(levels, np.zeros((2, _DIRECTIONS - 1, levels.shape[1]), np.uint32), reached)
        # A run that reaches one length and not the next has that length.
        runs, lengths = reached[:, :-1] - reached[:, 1:], np.arange(1, max(levels.shape))
        row, of_levels = np.zeros(N_STATISTICS), np.empty(self.levels + 1)
        for counts in runs:
            describe_patches(counts, lengths, of_levels, row)
        return row / _DIRECTIONS


@kernel
def _count_reached(levels: np.ndarray, before: np.ndarray, reached: np.ndarray) -> None:
    """Count the pixels by direction, by how many of their run lie before them, and by level.

    `before` holds those numbers for the last row and this one, in the three directions that go up.
    """
    width = levels.shape[1] - 2
    for y in range(1, len(levels) - 1):
        here, now = levels[y, 1:], before[y % 2]
        for direction in range(_DIRECTIONS - 1):
            above, last = levels[y - 1, direction:], before[1 - y % 2, direction, direction:]
            for x in range(width):
                now[direction, x + 1] = (last[x] + 1) * (above[x] == here[x])
        across = np.uint64(0)
        for x in range(width):
            level = here[x]
            if level:
                across = (across + np.uint64(1)) * np.uint64(level == levels[y, x])
                reached[0, now[0, x + 1], level] += 1
                reached[1, now[1, x + 1], level] += 1
                reached[2, now[2, x + 1], level] += 1
                reached[3, across, level] += 1

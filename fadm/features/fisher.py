"""Fisher vectors: how a photo's local colour and texture depart from those of leaves at large."""

from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.features.regional import RegionalFeatures
from fadm.features.regions import Region
from fadm.features.segmenters import DEFAULT_SEGMENTER, AnySegmenter
from fadm.features.survey import SCALES, SIDE
from fadm.imaging.local_texture import MEASURES, local_texture
from fadm.support.errors import InputError
from fadm.support.kernels import fast_kernel

COMPONENTS = 32
"""Twice as many gain nothing."""
MIXTURE_FILE = "fisher_mixture.npz"
"""Saved models depend on it, so a new mixture comes as a parameter."""
_LEAST_SIDE = 16
"""In pixels. The coarsest scale needs a few points each way."""
_LEAST_LOG_RATIO = -30
"""A posterior this far below the best is as good as 0. Lower ones would be slow denormals."""
_CENTRE_SPREAD = 0.64
"""A point's weight is exp(-r² / this), where r is 1 at the middle of an edge, as in `plus`."""
_WIDTH = len(MEASURES)


class Mixture(NamedTuple):
    """Diagonal Gaussians, on the principal `axes` (one a row) of the descriptors."""

    axes: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray


class FisherFeatures(RegionalFeatures):
    """Fisher vectors of local colour and texture, at three scales: 3,840 float32 columns.

    The descriptors are the signed roots of the 20 measures of `PlusFeatures`, at every fourth
    pixel, on their principal axes. The row is the gradient of their log-likelihood under a mixture
    of 32 diagonal Gaussians [1]_. Each scale gets signed roots, and then a length of 1. The columns
    are ``fisher_SCALE_gGAUSSIAN_meanAXIS`` and ``…_stdAXIS``.

    The mixture comes with fadm, and was fitted on photos of leaves without their labels. So this
    learns nothing from your photos, and its rows are cached. Give it photos in their own colours.
    Around a leaf or lesion it sees the region's own mean colour.

    Parameters
    ----------
    centred : bool, default=True
        Whether the whole photo is weighted towards its middle, where the subject usually is. A leaf
        or lesion is always weighted evenly.
    region : {"photo", "leaf", "lesion"}, default="photo"
        The pixels that are described. An empty region gives zeros.
    segmenter : str, int, function or object, default=the newest method
        Finds the masks that a photo does not come with: "kmeans", "hsv", "otsu", a segmenter, a
        function from a photo to ``(leaf, lesion)``, or the number of a method of `LesionSegmenter`.
    size : int or None, default=224
        Resize each photo first, keeping its shape, to the area of a square of this side.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    References
    ----------
    .. [1] Perronnin, F., Sánchez, J. and Mensink, T. (2010). Improving the Fisher kernel for
       large-scale image classification. European Conference on Computer Vision.

    Examples
    --------
    >>> import fadm
    >>> row = fadm.FisherFeatures().transform([fadm.draw_leaf("brown_spot").image])[0]
    >>> row.shape, round(float(row @ row), 3)  # 3 × 32 × 2 × 20, and three lengths of 1
    ((3840,), 3.0)
    """

    dtype = np.float32

    def __init__(
        self,
        *,
        centred: bool = True,
        region: str = "photo",
        segmenter: AnySegmenter = DEFAULT_SEGMENTER,
        size: int | None = SIDE,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        super().__init__(region=region, segmenter=segmenter, size=size, n_jobs=n_jobs, cache=cache)
        self.centred = centred

    def check_params(self) -> None:
        super().check_params()
        if self.centred not in (True, False):
            raise InputError(f"centred must be True or False, not {self.centred!r}.")

    def idle_parameters(self) -> list[str]:
        return super().idle_parameters() + ([] if self.region == "photo" else ["centred"])

    def phrase(self) -> str:
        vectors = f"Fisher vectors ({COMPONENTS} Gaussians) of local colour and texture"
        return self._in_region(vectors, "Perronnin et al. 2010")

    def feature_names(self) -> list[str]:
        return list(_names())

    def measure(self, region: Region) -> np.ndarray:
        rgb = as_rgb(region.image if region.mask is None else region.filled(region.image))
        rgb = _at_least(rgb[region.box], cv2.BORDER_REPLICATE)
        scales = descriptors(rgb)
        if region.mask is None:
            weights = _frame_weights(scales[0].shape[1:], bool(self.centred))
        else:
            inside = _at_least(region.mask[region.box].astype(np.float32), cv2.BORDER_CONSTANT)
            weights = cv2.pyrDown(cv2.pyrDown(inside)).ravel()
        return np.concatenate([fisher_vector(each.reshape(_WIDTH, -1), weights) for each in scales])


def descriptors(rgb: np.ndarray) -> list[np.ndarray]:
    """For each of `SCALES`, the signed roots of the measures, of shape (20, rows, columns)."""
    whole = cv2.cvtColor(rgb * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
    half = cv2.pyrDown(whole)
    scales = [local_texture(whole, 4), local_texture(half, 2), local_texture(cv2.pyrDown(half))]
    for measures in scales:
        _take_signed_roots(measures.ravel())
    return scales


def fisher_vector(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of descriptors in columns, each with a weight."""
    axes, priors, means, variances = mixture()
    powers = np.empty((2 * _WIDTH + 1, len(weights)), np.float32)
    np.matmul(axes, points, out=powers[:_WIDTH])
    np.square(powers[:_WIDTH], out=powers[_WIDTH:-1])
    powers[-1] = 1
    posteriors, spare = _log_densities() @ powers, np.empty(len(weights), np.float32)
    _subtract_best(posteriors, spare)
    _share_weights(np.exp(posteriors, out=posteriors), weights, spare)
    sums = (posteriors @ powers.T).astype(float)
    first, second, mass = sums[:, :_WIDTH], sums[:, _WIDTH:-1], sums[:, -1:]
    by_mean = (first - means * mass) / np.sqrt(variances)
    by_deviation = ((second - 2 * means * first + means**2 * mass) / variances - mass) / np.sqrt(2)
    vector = (np.hstack([by_mean, by_deviation]) / np.sqrt(priors)[:, None]).ravel()
    return (np.sign(vector) * np.sqrt(np.abs(vector) / np.abs(vector).sum())).astype(np.float32)


@cache
def mixture() -> Mixture:
    with (files("fadm.features") / MIXTURE_FILE).open("rb") as file:
        return Mixture(**np.load(file))


@cache
def _log_densities() -> np.ndarray:
    """What multiplies x, x² and 1 to give each Gaussian's weighted log-density, less a constant."""
    _, priors, means, variances = mixture()
    constant = np.log(priors) - (means**2 / variances + np.log(variances)).sum(axis=1) / 2
    return np.column_stack([means / variances, -0.5 / variances, constant]).astype(np.float32)


@cache
def _names() -> tuple[str, ...]:
    return tuple(
        f"fisher_{scale}_g{component}_{parameter}{axis}"
        for scale in SCALES
        for component in range(COMPONENTS)
        for parameter in ("mean", "std")
        for axis in range(_WIDTH)
    )


@lru_cache(maxsize=16)
def _frame_weights(shape: tuple[int, int], centred: bool) -> np.ndarray:
    rows, columns = (np.linspace(-1, 1, side, dtype=np.float32) for side in shape)
    return np.exp(-(rows[:, None] ** 2 + columns**2) * centred / _CENTRE_SPREAD).ravel()


def _at_least(image: np.ndarray, border: int) -> np.ndarray:
    below, right = (max(_LEAST_SIDE - side, 0) for side in image.shape[:2])
    return cv2.copyMakeBorder(image, 0, below, 0, right, border) if below or right else image


@fast_kernel
def _take_signed_roots(values: np.ndarray) -> None:
    for i in range(len(values)):
        root = np.sqrt(abs(values[i]))
        values[i] = root if values[i] > 0 else -root


@fast_kernel
def _subtract_best(logs: np.ndarray, best: np.ndarray) -> None:
    """From each column, so that the exponentials cannot overflow."""
    for i in range(len(best)):
        best[i] = logs[0, i]
    for k in range(1, len(logs)):
        for i in range(len(best)):
            best[i] = max(best[i], logs[k, i])
    for k in range(len(logs)):
        for i in range(len(best)):
            logs[k, i] = max(logs[k, i] - best[i], np.float32(_LEAST_LOG_RATIO))


@fast_kernel
def _share_weights(densities: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> None:
    """Scale each column to add up to its point's weight."""
    for i in range(len(totals)):
        totals[i] = 0
    for k in range(len(densities)):
        for i in range(len(totals)):
            totals[i] += densities[k, i]
    for i in range(len(totals)):
        totals[i] = weights[i] / totals[i]
    for k in range(len(densities)):
        for i in range(len(totals)):
            densities[k, i] *= totals[i]

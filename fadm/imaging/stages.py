"""The paper's preprocessing and segmentation, as scikit-learn transformers."""

import numpy as np

from fadm.datasets.images import WORKING_SIZE, as_rgb
from fadm.engine.transformer import ImageTransformer
from fadm.imaging.preprocess import enhance, preprocess
from fadm.imaging.segment import check_threshold, lab_mask, overlay
from fadm.support.errors import check_whole


class Preprocessor(ImageTransformer):
    """Resize and enhance each photo, as the paper does.

    Parameters
    ----------
    size : int, default=256
        The side of the square result, in pixels.
    keep_aspect : bool, default=False
        Whether to centre the photo on black, in place of stretching it.
    normalize : bool, default=True
        Whether to stretch the values to 0–255, all channels together.
    equalize : bool, default=True
        Whether to apply adaptive histogram equalisation (CLAHE [2]_) to the lightness.
    clip_limit : float, default=2.0
        The equalisation's limit on contrast, as a multiple of a flat histogram's height.
    tiles : int, default=8
        The equalisation's tiles along each side.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    References
    ----------
    .. [1] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.
    .. [2] Zuiderveld, K. (1994). Contrast limited adaptive histogram equalization. Graphics Gems
       IV, 474–485.

    Examples
    --------
    Levels from 100 to 150 are stretched, so 110 goes a fifth of the way to 255:

    >>> import numpy as np
    >>> import fadm
    >>> dull = np.array([[100, 110], [140, 150]], np.uint8)
    >>> fadm.Preprocessor(2, equalize=False).transform([dull])[0, :, :, 0].tolist()
    [[0, 51], [204, 255]]
    """

    resizes = True

    def __init__(
        self,
        size: int = WORKING_SIZE,
        *,
        keep_aspect: bool = False,
        normalize: bool = True,
        equalize: bool = True,
        clip_limit: float = 2.0,
        tiles: int = 8,
        n_jobs: int | None = -1,
    ) -> None:
        self.size = size
        self.keep_aspect = keep_aspect
        self.normalize = normalize
        self.equalize = equalize
        self.clip_limit = clip_limit
        self.tiles = tiles
        self.n_jobs = n_jobs

    @property
    def moves_pixels(self) -> bool:  # type: ignore[override]
        """A mask is stretched with its photo, but not padded."""
        return self.keep_aspect

    def check_params(self) -> None:
        check_whole("size", self.size, 1, 4096)
        check_whole("tiles", self.tiles, 1, 256)

    def idle_parameters(self) -> list[str]:
        return [] if self.equalize else ["clip_limit", "tiles"]

    def decode_size(self) -> int:
        return max(self.size, WORKING_SIZE)

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        contrast = self.normalize, self.equalize, self.clip_limit, self.tiles
        return preprocess(image, self.size, self.keep_aspect, *contrast)


class LabSegmenter(ImageTransformer):
    """Keep the pixels that are redder than a threshold, and make the rest black.

    This is the mask of the paper [1]_, on Lab's a*, the axis from green to red. It takes paper and
    soil too, so it is no measure of disease.

    Parameters
    ----------
    threshold : str or float, default="otsu"
        A method that chooses it for each image: "otsu" [2]_, "isodata", "li", "mean", "minimum",
        "triangle" or "yen". Or a fixed a*, where 0 is grey.
    enhance : bool, default=False
        Whether to find the mask on an enhanced copy. After
        ``Preprocessor(normalize=False, equalize=False)``, this lays it on the original colours.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    See Also
    --------
    lab_mask : The mask itself.
    LesionSegmenter : Keeps the lesions alone.

    References
    ----------
    .. [1] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.
    .. [2] Otsu, N. (1979). A threshold selection method from gray-level histograms. IEEE
       Transactions on Systems, Man, and Cybernetics 9, 62–66.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> green, brown = [40, 160, 40], [150, 80, 30]
    >>> fadm.LabSegmenter().transform([np.array([[green, brown]], np.uint8)]).tolist()
    [[[[0, 0, 0], [150, 80, 30]]]]
    """

    libraries = ("scikit-image",)
    moves_pixels = False

    def __init__(
        self, threshold: str | float = "otsu", *, enhance: bool = False, n_jobs: int | None = -1
    ) -> None:
        self.threshold = threshold
        self.enhance = enhance
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_threshold(self.threshold)

    def masks(
        self, image: np.ndarray, leaf: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """As a family's segmenter. It finds no outline, so the leaf is the whole frame."""
        leaf = np.ones(image.shape[:2], bool) if leaf is None else leaf
        return leaf, self._mask(as_rgb(image)) & leaf

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return overlay(rgb := as_rgb(image), self._mask(rgb))

    def _mask(self, rgb: np.ndarray) -> np.ndarray:
        return lab_mask(enhance(rgb) if self.enhance else rgb, self.threshold)

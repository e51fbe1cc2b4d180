"""What the families that describe a region share."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from fadm.datasets.masks import Drawing
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import OpenPhoto
from fadm.engine.stage import ROW, Chain, Stage
from fadm.features.regions import (
    REGIONS,
    FindMasks,
    Region,
    SelectRegion,
    WholePhoto,
)
from fadm.features.segmenters import DEFAULT_SEGMENTER, AnySegmenter, as_segmenter
from fadm.imaging.channels import GREY, Channels, TextureFamily, channel_names
from fadm.imaging.preprocess import check_image
from fadm.imaging.stages import LabSegmenter
from fadm.support.errors import InputError, check_choice, check_whole

LEVELS = 32
"""Few enough for a lesion's pixels to fill a matrix of them."""
MOST_VALUES = 16
"""Of radii, distances or frequencies. It bounds the work that a model file can ask for."""


class RegionalFeatures(FeatureExtractor):
    """A family that describes the photo, its leaves or their lesions. It defines `measure`."""

    def __init__(
        self,
        *,
        region: str = "photo",
        segmenter: AnySegmenter = DEFAULT_SEGMENTER,
        size: int | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        self.region = region
        self.segmenter = segmenter
        self.size = size
        self.n_jobs = n_jobs
        self.cache = cache

    @abstractmethod
    def measure(self, region: Region) -> np.ndarray:
        """The row of a region that has at least one pixel."""

    def check_params(self) -> None:
        check_choice("region", self.region, REGIONS)
        if self.size is not None:
            check_whole("size", self.size, 1, 4096)
        (segmenter := as_segmenter(self.segmenter)).check_params()
        if self.region == "leaf" and isinstance(segmenter, LabSegmenter):
            raise InputError("The paper's mask (otsu) finds no leaf. Use it with region=lesion.")

    def idle_parameters(self) -> list[str]:
        return [] if isinstance(self._stages()[0], FindMasks) else ["segmenter"]

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return self.describe(image)

    def describe(
        self,
        image: np.ndarray,
        *,
        leaf: np.ndarray | None = None,
        lesion: np.ndarray | None = None,
    ) -> np.ndarray:
        """Describe one image, with any masks that you have as arrays.

        Parameters
        ----------
        image : ndarray of uint8, of shape (height, width, 3) or (height, width)
            In RGB, or in grey.
        leaf, lesion : ndarray of shape (height, width), optional
            True or non-zero inside. The segmenter finds any that the region needs and is not given.

        Returns
        -------
        ndarray of shape (n_features,)
            Its row.
        """
        self.check_params()
        check_image(image)
        drawn = Drawing(_as_mask("leaf", leaf, image), _as_mask("lesion", lesion, image))
        first, *later = self._stages()
        value: Any
        if isinstance(first, FindMasks):
            value = first.segmented(image, drawn)
        elif leaf is None and lesion is None:
            value = WholePhoto(self.size).apply(image, None)
        else:
            raise InputError(
                'A mask has no effect on the whole photo. Set region="leaf" or "lesion".'
            )
        for stage in later:
            value = stage.apply(value, None)  # type: ignore[arg-type]
        return value

    def _in_region(self, features: str, source: str) -> str:
        """For `phrase`: these features, where they are measured, and their source."""
        where = {"photo": "of the whole photo", "leaf": "in the leaf", "lesion": "in the lesions"}
        channels = self.on_channels() if isinstance(self, TextureFamily) else ""
        return f"{features} {where[self.region]}{channels} ({source})"

    def row(self, region: Any) -> np.ndarray:
        """That of any region, even an empty one."""
        return self.measure(region) if region.area else np.zeros(len(self.feature_names()))

    def _stages(self) -> Chain:
        if self.region == "photo":
            return WholePhoto(self.size), MeasureRegion(self)
        return self._find_masks(), SelectRegion(self.region), MeasureRegion(self)

    def _chains(self) -> list[Chain]:
        if type(self).transform_one is not RegionalFeatures.transform_one:
            return [(self,)]  # A user's subclass.
        return [self._stages()]

    def _find_masks(self) -> FindMasks:
        return FindMasks(
            as_segmenter(self.segmenter), self.size, detailed=not self.is_of_format_3()
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """A named segmenter has parameters too."""
        params = super().get_params(deep)
        if deep and isinstance(self.segmenter, str):
            own = as_segmenter(self.segmenter).get_params()
            params |= {f"segmenter__{name}": value for name, value in own.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        self.segmenter = params.pop("segmenter", self.segmenter)
        if any(name.startswith("segmenter__") for name in params):
            self.segmenter = as_segmenter(self.segmenter)
        return super().set_params(**params)

    def __sklearn_clone__(self) -> Self:
        """A taught segmenter stays taught, as nothing here fits it."""
        clone = super().__sklearn_clone__()
        clone.segmenter = copy.deepcopy(self.segmenter)
        return clone


class RegionalTexture(TextureFamily, RegionalFeatures):
    """One that describes the texture of each of its channels. `measure` sees that as the grey."""

    def __init__(
        self,
        *,
        channels: Channels = GREY,
        region: str = "photo",
        segmenter: AnySegmenter = DEFAULT_SEGMENTER,
        size: int | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        super().__init__(region=region, segmenter=segmenter, size=size, n_jobs=n_jobs, cache=cache)
        self.channels = channels

    def check_params(self) -> None:
        super().check_params()
        channel_names(self.channels)

    def row(self, region: Region) -> np.ndarray:
        if not region.area:
            return super().row(region)
        return np.concatenate([self.measure(each) for each in region.in_channels(self.channels)])


class GreyLevelFeatures(RegionalTexture):
    """A family that counts a region's grey levels, in a few equal steps."""

    def __init__(
        self,
        levels: int = LEVELS,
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
        self.levels = levels

    def check_params(self) -> None:
        super().check_params()
        check_whole("levels", self.levels, 2, 256)


class MeasureRegion(Stage):
    """A family's last step. The steps before it are shared with the other families."""

    takes = WholePhoto.gives
    gives = ROW

    def __init__(self, family: RegionalFeatures) -> None:
        self.family = family
        self.dtype = family.dtype  # type: ignore[misc]

    def feature_names(self) -> list[str]:
        return self.family.feature_names()

    def versions(self) -> dict[str, str]:
        return self.family.versions()

    def apply(self, image: Any, photo: OpenPhoto | None) -> np.ndarray:
        return self.family.row(image)


def as_values(value: Any) -> tuple:
    """A setting that is one value, or several."""
    return tuple(value) if isinstance(value, Sequence | np.ndarray) else (value,)


def listed(value: object) -> str:
    """A setting's values, for a sentence.

    >>> listed((1, 2, 3)), listed(4)
    ('1, 2 and 3', '4')
    """
    *most, last = map(str, as_values(value))
    return f"{', '.join(most)} and {last}" if most else last


def check_values(what: str, value: object, check: Callable[[Any], None]) -> None:
    values = (value,) if isinstance(value, str) else as_values(value)
    for each in values:
        check(each)
    if not 0 < len(set(values)) == len(values) <= MOST_VALUES:
        raise InputError(f"{what} takes from 1 to {MOST_VALUES} different values, not {value!r}.")


def _as_mask(name: str, mask: np.ndarray | None, image: np.ndarray) -> np.ndarray | None:
    if mask is not None and np.shape(mask) != image.shape[:2]:
        raise InputError(
            f"The {name} mask must have the image's shape, {image.shape[:2]}, not {np.shape(mask)}."
        )
    return None if mask is None else np.ascontiguousarray(mask, bool)

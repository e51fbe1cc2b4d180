"""All that a family takes as its `segmenter`."""

from collections.abc import Callable
from inspect import isroutine
from numbers import Integral
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from sklearn.frozen import FrozenEstimator

from fadm.datasets.masks import fit_mask
from fadm.engine.stage import Stage
from fadm.imaging.stages import LabSegmenter
from fadm.segmentation.hsv import HSVSegmenter
from fadm.segmentation.kmeans import KMeansSegmenter
from fadm.segmentation.leaf import LesionSegmenter
from fadm.support.errors import InputError, StageError, check_choice

DEFAULT_SEGMENTER = LesionSegmenter().method
"""A model file keeps this number, and the method's version. So its masks cannot change unseen."""
NAMED_SEGMENTERS = {
    "default": LesionSegmenter,
    "kmeans": KMeansSegmenter,
    "hsv": HSVSegmenter,
    "otsu": LabSegmenter,
}
Masks: TypeAlias = tuple[np.ndarray, np.ndarray]


@runtime_checkable
class _HasMasks(Protocol):
    def masks(self, image: np.ndarray, leaf: np.ndarray | None) -> Masks:
        """The leaves, unless they are given, and their lesions."""


@runtime_checkable
class Segmenter(_HasMasks, Protocol):
    """What all of ours have in common."""

    def check_params(self) -> None: ...

    def get_params(self) -> dict[str, Any]: ...

    def decode_size(self) -> int: ...

    def versions(self) -> dict[str, str]: ...


AnySegmenter: TypeAlias = str | int | Segmenter | Callable[[np.ndarray], Masks]


def as_segmenter(given: Any) -> Segmenter:
    if isinstance(given, FrozenEstimator):
        given = given.estimator
    if isinstance(given, str):
        check_choice("segmenter", given, NAMED_SEGMENTERS)
        return NAMED_SEGMENTERS[given]()
    if isinstance(given, Integral):
        return LesionSegmenter(method=int(given))
    if isinstance(given, type) or not (isinstance(given, _HasMasks) or callable(given)):
        raise InputError(
            f"segmenter must be one of {', '.join(NAMED_SEGMENTERS)}, a function from a photo to "
            f"(leaf, lesion), or an object with such a method called masks. It is {given!r}."
        )
    return given if isinstance(given, Segmenter) else OwnSegmenter(given)


class OwnSegmenter(Stage):
    """A user's function or object. We cannot see it change, so nothing after it is cached."""

    def __init__(self, finder: Any) -> None:
        self.finder = finder

    def phrase(self) -> str:
        return f"segmentation by the custom step {self._name()}"

    def _name(self) -> str:
        return self.finder.__name__ if isroutine(self.finder) else type(self.finder).__name__

    def masks(self, image: np.ndarray, leaf: np.ndarray | None) -> Masks:
        find: Any = self.finder.masks if isinstance(self.finder, _HasMasks) else self.finder
        found = find(image.copy())
        shapes = [np.shape(mask) for mask in found] if isinstance(found, tuple | list) else []
        if shapes != [image.shape[:2]] * 2:
            gave = f"shapes {shapes}" if shapes else type(found).__name__
            raise StageError(
                f"The segmenter {self._name()} must give two masks, (leaf, lesion), of the "
                f"photo's shape, {image.shape[:2]}. It gave {gave}."
            )
        own, lesion = (np.asarray(mask) > 0 for mask in found)
        return own if leaf is None else fit_mask(leaf, image.shape), lesion

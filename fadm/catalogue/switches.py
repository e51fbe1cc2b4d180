"""Steps that a sweep can turn on and off by name, wherever they sit in a model."""

from collections.abc import Iterable

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from fadm.engine.extractors import ImageFeatures
from fadm.features.regional import RegionalFeatures
from fadm.features.shape import ShapeFeatures
from fadm.imaging.stages import LabSegmenter, Preprocessor
from fadm.models.parts import all_parts
from fadm.segmentation.leaf import MaskingSegmenter
from fadm.support.errors import InputError

AUGMENTATION, SEGMENTATION, EQUALISATION = "augmentation", "segmentation", "equalisation"
_SPELLINGS = {
    **dict.fromkeys([AUGMENTATION, "augment"], AUGMENTATION),
    **dict.fromkeys([SEGMENTATION, "segment"], SEGMENTATION),
    **dict.fromkeys([EQUALISATION, "equalization", "equalise", "equalize"], EQUALISATION),
}


def switch_named(name: str, values: Iterable[object]) -> str | None:
    """The switch that a setting means. None for a parameter, as when `segment` is given a step."""
    if name == "segment" and not all(isinstance(value, str | int) for value in values):
        return None
    return _SPELLINGS.get(name)


def is_on(switch: str, value: object) -> bool:
    """Augmentation also takes the images a class.

    >>> is_on("segmentation", "Off"), is_on("equalisation", True), is_on("augmentation", 300)
    (False, True, True)
    """
    if isinstance(value, str) and value.casefold() in ("on", "off"):
        return value.casefold() == "on"
    most = 10**6 if switch == AUGMENTATION else 1
    if not (isinstance(value, int) and 0 <= value <= most):
        number = ", or a number of images a class" if switch == AUGMENTATION else ""
        raise InputError(f"{switch} can be on or off{number}, not {value!r}.")
    return value > 0


def has_switch(model: BaseEstimator, switch: str) -> bool:
    parts = all_parts(model)
    if switch == SEGMENTATION:
        return any(_is_segmenter(part) or _has_region(part) for part in parts)
    return switch == AUGMENTATION or any(isinstance(part, Preprocessor) for part in parts)


def set_switch(model: BaseEstimator, switch: str, value: object) -> None:
    """In place. With segmentation on, a family that describes the whole photo takes the leaf."""
    if switch == AUGMENTATION:
        raise InputError("Augmentation is no part of a model. Use the `augment` option for it.")
    on = is_on(switch, value)
    for part in list(all_parts(model, frozen=False)):
        if switch == EQUALISATION and isinstance(part, Preprocessor):
            part.set_params(equalize=on)
        elif switch == SEGMENTATION and isinstance(part, RegionalFeatures):
            part.set_params(
                region=("leaf" if part.region == "photo" else part.region) if on else "photo"
            )
        elif switch == SEGMENTATION and not on:
            _remove_segmenters(part)


def _remove_segmenters(part: object) -> None:
    if isinstance(part, Pipeline):
        part.steps = [(name, step) for name, step in part.steps if not _is_segmenter(step)]
    elif isinstance(part, ImageFeatures):
        stages = part.get_params(deep=False).items()
        part.set_params(**{name: None for name, stage in stages if _is_segmenter(stage)})


def _has_region(step: object) -> bool:
    """The shapes are those of masks, so that family cannot do without its segmenter."""
    return isinstance(step, RegionalFeatures) and not isinstance(step, ShapeFeatures)


def _is_segmenter(step: object) -> bool:
    step = step.estimator if isinstance(step, FrozenEstimator) else step
    return isinstance(step, LabSegmenter | MaskingSegmenter)

"""The segmenters of earlier formats keep their masks."""

from fadm.persistence.frozen.segmenters import LesionSegmenterV1, TaughtSegmenterV1
from fadm.persistence.migrations.walk import estimators_in
from fadm.segmentation.leaf import LesionSegmenter
from fadm.severity.taught import TaughtSegmenter


def migrate_segmenters(model: object, version: int) -> None:
    if version <= 2:
        _freeze_segmenters(model)


def _freeze_segmenters(model: object) -> None:
    """Each becomes its frozen class in place, so that whatever holds it needs no change."""
    for part in estimators_in(model, set()):
        if type(part) is LesionSegmenter and part.method != 1:
            part.__class__ = LesionSegmenterV1
        elif type(part) is TaughtSegmenter:
            part.__class__ = TaughtSegmenterV1

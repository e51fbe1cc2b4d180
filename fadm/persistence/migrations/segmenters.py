"""The segmenters of earlier formats keep their masks."""

from fadm.models.parts import estimators_in
from fadm.persistence.frozen.segmenters import LesionSegmenterV1, TaughtSegmenterV1
from fadm.persistence.frozen.taught import TaughtSegmenterV2
from fadm.segmentation.leaf import LesionSegmenter
from fadm.severity.taught import TaughtSegmenter


def migrate_segmenters(model: object, version: int) -> None:
    """Each becomes its frozen class in place, so that whatever holds it needs no change.

    From format 3 on, a `LesionSegmenter` and a feature family name their own method.
    """
    for part in estimators_in(model):
        if type(part) is LesionSegmenter and part.method != 1 and version <= 2:
            part.__class__ = LesionSegmenterV1
        elif type(part) is TaughtSegmenter and version <= 3:
            part.__class__ = TaughtSegmenterV1 if version <= 2 else TaughtSegmenterV2

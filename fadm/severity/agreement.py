"""How well a segmenter's masks agree with what the user drew or painted."""

from collections.abc import Sequence

import numpy as np

from fadm.segmentation.found import Leaves
from fadm.severity.lessons import Drawing, Lesson

Scores = dict[str, float]


def agreement(lessons: Sequence[Lesson], found: Sequence[Leaves]) -> Scores:
    """The scores that these lessons allow. A mask that a segmenter wrote scores nothing."""
    pairs = list(zip(lessons, found, strict=True))
    drawn = [
        (own.drawing, got)
        for own, got in pairs
        if own.drawing and own.shows_lesions and not own.is_unedited
    ]
    outlined = [(own.drawing, got) for own, got in pairs if own.drawing and own.shows_outline]
    painted = [(own.strokes.parts, own.parts_found(got)) for own, got in pairs if own.strokes]
    scores = _of_drawings(drawn) if drawn else {}
    if outlined:
        scores["leaf_iou"] = _pooled_iou([(own.leaf, got.leaf) for own, got in outlined])
    if painted:
        scores["stroke_accuracy"] = _balanced_accuracy(
            *map(np.concatenate, zip(*painted, strict=True))
        )
    return scores


def is_worse(taught: Scores, default: Scores) -> bool:
    """By the lesions' IoU, by both scores of the percentage, or by the strokes, as printed."""
    gain = {name: round(taught[name], 2) - round(default[name], 2) for name in taught}
    if "lesion_iou" in gain:
        return gain["lesion_iou"] < 0 or (gain["concordance"] < 0 and gain["error"] > 0)
    return any(value < 0 for value in gain.values())


def disagreement(lesson: Lesson, found: Leaves) -> float:
    """From 0 to 1, for one photo."""
    if lesson.strokes:
        return 1 - _balanced_accuracy(lesson.strokes.parts, lesson.parts_found(found))
    assert lesson.drawing
    if not lesson.shows_lesions:
        return 1 - _pooled_iou([(lesson.drawing.leaf, found.leaf)])
    wrong = int(np.count_nonzero(lesson.drawing.lesion ^ found.lesion))
    return wrong / (int(np.count_nonzero(lesson.drawing.leaf | found.leaf)) or 1)


def concordance(true: np.ndarray, got: np.ndarray) -> float:
    """Lin's. It is 1 if both are one and the same constant."""
    spread = true.var() + got.var() + (true.mean() - got.mean()) ** 2
    return float(2 * np.mean((true - true.mean()) * (got - got.mean())) / spread) if spread else 1.0


def _of_drawings(pairs: Sequence[tuple[Drawing, Leaves]]) -> Scores:
    true, got = np.array([[_percentage(masks) for masks in pair] for pair in pairs]).T
    return {
        "lesion_iou": _pooled_iou([(own.lesion, found.lesion) for own, found in pairs]),
        "concordance": concordance(true, got),
        "error": float(np.abs(true - got).mean()),
    }


def _percentage(masks: Drawing | Leaves) -> float:
    return 100 * int(np.count_nonzero(masks.lesion)) / (int(np.count_nonzero(masks.leaf)) or 1)


def _pooled_iou(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> float:
    both = sum(int(np.count_nonzero(first & second)) for first, second in pairs)
    either = sum(int(np.count_nonzero(first | second)) for first, second in pairs)
    return both / either if either else 1.0


def _balanced_accuracy(true: np.ndarray, got: np.ndarray) -> float:
    return float(np.mean([(got[true == part] == part).mean() for part in np.unique(true)]))

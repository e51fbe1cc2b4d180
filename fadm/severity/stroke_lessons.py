"""What a segmenter learns from strokes, and how it then changes its answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fadm.segmentation.found import Doubt
from fadm.segmentation.leaf import Crop, crops
from fadm.segmentation.outlines import Outline, drawn_outlines
from fadm.segmentation.pieces import coverage
from fadm.severity.canvas import COLOUR_WIDTHS, Canvas, lesion_canvas
from fadm.severity.correction import Correction, Evidence, fit_correction
from fadm.severity.examples import view_of
from fadm.severity.learning import PAINTED_LEAF_AREA
from fadm.severity.lessons import Lesson, TeachingPhoto
from fadm.severity.mending import (
    canvas_of_outlines,
    lesion_marks,
    mended_outlines,
    outline_marks,
    with_scores,
)
from fadm.severity.painted_photos import PaintedPhoto, painted_photo, strokes_on
from fadm.severity.strokes import parts_of

UNSURE = 0.4
"""A little paint could turn a pixel whose corrected score is nearer to 0 than this."""
OUTLINE_BOOST, LEAST_OUTLINE_PAINT = 3, 0.0015
"""A dab on one stalk should mend that photo, and not every outline. So it is boosted less than on
lesions, and teaches only if it contradicts the outline in this fraction of the photo."""


@dataclass(frozen=True)
class Base:
    """The answers that strokes correct. Two with the same `digest` give the same."""

    digest: str
    outlines: Callable[[TeachingPhoto], list[Outline]] = field(compare=False)
    lesions: Callable[[Crop], tuple[np.ndarray, Doubt | None, float]] = field(compare=False)


class FromStrokes(NamedTuple):
    """All that strokes taught, as values that a model file can hold."""

    outline_correction: Correction = []  # noqa: RUF012  Never changed.
    lesion_correction: Correction = []  # noqa: RUF012
    healthy_colours: Sequence[np.ndarray] = ()
    """For each leaf with green strokes, their usual colour, in kernel widths."""
    painted: Sequence[PaintedPhoto] = ()

    def parts_on(self, rgb: np.ndarray) -> np.ndarray | None:
        """Each pixel's part, if this is one of the painted photos."""
        return parts_of(strokes_on(rgb, self.painted), rgb.shape)

    def outlines(
        self, rgb: np.ndarray, outlines: list[Outline], parts: np.ndarray | None
    ) -> list[Outline]:
        if parts is None and not self.outline_correction:
            return outlines
        return mended_outlines(rgb, outlines, self.outline_correction, parts)

    def lesions(
        self, crop: Crop, lesion: np.ndarray, doubt: Doubt | None, parts: np.ndarray | None
    ) -> tuple[np.ndarray, Doubt | None, float]:
        """A leaf's corrected lesions, any doubt that stands, and the fraction that is unsure."""
        if (canvas := _canvas(crop, lesion)) is None:
            return lesion, doubt, 0.0
        marks = None if parts is None else lesion_marks(parts, crop.box, canvas.mask.shape)
        scores = canvas.scores(self.lesion_correction, marks)
        is_healthy = scores[canvas.judged] < 0
        # A leaf with no green is judged rightly once a leaf of its colour has been painted.
        if doubt and is_healthy.any():
            own = _usual_colour(canvas, is_healthy)
            if any(np.linalg.norm(own - known) < 1 for known in self.healthy_colours):
                doubt = None
        unsure = float((np.abs(scores[canvas.judged]) < UNSURE).mean())
        return crop.leaf & with_scores(lesion, canvas, scores), doubt, unsure


def learn_strokes(lessons: Sequence[Lesson], base: Base) -> FromStrokes:
    """Outlines first, as a leaf's lesions are judged within its outline."""
    lessons = [lesson for lesson in lessons if lesson.strokes or lesson.fills_frame]
    of_outlines = fit_correction([lesson.kept(_outline_evidence, base) for lesson in lessons])
    key = _Corrected(b"".join(map(np.ndarray.tobytes, of_outlines)), of_outlines)
    leaves = [leaf for lesson in lessons for leaf in lesson.kept(_lesion_evidence, base, key)]
    return FromStrokes(
        of_outlines,
        fit_correction([evidence for evidence, _ in leaves]),
        [colour for _, colour in leaves if colour is not None],
        [photo for lesson in lessons for photo in lesson.kept(_painted_photos)],
    )


@dataclass(frozen=True)
class _Corrected:
    content: bytes
    correction: Correction = field(compare=False)


def _painted_photos(lesson: Lesson) -> list[PaintedPhoto]:
    return [painted_photo(lesson.photo.rgb, layer) for layer in lesson.layers]


def _parts(lesson: Lesson) -> np.ndarray:
    parts = parts_of(lesson.layers, lesson.photo.rgb.shape)
    assert parts is not None
    return parts


def _outline_evidence(lesson: Lesson, base: Base) -> Evidence:
    canvas = canvas_of_outlines(lesson.photo.rgb, base.outlines(lesson.photo))
    marks = outline_marks(_parts(lesson), canvas.mask.shape)
    is_wrong = np.where(canvas.mask, marks < 0, marks > 0)
    if coverage(is_wrong) < LEAST_OUTLINE_PAINT:
        marks[is_wrong] = 0
    return canvas.evidence(marks, OUTLINE_BOOST)


def _lesion_evidence(
    lesson: Lesson, base: Base, of_outlines: _Corrected
) -> list[tuple[Evidence, np.ndarray | None]]:
    """For each painted leaf: the evidence, and the colour of any green strokes."""
    rgb, parts, found = lesson.photo.rgb, _parts(lesson), []
    if lesson.drawing:
        outlines = drawn_outlines(lesson.drawing.leaf)
    else:
        outlines = mended_outlines(rgb, base.outlines(lesson.photo), of_outlines.correction, parts)
    for crop in crops(rgb, outlines):
        if not lesion_marks(parts, crop.box, crop.mask.shape)[crop.mask].any():
            continue
        if canvas := _canvas(crop, base.lesions(crop)[0]):
            marks = lesion_marks(parts, crop.box, canvas.mask.shape)
            is_healthy = marks[canvas.judged] < 0
            colour = _usual_colour(canvas, is_healthy) if is_healthy.any() else None
            found.append((canvas.evidence(marks), colour))
    return found


def _canvas(crop: Crop, lesion: np.ndarray) -> Canvas | None:
    view = view_of(crop, lesion, PAINTED_LEAF_AREA)
    return lesion_canvas(*view) if view.leaf.any() else None


def _usual_colour(canvas: Canvas, chosen: np.ndarray) -> np.ndarray:
    return np.median(canvas.inputs[chosen, : len(COLOUR_WIDTHS)], axis=0)

"""Photos that are open for teaching, with what the user drew or painted on them."""

import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from fadm.datasets.dataset import Dataset
from fadm.datasets.images import ImageLike, as_rgb
from fadm.datasets.masks import fit_mask
from fadm.engine.photo import OpenPhoto, Photo, as_photos, pixels
from fadm.engine.run import Plan, run
from fadm.engine.stage import Stage
from fadm.segmentation.found import Leaves, drawn_leaves
from fadm.segmentation.leaf import DETAIL, at_detail, default_lesions, with_lesions
from fadm.segmentation.outlines import Outline, find_outlines
from fadm.segmentation.pieces import overlap, pieces
from fadm.severity.drawn import checked_drawing, likeness_of_ours
from fadm.severity.strokes import BACKGROUND, HEALTHY, LEAF, LESION, Layer, Strokes, read_strokes
from fadm.support.errors import ImageError, InputError
from fadm.support.files import PathLike
from fadm.support.outputs import is_unedited
from fadm.support.parallel import Work

UNEDITED = 0.995
"""With this IoU, a mask is a copy of the default's."""
SPECK = 1e-4
"""Of the frame."""
Read = TypeVar("Read")


@dataclass(frozen=True, eq=False)
class TeachingPhoto:
    """A photo at the size that it is measured at. What the default finds in it is kept."""

    rgb: np.ndarray

    @classmethod
    def of(cls, photo: ImageLike | Photo) -> Self:
        return cls(at_detail(as_rgb(pixels(photo, DETAIL))))

    @cached_property
    def outlines(self) -> list[Outline]:
        return find_outlines(self.rgb)

    @cached_property
    def leaf(self) -> np.ndarray:
        """The default's outlines as one mask, at the size that they were found at."""
        whole = np.zeros(self.outlines[0].frame if self.outlines else (1, 1), bool)
        for outline in self.outlines:
            whole[outline.piece.box] |= outline.piece.mask
        return whole

    @cached_property
    def default(self) -> Leaves:
        return with_lesions(self.rgb, self.outlines, default_lesions)

    def painted(self, strokes: PathLike | np.ndarray) -> "Lesson":
        """With the strokes of a PNG, or of its RGBA pixels."""
        return Lesson(self, strokes=read_strokes(strokes, self.rgb.shape))

    def drawn(self, leaf: np.ndarray | None, lesion: np.ndarray) -> "Lesson":
        """With all its lesions drawn and, unless `leaf` is None, its outlines."""
        lesion = fit_mask(lesion, self.rgb.shape)
        whole = self.default.leaf | lesion if leaf is None else fit_mask(leaf, self.rgb.shape)
        return Lesson(self, drawing=Drawing(whole, lesion & whole, has_outline=leaf is not None))

    def marked(self, marks: np.ndarray | Sequence) -> "Lesson":
        """With a mask of its lesions, a pair of masks, or strokes."""
        leaf, lesion = marks if isinstance(marks, tuple | list) else (None, marks)
        if leaf is None and np.ndim(lesion) == 3:
            return self.painted(np.asarray(lesion))
        if np.ndim(lesion) != 2:
            raise InputError(
                "A segmenter is fitted on masks, not labels. To use one that is taught in a "
                "pipeline, wrap it: sklearn.frozen.FrozenEstimator(segmenter)."
            )
        return self.drawn(leaf, lesion)


class Drawing(NamedTuple):
    """Boolean masks of a whole photo. Without `has_outline`, the leaves are the default's."""

    leaf: np.ndarray
    lesion: np.ndarray
    has_outline: bool
    has_lesions: bool = True
    """False if only the outline is the user's work."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """A photo with a drawing, with strokes, or with a drawn outline and strokes."""

    photo: TeachingPhoto
    drawing: Drawing | None = None
    strokes: Strokes | None = None
    is_unedited: bool = False
    """Whether its lesions are as a segmenter wrote them, so that they can score none."""
    _kept: dict[Callable, tuple[tuple, Any]] = field(default_factory=dict, init=False, repr=False)

    def kept(self, read: Callable[..., Read], *settings: Hashable) -> Read:
        """``read(self, *settings)``. The last result is kept, so that teaching again is quick."""
        if read not in self._kept or self._kept[read][0] != settings:
            self._kept[read] = settings, read(self, *settings)
        return self._kept[read][1]

    @property
    def shows_outline(self) -> bool:
        return self.drawing is not None and self.drawing.has_outline

    @property
    def shows_lesions(self) -> bool:
        return self.drawing is not None and self.drawing.has_lesions

    @property
    def fills_frame(self) -> bool:
        return bool(self.drawing and self.shows_outline and self.drawing.leaf.all())

    @property
    def layers(self) -> list[Layer]:
        """Its strokes. An outline with no background to learn from is paint all over."""
        whole = [Layer.of(np.full(self.photo.rgb.shape[:2], LEAF, np.uint8))] * self.fills_frame
        return [self.strokes.layer, *whole] if self.strokes else whole

    @cached_property
    def lesion_shares(self) -> list[float]:
        """Each drawn lesion's area, over that of its leaf."""
        if not self.drawing or not self.shows_lesions:
            return []
        return [
            spot.area / leaf.area
            for leaf in drawn_leaves(self.drawing.leaf)
            for spot in pieces(self.drawing.lesion[leaf.box] & leaf.mask)
        ]

    @cached_property
    def fingerprint(self) -> int:
        """Orders lessons, and seeds their pixels, whatever their files are called."""
        marks = [*(self.drawing or ())[:2], *(self.strokes or ())[:2]]
        checksum = 0
        for array in (self.photo.rgb[::8, ::8], *marks):
            checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
        return checksum

    def parts_found(self, found: Leaves) -> np.ndarray:
        """The part that each painted pixel has in a segmenter's answer."""
        assert self.strokes
        at = self.strokes.at(found.shape)
        return np.select([found.lesion[at], found.leaf[at]], [LESION, HEALTHY], BACKGROUND)


@dataclass(frozen=True, eq=False)
class _PaintedPhoto(Photo):
    strokes: str = ""


class _ReadLesson(Stage):
    gives = "a lesson"

    def decode_size(self) -> int:
        return DETAIL

    def apply(self, image: np.ndarray, photo: OpenPhoto) -> Lesson:
        assert isinstance(photo.photo, _PaintedPhoto)
        opened, strokes = TeachingPhoto(at_detail(image)), photo.photo.strokes
        lesson = _drawn_lesson(opened, photo) if photo.photo.masks else Lesson(opened)
        if strokes and (lesson.is_unedited or not lesson.shows_lesions):
            painted = read_strokes(strokes, opened.rgb.shape)
            if not len(painted.parts):
                raise ImageError(strokes, "its strokes are transparent all over")
            lesson = Lesson(opened, lesson.drawing if lesson.shows_outline else None, painted)
        if not (lesson.drawing or lesson.strokes):
            raise InputError("it has neither a mask nor strokes")
        opened.outlines  # noqa: B018  Found here, where the photos share the cores.
        return lesson


def _drawn_lesson(opened: TeachingPhoto, photo: OpenPhoto) -> Lesson:
    files, default = photo.photo.masks, opened.default
    leaf, lesion = checked_drawing(opened.rgb, photo, default)
    has_outline = False
    if leaf is not None:
        file = files.get("leaf_mask") or files["mask"]
        is_same = overlap(leaf, default.leaf) > likeness_of_ours(leaf, file)
        has_outline = not (is_same or is_unedited(file))
    if lesion is None:
        lesion, is_ours = default.lesion, True
    else:
        is_ours = is_unedited(files["mask"]) or _is_copied(lesion, default.lesion)
    drawing = opened.drawn(leaf, lesion).drawing
    assert drawing
    has_lesions = "mask" in files and not (is_ours and has_outline)
    drawing = drawing._replace(has_outline=has_outline, has_lesions=has_lesions)
    return Lesson(opened, drawing, is_unedited=is_ours and not has_outline)


def _is_copied(lesion: np.ndarray, default: np.ndarray) -> bool:
    """Whether it is the default's mask. `segment` leaves out specks, so small patches may lack."""
    expected = default.copy()
    smallest = min((spot.area for spot in pieces(lesion)), default=0)
    for spot in pieces(default):
        if spot.area < min(smallest, SPECK * default.size):
            expected[spot.box] &= ~spot.mask
    return overlap(lesion, expected) > UNEDITED


def read_lessons(dataset: Dataset, work: Work, skip: bool = True) -> tuple[Dataset, list[Lesson]]:
    """Each photo with its drawing or, if that is missing or unedited, its strokes.

    With `skip`, the dataset comes back without the photos that cannot be used.
    """
    photos = [
        _PaintedPhoto(photo.source, photo.masks, legend=photo.legend, strokes=strokes)
        for photo, strokes in zip(as_photos(dataset), dataset.mask_paths("strokes"), strict=True)
    ]
    results = list(run(photos, [Plan((_ReadLesson(),))], work, skip, "Reading lessons"))
    causes = {row: result.failure.cause for row, result in enumerate(results) if result.failure}
    return dataset.without(causes), [result.outputs[0] for result in results if result.outputs]

"""What the strokes so far make of a photo, and which photos most need strokes."""

import threading
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.engine.photo import OpenPhoto, as_photos, pixels
from fadm.report.overlays import DOUBT_COLOUR, LEAF_COLOUR, LESION_COLOUR
from fadm.segmentation.found import Leaf, Leaves
from fadm.segmentation.leaf import DETAIL, at_detail, find_leaves
from fadm.severity.examples import shrunk_to
from fadm.severity.learning import NothingToLearn
from fadm.severity.lessons import Lesson, TeachingPhoto
from fadm.severity.measure import Measure, Measured, ScaledPhoto
from fadm.severity.scales import listed_scales
from fadm.severity.taught import Judged, TaughtSegmenter
from fadm.severity.teaching import CANDIDATE_AREA
from fadm.support.errors import ImageError, InputError
from fadm.support.parallel import one_thread
from fadm.workflows.review.folder import ReviewFolder, Stamp, stamp
from fadm.workflows.review.photos import Photos, as_jpeg, one_page
from fadm.workflows.review.strokes import Stroke, StrokeFiles

_OPEN_PHOTOS = 4
"""Kept decoded, beside the painted ones. Each takes up to 60 MB."""
_SURVEY_SECONDS = 0.3
"""The survey is done in turns this short, so that a stroke never waits long for a core."""


class Taught(NamedTuple):
    """The segmenter, or None for the default. A `problem` says why strokes were not learnt."""

    segmenter: TaughtSegmenter | None = None
    problem: str = ""
    edition: int = 0

    def judge(self, photo: TeachingPhoto, leaf: np.ndarray | None = None) -> Judged:
        if self.segmenter:
            return self.segmenter.judge(photo, leaf)
        return Judged(photo.default if leaf is None else find_leaves(photo.rgb, leaf), 0.0)


class _Opened(NamedTuple):
    file: OpenPhoto
    decoded: np.ndarray
    teaching: TeachingPhoto


@dataclass
class _ForOnePhoto:
    """A segmenter that uses the outlines which its one photo has kept."""

    taught: Taught
    photo: TeachingPhoto
    unsure: float = 0.0

    def find(self, rgb: np.ndarray, leaf: np.ndarray | None = None) -> Leaves:
        leaves, self.unsure = self.taught.judge(self.photo, leaf)
        return leaves


class _Need(NamedTuple):
    """What an edition of the segmenter made of a photo."""

    edition: int = -1
    doubt: str = ""
    unsure: float = 0.0
    diseased_share: float | None = None
    error: str = ""

    @classmethod
    def of(cls, edition: int, leaves: Leaves, unsure: float) -> Self:
        doubt = leaves.doubts[0].reason if leaves.doubts else ""
        return cls(edition, doubt, unsure, _diseased_share(leaves))


class Measuring:
    """The segmenter is learnt from the saved files, as `teach` learns it."""

    def __init__(self, folder: ReviewFolder, photos: Photos, seed: int) -> None:
        self.photos, self.strokes, self._seed = photos, StrokeFiles(folder, photos), seed
        self._scales = listed_scales(photos.dataset)
        self._opened = lru_cache(_OPEN_PHOTOS)(self._open)
        self._teaching, self._surveying = threading.Lock(), threading.Lock()
        self._taught = Taught()
        self._lessons: dict[int, tuple[Stamp, Lesson | ImageError]] = {}
        self._needs: dict[int, _Need] = {}

    def picture(self, number: int) -> bytes:
        """At the size that the photo is measured at."""
        return as_jpeg(self._opened(number).teaching.rgb)

    def paint(self, number: int, stroke: Stroke) -> None:
        self.strokes.add(number, stroke, self._opened(number).teaching.rgb.shape)

    def undo(self, number: int, name: str) -> None:
        self.strokes.undo(number, name, self._opened(number).teaching.rgb.shape)

    def overlay(self, number: int) -> dict[str, Any]:
        """The photo's leaves and lesions, as `segment` would measure them now."""
        opened, taught = self._opened(number), self.taught()
        segmenter = _ForOnePhoto(taught, opened.teaching)
        with one_thread:
            measured = Measure(segmenter).apply(opened.decoded, opened.file)
        self._needs[number] = _Need.of(taught.edition, measured.found, segmenter.unsure)
        return {
            **_severity(measured),
            "doubts": [doubt._asdict() for doubt in measured.found.doubts],
            "isTaught": taught.segmenter is not None,
            "isPainted": number in self.strokes.files(),
            "isDrawn": bool(opened.file.photo.masks),
            "problem": taught.problem,
        }

    def taught(self) -> Taught:
        """It learns again if any file of strokes has changed."""
        with self._teaching, one_thread:
            lessons = {n: self._lesson(n, file) for n, file in self.strokes.files().items()}
            if lessons != self._lessons:
                self._taught = self._learn([lesson for _, lesson in lessons.values()])
                self._lessons = lessons
            return self._taught

    def survey(self) -> None:
        """Try the segmenter on small copies of a few more photos, the neediest so far first."""
        with self._surveying, one_thread:
            taught, end = self.taught(), time.monotonic() + _SURVEY_SECONDS
            for number in self._neediest_first():
                if self._needs.get(number, _Need()).edition != taught.edition:
                    self._needs[number] = self._need(number, taught)
                    if time.monotonic() > end:
                        return

    def strip(self, only_painted: bool, text: str, start: int) -> dict[str, Any]:
        """One page of the photos with `text` in their names, and how far the survey is."""
        painted, needs = self.strokes.files(), self._needs.copy()
        numbers = list(reversed(painted)) if only_painted else self._neediest_first()
        if wanted := text.casefold():
            numbers = [n for n in numbers if wanted in self.photos.dataset.names[n].casefold()]
        return {
            **one_page(numbers, start, lambda number: self._listed(number, number in painted)),
            "all": len(self.photos),
            "painted": len(painted),
            "checked": sum(need.edition == self._taught.edition for need in needs.values()),
            "doubtful": sum(bool(need.doubt) for need in needs.values()),
        }

    def _listed(self, number: int, is_painted: bool) -> dict[str, Any]:
        need = self._needs.get(number, _Need())
        return {
            "number": number,
            "name": self.photos.name(number),
            "isPainted": is_painted,
            "doubt": need.doubt,
            "diseasedShare": need.diseased_share,
            "error": need.error,
        }

    def _neediest_first(self) -> list[int]:
        """Photos that have not been tried come after the others, and unreadable ones last."""
        needs = self._needs.copy()
        tried = [number for number in sorted(needs) if not needs[number].error]
        tried.sort(key=lambda n: (bool(needs[n].doubt), needs[n].unsure), reverse=True)
        untried = [number for number in range(len(self.photos)) if number not in needs]
        return [*tried, *untried, *(number for number in sorted(needs) if needs[number].error)]

    def _need(self, number: int, taught: Taught) -> _Need:
        try:
            rgb = shrunk_to(as_rgb(pixels(self.photos.path(number))), CANDIDATE_AREA)
        except ImageError as error:
            return _Need(taught.edition, error=error.cause)
        return _Need.of(taught.edition, *taught.judge(TeachingPhoto(rgb)))

    def _open(self, number: int) -> _Opened:
        self.photos.path(number)
        [photo] = as_photos(self.photos.dataset.subset(np.array([number])))
        scale = self._scales[number]
        file = OpenPhoto(
            ScaledPhoto(photo.source, photo.masks, legend=photo.legend, mm_per_pixel=scale)
        )
        decoded = file.pixels(DETAIL, ())
        return _Opened(file, decoded, TeachingPhoto(at_detail(decoded)))

    def _lesson(self, number: int, file: Path) -> tuple[Stamp, Lesson | ImageError]:
        now, (then, kept) = stamp(file), self._lessons.get(number, (None, None))
        if kept and then == now:
            return now, kept
        try:
            photo = kept.photo if isinstance(kept, Lesson) else self._opened(number).teaching
            return now, photo.painted(file)
        except ImageError as error:
            return now, error

    def _learn(self, read: list[Lesson | ImageError]) -> Taught:
        edition = self._taught.edition + 1
        problem = " ".join(f"Left out {item}." for item in read if isinstance(item, InputError))
        lessons = [i for i in read if isinstance(i, Lesson) and i.strokes and i.strokes.parts.size]
        if not lessons:
            return Taught(None, problem, edition)
        try:
            return Taught(TaughtSegmenter(random_state=self._seed).learn(lessons), problem, edition)
        except NothingToLearn as error:
            return Taught(None, str(error), edition)


def _diseased_share(found: Leaves) -> float | None:
    if not found.each:
        return None
    diseased = sum(int(np.count_nonzero(leaf.lesion)) for leaf in found.each)
    return diseased / sum(leaf.area for leaf in found.each)


def _severity(measured: Measured) -> dict[str, Any]:
    return {
        "diseasedShare": _diseased_share(measured.found),
        "lesionColour": _css(LESION_COLOUR),
        "leaves": [
            {
                "diseasedShare": row["diseased_share"],
                "lesions": row["n_lesions"],
                "colour": _css(DOUBT_COLOUR if leaf.doubt else LEAF_COLOUR),
                "outline": _svg_path(leaf, leaf.mask),
                "lesionOutline": _svg_path(leaf, leaf.lesion),
            }
            for leaf, row in zip(measured.found.each, measured.leaves, strict=True)
        ],
    }


def _svg_path(leaf: Leaf, mask: np.ndarray) -> str:
    """Through the middles of the edge's pixels, so that it stays sharp at any zoom."""
    corner = leaf.box[1].start, leaf.box[0].start
    rings, _ = cv2.findContours(
        mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner
    )
    return "".join(f"M{' '.join(map(str, ring.ravel().tolist()))}Z" for ring in rings)


def _css(colour: tuple[int, int, int]) -> str:
    return f"#{bytes(colour).hex()}"

"""What the strokes so far make of a photo, and which photos most need strokes."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fadm.engine.photo import OpenPhoto, as_photos
from fadm.segmentation.found import Leaves
from fadm.segmentation.leaf import DETAIL, at_detail, find_leaves
from fadm.severity.learning import NothingToLearn
from fadm.severity.lessons import Lesson, TeachingPhoto
from fadm.severity.measure import Measure, Measured, ScaledPhoto
from fadm.severity.scales import given_scale, listed_scales
from fadm.severity.specks import MinLesion
from fadm.severity.taught import Judged, TaughtSegmenter
from fadm.support.errors import ImageError, InputError, StageError
from fadm.support.parallel import Progress, one_thread
from fadm.workflows.review.accepted import Accepted
from fadm.workflows.review.folder import Stamp, stamp
from fadm.workflows.review.options import MeasureOptions, Options
from fadm.workflows.review.outlines import diseased_share, drawn
from fadm.workflows.review.photos import PAGE, as_jpeg, one_page
from fadm.workflows.review.places import Places
from fadm.workflows.review.strokes import Stroke, StrokeFiles
from fadm.workflows.review.summaries import in_page_words

_OPEN_PHOTOS = 4
"""Kept decoded, beside the painted ones. Each takes up to 60 MB."""
_SURVEY_SECONDS = 0.3
"""The survey is done in turns this short, so that a stroke never waits long for a core."""


class Taught(NamedTuple):
    """The segmenter, or None for the default. A `problem` says why strokes were not learnt."""

    segmenter: TaughtSegmenter | None = None
    problem: str = ""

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


class _Setup(NamedTuple):
    """All that a photo's measurements depend on, besides its files."""

    taught: Taught
    mm_per_pixel: float | None
    legend: str | None
    min_lesion: MinLesion
    tissue: str


class _Need(NamedTuple):
    """What one setup made of a photo."""

    setup: _Setup | None = None
    areas: tuple[int, ...] = ()
    doubtful_leaves: int = 0
    unsure: float = 0.0
    diseased_share: float | None = None
    error: str = ""


class Measuring:
    """Every photo is measured as `segment` would, with the segmenter that `teach` would learn."""

    def __init__(self, places: Places, seed: int) -> None:
        self.photos, self._seed = places.photos, seed
        self.strokes, self.accepted = StrokeFiles(places), Accepted(places)
        self.options = MeasureOptions(places.folder, self.photos.dataset)
        self._scales = listed_scales(self.photos.dataset)
        self._opened = lru_cache(_OPEN_PHOTOS)(self._open)
        self._teaching, self._surveying = threading.Lock(), threading.Lock()
        self._taught = Taught()
        self._lessons: dict[int, tuple[Stamp, Lesson | ImageError]] = {}
        self._needs: dict[int, _Need] = {}

    def picture(self, number: int) -> bytes:
        """At the size that the photo is measured at."""
        return as_jpeg(self._photo(number).teaching.rgb)

    def paint(self, number: int, stroke: Stroke) -> None:
        self.strokes.add(number, stroke, self._photo(number).teaching.rgb.shape)

    def undo(self, number: int, name: str) -> None:
        self.strokes.undo(number, name, self._photo(number).teaching.rgb.shape)

    def accept(self, number: int, areas: Sequence[int]) -> None:
        """`areas` are those of the outlines that the user saw. With none, it is taken back."""
        self.photos.path(number)
        self.accepted.set(number, areas)

    def overlay(self, number: int) -> dict[str, Any]:
        """The photo's leaves and lesions, as they are now."""
        setup = self._setup()
        opened = self._opened(number, setup.mm_per_pixel, setup.legend)
        measured, need = self._measure(opened, setup)
        self._needs[number] = need
        is_accepted = bool(need.doubtful_leaves) and self.accepted.holds(number, need.areas)
        return {
            **drawn(measured, is_accepted),
            "areas": need.areas,
            "doubts": [] if is_accepted else [d._asdict() for d in measured.found.doubts],
            "isAccepted": is_accepted,
            "isTaught": setup.taught.segmenter is not None,
            "isPainted": number in self.strokes.files(),
            "isDrawn": bool(opened.file.photo.masks),
            "problem": setup.taught.problem,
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
        """Measure a few more photos, the neediest so far first."""
        with self._surveying:
            setup, end = self._setup(), time.monotonic() + _SURVEY_SECONDS
            for number in self._neediest_first():
                self._need(number, setup)
                if time.monotonic() > end:
                    return

    def drop_lapsed(self, progress: Progress) -> None:
        """Forget each acceptance of an outline that has changed since."""
        setup, numbers = self._setup(), list(self.accepted.manifest.rows())
        for done, number in enumerate(numbers):
            progress("Checking the accepted outlines", done, len(numbers))
            if not self.accepted.holds(number, self._need(number, setup).areas):
                self.accepted.set(number, ())

    def strip(self, only_painted: bool, text: str, start: int) -> dict[str, Any]:
        """One page of the photos with `text` in their names, and how far the survey is.

        The counts are of the photos checked so far, and at the end they are the report's.
        """
        painted, setup = self.strokes.files(), self._setup()
        numbers = list(reversed(painted)) if only_painted else self._neediest_first()
        if text:
            is_wanted = self.photos.have_in_name(text)
            numbers = [number for number in numbers if is_wanted[number]]
        checked = {n: need for n, need in self._needs.copy().items() if need.setup == setup}
        return {
            **one_page(numbers, start, PAGE, lambda n: self._listed(n, n in painted)),
            "all": len(self.photos),
            "painted": len(painted),
            "checked": len(checked),
            "doubtful": sum(self._doubtful_leaves(*entry) for entry in checked.items()),
            "leafless": sum(not (need.areas or need.error) for need in checked.values()),
            "paths": self.strokes.manifest.notice(),
        }

    def _listed(self, number: int, is_painted: bool) -> dict[str, Any]:
        need = self._needs.get(number, _Need())
        is_doubtful = self._is_doubtful(number, need)
        return {
            "number": number,
            "name": self.photos.name(number),
            "isPainted": is_painted,
            "isDoubtful": is_doubtful,
            "isAccepted": bool(need.doubtful_leaves) and not is_doubtful,
            "diseasedShare": need.diseased_share,
            "error": need.error,
        }

    def _doubtful_leaves(self, number: int, need: _Need) -> int:
        if need.doubtful_leaves and not self.accepted.holds(number, need.areas):
            return need.doubtful_leaves
        return 0

    def _is_doubtful(self, number: int, need: _Need) -> bool:
        is_leafless = need.setup is not None and not (need.areas or need.error)
        return is_leafless or bool(self._doubtful_leaves(number, need))

    def _neediest_first(self) -> list[int]:
        """Photos that have not been tried come after the others, and unreadable ones last."""
        needs = self._needs.copy()
        tried = [number for number in sorted(needs) if not needs[number].error]
        tried.sort(key=lambda n: (self._is_doubtful(n, needs[n]), needs[n].unsure), reverse=True)
        untried = [number for number in range(len(self.photos)) if number not in needs]
        return [*tried, *untried, *(number for number in sorted(needs) if needs[number].error)]

    def _need(self, number: int, setup: _Setup) -> _Need:
        if self._needs.get(number, _Need()).setup != setup:
            try:
                opened = self._open(number, setup.mm_per_pixel, setup.legend)
                self._needs[number] = self._measure(opened, setup)[1]
            except InputError as error:
                cause = error.cause if isinstance(error, ImageError) else str(error)
                self._needs[number] = _Need(setup, error=cause)
        return self._needs[number]

    def _measure(self, opened: _Opened, setup: _Setup) -> tuple[Measured, _Need]:
        segmenter = _ForOnePhoto(setup.taught, opened.teaching)
        measure = Measure(segmenter, setup.min_lesion, setup.tissue)
        try:
            with one_thread:
                measured = measure.apply(opened.decoded, opened.file)
        except StageError as error:
            raise InputError(in_page_words(str(error))) from error
        leaves = measured.found.each
        areas, doubtful = tuple(int(leaf.area) for leaf in leaves), [x for x in leaves if x.doubt]
        share = diseased_share(measured.found)
        return measured, _Need(setup, areas, len(doubtful), segmenter.unsure, share)

    def _setup(self) -> _Setup:
        options = self.options.current()
        return _Setup(self.taught(), *_reading(options), *_counting(options))

    def _photo(self, number: int) -> _Opened:
        return self._opened(number, *_reading(self.options.current()))

    def _open(self, number: int, mm_per_pixel: float | None, legend: str | None) -> _Opened:
        self.photos.path(number)
        [photo] = as_photos(self.photos.dataset.subset(np.array([number])).with_legend(legend))
        scale = mm_per_pixel or self._scales[number]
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
            photo = kept.photo if isinstance(kept, Lesson) else self._photo(number).teaching
            return now, photo.painted(file)
        except ImageError as error:
            return now, error

    def _learn(self, read: list[Lesson | ImageError]) -> Taught:
        problem = " ".join(f"Left out {item}." for item in read if isinstance(item, InputError))
        lessons = [i for i in read if isinstance(i, Lesson) and i.strokes and i.strokes.parts.size]
        if not lessons:
            return Taught(None, problem)
        try:
            return Taught(TaughtSegmenter(random_state=self._seed).learn(lessons), problem)
        except NothingToLearn as error:
            return Taught(None, str(error))


def _reading(options: Options) -> tuple[float | None, str | None]:
    return given_scale(options.get("dpi"), options.get("mm_per_pixel")), options.get("legend")


def _counting(options: Options) -> tuple[MinLesion, str]:
    return MinLesion.of(options.get("min_lesion")), options.get("count", "all")

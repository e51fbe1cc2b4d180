"""The user's strokes, as the PNG files and the manifest that `teach` reads."""

import io
import itertools
import threading
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from fadm.datasets.images import decoding, open_image
from fadm.report.severity_folder import output_names
from fadm.severity.strokes import PARTS, STROKE_COLOURS
from fadm.support.errors import InputError, check_choice, check_whole
from fadm.workflows.review.folder import STROKE_FOLDER, STROKES, saving
from fadm.workflows.review.manifest import LiveManifest
from fadm.workflows.review.places import Places
from fadm.workflows.teach import MOST_LESSONS

ERASER = "eraser"
MOST_POINTS = 20_000
_OPAQUE = 255


class Stroke(NamedTuple):
    """The points are (x, y), as fractions of the photo's sides. The width is one of the longer."""

    name: str
    """Chosen by the page, which undoes the stroke by it."""
    brush: str
    width: float
    points: list[list[float]]

    def check(self) -> None:
        check_choice("brush", self.brush, (*PARTS, ERASER))
        check_whole("A stroke's number of points", len(self.points), 1, MOST_POINTS)
        # A stroke may run out of the photo, and back in.
        are_near = all(len(xy) == 2 and all(-1 <= at <= 2 for at in xy) for xy in self.points)
        if not (are_near and 0 < self.width <= 1):
            raise InputError("A stroke must lie on its photo.")

    def draw(self, rgba: np.ndarray) -> None:
        colour = [0, 0, 0, 0]
        if self.brush != ERASER:
            colour = [*STROKE_COLOURS[PARTS.index(self.brush)].tolist(), _OPAQUE]
        # The first point is repeated, so that a click leaves a dot.
        points = np.floor(np.array([self.points[0], *self.points]) * rgba.shape[1::-1])
        width = max(1, round(self.width * max(rgba.shape[:2])))
        cv2.polylines(rgba, [points.astype(np.int32)], False, colour, width, cv2.LINE_8)


@dataclass
class _History:
    """A photo's PNG as it was found, the strokes since, and the PNG that they gave."""

    first: bytes
    last: bytes
    strokes: dict[str, Stroke] = field(default_factory=dict)


class StrokeFiles:
    """Each stroke is drawn on the file as it then is, so that two tabs add to each other's work."""

    def __init__(self, places: Places) -> None:
        self._folder, self._photos = places.folder.path, places.photos
        self.manifest = LiveManifest(STROKES, ("strokes",), places)
        self._histories: dict[int, _History] = {}
        self._lock = threading.RLock()

    def files(self) -> dict[int, Path]:
        """Those of the painted photos, by their numbers."""
        rows = self.manifest.rows()
        return {n: self._folder / row["strokes"] for n, row in rows.items() if row["strokes"]}

    def png(self, number: int) -> bytes:
        """Empty for a photo without strokes."""
        with self._lock:
            file = self.files().get(number)
            return file.read_bytes() if file and file.exists() else b""

    def add(self, number: int, stroke: Stroke, shape: tuple[int, ...]) -> None:
        """`shape` is that of a new layer. A stroke that is sent twice is drawn once."""
        stroke.check()
        with self._lock:
            if number not in (files := self.files()) and len(files) >= MOST_LESSONS:
                raise InputError(f"A segmenter learns from at most {MOST_LESSONS} painted photos.")
            history = self._history(number)
            if stroke.name not in history.strokes:
                history.last = self._save(number, history.last, [stroke], shape)
                history.strokes[stroke.name] = stroke

    def undo(self, number: int, name: str, shape: tuple[int, ...]) -> None:
        """Draw the layer again without that stroke, and with all others."""
        with self._lock:
            history = self._history(number)
            if name not in history.strokes:
                raise InputError(
                    "That stroke cannot be undone, as its file has changed since. Use the eraser."
                )
            others = {key: stroke for key, stroke in history.strokes.items() if key != name}
            history.last = self._save(number, history.first, list(others.values()), shape)
            history.strokes = others

    def _history(self, number: int) -> _History:
        png = self.png(number)
        if number not in self._histories or self._histories[number].last != png:
            self._histories[number] = _History(png, png)
        return self._histories[number]

    def _save(
        self, number: int, png: bytes, strokes: list[Stroke], shape: tuple[int, ...]
    ) -> bytes:
        """Draw on this PNG, save it as the photo's, and return it."""
        listed = self.files().get(number)
        # A file elsewhere is the user's own, which is copied and never changed.
        is_ours = listed and listed.resolve().is_relative_to(self._folder.resolve() / STROKE_FOLDER)
        file = listed if listed and is_ours else self._new_file(number)
        rgba = _as_rgba(png, str(listed)) if png else np.zeros((*shape[:2], 4), np.uint8)
        for stroke in strokes:
            stroke.draw(rgba)
        if not rgba[..., 3].any():
            self.manifest.update({number: {"strokes": ""}})
            file.unlink(missing_ok=True)
            return b""
        png = _as_png(rgba)
        with saving(file) as draft:
            draft.write_bytes(png)
        if not is_ours:
            self.manifest.update({number: {"strokes": file.relative_to(self._folder).as_posix()}})
        return png

    def _new_file(self, number: int) -> Path:
        stem = PurePosixPath(output_names([self._photos.dataset.names[number]])[0]).name
        names = itertools.chain([stem], (f"{stem}-{count}" for count in itertools.count(2)))
        files = (self._folder / STROKE_FOLDER / f"{name}.png" for name in names)
        listed = set(self.files().values())
        return next(file for file in files if not file.exists() and file not in listed)


def _as_rgba(png: bytes, name: str) -> np.ndarray:
    with decoding(name):
        return np.array(open_image(png).convert("RGBA"))


def _as_png(rgba: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(rgba).save(file, "PNG", compress_level=1)
    return file.getvalue()

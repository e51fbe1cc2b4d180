"""A measured photo's row, masks and pictures, encoded in the worker that measured it."""

from dataclasses import dataclass
from typing import NamedTuple

import imagecodecs
import numpy as np

from fadm.datasets.masks import fit_mask
from fadm.engine.photo import OpenPhoto
from fadm.engine.stage import Stage
from fadm.imaging.segment import check_threshold
from fadm.report.overlays import overlay, thumbnail
from fadm.report.png import as_png
from fadm.report.stages import side_by_side, stage_images
from fadm.severity.measure import Measure, Measured
from fadm.severity.results import PhotoRows, photo_rows
from fadm.support.errors import check_choice

LESION_MASKS, LEAF_MASKS, OVERLAYS = "lesion_masks", "leaf_masks", "overlays"
_PAPER_MASKS, _STAGES = "paper_masks", "stages"
_STAGE_NAMES = {
    "Resized": ("resized", "Resized"),
    "Enhanced": ("enhanced", "Paper: enhanced"),
    "a*": ("a_star", "Paper: a*"),
    "Mask": (_PAPER_MASKS, "Paper: a* mask, not measured"),
    "Overlay": ("paper_overlay", "Paper: overlay, not measured"),
    "Leaf": ("leaf", "Measured: leaf"),
    "Lesion": ("lesion", "Measured: lesions"),
}
"""Each stage's own folder, and its title in a row of pictures."""
_FOLDERS = {
    "overlay": [OVERLAYS],
    "row": [OVERLAYS, _PAPER_MASKS, _STAGES],
    "separate": [OVERLAYS, *(folder for folder, _ in _STAGE_NAMES.values())],
    "none": [],
}
_JPEG_QUALITY = 85


@dataclass(frozen=True)
class Pictures:
    """Which pictures to write. Setting an option of the paper's mask asks for that mask."""

    kind: str
    threshold: str | float | None
    keep_aspect: bool

    def __post_init__(self) -> None:
        check_choice("kind of pictures", self.kind, _FOLDERS)
        check_threshold(self.paper_threshold)

    @property
    def paper_threshold(self) -> str | float:
        return "otsu" if self.threshold is None else self.threshold

    @property
    def suffixes(self) -> dict[str, str]:
        """Each folder that is written, and the suffix of its files."""
        folders = [LESION_MASKS, LEAF_MASKS, *_FOLDERS[self.kind]]
        if self.threshold is not None or self.keep_aspect:
            folders.append(_PAPER_MASKS)
        return {name: ".jpg" if name in (OVERLAYS, _STAGES) else ".png" for name in folders}

    @property
    def has_paper_mask(self) -> bool:
        return _PAPER_MASKS in self.suffixes


class Drawn(NamedTuple):
    """A photo's rows, its JPEG for the page if it may be shown, and its file for each folder."""

    rows: PhotoRows
    thumbnail: bytes
    files: dict[str, bytes]


@dataclass
class Drawer(Stage):
    """The page shows the `sample` of paths, and doubtful photos while it `shows_doubts`."""

    takes, gives = Measure.gives, "rows and pictures"
    pictures: Pictures
    writes: bool
    sample: frozenset[str]
    shows_doubts: bool = True

    def apply(self, measured: Measured, photo: OpenPhoto) -> Drawn:  # type: ignore[override]
        rows = photo_rows(measured, self.pictures.paper_threshold, self.pictures.keep_aspect)
        if not self.writes:
            return Drawn(rows, b"", {})
        suffixes, drawn = self.pictures.suffixes, self._draw(measured)
        files = {folder: _encoded(drawn[folder], suffix) for folder, suffix in suffixes.items()}
        is_shown = photo.photo.source in self.sample or (rows.photo["doubt"] and self.shows_doubts)
        return Drawn(rows, _encoded(thumbnail(measured), ".jpg") if is_shown else b"", files)

    def _draw(self, measured: Measured) -> dict[str, np.ndarray]:
        found, pictures = measured.found, self.pictures
        drawn = {
            LESION_MASKS: fit_mask(found.lesion, measured.shape),
            LEAF_MASKS: fit_mask(found.leaf, measured.shape),
        }
        if OVERLAYS in pictures.suffixes:
            drawn[OVERLAYS] = overlay(measured)
        if pictures.has_paper_mask:
            masks = found.leaf, found.lesion
            stages = stage_images(
                measured.rgb, pictures.paper_threshold, pictures.keep_aspect, masks
            )
            drawn |= {folder: stages[stage] for stage, (folder, _) in _STAGE_NAMES.items()}
            drawn[_PAPER_MASKS] = stages["Mask"][..., 0]
            drawn[_STAGES] = side_by_side(
                {title: stages[s] for s, (_, title) in _STAGE_NAMES.items()}
            )
        return drawn


def _encoded(picture: np.ndarray, suffix: str) -> bytes:
    if suffix == ".jpg":
        return bytes(imagecodecs.jpeg8_encode(picture, _JPEG_QUALITY, subsampling="420"))
    return as_png(picture)

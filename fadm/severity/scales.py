"""How large a pixel is."""

import math
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from fadm.datasets.colour import TAG_ERRORS
from fadm.datasets.dataset import Dataset
from fadm.datasets.images import open_image
from fadm.datasets.labels import spelling_key
from fadm.support.errors import InputError

MM_AN_INCH = 25.4
SCALE_COLUMNS = ("mm_per_pixel", "dpi")
_SAME_SCALE = 0.02
"""Two scales of one photo may differ by this fraction, for rounding."""
_SONY_DPI = 350
"""What some cameras write, and no scanner offers."""
_SCANNERS = re.compile(
    r"scan|epson|lide|plustek|mustek|microtek|brother|xerox|fujitsu|\bhp\b", re.I
)
_EDITORS = re.compile(
    r"photo|gimp|lightroom|paint|picasa|snapseed|darktable|rawtherapee|krita|affinity|pixelmator"
    r"|inkscape|illustrator|canva|matplotlib|screenshot",
    re.I,
)
_NOTES = ("software", "comment", "creator", "xmp", "xml:com.adobe.xmp")
"""Where a PNG or a JPEG names the program that saved it, apart from EXIF."""
_CAMERA_TAGS = (ExifTags.Base.ExposureTime, ExifTags.Base.FNumber, ExifTags.Base.FocalLength)


class Scale(NamedTuple):
    """The size of a file's pixel, if known, and whether the user gave it or only the file did."""

    mm_per_pixel: float | None
    is_given: bool


def scale_of(data: bytes | None, given: float | None) -> Scale:
    if given:
        return Scale(given, True)
    dpi = scanned_dpi(data) if data else None
    return Scale(MM_AN_INCH / dpi if dpi else None, False)


def scanned_dpi(data: bytes) -> float | None:
    """A scan's resolution. Cameras and editors write one too, which says nothing of the leaf."""
    with suppress(*TAG_ERRORS):  # A resolution that cannot be read is no scale.
        return _scanned_dpi(open_image(data))
    return None


def _scanned_dpi(image: Image.Image) -> float | None:
    across, down = np.round(np.array(image.info.get("dpi", (0, 0)), float))
    if not (across == down and across >= 100 and across % 50 == 0 and across != _SONY_DPI):
        return None
    # For a PNG, reading EXIF would decode all the pixels to look for it.
    exif = image.getexif() if image.format != "PNG" or "exif" in image.info else Image.Exif()
    maker = f"{exif.get(ExifTags.Base.Make, '')} {exif.get(ExifTags.Base.Model, '')}".strip()
    by_camera = any(tag in exif.get_ifd(ExifTags.IFD.Exif) for tag in _CAMERA_TAGS)
    if by_camera or (maker and not _SCANNERS.search(maker)):
        return None
    # Cropping drops a camera's tags, and keeps its nominal resolution.
    notes = {str(key).casefold(): value for key, value in image.info.items()}
    software = f"{exif.get(ExifTags.Base.Software, '')} {notes.get('software', '')}"
    marks = " ".join([software, *(str(notes.get(key, "")) for key in _NOTES)])
    edited = "photoshop" in notes or _EDITORS.search(marks)
    return None if edited and not _SCANNERS.search(f"{maker} {software}") else float(across)


def given_scale(dpi: float | None, mm_per_pixel: float | None) -> float | None:
    """The size of a pixel in millimetres, from the one option that is set."""
    if dpi is not None and mm_per_pixel is not None:
        raise InputError("Give --dpi or --mm-per-pixel, not both.")
    if not all(value is None or 0 < value < math.inf for value in (dpi, mm_per_pixel)):
        raise InputError("--dpi and --mm-per-pixel must be above 0.")
    return MM_AN_INCH / dpi if dpi else mm_per_pixel


def listed_scales(dataset: Dataset) -> list[float | None]:
    """Each photo's size of a pixel in millimetres, by the manifest's `SCALE_COLUMNS`."""
    scales: list[float | None] = [None] * len(dataset)
    for name in scale_columns(dataset):
        for row, cell in enumerate(dataset.columns[name]):
            if not cell:
                continue
            number = _scale_number(cell, name, dataset.names[row])
            size = MM_AN_INCH / number if spelling_key(name) == "dpi" else number
            if not math.isclose(size, scales[row] or size, rel_tol=_SAME_SCALE):
                raise InputError(f"The dpi and mm_per_pixel of {dataset.names[row]} disagree.")
            scales[row] = size
    return scales


def scale_columns(dataset: Dataset) -> list[str]:
    wanted = set(map(spelling_key, SCALE_COLUMNS))
    return [name for name in dataset.columns if spelling_key(name) in wanted]


def _scale_number(cell: str, column: str, photo: str) -> float:
    is_number = re.fullmatch(r"\d*[.,]?\d+(e[-+]?\d+)?", cell, re.I)
    number = float(cell.replace(",", ".")) if is_number else 0
    is_thousands = spelling_key(column) == "dpi" and re.fullmatch(r"\d[.,]\d{3}", cell)
    if not 0 < number < math.inf or is_thousands:
        raise InputError(
            f"Column {column!r} is {cell!r} for {photo}. Write a plain number above 0, or nothing."
        )
    return number

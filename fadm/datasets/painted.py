"""Masks that are saved as images, in the forms that drawing tools give them."""

import re
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from PIL import ExifTags, Image, ImageOps
from PIL.TiffImagePlugin import TiffImageFile

from fadm.datasets.images import edge_of, open_image, upright
from fadm.datasets.legends import BACKGROUND, LEAF, LESION, Legend, NeedsLegend, value_key

_CLEAR = -1
_APART = 32
"""In a blurred or compressed file, nearer colours are one."""
_MOST_LISTED = 12
_MOST_OF_THE_EDGE = 0.75
"""A value that fills more of the frame's edge than this is the background."""
_SQUARE = np.ones((3, 3), np.uint8)


class _Value(NamedTuple):
    """What a legend may call it, and how it looks."""

    names: tuple[str, ...]
    colour: tuple[float, ...]

    @property
    def is_blank(self) -> bool:
        return max(self.colour) <= 0


def read_painted(data: bytes, path: str, marks: int, legend: Legend | None) -> np.ndarray:
    """Each pixel's part. `marks` is what a mask of two values marks: `LEAF` or `LESION`."""
    lossy = data.startswith(b"\xff\xd8") or data[12:16] == b"VP8 "
    image, is_inverted = _as_stored(open_image(data))
    codes, values = _values(image, is_inverted)
    if lossy or len(values) > 3:
        codes, values = _hardened(codes, values, lossy)
    if parts := _by_legend(values, path, marks, legend, lossy):
        return np.array(parts, np.uint8)[codes]
    guessed = np.array(_guessed(codes, values, path, marks), np.uint8)[codes]
    # Fax programs save one bit as white-is-zero whichever colour was meant as the mark.
    is_fax = is_inverted and image.mode == "1"
    if is_fax and marks == LESION and edge_of(guessed == LESION).mean() > _MOST_OF_THE_EDGE:
        raise NeedsLegend.listing(
            path, ["#000000", "#ffffff"], "and either could be the background"
        )
    return guessed


def _as_stored(image: Image.Image) -> tuple[Image.Image, bool]:
    """The upright image, and whether it shows inverted. If so, it holds the numbers in the file.

    ImageJ marks with 255, and by default shows that as black.
    """
    is_white_zero = (
        isinstance(image, TiffImageFile)
        and image.tag_v2.get(ExifTags.Base.PhotometricInterpretation) == 0
    )
    image = upright(image)[0]
    if is_white_zero and image.mode in ("1", "L"):  # Pillow has turned these into how they look.
        return ImageOps.invert(image), True
    if image.mode == "P" and not image.has_transparency_data:
        palette = np.reshape(image.getpalette() or [], (-1, 3))
        if len(palette) == 256 and np.abs(palette[::-1].T - np.arange(256)).max() <= 1:
            return Image.fromarray(np.asarray(image)), True
    return image, False


def _values(image: Image.Image, is_inverted: bool) -> tuple[np.ndarray, list[_Value]]:
    """Each pixel's number among the distinct values, and those values."""
    palette = np.reshape(image.getpalette() or [], (-1, 3)) if image.mode == "P" else None
    grey = palette is not None or len(image.getbands()) == 1
    if grey:
        packed = np.asarray(image.convert("L") if image.mode == "1" else image)
    else:
        packed = np.asarray(image.convert("RGBA")).view("<i4")[..., 0] & 0xFFFFFF
    if image.has_transparency_data:
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
        if alpha.min() == 0:
            packed = np.where(alpha > alpha.max() // 2, packed.astype(np.int32), _CLEAR)
    codes, found = pd.factorize(packed.ravel(), use_na_sentinel=False)
    values = [_value(n, image.mode, palette, is_inverted) for n in np.nan_to_num(found).tolist()]
    return codes.reshape(packed.shape), values


def _value(number: int, mode: str, palette: np.ndarray | None, is_inverted: bool) -> _Value:
    if number == _CLEAR:
        return _Value(("transparent",), (_CLEAR,) * 3)
    names = [value_key(number)]
    if palette is not None:
        colour = tuple(palette[number].tolist()) if number < len(palette) else (0, 0, 0)
    elif Image.getmodebands(mode) == 1:
        colour = (number,) * 3
    else:
        colour, names = (number & 255, number >> 8 & 255, number >> 16), []
    if len(set(colour)) == 1:
        names.append(value_key(colour[0]))
    if all(isinstance(level, int) and 0 <= level < 256 for level in colour):
        shown = [255 - level for level in colour] if is_inverted else colour
        names.append(f"#{bytes(shown).hex()}")
    if mode == "1" and number > 0:
        names.append("1")
    return _Value(tuple(names), colour)


def _hardened(
    codes: np.ndarray, values: list[_Value], lossy: bool
) -> tuple[np.ndarray, list[_Value]]:
    """Give each pixel of a soft or compressed edge the nearest of the values that fill areas."""
    colours = np.array([value.colour for value in values], float)
    span = np.ptp(colours, axis=0).max()
    if not (lossy or span > 2 * _APART or (colours % 1).any()):  # Numbered regions.
        return codes, values
    colours *= 1 if lossy else 255 / span
    levels = (colours @ (1, 1.1, 1.3) / 3.4).astype(np.float32)[codes]
    flat = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, _SQUARE) <= (4 if lossy else 0)
    filled = np.bincount(codes[flat], minlength=len(values))
    if not lossy and np.median(filled / np.bincount(codes.ravel())) > 0.1:
        return codes, values
    main = [int(filled.argmax())]
    distances = np.abs(colours - colours[main[0]]).max(axis=1)
    while (free := filled * (distances > _APART)).max() >= 9 and len(main) < _MOST_LISTED:
        main.append(int(free.argmax()))
        distances = np.minimum(distances, np.abs(colours - colours[main[-1]]).max(axis=1))
    if len(main) == 1 and distances.max() > _APART:  # Small marks have no flat middle.
        main.append(int(distances.argmax()))
    nearest = np.square(colours[:, None] - colours[main]).sum(axis=2).argmin(axis=1)
    dark = [max(values[at].colour) < (_APART if lossy else 0) for at in main]
    kept = [
        _Value(("0", "#000000"), (0, 0, 0)) if d else values[at]
        for at, d in zip(main, dark, strict=True)
    ]
    return nearest[codes], kept


def _by_legend(
    values: list[_Value], path: str, marks: int, legend: Legend | None, lossy: bool
) -> list[int] | None:
    # One legend serves a manifest whose leaf masks, or corrected masks, are plain black and white.
    is_plain = all(
        set(value.colour) <= {0, _CLEAR} or set(value.colour) == {255} for value in values
    )
    if not legend or (marks == LEAF and (LEAF not in legend.values() or is_plain)):
        return None
    parts = [_part_of(value, legend, lossy) for value in values]
    if None not in parts:
        return [part for part in parts if part is not None]
    if is_plain or marks == LEAF:
        return None
    missing = [value for value, part in zip(values, parts, strict=True) if part is None]
    raise NeedsLegend.listing(path, _listed(missing), "which the legend lacks")


def _part_of(value: _Value, legend: Legend, lossy: bool) -> int | None:
    for name in value.names:
        if name in legend:
            return legend[name]
    for name, part in legend.items():
        if not lossy or not re.fullmatch(r"#[0-9a-f]{6}|[0-9]+", name):
            continue
        colour = list(bytes.fromhex(name[1:])) if name.startswith("#") else int(name)
        if np.abs(np.subtract(value.colour, colour)).max() < _APART / 2:
            return part
    return BACKGROUND if value.is_blank else None


def _guessed(codes: np.ndarray, values: list[_Value], path: str, marks: int) -> list[int]:
    """The background is black or clear, or else what fills the frame's edge."""
    if len(values) == 1:
        is_white = set(values[0].colour) == {255} and values[0].names[0] != "0"
        return [marks if not values[0].is_blank and (marks == LEAF or is_white) else BACKGROUND]
    edge = edge_of(codes)
    at_edge = np.bincount(edge, minlength=len(values)) / len(edge)
    blank = np.array([value.is_blank for value in values])
    if blank.all():  # Black ink on a clear layer.
        blank = np.array([value.colour[0] == _CLEAR for value in values])
    elif not blank.any():
        blank = at_edge > _MOST_OF_THE_EDGE
    if not blank.any() or (
        not at_edge[blank].any() and blank[codes].mean() < 0.15 and marks == LESION
    ):
        raise NeedsLegend.listing(path, _listed(values), "and any could be the background")
    if marks == LESION and np.count_nonzero(~blank) > 1 and _marks_touch(codes, blank):
        raise NeedsLegend.listing(path, _listed(values), "and one could be the healthy leaf")
    return np.where(blank, BACKGROUND, marks).tolist()


def _marks_touch(codes: np.ndarray, blank: np.ndarray) -> bool:
    """Lesions of several colours lie apart. A leaf borders on its lesions."""
    pairs = [(codes[1:], codes[:-1]), (codes[:, 1:], codes[:, :-1])]
    first, second = np.concatenate([[a[a != b], b[a != b]] for a, b in pairs], axis=1)
    sides, marked = np.concatenate([first, second]), np.tile(~blank[first] & ~blank[second], 2)
    shares = np.bincount(sides, marked) / np.maximum(np.bincount(sides), 1)
    return bool(shares.max() > 0.3)


def _listed(values: list[_Value]) -> list[str]:
    """Each by its first name and, unless it is grey, by its colour too."""
    names = []
    for value in values:
        is_grey = len(set(value.colour)) == 1
        shown = value.names[:1] if is_grey else (value.names[0], value.names[-1])
        names.append(" = ".join(dict.fromkeys(shown)))
    names.sort()
    return names if len(names) <= _MOST_LISTED else [*names[:_MOST_LISTED], "and more"]

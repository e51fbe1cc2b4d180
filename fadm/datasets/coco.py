"""COCO's JSON, read to the same pixels as pycocotools gives."""

import re
import unicodedata
from functools import lru_cache
from pathlib import PurePath, PureWindowsPath
from urllib.parse import unquote

import numpy as np

from fadm.support.errors import InputError

_FINE = 5
"""COCO traces an outline on a grid that is this many times finer than the pixels."""
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
"""Label Studio puts it before the name of each file that it is given."""


def entry_of(images: list[dict], photo: PurePath) -> dict:
    """The entry whose file name shares the longest ending with the photo's path."""

    def shared(image: dict) -> int:
        ends = zip(PureWindowsPath(image["file_name"]).parts[::-1], photo.parts[::-1], strict=False)
        return [*(listed == own for listed, own in ends), False].index(False)

    named = [image for image in images if image["file_name"].endswith(photo.name) and shared(image)]
    if not named:
        own = upload_key(photo.name)
        named = [image for image in images if upload_key(image["file_name"]) == own]
    if not named:
        raise InputError(f"its mask file does not list {photo.name}")
    named.sort(key=shared)
    if len(named) > 1 and shared(named[-1]) == shared(named[-2]):
        raise InputError(f"its mask file lists {photo.name} more than once")
    return named[-1]


@lru_cache(maxsize=2**16)
def upload_key(path: str) -> str:
    """A file's name, less what a labelling tool's server changes in it.

    >>> upload_key("/data/upload/1/cb0618f0-leaf_2.jpg") == upload_key("leaf (2).JPG")
    True
    """
    name = re.split(r"[/\\]|\?d=", unquote(path))[-1]
    name = unicodedata.normalize("NFC", _UPLOAD_PREFIX.sub("", name))
    return re.sub(r"[^-\w.]", "", name.strip().replace(" ", "_")).casefold()


def fill_polygon(mask: np.ndarray, points: np.ndarray) -> None:
    """Set the pixels whose middles lie inside these (x, y) points. A pixel's corners are whole.

    >>> mask = np.zeros((20, 20), bool)
    >>> fill_polygon(mask, np.array([[10, 10], [16, 10], [16, 16], [10, 16]]))
    >>> int(mask.sum())
    36
    """
    height, width = mask.shape
    x, y = _traced(np.trunc(points * _FINE + 0.5)).T
    # The inside starts or ends wherever the outline crosses the middle of a column.
    left, top = np.minimum(x[:-1], x[1:]), np.minimum(y[:-1], y[1:])
    crosses = (x[:-1] != x[1:]) & (left % _FINE == _FINE // 2) & (left > 0) & (left < width * _FINE)
    if not crosses.any():
        return
    columns = left[crosses] // _FINE
    rows = np.clip((top[crosses] + _FINE // 2) // _FINE, 0, height)
    box = mask[rows.min() : rows.max(), columns.min() : columns.max() + 1]
    crossings = np.zeros((len(box) + 1, box.shape[1]), bool)
    np.logical_xor.at(crossings, (rows - rows.min(), columns - columns.min()), True)
    box |= np.logical_xor.accumulate(crossings)[:-1]


def _traced(corners: np.ndarray) -> np.ndarray:
    """Each grid point along the edges, in order. An edge is rounded from its lower end."""
    edges = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        along = int(np.argmax(np.abs(end - start)))
        is_backwards = start[along] > end[along]
        low, high = (end, start) if is_backwards else (start, end)
        steps = np.arange(high[along] - low[along] + 1)
        slope = (high[1 - along] - low[1 - along]) / max(steps[-1], 1)
        edge = np.empty((len(steps), 2), int)
        edge[:, along] = low[along] + steps
        edge[:, 1 - along] = np.trunc(low[1 - along] + slope * steps + 0.5)
        edges.append(edge[::-1] if is_backwards else edge)
    return np.concatenate(edges)


def fill_runs(mask: np.ndarray, counts: list[int] | str) -> None:
    """Set the pixels of every second run, column by column."""
    runs = counts if isinstance(counts, list) else _unpacked(counts)
    if min(runs) < 0 or sum(runs) != mask.size:
        raise InputError("its mask's runs do not fill the photo")
    mask |= np.repeat(np.arange(len(runs)) % 2 > 0, runs).reshape(mask.shape[::-1]).T


def _unpacked(text: str) -> list[int]:
    """COCO packs each run in letters of five bits, as its difference from the last but one.

    >>> _unpacked("523O")
    [5, 2, 3, 1]
    """
    runs: list[int] = []
    number = shift = 0
    for letter in text:
        bits = ord(letter) - ord("0")
        number, shift = number + ((bits & 31) << shift), shift + 5
        is_last, is_negative = not bits & 32, bits & 16
        if is_last:
            if is_negative:
                number -= 1 << shift
            runs.append(number + (runs[-2] if len(runs) > 2 else 0))
            number = shift = 0
    return runs

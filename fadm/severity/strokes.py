"""Reading what a user painted or cut out: strokes over a photo, and samples of colour."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from fadm.datasets.folders import find_files
from fadm.datasets.images import MAX_PIXELS, as_rgb, decoding, open_image, read_bytes
from fadm.engine.photo import pixels
from fadm.support.errors import ImageError, InputError
from fadm.support.files import PathLike

PARTS = ("background", "healthy", "lesion")
BACKGROUND, HEALTHY, LESION, LEAF, UNPAINTED = range(5)
"""No brush paints `LEAF`, which is healthy or lesion. A drawn outline does."""
STROKE_COLOURS = np.array([[0, 0, 255], [0, 255, 0], [255, 0, 0]], np.uint8)
"""In the order of `PARTS`. Any clear blue, green or red will do."""
CLEAR_LEAD = 1.25
"""A stroke's own channel is at least this many times as strong as each of the others."""
MOST_UNCLEAR = 0.1
"""The fraction of painted pixels that may have another colour, as where two strokes blend."""
MOST_PIXELS = 20_000
"""Of each part, that are scored in one photo's strokes, or read from one sample."""
MOST_SAMPLES = 600
_HOW_TO_PAINT = "Paint blue on background, green on healthy tissue and red on lesions"


class Layer(NamedTuple):
    """Every pixel of a photo's strokes, as the part and the length of each run."""

    height: int
    width: int
    parts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, parts: np.ndarray) -> Self:
        flat = parts.ravel()
        starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
        lengths = np.diff(starts, append=flat.size).astype(np.uint32)
        return cls(parts.shape[0], parts.shape[1], flat[starts], lengths)

    def at(self, shape: tuple[int, ...]) -> np.ndarray:
        """Each pixel's part, in a copy of the photo that has this shape. No paint is lost."""
        if not self.lengths.sum() == self.height * self.width <= MAX_PIXELS:
            raise InputError("The segmenter's strokes are damaged. Teach it again.")
        full = np.repeat(self.parts, self.lengths).reshape(self.height, self.width)
        parts = cv2.resize(full, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        if parts.size < full.size:
            rows, columns = np.divmod(np.flatnonzero(full != UNPAINTED), self.width)
            at = (2 * rows + 1) * shape[0] // (2 * self.height)
            across = (2 * columns + 1) * shape[1] // (2 * self.width)
            parts[at, across] = full[rows, columns]
        return parts


def parts_of(layers: Sequence[Layer], shape: tuple[int, ...]) -> np.ndarray | None:
    """Of a photo that may have been painted more than once, or never."""
    return reduce(np.minimum, (layer.at(shape) for layer in layers)) if layers else None


class Strokes(NamedTuple):
    """Some painted pixels: their places, as fractions of the photo's sides, and their parts."""

    places: np.ndarray
    parts: np.ndarray
    layer: Layer

    def at(self, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Their rows and columns in a copy of the photo that has this shape."""
        rows, columns = (self.places * shape[:2]).astype(np.intp).T
        return rows, columns


def read_strokes(source: PathLike | np.ndarray, shape: tuple[int, ...]) -> Strokes:
    """From a PNG, or its RGBA pixels, in the proportions of a photo that has this shape."""
    if isinstance(source, np.ndarray):
        return _strokes_in(source, shape, "strokes")
    try:
        data = read_bytes(source)
        with decoding(str(source)):
            image = open_image(data)
            rgba = np.asarray(image if image.mode == "RGBA" else image.convert("RGBA"))
    except ImageError as error:
        raise ImageError(str(source), f"its strokes cannot be read ({error.cause})") from error
    return _strokes_in(rgba, shape, str(source))


def _strokes_in(rgba: np.ndarray, shape: tuple[int, ...], name: str) -> Strokes:
    if rgba.ndim != 3 or rgba.shape[2] != 4 or rgba.dtype != np.uint8:
        raise InputError("Strokes are an array of uint8, of shape (height, width, 4), in RGBA.")
    height, width = rgba.shape[:2]
    if abs(np.log(height / width * shape[1] / shape[0])) > 1 / min(height, width) + 1 / min(
        shape[:2]
    ):
        raise ImageError(
            name, f"its strokes are {width}×{height}, not in the upright photo's proportions"
        )
    alpha = cv2.extractChannel(rgba, 3)
    # A brush may be translucent, and fades at its rim.
    painted = np.flatnonzero(alpha > cv2.minMaxLoc(alpha)[1] // 4)
    blue_green_red = rgba.reshape(-1, 4)[painted, 2::-1]
    _, second, first = np.sort(blue_green_red, axis=1).T
    is_clear = first > CLEAR_LEAD * second + 30
    if np.count_nonzero(~is_clear) > MOST_UNCLEAR * len(painted):
        raise ImageError(
            name, f"its strokes have other colours. {_HOW_TO_PAINT}, on a transparent layer"
        )
    painted, parts = painted[is_clear], blue_green_red[is_clear].argmax(axis=1)
    kept = np.concatenate([_spread(np.flatnonzero(parts == part)) for part in range(len(PARTS))])
    places = (np.column_stack(np.divmod(painted[kept], width)) + 0.5) / (height, width)
    layer = np.full((height, width), UNPAINTED, np.uint8)
    layer.ravel()[painted] = parts
    return Strokes(places, parts[kept], Layer.of(layer))


def _spread(rows: np.ndarray) -> np.ndarray:
    """At most `MOST_PIXELS`, at even steps."""
    count = min(len(rows), MOST_PIXELS)
    return rows[np.arange(count) * len(rows) // max(count, 1)]


def sample_files(folder: PathLike) -> list[list[Path]]:
    """The pictures of each of `PARTS`. Those of the background may be missing."""
    folder = Path(folder)
    layout = "background/, healthy/ and lesion/, with small pictures of those colours"
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. It should hold {layout}.")
    files: list[list[Path]] = [[] for _ in PARTS]
    for file in find_files(folder)[0]:
        if (name := file.parts[0].casefold()) not in PARTS:
            raise InputError(f"{folder} holds {file.parts[0]!r}. It should hold only {layout}.")
        files[PARTS.index(name)].append(folder / file)
    for part in (HEALTHY, LESION):
        if not files[part]:
            raise InputError(f"{folder} has no picture in {PARTS[part]}/. It should hold {layout}.")
    if sum(map(len, files)) > MOST_SAMPLES:
        raise InputError(f"{folder} has more than {MOST_SAMPLES} samples. A few of each will do.")
    return files


def read_sample(path: Path) -> np.ndarray:
    """Some of a picture's colours, as rows of RGB. What is not opaque was cut away."""
    rgb = as_rgb(pixels(path))
    with decoding(str(path)):
        image = open_image(read_bytes(path))
        if image.has_transparency_data and image.size == rgb.shape[1::-1]:
            rgb = rgb[np.asarray(image.convert("RGBA"))[..., 3] == 255]
    if not rgb.size:
        raise ImageError(str(path), "it is transparent all over")
    return _spread(rgb.reshape(-1, 3))

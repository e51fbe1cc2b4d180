"""Data that a program holds in memory, as a table of paths like any other."""

import hashlib
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from fadm.datasets.images import as_image_list, as_rgb, is_path, read_image
from fadm.datasets.tables import name_columns
from fadm.support.errors import ImageError, InputError

_SEQUENCES = (list, tuple, range, np.ndarray, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)


class ScratchFolder:
    """A temporary folder that lasts as long as this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="fadm-images-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def is_pair(source: object) -> bool:
    """Whether it is `(images, labels)`, and not two sources or two images."""
    if not isinstance(source, tuple | list) or len(source) != 2:
        return False
    labels = source[1]
    if isinstance(labels, np.ndarray):
        return labels.ndim == 1 or labels.shape[1:] == (1,)
    return labels is None or (
        isinstance(labels, _SEQUENCES) and all(map(pd.api.types.is_scalar, labels))
    )


def pair_as_frame(images: Any, labels: Sequence[object] | None) -> pd.DataFrame:
    """A manifest of the images or, for a matrix with a row a photo, a feature table."""
    if isinstance(images, pd.DataFrame) and not all(map(is_path, images.to_numpy().flat)):
        frame = images.reset_index(drop=True)
    elif isinstance(images, np.ndarray) and images.ndim == 2 and images.dtype.kind in "iuf":
        frame = pd.DataFrame(images).add_prefix("x")
    else:
        frame = pd.DataFrame({"path": np.fromiter(as_image_list(images), object)})
    if labels is None:
        return frame
    if len(labels) != len(frame):
        raise InputError(f"There are {len(frame):,} images, but {len(labels):,} labels.")
    if isinstance(labels, pd.Series | pd.Index | pd.Categorical):  # It may have an order.
        return frame.assign(label=pd.Series(labels).array)
    return frame.assign(label=np.asarray(labels, object).ravel())


def with_images_as_files(frame: pd.DataFrame) -> tuple[pd.DataFrame, ScratchFolder | None]:
    """The frame, with each array or PIL image in its `path` column saved as a PNG."""
    names = name_columns([str(name) for name in frame.columns])
    if "path" not in names:
        return frame, None
    column = names.index("path")
    cells = frame.iloc[:, column].tolist()
    held = [
        row for row, cell in enumerate(cells) if not (is_path(cell) or pd.api.types.is_scalar(cell))
    ]
    if not held:
        return frame, None
    scratch = ScratchFolder()
    for row in held:
        png = _as_png(cells[row], row)
        # Named by content, so that what goes by the paths' order does not go by the rows'.
        file = scratch.path / f"{hashlib.sha256(png).hexdigest()[:24]}.png"
        try:
            file.write_bytes(png)
        except OSError as error:
            raise InputError(
                f"Images in memory wait as files in {scratch.path.parent}, which failed: "
                f"{error.strerror}. Free some space there, or set TMPDIR to another folder."
            ) from error
        cells[row] = str(file)
    frame = frame.copy()
    frame.isetitem(column, cells)
    return frame, scratch


def _as_png(image: Any, row: int) -> bytes:
    try:
        rgb = as_rgb(read_image(image))
    except InputError as error:
        raise ImageError(f"image {row}", str(error)) from error
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()

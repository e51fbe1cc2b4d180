"""Paths that are stored in a folder, and still hold when it moves together with their files."""

import os
from pathlib import Path

from fadm.support.files import PathLike


def path_from(folder: PathLike, target: PathLike) -> str:
    """The way from a folder to `target`, with forward slashes. Across drives it is absolute.

    >>> path_from("study/work", "study/photos/1.jpg")
    '../photos/1.jpg'
    """
    try:
        way = os.path.relpath(target, folder)
        # After a link, ".." leads to the parent of where the link points.
        if os.path.realpath(Path(folder, way)) != os.path.realpath(target):
            real = Path(os.path.realpath(Path(target).parent), Path(target).name)
            way = os.path.relpath(real, os.path.realpath(folder))
    except ValueError:
        way = str(Path(target).absolute())
    return Path(way).as_posix()

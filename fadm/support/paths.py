"""Paths from a folder, with forward slashes, which still hold when it moves with their files."""

import os
from collections.abc import Iterable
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


def files_under(folder: Path) -> list[str]:
    """At any depth, sorted. A link to a folder is neither followed nor listed."""
    found = []
    for place, _, names in os.walk(folder):
        prefix = "".join(f"{part}/" for part in Path(place).relative_to(folder).parts)
        found += [prefix + name for name in names]
    return sorted(found)


def folders_of(names: Iterable[str]) -> set[Path]:
    """Every folder on the way to these files.

    >>> sorted(map(Path.as_posix, folders_of(["a/b/1.png", "a/b/2.png"])))
    ['.', 'a', 'a/b']
    """
    direct = set(map(Path, {name.rpartition("/")[0] for name in names}))
    return direct.union(*(path.parents for path in direct))

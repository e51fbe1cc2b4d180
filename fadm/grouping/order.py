"""An order of a dataset's rows that does not depend on how its input lists them."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import PurePath

import numpy as np

from fadm.support.files import PathLike


def path_order(paths: Iterable[PathLike], labels: Iterable[object]) -> np.ndarray:
    """The photos as a walk through their folders meets them.

    >>> path_order(["b/1.jpg", "a b/1.jpg", "a/1.jpg"], "xxx").tolist()
    [2, 1, 0]
    """
    pairs = zip(map(PurePath, paths), labels, strict=True)
    return _order_of([(path.parts[:-1], path.name, str(label)) for path, label in pairs])


def value_order(table: np.ndarray, labels: Iterable[object]) -> np.ndarray:
    """A table's rows by their checksums. By their values, the first feature would be sorted."""
    pairs = zip(table, labels, strict=True)
    return _order_of([(zlib.crc32(row.astype(float).tobytes()), str(y)) for row, y in pairs])


def by_group(order: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The same rows, sorted by their groups' names, with whole numbers in counting order.

    >>> by_group(np.arange(4), np.array(["10", "b", "9", "10"])).tolist()
    [2, 0, 3, 1]
    """
    names = map(str, groups[order])
    return order[_order_of([(len(n) if n.isdecimal() else np.inf, n) for n in names])]


def _order_of(keys: Sequence[tuple]) -> np.ndarray:
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), int)

"""Photos that need no labels: one image, any folder, or a dataset."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.folders import find_images
from fadm.datasets.images import SUFFIXES
from fadm.datasets.loading import load_dataset
from fadm.support.errors import InputError
from fadm.support.files import PathLike

UNLABELLED = "unlabelled"


def load_photos(source: PathLike) -> Dataset:
    """As `load_dataset`, but a photo outside any class folder is kept, as `UNLABELLED`."""
    source = Path(source).absolute()
    if source.is_file() and source.suffix.casefold() in SUFFIXES:
        return _listed(source.parent, [source.name], {})
    if not source.is_dir():
        return load_dataset(source, features=False)
    names = [name.as_posix() for name in find_images(source)]
    if not names:
        raise InputError(f"{source} holds no images.")
    with suppress(InputError):  # There are no class folders.
        dataset = load_dataset(source)
        labels = dict(zip(dataset.names, dataset.labels, strict=True))
        return _listed(source, names, labels) if dataset.left_out else dataset
    return _listed(source, names, {})


def _listed(folder: Path, names: list[str], labels: dict[str, str]) -> Dataset:
    return Dataset(
        paths=np.array([str(folder / name) for name in names], object),
        labels=np.array([labels.get(name, UNLABELLED) for name in names], object),
        groups=None,
        names=np.array(names, object),
        columns=pd.DataFrame(index=range(len(names))),
        source=folder,
    )

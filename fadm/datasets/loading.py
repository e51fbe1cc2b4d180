"""From whatever the user points at to a `Dataset`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fadm.datasets.classes import ClassMap, check_class_map, with_classes
from fadm.datasets.dataset import Dataset, keep_with
from fadm.datasets.folders import SPLITS
from fadm.datasets.images import SUFFIXES, is_path
from fadm.datasets.in_memory import is_pair, pair_as_frame, with_images_as_files
from fadm.datasets.labels import check_classes, one_spelling
from fadm.datasets.listings import PhotoFolder
from fadm.datasets.manifests import Listing, Wanted, as_listing, read_manifest, with_paths
from fadm.datasets.sources import join_sources
from fadm.datasets.tables import Origin, read_frame
from fadm.datasets.target import Target, Task
from fadm.datasets.target_column import (
    Order,
    frame_column,
    own_labels,
    with_target_column,
    with_task,
)
from fadm.support.errors import InputError
from fadm.support.files import PathLike

Source: TypeAlias = Dataset | PathLike | pd.DataFrame | tuple[Any, Any]
"""The pair is `(images, labels)`."""
Data: TypeAlias = Source | Sequence[Source]
"""One source, or several."""


def load_dataset(
    source: Data,
    *,
    target: str | None = None,
    task: str | None = None,
    order: Order = None,
    classes: ClassMap = None,
    features: bool | None = None,
    metadata: Sequence[str] = (),
    labelled: bool = True,
) -> Dataset:
    """Load a folder of class folders, a manifest, a feature table, or a ZIP of one of these.

    It lists the photos, and reads none of them.

    Parameters
    ----------
    source : path, Dataset, DataFrame, (images, labels), or list of them
        A DataFrame is read as its CSV file would be, with paths from the working folder. Images
        are paths, arrays or PIL images, in a list or stacked.
        Several are joined, and named in a ``source`` column. Classes of two sources that look
        alike, such as "blast" and "Leaf Blast", are refused until `classes` settles them.
    target : str, optional
        The column to predict, in place of ``label``.
    task : {"classes", "grades", "numbers"}, optional
        What the labels are. It is never guessed: the default is "classes", or a Dataset's own.
        A row without a grade or a number, such as an empty cell or "n/a", is left out.
    order : list or str, optional
        The grades from the lowest to the highest, or the order in which to list classes. Numbers
        and an ordered pandas Categorical have their own.
    classes : path or dict, optional
        A table of ``from,to``, or a dict, that renames classes. An empty ``to`` leaves one out.
        A ``from`` that is no class of the data is refused.
    features : bool, optional
        Whether a table's numeric columns are features. By default they are if it has no ``path``
        column, or at least ten of them.
    metadata : sequence of str, default=()
        Numeric columns that describe the study, such as a plot number, and are not features.
    labelled : bool, default=True
        If false, one photo, a flat folder or a manifest without labels will do too. A missing
        label is "", and labels may be measurements.

    Returns
    -------
    Dataset
        The photos' paths, labels and groups, and the files that were left out.

    Examples
    --------
    >>> import fadm
    >>> data = fadm.load_dataset(fadm.write_leaves("leaves", per_class=2))
    >>> len(data), data.labels[-1], data.names[-1]
    (12, 'sheath_blight', 'sheath_blight/0001.png')
    """
    return _load(source, Wanted(features, metadata, labelled, target), task, order, classes)


def load_for_model(
    source: Data,
    classes: ClassMap,
    known: Sequence[object],
    *,
    target: str | None = None,
    task: str | None = None,
    order: Order = None,
) -> Dataset:
    """As `load_dataset` for photos, with a class map that may also rename a model's classes."""
    return _load(source, Wanted(target=target), task, order, classes, known)


def _load(
    source: Data,
    wanted: Wanted,
    task: str | None,
    order: Order,
    classes: ClassMap,
    known: Sequence[object] = (),
) -> Dataset:
    labelled = wanted.labelled
    if wanted.target or task in (Task.GRADES, Task.NUMBERS):  # Those may have gaps.
        wanted = replace(wanted, labelled=False)
    loaded = load_each(source, wanted, by_manifest=bool(wanted.target))
    loaded = [with_target_column(one, wanted.target) for one in loaded]
    check_class_map(classes, loaded, known)
    loaded = [with_task(with_classes(one, classes), task, order, labelled) for one in loaded]
    dataset = join_sources(loaded)
    if dataset.declared.task == Task.GRADES:
        if order is None:
            check_classes(dataset.labels)
        return replace(dataset, declared=dataset.target)  # So that a subset keeps every step.
    if labelled and not dataset.declared.is_numeric:
        check_classes(dataset.labels)
    return dataset


def load_photos(
    source: Data, *, by_manifest: bool = False, metadata: Sequence[str] = ()
) -> Dataset:
    """As `load_dataset` without labels, but a photo beside the class folders is kept too.

    With `by_manifest`, a folder is read by its own manifest, if it has one.
    """
    wanted = Wanted(False, metadata, labelled=False)
    return join_sources(load_each(source, wanted, every_photo=True, by_manifest=by_manifest))


def load_each(
    data: Data, wanted: Wanted, every_photo: bool = False, by_manifest: bool = False
) -> list[Dataset]:
    """A dataset for each source."""
    loaded = []
    for source in _sources_in(data):
        if isinstance(source, Dataset):
            loaded.append(source)
        elif isinstance(source, pd.DataFrame):
            loaded.append(_from_frame(source, "The DataFrame", wanted))
        elif is_path(source):
            loaded.append(_from_path(Path(source).absolute(), wanted, every_photo, by_manifest))
        else:
            loaded.append(_from_pair(source, wanted))
    return loaded


def _sources_in(data: Any) -> list[Any]:
    if _is_source(data):
        return [data]
    if isinstance(data, dict) or not np.iterable(data):
        raise InputError(
            "The data must be a path, a Dataset, a DataFrame or (images, labels), not "
            f"{type(data).__name__}."
        )
    if isinstance(data, np.ndarray) and data.dtype.kind not in "OU":
        return [(data, None)]
    items = list(data)
    are_photos = all(is_path(item) and _is_photo(Path(item)) for item in items)
    if items and (are_photos or not all(map(_is_source, items))):
        return [(items, None)]
    return items


def _is_source(item: object) -> bool:
    return isinstance(item, Dataset | pd.DataFrame | str | os.PathLike) or is_pair(item)


def _is_photo(path: Path) -> bool:
    return path.suffix.casefold() in SUFFIXES and not path.is_dir()


def _from_pair(pair: Any, wanted: Wanted) -> Dataset:
    images, labels = pair
    frame = pair_as_frame(images, labels)
    if labels is None and wanted.labelled:
        raise InputError("The images have no labels. Pass (images, labels).")
    return _from_frame(frame, "The data", wanted)


def _from_frame(frame: pd.DataFrame, title: str, wanted: Wanted) -> Dataset:
    origin = Origin(title, Path.cwd())
    frame, scratch = with_images_as_files(frame)
    table = with_paths(read_frame(frame, origin, wanted.columns), origin)
    dataset = _as_dataset(as_listing(table, origin, wanted), origin.folder, None)
    dataset = with_target_column(dataset, wanted.target)
    dataset = replace(
        dataset,
        declared=Target(
            name=dataset.declared.name, labels=own_labels(frame, dataset.declared.name)
        ),
        has_integer_groups=frame_column(frame, "group").dtype.kind in "iu",
    )
    if scratch is None:
        return dataset
    keep_with(dataset.paths, scratch)
    names = [
        f"image {row}" if Path(name).parent == scratch.path else name
        for row, name in enumerate(dataset.names)
    ]
    return replace(dataset, names=np.array(names, object), temporary=True)


def _from_path(source: Path, wanted: Wanted, every_photo: bool, by_manifest: bool) -> Dataset:
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    if _is_photo(source):
        if wanted.labelled:
            raise InputError(f"{source} is one image. Expected a folder, a manifest or a ZIP.")
        alone = Listing(pd.DataFrame({"path": [source.name], "label": ""}))
        return _as_dataset(alone, source.parent, source)
    if source.is_dir():
        return _from_folder(PhotoFolder(source, source), wanted, every_photo, by_manifest)
    if source.suffix.casefold() != ".zip":
        return _as_dataset(read_manifest(source, wanted), source.parent, source)
    from fadm.datasets.archives import unpack

    root, files, lease, skipped = unpack(source)
    dataset = _from_folder(PhotoFolder(root, source, files), wanted, every_photo, by_manifest)
    keep_with(dataset.paths, lease)
    return replace(dataset, left_out=skipped | dataset.left_out, temporary=True)


def _from_folder(
    folder: PhotoFolder, wanted: Wanted, every_photo: bool, by_manifest: bool
) -> Dataset:
    # A folder's classes come before any table that was saved in it.
    needs_classes = not every_photo and not any(folder.labels)
    manifests = []
    if needs_classes or folder.source.is_file():
        manifests = folder.labelled_manifests()
    if not manifests and (by_manifest or (needs_classes and not wanted.labelled)):
        manifests = folder.own_manifests()
    if not manifests:
        listing = folder.by_class_folders(wanted.labelled, every_photo)
    elif by_manifest:
        listing = folder.completed(folder.by_manifests(manifests, wanted))
    else:
        listing = folder.by_manifests(manifests, wanted)
    return replace(_as_dataset(listing, folder.root, folder.source), paired=not manifests)


def _as_dataset(listing: Listing, folder: Path, source: Path | None) -> Dataset:
    table = listing.table.reset_index(drop=True)
    if table.empty:
        raise InputError(f"No photo of {source or 'the data'} has a class.")
    columns = table.drop(columns=table.columns.intersection(["path", "label", "group"]))
    if "split" in columns:
        columns["split"] = columns["split"].map(lambda name: SPLITS.get(name.casefold(), name))
    return Dataset(
        paths=np.array([str(folder / name) for name in table["path"]], object),
        labels=one_spelling(table["label"]),
        groups=one_spelling(table["group"]) if "group" in table else None,
        names=table["path"].to_numpy(object),
        columns=columns,
        features=listing.features,
        source=source,
        left_out=listing.left_out,
        folder=folder,
        row_counters=listing.row_counters,
    )

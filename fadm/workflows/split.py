"""Dividing photos into train, valid and test parts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fadm.catalogue.names import parse_value, split_commas
from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset
from fadm.datasets.labels import check_classes
from fadm.datasets.loading import Data
from fadm.datasets.target_column import Order
from fadm.evaluation.dividing import as_fractions, divide, find_copies
from fadm.evaluation.preparation import prepare
from fadm.evaluation.splits import PARTS
from fadm.evaluation.study import Study
from fadm.report.notes import sentences
from fadm.report.split import SPLIT_FILES, split_printout, write_split
from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.support.outputs import Output, claim_folder
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed


class _Parts(NamedTuple):
    dataset: Dataset
    copies: set[str]
    notes: list[str]


def split(
    dataset: Data,
    out: PathLike | None = None,
    *,
    shares: Sequence[float] = (70, 15, 15),
    folders: bool = False,
    unique: bool = False,
    group_by: str | None = None,
    target: str | None = None,
    task: str | None = None,
    order: Order = None,
    classes: ClassMap = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> Dataset:
    """Divide photos into stratified train, valid and test parts, with no scene on two sides.

    Parameters
    ----------
    dataset : Dataset, path, DataFrame, (images, labels), or list of them
        It is never changed.
    out : path, optional
        A folder for ``train.csv``, ``valid.csv``, ``test.csv`` and ``all.csv``.
    shares : three numbers, default=(70, 15, 15)
        Of the photos, in any unit. Valid's or test's may be 0.
    folders : bool, default=False
        Also copy the photos and masks to ``out/PART/CLASS``. Those of a ZIP always are.
    unique : bool, default=False
        Keep only the largest file of each set of copies. Other shots of a scene stay.
    group_by : str, optional
        A column, such as the plot, whose values also stay on one side.
    target : str, optional
        The column to predict, in place of ``label``.
    task : {"classes", "grades", "numbers"}, optional
        What that column holds. It is never guessed: the default is "classes", or a Dataset's own.
    order : list or str, optional
        The grades from the lowest to the highest, or the order in which to list classes.
    classes : path or dict, optional
        A class map, as for `load_dataset`.
    random_state : int, RandomState or None, default=0
        Draws the parts.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called with a stage's name, the work done and the work in all.

    Returns
    -------
    Dataset
        With its groups and a ``split`` column, which `train` and ``compare(split="given")`` use.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=4)
    >>> parts = fadm.split("leaves", "parts", shares=(2, 1, 1))
    >>> parts.columns["split"].value_counts().sort_index().to_dict()
    {'test': 6, 'train': 12, 'valid': 6}
    """
    study = Study(
        target=target, task=task, order=order, group_by=group_by, seed=as_seed(random_state)
    )
    work = Work(n_jobs, cache, progress)
    return _split(dataset, out, shares, folders, unique, study, classes, work).dataset


def run_split(
    data: list[Path],
    out: Path,
    options: dict[str, Any],
    *,
    shares: str,
    folders: bool,
    unique: bool,
    classes: Path | None,
    work: Work,
) -> Printout:
    """`fadm split`. The `options` are fields of `Study`."""
    numbers: list = [parse_value(share.rstrip("%")) for share in split_commas(shares)]
    parts = _split(data, out, numbers, folders, unique, Study(**options), classes, work)
    return split_printout(*parts, out)


def _split(
    data: Data,
    out: PathLike | None,
    shares: Sequence[float],
    folders: bool,
    unique: bool,
    study: Study,
    classes: ClassMap,
    work: Work,
) -> _Parts:
    fractions = as_fractions(shares)
    dataset = study.load(data, classes=classes, features=False, labelled=False)
    if not dataset.declared.is_numeric:
        check_classes(dataset.labels)
    folders |= dataset.temporary  # A manifest would point to files that are soon gone.
    output = None if out is None else _claim(Path(out), dataset, classes, folders)

    prepared = prepare(dataset, [], work, study.group_by)
    copies = find_copies(prepared, work) if unique else {}
    dataset, notes = divide(prepared, fractions, copies, study.seed)
    parts = _Parts(dataset, set(prepared.dataset.names[list(copies)]), sentences(notes))
    if output:
        settings = {"data": dataset.name, "shares": list(shares), "unique": unique}
        settings |= {"group_by": study.group_by, "seed": study.seed, "notes": parts.notes}
        write_split(dataset, output, folders, settings)
    return parts


def _claim(out: Path, dataset: Dataset, classes: ClassMap, folders: bool) -> Output:
    """The parts' folders are claimed whole, as a stray photo in one would leak."""
    for source in filter(None, (dataset.source, *dataset.sources.values())):
        if source.is_dir() and out.resolve().is_relative_to(source.resolve()):
            raise InputError(
                f"{out} is inside the data, which a split never changes. Change --out."
            )
    names = [*SPLIT_FILES, *(f"{part}/" for part in PARTS if folders)]
    return claim_folder("split", out, names, [*dataset.input_files(), classes])

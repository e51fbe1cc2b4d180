"""Running a comparison again from its `settings.json`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import Data
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.provenance import differences
from fadm.evaluation.study import Study
from fadm.persistence.settings import SavedStudy, read_settings
from fadm.report.notes import sentences
from fadm.report.outputs import COMPARISON_FILES, write_claimed
from fadm.report.printouts import comparison_printout
from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.support.outputs import claim_folder
from fadm.support.parallel import Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import as_seed
from fadm.workflows.compare import run_study


def repeat(settings: PathLike, dataset: Data | None = None, **changes: Any) -> Comparison:
    """Run a comparison again, and say in its `notes` whether the data or a model has changed.

    Parameters
    ----------
    settings : path
        The `settings.json` that `write_comparison` wrote, or its folder.
    dataset : Dataset, path, or list of them, optional
        By default the data of the first run, where it lay from that folder.
    **changes
        Options of `compare` to use in place of those recorded. A file holds no code, so your own
        estimators must be given again, in `models`, `classifiers` or `vary`, and so must a scorer
        or a `cv`.

    Returns
    -------
    Comparison
        With the same data and software, its results equal the first run's.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> first = fadm.compare("leaves", "texture")
    >>> fadm.write_comparison(first, "results")
    >>> fadm.repeat("results/settings.json").results.equals(first.results)
    True
    """
    saved, classes = read_settings(settings), changes.pop("classes", None)
    work = Work(
        changes.pop("n_jobs", -1), changes.pop("cache", True), changes.pop("progress", silent)
    )
    if "random_state" in changes:
        changes["seed"] = as_seed(changes.pop("random_state"))
    study = changed_study(saved, changes)
    return _run_again(saved, study, load_again(saved, study, dataset, classes), work)


def run_repeat(
    settings: Path,
    data: list[Path],
    out: Path,
    options: dict[str, Any],
    *,
    classes: Path | None,
    features: bool | None,
    ignore: list[str],
    legend: Path | None,
    work: Work,
) -> Printout:
    """`fadm compare --from`. The `options` replace those recorded."""
    saved = read_settings(settings)
    study = changed_study(saved, options)
    dataset = load_again(saved, study, data or None, classes, features, ignore).with_legend(legend)
    inputs = [*dataset.input_files(), classes, legend]
    output = claim_folder("compare", out, COMPARISON_FILES, inputs)
    comparison = _run_again(saved, study, dataset, work)
    write_claimed(comparison, output, work.n_jobs)
    return comparison_printout(comparison, out)


def changed_study(saved: SavedStudy, changes: dict[str, Any]) -> Study:
    if missing := [name for name in saved.own_objects if name not in changes]:
        raise InputError(
            f"That run had its own Python objects in {missing[0]}, and a file holds no code. "
            f"In Python, pass them again: fadm.repeat(settings, {missing[0]}=...)."
        )
    return saved.study.with_options(**changes)


def load_again(
    saved: SavedStudy,
    study: Study,
    data: Data | None,
    classes: ClassMap = None,
    features: bool | None = None,
    ignore: Sequence[str] = (),
) -> Dataset:
    """The data, loaded as it was then, but for what is given."""
    if data is None and not (saved.inputs and all(path.exists() for path in saved.inputs)):
        raise InputError(
            f"The data of that run, {saved.record.get('data')}, is not where {saved.path} "
            "says. Name it too."
        )
    loading = saved.record["loading"]
    dataset = study.load(
        saved.inputs if data is None else data,
        [*(loading["metadata"] or ()), *ignore],
        classes=saved.record.get("classes") if classes is None else classes,
        features=loading["features"] if features is None else features,
    )
    return dataset if dataset.legend else dataset.with_legend(loading["legend"])


def _run_again(saved: SavedStudy, study: Study, dataset: Dataset, work: Work) -> Comparison:
    comparison = run_study(study, dataset, work)
    changes = sentences(differences(saved.record, comparison.settings))
    return replace(comparison, notes=[*comparison.notes, *changes])

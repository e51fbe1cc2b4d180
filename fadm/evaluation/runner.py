"""Comparing models on the same splits."""

import platform
import re
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import numpy as np

import fadm
from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import load_dataset
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.contestants import Contestant, Models, line_up
from fadm.evaluation.design import CURVE_SHARES, Design, Split, grouped_by, thinned
from fadm.evaluation.folds import Outcome, run_split
from fadm.evaluation.samples import Work, add_rows, group_table, read_tables
from fadm.evaluation.tabulation import Run, tabulate
from fadm.imaging.augment import augment as draw_copies
from fadm.imaging.masks import mask_paths, with_masks
from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.support.parallel import Progress, run_tasks, silent

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pillow", "pandas")
_DECIMAL = r"-?\d*[.,]\d+(e-?\d+)?"
_FEW_FEATURES = 30
_PARALLEL_BYTES = 2**28
"""Each fold copies its table, so the folds of a larger one run in turn."""


def compare(
    dataset: Dataset | PathLike,
    models: Models = None,
    *,
    folds: int | None = None,
    repeats: int = 1,
    protocol: str = "grouped",
    split: str = "folds",
    group_by: str | None = None,
    hold_out: str | None = None,
    augment: int | None = None,
    learning_curve: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> Comparison:
    """Cross-validate models on the same splits, with everything fitted inside the fold.

    Parameters
    ----------
    dataset : Dataset or path
    models : list of names, or dict of name to model, optional
        A model is a name of `make_model`, a pipeline that takes images, or a classifier of
        tables, which gets the paper's 252 features, standardised. By default, the paper's 16
        rows, `plus` and `border`.
    folds : int, optional
        By default 10, or fewer if a class has fewer groups.
    repeats : int
        How many times the folds are drawn.
    protocol : {"grouped", "random", "paper"}
        "grouped" keeps copies and shots of one scene together. The other two leak: "random"
        ignores the groups, and "paper" also augments to 1,000 a class before it splits.
    split : {"folds", "single", "given"}
        "single" is one 80/20 split. "given" is the data's own train and test parts.
    group_by : str, optional
        The column whose values are the groups. By default `group`, or else they are found.
    hold_out : str, optional
        A column, each value of which is tested in turn.
    augment : int, optional
        Add flipped, turned and scaled copies, up to this many images a class.
    learning_curve : bool
        Also train on 10% to 75% of the training groups.
    seed : int
    n_jobs : int, optional
    cache : bool
    progress : callable
        Called with a stage's name, the work done and the work in all.
    """
    design = Design(protocol, split, folds, repeats, hold_out, augment, seed)
    work = Work(n_jobs, cache, progress)
    if not isinstance(dataset, Dataset):
        dataset = load_dataset(dataset, metadata=[name for name in (group_by, hold_out) if name])
    dataset = grouped_by(dataset, group_by)
    masked = dataset.features is None and any(mask_paths(dataset, "mask"))
    contestants = line_up(models, dataset, seed, masked, n_jobs)
    design.check(dataset)
    if dataset.features is not None and design.images_a_class:
        raise InputError("Augmentation needs images. For a feature table, use protocol 'random'.")

    origin = "found in the images" if dataset.groups is None else f"column {group_by or 'group'}"
    costs: dict[str, float] = {}
    if dataset.features is None:
        dataset, inputs, sources = _image_inputs(dataset, contestants, design, work, costs)
    else:
        if dataset.groups is None:
            dataset, origin = group_table(dataset, work)
        assert dataset.features is not None
        inputs = [dataset.features[model.columns].to_numpy() for model in contestants]
        sources = np.empty(0, int)
    design.check(dataset)
    splits, notes = design.splits(dataset, sources)
    run = Run(dataset, np.concatenate([np.arange(len(dataset)), sources]), splits)

    outcomes = _run_all(contestants, inputs, run, design, work, "Testing models")
    curve = {}
    for share in CURVE_SHARES if learning_curve else ():
        smaller = replace(
            run, splits=[thinned(s, run.labels, run.groups, share, seed) for s in splits]
        )
        stage = f"Learning curve, {share:.0%}"
        curve[share] = smaller, _run_all(contestants, inputs, smaller, design, work, stage)

    settings = _settings(dataset, design, splits, origin, contestants)
    return tabulate(
        contestants, run, outcomes, curve, costs, settings, notes + _notes(run, settings)
    )


def _image_inputs(
    dataset: Dataset,
    contestants: list[Contestant],
    design: Design,
    work: Work,
    costs: dict[str, float],
) -> tuple[Dataset, list[Any], np.ndarray]:
    """The readable dataset, each contestant's rows or images, and the sources of the copies."""
    named = {model.name: model.extractor for model in contestants if model.extractor}
    extractors = list(named.values())
    milliseconds: list[float] = []
    dataset, tables = read_tables(dataset, extractors, work, milliseconds)
    costs.update(zip(named, milliseconds, strict=False))
    images = with_masks(dataset)
    copies, sources = draw_copies(
        images, dataset.labels, design.images_a_class, random_state=design.seed
    )
    if copies and extractors:
        add_rows(tables, copies, extractors, work)
    by_name = dict(zip(named, tables, strict=True))
    return dataset, [by_name.get(model.name, images + copies) for model in contestants], sources


def _run_all(
    contestants: list[Contestant],
    inputs: list[Any],
    run: Run,
    design: Design,
    work: Work,
    stage: str,
) -> list[list[Outcome]]:
    """Each contestant's outcome on each split."""
    # Numbers, as sorting text in every fold would hold up the other threads.
    groups = None if design.leaks else np.unique(run.groups, return_inverse=True)[1]
    labels = run.labels.astype(str)
    together: dict[tuple[int, int], Any] = {}
    in_turn: dict[tuple[int, int], Any] = {}
    for position, (model, X) in enumerate(zip(contestants, inputs, strict=True)):
        network = getattr(model.learner[-1], "uses_all_cores", False)
        tasks = in_turn if network or getattr(X, "nbytes", 0) > _PARALLEL_BYTES else together
        for number, split in enumerate(run.splits):
            tasks[position, number] = model.learner, X, labels, groups, split
    done: dict[tuple[int, int], Outcome] = {}
    total = len(together) + len(in_turn)
    work.progress(stage, 0, total)
    for key, outcome in zip(
        together, run_tasks(run_split, list(together.values()), work.n_jobs), strict=True
    ):
        done[key] = outcome
        work.progress(stage, len(done), total)
    for key, task in in_turn.items():
        done[key] = run_split(*task, progress=work.progress)
        work.progress(stage, len(done), total)
    return [
        [done[model, split] for split in range(len(run.splits))] for model in range(len(inputs))
    ]


def _settings(
    dataset: Dataset,
    design: Design,
    splits: list[Split],
    origin: str,
    contestants: list[Contestant],
) -> dict[str, Any]:
    import cv2

    return asdict(design) | {
        "data": dataset.source.name if dataset.source else None,
        "folds": max(split.fold for split in splits) + 1,
        "augment": design.images_a_class or None,
        "groups": origin,
        "n_images": len(dataset),
        "n_groups": len(set(dataset.column("group"))),
        "models": {model.name: model.description() for model in contestants},
        "versions": {
            "fadm": fadm.__version__,
            "python": platform.python_version(),
            "opencv": cv2.__version__,
            **{library: version(library) for library in _LIBRARIES},
        },
    }


def _notes(run: Run, settings: dict[str, Any]) -> list[str]:
    notes = []
    if (
        run.dataset.features is not None
        and len(names := list(run.dataset.features)) <= _FEW_FEATURES
    ):
        notes.append(f"The features are {', '.join(names)}. If one is no feature, use --ignore.")
    measured = [
        n for n, cells in run.dataset.columns.items() if re.fullmatch(_DECIMAL, str(cells[0]))
    ]
    if run.dataset.features is None and len(measured) > 1:
        notes.append(
            f"The models ran on the images. To run them on {', '.join(measured)}, use --features."
        )
    if settings["groups"] == "identical rows":
        notes.append(
            "The table names no groups and no images that can be opened, so only identical rows "
            "are kept together. If rows share a leaf or a plot, add a 'group' column."
        )
    if settings["split"] == "folds" and not settings["hold_out"] and "split" in run.dataset.columns:
        notes.append("The data's own train/test split is not used. For that, use --split given.")
    return notes

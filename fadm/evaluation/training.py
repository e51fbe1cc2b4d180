"""Validating a named model, and then fitting it on all the photos."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import load_dataset
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.folds import fit_model
from fadm.evaluation.runner import compare
from fadm.evaluation.samples import Work, add_rows
from fadm.features.base import extract
from fadm.imaging.augment import augment as draw_copies
from fadm.models.catalogue import make_model
from fadm.models.novelty import GistFeatures, NoveltyDetector
from fadm.models.trained import TrainedModel, split_features
from fadm.support.errors import InputError, check_choice
from fadm.support.files import PathLike
from fadm.support.parallel import Progress, run_tasks, silent


def train(dataset: Dataset | PathLike, model: str = "plus", **options: Any) -> TrainedModel:
    """Validate a named model on held-out groups, and then fit it on all the photos.

    The options are those of `validate_and_fit`. The figures are in the result's `info`.
    """
    return validate_and_fit(dataset, model, **options)[0]


def validate_and_fit(
    dataset: Dataset | PathLike,
    model: str = "plus",
    *,
    folds: int | None = None,
    split: str | None = None,
    group_by: str | None = None,
    augment: int | None = None,
    seed: int = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> tuple[TrainedModel, Comparison]:
    """The trained model, and its validation in full.

    Parameters
    ----------
    dataset : Dataset or path
    model : str
        One of `MODELS`.
    split : {"folds", "single"}, optional
        By default folds, but one 80/20 split for a CNN unless `folds` is given.

    The other parameters are those of `compare`.
    """
    pipeline = make_model(model, seed, n_jobs=n_jobs, cache=cache)
    extractor, learner = split_features(pipeline)
    split = split or ("folds" if extractor or folds else "single")
    check_choice("split", split, ("folds", "single"))
    dataset, notes = _photos(dataset)
    work = Work(n_jobs, cache, progress)
    comparison = compare(
        dataset,
        [model],
        folds=folds,
        split=split,
        group_by=group_by,
        augment=augment,
        seed=seed,
        **work.options(),
    )
    # `train` has no use for a note that points to another split.
    notes += [note for note in comparison.notes if "--split given" not in note]
    comparison = replace(comparison, notes=notes)
    dataset, images = comparison.dataset, list(comparison.dataset.paths)
    extractors = [extractor] if extractor else []
    gists, *tables = extract(images, [GistFeatures(), *extractors], **work.options())
    copies, sources = draw_copies(images, dataset.labels, augment or 0, random_state=seed)
    if copies and extractor:
        add_rows(tables, copies, extractors, work)
    rows, groups = [*range(len(images)), *sources], dataset.column("group")
    task = learner, tables[0] if extractor else images + copies, dataset.labels[rows], groups[rows]
    # As a task it has one BLAS thread, so the file does not depend on the number of cores.
    list(run_tasks(fit_model, [(*task, progress)], 1))
    info = {
        "model": model,
        "images": dict(sorted(Counter(dataset.labels).items())),
        "validation": _records(comparison.results)[0],
        "per_class": _records(comparison.per_class),
        "settings": comparison.settings,
        "notes": notes,
    }
    return TrainedModel(pipeline, NoveltyDetector().fit(gists, groups=groups), info), comparison


def _photos(dataset: Dataset | PathLike) -> tuple[Dataset, list[str]]:
    """The dataset as new photos will come: without masks."""
    if not isinstance(dataset, Dataset):
        dataset = load_dataset(dataset, features=False)
    if dataset.features is not None:
        raise InputError("Training needs photos, not a feature table. Load it with features=False.")
    masks = [name for name in dataset.columns if name.casefold() == "mask"]
    note = "The manifest's masks are not used, as new photos come without them."
    return replace(dataset, columns=dataset.columns.drop(columns=masks)), [note] * len(masks)


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.drop(columns="model").to_json(orient="records"))

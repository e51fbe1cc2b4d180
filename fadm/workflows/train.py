"""Validating a model, and then fitting it for use."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import Data, load_dataset, load_photos
from fadm.datasets.partly_labelled import is_part_of, is_picked_sample, load_labels, with_labels_of
from fadm.evaluation.candidates import Candidate, make_candidates
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.rows import Row, make_rows, rows_behind
from fadm.evaluation.samples import Samples, make_samples
from fadm.evaluation.scoring import leave_sources_out, score_candidates
from fadm.evaluation.splits import PARTS, Split, check_splits, given_split, make_splits
from fadm.evaluation.study import SPLITS, Model, Study, Vary
from fadm.evaluation.sweeps import choose
from fadm.features.gist import GistFeatures
from fadm.models.catalogue import named_model
from fadm.persistence.settings import read_settings
from fadm.report.model_printouts import few_labels_printout, training_printout
from fadm.report.notes import sentence, sentences
from fadm.report.table_files import write_table
from fadm.support.errors import InputError, check_choice, check_whole
from fadm.support.notes import Note
from fadm.support.outputs import claim_file
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed
from fadm.trained.files import save_model
from fadm.trained.model import TrainedModel
from fadm.trained.new_collection import NewCollection, check_two_classes
from fadm.trained.training import (
    as_records,
    fit_for_use,
    plain_settings,
    pooled_scores,
    validation_info,
)
from fadm.workflows.adapt import adapt
from fadm.workflows.evaluate import evaluate
from fadm.workflows.repeat import changed_study, load_again

_FEWEST_GROUPS = {"folds": 3, "single": 5}
"""That each class needs, for the usual validation of each kind."""


class Training(NamedTuple):
    """A trained model, any validation in full, and its scores on the data's own test part."""

    model: TrainedModel
    validation: Comparison | None
    test: Comparison | None
    left_out: dict[str, str]


def train(
    dataset: Data | Comparison,
    model: Model = "plus",
    *,
    unlabelled: Data | None = None,
    vary: Vary = None,
    classes: ClassMap = None,
    folds: int | None = None,
    split: str | None = None,
    group_by: str | None = None,
    augment: int | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> TrainedModel:
    """Validate a model on held-out scenes, and then fit it for use.

    Parameters
    ----------
    dataset : Dataset, path, DataFrame, (images, labels), list of them, or Comparison
        A comparison brings its photos, groups, seed and augmentation.
    model : str or estimator, default="plus"
        Whatever `compare` takes as one model, or the name of one of the comparison's rows.
    unlabelled : Dataset, path, DataFrame, images, or list of them, optional
        More photos of the same source to learn from, such as the collection that `pick` chose
        from. Their labels play no part, and those of `dataset` may then be empty. It goes with
        "plus" alone, and with none of `vary`, `split` and `augment`.
    vary : dict of str to list, optional
        Values of parameters to choose from, on inner folds.
    classes : path or dict, optional
        A class map, as for `load_dataset`.
    folds : int, optional
        By default 10, or fewer if a class has fewer groups. If a class has only one, the model is
        fitted all the same, but not validated.
    split : {"folds", "single", "given"}, optional
        The first two validate on folds or on one 80/20 split, and then fit all the photos. The
        third fits the data's own train part, validates on valid, and scores test. The default
        is "given" where the data has such parts, "single" for a CNN, and otherwise "folds".
    group_by : str, optional
        The column whose values are the groups.
    augment : int, optional
        Add flipped, turned and scaled copies, up to this many images a class.
    random_state : int, RandomState or None, default=0
        Draws the folds, and fills every ``random_state`` in the model that was left at None.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called with a stage's name, the work done and the work in all.

    Returns
    -------
    TrainedModel
        With the figures in its ``info``.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> comparison = fadm.compare("leaves", "texture", classifiers="svm,knn")
    >>> fadm.train(comparison, "texture/knn")
    TrainedModel(texture/knn, 6 classes)
    """
    work = Work(n_jobs, cache, progress)
    study = Study(folds=folds, group_by=group_by, augment=augment, seed=as_seed(random_state))
    if unlabelled is not None:
        source = dataset.dataset if isinstance(dataset, Comparison) else dataset
        _check_unlabelled_options(model, {"vary": vary, "split": split, "augment": augment})
        labelled = load_labels(source, classes)
        return _train_on_collection(labelled, load_photos(unlabelled), study, work)[0]
    if isinstance(dataset, Comparison):
        rows = rows_behind(model, list(dataset.rows.values()))
        assert dataset.study is not None
        if augment is None:
            study = replace(study, augment=dataset.study.images_a_class or None)
        study, dataset = replace(study, seed=dataset.study.seed), dataset.dataset
    else:
        study = study.with_options(models=[model], vary=vary)
        rows = make_rows(study, work)
    loaded = load_dataset(dataset, classes=classes, features=False)
    return validate_and_fit(rows, loaded, study, split, work).model


def run_train(
    data: list[Path],
    out: Path,
    model: str,
    options: dict[str, Any],
    *,
    settings: Path | None,
    split: str | None,
    classes: Path | None,
    legend: Path | None,
    work: Work,
) -> Printout:
    """`fadm train`. The `options` are fields of `Study`, and replace those of any `settings`."""
    if settings is None:
        study = Study().with_options(models=[model], **options)
        rows, dataset = make_rows(study, work), load_dataset(data, classes=classes, features=False)
    else:
        saved = read_settings(settings)
        earlier = changed_study(saved, {k: options[k] for k in options.keys() & {"seed", "vary"}})
        rows = rows_behind(model, make_rows(earlier, work))
        augment = earlier.images_a_class or None
        study = Study(group_by=earlier.group_by, augment=augment, seed=earlier.seed)
        study = study.with_options(**options)
        dataset = load_again(saved, study, data or None, classes, features=False)
    dataset, by_source = dataset.with_legend(legend), out.with_name(f"{out.stem}.by_source.csv")
    inputs = [*dataset.input_files(), classes, legend, settings]
    output = claim_file("train", out, inputs, [by_source])

    trained, validation, test, left_out = validate_and_fit(rows, dataset, study, split, work)
    with output.writing() as draft:
        save_model(trained, draft / out.name)
        if validation and len(validation.by_source):
            write_table(validation.by_source, draft / by_source.name)
    if validation is None:
        return few_labels_printout(trained, left_out, out)
    return training_printout(trained, validation, test, left_out, out, by_source)


def run_train_with_unlabelled(
    data: list[Path],
    unlabelled: list[Path],
    out: Path,
    model: str,
    options: dict[str, Any],
    *,
    classes: Path | None,
    work: Work,
) -> Printout:
    """`fadm train --unlabelled`. The `options` are those that the user typed, by their names."""
    usable = {name: options[name] for name in options.keys() & {"folds", "group_by", "seed"}}
    _check_unlabelled_options(model, {k: v for k, v in options.items() if k not in usable})
    labelled, collection = load_labels(data, classes), load_photos(unlabelled)
    output = claim_file("train", out, [*labelled.input_files(), *collection.input_files(), classes])
    trained, left_out = _train_on_collection(labelled, collection, Study(**usable), work)
    with output.writing() as draft:
        save_model(trained, draft / out.name)
    return few_labels_printout(trained, left_out, out)


def _check_unlabelled_options(model: Model, others: dict[str, Any]) -> None:
    if not (isinstance(model, str) and model == "plus"):
        raise InputError(
            "Only the model plus can be trained with unlabelled photos. For another, train it on "
            "the labels, or leave the model out."
        )
    for name, value in others.items():
        if value is not None:
            raise InputError(f"Training with unlabelled photos takes no {name}. Leave one out.")


def _train_on_collection(
    labelled: Dataset, unlabelled: Dataset, study: Study, work: Work
) -> tuple[TrainedModel, dict[str, str]]:
    """The model, and the files left out, whose names have no place in a model file."""
    if study.folds is not None:
        check_whole("folds", study.folds, 2)
    check_two_classes(labelled.labels)
    given = labelled.column(study.group_by) if study.group_by else labelled.groups
    collection = NewCollection(with_labels_of(labelled, unlabelled), work)
    labels = collection.dataset.labels
    check_two_classes(labels)  # Some photos may have been unreadable.
    if not is_part_of(labelled, unlabelled) and collection.labels_lie_apart(labels):
        return _train_and_adapt(labelled, collection.dataset, study, work)
    groups = collection.groups_joined_with(labelled, given)
    notes = list(collection.data.notes)
    info = {"settings": plain_settings(collection.data, study.seed) | {"data": labelled.name}}
    scarcest, n_groups = _scarcest_class(labels[labels != ""], groups[labels != ""])
    if n_groups < 2:
        notes.append(Note("too_few_to_validate", label=scarcest))
    else:
        folds = collection.folds(labels, labels != "", groups, study.folds or 10, study.seed)
        info |= pooled_scores(collection.held_out(labels, folds, groups))
    notes += _sample_notes(labelled)
    model = collection.model(labels, info | {"notes": sentences(notes)}, study.seed)
    return model, collection.dataset.left_out


def _train_and_adapt(
    labelled: Dataset, collection: Dataset, study: Study, work: Work
) -> tuple[TrainedModel, dict[str, str]]:
    """Labels from one source say little of another, which `adapt` knows to allow for."""
    study = study.with_options(models=["plus"])
    labelled = labelled.subset(labelled.labels != "")
    model = validate_and_fit(make_rows(study, work), labelled, study, None, work).model
    model.info["notes"].append(sentence(Note("unlabelled_another_source")))
    others = collection.subset(collection.labels == "")
    return adapt(model, others, random_state=study.seed, **vars(work)), collection.left_out


def validate_and_fit(
    rows: list[Row], dataset: Dataset, study: Study, split: str | None, work: Work
) -> Training:
    """The rows are one model, or one sweep. `split` is as for `train`."""
    if len({row.sweep or row.name for row in rows}) > 1:
        raise InputError("Name one model to train.")
    if dataset.features is not None:
        raise InputError("This needs photos, not a feature table. Load it with features=False.")
    asked = split or study.folds or study.group_by
    dataset, test, study, notes = _plan_validation(rows[0], dataset, study, split)
    must_validate = bool(
        asked or study.split == "given" or len(rows) > 1 or not all(dataset.labels)
    )
    candidates = make_candidates(rows, dataset, work)
    if must_validate:
        check_splits(study, dataset)
    else:
        check_two_classes(dataset.labels)
    samples = make_samples(dataset, candidates, study, work, further=[GistFeatures()])
    notes += _sample_notes(dataset)

    scarcest, n_groups = _scarcest_class(samples.dataset.labels, samples.data.groups)
    if n_groups < _FEWEST_GROUPS.get(study.split, 0) and not must_validate:
        if n_groups < 2:
            notes += [*samples.data.notes, Note("too_few_to_validate", label=scarcest)]
            return _fit_unvalidated(candidates[0], samples, study, notes, work)
        study = replace(study, split="folds", folds=n_groups)
        notes.append(Note("few_groups_to_validate", label=scarcest, folds=n_groups))
    model, validation = _fit_validated(rows[0], candidates, samples, study, notes, work)
    scored = _score_test_part(model, test, work) if len(test) else None
    left_out = samples.dataset.left_out | (scored.dataset.left_out if scored else {})
    return Training(model, validation, scored, left_out)


def _fit_unvalidated(
    candidate: Candidate, samples: Samples, study: Study, notes: list[Note], work: Work
) -> Training:
    check_two_classes(samples.dataset.labels)
    info = {
        "model": candidate.name,
        "settings": plain_settings(samples.data, study.seed),
        "notes": sentences(notes + _mask_notes(candidate)),
    }
    model = fit_for_use(candidate, samples, samples.order, None, info, study.seed, work)
    return Training(model, None, None, samples.dataset.left_out)


def _fit_validated(
    row: Row,
    candidates: list[Candidate],
    samples: Samples,
    study: Study,
    notes: list[Note],
    work: Work,
) -> tuple[TrainedModel, Comparison]:
    splits, split_notes = make_splits(study, samples)
    fitted = samples.order
    if study.split == "given":
        splits, split_notes = _without_seen_scenes(splits[0], split_notes, samples)
        fitted = splits[0].train
    validation = score_candidates(candidates, samples, splits, study, work)
    validation, source_notes = leave_sources_out(validation, candidates, samples, study, work)
    notes += [*split_notes, *samples.data.notes, *source_notes]

    best = candidates[0]
    if len(candidates) > 1:
        everything = Split(0, 0, fitted, fitted[:0])
        best = candidates[choose(candidates, samples, [everything], study, work)[0]]
        notes.append(Note("setting_chosen", row=best.name))
    notes += _mask_notes(best)
    validation = replace(_only(validation, row.sweep or best.name), notes=sentences(notes))
    info = validation_info(validation)
    return fit_for_use(best, samples, fitted, validation, info, study.seed, work), validation


def _scarcest_class(labels: np.ndarray, groups: np.ndarray) -> tuple[str, int]:
    """The class that has the fewest groups, and their number."""
    counts = pd.Series(groups).groupby(labels).nunique()
    return str(counts.idxmin()), int(counts.min())


def _sample_notes(dataset: Dataset) -> list[Note]:
    return [Note("picked_sample")] if is_picked_sample(dataset) else []


def _mask_notes(candidate: Candidate) -> list[Note]:
    columns = candidate.mask_columns()
    return [Note("needs_masks", columns=sorted(columns))] if columns else []


def _plan_validation(
    row: Row, dataset: Dataset, study: Study, split: str | None
) -> tuple[Dataset, Dataset, Study, list[Note]]:
    """The photos to validate and fit on, any kept for a final test, and how to validate."""
    usual = named_model(row.recipe).split if row.recipe and not study.folds else "folds"
    parts = set(dataset.columns.get("split", ()))
    if split is None:
        split = "given" if {"train"} < parts <= set(PARTS) else usual
    check_choice("split", split, SPLITS)
    if split != "given":
        notes = [Note("all_parts_trained")] if parts & {"valid", "test"} else []
        return dataset, dataset.subset(np.arange(0)), replace(study, split=split), notes
    is_test = given_split(dataset) == "test"
    dataset, test = dataset.subset(~is_test), replace(dataset.subset(is_test), left_out={})
    if "valid" in parts:
        return dataset, test, replace(study, split="given", folds=None), []
    return dataset, test, replace(study, split=usual), [Note("train_part_only")]


def _without_seen_scenes(
    split: Split, notes: list[Note], samples: Samples
) -> tuple[list[Split], list[Note]]:
    """Train against valid, less the valid photos whose scene is in train."""
    scenes = samples.data.related[samples.photos]
    seen = np.isin(scenes[split.test], scenes[split.train])
    if seen.all():
        raise InputError(
            "Every valid photo shares its scene with a train photo, so none can validate. Make "
            "new parts with `fadm split`, or use --split folds."
        )
    notes = [Note("train_and_valid"), *(note for note in notes if note.kind != "own_two_parts")]
    if seen.any():
        notes.append(Note("valid_photos_seen", count=int(seen.sum())))
    return [split._replace(test=split.test[~seen])], notes


def _only(comparison: Comparison, name: str) -> Comparison:
    """Without the other rows of a sweep."""
    if len(comparison.results) == 1:
        return comparison
    tables = {
        key: table for key, table in vars(comparison).items() if isinstance(table, pd.DataFrame)
    }
    kept = {
        key: t[t["model"] == name].reset_index(drop=True) for key, t in tables.items() if len(t)
    }
    kept["paired"] = comparison.paired.iloc[:0]
    return replace(comparison, **kept, rows={name: comparison.rows[name]})


def _score_test_part(model: TrainedModel, test: Dataset, work: Work) -> Comparison | None:
    """A test part that cannot be scored must not cost the user the trained model."""
    try:
        scored = evaluate(model, test, **vars(work))
    except InputError as error:
        model.info["notes"].append(sentence(Note("test_not_scored", cause=str(error))))
        return None
    model.info["test"] = as_records(scored.results)[0]
    return scored

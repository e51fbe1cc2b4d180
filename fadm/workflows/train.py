"""Training a model for use, from labelled photos and any unlabelled ones."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import Data, load_dataset, load_photos
from fadm.datasets.partly_labelled import is_part_of, load_labels, with_labels_of
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.row_building import make_rows, rows_behind
from fadm.evaluation.study import Model, Study, Vary
from fadm.persistence.settings import read_settings
from fadm.report.model_printouts import few_labels_printout, training_printout
from fadm.report.notes import sentence, sentences
from fadm.report.table_files import write_table
from fadm.support.errors import InputError, check_whole
from fadm.support.notes import Note
from fadm.support.outputs import claim_file
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed
from fadm.trained.files import save_model
from fadm.trained.model import TrainedModel
from fadm.trained.new_collection import NewCollection, check_two_classes
from fadm.trained.training import (
    plain_settings,
    pooled_scores,
)
from fadm.workflows.adapt import adapt
from fadm.workflows.repeat import changed_study, load_again
from fadm.workflows.validated_training import sample_notes, scarcest_class, validate_and_fit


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
        study, rows = study.with_options(models=[model], vary=vary), []
    loaded = load_dataset(dataset, classes=classes, features=False)
    rows = rows or make_rows(study, loaded.target, work)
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
        dataset = load_dataset(data, classes=classes, features=False)
        rows = make_rows(study, dataset.target, work)
    else:
        saved = read_settings(settings)
        earlier = changed_study(saved, {k: options[k] for k in options.keys() & {"seed", "vary"}})
        augment = earlier.images_a_class or None
        study = Study(group_by=earlier.group_by, augment=augment, seed=earlier.seed)
        study = study.with_options(**options)
        dataset = load_again(saved, study, data or None, classes, features=False)
        rows = rows_behind(model, make_rows(earlier, dataset.target, work))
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
    scarcest, n_groups = scarcest_class(labels[labels != ""], groups[labels != ""])
    if n_groups < 2:
        notes.append(Note("too_few_to_validate", label=scarcest))
    else:
        folds = collection.folds(labels, labels != "", groups, study.folds or 10, study.seed)
        info |= pooled_scores(collection.held_out(labels, folds, groups))
    notes += sample_notes(labelled)
    model = collection.model(labels, info | {"notes": sentences(notes)}, study.seed)
    return model, collection.dataset.left_out


def _train_and_adapt(
    labelled: Dataset, collection: Dataset, study: Study, work: Work
) -> tuple[TrainedModel, dict[str, str]]:
    """Labels from one source say little of another, which `adapt` knows to allow for."""
    study = study.with_options(models=["plus"])
    labelled = labelled.subset(labelled.labels != "")
    model = validate_and_fit(
        make_rows(study, labelled.target, work), labelled, study, None, work
    ).model
    model.info["notes"].append(sentence(Note("unlabelled_another_source")))
    others = collection.subset(collection.labels == "")
    return adapt(model, others, random_state=study.seed, **vars(work)), collection.left_out

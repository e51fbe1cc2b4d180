"""Training a model for use, from labelled photos and any unlabelled ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import Data, load_photos
from fadm.datasets.partly_labelled import load_labels
from fadm.datasets.target_column import Order
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.row_building import make_rows, rows_behind
from fadm.evaluation.rows import Row
from fadm.evaluation.study import Model, Study, Vary
from fadm.models.scorers import Scoring
from fadm.persistence.settings import read_settings
from fadm.report.model_printouts import training_printout
from fadm.report.table_files import write_table
from fadm.support.errors import InputError
from fadm.support.outputs import claim_file
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed
from fadm.trained.files import save_model
from fadm.trained.model import TrainedModel
from fadm.workflows.few_label_training import train_on_collection
from fadm.workflows.repeat import changed_study, load_again
from fadm.workflows.validated_training import validate_and_fit


class EarlierRun(NamedTuple):
    """As much of a `Comparison` as its `settings.json` holds."""

    dataset: Dataset
    study: Study
    rows: Mapping[str, Row] = {}


def train(
    dataset: Data | Comparison | EarlierRun,
    model: Model = "plus",
    *,
    unlabelled: Data | None = None,
    vary: Vary = None,
    target: str | None = None,
    task: str | None = None,
    order: Order = None,
    covariates: str | Sequence[str] | None = None,
    scoring: Scoring = None,
    cv: Any = None,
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
        A comparison brings its photos, target, covariates, groups, seed, score and augmentation.
    model : str or estimator, default="plus"
        Whatever `compare` takes as one model, or the name of one of the comparison's rows.
    unlabelled : Dataset, path, DataFrame, images, or list of them, optional
        More photos of the same source to learn from, such as the collection that `pick` chose
        from. Their labels play no part, and those of `dataset` may then be empty or -1. It goes
        with "plus" alone, for classes or grades, and with none of `vary`, `covariates`, `cv`,
        `split` and `augment`.
    vary : dict of str to list, optional
        Values of parameters to choose from, on inner folds.
    target : str, optional
        The column to predict, in place of ``label``.
    task : {"classes", "grades", "numbers"}, optional
        What that column holds. The default is "classes", or a Dataset's own.
    order : list or str, optional
        The grades from the lowest to the highest, or the order in which to list classes.
    covariates : list of str, optional
        Columns of the manifest that join the features. New photos then need them too.
    scoring : str or scorer, optional
        What the model is measured and tuned by, as for `compare`.
    cv : splitter or list of (train, test), optional
        Your own splits to validate on, as for `compare`.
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
        Workers: -1 is one a core. It changes no result.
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
    work, earlier = Work(n_jobs, cache, progress), None
    study = Study(target=target, task=task, scoring=scoring, seed=as_seed(random_state))
    study = study.with_options(
        vary=vary,
        order=order,
        covariates=covariates,
        cv=cv,
        folds=folds,
        group_by=group_by,
        augment=augment,
    )
    if isinstance(dataset, Comparison | EarlierRun):
        if dataset.study is None:
            raise InputError("That result is of a saved model, and has no row to train.")
        earlier = EarlierRun(dataset.dataset, dataset.study, dataset.rows)
        dataset, study = earlier.dataset, _continued(study, earlier.study)
    if unlabelled is not None:
        _check_unlabelled(
            model, vary=vary, cv=study.cv, split=split, augment=augment, covariates=covariates
        )
        labelled = load_labels(dataset, classes, target=target, task=task, order=study.order)
        return train_on_collection(labelled, load_photos(unlabelled), study.on(labelled), work)
    loaded = study.load(dataset, classes=classes, features=False)
    study = study.on(loaded)
    if earlier:
        rows = _rows_of(earlier, model, study, loaded, work)
    else:
        rows = make_rows(study.with_options(models=[model]), loaded.target, work)
    return validate_and_fit(rows, loaded, study, split, work)


def _continued(study: Study, earlier: Study) -> Study:
    """What was left at its default is as it was then."""
    augment = (earlier.images_a_class or None) if study.augment is None else study.augment
    scoring = earlier.scoring if study.scoring is None and not study.task else study.scoring
    seed, covariates = study.seed or earlier.seed, study.covariates or earlier.covariates
    return replace(study, seed=seed, augment=augment, scoring=scoring, covariates=covariates)


def _rows_of(
    earlier: EarlierRun, name: Model, study: Study, dataset: Dataset, work: Work
) -> list[Row]:
    """A row of an earlier run, or the sweep behind it, with any values that are to vary now."""
    then, rows = earlier.study, list(earlier.rows.values())
    # A comparison's rows are preferred: the user may have changed their estimator since.
    if not rows or (then.task, then.scoring, then.seed) != (study.task, study.scoring, study.seed):
        now = replace(then, task=study.task, scoring=study.scoring, seed=study.seed)
        rows = make_rows(now, dataset.target, work)
    rows = rows_behind(name, rows)
    if study.vary and len(rows) > 1:
        raise InputError(f"{name} is tuned already. To vary other values, name a plain row.")
    if not study.vary:
        return rows
    (row,) = rows
    sweep = make_rows(study.with_options(models={row.name: row.model}), dataset.target, work)
    augments = (row.augment if each.augment is None else each.augment for each in sweep)
    return [replace(r, recipe=row.recipe, augment=a) for r, a in zip(sweep, augments, strict=True)]


def _check_unlabelled(model: Model, **others: object) -> None:
    if not (isinstance(model, str) and model == "plus"):
        raise InputError(
            "Only the model plus can be trained with unlabelled photos. For another, train it on "
            "the labels, or leave the model out."
        )
    for name, value in others.items():
        if value is not None:
            raise InputError(f"Training with unlabelled photos takes no {name}. Leave one out.")


def run_train(
    data: list[Path],
    out: Path,
    options: dict[str, Any],
    *,
    unlabelled: list[Path],
    settings: Path | None,
    classes: Path | None,
    legend: Path | None,
    work: Work,
) -> Printout:
    """`fadm train`. The `options` are those of `train` that the user typed."""
    loading = {
        name: options[name]
        for name in options.keys() & {"target", "task", "order", "covariates", "group_by"}
    }
    if settings:
        saved = read_settings(settings)
        earlier = changed_study(
            saved, loading | {"seed": options.get("random_state", saved.study.seed)}
        )
        dataset = load_again(saved, earlier, data or None, classes, features=False)
        options, mapped = {"group_by": earlier.group_by} | options, None
    elif unlabelled:
        dataset, mapped = load_photos(data, by_manifest=True), classes
    else:
        study = Study().with_options(**loading)
        dataset, mapped = study.load(data, classes=classes, features=False), None
    dataset, others = dataset.with_legend(legend), load_photos(unlabelled) if unlabelled else None
    inputs = [*dataset.input_files(), *(others.input_files() if others else ()), classes, legend]
    by_source = out.with_name(f"{out.stem}.by_source.csv")
    output = claim_file("train", out, [*inputs, settings], [by_source])

    source = EarlierRun(dataset, earlier) if settings else dataset
    trained = train(source, unlabelled=others, classes=mapped, **options, **vars(work))
    with output.writing() as draft:
        save_model(trained, draft / out.name)
        if trained.validation and len(trained.validation.by_source):
            write_table(trained.validation.by_source, draft / by_source.name)
    return training_printout(trained, out, by_source)

"""Comparing models on the same splits."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset
from fadm.datasets.legends import PARTS
from fadm.datasets.loading import Data
from fadm.datasets.sources import SOURCE
from fadm.datasets.target_column import Order
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.provenance import digests
from fadm.evaluation.row_building import make_rows
from fadm.evaluation.row_inputs import with_inputs
from fadm.evaluation.sampling import make_samples
from fadm.evaluation.scoring import leave_sources_out, score_rows, scoring_notes
from fadm.evaluation.splits import check_splits, make_splits
from fadm.evaluation.study import Models, Study, Vary
from fadm.models.scorers import Scoring
from fadm.persistence.settings import SETTINGS_FORMAT
from fadm.report.notes import sentences
from fadm.report.outputs import COMPARISON_FILES, write_claimed
from fadm.report.printouts import comparison_printout
from fadm.support.errors import InputError
from fadm.support.notes import Note
from fadm.support.outputs import claim_folder
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed

_DECIMAL = r"-?\d*[.,]\d+(e-?\d+)?"
_FEW_FEATURES = 30
"""So few can be listed, for the user to spot a column that is no feature."""


def compare(
    dataset: Data,
    models: Models = None,
    *,
    classifiers: Models = None,
    vary: Vary = None,
    baseline: str | None = None,
    target: str | None = None,
    task: str | None = None,
    order: Order = None,
    covariates: str | Sequence[str] = (),
    scoring: Scoring = None,
    classes: ClassMap = None,
    cv: Any = None,
    folds: int | None = None,
    repeats: int = 1,
    protocol: str = "grouped",
    split: str = "folds",
    group_by: str | None = None,
    hold_out: str | None = None,
    augment: int | None = None,
    learning_curve: bool = False,
    importance: bool = False,
    robustness: bool = False,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> Comparison:
    """Cross-validate models on the same splits, with everything fitted inside the fold.

    Parameters
    ----------
    dataset : Dataset, path, DataFrame, (images, labels), or list of them
        Of several sources, each is also left out in turn, for ``by_source``.
    models : list of names, or dict of name to model, optional
        A model is a name of `make_model`, or an estimator. That gets photos if it holds an image
        stage or `PhotoPaths`, and otherwise the paper's 252 features, standardised. By default,
        the paper's 16 rows, "plus" and "border".
    classifiers : list of names, or dict of name to classifier, optional
        Each model's feature stage is tested with each of these: "elm", "kernel-elm", "svm", "rf",
        "knn", "lda", "logistic", "tree", "bayes", "boost", or your own, which for numbers is a
        regressor. A model may then be a stage alone, such as an extractor.
    vary : dict of str to list, optional
        The values to try of parameters, such as ``{"n_components": [10, 20]}``. A model that has
        them gets a row for each combination, and one that chooses inside each training fold.
        "augmentation", "segmentation" and "equalisation" take "on" and "off", for ``ablations``.
    baseline : str, optional
        The row that all others are tested against. A model's name that is no row is added.
    target : str, optional
        The column to predict, in place of ``label``.
    task : {"classes", "grades", "numbers"}, optional
        What that column holds. It is never guessed: the default is "classes", or a Dataset's own.
    order : list or str, optional
        The grades from the lowest to the highest, or the order in which to list classes.
    covariates : list of str, optional
        Columns that join each model's features. A column of words is one-hot encoded.
    scoring : str or scorer, optional
        What ranks, tunes and is tested: a column of ``results``, or a scikit-learn scorer or its
        name. By default "accuracy", for grades "weighted_kappa", and for numbers "r2".
    classes : path or dict, optional
        A class map, as for `load_dataset`.
    cv : splitter or list of (train, test), optional
        Your own splits, of the rows in their given order. Your estimators then answer as in
        ``cross_val_predict``. Near-duplicates on both sides of a split are counted as leaks.
    folds : int, optional
        By default 10, or fewer if a class has fewer groups.
    repeats : int, default=1
        How many times the folds are drawn.
    protocol : {"grouped", "random", "paper"}, default="grouped"
        The first keeps copies and shots of one scene together. The others leak: "random"
        ignores the groups, and "paper" also augments to 1,000 a class before it splits.
    split : {"folds", "single", "given"}, default="folds"
        The second is one 80/20 split, and the third the data's own train, valid and test parts.
    group_by : str, optional
        The column whose values are the groups, by default "group". Near-duplicate photos are
        always looked for, and join the groups that they are in.
    hold_out : str, optional
        A column, each value of which is tested in turn.
    augment : int, optional
        Add flipped, turned and scaled copies, up to this many images a class.
    learning_curve : bool, default=False
        Also train on 10% to 75% of the training groups.
    importance : bool, default=False
        Also measure how much worse the score is when each feature family, and each cluster of
        correlated features, is shuffled among the test photos.
    robustness : bool, default=False
        Also test on blurred, noisy, darker, compressed, smaller and turned photos.
    random_state : int, RandomState or None, default=0
        Draws the folds, and fills every ``random_state`` in the models that was left at None.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called with a stage's name, the work done and the work in all.

    Returns
    -------
    Comparison
        The scores, answers and tests. `write_comparison` writes its report.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> fadm.compare("leaves", "pca", vary={"n_components": [2, 8]}).results["model"].tolist()
    ['pca:n_components=2', 'pca:n_components=8', 'pca:n_components=tuned']
    """
    study = Study().with_options(
        models=models,
        classifiers=classifiers,
        vary=vary,
        baseline=baseline,
        target=target,
        task=task,
        order=order,
        covariates=covariates,
        scoring=scoring,
        cv=cv,
        protocol=protocol,
        split=split,
        folds=folds,
        repeats=repeats,
        group_by=group_by,
        hold_out=hold_out,
        augment=augment,
        learning_curve=learning_curve,
        importance=importance,
        robustness=robustness,
        seed=as_seed(random_state),
    )
    return run_study(study, study.load(dataset, classes=classes), Work(n_jobs, cache, progress))


def run_study(study: Study, dataset: Dataset, work: Work) -> Comparison:
    """From a loaded dataset to its scores."""
    if study.robustness and dataset.features is not None:
        raise InputError("Robustness is tested on photos, and this is a table of features.")
    study = study.on(dataset)
    rows = with_inputs(make_rows(study, dataset.target, work), dataset, work, study.covariates)
    check_splits(study, dataset)
    samples = make_samples(dataset, rows, study, work)
    splits, split_notes = make_splits(study, samples)
    comparison = score_rows(rows, samples, splits, study, work)
    comparison, source_notes = leave_sources_out(comparison, rows, samples, study, work)

    notes = [*split_notes, *samples.notes, *_advice(study, dataset), *source_notes]
    notes += scoring_notes(comparison)
    measured = set(comparison.importance.get("model", ()))
    if study.importance and (others := [name for name in comparison.rows if name not in measured]):
        notes.append(Note("no_importance", models=others))
    settings = {
        "format": SETTINGS_FORMAT,
        **comparison.settings,
        "loading": _how_loaded(samples.dataset),
        "digests": digests(samples.dataset.subset(samples.order), work.n_jobs),
    }
    return replace(comparison, settings=settings, notes=sentences(notes))


def run_compare(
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
    """`fadm compare`. The `options` are fields of `Study`."""
    study = Study().with_options(**options)
    dataset = study.load(data, ignore, classes=classes, features=features).with_legend(legend)
    inputs = [*dataset.input_files(), classes, legend]
    output = claim_folder("compare", out, COMPARISON_FILES, inputs)
    comparison = run_study(study, dataset, work)
    write_claimed(comparison, output, work.n_jobs)
    return comparison_printout(comparison, out)


def _advice(study: Study, dataset: Dataset) -> list[Note]:
    """Where the data suggests that the user may have meant something else."""
    notes = []
    if dataset.row_counters:
        notes.append(Note("row_counters", names=list(dataset.row_counters)))
    if dataset.features is None:
        first_row = dataset.columns.iloc[0] if dataset.columns.shape[1] else {}
        numbers = [name for name, cell in first_row.items() if re.fullmatch(_DECIMAL, str(cell))]
        if len(numbers) > 1 and not (study.covariates or study.target):
            notes.append(Note("numbers_unused", names=numbers))
    elif dataset.features.shape[1] <= _FEW_FEATURES:
        notes.append(Note("few_features", names=list(dataset.features)))
    if study.split == "folds" and not study.has_fixed_splits and "split" in dataset.columns:
        notes.append(Note("own_split_unused"))
    return notes


def _how_loaded(dataset: Dataset) -> dict[str, object]:
    """The options that load this dataset again."""
    added = {"given_group", SOURCE} if dataset.sources else {"given_group"}
    is_table = dataset.features is not None
    parts = {number: name for name, number in reversed(PARTS.items())}
    return {
        "features": is_table,
        "metadata": [name for name in dataset.columns if is_table and name not in added],
        "legend": dataset.legend and {value: parts[n] for value, n in dataset.legend.items()},
    }

"""Scoring a saved model on labelled photos."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator

from fadm.datasets.classes import ClassMap
from fadm.datasets.loading import Data
from fadm.datasets.target import Task
from fadm.datasets.target_column import Order
from fadm.evaluation.comparison import Comparison
from fadm.models.scorers import Scoring, as_scorer
from fadm.report.model_printouts import evaluation_printout
from fadm.report.notes import sentences
from fadm.report.outputs import COMPARISON_FILES, write_claimed
from fadm.support.outputs import claim_folder
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.trained.class_names import load_as_trained, with_model_classes
from fadm.trained.files import load_model
from fadm.trained.model import TrainedModel
from fadm.trained.overlap import answer_dataset
from fadm.trained.prediction import as_trained
from fadm.trained.scoring import score_answers, target_to_score


def evaluate(
    model: TrainedModel | BaseEstimator,
    dataset: Data,
    *,
    target: str | None = None,
    task: str | None = None,
    order: Order = None,
    scoring: Scoring = None,
    classes: ClassMap = None,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> Comparison:
    """Score a fitted model on labelled photos. Nothing is fitted.

    Photos that it was trained on, copies of them, and photos of classes that it never learnt are
    counted, named in the result's `dataset.left_out`, and kept out of the scores.

    Parameters
    ----------
    model : TrainedModel or fitted Pipeline
        From `train`, `adapt` or `load_model`.
    dataset : Dataset, path, DataFrame, (images, labels), or list of them
        Several sources are also scored one by one, in `by_source`.
    target : str, optional
        The column of true values. By default, the one that the model was trained on.
    task : {"classes", "grades", "numbers"}, optional
        By default the model's own. A model of classes can be scored as one of grades.
    order : list or str, optional
        Those grades, from the lowest to the highest.
    scoring : str or scorer, optional
        The ``score`` of the results, as for `compare`. By default, any that `train` was given
        by name.
    classes : path or dict, optional
        A class map, as for `load_dataset`. It applies to the model's classes too.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called with a stage's name, the work done and the work in all.

    Returns
    -------
    Comparison
        Of one model on one fold. Its `settings` hold `n_seen`, `unknown_classes` with their
        counts, and `unknown_called`: how often each of those got each answer.
        `write_comparison` writes its report.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=4)
    >>> leaves = fadm.load_dataset("leaves")
    >>> model = fadm.train(leaves.subset([row % 4 > 0 for row in range(24)]), "texture")
    >>> scored = fadm.evaluate(model, leaves)
    >>> scored.settings["n_seen"], len(scored.predictions)
    (18, 6)
    """
    model = as_trained(model)
    dataset = load_as_trained(model, dataset, classes, target)
    if model.target.task == Task.CLASSES:
        dataset = with_model_classes(model, dataset)
    scored_as = target_to_score(model, dataset, task, order)
    trained_for = model.info.get("settings", {}).get("scoring")
    if scoring is None and isinstance(trained_for, str) and scored_as.task == model.target.task:
        scoring = trained_for
    scorer = as_scorer(scoring, scored_as.task)
    answered = answer_dataset(model, dataset, Work(n_jobs, cache, progress))
    comparison, notes = score_answers(model, answered, scored_as, scorer)
    if isinstance(scoring, str):
        comparison.settings["scoring"] = scoring
    return replace(comparison, notes=sentences(notes))


def run_evaluate(
    model_file: Path,
    data: list[Path],
    out: Path,
    options: dict[str, Any],
    *,
    classes: Path | None,
    legend: Path | None,
    trusted: list[str],
    work: Work,
) -> Printout:
    """`fadm evaluate`. The `options` are those of `evaluate` that the user typed."""
    model = load_model(model_file, trusted=trusted, n_jobs=work.n_jobs)
    dataset = load_as_trained(as_trained(model), data, classes, options.get("target"))
    dataset = dataset.with_legend(legend)
    inputs = [*dataset.input_files(), model_file, classes, legend]
    output = claim_folder("evaluate", out, COMPARISON_FILES, inputs)
    comparison = evaluate(model, dataset, **options, **vars(work))
    write_claimed(comparison, output, work.n_jobs)
    return evaluation_printout(comparison, out)

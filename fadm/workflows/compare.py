"""Comparing models on the same splits."""

import re
from dataclasses import asdict, replace

from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset
from fadm.datasets.legends import PARTS
from fadm.datasets.loading import Data
from fadm.datasets.sources import SOURCE
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.contestants import Contestant
from fadm.evaluation.design import CURVE_SHARES, Design, Split, thinned
from fadm.evaluation.provenance import digests, library_versions
from fadm.evaluation.rows import Models, Question, Vary
from fadm.evaluation.sources import score_sources
from fadm.evaluation.study import IDENTICAL_ROWS, Study, prepare
from fadm.evaluation.sweeps import run_rows
from fadm.evaluation.tabulation import tabulate
from fadm.support.errors import InputError
from fadm.support.parallel import Progress, Work, silent
from fadm.support.seeds import RandomState, as_seed

_DECIMAL = r"-?\d*[.,]\d+(e-?\d+)?"
_FEW_FEATURES = 30


def compare(
    dataset: Data,
    models: Models = None,
    *,
    classifiers: Models = None,
    vary: Vary = None,
    baseline: str | None = None,
    classes: ClassMap = None,
    folds: int | None = None,
    repeats: int = 1,
    protocol: str = "grouped",
    split: str = "folds",
    group_by: str | None = None,
    hold_out: str | None = None,
    augment: int | None = None,
    learning_curve: bool = False,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> Comparison:
    """Cross-validate models on the same splits, with everything fitted inside the fold.

    Parameters
    ----------
    dataset : Dataset, path, or list of them
        Of several sources, each is also left out in turn, for ``by_source``.
    models : list of names, or dict of name to model, optional
        A model is a name of `make_model`, a pipeline that takes images, or a classifier of
        tables, which gets the paper's 252 features, standardised. By default, the paper's 16
        rows, "plus" and "border".
    classifiers : list of names, or dict of name to classifier, optional
        Each model's feature stage is tested with each of these: "elm", "svm", "rf", "knn", or
        your own. A model may then be a stage alone, such as an extractor.
    vary : dict of str to list, optional
        The values to try of parameters, such as ``{"n_components": [10, 20]}``. A model that has
        them gets a row for each combination, and one that chooses inside each training fold.
    baseline : str, optional
        The row that all others are tested against. A model's name that is no row is added.
    classes : path or dict, optional
        A class map, as for `load_dataset`.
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
        The column whose values are the groups. By default "group", or else they are found.
    hold_out : str, optional
        A column, each value of which is tested in turn.
    augment : int, optional
        Add flipped, turned and scaled copies, up to this many images a class.
    learning_curve : bool, default=False
        Also train on 10% to 75% of the training groups.
    random_state : int, RandomState or None, default=0
        Draws the folds, and fills every ``random_state`` in the models that was left at None.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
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
    seed = as_seed(random_state)
    design = Design(protocol, split, folds, repeats, hold_out, augment, seed, group_by)
    work, question = Work(n_jobs, cache, progress), Question.of(models, classifiers, vary, baseline)
    study = prepare(dataset, question, design, work, classes=classes)
    found = run_study(study, design, work, learning_curve, baseline=baseline)
    asked = question.record() | {"folds": folds, "learning_curve": learning_curve}
    found.settings["asked"] = asked | _how_loaded(study.dataset)
    found.settings["digests"] = digests(study.dataset, n_jobs)
    return with_sources(found, study, design, work)


def _how_loaded(dataset: Dataset) -> dict[str, object]:
    parts, table = {number: name for name, number in reversed(PARTS.items())}, dataset.features
    added = {"given_group", *[SOURCE] * bool(dataset.sources)}
    return {
        "features": table is not None,
        "metadata": [] if table is None else [n for n in dataset.columns if n not in added],
        "legend": dataset.legend and {value: parts[n] for value, n in dataset.legend.items()},
    }


def with_sources(found: Comparison, study: Study, design: Design, work: Work) -> Comparison:
    """The comparison with its `by_source`, for which each source may have to be left out."""
    if design.hold_out:
        table = score_sources(found.predictions, study.dataset, design.hold_out)
        return replace(found, by_source=table)
    if not study.dataset.sources:
        return found
    apart = Design(hold_out=SOURCE, seed=design.seed)
    on_scenes = replace(study, dataset=replace(study.dataset, groups=study.kin))
    try:
        apart.check(on_scenes.dataset)
    except InputError as error:
        return replace(found, notes=[*found.notes, f"No source was left out. {error}"])
    predictions = run_study(on_scenes, apart, work, title="Leaving out each source").predictions
    return replace(found, by_source=score_sources(predictions, study.dataset, SOURCE))


def run_study(
    study: Study,
    design: Design,
    work: Work,
    learning_curve: bool = False,
    title: str = "Testing models",
    baseline: str | None = None,
    splits: list[Split] | None = None,
) -> Comparison:
    """Score a prepared study's models, on the design's splits unless others are given."""
    notes: list[str] = []
    if splits is None:
        design.check(study.dataset)
        splits, notes = design.splits(study.dataset, study.photos[len(study.dataset) :])
    ran, outcomes = run_rows(study, splits, design.leaks, work, title)
    curve = {}
    for share in CURVE_SHARES if learning_curve else ():
        less = [thinned(split, study.labels, study.groups, share, design.seed) for split in splits]
        stage = f"Learning curve, {share:.0%}"
        curve[share] = less, run_rows(study, less, design.leaks, work, stage)[1]
    notes += study.notes + _notes(study, design)
    return tabulate(ran, splits, outcomes, curve, _settings(ran, design, splits), notes, baseline)


def _settings(study: Study, design: Design, splits: list[Split]) -> dict[str, object]:
    dataset = study.dataset
    return asdict(design) | {
        "data": dataset.name or None,
        "classes": dataset.class_map or None,
        "folds": max(split.fold for split in splits) + 1,
        "augment": design.images_a_class or None,
        "groups": study.origin,
        "n_images": len(dataset),
        "n_groups": len(set(study.groups)),
        "models": {model.name: _description(model) for model in study.contestants},
        "versions": library_versions(),
    }


def _description(model: Contestant) -> str:
    tuned = model.name == model.row.sweep
    return (
        "the row of its sweep that is best within the training fold"
        if tuned
        else model.description()
    )


def _notes(study: Study, design: Design) -> list[str]:
    notes, dataset = [], study.dataset
    if dataset.features is not None and len(names := list(dataset.features)) <= _FEW_FEATURES:
        notes.append(f"The features are {', '.join(names)}. If one is no feature, use --ignore.")
    measured = [n for n, cells in dataset.columns.items() if re.fullmatch(_DECIMAL, str(cells[0]))]
    if dataset.features is None and len(measured) > 1:
        notes.append(
            f"The models ran on the images. To run them on {', '.join(measured)}, use --features."
        )
    if study.origin == IDENTICAL_ROWS:
        notes.append(
            "The table names no groups and no images that can be opened, so only identical rows "
            "are kept together. If rows share a leaf or a plot, add a 'group' column."
        )
    if design.split == "folds" and not design.hold_out and "split" in dataset.columns:
        notes.append("The data's own train/test split is not used. For that, use --split given.")
    return notes

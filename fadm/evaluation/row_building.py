"""Making the rows of a comparison: each model, by each classifier, by each setting."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor

from fadm.catalogue.classifiers import with_classifier
from fadm.catalogue.named import (
    DEFAULT_MODELS,
    PAPER_MODELS,
    is_named,
    make_model,
)
from fadm.catalogue.names import (
    TUNED,
    split_name,
    with_suffix,
)
from fadm.catalogue.settings import own_grids, with_settings
from fadm.catalogue.switches import AUGMENTATION, switch_named
from fadm.datasets.target import Target, Task
from fadm.engine.stage import is_ours
from fadm.evaluation.rows import Row
from fadm.evaluation.study import Model, Study, check_names
from fadm.models.parts import (
    all_parts,
    can_predict,
    fill_seeds,
    is_estimator,
    live_steps,
    settings_of,
)
from fadm.networks.classifier import CNNClassifier
from fadm.support.errors import InputError
from fadm.support.parallel import Work

MOST_ROWS = 500


def make_rows(study: Study, target: Target, work: Work) -> list[Row]:
    """The study's rows, unfitted and seeded. The row that chooses among a sweep comes later."""
    rows: list[Row] = []
    for name, model in (study.models or {name: name for name in DEFAULT_MODELS}).items():
        row = replace(_row(name, model, study, work), optional=study.models is None)
        rows += _with_each_classifier(row, study)
    rows = _swept(rows, study.vary)
    names = [name for row in rows for name in (row.name, row.sweep) if name]
    if study.baseline is not None and study.baseline not in names:
        if not is_named(study.baseline):
            known = ", ".join(dict.fromkeys(names))
            raise InputError(f"Unknown baseline {study.baseline!r}. The rows are: {known}.")
        rows.insert(0, _row(study.baseline, study.baseline, study, work))
    check_names([row.name for row in rows], "models")
    for row in rows:
        _check_task(row, study, target)
        fill_seeds(row.model, study.seed)
        _follow_study(row, study, target)
    return rows


def _follow_study(row: Row, study: Study, target: Target) -> None:
    """Our steps that search or select get the study's scorer, unless they have one, and task."""
    for part in all_parts(row.model, frozen=False):
        if isinstance(part, BaseEstimator) and is_ours(part):
            if settings_of(part).get("scoring", "") is None:
                part.set_params(scoring=study.scoring)
            if settings_of(part).get("task") == Task.CLASSES:
                part.set_params(task=str(target.task))


def _check_task(row: Row, study: Study, target: Target) -> None:
    """Grades take either kind of estimator."""
    if not can_predict(row.model):
        raise _no_classifier(row.name)
    try:
        study.scorer.check(target, row.model)
    except InputError as error:
        raise InputError(f"Cannot score {row.name}. {error}") from error
    if not isinstance(last := live_steps(row.model)[-1][1], BaseEstimator):
        return
    if target.task == Task.NUMBERS and is_classifier(last):
        raise InputError(f"{row.name} is a classifier, and numbers need a regressor.")
    if target.task == Task.CLASSES and is_regressor(last):
        raise InputError(f"{row.name} is a regressor. For that, use --task numbers or grades.")


def rows_behind(name: object, rows: list[Row]) -> list[Row]:
    """The row with this name, on its own, or the sweep that a tuned row chooses from."""
    if sweep := [row for row in rows if row.sweep == name and not row.is_tuned]:
        return sweep
    if found := [replace(row, sweep="") for row in rows if row.name == name]:
        return found
    names = dict.fromkeys(name for row in rows for name in (row.name, row.sweep) if name)
    raise InputError(f"Name one of the comparison's rows: {', '.join(names)}.")


def _row(name: str, model: Model, study: Study, work: Work) -> Row:
    if isinstance(model, str):
        settings, augment = _apart_from_augmentation(split_name(model)[2])
        recipe = with_suffix(model.partition(":")[0], settings)
        built = make_model(
            recipe,
            study.seed,
            task=study.task or Task.CLASSES,
            n_jobs=work.n_jobs,
            cache=work.cache,
        )
        return Row(name, built, stage=name, recipe=model, augment=augment)
    if not is_estimator(model):
        raise _no_classifier(name)
    return Row(name, clone(model), stage=name)


def _apart_from_augmentation(settings: Mapping[str, object]) -> tuple[dict[str, object], object]:
    """The settings of the model itself, and any of the augmentation, which changes its data."""
    own, augment = {}, None
    for name, value in settings.items():
        if switch_named(name, [value]) == AUGMENTATION:
            augment = value
        else:
            own[name] = value
    return own, augment


def _no_classifier(name: str) -> InputError:
    return InputError(f"Model {name!r} is neither a model's name nor an estimator that predicts.")


def _with_each_classifier(row: Row, study: Study) -> Iterator[Row]:
    """A CNN has no feature stage. Of the default rows, only the paper's are crossed."""
    is_cnn = isinstance(live_steps(row.model)[-1][1], CNNClassifier)
    if not study.classifiers or is_cnn or (row.optional and row.recipe not in PAPER_MODELS):
        yield row
        return
    stage, colon, settings = row.name.partition(":")
    for name, classifier in study.classifiers.items():
        model = with_classifier(row.model, classifier, study.seed, task=study.task or Task.CLASSES)
        yield replace(
            row, name=f"{stage}/{name}{colon}{settings}", estimator=model, classifier=name
        )


def _swept(rows: list[Row], grid: Mapping[str, Sequence[object]]) -> list[Row]:
    """Each row once for each combination of the values that matter to it."""
    grids = own_grids([(row.model, row.stage) for row in rows], grid)
    if (count := sum(math.prod(map(len, own.values())) for own in grids)) > MOST_ROWS:
        raise InputError(f"That makes {count:,} rows, over the limit of {MOST_ROWS}.")
    return [member for row, own in zip(rows, grids, strict=True) for member in _sweep(row, own)]


def _sweep(row: Row, grid: Mapping[str, Sequence[object]]) -> Iterator[Row]:
    sweep = ""
    if any(len(values) > 1 for values in grid.values()):
        chosen = {name: TUNED if len(values) > 1 else values[0] for name, values in grid.items()}
        sweep = with_suffix(row.name, chosen)
    for values in product(*grid.values()):
        settings = dict(zip(grid, values, strict=True))
        own, augment = _apart_from_augmentation(settings)
        yield replace(
            row,
            name=with_suffix(row.name, settings),
            estimator=with_settings(row.model, own, row.stage),
            settings=settings,
            sweep=sweep,
            augment=row.augment if augment is None else augment,
        )

"""The rows of a comparison: each model, by each classifier, by each setting."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from sklearn.base import BaseEstimator, clone

from fadm.evaluation.study import Model, Study, check_names
from fadm.features.paper import PaperFeatures
from fadm.models.catalogue import (
    DEFAULT_MODELS,
    PAPER_MODELS,
    Role,
    is_named,
    make_model,
    named_model,
)
from fadm.models.parts import can_predict, fill_seeds, is_estimator, live_steps
from fadm.models.switches import AUGMENTATION, has_switch, switch_named
from fadm.models.variants import (
    TUNED,
    find_parameter,
    has_setting,
    split_name,
    unknown_parameter,
    with_classifier,
    with_settings,
    with_suffix,
)
from fadm.networks.classifier import CNNClassifier
from fadm.support.errors import InputError
from fadm.support.parallel import Work

MOST_ROWS = 500


@dataclass(frozen=True)
class Row:
    """A model, with its place among the stages, the classifiers and a sweep."""

    name: str
    model: BaseEstimator
    stage: str = ""
    classifier: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    sweep: str = ""
    """The name of the row that chooses between this one and the rest of its sweep."""
    recipe: str = ""
    """The name that `make_model` built it from. Empty for a user's own, whatever it is called."""
    optional: bool = False
    """Whether it is dropped, and not refused, where a feature table lacks its columns."""
    augment: object = None
    """Its own setting of the augmentation switch. None follows the study."""

    @property
    def catalogue_name(self) -> str:
        """Its feature stage's name in the catalogue, or "" for a user's own."""
        return split_name(self.recipe)[0]

    @property
    def role(self) -> Role:
        return named_model(self.recipe).role if self.recipe else Role.OTHER

    @property
    def is_tuned(self) -> bool:
        """Whether it is the row that chooses among a sweep."""
        return self.sweep == self.name

    @property
    def can_be_best(self) -> bool:
        """A check is not for use, and picking within a sweep by test scores would be optimistic."""
        return self.role != Role.CHECK and (not self.sweep or self.is_tuned)

    @property
    def has_typed_settings(self) -> bool:
        return bool(self.settings or split_name(self.recipe)[2])


def make_rows(study: Study, work: Work) -> list[Row]:
    """The study's rows, unfitted and seeded. The row that chooses among a sweep comes later."""
    rows: list[Row] = []
    for name, model in (study.models or {name: name for name in DEFAULT_MODELS}).items():
        row = replace(_row(name, model, study.seed, work), optional=study.models is None)
        rows += _with_each_classifier(row, study)
    rows = _swept(rows, study.vary)
    names = [name for row in rows for name in (row.name, row.sweep) if name]
    if study.baseline is not None and study.baseline not in names:
        if not is_named(study.baseline):
            known = ", ".join(dict.fromkeys(names))
            raise InputError(f"Unknown baseline {study.baseline!r}. The rows are: {known}.")
        rows.insert(0, _row(study.baseline, study.baseline, study.seed, work))
    check_names([row.name for row in rows], "models")
    for row in rows:
        if not can_predict(row.model):
            raise _no_classifier(row.name)
        fill_seeds(row.model, study.seed)
    return rows


def rows_behind(name: object, rows: list[Row]) -> list[Row]:
    """The row with this name, on its own, or the sweep that a tuned row chooses from."""
    if sweep := [row for row in rows if row.sweep == name and not row.is_tuned]:
        return sweep
    if found := [replace(row, sweep="") for row in rows if row.name == name]:
        return found
    names = dict.fromkeys(name for row in rows for name in (row.name, row.sweep) if name)
    raise InputError(f"Name one of the comparison's rows: {', '.join(names)}.")


def _row(name: str, model: Model, seed: int, work: Work) -> Row:
    if isinstance(model, str):
        settings, augment = _apart_from_augmentation(split_name(model)[2])
        recipe = with_suffix(model.partition(":")[0], settings)
        built = make_model(recipe, seed, n_jobs=work.n_jobs, cache=work.cache)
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
    return InputError(f"Model {name!r} is neither a model's name nor a classifier.")


def _with_each_classifier(row: Row, study: Study) -> Iterator[Row]:
    """A CNN has no feature stage. Of the default rows, only the paper's are crossed."""
    is_cnn = isinstance(live_steps(row.model)[-1][1], CNNClassifier)
    if not study.classifiers or is_cnn or (row.optional and row.recipe not in PAPER_MODELS):
        yield row
        return
    stage, colon, settings = row.name.partition(":")
    for name, classifier in study.classifiers.items():
        model = with_classifier(row.model, classifier, study.seed)
        yield replace(row, name=f"{stage}/{name}{colon}{settings}", model=model, classifier=name)


def _swept(rows: list[Row], grid: Mapping[str, list[object]]) -> list[Row]:
    """Each row once for each combination of the values that matter to it."""
    for name, values in grid.items():
        if not any(has_setting(row.model, name, values, row.stage) for row in rows):
            raise unknown_parameter(name, [row.model for row in rows])
        if not any(_matters(row, name, values) for row in rows):
            raise InputError(f"{name} changes none of these models' features. Choose others.")
    grids = [{name: grid[name] for name in grid if _matters(row, name, grid[name])} for row in rows]
    if (count := sum(math.prod(map(len, own.values())) for own in grids)) > MOST_ROWS:
        raise InputError(f"That makes {count:,} rows, over the limit of {MOST_ROWS}.")
    return [member for row, own in zip(rows, grids, strict=True) for member in _sweep(row, own)]


def _sweep(row: Row, grid: Mapping[str, list[object]]) -> Iterator[Row]:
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
            model=with_settings(row.model, own, row.stage),
            settings=settings,
            sweep=sweep,
            augment=row.augment if augment is None else augment,
        )


def _matters(row: Row, name: str, values: list[object]) -> bool:
    """Whether the values give different models. `PaperFeatures` has a wavelet even without DWT."""
    if switch := switch_named(name, values):
        return has_switch(row.model, switch)
    if not (path := find_parameter(row.model, name, row.stage)):
        return False
    owner, _, parameter = path.rpartition("__")
    if len(values) < 2 or not isinstance(part := row.model.get_params().get(owner), PaperFeatures):
        return True
    return len({clone(part).set_params(**{parameter: v}).output_identity() for v in values}) > 1

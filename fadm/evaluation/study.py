"""The specification of a study: which models are compared, and on which splits."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline

from fadm.catalogue.named import PAPER_MODELS
from fadm.catalogue.names import parse_value, split_commas, value_text
from fadm.datasets.covariates import with_covariate_features
from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import Data, load_dataset
from fadm.datasets.target import Task
from fadm.datasets.target_column import Order
from fadm.models.parts import is_estimator
from fadm.models.scorers import Scorer, Scoring, as_scorer
from fadm.support.errors import InputError, check_choice, check_whole
from fadm.support.seeds import LARGEST_SEED

PROTOCOLS = ("grouped", "random", "paper")
SPLITS = ("folds", "single", "given")
PAPER_AUGMENT = 1000
"""The images a class that the paper augments to."""
Model: TypeAlias = str | BaseEstimator
Models: TypeAlias = Model | Iterable[Model | tuple[str, Model]] | Mapping[str, Model] | None
Vary: TypeAlias = str | Iterable[str] | Mapping[str, Iterable[object]] | None


@dataclass(frozen=True)
class Study:
    """All that decides a comparison's results, besides its data. `compare` explains each field."""

    models: Mapping[str, Model] | None = None
    classifiers: Mapping[str, Model] | None = None
    vary: Mapping[str, list[object]] = field(default_factory=dict)
    baseline: str | None = None
    target: str | None = None
    task: str | None = None
    order: Order = None
    covariates: Sequence[str] = ()
    scoring: Scoring = None
    cv: Any = None
    protocol: str = "grouped"
    split: str = "folds"
    folds: int | None = None
    repeats: int = 1
    group_by: str | None = None
    hold_out: str | None = None
    augment: int | None = None
    learning_curve: bool = False
    importance: bool = False
    robustness: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("protocol", self.protocol, PROTOCOLS)
        check_choice("split", self.split, SPLITS)
        check_whole("repeats", self.repeats, 1, 1000)
        check_whole("seed", self.seed, 0, LARGEST_SEED)
        check_whole("augment", self.augment or 0, 0, 10**6)
        check_choice("task", self.task or Task.CLASSES, Task)
        if self.cv is not None and (self.hold_out or self.split != "folds" or self.folds):
            raise InputError("cv makes the splits. Leave out folds, split and hold_out.")
        if self.hold_out and self.split != "folds":
            raise InputError(f"Hold a column out, or use the {self.split!r} split, but not both.")
        if self.has_fixed_splits and (self.ignores_groups or self.repeats > 1):
            raise InputError(
                "A given split, cv or held-out column takes no protocol and no repeats."
            )
        if self.folds is not None and (self.hold_out or self.split != "folds"):
            raise InputError("That split sets its own folds. Leave the number of folds out.")

    def with_options(self, **options: Any) -> Self:
        """With these fields replaced. Models and `vary` may come in any form that users write."""
        for name in options.keys() & {"models", "classifiers"}:
            options[name] = _by_name(options[name], name)
        if "vary" in options:
            options["vary"] = _grid(options["vary"])
        if "covariates" in options:
            names = options["covariates"] or ()
            options["covariates"] = split_commas(names) if isinstance(names, str) else list(names)
        if isinstance(options.get("order"), Iterable) and not isinstance(options["order"], str):
            options["order"] = list(options["order"])
        if isinstance(cv := options.get("cv"), Integral) and not options.get("folds"):
            options["cv"], options["folds"] = None, cv
        elif isinstance(cv, Iterable) and not isinstance(cv, str):
            options["cv"] = list(cv)  # A generator can be read only once.
        return replace(self, **options)

    def load(self, data: Data, metadata: Iterable[str] = (), **options: Any) -> Dataset:
        """The data, with this study's target. The options are those of `load_dataset`."""
        metadata = [
            name for name in (self.group_by, self.hold_out, *self.covariates, *metadata) if name
        ]
        declared = {"target": self.target, "task": self.task, "order": self.order}
        dataset = load_dataset(data, **declared, metadata=metadata, **options)  # type: ignore[arg-type]
        return with_covariate_features(dataset, self.covariates)

    def on(self, dataset: Dataset) -> Self:
        """With the target that the dataset has, which it may have been loaded with."""
        target = dataset.target
        is_ordered = bool(dataset.declared.labels)
        # For the labels 0 and 1, scikit-learn's scorer of that name is not the mean of the classes.
        is_binary = self.scoring == "precision" and target.labels == (0, 1)
        return replace(
            self,
            target=None if target.name == "label" else target.name,
            task=str(target.task),
            scoring=get_scorer("precision") if is_binary else self.scoring,
            order=target.names if is_ordered else None,
        )

    @cached_property
    def scorer(self) -> Scorer:
        return as_scorer(self.scoring, self.task or Task.CLASSES)

    @property
    def ignores_groups(self) -> bool:
        """Whether one scene can be both trained and tested on, so that the scores leak."""
        return self.protocol != "grouped"

    @property
    def has_fixed_splits(self) -> bool:
        """Whether the user, and not our shuffle, says what is tested."""
        return bool(self.hold_out) or self.split == "given" or self.cv is not None

    @property
    def images_a_class(self) -> int:
        """What augmentation brings each class up to, or 0."""
        if self.augment is None:
            return PAPER_AUGMENT if self.protocol == "paper" else 0
        return self.augment

    def scores_only(self) -> Self:
        """For inner folds, which need none of the further results."""
        return replace(self, learning_curve=False, importance=False, robustness=False)

    def as_json(self) -> dict[str, Any]:
        """As `settings.json` holds it. A user's own object, which text cannot hold, is None.

        A scorer or a splitter of theirs is described under "own".
        """
        is_named = self.scoring is None or isinstance(self.scoring, str)
        splitter = f"{len(self.cv)} given splits" if isinstance(self.cv, list) else repr(self.cv)
        return {each.name: vars(self)[each.name] for each in fields(self)} | {
            "covariates": list(self.covariates),
            "scoring": self.scoring if is_named else {"own": self.scorer.name},
            "cv": None if self.cv is None else {"own": " ".join(splitter.split())},
            "models": _names_only(self.models),
            "classifiers": _names_only(self.classifiers),
            "vary": {name: list(map(_as_text, values)) for name, values in self.vary.items()},
        }


def _by_name(models: Models, what: str) -> dict[str, Model] | None:
    if models is None:
        return None
    if isinstance(models, str):
        words = split_commas(models)
        models = [name for word in words for name in (PAPER_MODELS if word == "paper" else [word])]
    elif is_estimator(models):
        models = [models]
    pairs = [
        model if isinstance(model, tuple) else (_default_name(model), model)
        for model in (models.items() if isinstance(models, Mapping) else models)
    ]
    check_names([str(name) for name, _ in pairs], what)
    return {str(name): model for name, model in pairs}


def check_names(names: list[str], what: str) -> None:
    if not names or len(set(names)) < len(names):
        given = ", ".join(names) or "none"
        raise InputError(f"Name one or more {what}, each once. Given: {given}.")


def _default_name(model: Model) -> str:
    if isinstance(model, str):
        return model
    return type(model[-1] if isinstance(model, Pipeline) else model).__name__


def _grid(vary: Vary) -> dict[str, list[object]]:
    """Each parameter's values."""
    given = [vary] if isinstance(vary, str) else vary or ()
    pairs = given.items() if isinstance(given, Mapping) else (t.partition("=")[::2] for t in given)
    grid: dict[str, list[object]] = {}
    for name, items in pairs:
        parsed = map(parse_value, split_commas(items)) if isinstance(items, str) else items
        values = [value.item() if isinstance(value, np.generic) else value for value in parsed]
        if name.strip() in grid or not 0 < len(set(map(value_text, values))) == len(values):
            raise InputError(f"Vary {name!r} once, over distinct values, as in {name}=a,b.")
        grid[name.strip()] = values
    return grid


def _names_only(models: Mapping[str, Model] | None) -> dict[str, str | None] | None:
    if models is None:
        return None
    return {name: model if isinstance(model, str) else None for name, model in models.items()}


def _as_text(value: object) -> str | None:
    """None unless the text reads back as the same value."""
    return value_text(value) if _is_literal(value) else None


def _is_literal(value: object) -> bool:
    if type(value) is dict:
        return all(map(_is_literal, value.items()))
    if type(value) is list or type(value) is tuple:
        return all(map(_is_literal, value))
    if type(value) is float:
        return math.isfinite(value)
    return value is None or type(value) in (str, int, bool)

"""The rows of a comparison: each model, by each classifier, by each setting."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline

from fadm.datasets.dataset import Dataset
from fadm.features.paper import PaperFeatures
from fadm.models.catalogue import DEFAULT_MODELS, PAPER_MODELS, is_named, make_model, named_model
from fadm.models.parts import fill_seeds, live_steps
from fadm.models.variants import (
    TUNED,
    find_parameter,
    parse_value,
    split_commas,
    unknown_parameter,
    value_text,
    with_classifier,
    with_settings,
    with_suffix,
)
from fadm.networks.classifier import CNNClassifier
from fadm.support.errors import InputError
from fadm.support.parallel import Work

MOST_ROWS = 500
Model: TypeAlias = str | BaseEstimator
Models: TypeAlias = Model | Iterable[Model | tuple[str, Model]] | Mapping[str, Model] | None
Vary: TypeAlias = str | Iterable[str] | Mapping[str, Iterable[object]] | None


@dataclass(frozen=True)
class Row:
    """A model, with where it stands among the stages, the classifiers and a sweep."""

    name: str
    model: BaseEstimator
    stage: str = ""
    classifier: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    sweep: str = ""
    """The name of the row that chooses between this one and the rest of its sweep."""
    any_table: bool = False
    optional: bool = False
    """Whether it is dropped, and not refused, where a table lacks its columns."""


@dataclass(frozen=True)
class Question:
    """What a comparison is asked, besides its design."""

    models: Models = None
    classifiers: Models = None
    vary: Vary = None
    baseline: str | None = None
    given: Sequence[Row] = ()
    """The rows of an earlier comparison, in place of all those."""

    @classmethod
    def of(cls, models: Models, classifiers: Models, vary: Vary, baseline: str | None) -> Self:
        """With each part read once, as any may be an iterator."""
        lists = _named(models, "models") or None, _named(classifiers, "classifiers") or None
        return cls(*lists, cls(vary=vary).grid(), baseline)

    def rows(self, dataset: Dataset, seed: int, work: Work) -> list[Row]:
        if self.given:
            return list(self.given)
        default, classifiers = self.models is None, _named(self.classifiers, "classifiers")
        rows: list[Row] = []
        for name, model in _named(DEFAULT_MODELS if default else self.models, "models"):
            row = replace(_row(name, model, dataset, seed, work), optional=default)
            whole = isinstance(live_steps(row.model)[-1][1], CNNClassifier)
            crossed = classifiers and not whole and (not default or name in PAPER_MODELS)
            rows += _crossed(row, classifiers, seed) if crossed else [row]
        grid = self.grid()
        for key in grid:
            if not any(find_parameter(row.model, key, row.stage) for row in rows):
                raise unknown_parameter(key, [row.model for row in rows])
            if not any(_matters(row, key, grid[key]) for row in rows):
                raise InputError(f"{key} changes none of these models' features. Choose others.")
        rows = _swept(rows, grid)
        names = [name for row in rows for name in (row.name, row.sweep) if name]
        if self.baseline is not None and self.baseline not in names:
            if not is_named(self.baseline):
                known = ", ".join(dict.fromkeys(names))
                raise InputError(f"Unknown baseline {self.baseline!r}. The rows are: {known}.")
            rows.insert(0, _row(self.baseline, self.baseline, dataset, seed, work))
        _check_names([row.name for row in rows], "models")
        for row in rows:
            if not (hasattr(row.model, "predict") or is_classifier(row.model)):
                raise InputError(f"Model {row.name!r} is neither a model's name nor a classifier.")
            fill_seeds(row.model, seed)
        return rows

    def grid(self) -> dict[str, list[object]]:
        """`vary`, as each parameter's values."""
        given = [self.vary] if isinstance(self.vary, str) else self.vary or ()
        pairs = (
            given.items() if isinstance(given, Mapping) else (t.partition("=")[::2] for t in given)
        )
        grid: dict[str, list[object]] = {}
        for key, items in pairs:
            parsed = map(parse_value, split_commas(items)) if isinstance(items, str) else items
            values = [v.item() if isinstance(v, np.generic) else v for v in parsed]
            if key.strip() in grid or not 0 < len(set(map(value_text, values))) == len(values):
                raise InputError(f"Vary {key!r} once, over distinct values, as in {key}=a,b.")
            grid[key.strip()] = values
        return grid

    def record(self) -> dict[str, object]:
        """As JSON, for `repeat`. Whatever text cannot say is None."""

        def names(models: Models, what: str) -> dict[str, str | None] | None:
            return {n: m if isinstance(m, str) else None for n, m in _named(models, what)} or None

        def text(value: object) -> str | None:
            said = parse_value(value_text(value))
            return value_text(value) if type(said) is type(value) and said == value else None

        return {
            "models": names(self.models, "models"),
            "classifiers": names(self.classifiers, "classifiers"),
            "vary": {key: list(map(text, values)) for key, values in self.grid().items()} or None,
            "baseline": self.baseline,
        }


def _row(name: str, model: Model, dataset: Dataset, seed: int, work: Work) -> Row:
    if not isinstance(model, str):
        if not hasattr(model, "fit"):
            raise InputError(f"Model {name!r} is neither a model's name nor a classifier.")
        return Row(name, clone(model), name)
    whole = make_model(model, seed, n_jobs=work.n_jobs, cache=work.cache)
    return Row(name, whole, name, any_table=named_model(model).any_table)


def _crossed(row: Row, classifiers: list[tuple[str, Model]], seed: int) -> Iterator[Row]:
    for name, classifier in classifiers:
        stage, colon, settings = row.name.partition(":")
        model = with_classifier(row.model, classifier, seed)
        yield replace(row, name=f"{stage}/{name}{colon}{settings}", model=model, classifier=name)


def _swept(rows: list[Row], grid: dict[str, list[object]]) -> list[Row]:
    grids = [{key: grid[key] for key in grid if _matters(row, key, grid[key])} for row in rows]
    sizes = [math.prod(map(len, own.values())) for own in grids]
    if sum(sizes) > MOST_ROWS:
        raise InputError(f"That makes {sum(sizes):,} rows, over the limit of {MOST_ROWS}.")
    swept = []
    for row, own, size in zip(rows, grids, sizes, strict=True):
        chosen = {key: TUNED if len(values) > 1 else values[0] for key, values in own.items()}
        sweep = with_suffix(row.name, chosen) if size > 1 else ""
        for values in product(*own.values()):
            settings = dict(zip(own, values, strict=True))
            name, model = (
                with_suffix(row.name, settings),
                with_settings(row.model, settings, row.stage),
            )
            swept.append(replace(row, name=name, model=model, settings=settings, sweep=sweep))
    return swept


def _matters(row: Row, key: str, values: list[object]) -> bool:
    """`PaperFeatures` has a wavelet even where its families use none."""
    if not (path := find_parameter(row.model, key, row.stage)):
        return False
    owner, _, name = path.rpartition("__")
    if len(values) < 2 or not isinstance(part := row.model.get_params().get(owner), PaperFeatures):
        return True
    chains = (clone(part).set_params(**{name: value}).chains() for value in values)
    return len({str([stage.identity() for chain in own for stage in chain]) for own in chains}) > 1


def _named(models: Models, what: str) -> list[tuple[str, Model]]:
    if models is None:
        return []
    if isinstance(models, str):
        words = split_commas(models)
        models = [name for word in words for name in (PAPER_MODELS if word == "paper" else [word])]
    elif hasattr(models, "fit"):
        models = [models]
    pairs = [
        model if isinstance(model, tuple) else (name_of(model), model)
        for model in (models.items() if isinstance(models, Mapping) else models)
    ]
    _check_names([str(name) for name, _ in pairs], what)
    return [(str(name), model) for name, model in pairs]


def _check_names(names: list[str], what: str) -> None:
    if not names or len(set(names)) < len(names):
        raise InputError(
            f"Name one or more {what}, each once. Given: {', '.join(names) or 'none'}."
        )


def name_of(model: Model) -> str:
    last = model[-1] if isinstance(model, Pipeline) else model
    return model if isinstance(model, str) else type(last).__name__

"""Each row, split into the features that are computed once and the estimator that folds fit."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from fadm.datasets.dataset import Dataset
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.stage import Stage
from fadm.engine.transformer import ImageTransformer
from fadm.evaluation.rows import Row
from fadm.evaluation.stored import Table
from fadm.features.paper import segmented
from fadm.imaging.masks import on_masks
from fadm.models.catalogue import CATALOGUE, named_model
from fadm.models.parts import (
    all_parts,
    declares_photos,
    is_estimator,
    settings_of,
    split_model,
    with_steps,
)
from fadm.models.scaling import Standardizer
from fadm.networks.classifier import NetworkClassifier
from fadm.support.errors import InputError
from fadm.support.parallel import Work

Inputs: TypeAlias = Table | pd.DataFrame
"""A table of features, or an array of paths and `Photo`s."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A row as it is cross-validated.

    Its estimator takes the rows of `extractor`, or a feature table's `columns`, or else photos.
    """

    row: Row
    estimator: Pipeline
    extractor: FeatureExtractor | None = None
    columns: list[str] | None = None
    wants_dataframe: bool = False
    has_default_features: bool = False
    """Whether it declared no photos, and so was given the paper's features."""

    @property
    def name(self) -> str:
        return self.row.name

    def pipeline(self, fitted: Pipeline | None = None) -> Pipeline:
        """From photos to labels, with this fitted estimator if one is given."""
        estimator = self.estimator if fitted is None else fitted
        if self.extractor is None:
            return estimator
        output = "pandas" if self.wants_dataframe else None
        name = "image-features" if "features" in estimator.named_steps else "features"
        first = name, clone(self.extractor).set_output(transform=output)
        return with_steps(estimator, [first, *estimator.steps])

    def feature_names(self) -> list[str] | None:
        return self.extractor.feature_names() if self.extractor else self.columns

    def as_input(self, rows: Table) -> Inputs:
        """Feature rows in the form that the estimator expects."""
        if self.wants_dataframe:
            return pd.DataFrame(np.asarray(rows), columns=self.feature_names(), copy=False)
        return rows

    def mask_columns(self) -> set[str]:
        """The user's masks that it needs with each photo."""
        parts = all_parts([self.extractor, self.estimator])
        chains = [c for part in parts if isinstance(part, ImageTransformer) for c in part.chains()]
        return {column for chain in chains for stage in chain for column in stage.mask_columns()}

    def description(self) -> str:
        """Its steps as text, without the settings that only speed a run up."""
        if self.row.is_tuned:
            return "the row of its sweep that is best within the training fold"
        steps = [step for step in (self.extractor, *self.estimator) if step is not None]
        shown = [clone(step, safe=False) for step in steps]
        for part in all_parts(shown, frozen=False):
            if isinstance(part, Stage | NetworkClassifier):
                speed, settings = {"n_jobs": None, "cache": False}, settings_of(part)
                part.set_params(**{name: speed[name] for name in speed if name in settings})
        return " → ".join(" ".join(repr(step).split()) for step in shown)


def make_candidates(rows: list[Row], dataset: Dataset, work: Work) -> list[Candidate]:
    """The rows that can run on this dataset, with their settings checked."""
    candidates: list[Candidate] = []
    for row in rows:
        candidate = _split_row(row, work)
        if dataset.features is None:
            candidates.append(_sharing_extractor(_on_photos(candidate, dataset), candidates))
        elif columns := _table_columns(candidate, list(dataset.features)):
            candidates.append(replace(candidate, extractor=None, columns=columns))
        elif not row.optional:
            usable = ", ".join(name for name, model in CATALOGUE.items() if model.any_table)
            raise InputError(
                f"Model {row.name!r} needs images, or columns that this table lacks. "
                f"These work on any table: {usable}."
            )
    return candidates


def _split_row(row: Row, work: Work) -> Candidate:
    model = clone(row.model)
    for part in all_parts(model, frozen=False):
        if isinstance(part, Stage) and not work.cache and "cache" in settings_of(part):
            part.set_params(cache=False)
    for part in all_parts(model):
        if isinstance(part, Stage | NetworkClassifier):
            part.check_params()
    extractor, estimator, gives_dataframe = split_model(model)
    picks_columns = any(isinstance(part, ColumnTransformer) for part in all_parts(estimator))
    return Candidate(row, estimator, extractor, wants_dataframe=gives_dataframe or picks_columns)


def _on_photos(candidate: Candidate, dataset: Dataset) -> Candidate:
    """A model takes photos only if a step declares so. Any other gets the paper's features."""
    if candidate.extractor:
        return replace(candidate, extractor=on_masks(candidate.extractor, dataset))
    if declares_photos(candidate.estimator):
        return candidate
    scaler = Standardizer().set_output(transform="pandas" if candidate.wants_dataframe else None)
    steps = [("standardise-features", scaler), *candidate.estimator.steps]
    return replace(
        candidate,
        estimator=with_steps(candidate.estimator, steps),
        extractor=on_masks(segmented(), dataset),
        has_default_features=True,
    )


def _sharing_extractor(candidate: Candidate, earlier: list[Candidate]) -> Candidate:
    """The engine knows a user's extractor only by its object, so its classifiers share one."""
    for other in earlier:
        same_stage = other.row.stage == candidate.row.stage
        if same_stage and _same_settings(other.extractor, candidate.extractor):
            return replace(candidate, extractor=other.extractor)
    return candidate


def _same_settings(one: object, other: object) -> bool:
    """Whether two clones of one estimator are still set alike."""
    if type(one) is not type(other):
        return False
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_same_settings, one, other))
    if is_estimator(one):
        return _same_settings(list(settings_of(one).values()), list(settings_of(other).values()))
    return np.array_equal(np.asarray(one), np.asarray(other))


def _table_columns(candidate: Candidate, columns: list[str]) -> list[str]:
    """Those of a feature table that it runs on. None, if it cannot run on the table."""
    if candidate.row.recipe and named_model(candidate.row.recipe).any_table:
        return columns
    if candidate.extractor is None:
        return [] if declares_photos(candidate.estimator) else columns
    names = candidate.extractor.feature_names()
    return names if set(names) <= set(columns) else []

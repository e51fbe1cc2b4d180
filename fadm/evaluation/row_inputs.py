"""Splitting each row into the features that are computed once and the estimator that folds fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer

from fadm.catalogue.covariates import with_covariates
from fadm.catalogue.named import CATALOGUE, Role, named_model
from fadm.catalogue.names import split_name
from fadm.catalogue.settings import refuse_replaced
from fadm.datasets.covariates import Levels, covariate_names, find_levels
from fadm.datasets.dataset import Dataset
from fadm.engine.stage import Stage
from fadm.evaluation.rows import Row
from fadm.features.covariates import CovariateFeatures
from fadm.features.paper import segmented
from fadm.imaging.masks import on_masks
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


def with_inputs(
    rows: list[Row], dataset: Dataset, work: Work, covariates: Sequence[str] = ()
) -> list[Row]:
    """The rows that can run on this dataset, split, and with their settings checked."""
    usable, levels = list[Row](), find_levels(dataset, covariates)
    for row in (_split(row, work) for row in rows):
        if dataset.features is None:
            usable.append(_sharing_extractor(_on_photos(row, dataset), usable))
        elif columns := _table_columns(row, list(dataset.features)):
            added = [name for name in covariate_names(levels) if name not in columns]
            usable.append(replace(row, extractor=None, columns=[*columns, *added]))
        elif not row.optional:
            names = ", ".join(name for name, model in CATALOGUE.items() if model.any_table)
            raise InputError(
                f"Model {row.name!r} needs images, or columns that this table lacks. "
                f"These work on any table: {names}."
            )
    if levels and dataset.features is None:
        return [_with_covariates(row, levels) for row in usable]
    return usable


def _with_covariates(row: Row, levels: Levels) -> Row:
    """`border` gets none, as it checks the background alone."""
    has_them = any(isinstance(part, CovariateFeatures) for part in all_parts(row.model))
    if has_them or row.role == Role.CHECK:
        return row
    if row.extractor is None:
        raise InputError(
            f"Covariates join a model's features, and {row.name} does not start with an extractor "
            "that learns nothing. Leave out the model, or the covariates."
        )
    extractor, estimator = with_covariates(row.extractor, row.estimator, levels)
    return replace(row, extractor=extractor, estimator=estimator)


def _split(row: Row, work: Work) -> Row:
    model = clone(row.model)
    for part in all_parts(model, frozen=False):
        if isinstance(part, Stage) and not work.cache and "cache" in settings_of(part):
            part.set_params(cache=False)
    for part in all_parts(model):
        if isinstance(part, Stage | NetworkClassifier):
            part.check_params()
    extractor, estimator, gives_dataframe = split_model(model)
    picks_columns = any(isinstance(part, ColumnTransformer) for part in all_parts(estimator))
    return replace(
        row,
        estimator=estimator,
        extractor=extractor,
        wants_dataframe=gives_dataframe or picks_columns,
    )


def _on_photos(row: Row, dataset: Dataset) -> Row:
    """A model takes photos only if a step declares so. Any other gets the paper's features."""
    if row.extractor:
        extractor = on_masks(row.extractor, dataset)
        refuse_replaced(extractor, [*row.settings, *split_name(row.recipe)[2]])
        return replace(row, extractor=extractor)
    if declares_photos(row.estimator):
        return row
    scaler = Standardizer().set_output(transform="pandas" if row.wants_dataframe else None)
    steps = [("standardise-features", scaler), *row.estimator.steps]
    return replace(
        row,
        estimator=with_steps(row.estimator, steps),
        extractor=on_masks(segmented(), dataset),
        has_default_features=True,
    )


def _sharing_extractor(row: Row, earlier: list[Row]) -> Row:
    """The engine knows a user's extractor only by its object, so its classifiers share one."""
    for other in earlier:
        same_stage = other.stage == row.stage
        if same_stage and _same_settings(other.extractor, row.extractor):
            return replace(row, extractor=other.extractor)
    return row


def _same_settings(one: object, other: object) -> bool:
    """Whether two clones of one estimator are still set alike."""
    if type(one) is not type(other):
        return False
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_same_settings, one, other))
    if is_estimator(one):
        return _same_settings(list(settings_of(one).values()), list(settings_of(other).values()))
    return np.array_equal(np.asarray(one), np.asarray(other))


def _table_columns(row: Row, columns: list[str]) -> list[str]:
    """Those of a feature table that it runs on. None, if it cannot run on the table."""
    if row.recipe and named_model(row.recipe).any_table:
        return columns
    if row.extractor is None:
        return [] if declares_photos(row.estimator) else columns
    names = row.extractor.feature_names()
    return names if set(names) <= set(columns) else []

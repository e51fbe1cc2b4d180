"""One row of a comparison's results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fadm.catalogue.named import Role, named_model
from fadm.catalogue.names import split_name
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.stage import Stage
from fadm.engine.transformer import ImageTransformer
from fadm.evaluation.stored import Table
from fadm.models.parts import all_parts, settings_of, with_steps
from fadm.networks.classifier import NetworkClassifier

Inputs: TypeAlias = Table | pd.DataFrame
"""A table of features, or an array of paths and `Photo`s."""


@dataclass(frozen=True, eq=False)
class Row:
    """A model, with its place among the stages, the classifiers and a sweep.

    Each fold fits `estimator`, on the rows of `extractor`, on a feature table's `columns`, or else
    on photos. It is the whole model until `with_inputs` splits off what is computed once.
    """

    name: str
    estimator: Pipeline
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
    extractor: FeatureExtractor | None = None
    columns: list[str] | None = None
    wants_dataframe: bool = False
    has_default_features: bool = False
    """Whether it declared no photos, and so was given the paper's features."""

    @property
    def model(self) -> Pipeline:
        """Unfitted, from what is compared to labels."""
        return self.pipeline()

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
        if self.is_tuned:
            return "the row of its sweep that is best within the training fold"
        steps = [step for step in (self.extractor, *self.estimator) if step is not None]
        shown = [clone(step, safe=False) for step in steps]
        for part in all_parts(shown, frozen=False):
            if isinstance(part, Stage | NetworkClassifier):
                speed, settings = {"n_jobs": None, "cache": False}, settings_of(part)
                part.set_params(**{name: speed[name] for name in speed if name in settings})
        return " → ".join(" ".join(repr(step).split()) for step in shown)

"""What a fitted model did on one split."""

from dataclasses import dataclass, field
from itertools import takewhile
from time import thread_time
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from fadm.datasets.target import Target
from fadm.engine.stage import is_ours
from fadm.evaluation import selection
from fadm.evaluation.predictions import Predictions
from fadm.evaluation.rows import Inputs, Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.models.kernel_elm import KernelELMClassifier, KernelELMRegressor
from fadm.models.on_codes import unwrapped
from fadm.models.parts import learnt, live_steps, settings_of
from fadm.models.scaling import is_scaler
from fadm.models.scorers import Answers
from fadm.networks.classifier import NetworkClassifier


class FittedFold(NamedTuple):
    """A fold's model. In a tuned row, `row` is the one that was chosen there."""

    row: Row
    model: Pipeline


@dataclass(frozen=True)
class FoldResult:
    """A model's answers for the test samples, and what it learnt. Times are CPU seconds."""

    answers: Answers
    predicted: np.ndarray
    """As the user's labels, with any answer that is no class under its own name."""
    tuned: dict[str, object]
    n_features: int | None
    n_parameters: int | None
    selected: selection.Selection | None
    history: list[dict[str, float]]
    fit_seconds: float
    predict_seconds: float
    n_train: int
    other_scores: dict[str, float] = field(default_factory=dict)
    """Such as `valid_score` on the data's own valid part, or `train_score`."""
    fitted: FittedFold | None = None
    """Kept only for a study that tests the models again."""


@dataclass(frozen=True)
class RowResult:
    """A row, and its result on each split."""

    row: Row
    folds: list[FoldResult]
    milliseconds: float = 0.0
    """What its features cost a photo."""

    @property
    def name(self) -> str:
        return self.row.name

    def fitted_folds(self) -> list[FittedFold]:
        return [fold.fitted for fold in self.folds if fold.fitted]

    def predictions(self, samples: Samples, splits: list[Split]) -> Predictions:
        return held_out([fold.answers for fold in self.folds], samples, splits)


def held_out(answers: list[Answers], samples: Samples, splits: list[Split]) -> Predictions:
    """Any answers for each split's test samples, to be scored as the study's results are."""
    sizes = [len(split.test) for split in splits]
    return Predictions.of(
        Answers.joined(answers),
        np.repeat([split.fold for split in splits], sizes),
        np.repeat([split.repeat for split in splits], sizes),
        samples.groups[np.concatenate([split.test for split in splits])],
    )


def score_fold(
    fitted: FittedFold, X: Inputs, y: np.ndarray, target: Target, split: Split, fit_seconds: float
) -> FoldResult:
    began, tested, model = thread_time(), X.take(split.test, axis=0), fitted.model
    answers = Answers.of(model, tested, y[split.test], target)
    predict_seconds = thread_time() - began
    predicted, last = answers.predicted, unwrapped(live_steps(model)[-1][1])
    if not target.is_numeric:
        are_classes = predicted.max() < len(target.labels)
        predicted = target.classes[predicted] if are_classes else model.predict(tested)
    return FoldResult(
        answers=answers,
        predicted=target.decode(predicted),
        tuned=_tuned(last),
        n_features=_count_features(model),
        n_parameters=_count_parameters(last),
        selected=selection.kept(model, fitted.row.feature_names()),
        history=last.history_ if isinstance(last, NetworkClassifier) else [],
        fit_seconds=fit_seconds,
        predict_seconds=predict_seconds,
        n_train=len(split.train),
    )


def _tuned(estimator: BaseEstimator) -> dict[str, object]:
    """The settings that it chose for itself."""
    chosen = learnt(estimator, "best_params_") or {}
    if not is_ours(estimator):
        return chosen
    chosen, settings = chosen or {"alpha": learnt(estimator, "alpha_")}, settings_of(estimator)
    return {name: value for name, value in chosen.items() if value and settings.get(name) == "auto"}


def _count_features(model: Pipeline) -> int | None:
    """Those that enter the last step, before any scaler repeats some to weigh them."""
    *transformers, last = (unwrapped(step) for _, step in live_steps(model))
    steps = [last, *takewhile(is_scaler, reversed(transformers))]
    return learnt(steps[-1], "n_features_in_")


def _count_parameters(estimator: BaseEstimator) -> int | None:
    if isinstance(estimator, NetworkClassifier):
        return int(estimator.n_parameters_)
    if isinstance(estimator, KernelELMClassifier | KernelELMRegressor):
        return estimator.count_parameters()
    weights = [learnt(estimator, name) for name in ("coef_", "dual_coef_", "intercept_")]
    return sum(array.size for array in weights if isinstance(array, np.ndarray)) or None

"""Splitting each model into the image work that all folds share, and the part that learns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from fadm.datasets.dataset import Dataset
from fadm.features.base import FeatureExtractor, ImageFeatures
from fadm.imaging.base import ImageTransformer
from fadm.imaging.stages import LabSegmenter
from fadm.models.catalogue import ANY_TABLE_MODELS, DEFAULT_MODELS, PAPER_MODELS, make_model
from fadm.support.errors import InputError

Models = str | Iterable[str | tuple[str, Any]] | Mapping[str, Any] | None


@dataclass(frozen=True)
class Contestant:
    """A model in a comparison. Its learner takes `extractor`'s rows, `columns`, or else images."""

    name: str
    learner: Pipeline
    extractor: FeatureExtractor | None = None
    columns: list[str] | None = None

    def feature_names(self) -> list[str] | None:
        return self.extractor.feature_names() if self.extractor else self.columns

    def description(self) -> str:
        steps = [self.extractor, *self.learner.named_steps.values()]
        shown = [clone(step) for step in steps if hasattr(step, "get_params")]
        for step in shown[:1]:  # How a run is sped up is no part of its result.
            speed = {"n_jobs": None, "cache": False}
            step.set_params(**{k: speed[k] for k in speed if k in step.get_params(deep=False)})
        return " → ".join(" ".join(repr(step).split()) for step in shown)


def line_up(
    models: Models, dataset: Dataset, seed: int, masked: bool, n_jobs: int | None
) -> list[Contestant]:
    """The contestants, with their settings checked. Users' masks replace `LabSegmenter`."""
    contestants = []
    for name, model in _named(DEFAULT_MODELS if models is None else models):
        pipeline = (
            make_model(model, seed, n_jobs=n_jobs)
            if isinstance(model, str)
            else _as_pipeline(name, model)
        )
        if masked and isinstance(model, str):
            drop_segmenter(pipeline)
        for step in pipeline.named_steps.values():
            getattr(step, "check_params", lambda: None)()
        extractor, learner = _hoist(pipeline)
        if dataset.features is None:
            if extractor is None and not _takes_images(learner):
                extractor, learner = _on_paper_features(learner, masked)
            contestants.append(Contestant(name, learner, extractor))
        elif columns := _table_columns(model, extractor, list(dataset.features)):
            contestants.append(Contestant(name, learner, columns=columns))
        elif models is not None:
            raise InputError(
                f"Model {name!r} needs images, or columns that this table lacks. "
                f"These work on any table: {', '.join(ANY_TABLE_MODELS)}."
            )
    return contestants


def drop_segmenter(pipeline: Pipeline) -> Pipeline:
    """Make a named model take images that the user has masked already."""
    if isinstance(getattr(pipeline[0], "segment", None), LabSegmenter):
        # Equalisation would lift the black, and the background would count as lesion.
        pipeline[0].set_params(
            segment=None, preprocess__equalize=False, preprocess__normalize=False
        )
    return pipeline


def _named(models: Any) -> list[tuple[str, Any]]:
    if isinstance(models, str):
        words = filter(None, map(str.strip, models.split(",")))
        models = [name for word in words for name in (PAPER_MODELS if word == "paper" else [word])]
    elif hasattr(models, "fit"):
        models = [models]
    pairs = [
        model if isinstance(model, tuple) else (_name_of(model), model)
        for model in (models.items() if isinstance(models, Mapping) else models)
    ]
    names = [str(name) for name, _ in pairs]
    if not names or len(set(names)) < len(names):
        raise InputError(
            f"Name one or more models, each once. Given: {', '.join(names) or 'none'}."
        )
    return [(str(name), model) for name, model in pairs]


def _name_of(model: Any) -> str:
    last = model[-1] if isinstance(model, Pipeline) else model
    return model if isinstance(model, str) else type(last).__name__


def _as_pipeline(name: str, model: Any) -> Pipeline:
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(f"Model {name!r} is neither a model's name nor a classifier.")
    return clone(model) if isinstance(model, Pipeline) else Pipeline([("classifier", clone(model))])


def _hoist(pipeline: Pipeline) -> tuple[FeatureExtractor | None, Pipeline]:
    """The leading image stages as one extractor, and the rest."""
    for position, (_, step) in enumerate(pipeline.steps):
        if isinstance(step, FeatureExtractor):
            for _, stage in reversed(pipeline.steps[:position]):
                step = ImageFeatures(step, stage)
            return step, pipeline[position + 1 :]
        if not isinstance(step, ImageTransformer):
            break
    return None, pipeline


def _takes_images(learner: Pipeline) -> bool:
    first = learner[0]
    if isinstance(first, FunctionTransformer):
        return True
    if hasattr(first, "transform") and not type(first).__module__.startswith(("sklearn.", "fadm.")):
        return True
    parts = [first, *(first.get_params().values() if hasattr(first, "get_params") else ())]
    tagged = [part for part in parts if hasattr(part, "__sklearn_tags__")]
    return any(get_tags(part).input_tags.three_d_array for part in tagged)


def _on_paper_features(learner: Pipeline, masked: bool) -> tuple[FeatureExtractor, Pipeline]:
    paper = make_model("all-features")
    extractor, scaler, _ = drop_segmenter(paper) if masked else paper
    return extractor, Pipeline([("standardise-features", scaler), *learner.steps])


def _table_columns(model: Any, extractor: FeatureExtractor | None, columns: list[str]) -> list[str]:
    if isinstance(model, str) and model in ANY_TABLE_MODELS:
        return columns
    if extractor is None:
        return [] if isinstance(model, str) else columns
    names = extractor.feature_names()
    return names if set(names) <= set(columns) else []

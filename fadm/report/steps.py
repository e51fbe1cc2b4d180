"""The steps that a model runs, and each in the words of a paper's methods."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from fadm.engine.extractors import CombinedFeatures, FeatureExtractor
from fadm.engine.stage import Stage, is_ours
from fadm.engine.transformer import ImageReader, PhotoPaths
from fadm.features.paper import PaperFeatures
from fadm.features.regional import RegionalFeatures
from fadm.features.regions import FindMasks
from fadm.features.segmenters import OwnSegmenter
from fadm.heads.two_views import TwoViewClassifier
from fadm.imaging.grain import BilateralDenoiser, GrainCropper, NonLocalMeansDenoiser
from fadm.imaging.masks import MaskedFeatures
from fadm.imaging.stages import LabSegmenter, Preprocessor
from fadm.models.autoencoders import SparseAutoencoder, StackedAutoencoder
from fadm.models.elm import ELMClassifier, ELMRegressor
from fadm.models.forest import ForestClassifier
from fadm.models.kernel_elm import KernelELMClassifier, KernelELMRegressor
from fadm.models.neighbours import KNNClassifier
from fadm.models.parts import is_estimator, is_from_library, live_steps, settings_of
from fadm.models.reducers import KPCAReducer, PCAReducer
from fadm.models.scaling import Standardizer
from fadm.models.svm import SVMClassifier
from fadm.networks.classifier import CNNClassifier, DenseClassifier
from fadm.networks.pretrained import PretrainedFeatures
from fadm.report.text import listed
from fadm.segmentation.leaf import LesionSegmenter, MaskingSegmenter
from fadm.severity.taught import TaughtSegmenter

_PHRASES: dict[type, str] = {
    ImageReader: "reading of each photo at a size for work at {size} pixels",
    PhotoPaths: "passing on of each photo's path",
    MaskedFeatures: "the data's own masks",
    LesionSegmenter: "automatic segmentation of the leaves and their lesions",
    TaughtSegmenter: "segmentation of the leaves and their lesions, taught from examples",
    GrainCropper: "cropping to the grain",
    BilateralDenoiser: "bilateral denoising",
    NonLocalMeansDenoiser: "non-local means denoising",
    PretrainedFeatures: "the output of the frozen pretrained network {network}",
    Standardizer: "standardisation",
    PCAReducer: "up to {n_components} principal components",
    KPCAReducer: "up to {n_components} kernel principal components (Schölkopf et al. 1998)",
    SparseAutoencoder: "a sparse autoencoder with up to {n_components} outputs",
    StackedAutoencoder: "a stacked autoencoder with up to {n_components} outputs",
    ELMClassifier: "an extreme learning machine (Huang et al. 2006)",
    KernelELMClassifier: "a kernel extreme learning machine (Huang et al. 2012)",
    ELMRegressor: "an extreme learning machine for regression (Huang et al. 2006)",
    KernelELMRegressor: "a kernel extreme learning machine for regression (Huang et al. 2012)",
    TwoViewClassifier: "a pair of kernel extreme learning machines (Huang et al. 2012)",
    SVMClassifier: "a support vector machine with an RBF kernel (Cortes and Vapnik 1995)",
    ForestClassifier: "a random forest of {n_estimators} trees (Breiman 2001)",
    KNNClassifier: "distance-weighted nearest neighbours (Cover and Hart 1967)",
    CNNClassifier: "a convolutional network ({architecture}), trained for up to {epochs} epochs",
    DenseClassifier: "a dense network, trained for up to {epochs} epochs",
}
KINDS = ("Image processing", "Features", "Further steps", "Classifiers", "Regressors")


@runtime_checkable
class _Phrased(Protocol):
    def phrase(self) -> str: ...


def steps_of(model: object) -> Iterator[object]:
    """In order, with ours that only hold other steps replaced by those."""
    if isinstance(model, Pipeline) and is_from_library(type(model)):
        for _, step in live_steps(model):
            yield from steps_of(step)
    elif isinstance(model, MaskedFeatures):
        yield from _masked_steps(model)
    elif isinstance(model, RegionalFeatures):
        yield from _segmenters(model)
        yield model
    elif _only_joins(model):
        assert isinstance(model, CombinedFeatures)
        before = [] if isinstance(model, PaperFeatures) else model.before()
        for part in (*before, *model.parts()):
            yield from steps_of(part)
    else:
        for inner in _inner_estimators(model):
            yield from steps_of(inner)
        yield model


def _only_joins(model: object) -> bool:
    joins = isinstance(model, CombinedFeatures) and is_ours(model)
    return joins and (isinstance(model, PaperFeatures) or not isinstance(model, _Phrased))


def _inner_estimators(model: object) -> Iterator[object]:
    """Those in its own parameters, such as the members of an ensemble."""
    values = list(settings_of(model).values())
    while values:
        value = values.pop(0)
        if isinstance(value, dict | list | tuple):
            values[:0] = value.values() if isinstance(value, dict) else value
        elif is_estimator(value):
            yield value


def _segmenters(extractor: FeatureExtractor) -> Iterator[object]:
    """Those that find a region which the user has not drawn."""
    for chain in extractor.chains():
        yield from (
            stage.segmenter for stage in chain if isinstance(stage, FindMasks) and not stage.columns
        )


def _masked_steps(model: MaskedFeatures) -> Iterator[object]:
    """With the user's masks, the stages that run are not those of the extractor inside."""
    if model.columns:
        yield model
    stages = [stage for chain in model.chains() for stage in chain]
    yield from (stage for stage in stages if isinstance(stage, Preprocessor | LabSegmenter))
    yield from _segmenters(model)
    replaced = Preprocessor | LabSegmenter | MaskingSegmenter | OwnSegmenter
    yield from (step for step in steps_of(model.extractor) if not isinstance(step, replaced))


def kind_of(step: object) -> str:
    """Which of `KINDS` a step is."""
    if isinstance(step, FeatureExtractor) and not isinstance(step, MaskedFeatures):
        return "Features"
    if isinstance(step, Stage | PhotoPaths):
        return "Image processing"
    if isinstance(step, BaseEstimator) and (is_classifier(step) or is_regressor(step)):
        return "Classifiers" if is_classifier(step) else "Regressors"
    return "Further steps"


def phrase(step: object) -> str:
    """A noun phrase, with any source in brackets."""
    kind = type(step)
    if is_from_library(kind):
        library = "scikit-learn" if kind.__module__.startswith("sklearn.") else "imbalanced-learn"
        return f"{library}'s {kind.__name__}"
    if not is_ours(step):
        return f"the custom step {kind.__name__}"
    if isinstance(step, Preprocessor):
        return _preprocessing(step)
    if isinstance(step, LabSegmenter):
        return f"segmentation by a threshold ({step.threshold}) on the a* channel of CIELAB"
    if kind not in _PHRASES and isinstance(step, _Phrased):
        return step.phrase()
    settings = settings_of(step)
    text = _PHRASES.get(kind, f"fadm's {kind.__name__}").format_map(settings)
    return f"{text}, which uses the order of the grades" if settings.get("ordinal") else text


def _preprocessing(step: Preprocessor) -> str:
    how = "padding and resizing" if step.keep_aspect else "resizing"
    parts = [f"{how} to {step.size} × {step.size} pixels"]
    if step.normalize:
        parts.append("stretching to the full range of levels")
    if step.equalize:
        parts.append("adaptive histogram equalisation, CLAHE (Zuiderveld 1994)")
    return listed(parts, len(parts))

"""The named models."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

import fadm
from fadm.engine.extractors import FeatureExtractor, ImageFeatures, JoinedFeatures
from fadm.features.border import BorderFeatures
from fadm.features.paper import FAMILIES, PaperFeatures, segmented
from fadm.features.pixels import ProjectedPixels
from fadm.imaging.grain import BilateralDenoiser, GrainCropper, NonLocalMeansDenoiser
from fadm.models.autoencoders import SparseAutoencoder, StackedAutoencoder
from fadm.models.elm import ELMClassifier
from fadm.models.kernel_elm import KernelELMClassifier
from fadm.models.parts import Steps
from fadm.models.plus import BlockScaler, local_steps, plus_steps
from fadm.models.reducers import KPCAReducer, PCAReducer
from fadm.models.scaling import Standardizer
from fadm.models.selectors import FeatureSelector
from fadm.models.variants import split_name, with_classifier, with_settings
from fadm.support.errors import InputError, check_choice
from fadm.support.seeds import RandomState, as_seed

Recipe = Callable[[int], Steps]
DINOV2_WIDTH = 768


class Role(StrEnum):
    """A model's section in reports, in their order."""

    PIXELS = "Raw pixels (DICDM)"
    FAMILY = "Feature families"
    COMBINED = "Families combined"
    REDUCTION = "Dimension reduction"
    SELECTION = "Feature selection"
    OTHER = "Other models"
    CHECK = "Shortcut check"


FADM_ROLES = (Role.FAMILY, Role.COMBINED, Role.REDUCTION, Role.SELECTION)


@dataclass(frozen=True)
class NamedModel:
    """How it is built from a seed, its role, and the split that `train` measures it on."""

    build: Recipe
    role: Role = Role.OTHER
    split: str = "folds"
    any_table: bool = False
    """Whether it makes sense on any columns."""


def _paper(*families: str, middle: Recipe = lambda seed: []) -> Recipe:
    return lambda seed: [
        ("features", segmented(PaperFeatures(families or FAMILIES))),
        ("scale", Standardizer()),
        *middle(seed),
        ("classifier", ELMClassifier(random_state=seed)),
    ]


def _reduced(reducer: type, size: int) -> NamedModel:
    def middle(seed: int) -> Steps:
        return [("reduce", reducer(size, random_state=seed)), ("rescale", Standardizer())]

    return NamedModel(_paper(middle=middle), Role.REDUCTION, any_table=True)


def _selected(method: str, size: int) -> NamedModel:
    def middle(seed: int) -> Steps:
        return [("select", FeatureSelector(method, size, random_state=seed))]

    return NamedModel(_paper(middle=middle), Role.SELECTION, any_table=True)


def _dicdm(seed: int) -> Steps:
    return [
        ("features", segmented(ProjectedPixels(880, random_state=seed))),
        ("scale", Standardizer()),
        ("classifier", ELMClassifier(880, hidden="precomputed", random_state=seed)),
    ]


def _border(seed: int) -> Steps:
    # A histogram needs few landmarks, and a check should not cost as much as the best model.
    classifier = KernelELMClassifier(max_exact=2048, n_landmarks=768, random_state=seed)
    return [("features", BorderFeatures()), ("classifier", classifier)]


# The networks are reached through `fadm`, which loads a name only when it is used.
def _rldc_cnn(seed: int) -> Steps:
    return [("classifier", fadm.CNNClassifier(random_state=seed))]


def _paddy_cnn(seed: int) -> Steps:
    stages = GrainCropper((500, 250)), BilateralDenoiser(), NonLocalMeansDenoiser()
    network = fadm.CNNClassifier("paddy", (500, 250), preprocess=stages, random_state=seed)
    network.set_params(schedule="plateau", epochs=60, l2=1e-3, validation_fraction=0.1, patience=10)
    return [("classifier", network)]


def _frozen(network: str, dense: bool, seed: int) -> Steps:
    head = fadm.DenseClassifier if dense else KernelELMClassifier
    return [
        ("features", fadm.PretrainedFeatures(network)),
        # Many features after a ReLU are nearly always 0, and standardising would make them loud.
        ("scale", Standardizer() if dense or network == "dinov2" else BlockScaler()),
        ("classifier", head(random_state=seed)),
    ]


def _dinov2_plus(seed: int) -> Steps:
    """The kernel of `plus-local`, and one like it on DINOv2's features, weighed equally."""
    plus: dict[str, BaseEstimator] = dict(local_steps(seed))
    own = plus["classifier"].blocks
    blocks, weights = [DINOV2_WIDTH, *own], [len(own)] + [1] * len(own)
    return [
        ("features", JoinedFeatures([fadm.PretrainedFeatures("dinov2"), plus["features"]])),
        ("scale", BlockScaler(starts=np.cumsum(blocks)[:-1].tolist())),
        ("classifier", plus["classifier"].set_params(blocks=blocks, block_weights=weights)),
    ]


_NETWORKS = ("dinov2", "resnet50", "vgg16", "densenet121")
CATALOGUE = {
    "dicdm": NamedModel(_dicdm, Role.PIXELS),
    **{family: NamedModel(_paper(family), Role.FAMILY) for family in FAMILIES},
    "all-features": NamedModel(_paper(), Role.COMBINED, any_table=True),
    "frequency": NamedModel(_paper("fft", "dwt"), Role.COMBINED),
    "spatial": NamedModel(_paper("texture", "glcm", "gldm"), Role.COMBINED),
    # Rescaling would raise the last components, which are mostly noise, to the level of the first.
    "pca": NamedModel(
        _paper(middle=lambda seed: [("reduce", PCAReducer(70))]), Role.REDUCTION, any_table=True
    ),
    "kpca": _reduced(KPCAReducer, 65),
    "sparse-ae": _reduced(SparseAutoencoder, 60),
    "stacked-ae": _reduced(StackedAutoencoder, 126),
    "anova": _selected("anova", 50),
    "chi2": _selected("chi2", 40),
    "rf-select": _selected("forest", 35),
    "plus": NamedModel(plus_steps),
    "plus-local": NamedModel(local_steps),
    "border": NamedModel(_border, Role.CHECK),
    "rldc-cnn": NamedModel(_rldc_cnn, split="single"),
    "paddy-cnn": NamedModel(_paddy_cnn, split="single"),
    **{name: NamedModel(partial(_frozen, name, False)) for name in _NETWORKS},
    "dinov2+plus": NamedModel(_dinov2_plus),
    **{f"{name}-dense": NamedModel(partial(_frozen, name, True)) for name in _NETWORKS},
}
MODELS = tuple(CATALOGUE)
PAPER_MODELS = tuple(n for n, m in CATALOGUE.items() if m.role in (Role.PIXELS, *FADM_ROLES))
DEFAULT_MODELS = (*PAPER_MODELS, "plus", "border")


def is_named(name: str) -> bool:
    """Whether `make_model` knows this name's feature stage."""
    return split_name(name)[0] in CATALOGUE


def named_model(name: str) -> NamedModel:
    """The record of a name's feature stage, whatever classifier and settings follow it."""
    check_choice("model", stage := split_name(name)[0], MODELS)
    return CATALOGUE[stage]


def role_of(name: str) -> Role:
    return named_model(name).role if is_named(name) else Role.OTHER


def make_model(
    name: str, random_state: RandomState = 0, *, n_jobs: int | None = -1, cache: bool = True
) -> Pipeline:
    """A named, unfitted pipeline from paths or images to labels.

    Parameters
    ----------
    name : str
        One of `MODELS`: a row of the paper's Table IV, "plus", "border", or a network. After it,
        "/svm" swaps in a classifier of `compare`, and each ":PARAMETER=VALUE" sets a parameter.
    random_state : int, RandomState or None, default=0
        Seeds every step. To follow the seed of `compare` or `train`, give them the name instead.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Returns
    -------
    Pipeline
        With the steps "features", "scale", "reduce" or "select", and "classifier".

    Examples
    --------
    >>> import fadm
    >>> model = fadm.make_model("kpca/svm:n_components=20")
    >>> model["reduce"].n_components, type(model["classifier"]).__name__
    (20, 'SVMClassifier')
    """
    stage, classifier, settings = split_name(name)
    seed = as_seed(random_state)
    steps = named_model(stage).build(seed)
    if isinstance(first := steps[0][1], FeatureExtractor):
        features = first if "cache" in first.get_params(deep=False) else ImageFeatures(first)
        steps[0] = "features", features.set_params(n_jobs=n_jobs, cache=cache)
    elif classifier:
        raise InputError(f"{stage} has no feature stage, so it takes no other classifier.")
    else:
        first.set_params(n_jobs=n_jobs)
    model = with_classifier(Pipeline(steps), classifier, seed) if classifier else Pipeline(steps)
    return with_settings(model, settings, stage) if settings else model

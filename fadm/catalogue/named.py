"""The named models."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

import fadm
from fadm.catalogue.classifiers import learner, with_classifier
from fadm.catalogue.joins import (
    CLASSICAL_FAMILIES,
    DICDM_NEURONS,
    GROUPS,
    JOINED_KERNEL_WIDTH,
    NARROWING,
    NETWORKS,
    PAPER_NARROWING,
    Narrowing,
    Recipe,
    fault_of_join,
    joined_steps,
    named_extractor,
    split_join,
)
from fadm.catalogue.names import split_name
from fadm.catalogue.settings import own_grids, with_settings
from fadm.datasets.target import Task
from fadm.engine.extractors import FeatureExtractor, ImageFeatures, JoinedFeatures
from fadm.features.paper import FAMILIES, PaperFeatures, segmented
from fadm.features.regional import listed
from fadm.heads.plus import local_steps, plus_steps
from fadm.imaging.grain import BilateralDenoiser, GrainCropper, NonLocalMeansDenoiser
from fadm.models.block_scaling import BlockScaler
from fadm.models.parts import Steps
from fadm.models.scaling import Standardizer
from fadm.support.errors import InputError, check_choice
from fadm.support.seeds import RandomState, as_seed

DINOV2_WIDTH = 768


class Role(StrEnum):
    """A model's section in reports, in their order."""

    PIXELS = "Raw pixels (DICDM)"
    FAMILY = "Feature families"
    COMBINED = "Families combined"
    REDUCTION = "Dimension reduction"
    SELECTION = "Feature selection"
    CLASSICAL = "Other families and joins"
    OTHER = "Other models"
    CHECK = "Shortcut check"


FADM_ROLES = (Role.FAMILY, Role.COMBINED, Role.REDUCTION, Role.SELECTION)


@dataclass(frozen=True)
class NamedModel:
    """How it is built, its role, and the split that `train` measures it on."""

    build: Recipe
    summary: str
    """What the name means, in a few plain words."""
    role: Role = Role.OTHER
    split: str = "folds"
    any_table: bool = False
    """Whether it makes sense on any columns."""


_PAPER_FAMILIES = {
    "texture": "statistics of the grey levels",
    "glcm": "grey-level co-occurrence matrices",
    "gldm": "histograms of grey-level differences",
    "fft": "the Fourier spectrum",
    "dwt": "wavelet bands",
}


def _paper(families: Sequence[str], narrowing: Narrowing | None = None) -> Recipe:
    return lambda seed, task: [
        ("features", segmented(PaperFeatures(families))),
        ("scale", Standardizer()),
        *(narrowing.build(seed, task) if narrowing else ()),
        ("classifier", learner("elm", seed, task)),
    ]


def _narrowed(name: str) -> NamedModel:
    step, role = NARROWING[name], Role.OTHER
    if name in PAPER_NARROWING:
        role = Role.SELECTION if step.selects else Role.REDUCTION
    return NamedModel(_paper(FAMILIES, step), f"all features, {step.summary}", role, any_table=True)


def _join(name: str) -> NamedModel:
    """The record of families joined by "+", with any reducer or selector last."""
    if fault := fault_of_join(name):
        raise InputError(fault)
    words, families, narrowing = split_join(name)
    summary = CATALOGUE[words[0]].summary
    if len(words) > 1:
        summary = f"{listed(words)}, weighed equally"
    if narrowing:
        summary += f", {narrowing.summary}"
    return NamedModel(partial(joined_steps, families, narrowing), summary, Role.CLASSICAL)


def _dicdm(seed: int, task: str) -> Steps:
    elm = learner("elm", seed, task, n_hidden=DICDM_NEURONS, hidden="precomputed")
    return [
        ("features", named_extractor("dicdm", seed)),
        ("scale", Standardizer()),
        ("classifier", elm),
    ]


def _fisher(seed: int, task: str) -> Steps:
    # The vectors are normalised already. Standardising would make the rarely used Gaussians loud.
    elm = learner("kernel-elm", seed, task, kernel_width=JOINED_KERNEL_WIDTH)
    return [("features", named_extractor("fisher", seed)), ("classifier", elm)]


def _border(seed: int, task: str) -> Steps:
    # A histogram needs few landmarks, and a check should not cost as much as the best model.
    elm = learner("kernel-elm", seed, task, max_exact=2048, n_landmarks=768)
    return [("features", named_extractor("border", seed)), ("classifier", elm)]


def _refuse_numbers(task: str) -> None:
    if task == Task.NUMBERS:
        raise InputError(
            "The trained networks give classes, so they cannot predict numbers. A frozen one can: "
            f"{', '.join(NETWORKS)}."
        )


# The networks are reached through `fadm`, which loads a name only when it is used.
def _rldc_cnn(seed: int, task: str) -> Steps:
    _refuse_numbers(task)
    return [("classifier", fadm.CNNClassifier(random_state=seed))]


def _paddy_cnn(seed: int, task: str) -> Steps:
    _refuse_numbers(task)
    stages = GrainCropper((500, 250)), BilateralDenoiser(), NonLocalMeansDenoiser()
    network = fadm.CNNClassifier("paddy", (500, 250), preprocess=stages, random_state=seed)
    network.set_params(schedule="plateau", epochs=60, l2=1e-3, validation_fraction=0.1, patience=10)
    return [("classifier", network)]


def _frozen(network: str, dense: bool, seed: int, task: str) -> Steps:
    if dense:
        _refuse_numbers(task)
    head = fadm.DenseClassifier(random_state=seed) if dense else learner("kernel-elm", seed, task)
    return [
        ("features", fadm.PretrainedFeatures(network)),
        # Many features after a ReLU are nearly always 0, and standardising would make them loud.
        ("scale", Standardizer() if dense or network == "dinov2" else BlockScaler()),
        ("classifier", head),
    ]


def _dinov2_plus(seed: int, task: str) -> Steps:
    """The kernel of `plus-local`, and one like it on DINOv2's features, weighed equally."""
    plus: dict[str, BaseEstimator] = dict(local_steps(seed, task))
    own = plus["classifier"].blocks
    blocks, weights = [DINOV2_WIDTH, *own], [len(own)] + [1] * len(own)
    return [
        ("features", JoinedFeatures([fadm.PretrainedFeatures("dinov2"), plus["features"]])),
        ("scale", BlockScaler(starts=np.cumsum(blocks)[:-1].tolist())),
        ("classifier", plus["classifier"].set_params(blocks=blocks, block_weights=weights)),
    ]


CATALOGUE = {
    "dicdm": NamedModel(_dicdm, "the pixels themselves", Role.PIXELS),
    **{
        family: NamedModel(_paper((family,)), summary, Role.FAMILY)
        for family, summary in _PAPER_FAMILIES.items()
    },
    "all-features": NamedModel(
        _paper(FAMILIES), "the paper's 252 features", Role.COMBINED, any_table=True
    ),
    "frequency": NamedModel(_paper(GROUPS["frequency"]), "fft and dwt together", Role.COMBINED),
    "spatial": NamedModel(
        _paper(GROUPS["spatial"]), "texture, glcm and gldm together", Role.COMBINED
    ),
    **{name: _narrowed(name) for name in NARROWING},
    **{
        family: NamedModel(partial(joined_steps, [family], None), summary, Role.CLASSICAL)
        for family, (_, summary) in CLASSICAL_FAMILIES.items()
    },
    "classical": NamedModel(
        partial(joined_steps, GROUPS["classical"], None),
        "ten classical families, weighed equally",
        Role.CLASSICAL,
    ),
    "fisher": NamedModel(_fisher, "Fisher vectors of local colour and texture"),
    "plus": NamedModel(plus_steps, "how colour and texture vary together, by region"),
    "plus-local": NamedModel(local_steps, "plus, without its view for unfamiliar photos"),
    "border": NamedModel(_border, "the colours of the photo's outer edge", Role.CHECK),
    "rldc-cnn": NamedModel(_rldc_cnn, "a small network for rice leaves", split="single"),
    "paddy-cnn": NamedModel(_paddy_cnn, "a small network for paddy grains", split="single"),
    **{
        name: NamedModel(partial(_frozen, name, False), f"the features of a pretrained {title}")
        for name, title in NETWORKS.items()
    },
    "dinov2+plus": NamedModel(_dinov2_plus, "DINOv2's features and those of plus-local"),
    **{
        f"{name}-dense": NamedModel(
            partial(_frozen, name, True), f"dense layers on a pretrained {title}"
        )
        for name, title in NETWORKS.items()
    },
}
MODELS = tuple(CATALOGUE)
PAPER_MODELS = tuple(n for n, m in CATALOGUE.items() if m.role in (Role.PIXELS, *FADM_ROLES))
DEFAULT_MODELS = (*PAPER_MODELS, "plus", "border")


def is_named(name: str) -> bool:
    """Whether `make_model` knows this name's feature stage."""
    stage = split_name(name)[0]
    return stage in CATALOGUE or ("+" in stage and fault_of_join(stage) is None)


def named_model(name: str) -> NamedModel:
    """The record of a name's feature stage, whatever classifier and settings follow it."""
    stage = split_name(name)[0]
    if "+" in stage and stage not in CATALOGUE:
        return _join(stage)
    check_choice("model", stage, MODELS)
    return CATALOGUE[stage]


def role_of(name: str) -> Role:
    return named_model(name).role if is_named(name) else Role.OTHER


def make_model(
    name: str,
    random_state: RandomState = 0,
    *,
    task: str = "classes",
    n_jobs: int | None = -1,
    cache: bool = True,
) -> Pipeline:
    """A named, unfitted pipeline from paths or images to labels.

    Parameters
    ----------
    name : str
        One of `MODELS`: a row of the paper's Table IV, a classical family, "classical", "fisher",
        "plus", "border", or a network. Or extractors joined by "+", with any reducer or selector
        last, as in "glcm+lbp+pca". After it, "/svm" swaps in a classifier of `compare`, and each
        ":PARAMETER=VALUE" sets a parameter. One that would have no effect is refused.
    random_state : int, RandomState or None, default=0
        Seeds every step. To follow the seed of `compare` or `train`, give them the name instead.
    task : {"classes", "grades", "numbers"}, default="classes"
        What it will predict. For grades, fit it on their ranks, or on any labels that sort in their
        order. For numbers, its last step is a regressor.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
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
    >>> len(fadm.make_model("glcm+lbp:radii=1")["features"].get_feature_names_out())  # 56 + 10
    66
    """
    check_choice("task", task, Task)
    stage, classifier, settings = split_name(name)
    seed = as_seed(random_state)
    steps = named_model(stage).build(seed, str(task))
    if isinstance(first := steps[0][1], FeatureExtractor):
        features = first if "cache" in first.get_params(deep=False) else ImageFeatures(first)
        steps[0] = "features", features.set_params(n_jobs=n_jobs, cache=cache)
    elif classifier:
        raise InputError(f"{stage} has no feature stage, so it takes no other classifier.")
    else:
        first.set_params(n_jobs=n_jobs)
    model = Pipeline(steps)
    if classifier:
        model = with_classifier(model, classifier, seed, task=task)
    if not settings:
        return model
    if len(settings) < name.count(":"):
        raise InputError(f"{name} sets one parameter twice.")
    own_grids([(model, stage)], {key: [value] for key, value in settings.items()})
    return with_settings(model, settings, stage)

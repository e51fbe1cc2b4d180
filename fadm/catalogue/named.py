"""The named models."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

import fadm
from fadm.catalogue.classifiers import TASKS, family_widths, with_classifier
from fadm.catalogue.names import split_name
from fadm.catalogue.settings import own_grids, with_settings
from fadm.datasets.images import WORKING_SIZE
from fadm.engine.extractors import FeatureExtractor, ImageFeatures, JoinedFeatures
from fadm.features.border import BorderFeatures
from fadm.features.colour import ColourFeatures
from fadm.features.gabor import GaborFeatures
from fadm.features.glrlm import GLRLMFeatures
from fadm.features.glszm import GLSZMFeatures
from fadm.features.haralick import HaralickFeatures
from fadm.features.hog import HOGFeatures
from fadm.features.laws import LawsFeatures
from fadm.features.lbp import LBPFeatures
from fadm.features.ngtdm import NGTDMFeatures
from fadm.features.paper import FAMILIES, PaperFeatures, segmented
from fadm.features.pixels import ProjectedPixels
from fadm.features.regional import RegionalFeatures, listed
from fadm.features.shape import ShapeFeatures
from fadm.heads.plus import local_steps, plus_steps
from fadm.imaging.grain import BilateralDenoiser, GrainCropper, NonLocalMeansDenoiser
from fadm.models.autoencoders import SparseAutoencoder, StackedAutoencoder
from fadm.models.block_scaling import BlockScaler
from fadm.models.elm import ELMClassifier
from fadm.models.families import FamilyScaler
from fadm.models.kernel_elm import KernelELMClassifier
from fadm.models.parts import Steps
from fadm.models.reducers import KPCAReducer, PCAReducer
from fadm.models.scaling import Standardizer
from fadm.models.selectors import FeatureSelector
from fadm.support.errors import InputError, check_choice
from fadm.support.seeds import RandomState, as_seed

Recipe = Callable[[int], Steps]
DINOV2_WIDTH = 768
JOINED_KERNEL_WIDTH = 3.0
"""About that of `plus`. It gains a point or two for `classical`, and nothing for one family."""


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
    """How it is built from a seed, its role, and the split that `train` measures it on."""

    build: Recipe
    summary: str
    """What the name means, in a few plain words."""
    role: Role = Role.OTHER
    split: str = "folds"
    any_table: bool = False
    """Whether it makes sense on any columns."""


def _no_steps(seed: int) -> Steps:
    return []


def _pca(seed: int) -> Steps:
    # Rescaling would raise the last components, which are mostly noise, to the level of the first.
    return [("reduce", PCAReducer(70))]


def _reduce(reducer: type, size: int, seed: int) -> Steps:
    return [("reduce", reducer(size, random_state=seed)), ("rescale", Standardizer())]


def _select(method: str, size: int, seed: int) -> Steps:
    return [("select", FeatureSelector(method, size, random_state=seed))]


_NARROWING = {
    "pca": NamedModel(_pca, "reduced to principal components", Role.REDUCTION),
    "kpca": NamedModel(partial(_reduce, KPCAReducer, 65), "reduced by kernel PCA", Role.REDUCTION),
    "sparse-ae": NamedModel(
        partial(_reduce, SparseAutoencoder, 60), "reduced by a sparse autoencoder", Role.REDUCTION
    ),
    "stacked-ae": NamedModel(
        partial(_reduce, StackedAutoencoder, 126),
        "reduced by a stacked autoencoder",
        Role.REDUCTION,
    ),
    "anova": NamedModel(partial(_select, "anova", 50), "selected by ANOVA", Role.SELECTION),
    "chi2": NamedModel(partial(_select, "chi2", 40), "selected by chi-squared", Role.SELECTION),
    "rf-select": NamedModel(
        partial(_select, "forest", 35), "selected by a random forest", Role.SELECTION
    ),
}
"""The reducers and selectors: the steps alone, which follow the paper's features or a join."""
_PAPER_FAMILIES = {
    "texture": "statistics of the grey levels",
    "glcm": "grey-level co-occurrence matrices",
    "gldm": "histograms of grey-level differences",
    "fft": "the Fourier spectrum",
    "dwt": "wavelet bands",
}
_CLASSICAL_FAMILIES: dict[str, tuple[type[RegionalFeatures], str]] = {
    "lbp": (LBPFeatures, "local binary patterns"),
    "hog": (HOGFeatures, "histograms of oriented gradients"),
    "gabor": (GaborFeatures, "Gabor filters' responses"),
    "haralick": (HaralickFeatures, "Haralick's co-occurrence statistics"),
    "glrlm": (GLRLMFeatures, "the lengths of runs of one grey level"),
    "glszm": (GLSZMFeatures, "the sizes of zones of one grey level"),
    "ngtdm": (NGTDMFeatures, "differences from the neighbours' mean grey"),
    "laws": (LawsFeatures, "Laws' texture energies"),
    "colour": (ColourFeatures, "colour histograms, moments and vegetation indices"),
    "shape": (ShapeFeatures, "the shapes of the leaf and its lesions"),
}
_GROUPS = {
    "all-features": FAMILIES,
    "frequency": ("fft", "dwt"),
    "spatial": ("texture", "glcm", "gldm"),
    "classical": tuple(_CLASSICAL_FAMILIES),
}
_JOINABLE = (*FAMILIES, *_CLASSICAL_FAMILIES, *_GROUPS)


def _paper(families: Sequence[str], middle: Recipe = _no_steps) -> Recipe:
    return lambda seed: [
        ("features", segmented(PaperFeatures(families))),
        ("scale", Standardizer()),
        *middle(seed),
        ("classifier", ELMClassifier(random_state=seed)),
    ]


def _family(name: str) -> FeatureExtractor:
    """The paper's come after its preprocessing and mask, as in its own rows."""
    if name in FAMILIES:
        return segmented(PaperFeatures([name]))
    return _CLASSICAL_FAMILIES[name][0](size=WORKING_SIZE)


def _joined(families: Sequence[str], narrowing: NamedModel | None, seed: int) -> Steps:
    parts = [(name, _family(name)) for name in families]
    features = JoinedFeatures(parts) if len(parts) > 1 else parts[0][1]
    steps = [
        ("features", features.set_output(transform="pandas")),
        ("scale", FamilyScaler(family_widths(features))),
    ]
    if narrowing:
        steps += narrowing.build(seed)
    if narrowing and narrowing.role == Role.SELECTION:
        # The families now have other widths, which only the names of the kept columns tell.
        for _, step in steps:
            step.set_output(transform="pandas")
        steps.append(("rescale", FamilyScaler(compress=False)))
    width = JOINED_KERNEL_WIDTH if len(families) > 1 else 1.0
    return [*steps, ("classifier", KernelELMClassifier(kernel_width=width, random_state=seed))]


def _split_join(name: str) -> tuple[list[str], list[str], NamedModel | None]:
    """Its words for families or groups of them, those families, and any reducer or selector."""
    words = name.split("+")
    narrowing = _NARROWING[words.pop()] if words[-1] in _NARROWING else None
    return words, [family for word in words for family in _GROUPS.get(word, [word])], narrowing


def _fault_of_join(name: str) -> str | None:
    words, families, _ = _split_join(name)
    for word in words:
        if word in _NARROWING:
            return f"In {name!r}, {word} must come last. A join takes one reducer or selector."
        if word not in _JOINABLE:
            return (
                f"Unknown family {word!r} in {name!r}. Join any of: {', '.join(_JOINABLE)}. "
                f"Last can come one of: {', '.join(_NARROWING)}."
            )
    repeated = [family for family, count in Counter(families).items() if count > 1]
    return f"{name!r} has the family {repeated[0]} twice." if repeated else None


def _join(name: str) -> NamedModel:
    """The record of families joined by "+", with any reducer or selector last."""
    if fault := _fault_of_join(name):
        raise InputError(fault)
    words, families, narrowing = _split_join(name)
    summary = CATALOGUE[words[0]].summary
    if len(words) > 1:
        summary = f"{listed(words)}, weighed equally"
    if narrowing:
        summary += f", {narrowing.summary}"
    return NamedModel(partial(_joined, families, narrowing), summary, Role.CLASSICAL)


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


_NETWORKS = {
    "dinov2": "DINOv2",
    "resnet50": "ResNet-50",
    "vgg16": "VGG-16",
    "densenet121": "DenseNet-121",
}
CATALOGUE = {
    "dicdm": NamedModel(_dicdm, "the pixels themselves", Role.PIXELS),
    **{
        family: NamedModel(_paper((family,)), summary, Role.FAMILY)
        for family, summary in _PAPER_FAMILIES.items()
    },
    "all-features": NamedModel(
        _paper(FAMILIES), "the paper's 252 features", Role.COMBINED, any_table=True
    ),
    "frequency": NamedModel(_paper(_GROUPS["frequency"]), "fft and dwt together", Role.COMBINED),
    "spatial": NamedModel(
        _paper(_GROUPS["spatial"]), "texture, glcm and gldm together", Role.COMBINED
    ),
    **{
        name: NamedModel(
            _paper(FAMILIES, step.build), f"all features, {step.summary}", step.role, any_table=True
        )
        for name, step in _NARROWING.items()
    },
    **{
        family: NamedModel(partial(_joined, [family], None), summary, Role.CLASSICAL)
        for family, (_, summary) in _CLASSICAL_FAMILIES.items()
    },
    "classical": NamedModel(
        partial(_joined, _GROUPS["classical"], None),
        "ten classical families, weighed equally",
        Role.CLASSICAL,
    ),
    "plus": NamedModel(plus_steps, "how colour and texture vary together, by region"),
    "plus-local": NamedModel(local_steps, "plus, without its view for unfamiliar photos"),
    "border": NamedModel(_border, "the colours of the photo's outer edge", Role.CHECK),
    "rldc-cnn": NamedModel(_rldc_cnn, "a small network for rice leaves", split="single"),
    "paddy-cnn": NamedModel(_paddy_cnn, "a small network for paddy grains", split="single"),
    **{
        name: NamedModel(partial(_frozen, name, False), f"the features of a pretrained {title}")
        for name, title in _NETWORKS.items()
    },
    "dinov2+plus": NamedModel(_dinov2_plus, "DINOv2's features and those of plus-local"),
    **{
        f"{name}-dense": NamedModel(
            partial(_frozen, name, True), f"dense layers on a pretrained {title}"
        )
        for name, title in _NETWORKS.items()
    },
}
MODELS = tuple(CATALOGUE)
PAPER_MODELS = tuple(n for n, m in CATALOGUE.items() if m.role in (Role.PIXELS, *FADM_ROLES))
DEFAULT_MODELS = (*PAPER_MODELS, "plus", "border")


def is_named(name: str) -> bool:
    """Whether `make_model` knows this name's feature stage."""
    stage = split_name(name)[0]
    return stage in CATALOGUE or ("+" in stage and _fault_of_join(stage) is None)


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
        One of `MODELS`: a row of the paper's Table IV, a classical family, "classical", "plus",
        "border", or a network. Or families joined by "+", with any reducer or selector last, as in
        "glcm+lbp+pca". After it, "/svm" swaps in a classifier of `compare`, and each
        ":PARAMETER=VALUE" sets a parameter.
    random_state : int, RandomState or None, default=0
        Seeds every step. To follow the seed of `compare` or `train`, give them the name instead.
    task : {"classes", "grades", "numbers"}, default="classes"
        What it will predict.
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
    >>> len(fadm.make_model("glcm+lbp:radii=1")["features"].get_feature_names_out())  # 56 + 10
    66
    """
    check_choice("task", task, TASKS)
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
    model = Pipeline(steps)
    if classifier:
        model = with_classifier(model, classifier, seed, task=task)
    if not settings:
        return model
    if len(settings) < name.count(":"):
        raise InputError(f"{name} sets one parameter twice.")
    own_grids([(model, stage)], {key: [value] for key, value in settings.items()})
    return with_settings(model, settings, stage)

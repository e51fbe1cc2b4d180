"""The named extractors, reducers and selectors, and the joins of them: "lbp+colour+pca"."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from fadm.catalogue.classifiers import family_scaler, learner
from fadm.datasets.images import WORKING_SIZE
from fadm.engine.extractors import FeatureExtractor, JoinedFeatures
from fadm.features.border import BorderFeatures
from fadm.features.colour import ColourFeatures
from fadm.features.fisher import FisherFeatures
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
from fadm.features.plus import PlusFeatures
from fadm.features.regional import RegionalFeatures
from fadm.features.shape import ShapeFeatures
from fadm.models.autoencoders import SparseAutoencoder, StackedAutoencoder
from fadm.models.families import FamilyScaler
from fadm.models.parts import Steps
from fadm.models.reducers import KPCAReducer, PCAReducer
from fadm.models.scaling import Standardizer
from fadm.models.selectors import FeatureSelector
from fadm.networks.pretrained import PretrainedFeatures

Recipe = Callable[[int, str], Steps]
"""From a seed and a task to a pipeline's steps."""
DICDM_NEURONS = 880
JOINED_KERNEL_WIDTH = 3.0
"""About that of `plus`. It gains a point or two for `classical`, and nothing for one family."""


class Narrowing(NamedTuple):
    """A reducer or a selector: the steps alone, which follow the paper's features or a join."""

    build: Recipe
    summary: str
    selects: bool = False


def _pca(seed: int, task: str) -> Steps:
    # Rescaling would raise the last components, which are mostly noise, to the level of the first.
    return [("reduce", PCAReducer(70))]


def _reducer(kind: type, size: int, how: str) -> Narrowing:
    def build(seed: int, task: str) -> Steps:
        return [("reduce", kind(size, random_state=seed)), ("rescale", Standardizer())]

    return Narrowing(build, f"reduced by {how}")


def _selector(method: str, size: int, how: str) -> Narrowing:
    def build(seed: int, task: str) -> Steps:
        return [("select", FeatureSelector(method, size, task=task, random_state=seed))]

    return Narrowing(build, f"selected by {how}", selects=True)


PAPER_NARROWING = {
    "pca": Narrowing(_pca, "reduced to principal components"),
    "kpca": _reducer(KPCAReducer, 65, "kernel PCA"),
    "sparse-ae": _reducer(SparseAutoencoder, 60, "a sparse autoencoder"),
    "stacked-ae": _reducer(StackedAutoencoder, 126, "a stacked autoencoder"),
    "anova": _selector("anova", 50, "ANOVA"),
    "chi2": _selector("chi2", 40, "chi-squared"),
    "rf-select": _selector("forest", 35, "a random forest"),
}
NARROWING = PAPER_NARROWING | {
    "relieff": _selector("relieff", 50, "ReliefF"),
    "mrmr": _selector("mrmr", 50, "mRMR"),
    "mutual-info": _selector("mutual-info", 50, "mutual information"),
    "rfe": _selector("rfe", 50, "recursive elimination"),
    "genetic": _selector("genetic", 50, "a genetic search"),
}
CLASSICAL_FAMILIES: dict[str, tuple[type[RegionalFeatures], str]] = {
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
GROUPS = {
    "all-features": FAMILIES,
    "frequency": ("fft", "dwt"),
    "spatial": ("texture", "glcm", "gldm"),
    "classical": tuple(CLASSICAL_FAMILIES),
}
NETWORKS = {
    "dinov2": "DINOv2",
    "resnet50": "ResNet-50",
    "vgg16": "VGG-16",
    "densenet121": "DenseNet-121",
}
_OTHERS: dict[str, Callable[[], FeatureExtractor]] = {
    "fisher": FisherFeatures,
    "plus-local": PlusFeatures,
    "border": BorderFeatures,
    **{name: partial(PretrainedFeatures, name) for name in NETWORKS},
}
_EXPANDED = GROUPS | {"plus": ("plus-local",)}
"""A join has one classifier, and so no use for the second view of `plus`."""
_JOINABLE = (*FAMILIES, *CLASSICAL_FAMILIES, *_EXPANDED, *_OTHERS, "dicdm")


def named_extractor(name: str, seed: int) -> FeatureExtractor:
    """As in the model of that name. So the paper's come after its preprocessing and mask."""
    if name in FAMILIES:
        return segmented(PaperFeatures([name]))
    if name == "dicdm":
        return segmented(ProjectedPixels(DICDM_NEURONS, random_state=seed))
    if name in CLASSICAL_FAMILIES:
        return CLASSICAL_FAMILIES[name][0](size=WORKING_SIZE)
    return _OTHERS[name]()


def joined_steps(
    families: Sequence[str], narrowing: Narrowing | None, seed: int, task: str
) -> Steps:
    parts = [(name, named_extractor(name, seed)) for name in families]
    features = JoinedFeatures(parts) if len(parts) > 1 else parts[0][1]
    # LBP's columns are fractions, with no long tails. In colour, compressing them costs a point.
    scaler = family_scaler(features).set_params(compress=list(families) != ["lbp"])
    steps = [("features", features.set_output(transform="pandas")), ("scale", scaler)]
    if narrowing:
        steps += narrowing.build(seed, task)
    if narrowing and narrowing.selects:
        # The families now have other widths, which only the names of the kept columns tell.
        for _, step in steps:
            step.set_output(transform="pandas")
        steps.append(("rescale", FamilyScaler(compress=False, together=scaler.together)))
    width = JOINED_KERNEL_WIDTH if len(families) > 1 else 1.0
    return [*steps, ("classifier", learner("kernel-elm", seed, task, kernel_width=width))]


def split_join(name: str) -> tuple[list[str], list[str], Narrowing | None]:
    """Its words for families or groups of them, those families, and any reducer or selector."""
    words = name.split("+")
    narrowing = NARROWING[words.pop()] if words[-1] in NARROWING else None
    return words, [family for word in words for family in _EXPANDED.get(word, [word])], narrowing


def fault_of_join(name: str) -> str | None:
    words, families, _ = split_join(name)
    for word in words:
        if word in NARROWING:
            return f"In {name!r}, {word} must come last. A join takes one reducer or selector."
        if word not in _JOINABLE:
            return (
                f"Unknown family {word!r} in {name!r}. Join any of: {', '.join(_JOINABLE)}. "
                f"Last can come one of: {', '.join(NARROWING)}."
            )
    repeated = [family for family, count in Counter(families).items() if count > 1]
    return f"{name!r} has the family {repeated[0]} twice." if repeated else None

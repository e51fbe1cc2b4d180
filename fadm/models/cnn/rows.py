"""The optional rows of `compare`. Building one needs neither PyTorch nor a download."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fadm.features.pretrained import PretrainedFeatures
from fadm.features.weights import NETWORKS
from fadm.imaging.grain import BilateralDenoiser, GrainCropper, NonLocalMeansDenoiser
from fadm.models.cnn.classifier import CNNClassifier, DenseClassifier
from fadm.models.cnn.joined import dinov2_plus
from fadm.models.kernel_elm import KernelELMClassifier
from fadm.models.scaling import Standardizer

Steps = list[tuple[str, Any]]


def rldc_cnn(random_state: int) -> Steps:
    return [("classifier", CNNClassifier(random_state=random_state))]


def paddy_cnn(random_state: int) -> Steps:
    classifier = CNNClassifier(
        "paddy",
        (500, 250),
        preprocess=(GrainCropper((500, 250)), BilateralDenoiser(), NonLocalMeansDenoiser()),
        schedule="plateau",
        epochs=60,
        l2=0.001,
        validation_fraction=0.1,
        patience=10,
        random_state=random_state,
    )
    return [("classifier", classifier)]


def frozen(network: str, classifier: type, random_state: int) -> Steps:
    return [
        ("features", PretrainedFeatures(network)),
        ("scale", Standardizer()),
        ("classifier", classifier(random_state=random_state)),
    ]


CNN_ROWS: dict[str, Callable[[int], Steps]] = {
    "rldc-cnn": rldc_cnn,
    "paddy-cnn": paddy_cnn,
    **{name: partial(frozen, name, KernelELMClassifier) for name in NETWORKS},
    "dinov2+plus": dinov2_plus,
    **{f"{name}-dense": partial(frozen, name, DenseClassifier) for name in NETWORKS},
}

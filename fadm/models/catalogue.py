"""The named models."""

from collections.abc import Callable
from typing import Any

from sklearn.pipeline import Pipeline

from fadm.features.base import FeatureExtractor, ImageFeatures
from fadm.features.border import BorderFeatures
from fadm.features.paper import FAMILIES, PaperFeatures
from fadm.features.pixels import ProjectedPixels
from fadm.imaging.stages import LabSegmenter, Preprocessor
from fadm.models.autoencoders import SparseAutoencoder, StackedAutoencoder
from fadm.models.cnn.rows import CNN_ROWS
from fadm.models.elm import ELMClassifier
from fadm.models.kernel_elm import KernelELMClassifier
from fadm.models.reducers import KPCAReducer, PCAReducer
from fadm.models.scaling import Standardizer
from fadm.models.selectors import FeatureSelector
from fadm.support.errors import check_choice

Steps = list[tuple[str, Any]]
Recipe = Callable[[int], Steps]


def _segmented(extractor: FeatureExtractor) -> Steps:
    features = ImageFeatures(extractor, Preprocessor(), LabSegmenter())
    return [("features", features), ("scale", Standardizer())]


def _paper(*families: str, stage: Callable[[int], Steps] = lambda seed: []) -> Recipe:
    return lambda seed: [
        *_segmented(PaperFeatures(families or FAMILIES)),
        *stage(seed),
        ("classifier", ELMClassifier(random_state=seed)),
    ]


def _reduced(reducer: type, size: int) -> Recipe:
    return _paper(
        stage=lambda seed: [
            ("reduce", reducer(size, random_state=seed)),
            ("rescale", Standardizer()),
        ]
    )


def _selected(method: str, size: int) -> Recipe:
    return _paper(stage=lambda seed: [("select", FeatureSelector(method, size, random_state=seed))])


def _dicdm(seed: int) -> Steps:
    classifier = ELMClassifier(880, hidden="precomputed", random_state=seed)
    return [*_segmented(ProjectedPixels(880, seed=seed)), ("classifier", classifier)]


def _plus(seed: int) -> Steps:
    from fadm.models.plus import plus_steps

    return plus_steps(seed)


def _border(seed: int) -> Steps:
    # A histogram needs few landmarks, and a check should not cost as much as the best model.
    classifier = KernelELMClassifier(max_exact=2048, n_landmarks=768, random_state=seed)
    return [("features", BorderFeatures()), ("classifier", classifier)]


_TABLE_IV: dict[str, Recipe] = {
    "dicdm": _dicdm,
    **{family: _paper(family) for family in FAMILIES},
    "all-features": _paper(),
    "frequency": _paper("fft", "dwt"),
    "spatial": _paper("texture", "glcm", "gldm"),
    # Rescaling would raise the last components, which are mostly noise, to the level of the first.
    "pca": _paper(stage=lambda seed: [("reduce", PCAReducer(70))]),
    "kpca": _reduced(KPCAReducer, 65),
    "sparse-ae": _reduced(SparseAutoencoder, 60),
    "stacked-ae": _reduced(StackedAutoencoder, 126),
    "anova": _selected("anova", 50),
    "chi2": _selected("chi2", 40),
    "rf-select": _selected("forest", 35),
}
_RECIPES: dict[str, Recipe] = {**_TABLE_IV, "plus": _plus, "border": _border, **CNN_ROWS}

PAPER_MODELS = tuple(_TABLE_IV)
DEFAULT_MODELS = (*PAPER_MODELS, "plus", "border")
MODELS = tuple(_RECIPES)
ANY_TABLE_MODELS = ("all-features", *PAPER_MODELS[PAPER_MODELS.index("pca") :])
"""The rows that make sense on any columns."""


def make_model(
    name: str, random_state: int = 0, *, n_jobs: int | None = -1, cache: bool = True
) -> Pipeline:
    """A named, unfitted pipeline from paths or images to labels.

    Parameters
    ----------
    name : str
        A row of the paper's Table IV, `plus`, `border`, or a network. `MODELS` lists them.
    random_state : int
    n_jobs : int, optional
        The threads that read and describe images. -1 is one a core.
    cache : bool
        Whether to keep the features of files on disk, so that each fold does not redo them.
    """
    check_choice("model", name, MODELS)
    steps = _RECIPES[name](random_state)
    if isinstance(first := steps[0][1], FeatureExtractor):
        features = first if "cache" in first.get_params(deep=False) else ImageFeatures(first)
        steps[0] = "features", features.set_params(n_jobs=n_jobs, cache=cache)
    else:
        first.set_params(n_jobs=n_jobs)
    return Pipeline(steps)

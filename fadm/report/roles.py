"""Which rows of a comparison play which part in the report."""

from collections.abc import Iterable

import pandas as pd

from fadm.evaluation.metrics import ranked

PAPER_STAGES = {
    "Feature families": ("texture", "glcm", "gldm", "fft", "dwt"),
    "Families combined": ("all-features", "frequency", "spatial"),
    "Dimension reduction": ("pca", "kpca", "sparse-ae", "stacked-ae"),
    "Feature selection": ("anova", "chi2", "rf-select"),
}
"""The FADM rows of the paper's Table IV."""
STAGES = {
    "Raw pixels (DICDM)": ("dicdm",),
    **PAPER_STAGES,
    "Other models": (),
    "Shortcut check": ("border",),
}
MAX_FEATURED = 4


def stage(model: str) -> str:
    return next((name for name, rows in STAGES.items() if model in rows), "Other models")


def fadm_rows(results: pd.DataFrame) -> list[str]:
    """Who stands for FADM: the best of the paper's rows, the paper's own choice, and `plus`."""
    models = ranked(results)
    best = [model for model in models if stage(model) in PAPER_STAGES][:1]
    return _present([*best, "kpca", "plus"], models)


def featured(results: pd.DataFrame, among: Iterable[str], most: int = MAX_FEATURED) -> list[str]:
    """The models that get a closer look: the best, FADM, DICDM, then the runners-up."""
    among = set(among)
    models = [model for model in ranked(results) if model in among]
    chosen = _present([*models[:1], *fadm_rows(results)[:2], "dicdm", *models], models)[:most]
    return _present(models, chosen)


def _present(wanted: list[str], models: list[str]) -> list[str]:
    return [model for model in dict.fromkeys(wanted) if model in models]

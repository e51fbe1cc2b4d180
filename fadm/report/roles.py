"""Which rows of a comparison play which part in the report. A row's name plays none."""

from collections.abc import Iterable

from fadm.catalogue.named import FADM_ROLES
from fadm.evaluation.comparison import Comparison

MAX_FEATURED = 4


def best_built_on(comparison: Comparison, stage: str) -> str | None:
    """The best row whose feature stage is the catalogue's of that name."""
    rows = comparison.rows
    return next(
        (
            name
            for name in comparison.ranking()
            if name in rows and rows[name].catalogue_name == stage
        ),
        None,
    )


def fadm_rows(comparison: Comparison) -> list[str]:
    """Who stands for FADM: the best of the paper's rows, the paper's own choice, and `plus`."""
    best = [name for name in comparison.ranking() if comparison.role(name) in FADM_ROLES][:1]
    return _distinct([*best, best_built_on(comparison, "kpca"), best_built_on(comparison, "plus")])


def featured(comparison: Comparison, among: Iterable[str], most: int = MAX_FEATURED) -> list[str]:
    """The models that get a closer look, best first.

    They are the best, the baseline, FADM and DICDM, and then the best of each other feature stage.
    """
    among = set(among)
    models = [model for model in comparison.ranking() if model in among]
    best_of_stage: dict[str, str] = {}
    for model in models:
        row = comparison.rows.get(model)
        best_of_stage.setdefault((row.catalogue_name or row.stage) if row else model, model)
    wanted = [
        *models[:1],
        comparison.baseline,
        *fadm_rows(comparison)[:1],
        best_built_on(comparison, "dicdm"),
        *best_of_stage.values(),
        *models,
    ]
    chosen = [model for model in _distinct(wanted) if model in among][:most]
    return [model for model in models if model in chosen]


def _distinct(names: Iterable[str | None]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name]

"""Which features a model's selectors kept in each fold, and how stable that choice is."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin

from fadm.models.parts import all_parts, learnt, live_steps
from fadm.models.scaling import is_scaler

if TYPE_CHECKING:
    from fadm.evaluation.fold_results import RowResult

COLUMNS = ["model", "feature", "share", "rank", "stability"]


class Selection(NamedTuple):
    """Each kept feature's rank, from 1, which is NaN if the selector gives no scores."""

    ranks: dict[str, float]
    n_offered: int


def kept(model: object, input_names: Sequence[str] | None) -> Selection | None:
    """What is left of the input's own columns after the fitted model's last selector."""
    if input_names is None:
        return None
    names, offered, found = np.array(input_names, object), set(input_names), None
    for step in _fitted_steps(model):
        after = _names_after(step, names)
        if after is None or not offered.issuperset(after):
            break  # A selector after this would choose among new columns, such as components.
        if any(isinstance(part, SelectorMixin) for part in all_parts(step)):
            found = Selection(dict(zip(after, _ranks(step, len(after)), strict=True)), len(offered))
        names = after
    return found


def _fitted_steps(model: object) -> list[object]:
    """With a search replaced by the steps of the estimator that it chose."""
    *steps, last = (step for _, step in live_steps(model))
    best = learnt(last, "best_estimator_")
    return [*steps, last] if best is None else [*steps, *_fitted_steps(best)]


def _names_after(step: Any, names: np.ndarray) -> np.ndarray | None:
    if isinstance(step, SelectorMixin):
        support = step.get_support()
        return names[support] if len(support) == len(names) else None
    if is_scaler(step):
        return names
    try:
        after = step.get_feature_names_out(names)
    except (AttributeError, ValueError):  # It, or a step inside it, names no columns.
        return None
    known = set(names)  # A union or a column transformer puts "part__" before each name.
    return np.array([n if n in known else n.partition("__")[2] for n in after], object)


def _ranks(step: Any, n_kept: int) -> np.ndarray:
    scores = learnt(step, "scores_") if isinstance(step, SelectorMixin) else None
    if scores is None or np.shape(scores) != step.get_support().shape:
        return np.full(n_kept, np.nan)
    return pd.Series(np.asarray(scores)[step.get_support()]).rank(ascending=False).to_numpy()


def tabulate(results: Sequence["RowResult"]) -> pd.DataFrame:
    """Each kept feature, its share of the folds and its mean rank in them, the surest first."""
    tables = []
    for result in results:
        if chosen := [fold.selected for fold in result.folds if fold.selected is not None]:
            tables.append(_table(chosen).assign(model=result.name)[COLUMNS])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def _table(chosen: list[Selection]) -> pd.DataFrame:
    pairs = [pair for selection in chosen for pair in selection.ranks.items()]
    table = pd.DataFrame(pairs, columns=["feature", "rank"]).astype({"rank": float})
    ranks = table.groupby("feature", sort=False)["rank"]
    table = pd.DataFrame({"share": ranks.size() / len(chosen), "rank": ranks.mean()}).reset_index()
    n_offered = max(len(table), *(selection.n_offered for selection in chosen))
    table["stability"] = stability(table["share"].to_numpy(), len(chosen), n_offered)
    return table.sort_values(["share", "rank"], ascending=[False, True], kind="stable")


def stability(shares: np.ndarray, n_folds: int, n_features: int) -> float:
    """Nogueira, Sechidis and Brown's (2018): 1 if the folds agree, and 0 for random choices.

    It is NaN for one fold, or if no feature is ever dropped.

    >>> round(stability(np.array([1, 0.5, 0.5]), n_folds=2, n_features=8), 3)
    0.333
    """
    kept = shares.sum() / n_features
    if n_folds < 2 or not 0 < kept < 1:
        return np.nan
    variance = n_folds / (n_folds - 1) * np.sum(shares * (1 - shares)) / n_features
    return float(1 - variance / (kept * (1 - kept)))

"""Our private classes that end up inside other libraries' steps, under the names that files use.

A file names each as an attribute of this module, so the classes themselves are free to move.
"""

from typing import Any

from fadm.evaluation.routing import FinalEstimator, InnerFolds, TakesGroups
from fadm.models.on_codes import OnCodes
from fadm.persistence.frozen.segmenters import LesionSegmenterV1, TaughtSegmenterV1
from fadm.persistence.frozen.taught import TaughtSegmenterV2


class Distribution:
    """One of SciPy's distributions in a randomised search, which skops cannot store as it is."""

    def __init__(self, name: str, args: tuple, options: dict[str, Any]) -> None:
        self.name, self.args, self.options = name, args, options

    def rvs(self, random_state: object = None) -> Any:
        from scipy import stats

        if not isinstance(
            family := vars(stats)[self.name], stats.rv_continuous | stats.rv_discrete
        ):
            raise TypeError(f"{self.name} is no distribution.")
        return family.rvs(*self.args, **self.options, random_state=random_state)


FROZEN = {kind.__name__: kind for kind in (LesionSegmenterV1, TaughtSegmenterV1, TaughtSegmenterV2)}
"""Estimators that only older files hold. They have no public name, but can be saved again."""
STORED_TYPES = FROZEN | {
    kind.__name__: kind for kind in (Distribution, FinalEstimator, InnerFolds, OnCodes, TakesGroups)
}
FORMAT_2_NAMES = {
    f"fadm.evaluation.fitting._{name}": name
    for name in ("FinalEstimator", "InnerFolds", "TakesGroups")
}

"""How a score is named and written, and the words for each task."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fadm.datasets.target import Target, Task
from fadm.evaluation.audit import Audit
from fadm.evaluation.comparison import Comparison
from fadm.models.scorers import COLUMNS, Scorer
from fadm.report.text import MISSING, number

_NOT_IN_PERCENT = ("auc", "roc_auc", "average_precision", "calibration_error")
"""These run from 0 to 1, and papers give them so."""


class Words(NamedTuple):
    """For one of the target's values, for several, for a model's last step, and for guessing."""

    one: str
    many: str
    learner: str
    baseline: str
    guess: str


WORDS = {
    Task.CLASSES: Words("class", "classes", "classifier", "majority-class", "the largest class"),
    Task.GRADES: Words("grade", "grades", "classifier", "majority-grade", "the commonest grade"),
    Task.NUMBERS: Words("value", "values", "regressor", "predict-the-mean", "the mean"),
}


@dataclass(frozen=True)
class Scale:
    """A score in percent, or else in its own units with three decimals or as many as it needs.

    >>> scale = Scale(COLUMNS[Task.CLASSES]["accuracy"])
    >>> scale.named(0.9312), scale.gap(0.031), scale.axis
    ('93.1% accuracy', '3.1 points', 'Accuracy (%)')
    >>> Scale(COLUMNS[Task.NUMBERS]["rmse"], decimals=2).named(4.2189)
    'RMSE = 4.22'
    """

    scorer: Scorer
    decimals: int = 3
    in_grades: bool = False

    @classmethod
    def of(cls, comparison: Comparison, column: str = "score") -> Self:
        """Of a column of the results. The least error gets three significant digits."""
        task, results = comparison.target.task, comparison.results
        scorer = comparison.scorer if column == "score" else COLUMNS[task][column]
        size = results["mae" if scorer.name in ("rmse", "bias") else column].abs().min()
        if scorer.bounds[1] == 1 or not 0 < size < np.inf:
            return cls(scorer)
        decimals = int(np.clip(2 - np.floor(np.log10(size)), 0, 9))
        return cls(scorer, decimals, task == Task.GRADES and scorer.name == "mae")

    @property
    def in_percent(self) -> bool:
        return self.scorer.is_fraction and not self.scorer.name.startswith(_NOT_IN_PERCENT)

    @property
    def title(self) -> str:
        return self.scorer.title

    @property
    def heading(self) -> str:
        """The title at the start of a line. A name of scikit-learn's stays as it is typed."""
        return self.title if "_" in self.title else self.title[0].upper() + self.title[1:]

    @property
    def axis(self) -> str:
        return self.heading + (" (%)" if self.in_percent else " (grades)" * self.in_grades)

    @property
    def with_unit(self) -> str:
        return self.heading + " in percent" * self.in_percent

    @property
    def gap_unit(self) -> str:
        return ", in percentage points" * self.in_percent

    def gap_axis(self, change: str) -> str:
        return f"{change.capitalize()} in {self.title}" + " (points)" * self.in_percent

    @property
    def fall(self) -> str:
        """The noun for getting worse."""
        return "fall" if self.scorer.greater_is_better else "rise"

    @property
    def direction(self) -> str:
        """A sentence, where a reader might assume the opposite."""
        return "" if self.scorer.greater_is_better else f"A lower {self.title} is better."

    def drawn(self, values: ArrayLike) -> np.ndarray:
        """In the units of `axis`."""
        return np.asarray(values, float) * (100 if self.in_percent else 1)

    def bare(self, value: float, sign: str = "", coarse: bool = False) -> str:
        """Without a unit. `sign` is "+" for a difference, and `coarse` drops a decimal."""
        decimals = max((1 if self.in_percent else self.decimals) - coarse, 0)
        return number(float(self.drawn(value)), f"{sign}z.{decimals}f")

    def text(self, value: float) -> str:
        return "undefined" if np.isnan(value) else self.bare(value) + "%" * self.in_percent

    def named(self, value: float) -> str:
        text = self.text(value)
        return f"{text} {self.title}" if self.in_percent else f"{self.title} = {text}"

    def gap(self, difference: float) -> str:
        return self.bare(difference) + " points" * self.in_percent

    def between(self, low: float, high: float, sign: str = "") -> str:
        if not np.isfinite(high - low):
            return MISSING
        return f"{self.bare(low, sign)} to {self.bare(high, sign)}"

    def span(self, low: float, high: float) -> str:
        """An interval, short enough for a table."""
        if not np.isfinite(high - low):
            return MISSING
        ends = (self.bare(end, coarse=True) for end in (low, high))
        return ("–" if self.in_percent else " to ").join(ends)


def label_titles(target: Target) -> list[str]:
    """The labels for a key, in which a bare number would not say what it is."""
    noun = WORDS[target.task].one.capitalize()
    return [f"{noun} {name}" if re.fullmatch(r"[-\d.,]+", name) else name for name in target.names]


def guess_score(comparison: Comparison) -> float:
    """The score of always answering with the commonest label, or with the mean."""
    return comparison.held_out[comparison.ranking()[0]].guessed().score(comparison.scorer)


def audit_guess(audit: Audit) -> float:
    """Likewise, for a task's default score: guessing has a weighted kappa, or an R², of 0."""
    return float(audit.balance["share"].max()) if audit.scorer.task == Task.CLASSES else 0.0

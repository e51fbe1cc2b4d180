"""Which grade a diseased share gets."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fadm.datasets.tables import read_table
from fadm.support.errors import InputError
from fadm.support.files import PathLike

DEFAULT_GRADES = "horsfall-barratt"
GRADE_SCALES = {
    "irri-bacterial-blight": {1: "5", 3: "12", 5: "25", 7: "50", 9: "100"},
    "irri-brown-spot": dict(enumerate(["<1", "3", "5", "10", "15", "25", "50", "75", "100"], 1)),
    "irri-scald": {1: "<1", 3: "5", 5: "25", 7: "50", 9: "100"},
    "horsfall-barratt": dict(
        enumerate(["3", "6", "12", "25", "50", "75", "88", "94", "97", "<100", "100"], 1)
    ),
}
"""Each grade's upper end, in percent of the leaf. A leaf with no lesion has grade 0."""
GRADE_SCALES["irri-narrow-brown-spot"] = GRADE_SCALES["irri-scald"]


@dataclass(frozen=True)
class Grades:
    """Grades in rising order, and the highest percentage that each takes."""

    name: str
    grades: tuple[float | str, ...]
    tops: tuple[float, ...]

    def of(self, shares: np.ndarray) -> np.ndarray:
        """The grade of each fraction.

        >>> read_grades("irri-scald").of(np.array([0, 0.005, 0.01, 0.05, 0.051])).tolist()
        [0, 1, 3, 3, 5]
        """
        return np.array(self.grades, object)[self._classes(shares)]

    def midpoints(self, shares: np.ndarray) -> np.ndarray:
        """The middle of each fraction's class, in percent.

        >>> read_grades("horsfall-barratt").midpoints(np.array([0, 0.02, 0.3, 0.98, 1])).tolist()
        [0.0, 1.5, 37.5, 98.5, 100.0]
        """
        middles = np.round((np.array(self.tops) + np.array([0, *self.tops[:-1]])) / 2, 9)
        return middles[self._classes(shares)]

    def _classes(self, shares: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.tops, np.round(100 * shares, 9))

    @property
    def top(self) -> float:
        """NaN for grades that are not numbers, such as R and S."""
        numbers = [grade for grade in self.grades if not isinstance(grade, str)]
        return max(numbers) or np.nan if len(numbers) == len(self.grades) else np.nan


def read_grades(source: PathLike) -> Grades:
    """One of `GRADE_SCALES`, or a table of `grade,upper`."""
    if str(source) in GRADE_SCALES:
        rows = [(str(source), str(g), top) for g, top in GRADE_SCALES[str(source)].items()]
    elif Path(source).is_file():
        table = read_table(Path(source), ("grade",), ("upper",)).rename(columns=str.casefold)
        others = [name for name in table if name != "grade"]
        ends = [name for name in others if re.match(r"up|max|to\b|high|top", name)] or others
        if len(ends) != 1:
            raise InputError(
                f"{source} needs the columns grade,upper: each grade's highest percent."
            )
        rows = [(f"{source}, line {n}", r["grade"], r[ends[0]]) for n, r in table.iterrows()]
    else:
        raise InputError(f"{source} is neither a table nor one of: {', '.join(GRADE_SCALES)}.")
    steps = sorted(
        ((_top(place, top), _grade(place, grade)) for place, grade, top in rows),
        key=lambda step: step[0],
    )
    if len({isinstance(grade, str) for _, grade in steps}) > 1:
        raise InputError(f"The grades in {source} must be all numbers or all words.")
    if steps[0][0] > 0 and steps[0][1] != 0 and not isinstance(steps[0][1], str):
        steps.insert(0, (0, 0))
    tops, grades = zip(*steps, strict=True)
    if tops[-1] != 100 or len(set(tops)) < len(tops):
        raise InputError(
            f"The upper ends in {source} must be percentages that differ, and end at 100."
        )
    return Grades(Path(source).name, grades, tops)


def _top(place: str, text: str) -> float:
    found = re.fullmatch(r"(<|under|below)?\s*(\d+(?:[.,]\d+)?)\s*%?", text, re.I)
    if not found:
        raise InputError(f"{place}: {text!r} is no upper end. Write a percentage, such as 5 or <1.")
    top = float(found[2].replace(",", "."))
    return float(np.nextafter(top, 0)) if found[1] else top


def _grade(place: str, text: str) -> float | str:
    if not text:
        raise InputError(f"{place}: the grade is empty.")
    if not re.fullmatch(r"\d+([.,]\d+)?", text):
        return text
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else number

"""What came of teaching a segmenter: its scores on photos held out, and what it needs next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from fadm.datasets.dataset import Dataset
from fadm.datasets.images import as_rgb
from fadm.engine.photo import OpenPhoto, Photo
from fadm.engine.run import Plan, run
from fadm.engine.stage import Stage
from fadm.segmentation.found import Doubt, Leaves
from fadm.severity.agreement import Scores, is_worse
from fadm.severity.examples import shrunk_to
from fadm.severity.learning import NothingToLearn
from fadm.severity.lessons import Lesson, TeachingPhoto
from fadm.severity.taught import TaughtSegmenter
from fadm.support.parallel import Work, one_thread

FOLDS = 4
MOST_CANDIDATES, CANDIDATE_AREA = 24, 512**2
"""So many untaught photos are tried, at this size, to choose the next one."""


class NextPhoto(NamedTuple):
    """The photo that would teach most. With `is_taught`, it is others like this one."""

    name: str
    doubt: Doubt | None = None
    unsure: float = 0.0
    is_taught: bool = False


@dataclass(frozen=True)
class Teaching:
    segmenter: TaughtSegmenter
    next_photo: NextPhoto | None
    agreement: dict[str, Scores] = field(default_factory=dict)
    """For "default" and, if photos could be held out, for "taught"."""
    left_out: dict[str, str] = field(default_factory=dict)
    n_samples: int = 0
    n_drawings: int = 0
    n_painted: int = 0
    n_unedited: int = 0

    @property
    def mends_outlines(self) -> bool:
        return self.segmenter.mends_outlines

    @property
    def changes_other_photos(self) -> bool:
        return self.segmenter.mends_outlines or self.segmenter.mends_lesions

    @property
    def is_worse(self) -> bool:
        scores = self.agreement
        return "taught" in scores and is_worse(scores["taught"], scores["default"])


def held_out(
    segmenter: TaughtSegmenter, lessons: Sequence[Lesson], groups: np.ndarray, work: Work
) -> list[Leaves]:
    """Each photo's leaves, from a segmenter that saw none of its group. Empty with too few."""
    # Groups are dealt to folds by their content, so that no name or order matters.
    order = np.argsort([lesson.fingerprint for lesson in lessons], kind="stable")
    ranks = {group: rank for rank, group in enumerate(dict.fromkeys(groups[order].tolist()))}
    if len(ranks) < 2:
        return []
    folds, found = np.array([ranks[group] % FOLDS for group in groups.tolist()]), {}
    for fold in range(folds.max() + 1):
        work.progress("Cross-validating", fold, folds.max() + 1)
        known = [lessons[row] for row in np.flatnonzero(folds != fold).tolist()]
        try:
            taught = clone(segmenter).learn(known, members=1)
        except NothingToLearn:
            return []
        with one_thread:
            for row in np.flatnonzero(folds == fold).tolist():
                found[row] = taught.judge(lessons[row].photo).leaves
    return [found[row] for row in range(len(lessons))]


@dataclass
class _Try(Stage):
    gives = "a need"
    segmenter: TaughtSegmenter

    def apply(self, image: np.ndarray, photo: OpenPhoto) -> tuple[tuple[bool, float], list[Doubt]]:
        judged = self.segmenter.judge(TeachingPhoto(shrunk_to(as_rgb(image), CANDIDATE_AREA)))
        return judged.need, judged.leaves.doubts


def neediest(segmenter: TaughtSegmenter, untaught: Dataset, work: Work) -> NextPhoto | None:
    """Of some photos spread over these, a doubtful one, or else the one it is least sure of."""
    rows = np.argsort(untaught.paths)[:: -(-len(untaught) // MOST_CANDIDATES) or 1].tolist()
    photos = [Photo(untaught.paths[row]) for row in rows]
    results = run(photos, [Plan((_Try(segmenter),))], work, True, "Choosing the next photo")
    tried = [(*r.outputs[0], row) for row, r in zip(rows, results, strict=True) if r.outputs]
    if not tried:
        return None
    (_, unsure), doubts, row = max(tried, key=lambda entry: entry[0])
    return NextPhoto(untaught.names[row], doubts[0] if doubts else None, unsure)

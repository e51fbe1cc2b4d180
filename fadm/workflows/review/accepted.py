"""Doubtful outlines that the user has found to be right."""

import math
from collections.abc import Sequence

from fadm.workflows.review.folder import ACCEPTED
from fadm.workflows.review.manifest import LiveManifest
from fadm.workflows.review.places import Places

_AREAS = "leaf_areas"
_SAME_AREA = 0.02
"""An outline whose area has changed by more than this fraction is not the one that was seen."""


class Accepted:
    """The manifest that `segment` takes as `accept`. It also has the area of each leaf."""

    def __init__(self, places: Places) -> None:
        self.manifest = LiveManifest(ACCEPTED, (_AREAS,), places)

    def holds(self, number: int, areas: Sequence[int]) -> bool:
        """Whether the user accepted these outlines, and not others that strokes have changed."""
        seen = self.manifest.rows().get(number, {}).get(_AREAS, "").split()
        return 0 < len(seen) == len(areas) and all(
            then.isdigit() and math.isclose(int(then), now, rel_tol=_SAME_AREA)
            for then, now in zip(seen, areas, strict=True)
        )

    def set(self, number: int, areas: Sequence[int]) -> None:
        """With no areas, the photo is no longer accepted."""
        self.manifest.update({number: {_AREAS: " ".join(map(str, areas))}})

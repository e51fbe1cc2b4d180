"""The class that a taught segmenter in a file of format 3 becomes."""

from typing import Any, Self

import cv2
import numpy as np

from fadm.datasets.masks import fit_mask
from fadm.segmentation.leaf import Crop, with_lesions
from fadm.segmentation.outlines import Outline, drawn_outlines, outlines_among, search_sizes
from fadm.segmentation.pieces import opened, overlap
from fadm.segmentation.rules.lesions import SecondTissue
from fadm.segmentation.rules.outlines import outlines_by_rules
from fadm.severity.examples import shrunk_mask, shrunk_to, view_of
from fadm.severity.lessons import TeachingPhoto
from fadm.severity.mending import as_mask, mended
from fadm.severity.pixel_network import colour_inputs, lesion_inputs, outline_inputs, run_network
from fadm.severity.taught import Judged, TaughtSegmenter

_OUTLINE_AREA, _SAME_OUTLINE = 320**2, 0.98


class TaughtSegmenterV2(TaughtSegmenter):
    """A segmenter that 0.3 taught. Its networks mend the masks of `LesionSegmenter(method=2)`."""

    version = 2

    def learn(self, *lessons: Any, **settings: Any) -> Self:
        """Taught again, it is a segmenter of today."""
        self.__class__ = TaughtSegmenter  # type: ignore[assignment]
        return self.learn(*lessons, **settings)

    def learn_colours(self, *samples: Any) -> Self:
        self.__class__ = TaughtSegmenter  # type: ignore[assignment]
        return self.learn_colours(*samples)

    def judge(self, photo: TeachingPhoto, leaf: np.ndarray | None = None) -> Judged:
        rgb = photo.rgb
        outlines = self._leaves(rgb) if leaf is None else drawn_outlines(fit_mask(leaf, rgb.shape))
        return Judged(with_lesions(rgb, outlines, lambda crop: (self._lesions(crop), None)), 0.0)

    def _lesions(self, crop: Crop) -> np.ndarray:
        if self.leaf_area_ is None:
            return self._by_colour(crop)[0]
        default = SecondTissue(crop.rgb, crop.leaf).lesions()
        if not self.lesion_network_:
            return default
        view = view_of(crop, default, self.leaf_area_)
        where, scores = np.flatnonzero(view.leaf), np.zeros(view.leaf.shape, np.float32)
        if len(where):
            inputs = lesion_inputs(*view, where, SecondTissue)
            scores.ravel()[where] = run_network(self.lesion_network_, inputs)
        return crop.leaf & mended(default, view.default, scores, view.leaf)

    def _leaves(self, rgb: np.ndarray) -> list[Outline]:
        outlines = outlines_by_rules(rgb)
        if self.leaf_network_ is None:
            return outlines
        sizes, default = search_sizes(rgb), as_mask(outlines)
        things = self._foreground(rgb, sizes[0], default)
        if overlap(things, fit_mask(default, things.shape)) > _SAME_OUTLINE:
            return outlines
        return outlines_among(
            things, sizes, lambda larger: self._foreground(rgb, larger, default), any_colour=True
        )

    def _foreground(self, rgb: np.ndarray, copy: np.ndarray, default: np.ndarray) -> np.ndarray:
        """What is no background, in this copy of the photo."""
        assert self.leaf_network_
        if self.leaf_area_ is None:
            colours = colour_inputs(cv2.GaussianBlur(copy, (3, 3), 0.6).reshape(-1, 3))
            inputs = np.column_stack([colours, fit_mask(default, copy.shape).ravel()])
            return opened(run_network(self.leaf_network_, inputs).reshape(copy.shape[:2]) > 0, 1)
        small = shrunk_to(rgb, _OUTLINE_AREA)
        own = shrunk_mask(default, small.shape)
        scores = run_network(self.leaf_network_, outline_inputs(small, own, np.arange(own.size)))
        return mended(
            fit_mask(default, copy.shape), own, scores.reshape(own.shape), np.ones_like(own)
        )

"""The classes that segmenters in files of formats 1 and 2 become."""

from typing import NoReturn

import cv2
import numpy as np

from fadm.imaging.preprocess import within_area
from fadm.persistence.frozen.outlines import find_leaves
from fadm.persistence.frozen.pixel_network import Network, leaf_inputs, lesion_inputs, run_network
from fadm.segmentation.found import Doubt, from_masks
from fadm.segmentation.leaf import LesionSegmenter
from fadm.segmentation.pieces import fill_holes, pieces
from fadm.severity.lessons import TeachingPhoto
from fadm.severity.taught import Judged, TaughtSegmenter
from fadm.support.errors import InputError

_OUTLINE_AREA = 256**2
_REMEDY = "Draw its outline as a leaf_mask, or teach a new segmenter."


class LesionSegmenterV1(LesionSegmenter):
    """`LesionSegmenter` as 0.2.0 had it."""

    def versions(self) -> dict[str, str]:
        return super().versions() if self.method == 1 else {"LesionSegmenterV1": "1"}

    def _masks(self, rgb: np.ndarray, leaf: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        return super()._masks(rgb, leaf) if self.method == 1 else find_leaves(rgb, leaf)[:2]


class TaughtSegmenterV1(TaughtSegmenter):
    """A segmenter that 0.2.0 taught."""

    version = 1
    leaf_area_: int
    lesion_network_: Network
    leaf_network_: Network | None

    def learn(self, *lessons: object, **settings: object) -> NoReturn:
        raise InputError(
            "This segmenter comes from a file of fadm 0.2.0, and cannot be taught again. "
            "Fit a new fadm.TaughtSegmenter()."
        )

    fit = learn_colours = learn

    def judge(self, photo: TeachingPhoto, leaf: np.ndarray | None = None) -> Judged:
        rgb = photo.rgb
        if leaf is None and self.leaf_network_:
            leaf = self._leaf_mask(rgb)
        found = find_leaves(rgb, leaf, self._lesions)
        doubt = Doubt(found.doubt, _REMEDY) if found.doubt else None
        return Judged(from_masks(found.leaf, found.lesion, doubt, found.single), unsure=0.0)

    def _shrunk(self, crop: np.ndarray, leaf: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        small = within_area(crop, self.leaf_area_ * leaf.size // (int(leaf.sum()) or 1))
        return small, _shrunk_mask(leaf, small.shape)

    def _lesions(self, crop: np.ndarray, leaf: np.ndarray) -> np.ndarray:
        small, own = self._shrunk(crop, leaf)
        scores = np.zeros(own.shape, np.float32)
        if len(where := np.flatnonzero(own)):
            scores.ravel()[where] = run_network(
                self.lesion_network_, lesion_inputs(small, own, where)
            )
        return leaf & (
            cv2.resize(cv2.GaussianBlur(scores.clip(-3, 3), (3, 3), 0), leaf.shape[::-1]) > 0
        )

    def _leaf_mask(self, rgb: np.ndarray) -> np.ndarray:
        assert self.leaf_network_
        small = within_area(rgb, _OUTLINE_AREA)
        found = _shrunk_mask(find_leaves(rgb, None, lambda _, leaf: leaf).leaf, small.shape)
        scores = run_network(self.leaf_network_, leaf_inputs(small, found, np.arange(found.size)))
        marked = cv2.resize(cv2.blur(scores.reshape(found.shape), (3, 3)), rgb.shape[1::-1]) > 0
        leaves, parts = np.zeros_like(marked), list(pieces(fill_holes(marked), 5e-4 * marked.size))
        for part in parts:
            leaves[part.box] |= part.mask & (part.area > 0.05 * max(other.area for other in parts))
        return leaves


def _shrunk_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(mask * np.uint8(255), shape[1::-1], interpolation=cv2.INTER_AREA) > 127

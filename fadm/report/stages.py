"""A picture of each step from a photo to its lesions: the paper's steps, then ours."""

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE
from fadm.datasets.masks import fit_mask
from fadm.imaging.preprocess import preprocess
from fadm.imaging.segment import a_star, above_threshold, overlay
from fadm.segmentation.leaf import leaf_masks
from fadm.severity.results import photo_window

_A_STAR_SHADES = np.clip(3 * np.arange(-128, 128) + 128, 0, 255).astype(np.uint8)
_LESION_COLOUR = (255, 0, 255)
_TITLE_HEIGHT, _GAP = 26, 4


def stage_images(
    rgb: np.ndarray,
    threshold: str | float = "otsu",
    keep_aspect: bool = False,
    masks: tuple[np.ndarray, np.ndarray] | None = None,
) -> dict[str, np.ndarray]:
    """Seven RGB pictures, 256 pixels square, by title.

    Parameters
    ----------
    rgb : uint8 array
    threshold, keep_aspect
        As for `LabSegmenter` and `Preprocessor`.
    masks : (leaf, lesion), optional
        By default, those of `leaf_masks`.
    """
    resized = preprocess(rgb, WORKING_SIZE, keep_aspect, normalize=False, equalize=False)
    enhanced = preprocess(rgb if keep_aspect else resized, WORKING_SIZE, keep_aspect)
    window = photo_window(rgb.shape, keep_aspect)
    selected, leaf, lesion = np.zeros((3, WORKING_SIZE, WORKING_SIZE), bool)
    redness = a_star(enhanced)
    selected[window] = above_threshold(redness, enhanced, threshold)[window]
    leaf[window], lesion[window] = (
        fit_mask(mask, leaf[window].shape) for mask in masks or leaf_masks(rgb)
    )
    marked = cv2.copyTo(resized, leaf.view(np.uint8), resized // 4)
    marked.reshape(-1, 3)[np.flatnonzero(lesion)] = _LESION_COLOUR
    return {
        "Resized": resized,
        "Enhanced": enhanced,
        "a*": cv2.cvtColor(cv2.LUT(redness, _A_STAR_SHADES), cv2.COLOR_GRAY2RGB),
        "Mask": cv2.cvtColor(as_picture(selected), cv2.COLOR_GRAY2RGB),
        "Overlay": overlay(enhanced, selected),
        "Leaf": overlay(resized, leaf),
        "Lesion": marked,
    }


def as_picture(mask: np.ndarray) -> np.ndarray:
    """White where the mask is true, on black."""
    return mask.view(np.uint8) * np.uint8(255)


def side_by_side(pictures: dict[str, np.ndarray]) -> np.ndarray:
    """Pictures of one size in a row, each under its title."""
    panels = []
    for title, picture in pictures.items():
        margins = (_TITLE_HEIGHT, _GAP, _GAP, _GAP)
        panel = cv2.copyMakeBorder(picture, *margins, cv2.BORDER_CONSTANT, value=(255, 255, 255))
        start = (_GAP, _TITLE_HEIGHT - 8)
        cv2.putText(panel, title, start, cv2.FONT_HERSHEY_SIMPLEX, 0.48, (0, 0, 0), 1, cv2.LINE_AA)
        panels.append(panel)
    return np.hstack(panels)

"""A picture of each step from a photo to its lesions: the paper's steps, then ours."""

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE, as_rgb
from fadm.imaging.leaf import leaf_masks
from fadm.imaging.masks import fit_mask
from fadm.imaging.preprocess import preprocess
from fadm.imaging.segment import a_star, lab_mask, overlay

_A_STAR_GAIN = 3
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

    def framed(image: np.ndarray) -> np.ndarray:
        return preprocess(image, WORKING_SIZE, keep_aspect, normalize=False, equalize=False)

    resized, enhanced = framed(rgb), preprocess(rgb, WORKING_SIZE, keep_aspect)
    selected = lab_mask(enhanced, threshold)
    leaf, lesion = (
        framed(as_picture(fit_mask(mask, rgb.shape)))[..., 0] > 127
        for mask in masks or leaf_masks(rgb)
    )
    redness = np.clip((a_star(enhanced) - 128.0) * _A_STAR_GAIN + 128, 0, 255).astype(np.uint8)
    marked = np.where(leaf[..., None], resized, resized // 4)
    marked[lesion] = _LESION_COLOUR
    return {
        "Resized": resized,
        "Enhanced": enhanced,
        "a*": as_rgb(redness),
        "Mask": as_rgb(as_picture(selected)),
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
        cv2.putText(panel, title, start, cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA)
        panels.append(panel)
    return np.hstack(panels)

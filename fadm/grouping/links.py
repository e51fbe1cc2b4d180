"""The verdict on one pair of images."""

from enum import IntEnum
from typing import Any

import numpy as np

from fadm.grouping.alignment import align
from fadm.grouping.evidence import (
    correlation,
    share_matched,
    spread,
    stay_in_place,
    worst_mismatch,
)
from fadm.support.kernels import kernel

SCENE_KEYPOINTS = 30
"""Agreeing keypoints that prove a link by themselves. Look-alike outlines reach about 18."""
FEWEST_KEYPOINTS = 12


class Link(IntEnum):
    """How much of two images is the same."""

    NONE = 0
    PART = 1
    """A small part, or what stays in place: one leaf, but perhaps a logo or a fixed backdrop."""
    SCENE = 2
    """Keypoints all over the picture."""
    COPY = 3
    """The picture itself."""


@kernel
def judge_pairs(signatures: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The `Link` of each pair of positions."""
    links = np.empty(len(pairs), np.uint8)
    for k in range(len(pairs)):
        links[k] = _judge(signatures[pairs[k, 0]], signatures[pairs[k, 1]]).value
    return links


@kernel
def _judge(first: Any, second: Any) -> Link:
    # Thumbnails find the copies that keypoints cannot: stretched, tiny or without texture.
    if worst_mismatch(first.thumbnail, second.thumbnail) < 0.4:
        return Link.COPY
    link = Link.NONE
    for skip_fixed in (False, True):
        affine, ours, theirs = align(first, second, skip_fixed)
        if len(ours) < FEWEST_KEYPOINTS:
            break
        share, alike = (
            share_matched(first, second, affine, ours),
            correlation(first, second, affine),
        )
        if stay_in_place(ours, theirs):
            if share >= 0.15 and alike >= 0.95:
                return Link.COPY
            if share >= 0.35 and alike >= 0.55:
                link = Link.PART
            continue  # A watermark may be hiding the map of what lies under it.
        if share >= 0.15 and alike >= 0.9:
            return Link.COPY
        if len(ours) >= SCENE_KEYPOINTS or (share >= 0.25 and alike >= 0.6):
            wide = max(spread(first, ours), spread(second, theirs)) >= 0.4
            return Link.SCENE if wide else Link.PART
        break
    return link

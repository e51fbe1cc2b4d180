"""The channels of a photo that a texture family can describe, each as an image of bytes."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.engine.extractors import FeatureExtractor
from fadm.imaging.lab import stretched_lab
from fadm.imaging.preprocess import as_grey, check_image
from fadm.support.errors import InputError

GREY = "grey"
SPACES = ("RGB", "Lab", "HSV")
Channels = str | Sequence[str]
_A_SPAN, _B_SPAN = (-51, 51), (-64, 64)
"""Photos have little of a* and b* beyond these, so each span is stretched to the 256 levels."""
_HUE_FOLD = 330
"""In degrees. From here to the opposite hue lie all the colours of plants: red, yellow, green."""
_FROM_FOLD = np.abs((2 * np.arange(256) - _HUE_FOLD + 180) % 360 - 180)
_FOLDED_HUE = np.rint(1 + _FROM_FOLD * 254 / 180).astype(np.uint8)
"""For each of OpenCV's hues: its angle from the fold, either way round, so that it never jumps."""
_NEVER_BLACK = {"a", "b", "H"}
"""They run from 1, which leaves 0 to stand for what a mask has blacked out."""


def channel_names(channels: Channels) -> tuple[str, ...]:
    """Each single channel of a setting.

    >>> channel_names("lab"), channel_names("ab"), channel_names(["gray", "H"])
    (('L', 'a', 'b'), ('a', 'b'), ('grey', 'H'))
    """
    words = channels if isinstance(channels, list | tuple) else [channels]
    return _channel_names(tuple(map(str, words)))


@lru_cache
def _channel_names(words: tuple[str, ...]) -> tuple[str, ...]:
    spelt = {GREY: [GREY], "gray": [GREY], **{space.lower(): list(space) for space in SPACES}}
    names = tuple(name for word in words for name in spelt.get(word.lower(), word))
    if not names or not {*names} <= {GREY, *"".join(SPACES)} or len({*names}) < len(names):
        raise InputError(
            f"channels must be {GREY}, {', '.join(SPACES)}, or single channels of those, such as "
            f"a or ab, each once. It cannot be {','.join(words)!r}."
        )
    return names


def split_channels(image: np.ndarray, channels: Channels) -> list[np.ndarray]:
    """An image for each channel. A grey photo has a flat a*, b*, hue and saturation.

    >>> [plane.item() for plane in split_channels(np.uint8([[[255, 255, 0]]]), ("H", "B"))]
    [128, 0]
    """
    check_image(image)
    names, planes = channel_names(channels), {}
    if GREY in names:
        planes[GREY] = as_grey(image)
    for space in SPACES:
        if not {*space}.isdisjoint(names):
            planes |= zip(space, _in_space(as_rgb(image), space), strict=True)
    return [planes[name] for name in names]


def _in_space(rgb: np.ndarray, space: str) -> Sequence[np.ndarray]:
    if space == "RGB":
        return cv2.split(rgb)
    if space == "Lab":
        return list(stretched_lab(rgb, _A_SPAN, _B_SPAN))
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
    return cv2.LUT(hue, _FOLDED_HUE), saturation, value


def keeping_black(image: np.ndarray, channels: Channels) -> list[np.ndarray]:
    """As `split_channels`, with 0 in every channel where the image is black, as after a mask."""
    planes = split_channels(image, channels)
    if _NEVER_BLACK.isdisjoint(channel_names(channels)):
        return planes
    black = cv2.inRange(as_rgb(image), (0, 0, 0), (0, 0, 0))
    return [cv2.subtract(plane, black) for plane in planes]


class TextureFamily(FeatureExtractor):
    """A family that describes each of its `channels` as it would a grey image."""

    channels: Channels = GREY  # A step that skops stored before this setting has none of its own.

    @abstractmethod
    def grey_names(self) -> list[str]:
        """The columns of one channel."""

    def feature_names(self) -> list[str]:
        if (channels := channel_names(self.channels)) == (GREY,):
            return self.grey_names()
        names = self.grey_names()
        return [name.replace("_", f"_{channel}_", 1) for channel in channels for name in names]

    def on_channels(self) -> str:
        """For `phrase`. It is empty for grey."""
        names = channel_names(self.channels)
        return "" if names == (GREY,) else f", on each of the channels {', '.join(names)}"

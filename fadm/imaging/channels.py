"""The channels of a photo that a texture family can describe, each as an image of bytes."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.engine.extractors import FeatureExtractor
from fadm.imaging.lab import to_lab
from fadm.imaging.preprocess import as_grey, check_image
from fadm.support.errors import InputError

GREY = "grey"
SPACES = ("RGB", "Lab", "HSV")
Channels = str | Sequence[str]
_BYTES = np.arange(256)
_HUE_FOLD = 330
"""In degrees. From here to the opposite hue lie all the colours of plants: red, yellow, green."""
_A_GAIN, _B_GAIN = 2.5, 2
"""Leaves span few of the 256 levels of a* and b*, so those are stretched about grey."""
_STRETCHED = {
    "a": 128 + _A_GAIN * (_BYTES - 128),
    "b": 128 + _B_GAIN * (_BYTES - 128),
    # The angle from the fold, either way round, so that neighbouring hues never lie far apart.
    "H": 1 + np.abs((2 * _BYTES - _HUE_FOLD + 180) % 360 - 180) * 254 / 180,
}
_TABLES = {name: np.rint(v).clip(1, 255).astype(np.uint8) for name, v in _STRETCHED.items()}
"""They leave 0 free, to stand for what a mask has blacked out."""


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
        if wanted := [name for name in space if name in names]:
            converted = _in_space(as_rgb(image), space)
            for name in wanted:
                plane = cv2.extractChannel(converted, space.index(name))
                planes[name] = cv2.LUT(plane, _TABLES[name]) if name in _TABLES else plane
    return [planes[name] for name in names]


def _in_space(rgb: np.ndarray, space: str) -> np.ndarray:
    if space == "RGB":
        return rgb
    return to_lab(rgb) if space == "Lab" else cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)


def keeping_black(image: np.ndarray, channels: Channels) -> list[np.ndarray]:
    """As `split_channels`, with 0 in every channel where the image is black, as after a mask."""
    planes = split_channels(image, channels)
    if _TABLES.keys().isdisjoint(channel_names(channels)):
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

"""Contrast-limited adaptive histogram equalisation (CLAHE), with OpenCV's results."""

from functools import lru_cache

import numpy as np

from fadm.support.kernels import helper, kernel

_f = np.float32


def equalise_lightness(lab: np.ndarray, clip_limit: float, tiles: int) -> None:
    """Equalise the first of three channels of bytes, in place."""
    shape = lab.shape[:2]
    padded = lab
    if shape[0] % tiles or shape[1] % tiles:
        padded = np.pad(lab, [*((0, tiles - side % tiles) for side in shape), (0, 0)], "reflect")
    tile_shape = padded.shape[0] // tiles, padded.shape[1] // tiles
    area = tile_shape[0] * tile_shape[1]
    most = max(int(min(clip_limit / 256, 1) * area), 1) if clip_limit > 0 else area
    curves, counts = np.empty((tiles, tiles, 256), np.uint8), np.empty((tiles, 2, 256), np.int32)
    _find_curves(padded.reshape(len(padded), -1), most, counts, curves)
    rows, columns = map(_between_tiles, shape, tile_shape)
    spare = np.empty((tiles + 1) * 256, np.uint32), np.empty(shape[1], np.uint32)
    _apply_curves(lab.reshape(len(lab), -1), curves, *rows, *columns, *spare)


@lru_cache
def _between_tiles(length: int, tile_length: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel of a side: how many tiles' middles it has passed, and by how far the last."""
    places = np.arange(length, dtype=_f) * (_f(1) / _f(tile_length)) - _f(0.5)
    return (np.floor(places) + 1).astype(np.uint32), places - np.floor(places)


@kernel
def _find_curves(image: np.ndarray, most: int, counts: np.ndarray, curves: np.ndarray) -> None:
    """Each tile's new level for each old one. A row of `image` has its channels interleaved."""
    tiles = len(curves)
    height, width = image.shape[0] // tiles, image.shape[1] // 3 // tiles
    for row in range(tiles):
        for tile in range(tiles):
            for level in range(256):
                counts[tile, 0, level] = counts[tile, 1, level] = 0
        for y in range(row * height, (row + 1) * height):
            for tile in range(tiles):
                for x in range(tile * width, (tile + 1) * width):
                    # Two tables keep the increments of a run of one level from queueing.
                    counts[tile, np.uint64(x & 1), image[y, np.uint64(3 * x)]] += 1
        for tile in range(tiles):
            _curve(counts[tile, 0], counts[tile, 1], most, height * width, curves[row, tile])


@helper
def _curve(counts: np.ndarray, more: np.ndarray, most: int, area: int, curve: np.ndarray) -> None:
    """The running total of a histogram, once what is over `most` is spread over all levels."""
    excess = area
    for level in range(256):
        counts[level] = min(counts[level] + more[level], most)
        excess -= counts[level]
    each, rest = divmod(excess, 256)
    for extra in range(rest):
        counts[np.uint64(extra * (256 // rest))] += 1
    total = 0
    for level in range(256):
        total += counts[level] + each
        more[level] = total
    gain = _f(255 / area)
    for level in range(256):
        curve[level] = np.int32(np.rint(_f(more[level]) * gain))


@kernel
def _apply_curves(
    image: np.ndarray,
    curves: np.ndarray,
    rows_passed: np.ndarray,
    downs: np.ndarray,
    columns_passed: np.ndarray,
    acrosses: np.ndarray,
    corners: np.ndarray,
    words: np.ndarray,
) -> None:
    """Blend the curves of the four nearest tiles. One look-up gives all four, as a word's bytes."""
    for y in range(len(image)):
        if y == 0 or rows_passed[y] != rows_passed[y - 1]:
            _pack_corners(curves, np.int64(rows_passed[y]), corners)
        for x in range(len(words)):
            words[x] = corners[np.uint64(256 * columns_passed[x] + image[y, 3 * x])]
        down = downs[y]
        for x in range(len(words)):
            word, across = words[x], acrosses[x]
            upper = _byte(word, 0) * (_f(1) - across) + _byte(word, 1) * across
            lower = _byte(word, 2) * (_f(1) - across) + _byte(word, 3) * across
            words[x] = np.int32(np.rint(upper * (_f(1) - down) + lower * down))
        for x in range(len(words)):
            image[y, 3 * x] = words[x]


@helper
def _byte(word: int, place: int) -> np.float32:
    return _f(np.int32(word >> 8 * place & 255))


@helper
def _pack_corners(curves: np.ndarray, passed: int, corners: np.ndarray) -> None:
    last = len(curves) - 1
    above, below = curves[max(passed - 1, 0)], curves[min(passed, last)]
    for gap in range(last + 2):
        left, right = np.uint64(max(gap - 1, 0)), np.uint64(min(gap, last))
        for level in range(256):
            upper = above[left, level] | above[right, level] << 8
            lower = below[left, level] | below[right, level] << 8
            corners[np.uint64(256 * gap + level)] = upper | lower << 16

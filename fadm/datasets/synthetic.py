"""Seeded drawings of rice leaves with known masks, for demos and tests. They are not photos."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from fadm.datasets.images import WORKING_SIZE as SIZE
from fadm.support.drafts import atomic
from fadm.support.errors import InputError, check_choice, check_whole
from fadm.support.files import PathLike
from fadm.support.seeds import RandomState, as_seed

BACKDROPS = ("white", "grey", "field")
"""Those drawn at random. `"black"` can also be asked for."""

Colour = tuple[int, int, int]
Random = np.random.Generator


class SyntheticLeaf(NamedTuple):
    """What `draw_leaf` returns.

    Attributes
    ----------
    image : ndarray of shape (256, 256, 3)
        RGB, as uint8.
    leaf, lesion : ndarray of bool, of shape (256, 256)
        The true masks. Every lesion pixel is a leaf pixel.

    Examples
    --------
    >>> import fadm
    >>> image, leaf, lesion = fadm.draw_leaf("healthy")
    >>> bool(leaf.any()), bool(lesion.any())
    (True, False)
    """

    image: np.ndarray
    leaf: np.ndarray
    lesion: np.ndarray


class _Blade(NamedTuple):
    """Each pixel's place on the leaf, in pixels from the middle of the midrib."""

    along: np.ndarray
    across: np.ndarray
    half_width: float
    tip: float


_Layers = list[tuple[np.ndarray, Colour]]
"""Masks and their colours, painted in order. The first mask holds all the others."""


def draw_leaf(
    label: str,
    random_state: RandomState = 0,
    backdrop: str | None = None,
    *,
    natural: bool = False,
    extent: float = 1.0,
    tint: Sequence[float] = (1, 1, 1),
) -> SyntheticLeaf:
    """Draw one synthetic rice leaf, 256 pixels square, with its true masks.

    Parameters
    ----------
    label : str
        "bacterial_leaf_blight", "brown_spot", "healthy", "leaf_blast", "leaf_scald" or
        "sheath_blight". It decides the lesions and nothing else.
    random_state : int, RandomState or None, default=0
        Picks the leaf's shape and colour, its lesions and the light.
    backdrop : {"white", "grey", "field", "black"}, optional
        By default one of the first three, at random. The leaf is the same on each.
    natural : bool, default=False
        Whether the tissue is streaked and glossy, and the lesions ragged, mottled and soft at the
        edge. Otherwise they are flat shapes, whose masks are exact to the pixel.
    extent : float, default=1.0
        How far the disease has gone, up to 10. At 2 there are twice as many spots as usual, or a
        wider stripe, and at 0 there is no lesion.
    tint : (float, float, float), default=(1, 1, 1)
        What multiplies red, green and blue, as another lamp or camera would.

    Returns
    -------
    SyntheticLeaf
        The image and its masks.

    See Also
    --------
    write_leaves : Class folders of such leaves.

    Examples
    --------
    >>> import fadm
    >>> early, late = (fadm.draw_leaf("brown_spot", extent=x) for x in (0.5, 3))
    >>> early.image.shape, bool(early.lesion.sum() < late.lesion.sum())
    ((256, 256, 3), True)
    """
    check_choice("class", label, CLASSES)
    if not 0 <= extent <= 10:
        raise InputError(f"extent must be from 0 to 10, not {extent!r}.")
    if np.shape(tint) != (3,) or not all(0 < gain < np.inf for gain in tint):
        raise InputError(f"tint is three positive numbers, for red, green and blue, not {tint!r}.")
    streams = np.random.default_rng(as_seed(random_state, None)).spawn(5)
    shape_rng, lesion_rng, backdrop_rng, camera_rng, detail_rng = streams
    by_chance = BACKDROPS[backdrop_rng.integers(len(BACKDROPS))]
    backdrop = by_chance if backdrop is None else backdrop
    check_choice("backdrop", backdrop, (*BACKDROPS, "black"))

    blade = _place_blade(shape_rng)
    to_tip = np.clip((blade.tip - blade.along) / (190 if natural else 110), 0, 1)
    taper = np.sin(np.pi / 2 * to_tip) if natural else to_tip**0.6
    leaf = np.abs(blade.across) < blade.half_width * taper
    tissue = _flat(_green(shape_rng, shape_rng.uniform(125, 185)))
    ground = _warped(blade, detail_rng) if natural else blade
    shapes = _SYMPTOMS[label](ground, lesion_rng, extent) if extent else []
    layers = [(mask & leaf, _vary(colour, lesion_rng)) for mask, colour in shapes]
    if natural:
        tissue = _weathered(tissue, layers, blade, detail_rng)
    else:
        for mask, colour in layers:
            tissue[mask] = colour
    tissue = _shade(tissue, _veins(blade, shape_rng))

    image = _field(backdrop_rng) if backdrop == "field" else _sheet(backdrop, leaf, backdrop_rng)
    if natural:
        image = _blend(image, tissue, blade.half_width * taper - np.abs(blade.across) + 0.5)
    else:
        cv2.copyTo(tissue, leaf.view(np.uint8), image)
    lesion = layers[0][0] if layers else np.zeros_like(leaf)
    return SyntheticLeaf(_photograph(image, tint, camera_rng), leaf, lesion)


def write_leaves(
    folder: PathLike,
    per_class: int = 40,
    random_state: RandomState = 0,
    *,
    backdrop: str | None = None,
    natural: bool = False,
    tint: Sequence[float] = (1, 1, 1),
) -> Path:
    """Write synthetic leaves of six classes, as `folder/CLASS/NUMBER.png`.

    Only the lesions tell the class. Drawings are far easier than photos, so a score on them says
    nothing of a real crop.

    Parameters
    ----------
    folder : path
        It is made if need be.
    per_class : int, default=40
        The number of leaves in each class. All differ.
    random_state : int, RandomState or None, default=0
        Picks the leaves.
    backdrop : {"white", "grey", "field", "black"}, optional
        By default, each leaf gets one of the first three.
    natural : bool, default=False
        Whether to draw the detail of real tissue, as `draw_leaf` does.
    tint : (float, float, float), default=(1, 1, 1)
        What multiplies red, green and blue.

    Returns
    -------
    Path
        The folder.

    Examples
    --------
    >>> import fadm
    >>> folder = fadm.write_leaves("leaves", per_class=1)
    >>> min(folder.rglob("*.png")).as_posix()
    'leaves/bacterial_leaf_blight/0000.png'
    """
    check_whole("per_class", per_class, 1)
    random = np.random.default_rng(as_seed(random_state, None))
    seeds = random.integers(2**62, size=(per_class, len(CLASSES)))
    for (number, kind), seed in np.ndenumerate(seeds):
        image = draw_leaf(CLASSES[kind], int(seed), backdrop, natural=natural, tint=tint).image
        with atomic(Path(folder, CLASSES[kind], f"{number:04}.png")) as draft:
            Image.fromarray(image).save(draft, "PNG", compress_level=1)
    return Path(folder)


def _place_blade(rng: Random) -> _Blade:
    rows, columns = np.ogrid[:SIZE, :SIZE]
    x, y = ((axis - SIZE / 2 - rng.uniform(-22, 22)).astype(np.float32) for axis in (columns, rows))
    turn = complex(np.exp(1j * rng.uniform(0, 2 * np.pi)))
    along = x * turn.real + y * turn.imag
    across = y * turn.real - x * turn.imag + rng.uniform(-1.5e-3, 1.5e-3) * along**2
    return _Blade(along, across, rng.uniform(22, 42), rng.uniform(110, 230))


def _veins(blade: _Blade, rng: Random) -> np.ndarray:
    """Brightness from the veins, the midrib, the fold along it, and mottling."""
    veins = 0.045 * np.sin(blade.across * rng.uniform(0.9, 1.5))
    midrib = 0.13 / (1 + blade.across**2 / 2)
    fold = rng.uniform(-0.08, 0.08) * np.tanh(blade.across / 6)
    return 1 + veins + midrib + fold + 0.025 * _noise(rng, 24)


def _bacterial_blight(blade: _Blade, rng: Random, extent: float) -> _Layers:
    """A wavy, straw-coloured stripe down one edge, which widens towards the tip."""
    edge = blade.across * int(rng.choice([-1, 1])) / blade.half_width
    depth = edge - rng.uniform(0.2, 0.6) + blade.along / 260 + 0.09 * _noise(rng, 18)
    depth += 0.5 * math.log(extent)
    return [(depth > 0, (205, 180, 65)), (depth > 0.16, (215, 185, 125))]


def _brown_spot(blade: _Blade, rng: Random, extent: float) -> _Layers:
    """Many small brown ovals with yellow haloes."""
    reach = _spots(blade, rng, rng.integers(7, 18) * extent, length=(4, 8), slimness=1.4, power=2)
    return [(reach < 1, (180, 145, 50)), (reach < 0.72, (110, 58, 30))]


def _blast(blade: _Blade, rng: Random, extent: float) -> _Layers:
    """A few spindles with grey centres and brown rims."""
    reach = _spots(
        blade, rng, rng.integers(2, 5) * extent, length=(18, 32), slimness=3.2, power=1.25
    )
    return [(reach < 1, (125, 72, 38)), (reach < 0.62, (190, 182, 165))]


def _scald(blade: _Blade, rng: Random, extent: float) -> _Layers:
    """Light and dark bands that spread from the tip."""
    depth = blade.along - rng.uniform(0, 50) - 0.7 * np.abs(blade.across) + 2.5 * _noise(rng, 20)
    depth += 50 * math.log(extent)
    bands = np.sin(depth * rng.uniform(0.3, 0.45)) > 0.3
    return [(depth > 0, (195, 155, 100)), ((depth > 0) & bands, (135, 88, 50))]


def _sheath_blight(blade: _Blade, rng: Random, extent: float) -> _Layers:
    """Large, ragged, bleached blotches with thin dark rims."""
    reach = _spots(blade, rng, rng.integers(2, 4) * extent, length=(24, 38), slimness=1.7, power=2)
    reach += 0.11 * _noise(rng, 22)
    return [(reach < 1, (105, 62, 42)), (reach < 0.84, (215, 205, 175))]


_SYMPTOMS: dict[str, Callable[[_Blade, Random, float], _Layers]] = {
    "bacterial_leaf_blight": _bacterial_blight,
    "brown_spot": _brown_spot,
    "healthy": lambda blade, rng, extent: [],
    "leaf_blast": _blast,
    "leaf_scald": _scald,
    "sheath_blight": _sheath_blight,
}
CLASSES = tuple(_SYMPTOMS)


def _spots(
    blade: _Blade,
    rng: Random,
    count: float,
    length: tuple[int, int],
    slimness: float,
    power: float,
) -> np.ndarray:
    """The distance to the nearest spot's centre, where 1 is its rim."""
    near = np.abs(blade.across) < blade.half_width
    along, across = blade.along[near], blade.across[near] * slimness
    nearest = np.full_like(along, np.inf)
    for _ in range(math.ceil(count)):
        offset = rng.uniform(-0.65, 0.65) * blade.half_width * slimness
        distance = np.abs(along - rng.uniform(-95, 70)) ** power + np.abs(across - offset) ** power
        nearest = np.minimum(nearest, distance / rng.uniform(*length) ** power)
    reach = np.full_like(blade.along, np.inf)
    reach[near] = nearest ** (1 / power)
    return reach


def _warped(blade: _Blade, rng: Random) -> _Blade:
    """Ground on which a smooth shape comes out ragged, and frayed along the veins."""
    along = blade.along + 1.6 * _noise(rng, 30) + 1.3 * _streaks(blade, rng, 14, 2.5)
    return blade._replace(along=along, across=blade.across + 0.7 * _noise(rng, 44))


def _weathered(
    green: np.ndarray, layers: list[tuple[np.ndarray, np.ndarray]], blade: _Blade, rng: Random
) -> np.ndarray:
    """Streaked tissue with a gloss, in which lesions are mottled and fade at their edges."""
    tissue = _blend(0.82 * green + 14, (150, 160, 60), 0.16 + 0.08 * _streaks(blade, rng, 70, 9))
    for depth, (mask, colour) in enumerate(layers):
        cover = mask.astype(np.float32)
        if not depth:
            tissue = _blend(tissue, (165, 170, 55), 0.9 * cv2.GaussianBlur(cover, (0, 0), 3.5))
        mottle = 1 + 0.05 * _streaks(blade, rng, 12, 2.5) + 0.04 * _noise(rng, 70)
        dried = _blend(_shade(_flat(colour), mottle), (150, 105, 55), 0.14 + 0.1 * _noise(rng, 26))
        tissue = _blend(tissue, dried, cv2.GaussianBlur(cover, (0, 0), 0.7 + 0.7 * depth))
    side = blade.across / blade.half_width
    gloss = np.exp(-(((side - rng.uniform(-0.6, 0.6)) / 0.3) ** 2)) * (0.08 + 0.04 * _noise(rng, 5))
    grain = 1 + 0.035 * _streaks(blade, rng, 40, 1.5) - 0.12 * np.minimum(side**2, 1)
    return _blend(_shade(tissue, grain), (235, 240, 235), gloss)


def _streaks(blade: _Blade, rng: Random, length: float, width: float) -> np.ndarray:
    """Noise of about unit spread, whose bumps follow the veins and have this size in pixels."""
    coarse = rng.standard_normal((64, 64), np.float32)
    x, y = blade.along / np.float32(length), blade.across / np.float32(width)
    return cv2.remap(coarse, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP) * 1.4


def _blend(under: np.ndarray, over: np.ndarray | Colour, share: np.ndarray) -> np.ndarray:
    share = share.clip(0, 1).astype(np.float32, copy=False)
    over = _flat(np.array(over)) if isinstance(over, tuple) else over
    return cv2.blendLinear(under, over, 1 - share, share)


def _sheet(name: str, leaf: np.ndarray, rng: Random) -> np.ndarray:
    """Slightly tinted paper, on which the leaf casts a shadow."""
    level = rng.uniform(*{"white": (225, 250), "grey": (110, 180), "black": (5, 25)}[name])
    shift = np.array([[1, 0, rng.uniform(-7, 7)], [0, 1, rng.uniform(-7, 7)]])
    shadow = cv2.blur(cv2.warpAffine(leaf.astype(np.float32), shift, (SIZE, SIZE)), (7, 7))
    return _shade(_flat(level * rng.uniform(0.975, 1.025, 3)), 1 - rng.uniform(0.1, 0.4) * shadow)


def _field(rng: Random) -> np.ndarray:
    """Soil under more or less foliage, out of focus."""
    soil = _vary((112, 94, 76), rng) * rng.uniform(0.7, 1.25)
    image = _shade(_flat(soil), 1 + 0.1 * _noise(rng, 12) + 0.1 * _noise(rng, 64))
    lean, light = rng.uniform(0, np.pi), rng.uniform(85, 140)
    for _ in range(rng.integers(30, 220)):
        centre, axes = rng.uniform(0, SIZE, 2), (rng.uniform(50, 170), rng.uniform(3, 9))
        box = (tuple(centre), axes, np.degrees(lean + rng.normal(0, 0.45)))
        cv2.ellipse(image, box, _green(rng, light * rng.uniform(0.45, 1.25)).tolist(), -1)
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(1, 2.2))


def _photograph(scene: np.ndarray, tint: Sequence[float], rng: Random) -> np.ndarray:
    """Add uneven light, a colour cast, lens blur and sensor noise."""
    light = rng.uniform(0.85, 1.08) + 0.03 * _noise(rng, 3) + 0.012 * _noise(rng, SIZE // 2)
    tinted = cv2.transform(_shade(scene, light), np.diag(tint * rng.uniform(0.97, 1.03, 3)))
    return cv2.convertScaleAbs(cv2.GaussianBlur(tinted, (3, 3), 0.6))


def _green(rng: Random, level: float) -> np.ndarray:
    return level * np.array([rng.uniform(0.5, 0.82), 1, rng.uniform(0.2, 0.45)])


def _vary(colour: Colour, rng: Random) -> np.ndarray:
    return np.array(colour) * rng.uniform(0.88, 1.08) * rng.uniform(0.96, 1.04, 3)


def _flat(colour: np.ndarray) -> np.ndarray:
    return cv2.merge([np.full((SIZE, SIZE), value, np.float32) for value in colour])


def _shade(image: np.ndarray, brightness: np.ndarray) -> np.ndarray:
    return image * cv2.merge([brightness] * 3)


def _noise(rng: Random, cells: int) -> np.ndarray:
    """Smooth noise of about unit spread, with this many bumps a side."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)

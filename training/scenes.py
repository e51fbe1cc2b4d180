"""Training scenes: real photos that are reframed, and real leaves that are laid on new grounds.

The numbers here are ranges to draw from. They are wide, so that no crop or camera is special.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fadm.segmentation.pieces import bounding_box, depths, halved

SIDE = 160
SIZE = SIDE, SIDE
SOURCE_WEIGHTS = {
    "outlines": 7,
    "bean-field": 4,
    "bd": 3.3,
    "coffee-grades": 1.5,
    "uci": 1.2,
    "wheat-percent": 0.8,
    "drawn": 0.3,
}
DEAD_COLOURS = np.float32(
    [
        *[(125, 75, 40), (85, 50, 30), (150, 105, 65), (110, 85, 70), (150, 70, 40)],  # Browns.
        *[(205, 180, 125), (170, 155, 130), (200, 180, 60), (50, 40, 32), (95, 45, 60)],
    ]
)
PAPERS = np.float32(
    [
        *[(240, 240, 238), (225, 220, 215), (255, 255, 255), (150, 145, 150), (120, 130, 150)],
        *[(50, 80, 165), (65, 145, 195), (0, 0, 0), (28, 28, 30), (175, 130, 85), (230, 210, 95)],
    ]
)
DRAWN_GREEN = np.float32((62, 128, 48))
SKINS = np.float32([(225, 175, 145), (190, 130, 105), (120, 80, 60)])


class Scene(NamedTuple):
    """Float images. `leaf` and `known` run from 0 to 1."""

    rgb: np.ndarray
    leaf: np.ndarray
    known: np.ndarray
    in_field: bool


class Scenes:
    def __init__(self, photos, seed):
        self.rng = np.random.default_rng(seed)
        self.photos = photos
        sources = [photo.source for photo in photos]
        self.weights = np.array([SOURCE_WEIGHTS[name] / sources.count(name) for name in sources])
        self.has_leaf = np.array([photo.layers[..., 3].any() for photo in photos])
        self.in_field = np.array([photo.in_field for photo in photos])

    def draw(self):
        kinds = self.reframed, self.on_a_sheet, self.among_foliage, self.close_up
        scene = kinds[self.rng.choice(4, p=(0.6, 0.27, 0.09, 0.04))]()
        scene = scene._replace(rgb=self._photographed(scene.rgb))
        if self._chance(0.08 if scene.in_field else 0.02):  # Padded to a square with bars.
            bars = np.abs(np.linspace(-1, 1, SIDE)) > self.rng.uniform(0.6, 0.95)
            scene.rgb[bars], scene.leaf[bars] = self.rng.choice([0, 255]), 0
        return scene

    def reframed(self):
        photo, rng = self._pick(), self.rng
        height, width = photo.layers.shape[:2]
        if photo.in_field:  # Mirrored copies of its leaf would be leaves that are not the subject.
            span, angle = rng.uniform(0.65, 1), 90 * rng.integers(4) + rng.normal(0, 10)
        else:
            span = rng.uniform(1.2, 3) if self._chance(0.15) else rng.uniform(0.5, 1.15)
            angle = rng.uniform(0, 360) if self._chance(0.6) else 90 * rng.integers(4)
        middle = np.array([width, height]) * (0.5 + rng.uniform(-0.5, 0.5, 2) * abs(1.05 - span))
        rgb, leaf, known = self._view(photo.layers, middle, span * (height * width) ** 0.5, angle)
        if not photo.in_field and self._chance(0.25):  # Another paper, with its real shadows.
            rgb = mix(rgb * self._gains(0.2), rgb, leaf)
        rgb = self._diseased(rgb, leaf, 0.12 if photo.in_field else 0.3)
        return Scene(rgb, leaf, known, photo.in_field)

    def close_up(self):
        photo = self._pick(self.has_leaf)
        depth = depths(photo.layers[::4, ::4, 3] > 0)
        deep = np.argwhere(depth >= 0.7 * depth.max())
        span = 4 * depth.max() * self.rng.uniform(0.7, 1.6)
        middle = 4 * self.rng.choice(deep)[::-1]
        rgb, leaf, known = self._view(photo.layers, middle, max(span, 24), self.rng.uniform(0, 360))
        if self._chance(0.1):
            rgb = mix(rgb, flat(DRAWN_GREEN * self._gains(0.15)), leaf)
        rgb += (rgb - blurred(rgb, 2)) * self.rng.uniform(0, 3)  # A lens would show more detail.
        rgb = shaded(rgb, 1 + self.rng.uniform(0, 0.1) * self._noise(self.rng.integers(20, 90)))
        return Scene(self._diseased(rgb, leaf), leaf, known, photo.in_field)

    def on_a_sheet(self):
        rng, image = self.rng, self._sheet()
        for _ in range(rng.integers(1, 4) * self._chance(0.4)):
            image = self._with_an_object(image)
        count = 1 if self._chance(0.55) else rng.integers(0, 8)
        leaves = np.zeros(SIZE, np.float32)
        shadow = self._shadow_caster()
        for _ in range(count):
            rgb, leaf = self._cut_out(rng.uniform(0.5, 1.3) / count**0.5, 0.1 if count < 2 else 0.4)
            if count == 1 or (leaf * blurred(leaves, 1.5)).sum() < 0.02 * leaf.sum():
                image = mix(mix(shadow(image, leaf), image, leaves), rgb, leaf)
                leaves = np.maximum(leaves, leaf)
        if self._chance(0.07):
            finger = self._finger()
            skin = shaded(
                flat(rng.choice(SKINS) * self._gains(0.05)), 0.4 + 0.6 * blurred(finger, 4)
            )
            image, leaves = mix(image, skin, finger), leaves * (1 - finger)
        return Scene(image, leaves, np.ones_like(leaves), False)

    def among_foliage(self):
        """Four field photos at half their size are the foliage, and any crop's leaf is in front."""
        first = self._pick(self.in_field)
        alike = np.array([photo.source == first.source for photo in self.photos]) & self.in_field
        tiles = [cv2.resize(self._pick(alike).layers[..., :3], SIZE) for _ in range(4)]
        mosaic = np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])
        image = cv2.resize(mosaic, SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
        image = blurred(image, self.rng.uniform(0.3, 2.5)) * self.rng.uniform(0.6, 1.1)
        rgb, leaf = self._cut_out(self.rng.uniform(0.7, 1.3), 0.1)
        return Scene(mix(image, rgb, leaf), leaf, np.ones_like(leaf), True)

    def _chance(self, probability):
        return self.rng.random() < probability

    def _gains(self, spread):
        return np.exp(self.rng.normal(0, spread, 3)).astype(np.float32)

    def _noise(self, cells):
        coarse = self.rng.standard_normal((cells, cells), np.float32)
        return cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC)

    def _pick(self, among=True):
        weights = self.weights * among
        return self.photos[self.rng.choice(len(weights), p=weights / weights.sum())]

    def _view(self, layers, middle, span, angle, border=cv2.BORDER_REFLECT, shift=(0, 0), slim=1):
        """A square of `span` pixels a side, turned and perhaps mirrored: RGB, leaf and known."""
        parts, middle = [layers[..., :4], layers[..., 4]], np.array(middle, float)
        while span > 1.6 * SIDE:
            parts, middle, span = [halved(part) for part in parts], middle / 2, span / 2
        turn = cv2.getRotationMatrix2D((0, 0), float(angle), SIDE / span)[:, :2]
        turn = turn * (self.rng.choice([-1, 1]), slim * np.exp(self.rng.normal(0, 0.08)))
        matrix = np.column_stack([turn, SIDE * (0.5 + np.array(shift)) - turn @ middle])
        seen, unknown = (
            cv2.warpAffine(part, matrix, SIZE, borderMode=border).astype(np.float32)
            for part in parts
        )
        return np.ascontiguousarray(seen[..., :3]), seen[..., 3] / 255, 1 - unknown / 255

    def _cut_out(self, size, scatter):
        """A real leaf whose length is this fraction of the frame's side."""
        rng, layers = self.rng, self._pick(self.has_leaf).layers
        layers = layers[bounding_box(layers[..., 3] > 0)]
        height, width = layers.shape[:2]
        span = max(height, width) / size / (1 if width < 2.5 * height else rng.uniform(1, 2.5))
        rgb, leaf, _ = self._view(
            layers,
            (width / 2, height / 2),
            span,
            rng.uniform(0, 360),
            cv2.BORDER_CONSTANT,
            rng.uniform(-scatter, scatter, 2),
            rng.uniform(0.3, 1) if self._chance(0.25) else 1,
        )
        leaf = cv2.erode(
            leaf, np.ones((2, 2), np.uint8)
        )  # Its rim has the old background's colour.
        if self._chance(0.08):  # As in a drawing.
            rgb = flat(DRAWN_GREEN * self._gains(0.15))
        if self._chance(0.2):  # Dark and dull, as an olive's is.
            rgb = (0.5 * rgb + 0.5 * greyed(rgb)) * rng.uniform(0.3, 0.8)
        return self._diseased(rgb, leaf, 0.45), leaf

    def _diseased(self, rgb, leaf, probability=0.3):
        """With dead patches, which reach the margin as often as not, or dead all over."""
        rng = self.rng
        if self._chance(0.3):
            rgb = mix(rgb, rgb * self._gains(0.12), leaf)
        if self._chance(0.15):  # It curls away from the light. Unlike a shadow, that has no edge.
            turned = np.roll(blurred(leaf, rng.uniform(3, 8)), rng.integers(-12, 13, 2), (0, 1))
            dark = shaded(mix(greyed(rgb), rgb, turned), 1 - rng.uniform(0.5, 1) * (1 - turned))
            rgb = mix(rgb, dark + np.float32(rng.uniform(0, 10)), leaf)
        if not (self._chance(probability) and (inside := leaf > 0.5).any()):
            return rgb
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        relief = ((grey + 10) / (grey[inside].mean() + 10)).clip(0.2, 2) ** rng.uniform(0.4, 1)
        field = self._noise(rng.integers(3, 12)) + rng.uniform(0, 0.3) * self._noise(30)
        field += rng.uniform(0, 4) * (1 - blurred(leaf, 6))
        level = np.quantile(field[inside], rng.uniform(0.55, 0.97)) - 9 * self._chance(0.06)
        for _ in range(rng.integers(1, 3)):  # A halo or a rim, and then what it surrounds.
            mottle = rng.uniform(0, 0.15) * self._noise(rng.integers(15, 100))
            colour = rng.choice(DEAD_COLOURS) * self._gains(0.04) * rng.uniform(0.7, 1.15)
            cover = ((field - level) * rng.uniform(3, 20)).clip(0, 1) * leaf
            rgb = mix(rgb, shaded(flat(colour), relief * (1 + mottle)), cover)
            level += rng.uniform(0.1, 0.5)
        return rgb

    def _sheet(self):
        """Paper, cloth or wood, in uneven light."""
        rng = self.rng
        colour = rng.choice(PAPERS) * self._gains(0.04)
        if self._chance(0.15):
            colour = rng.uniform(0, 255, 3).astype(np.float32)
            colour[1] = min(colour[1], colour[[0, 2]].max())  # Anything but green.
        light = (
            1 + rng.exponential(0.04) * self._noise(3) + rng.exponential(0.015) * self._noise(110)
        )
        if self._chance(0.15):
            grain = cv2.resize(rng.standard_normal((60, 3), np.float32), SIZE)
            light += rng.uniform(0, 0.12) * (grain.T if self._chance(0.5) else grain)
        glare = (self._noise(3) - 0.5).clip(0, 1) * rng.uniform(0, 0.6) * self._chance(0.2)
        return mix(shaded(flat(colour), light), flat((255, 255, 255)), glare)

    def _with_an_object(self, image):
        """A label, a ruler, a coin, a dish or a second sheet."""
        rng, cover = self.rng, np.zeros(SIZE, np.uint8)
        colour = rng.choice([*PAPERS, (200, 45, 50), (222, 214, 180), (200, 190, 140)])
        if self._chance(0.4):
            is_dish = self._chance(0.6)
            middle = rng.normal(SIDE / 2, 10 if is_dish else 50, 2).astype(int).tolist()
            radius = int(rng.uniform(55, 95) if is_dish else rng.uniform(4, 15))
            cv2.circle(cover, middle, radius, 255, -1, cv2.LINE_AA)
        else:
            sides = np.exp(rng.uniform(np.log(8), np.log(220), 2))
            box = tuple(rng.uniform(0, SIDE, 2)), tuple(sides), rng.normal(0, 20)
            cv2.fillConvexPoly(cover, cv2.boxPoints(box).astype(int), 255, cv2.LINE_AA)
        face = flat(colour * self._gains(0.04))
        if self._chance(0.3):
            face = shaded(face, np.where(self._noise(60) > 1.2, np.float32(0.3), np.float32(1)))
        return mix(image, face, cover / np.float32(255))

    def _finger(self):
        angle, finger = self.rng.uniform(0, 2 * np.pi), np.zeros(SIZE, np.float32)
        way = np.array([np.cos(angle), np.sin(angle)])
        ends = (SIDE / 2 + np.outer((self.rng.uniform(20, 55), SIDE), way)).astype(int).tolist()
        return blurred(cv2.line(finger, *ends, 1, int(self.rng.uniform(10, 30))), 0.6)

    def _shadow_caster(self):
        """One light for all of a scene's leaves: from a faint, soft shadow to a black, hard one."""
        rng = self.rng
        offset, blur = rng.normal(0, 6, 2), np.exp(rng.uniform(np.log(0.5), np.log(5)))
        left = rng.uniform(0.08, 0.9) if self._chance(0.8) else 1
        warmth = rng.normal(0, 0.12)
        if self._chance(0.35):  # Lit by a warm room, or through the leaf.
            left, warmth = rng.uniform(0.3, 0.75), rng.uniform(0.1, 0.7)
            offset, blur = 1.3 * offset, max(blur, 1)
        tint = np.exp(np.float32([0.8, rng.uniform(0, 0.6), -1]) * warmth * (1 - left))
        places = np.mgrid[:SIDE, :SIDE][::-1].astype(np.float32)

        def cast(image, leaf):
            height = (1 + 0.6 * self._noise(4)).clip(0)  # A leaf does not lie flat.
            x, y = (at - float(step) * height for at, step in zip(places, offset, strict=True))
            cover = blurred(cv2.remap(leaf, x, y, cv2.INTER_LINEAR), blur)
            return mix(image, image * np.float32(left * tint), cover)

        return cast

    def _photographed(self, rgb):
        """With another exposure, white balance, saturation, focus and noise."""
        rng = self.rng
        grey = greyed(rgb)
        rgb = (grey + (rgb - grey) * np.float32(np.exp(rng.normal(0, 0.22)))).clip(0, 255)
        levels = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.22))
        curves = 255 * levels * self._gains(0.05) * np.exp(rng.normal(0, 0.15))
        rgb = cv2.LUT(rgb.astype(np.uint8), curves.clip(0, 255).astype(np.uint8)[None])
        if self._chance(0.25):
            rgb = blurred(rgb, rng.uniform(0.4, 1.2))
        if self._chance(0.25):
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))]
            noisy = rgb + rng.uniform(0, 4) * rng.standard_normal(rgb.shape, np.float32)
            rgb = cv2.imdecode(cv2.imencode(".jpg", cv2.convertScaleAbs(noisy), quality)[1], 1)
        return rgb


def flat(colour):
    return cv2.merge([np.full(SIZE, value, np.float32) for value in colour])


def greyed(rgb):
    return cv2.merge([cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)] * 3)


def shaded(rgb, light):
    return rgb * cv2.merge([light.astype(np.float32)] * 3)


def blurred(image, sigma):
    return cv2.GaussianBlur(image, (0, 0), sigma)


def mix(under, over, cover):
    cover = cover.astype(np.float32)
    return cv2.blendLinear(under, over, 1 - cover, cover)

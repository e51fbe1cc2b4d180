"""Effects on an answer, drawn over their photo."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

FOR, AGAINST = (225, 35, 25), (25, 100, 225)
PANEL, GAP, LINE = 512, 12, 24


def heat_map(
    image: np.ndarray, effects: np.ndarray, limit: float, title: str, legend: str
) -> Image.Image:
    """The photo beside its map, in which an effect of `limit` is full red."""
    height, width = effects.shape
    wide = width > 1.6 * height
    scale = PANEL * (2 if wide else 1) / max(height, width)
    size = max(1, round(scale * width)), max(1, round(scale * height))
    photo = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
    heat = cv2.GaussianBlur(cv2.resize(effects / limit, size), (0, 0), 2)
    grey = 90 + 0.6 * cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)

    step = (0, size[1] + GAP) if wide else (size[0] + GAP, 0)
    bottom = GAP + step[1] + size[1] + GAP
    page = Image.new("RGB", (2 * PANEL + 3 * GAP, bottom + 2 * LINE + GAP), "white")
    page.paste(Image.fromarray(photo), (GAP, GAP))
    page.paste(_tinted(grey, heat), (GAP + step[0], GAP + step[1]))
    key = np.tile(np.linspace(-1, 1, 200), (LINE - 6, 1))
    page.paste(_tinted(np.full(key.shape, 220), key), (GAP, bottom + LINE))
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(16)
    draw.text((GAP, bottom), title, "black", font)
    draw.text((2 * GAP + key.shape[1], bottom + LINE), legend, "black", font)
    return page


def _tinted(grey: np.ndarray, heat: np.ndarray) -> Image.Image:
    share = 0.75 * np.abs(heat)[..., None]
    tint = np.where(heat[..., None] > 0, FOR, AGAINST)
    return Image.fromarray(((1 - share) * grey[..., None] + share * tint).astype(np.uint8))

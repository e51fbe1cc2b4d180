"""Numbered photos side by side, in one picture."""

import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from fadm.engine.photo import pixels
from fadm.support.parallel import run_tasks

TILE, WIDEST = 400, 6000
"""In pixels. A photo gets less than a whole tile only where the sheet would be wider."""
FEWEST_COLUMNS = 4
_GAP, _CAPTION = 12, 30


def write_contact_sheet(paths: Sequence[str], target: Path, n_jobs: int | None) -> None:
    """The photos whole, row by row, each under its number from 1."""
    columns = min(len(paths), max(FEWEST_COLUMNS, math.ceil(len(paths) ** 0.5)))
    side = min(TILE, WIDEST // columns - _GAP)
    tiles = list(run_tasks(_tile, [(path, side) for path in paths], n_jobs))
    width, height = side + _GAP, max(tile.height for tile in tiles) + _CAPTION + _GAP
    size = columns * width + _GAP, math.ceil(len(paths) / columns) * height + _GAP
    sheet = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(_CAPTION - 6)
    for position, tile in enumerate(tiles):
        row, column = divmod(position, columns)
        left, top = _GAP + column * width, _GAP + row * height
        pen.text((left, top), str(position + 1), "black", font)
        sheet.paste(tile, (left, top + _CAPTION))
    sheet.save(target, "JPEG", quality=90, subsampling=0)


def _tile(path: str, side: int) -> Image.Image:
    photo = Image.fromarray(pixels(path, side)).convert("RGB")
    # A very thin photo would otherwise shrink to no rows at all.
    scale = side / max(photo.size)
    size = max(round(photo.width * scale), 1), max(round(photo.height * scale), 1)
    return photo.resize(size, Image.Resampling.BICUBIC)

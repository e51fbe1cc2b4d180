"""The smallest lesion that counts. Anything smaller is a speck, such as dust."""

import math
import re
from dataclasses import dataclass
from typing import Self

from fadm.severity.scales import Scale
from fadm.support.errors import InputError, StageError

SPECK_MM2 = 0.3
"""A round spot 0.6 mm across. One of 1 mm has 0.79 mm², and keeps this much if it is blurred."""
SPECK_SHARE = 1e-4
"""Of the leaf, where there is no scale. A spot of 1 mm is more on a leaf of up to 75 cm²."""
SPECK_PIXELS = 4
"""Where there is no scale, a patch of fewer pixels cannot be told from noise."""


@dataclass(frozen=True)
class MinLesion:
    """An area, in "mm2" or "px", or with no unit in that of the photo. None is the default."""

    area: float | None = None
    unit: str = ""

    @classmethod
    def of(cls, size: str | float | None) -> Self:
        """From an area such as 0.5, "0.5mm2" or "20px", or a diameter such as "1mm"."""
        if size is None:
            return cls()
        pattern = r"(\d*\.?\d+(?:e[-+]?\d{1,2})?)\s*(mm2|mm²|mm|px|)"
        if not (found := re.fullmatch(pattern, str(size).strip().casefold())):
            raise InputError(
                "--min-lesion is an area such as 0.5mm2 or 20px, a diameter such as 1mm, or 0, "
                f"not {size!r}."
            )
        number = float(found[1])
        if found[2] == "mm":
            return cls(math.pi * (number / 2) ** 2, "mm2")
        return cls(number, found[2].replace("²", "2"))

    def pixels(self, leaf_pixels: float, scale: Scale, is_drawn: bool) -> float:
        """The area in the file's pixels. By default, all that the user drew counts."""
        mm_per_pixel = scale.mm_per_pixel
        if self.area is None:
            if is_drawn:
                return 0
            # Any program may have written a file's dpi, so that must not change a grade.
            if mm_per_pixel and scale.is_given:
                return SPECK_MM2 / mm_per_pixel**2
            return max(SPECK_SHARE * leaf_pixels, SPECK_PIXELS)
        if self.unit == "mm2" and self.area and not mm_per_pixel:
            raise StageError(
                "--min-lesion is in millimetres, and a photo has no scale. Pass --dpi or "
                "--mm-per-pixel, or give the size in pixels, such as 20px."
            )
        if self.unit == "px" or not mm_per_pixel:
            return self.area
        return self.area / mm_per_pixel**2

    def __str__(self) -> str:
        if self.area is None:
            return f"{SPECK_MM2:g} mm² or, unless you gave a scale, {SPECK_SHARE:.2%} of the leaf"
        units = {"mm2": "mm²", "px": "pixels", "": "mm² or, with no scale, pixels"}
        return f"{self.area:.3g} {units[self.unit]}"

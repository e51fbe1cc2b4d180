"""The fonts of the figures, and which one is missing when a name cannot be drawn."""

import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fadm.support.drafts import atomic

if TYPE_CHECKING:
    from matplotlib.text import Text

_OWN_FONT = "DejaVu Sans"
_COMMON = frozenset([*map(chr, range(0x20, 0x7F)), *"\n°±²×–−’…"])
"""The characters of our own labels, and of most names."""
_SCRIPTS = (
    *("Arabic", "Bengali", "Devanagari", "Ethiopic", "Gujarati", "Gurmukhi", "Kannada", "Khmer"),
    *("Lao", "Malayalam", "Myanmar", "Oriya", "Sinhala", "Tamil", "Telugu", "Thai"),
)
_CJK = "Noto Sans CJK JP"
_FONT_FOR = {
    **{script.upper(): f"Noto Sans {script}" for script in _SCRIPTS},
    **dict.fromkeys(["CJK", "IDEOGRAPHIC", "FULLWIDTH", "HIRAGANA", "KATAKANA", "HANGUL"], _CJK),
}
"""By the first word of a character's Unicode name."""
_FALLBACKS = {
    "Arial Unicode MS",
    "Nirmala UI",
    "Microsoft YaHei",
    "Leelawadee UI",
    *_FONT_FOR.values(),
}


def installed_fonts() -> list[str]:
    """Matplotlib's own, and then those that are installed for the scripts that it lacks."""
    from matplotlib.font_manager import get_font_names

    return [_OWN_FONT, *sorted(_FALLBACKS.intersection(get_font_names()))]


def use_small_font(texts: Iterable["Text"]) -> None:
    """Set the texts of common characters in a copy of their font that has no others.

    Each PDF embeds a subset of its fonts. Cutting that from the whole font, again for each file,
    takes as long as all of the drawing, which is a tenth of the paper's table.
    """
    from matplotlib.font_manager import findfont, get_font

    with suppress(OSError, RuntimeError):  # The whole font serves, if the copy cannot be had.
        get_font(file := _small_font(whole := findfont(_OWN_FONT)))
        for text in texts:
            letters, style = text.get_text(), text.get_fontproperties()
            if letters and _COMMON.issuperset(letters) and findfont(style) == whole:
                (small := style.copy()).set_file(file)
                text.set_fontproperties(small)


def _small_font(whole: str) -> Path:
    """It is made once, and kept beside Matplotlib's list of fonts."""
    import matplotlib
    from fontTools import subset

    small = Path(matplotlib.get_cachedir(), f"fadm-{len(_COMMON)}-{matplotlib.__version__}.ttf")
    if not small.exists():
        options = subset.Options(glyph_names=True, legacy_kern=True, name_IDs=["*"])
        options.drop_tables += ["FFTM", "MATH", "GDEF", "GPOS", "GSUB"]
        with subset.load_font(whole, options) as font, atomic(small) as draft:
            cutter = subset.Subsetter(options)
            cutter.populate(text="".join(_COMMON))
            cutter.subset(font)
            font.save(draft)
    return small


def warn_of_missing_fonts(texts: Iterable["Text"]) -> None:
    import matplotlib
    from matplotlib.font_manager import FontProperties, findfont, get_font

    letters = {letter for text in texts for letter in text.get_text() if not letter.isascii()}
    for name in installed_fonts() if letters else ():
        font = get_font(findfont(FontProperties(family=[name])))
        letters = {letter for letter in letters if not font.get_char_index(ord(letter))}
    if not (missing := sorted(letter for letter in letters if letter.isprintable())):
        return
    scripts = (unicodedata.name(letter, "?").split()[0] for letter in missing)
    fonts = sorted({_FONT_FOR[script] for script in scripts if script in _FONT_FOR})
    advice = "The SVG figures and the report show them."
    if fonts:
        advice = (
            f"Install the font {' and the font '.join(fonts)}, delete the fontlist files in "
            f"{matplotlib.get_cachedir()}, and run again. {advice}"
        )
    warnings.warn(
        f"The PDF figures show boxes for some characters ({''.join(missing[:8])}), because no "
        f"installed font has them. {advice}",
        stacklevel=3,
    )

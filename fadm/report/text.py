"""Numbers and names as they are shown, in any format."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd
from rich.cells import cell_len, set_cell_size

MOST_LISTED = 40
"""The names that one sentence lists before it says how many more there are."""
MISSING = "–"
LEAKS = {
    "paper": "This protocol leaks: the training data holds copies of the test images.",
    "random": "This protocol leaks: the training data can hold near-duplicates of the test images.",
}
STABILITY = "Stability is 1 if all folds choose the same features, and 0 for random choices."
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_FOLDERS = re.compile(r"(?<![^\s'\"(=])(?:[A-Za-z]:)?[\\/]+(?:[^\\/\s][^\\/'\",;:]*[\\/]+)+")


def leak_warning(settings: Mapping[str, Any]) -> str:
    """What every output of a leaking protocol says. Empty for an honest one."""
    return LEAKS.get(settings["protocol"], "")


def number(value: float, spec: str) -> str:
    return MISSING if pd.isna(value) else format(value, spec)


def points(fraction: float, digits: int = 1) -> str:
    """A fraction in percent, without the sign."""
    return number(100 * fraction, f".{digits}f")


def rough(value: float) -> str:
    """About three digits.

    >>> [rough(value) for value in (0.004, 0.0213, 7.46, 252, 655397, 57_677_840)]
    ['<0.01', '0.02', '7.5', '252', '655k', '57.7M']
    """
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if value >= 0.9995 * size:
            return f"{value / size:.3g}{unit}"
    if value < 0.005:
        return "<0.01" if value else "0"
    return number(value, ".2f" if value < 1 else ".2g" if value < 10 else ".0f")


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"= {value:.2g}"


def joined(*sentences: str) -> str:
    """Those that are not empty."""
    return " ".join(filter(None, sentences))


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], most: int) -> str:
    """Names as in a sentence.

    >>> listed("abc", 2), listed("abcd", 2)
    ('a, b and c', 'a, b and 2 more')
    """
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def printable(text: str) -> str:
    """Without the characters that break XML, end a table's row or reverse the text around them."""
    return _UNPRINTABLE.sub("\ufffd", text)


def shorten(text: str, width: int) -> str:
    """At most `width` columns. The middle goes, as long names tend to differ at their ends.

    >>> shorten("Tomato___Late_blight", 12)
    'Tomat…blight'
    """
    if cell_len(text) <= width:
        return text
    start, end = set_cell_size(text, (width - 1) // 2), set_cell_size(text[::-1], width // 2)
    return f"{start.rstrip()}…{end.rstrip()[::-1]}"


def private_name(name: str) -> str:
    """A file's name, with only its own folder if the path is absolute.

    >>> private_name("/home/asha/my data/blast/1.jpg"), private_name("train/blast/1.jpg")
    ('blast/1.jpg', 'train/blast/1.jpg')
    """
    path = PureWindowsPath(name)  # It reads both kinds of slash.
    if not path.root:
        return name
    return path.name if Path(name).parent == Path.home() else "/".join(path.parts[1:][-2:])


def private_text(text: str) -> str:
    """A text without the folders of any absolute path in it.

    >>> private_text("Loaded from '/home/asha/my nets/resnet', 80 / 20")
    "Loaded from 'resnet', 80 / 20"
    """
    return _FOLDERS.sub("", text)

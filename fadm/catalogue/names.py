"""A row's name, STAGE/CLASSIFIER:PARAMETER=VALUE, read and written."""

import ast
import hashlib
import inspect
import re
from collections.abc import Mapping

from fadm.severity.taught import TaughtSegmenter
from fadm.support.errors import InputError

TUNED = "tuned"
"""In a row's name, the value of a parameter that is chosen inside each training fold."""
_LITERAL = re.compile(r"""[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?|[(\[{'"].*""")
_WORDS = {"none": None, "true": True, "false": False}


def split_name(name: str) -> tuple[str, str, dict[str, object]]:
    """The stage, classifier and settings.

    >>> split_name("kpca/svm:C=10")
    ('kpca', 'svm', {'C': 10})
    """
    head, *settings = name.split(":")
    stage, _, classifier = head.partition("/")
    pairs = (setting.partition("=") for setting in settings)
    return stage, classifier, {key: parse_value(text) for key, _, text in pairs}


def with_suffix(name: str, settings: Mapping[str, object]) -> str:
    return name + "".join(f":{key}={value_text(value)}" for key, value in settings.items())


def split_commas(text: str) -> list[str]:
    """The items of a list, but for commas in brackets.

    >>> split_commas("a, (1,2),")
    ['a', '(1,2)']
    """
    return list(filter(None, map(str.strip, re.split(r",(?![^(\[{]*[)\]}])", text))))


def parse_value(text: str) -> object:
    """A number, a Python literal in brackets or quotes, None, True or False, or else the text.

    >>> [parse_value(text) for text in ("1e-3", "(1,2)", "none", "db4", "4x")]
    [0.001, (1, 2), None, 'db4', '4x']
    """
    if not _LITERAL.fullmatch(text.strip()):
        return _WORDS.get(text.strip().casefold(), text)
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError) as error:
        raise InputError(f"Cannot read the value {text}. Put any word in it in quotes.") from error


def value_text(value: object) -> str:
    """As `parse_value` reads it, if it is a plain value."""
    if inspect.isfunction(value):
        return value.__name__
    if isinstance(value, TaughtSegmenter):  # Only what they have learnt tells two apart.
        return f"taught-{hashlib.sha256(value.identity().encode()).hexdigest()[:6]}"
    plain = (
        isinstance(value, str) and not _LITERAL.fullmatch(value) and value.casefold() not in _WORDS
    )
    return str(value) if plain else "".join(repr(value).split())

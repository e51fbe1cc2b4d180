"""Errors whose message is meant for the user."""

import importlib
from collections.abc import Iterable
from numbers import Integral
from types import ModuleType


class InputError(ValueError):
    """The input or a setting cannot be used. The message says why, and what to do.

    It is a ``ValueError``. A command prints its message, with no traceback.

    Examples
    --------
    >>> import fadm
    >>> try:
    ...     fadm.Preprocessor(size=0).fit([])
    ... except fadm.InputError as error:
    ...     print(error)
    size must be a whole number from 1 to 4096, not 0.
    """


class ImageError(InputError):
    """One image cannot be used.

    A transformer raises this `InputError`, and never drops a row.

    Parameters
    ----------
    name : str
        The image's path or, for an array, its position. Also an attribute.
    cause : str
        What is wrong with it. Also an attribute.

    Examples
    --------
    >>> import fadm
    >>> open("empty.jpg", "w").close()
    >>> try:
    ...     fadm.Preprocessor().transform(["empty.jpg"])
    ... except fadm.ImageError as error:
    ...     print(error.name, "-", error.cause)
    empty.jpg - the file is empty
    """

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


class StageError(InputError):
    """A stage's output cannot be used. That is no fault of a photo's, so it stops the run."""


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    """Raise an `InputError` that lists the choices, unless `value` is one of them."""
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(map(str, allowed))}.")


def check_whole(what: str, value: object, least: int, most: int | None = None) -> None:
    """Raise an `InputError` unless `value` is a whole number in the range."""
    if not isinstance(value, Integral) or int(value) < least or (most and int(value) > most):
        limits = f"from {least} to {most}" if most else f"from {least} up"
        raise InputError(f"{what} must be a whole number {limits}, not {value!r}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module of an optional extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the '{extra}' extra ({error.name} is missing). "
            f'In a clone of fadm, run: pip install ".[{extra}]"'
        ) from error

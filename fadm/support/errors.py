"""Errors whose message is meant for the user."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """The input or a setting cannot be used. The message says why, and what to do."""


class ImageError(InputError):
    """One image cannot be used."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    """Raise an `InputError` that lists the choices, unless `value` is one of them."""
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(map(str, allowed))}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module of an optional extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the '{extra}' extra ({error.name} is missing). "
            f'In a clone of fadm, run: pip install ".[{extra}]"'
        ) from error

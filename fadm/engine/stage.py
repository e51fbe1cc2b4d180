"""The contract between the engine and the stages that it runs."""

import hashlib
import inspect
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Self

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from fadm.datasets.images import WORKING_SIZE

if TYPE_CHECKING:
    from fadm.engine.photo import OpenPhoto

IMAGE, ROW = "an image", "a row of features"
"""Two kinds of value. A stage that takes an image always gets uint8, in RGB or grey."""
LOCAL_SETTINGS = ("n_jobs", "cache", "device", "resume")
"""How this machine does our steps' work. They are no part of an identity, or of a model file."""
UNKNOWN = "<unknown "
"""In an identity: something whose changes we cannot see, so its results are never cached."""
_LIBRARIES = ("fadm.", "sklearn.", "abc", "builtins")
_GENERATED = re.compile(
    r"_abc_impl|_sklearn_\w+|set_\w+_request|__(dict|weakref|slotnames|firstlineno)__"
)
"""What Python and scikit-learn add to a class."""


class Stage(BaseEstimator):
    """One step of the work on a photo. All that the engine may ask of it is declared here."""

    takes: ClassVar[str] = IMAGE
    gives: ClassVar[str] = IMAGE
    """The kinds of its input and output. What a stage gives, the next one must take."""
    version: ClassVar[int] = 1
    """Names the output. A class outside fadm is cached only if it sets its own."""
    libraries: ClassVar[tuple[str, ...]] = ()
    """Packages, beyond those that every stage uses, whose version can change the output."""
    resizes: ClassVar[bool] = False
    """Whether it sets the image's size, so that more pixels cannot reach a later stage."""
    needs_backdrop: ClassVar[bool] = False
    """Whether it must see the whole photo, even one that comes with a mask."""
    moves_pixels: ClassVar[bool] = True
    """Whether a place in its output, as a fraction of the frame, may be another in its input."""
    dtype: ClassVar[type] = np.float64
    """That of an extractor's row."""

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        """The output for one image. A stage defines this, or else `apply`."""
        raise NotImplementedError

    def transform_many(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """One row an image. An extractor that is faster on batches overrides it."""
        return np.array([self.transform_one(image) for image in images])

    def prefers_batches(self) -> bool:
        """Whether it has its own `transform_many`, and no subclass has changed its work since."""
        ways = {"transform_many", "transform_one", "apply"}
        latest = next(kind for kind in type(self).__mro__ if ways & vars(kind).keys())
        return latest is not Stage and "transform_many" in vars(latest)

    def apply(self, image: np.ndarray, photo: "OpenPhoto") -> object:
        """What the engine calls. A stage that needs more of the photo than pixels overrides it."""
        return self.transform_one(image)

    def feature_names(self) -> list[str]:
        """An extractor's columns. Empty for a stage that gives an image."""
        return []

    def decode_size(self) -> int:
        """The longest side that this stage works at. A JPEG is read at twice that, or more."""
        return WORKING_SIZE

    def masked_decode_size(self) -> int:
        """Any more that it needs, as a chain's first stage, for a photo that comes with masks."""
        return 0

    def mask_columns(self) -> tuple[str, ...]:
        """The user's masks that it cannot do without."""
        return ()

    def cell_columns(self) -> tuple[str, ...]:
        """The manifest's columns that it reads, in lower case."""
        return ()

    def reads_masks(self) -> bool:
        """Whether it takes a region from the user's masks, where a photo has them."""
        return False

    def on_masks(self, columns: tuple[str, ...]) -> "Stage":
        """If it `reads_masks`: the stage that needs these masks, and reads no others."""
        return self

    def count_parameters(self) -> int:
        """The weights of any pretrained network in it."""
        return 0

    def footprint(self) -> int:
        """The bytes that its settings alone call for, if they can be many."""
        return 0

    def check_params(self) -> None:
        """Raise an `InputError` for a setting that cannot work."""

    def versions(self) -> dict[str, str]:
        """What decides the output besides the settings. A model file refuses any change in it."""
        return {type(self).__name__: str(self.version)}

    def identity(self) -> str:
        """Equal for stages that give equal outputs. It keys shared work and the cache."""
        kind, code = type(self), ""
        if not is_ours(self):
            if "version" not in vars(kind) or self.overrides("fit"):
                return f"{UNKNOWN}{id(self)}>"
            code = kind.__module__ + hashlib.sha256(definition(kind).encode()).hexdigest()
        named = [f"{name}={_identity(value)}" for name, value in result_settings(self).items()]
        return f"{self.versions()}{code}({','.join(named)})" + "@3" * self.is_of_format_3()

    def is_of_format_3(self) -> bool:
        """Whether it was read from a model file up to format 3, and so keeps that file's output."""
        return bool(vars(self).get("of_format_3_"))

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        if self.is_of_format_3():
            clone.of_format_3_ = True
        return clone

    def overrides(self, *methods: str) -> bool:
        """Whether a class outside the engine and scikit-learn defines any of these."""
        return any(
            not kind.__module__.startswith(("fadm.engine.", "sklearn."))
            and not vars(kind).keys().isdisjoint(methods)
            for kind in type(self).__mro__
        )


Chain = tuple[Stage, ...]
"""Stages, each of which takes the output of the one before."""


def is_ours(value: object) -> bool:
    return type(value).__module__.startswith("fadm.")


def result_settings(step: BaseEstimator) -> dict[str, object]:
    """The parameters that can change its result. A user's `device` may well be a camera."""
    local = LOCAL_SETTINGS if is_ours(step) else ("n_jobs", "cache")
    return {name: value for name, value in step.get_params(deep=False).items() if name not in local}


def decode_size(chain: Chain) -> int:
    """The most that any stage asks for, among those that more pixels can reach."""
    reached = next((at + 1 for at, stage in enumerate(chain) if stage.resizes), len(chain))
    return max((stage.decode_size() for stage in chain[:reached]), default=WORKING_SIZE)


def definition(value: object) -> str:
    """A class's compiled methods and its constants, which a notebook has too, unlike its source."""
    if isinstance(value, type):
        own = [kind for kind in value.__mro__ if not kind.__module__.startswith(_LIBRARIES)]
        members = [(name, member) for kind in own for name, member in vars(kind).items()]
        return definition([member for member in members if not _GENERATED.fullmatch(member[0])])
    if isinstance(value, staticmethod | classmethod | property):
        return definition(value.fget if isinstance(value, property) else value.__func__)
    if inspect.isfunction(value):
        inner = inspect.unwrap(value)
        return definition([inner.__code__, inner.__defaults__, inner.__kwdefaults__])
    if inspect.iscode(value):
        return definition([value.co_code, value.co_names, value.co_consts])
    if isinstance(value, list | tuple):
        return repr(list(map(definition, value)))
    if isinstance(value, set | frozenset):  # Their order changes from run to run.
        return repr(sorted(map(definition, value)))
    return joblib.hash(value) if isinstance(value, np.ndarray) else repr(value)


def _identity(value: object) -> str:
    if value is None or isinstance(value, str | int | float | np.generic | os.PathLike):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_identity, value))}]"
    return value.identity() if isinstance(value, Stage) else f"{UNKNOWN}{id(value)}>"

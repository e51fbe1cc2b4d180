"""How a network is trained. Every decision follows from the history, so that it can resume."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fadm.support.errors import InputError, check_choice, check_whole

History = list[dict[str, Any]]
OPTIMIZERS = ("adam", "rmsprop", "sgd", "adagrad")
SCHEDULES = ("constant", "plateau", "cosine")
PLATEAU_EPOCHS = 3


@dataclass(frozen=True)
class Plan:
    """The settings of one training. `CNNClassifier` describes them."""

    optimizer: str
    learning_rate: float
    schedule: str
    epochs: int
    batch_size: int
    l2: float
    validation_fraction: float
    patience: int | None

    def __post_init__(self) -> None:
        check_choice("optimizer", self.optimizer, OPTIMIZERS)
        check_choice("schedule", self.schedule, SCHEDULES)
        check_whole("epochs", self.epochs, 1)
        check_whole("batch_size", self.batch_size, 1)
        for name, top in [("learning_rate", np.inf), ("l2", np.inf), ("validation_fraction", 1)]:
            value: Any = vars(self)[name]
            if not (isinstance(value, Real) and 0 <= float(value) < top):
                raise InputError(f"{name} must be at least 0 and below {top}, not {value!r}.")
        if self.patience is not None:
            check_whole("patience", self.patience, 1)
            if not self.validation_fraction:
                raise InputError("Early stopping needs a validation_fraction above 0, such as 0.1.")

    def rate_after(self, history: History) -> float:
        """The learning rate of the next epoch."""
        if self.schedule == "cosine":
            return float(self.learning_rate * (1 + np.cos(np.pi * len(history) / self.epochs)) / 2)
        if self.schedule == "constant" or not history:
            return float(self.learning_rate)
        stale = epochs_since_best(history)
        return history[-1]["learning_rate"] / (2 if stale and stale % PLATEAU_EPOCHS == 0 else 1)

    def stops_early(self, history: History) -> bool:
        """Whether the best epoch is kept, rather than the last. It needs validation images."""
        return self.patience is not None and bool(history) and history[0]["val_loss"] is not None

    def is_over(self, history: History) -> bool:
        if self.stops_early(history) and epochs_since_best(history) == self.patience:
            return True
        return len(history) >= self.epochs


def epochs_since_best(history: History) -> int:
    """By the validation loss or, without one, the training loss."""
    losses = [row["loss"] if row["val_loss"] is None else row["val_loss"] for row in history]
    return len(losses) - 1 - int(np.argmin(losses))


def validation_mask(codes: np.ndarray, groups: ArrayLike, fraction: float, seed: int) -> np.ndarray:
    """Hold out whole groups, about `fraction` of each class's. Every class stays in training."""
    members = pd.factorize(np.asarray(groups))[0]
    first = np.unique(members, return_index=True)[1]
    # The largest group of each class is never held out.
    kept = [np.bincount(members[codes == code]).argmax() for code in np.unique(codes)]
    generator = np.random.default_rng(seed)
    held: list[int] = []
    for code in np.unique(codes):
        own = np.flatnonzero(codes[first] == code)
        spare = generator.permutation(np.setdiff1d(own, kept))
        held.extend(spare[: max(1, round(fraction * len(own)))])
    return np.isin(members, held)

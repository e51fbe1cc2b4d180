"""How sure an answer is: temperature scaling, discounted for photos out of distribution.

Every confidence in fadm is a softmax at one temperature, which `fit_temperature` finds on held-out
groups if there are enough. As a photo's novelty grows, `sharpness` flattens the softmax, and
`towards_a_guess` bounds it.
"""

import numpy as np

from fadm.models.calibration import fit_temperature

DOUBTED = (0.8, 0.95)
"""The ranks of novelty over which a photo comes to be taken for another source's."""
FOREIGN_SHARPNESS = 0.3
"""What is left of a calibrated model's logits on another source. See benchmarks/sources.py."""
REMOTE = 1.3
"""The novelty past which the logits shrink further."""
CONFIDENCE_LEFT = {1.0: 1.0, 1.25: 0.6, 1.6: 0.1, 3.0: 0.01}
"""By novelty: how much is left of an answer's lead over a guess. See benchmarks/novelty.py."""
FEW_LABEL_TEMPERATURE = 0.15
"""What calibrates a ridge's outputs when labels are many. With one a class, twice this does."""


def familiar_temperature(held_out: np.ndarray, codes: np.ndarray, rank: np.ndarray) -> float:
    """The temperature for the training photos that `sharpness` leaves alone."""
    return fit_temperature(held_out, codes, np.interp(rank, DOUBTED, (1.01, 0.01)))[0]


def prior_temperature(codes: np.ndarray) -> float:
    """From the labels' number alone: picked labels are too few, and too hard, to calibrate on."""
    labels = codes[codes >= 0]
    return FEW_LABEL_TEMPERATURE * (1 + (len(set(labels)) / len(labels) if len(labels) else 1))


def sharpness(
    novelty: np.ndarray, rank: np.ndarray, foreign: float = FOREIGN_SHARPNESS
) -> np.ndarray:
    """A column that multiplies the logits: 1 near the training photos, `foreign`, and then less."""
    return (np.interp(rank, DOUBTED, (1, foreign)) / np.maximum(novelty / REMOTE, 1) ** 2)[:, None]


def towards_a_guess(answers: np.ndarray, novelty: np.ndarray, guess: object = None) -> np.ndarray:
    """The rows, mixed with a guess as novelty grows. By default that is equal probabilities.

    >>> towards_a_guess(np.array([[1.0, 0], [1, 0]]), np.array([0.5, 1.6])).round(2).tolist()
    [[1.0, 0.0], [0.55, 0.45]]
    """
    left = np.interp(novelty, list(CONFIDENCE_LEFT), list(CONFIDENCE_LEFT.values()))[:, None]
    return left * answers + (1 - left) * (1 / answers.shape[1] if guess is None else guess)

"""From a classifier's held-out outputs to probabilities: temperature and matrix scaling.

See Guo, Pleiss, Sun and Weinberger (2017), On calibration of modern neural networks.
"""

import numpy as np
from scipy.special import log_softmax

RARE, FEWEST_COMMON = 0.2, 50
"""A class is rare with under this share of the largest one's rows, if those are this many. Among
fewer, sizes differ by chance, and the held-out rows are too few to correct for them."""
PRIOR_SPREAD = 4
"""The standard deviation of a term's weight, in log-odds for each of its own deviations."""


def fit_temperature(
    outputs: np.ndarray, codes: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, float]:
    """The temperature at which a softmax of the outputs has its least log loss, and that loss.

    Rows of NaN were never held out, and are skipped.
    """
    if not (tested := np.isfinite(outputs).all(axis=1)).any():
        return 1.0, np.nan
    share = np.ones(len(codes)) if weights is None else weights.astype(float)
    codes, share = codes[tested], share[tested] / share[tested].sum()
    lead = np.ascontiguousarray(outputs[tested].T, np.float32)
    lead = lead - lead.max(axis=0)
    smoothing = 1 / (len(codes) + 1)  # So that a few perfect answers do not claim certainty.
    right = (1 - smoothing) * lead[codes, np.arange(len(codes))] + smoothing * lead.mean(axis=0)
    unit = 1 / max(-float(lead.mean()), 1e-12)
    inverse = 2 * unit
    for _ in range(30):  # Newton's method: the loss is convex in the inverse temperature.
        odds = np.exp(inverse * lead)
        total = odds.sum(axis=0)
        loss = share @ (np.log(total) - inverse * right)
        odds *= lead
        mean = odds.sum(axis=0) / total
        curvature = share @ ((odds * lead).sum(axis=0) / total - mean**2)
        step = share @ (mean - right) / max(curvature, 1e-30)
        if abs(step) < 1e-2 * inverse or inverse < 1e-2 * unit:
            break
        inverse = float(np.clip(inverse - step, inverse / 2, inverse * 2))
    return 1 / inverse, float(loss)


def ordinal_terms(n_grades: int) -> list[np.ndarray]:
    """For `fit_mixing`: the evidence for each grade that lies in the outputs for the others."""
    grades = np.arange(n_grades)
    above = np.minimum.outer(grades, grades)  # The answers to "above grade k?" (Frank and Hall).
    expected = np.outer(grades, grades)  # The grade, predicted as a number.
    return [above, expected]


def rarity(codes: np.ndarray) -> np.ndarray:
    """How many times smaller than the largest class each rare one is. It is 1 for the others."""
    sizes = np.bincount(codes)
    is_rare = (sizes < RARE * sizes.max()) & (sizes.max() >= FEWEST_COMMON)
    return np.where(is_rare, sizes.max() / sizes, 1)


def rare_class_terms(codes: np.ndarray) -> list[np.ndarray]:
    """For `fit_mixing`: a slope for each rare class, whose output least squares leaves too flat."""
    return [np.diag(row) for row in np.eye(codes.max() + 1)[rarity(codes) > 1]]


def fit_mixing(
    outputs: np.ndarray, codes: np.ndarray, weights: np.ndarray | None, terms: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """A matrix and an offset, so that `outputs @ matrix + offset` has a lower log loss.

    It is a multinomial logistic regression, whose matrix is the identity plus some of each term.
    """
    from scipy.optimize import minimize  # Slow to import.

    tested = np.isfinite(outputs).all(axis=1)
    weights = np.ones(len(codes)) if weights is None else weights
    outputs, codes, weights = outputs[tested], codes[tested], weights[tested, None]
    identity, mean = np.eye(outputs.shape[1]), outputs.mean(axis=0)
    temperature, truth = fit_temperature(outputs, codes, weights[:, 0])[0], identity[codes]
    centred = outputs - mean
    covariance = centred.T @ centred / len(centred)
    # Each term is standardised, so that one prior suits them all.
    basis = np.array([term - term.mean(axis=1, keepdims=True) for term in [identity, *terms]])
    basis /= np.sqrt((covariance @ basis * basis).sum(axis=(1, 2), keepdims=True).clip(0)) + 1e-9

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, offset = np.split(values, [len(basis)])
        logits = outputs / temperature + centred @ np.tensordot(slopes, basis, 1) + offset
        logs = log_softmax(logits, axis=1)
        errors = weights * (np.exp(logs) - truth)
        gradient = np.r_[np.tensordot(basis, centred.T @ errors), errors.sum(axis=0)]
        pull = values / PRIOR_SPREAD**2
        return pull @ values / 2 - (weights * truth * logs).sum(), gradient + pull

    start = np.zeros(len(basis) + len(identity))
    values = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True).x * temperature
    added = np.tensordot(values[: len(basis)], basis, 1)
    return identity + added, values[len(basis) :] - mean @ added

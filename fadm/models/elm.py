"""The extreme learning machine: a random hidden layer, and trained output weights."""

from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.utils import check_random_state

from fadm.models.adam import Adam, batches
from fadm.models.base import OutputClassifier, OutputRegressor, RidgeHead, check_positive, in_chunks
from fadm.models.ridge import Solution, Targets, fit_features, fit_kernel
from fadm.support.errors import InputError, check_choice, check_whole, import_extra
from fadm.support.seeds import RandomState

GAIN, BIAS_SPREAD = 0.5, 0.5
"""The standard deviations of a neuron's input, for standardised features, and of its bias."""
FEW_INPUTS = 100
MAX_WEIGHTS = 2**28
RIDGE_FOLDS = 3
ADAM_FOLDS, EPOCHS, BATCH, LEARNING_RATE, PATIENCE = 5, 100, 16, 1e-3, 10


class _ELM(RidgeHead):
    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        alpha: float | str = "auto",
        hidden: str = "random",
        random_state: RandomState = 0,
    ) -> None:
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.hidden = hidden
        self.random_state = random_state

    def _start(
        self, X: Any, y: Any, groups: Any, n_folds: int
    ) -> tuple[np.ndarray, Targets, np.random.RandomState]:
        check_choice("hidden layer", self.hidden, ("random", "precomputed"))
        check_positive("alpha", self.alpha, "auto")
        random = check_random_state(self.random_state)
        layer_seed = random.randint(2**31 - 1)
        X, targets = self._targets(X, y, groups, n_folds, random)
        self._draw_layer(X.shape[1], np.random.default_rng(layer_seed))
        return X.astype(np.float32, copy=False), targets, random

    def _fit_outputs(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, Targets]:
        X, targets, _ = self._start(X, y, groups, RIDGE_FOLDS)
        if len(X) < len(self.biases_):
            hidden = self._hidden(X)
            dual = fit_kernel(hidden @ hidden.T, targets, self.alpha, self._loss)
            solution = dual._replace(coef=hidden.T @ dual.coef)
        else:
            solution = fit_features(
                lambda rows: self._hidden(X.take(rows, axis=0)), targets, self.alpha, self._loss
            )
        self.coef_, self.alpha_, self.intercept_ = solution.coef, solution.alpha, targets.mean
        return solution.held_out, targets

    def _draw_layer(self, n_inputs: int, random: np.random.Generator) -> None:
        self.weights_ = None
        size = n_inputs
        if self.hidden == "random":
            size = 2 * n_inputs if self.n_hidden is None else self.n_hidden
            check_whole("n_hidden", size, 1)
            if n_inputs * size > MAX_WEIGHTS:
                raise InputError(
                    f"{n_inputs:,} inputs and {size:,} neurons need over 1 GiB of weights. "
                    "Set a smaller n_hidden."
                )
            self.weights_ = GAIN * _directions(n_inputs, size, random)
        elif self.n_hidden not in (None, n_inputs):
            raise InputError(f"n_hidden is {self.n_hidden}, but {n_inputs} are precomputed.")
        self.biases_ = BIAS_SPREAD * random.standard_normal(size, np.float32)

    def _hidden(self, X: np.ndarray) -> np.ndarray:
        inputs = GAIN * X if self.weights_ is None else X @ self.weights_
        inputs += self.biases_
        return np.tanh(inputs, out=inputs)

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        return self._hidden(X) @ self.coef_ + self.intercept_


class ELMClassifier(_ELM, OutputClassifier):
    """An extreme learning machine: a random hidden layer, and trained output weights.

    It expects standardised features. The outputs are
    ``tanh(X @ weights_ + biases_) @ coef_ + intercept_``. That is a sigmoid layer centred on zero,
    which keeps the equations well conditioned in float32.

    Parameters
    ----------
    n_hidden : int, optional
        The hidden neurons. By default, twice the number of inputs.
    alpha : float or "auto", default="auto"
        The ridge. "auto" chooses it on groups held out of the training rows. Adam uses none.
    solver : {"ridge", "adam", "hpelm"}, default="ridge"
        The closed form, or the same equations solved by the ``hpelm`` extra. "adam" trains a
        softmax output layer as the paper [2]_ does: for up to 100 epochs, in batches of 16 at a
        rate of 0.001. It stops early on a fifth of the groups.
    hidden : {"random", "precomputed"}, default="random"
        With "precomputed", each column already is a neuron's standardised random projection.
    class_weight : dict or "balanced", optional
        Each class's weight. "balanced" makes the classes count equally, whatever their sizes.
    ordinal : bool, default=False
        Whether the sorted labels are grades. Each is then also judged by those around it.
    random_state : int, RandomState or None, default=0
        Draws the hidden layer and the inner folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    weights_ : ndarray of shape (n_features, n_hidden)
        The hidden layer. None if it is precomputed.
    biases_ : ndarray of shape (n_hidden,)
        Its offsets.
    coef_ : ndarray of shape (n_hidden, n_classes)
        The output weights.
    intercept_ : ndarray of shape (n_classes,)
        Their offsets.
    alpha_ : float
        The ridge that was used.
    mixing_ : (ndarray, ndarray) or None
        For grades, or a rare class: a matrix and an offset that then act on the outputs.
    temperature_ : float
        What the outputs are divided by before the softmax.

    References
    ----------
    .. [1] Huang, G.-B., Zhu, Q.-Y. and Siew, C.-K. (2006). Extreme learning machine: theory and
       applications. Neurocomputing 70, 489–501.
    .. [2] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.

    Examples
    --------
    >>> import fadm
    >>> X, y = [[-1.2], [-1], [-0.8], [0.8], [1], [1.2]], ["low"] * 3 + ["high"] * 3
    >>> fadm.ELMClassifier(n_hidden=10).fit(X, y).predict([[-0.9], [1.1]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        alpha: float | str = "auto",
        solver: str = "ridge",
        hidden: str = "random",
        class_weight: Any = None,
        ordinal: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        super().__init__(n_hidden, alpha=alpha, hidden=hidden, random_state=random_state)
        self.solver = solver
        self.class_weight = class_weight
        self.ordinal = ordinal

    def idle_parameters(self) -> list[str]:
        return ["alpha"] if self.solver == "adam" else []

    def _fit_outputs(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, Targets]:
        check_choice("solver", self.solver, ("ridge", "adam", "hpelm"))
        if self.solver == "adam":
            X, targets, random = self._start(X, y, groups, ADAM_FOLDS)
            solution, self.intercept_ = _fit_adam(self._hidden(X), targets, random)
            self.coef_, self.alpha_, held_out = solution
            return held_out, targets
        held_out, targets = super()._fit_outputs(X, y, groups)
        if self.solver == "hpelm":
            hidden = in_chunks(self._hidden, np.asarray(X, np.float32))
            self.coef_ = _fit_hpelm(hidden, targets, self.alpha_)
        return held_out, targets


class ELMRegressor(_ELM, OutputRegressor):
    """An extreme learning machine that predicts a number, from standardised features.

    Its hidden layer and its solver are those of `ELMClassifier`.

    Parameters
    ----------
    n_hidden : int, optional
        The hidden neurons. By default, twice the number of inputs.
    alpha : float or "auto", default="auto"
        The ridge. "auto" has the least squared error on groups held out of the training rows.
    hidden : {"random", "precomputed"}, default="random"
        With "precomputed", each column already is a neuron's standardised random projection.
    random_state : int, RandomState or None, default=0
        Draws the hidden layer and the inner folds.

    Attributes
    ----------
    coef_ : ndarray of shape (n_hidden, 1)
        The output weights.
    alpha_ : float
        The ridge that was used.
    limits_ : (float, float)
        No prediction passes them. Each is infinite, unless a tenth of the targets pile up at that
        end of their range, as percentages of disease do at 0.

    Examples
    --------
    >>> import fadm
    >>> X, y = [[x / 10] for x in range(-15, 16)], [20 + x for x in range(-15, 16)]
    >>> fadm.ELMRegressor(n_hidden=10).fit(X, y).predict([[-1], [0.5]]).round().tolist()
    [10.0, 25.0]
    """


def _directions(n_inputs: int, size: int, random: np.random.Generator) -> np.ndarray:
    """Random columns of about unit length.

    With few inputs, chance leaves some directions barely covered, and accuracy swings with the
    seed. Orthogonal sets cover all alike.
    """
    if n_inputs > FEW_INPUTS:
        return random.standard_normal((n_inputs, size), np.float32) / n_inputs**0.5
    sets = np.linalg.qr(random.standard_normal((-(-size // n_inputs), n_inputs, n_inputs)))[0]
    return np.hstack(list(sets))[:, :size].astype(np.float32)


def _fit_hpelm(hidden: np.ndarray, targets: Targets, alpha: float) -> np.ndarray:
    size = hidden.shape[1]
    machine = import_extra("hpelm", "hpelm").ELM(size, len(targets.mean), norm=alpha)
    # Given both weights and biases, it draws nothing from NumPy's global generator.
    machine.add_neurons(size, "lin", np.eye(size), np.zeros(size))
    machine.train(targets.weigh(hidden), targets.weigh(targets.values))
    return machine.nnet.get_B()


def _fit_adam(
    hidden: np.ndarray, targets: Targets, random: np.random.RandomState
) -> tuple[Solution, np.ndarray]:
    held, rest = targets.folds[0], np.concatenate(targets.folds[1:])
    weights = np.ones(len(hidden), np.float32) if targets.weights is None else targets.weights
    one_hot = np.eye(len(targets.mean), dtype=np.float32)[targets.y]
    coef = np.zeros((hidden.shape[1], one_hot.shape[1]), np.float32)
    intercept = np.log(targets.mean + 1e-9, dtype=np.float32)
    adam, losses = Adam([coef, intercept]), []
    for epoch in range(EPOCHS):
        for rows in batches(rest, BATCH, random):
            batch = hidden[rows]
            error = softmax(batch @ coef + intercept, axis=1) - one_hot[rows]
            error *= weights[rows, None] / len(rows)
            adam.step([batch.T @ error, error.sum(axis=0)], LEARNING_RATE)
        outputs = hidden[held] @ coef + intercept
        losses.append(-weights[held] @ (log_softmax(outputs, axis=1) * one_hot[held]).sum(axis=1))
        if np.argmin(losses) == epoch:
            best = coef.copy(), intercept.copy(), outputs
        elif epoch - np.argmin(losses) >= PATIENCE:
            break
    coef, intercept, outputs = best
    held_out = np.full(targets.values.shape, np.nan)
    held_out[held] = outputs
    return Solution(coef, 0.0, held_out), intercept

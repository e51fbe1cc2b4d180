import numpy as np
import pytest
from scipy.special import rel_entr

from fadm import SparseAutoencoder, StackedAutoencoder
from fadm.models.adam import Adam

RANDOM = np.random.default_rng(0)
X = 5 + RANDOM.normal(size=(700, 4)) @ RANDOM.normal(size=(4, 40))


@pytest.mark.parametrize("kind", [SparseAutoencoder, StackedAutoencoder])
def test_new_rows_of_low_rank_are_rebuilt(kind):
    model, new = kind(12).fit(X[:500]), X[500:]
    error = model.inverse_transform(model.transform(new)) - new
    assert np.mean(error**2) < 0.1 * new.var(axis=0).mean()


def test_the_penalty_pulls_activations_to_the_sparsity():
    free, held = (SparseAutoencoder(12, penalty=p).fit_transform(X).mean() for p in (0, 3))
    assert (held + 1) / 2 == pytest.approx(0.1, abs=0.04)
    assert (free + 1) / 2 > 0.3


@pytest.mark.parametrize(
    "model", [SparseAutoencoder(3, penalty=2), StackedAutoencoder(3)], ids=repr
)
def test_gradients_equal_finite_differences(model):
    batch = X[:9, :6]
    model.set_params(max_steps=3).fit(batch)
    model.coefs_ = [layer.astype(float) for layer in model.coefs_]
    model.intercepts_ = [layer.astype(float) for layer in model.intercepts_]

    def loss():
        code = model.transform(batch)
        error = (model.inverse_transform(code) - batch) / model.scale_
        active = (code.mean(axis=0) + 1) / 2
        divergence = rel_entr(0.1, active) + rel_entr(0.9, 1 - active)
        return np.sum(error**2) / 9 + getattr(model, "penalty", 0) * divergence.sum()

    gradients = model._gradients((batch - model.mean_) / model.scale_)[1]
    for values, gradient in zip(model.coefs_ + model.intercepts_, gradients, strict=True):
        before = loss()
        values.flat[1] += 1e-7
        assert (loss() - before) / 1e-7 == pytest.approx(gradient.flat[1], abs=1e-5)


def test_adam_moves_by_the_rate_against_a_steady_gradient():
    values = np.zeros(2, np.float32)
    adam = Adam([values])
    for _ in range(3):
        adam.step([np.float32([50, -0.2])], 0.1)
    np.testing.assert_allclose(values, [-0.3, 0.3], rtol=1e-4)

import numpy as np
import pytest

from fadm import CNNClassifier

torch = pytest.importorskip("torch")


def test_images_kept_as_a_tensor_train_the_same_network(monkeypatch):
    """That is how they lie on a GPU. The last batch is short."""
    images = np.random.default_rng(0).integers(0, 256, (7, 32, 32, 3), np.uint8)
    network = CNNClassifier("paddy", (94, 94), epochs=1, batch_size=4, random_state=0)
    expected = network.fit(images, np.arange(7) % 2).predict_proba(images), network.history_
    monkeypatch.setattr("fadm.networks.training.kept_on", lambda _, inputs: torch.tensor(inputs))
    np.testing.assert_array_equal(
        network.fit(images, np.arange(7) % 2).predict_proba(images), expected[0]
    )
    assert network.history_ == expected[1]

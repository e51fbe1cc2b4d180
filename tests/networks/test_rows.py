import subprocess
import sys

import numpy as np
import pytest

import fadm
from fadm.catalogue.named import DINOV2_WIDTH

WITHOUT_THE_EXTRA = """
import sys

class Absent:
    def find_spec(self, name, path=None, target=None):
        if name in ("torch", "transformers", "safetensors", "huggingface_hub"):
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent())
from fadm.catalogue.named import MODELS, make_model
from fadm.support.errors import InputError

networks = [n for n in MODELS if any(word in n for word in ("cnn", "dino", "net", "vgg"))]
assert len(networks) > 10
for name in set(networks) - {"genetic"}:
    try:
        make_model(name)[0].check_params()
    except InputError as error:
        assert 'pip install ".[cnn]"' in str(error), error
    else:
        raise AssertionError(name)
"""


def test_without_the_extra_every_row_says_what_to_install():
    subprocess.run([sys.executable, "-c", WITHOUT_THE_EXTRA], check=True)


def test_the_rldc_row_has_the_papers_table_2():
    settings = fadm.make_model("rldc-cnn")["classifier"].get_params()
    paper = {"optimizer": "adam", "learning_rate": 0.001, "batch_size": 32, "epochs": 30}
    paper |= {"size": (224, 224), "schedule": "constant", "patience": None}
    assert {name: settings[name] for name in paper} == paper


def test_a_network_runs_in_compare_and_survives_a_model_file(leaves, tmp_path):
    pytest.importorskip("torch")
    data = fadm.load_dataset(leaves).subset(np.r_[:8, 12:20])
    model = fadm.make_model("paddy-cnn").set_params(classifier__size=(94, 94), classifier__epochs=1)
    model["classifier"].preprocess[0].set_params(size=(40, 20))
    found = fadm.compare(data, {"paddy": model}, split="single", augment=9)
    assert found.history["val_loss"].notna().tolist() == [True]
    assert found.results["n_parameters"].tolist() == [1_570_560 + 513 * 512 + 513 * 2]

    fadm.save_model(model.fit(data.paths, data.labels), tmp_path / "paddy.fadm")
    loaded = fadm.load_model(tmp_path / "paddy.fadm")
    np.testing.assert_array_equal(loaded.predict_proba(data.paths), model.predict_proba(data.paths))


def test_joined_with_a_blind_network_plus_keeps_its_own_scaling():
    joined, plus = fadm.make_model("dinov2+plus"), fadm.make_model("plus-local")
    table = np.random.default_rng(0).lognormal(size=(9, len(plus["features"].feature_names())))
    scaled = joined["scale"].fit_transform(np.hstack([np.ones((9, DINOV2_WIDTH)), table]))
    np.testing.assert_allclose(scaled[:, DINOV2_WIDTH:], plus["scale"].fit_transform(table))
    assert sum(joined["classifier"].blocks) == scaled.shape[1]

import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone

from fadm import PretrainedFeatures, load_dataset
from fadm.catalogue.named import DINOV2_WIDTH
from fadm.support.errors import InputError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
safetensors = pytest.importorskip("safetensors.torch")

TOKENS = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 16}
MAPS = {"hidden_sizes": [4, 4, 8, 8], "depths": [1, 1, 1, 1]}
KINDS = {"resnet": MAPS, "convnext": MAPS} | dict.fromkeys(
    ["dinov2", "dinov2_with_registers", "vit"], TOKENS
)
IMAGES = np.random.default_rng(0).integers(0, 256, (3, 32, 32, 3), np.uint8)


def save_random(folder, kind="resnet", seed=0):
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(kind, image_size=32, **KINDS[kind])
    network = transformers.AutoModel.from_config(config).eval()
    network.save_pretrained(folder)
    return network


def published(name):
    extractor = PretrainedFeatures(name)
    try:
        extractor.check_params()
    except InputError:
        pytest.skip("Hugging Face cannot be reached")
    return extractor


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_gives_the_networks_own_pooled_output(kind, tmp_path):
    network = save_random(tmp_path, kind)
    scaling = {"image_mean": [0.1, 0.5, 0.9], "image_std": [0.5, 0.25, 1]}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(scaling))
    pixels = (IMAGES / 255 - scaling["image_mean"]) / scaling["image_std"]
    with torch.no_grad():
        output = network(torch.tensor(pixels).float().permute(0, 3, 1, 2))
    tokens = output.last_hidden_state
    expected = output.pooler_output.flatten(1)
    if KINDS[kind] is TOKENS:
        expected = torch.cat([tokens[:, 0], tokens[:, -4:].mean(1)], 1)
    extractor = PretrainedFeatures(tmp_path, 32)
    np.testing.assert_allclose(extractor.transform(IMAGES), expected, rtol=1e-3, atol=1e-4)
    assert PretrainedFeatures(tmp_path, 64).transform(IMAGES).shape == expected.shape


@pytest.mark.parametrize(
    ("kind", "width", "parameters"), [("vgg16", 512, 14_714_688), ("densenet121", 1024, 6_953_856)]
)
def test_timm_folders_load_with_their_published_sizes(kind, width, parameters, tmp_path):
    from fadm.networks.backbones import STACKS

    state = {f"features.{name}": value for name, value in STACKS[kind]().state_dict().items()}
    safetensors.save_file(state, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps({"architecture": kind}))
    extractor = PretrainedFeatures(tmp_path, 32)
    rows = extractor.transform(IMAGES)
    assert rows.shape == (3, width)
    assert np.isfinite(rows).all()
    assert extractor.count_parameters() == parameters


def test_rows_do_not_depend_on_neighbours_or_threads(tmp_path):
    save_random(tmp_path)
    images = [*IMAGES] * 12 + [IMAGES[0, :9, :, 0]]
    extractor = PretrainedFeatures(tmp_path, 32)
    table = clone(extractor).set_params(n_jobs=2).set_output(transform="pandas").transform(images)
    np.testing.assert_array_equal(table[::-1], extractor.transform(images[::-1]))
    assert list(table)[-1] == "resnet_7"


def test_new_weights_in_a_folder_are_not_answered_from_the_cache(tmp_path):
    Image.fromarray(IMAGES[0]).save(tmp_path / "a.png")
    extractor = PretrainedFeatures(tmp_path / "net", 32, cache=True)
    rows = []
    for seed in (0, 1):
        shutil.rmtree(tmp_path / "net", ignore_errors=True)
        save_random(tmp_path / "net", seed=seed)
        os.utime(tmp_path / "net/model.safetensors", (seed, seed))
        rows.append(extractor.transform([tmp_path / "a.png"]))
    assert not np.allclose(*rows)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", None, "Pickled weights are never loaded"),
        ("model.safetensors", b"cut short", "damaged"),
        ("model.safetensors", safetensors.save({"other": torch.ones(1)}), "is missing"),
        ("config.json", b"{", "cannot be read"),
        ("config.json", b'{"model_type": "bert"}', "Choose from"),
        ("config.json", b'{"architecture": "vgg16"}', "do not fit"),
    ],
    ids=["no weights", "truncated", "other weights", "not JSON", "not for images", "other kind"],
)
def test_an_unusable_folder_says_why(file, content, message, tmp_path):
    save_random(tmp_path)
    (tmp_path / file).unlink()
    if content:
        (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match=message):
        PretrainedFeatures(tmp_path, 32).transform(IMAGES)


def test_a_missing_folder_lists_the_names(tmp_path):
    with pytest.raises(InputError, match="dinov2, resnet50"):
        PretrainedFeatures(tmp_path / "absent").check_params()


def test_the_published_dinov2_matches_a_leaf_with_its_mirror_image(leaves):
    extractor = published("dinov2")
    images = [np.asarray(Image.open(path)) for path in load_dataset(leaves).paths[::24]]
    rows, mirrored = np.split(extractor.transform(images + [one[:, ::-1] for one in images]), 2)
    assert rows.shape == (3, DINOV2_WIDTH)
    assert np.linalg.norm(rows[:, None] - mirrored, axis=2).argmin(axis=1).tolist() == [0, 1, 2]

import io
import json
import pickle
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fadm
from fadm import InputError, load_model, save_model
from fadm.catalogue.named import DEFAULT_MODELS
from fadm.persistence.archive import FORMAT_VERSION
from fadm.persistence.codec import Decoder, Encoder

SAVED = Path(__file__).parents[1] / "models/saved"
X, y = np.random.default_rng(0).normal(size=(30, 4)), np.arange(30) % 3


@pytest.fixture(scope="module")
def photos(leaves):
    return fadm.load_dataset(leaves).subset(np.arange(0, 72, 4))


@pytest.fixture(scope="module")
def saved(photos, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "texture.fadm"
    save_model(fadm.make_model("texture").fit(photos.paths, photos.labels), path)
    return path


def edited(source, target, old, new, **entries):
    with zipfile.ZipFile(source) as archive:
        content = {name: archive.read(name) for name in archive.namelist()} | entries
    header = json.dumps(json.loads(content["model.json"]))
    assert old in header
    content["model.json"] = header.replace(old, new, 1)
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in content.items():
            archive.writestr(name, data)
    return target


def assert_round_trip(model, inputs, path):
    save_model(model, path)
    loaded, first = load_model(path), path.read_bytes()
    np.testing.assert_array_equal(loaded.predict_proba(inputs), model.predict_proba(inputs))
    np.testing.assert_array_equal(loaded.classes_, model.classes_)
    save_model(loaded, path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("name", DEFAULT_MODELS)
def test_a_named_model_reloads_with_identical_predictions(name, photos, tmp_path):
    model = fadm.make_model(name).fit(photos.paths, photos.labels)
    assert_round_trip(model, photos.paths[:4], tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 3e6


@pytest.mark.parametrize("name", ["rldc-cnn", "paddy-cnn"])
def test_a_cnn_reloads_with_identical_predictions(name, photos, tmp_path):
    pytest.importorskip("torch")
    small = {"size": (96, 96), "epochs": 1, "validation_fraction": 0, "patience": None}
    model = fadm.make_model(name)
    model[-1].set_params(**small, preprocess=model[-1].preprocess[:1])
    assert_round_trip(
        model.fit(photos.paths[:6], photos.labels[:6]), photos.paths[:2], tmp_path / "m"
    )


@pytest.mark.filterwarnings("error")
def test_a_pipeline_of_named_columns_reloads(tmp_path):
    table = pd.DataFrame(X, columns=list("abcd"))
    classifier = fadm.ELMClassifier(class_weight={0: 2, 1: 1, 2: 1})
    model = make_pipeline(fadm.Standardizer(), "passthrough", classifier)
    assert_round_trip(model.set_output(transform="pandas").fit(table, y), table, tmp_path / "m")


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
        lambda inner: (
            st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text() | st.integers(), inner)
        ),
        max_leaves=8,
    )
)
def test_any_plain_value_survives_json(value):
    assert (
        Decoder({}).decode(json.loads(json.dumps(Encoder().encode(value), allow_nan=False)))
        == value
    )


def test_the_current_format_has_a_saved_file():
    assert list(SAVED.glob(f"format-{FORMAT_VERSION}-*.fadm"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 4', '"version": 5', "newer format 5.*Upgrade"),
        ('"TextureFeatures": "', '"TextureFeatures": "0', "another version of TextureFeatures"),
        ('"class": "Standardizer"', '"class": "collections.Counter"', "not an estimator"),
        ('"class": "Standardizer"', '"class": "save_model"', "not an estimator"),
        (
            '"class": "Standardizer"',
            '"class": "fadm.persistence.codec.Pipeline"',
            "not an estimator",
        ),
        ('"params": {', '"params": {"cache": true, ', "cannot set 'cache'"),
        ('"mean_"', '"__class__"', "cannot set"),
        ('"temperature_"', '"other_"', "damaged"),
        ('"size": 256', '"size": 1000000', "size must be"),
    ],
)
def test_an_edited_file_is_refused_with_its_cause(saved, tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_model(edited(saved, tmp_path / "edited", old, new))


def test_a_file_cannot_choose_a_download(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("fadm.networks.weights._download", pytest.fail)
    network = {"class": "PretrainedFeatures", "params": {"network": "some/net"}, "state": {}}
    step = json.dumps(["net", {"estimator": network}])
    with pytest.raises(InputError, match="may not choose what is downloaded"):
        load_model(edited(saved, tmp_path / "edited", '"pipeline": [', f'"pipeline": [{step}, '))


def test_pickles_are_never_opened(saved, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    edited(saved, tmp_path / "inside", "", "", **{"0.npy": (tmp_path / "objects.npy").read_bytes()})
    (tmp_path / "whole").write_bytes(pickle.dumps({}))
    for name in ("inside", "whole"):
        with pytest.raises(InputError, match="not a fadm model"):
            load_model(tmp_path / name)


@given(st.floats(0, 0.999), st.booleans())
def test_a_cut_or_flipped_file_is_refused_or_unharmed(saved, share, cut):
    data = bytearray(saved.read_bytes())
    at = int(share * len(data))
    data[at] ^= 0xFF
    (path := saved.with_name("damaged")).write_bytes(data[:at] if cut else data)
    try:
        model = load_model(path)
    except InputError as error:
        assert str(path) in str(error)
    else:  # Such as a changed date in the ZIP's own index.
        np.testing.assert_array_equal(model[-1].coef_, load_model(saved)[-1].coef_)


def test_a_file_over_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr("fadm.persistence.archive.MAX_BYTES", 100)
    with pytest.raises(InputError, match="over the limits"):
        load_model(saved)


def test_the_cache_settings_of_the_saving_machine_are_left_behind(photos, tmp_path):
    model = fadm.make_model("texture", n_jobs=7).set_params(memory=str(tmp_path / "memory"))
    save_model(model.fit(photos.paths, photos.labels), tmp_path / "model")
    loaded = load_model(tmp_path / "model", n_jobs=2)
    assert (loaded.memory, loaded[0].cache, loaded[0].n_jobs) == (None, False, 2)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (fadm.make_model("texture"), "Only a fitted"),
        (
            make_pipeline(FunctionTransformer(lambda x: x), fadm.ELMClassifier()).fit(X, y),
            "no lambda",
        ),
    ],
)
def test_a_failed_save_keeps_the_old_file(model, message, tmp_path):
    (tmp_path / "model").write_text("old")
    with pytest.raises(InputError, match=message):
        save_model(model, tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


PIXELS = {"estimator": {"class": "RawPixels", "params": {"size": 512}, "state": {}}}
JOINED = {"class": "JoinedFeatures", "params": {"extractors": [PIXELS] * 10}, "state": {}}


def claimed_array():
    header = {"descr": "<f8", "fortran_order": False, "shape": (30_000_000,)}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return {"0.npy": file.getvalue()}


@pytest.mark.parametrize(
    ("old", "new", "entries"),
    [
        ('"n_features_in_": 14', '"n_features_in_": 30000000', {}),
        ('"pipeline": [', f'"pipeline": [{json.dumps(["many", {"estimator": JOINED}])}, ', {}),
        ('"info": null', '"info": [' + "[]," * 3_000_000 + "0]", {}),
        ("", "", claimed_array()),
    ],
    ids=["columns", "names", "lists", "array"],
)
def test_a_small_file_cannot_claim_much_memory(saved, tmp_path, old, new, entries):
    path = edited(saved, tmp_path / "edited", old, new, **entries)
    tracemalloc.start()
    with pytest.raises(InputError, match=r"over the limit|smaller than it claims"):
        load_model(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6

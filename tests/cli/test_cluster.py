import ctypes
import os
import subprocess
import sys

import cloudpickle
import joblib
import pandas as pd
import psutil
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import fadm
from fadm.support.parallel import run_tasks

UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")
if UNDER_WINE and sys.version_info < (3, 13):
    pytest.skip("Dask waits for a coarse clock, which Wine lacks", allow_module_level=True)

distributed = pytest.importorskip("distributed")
MODELS = "dicdm,kpca,rf-select,border"


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def local(leaves):
    return fadm.compare(leaves, MODELS, folds=3, augment=40, cache=False)


def test_the_command_on_workers_gives_the_local_results(cluster, local, leaves, tmp_path):
    options = ["--models", MODELS, "--folds", "3", "--augment", "40", "--no-cache"]
    command = [sys.executable, "-m", "fadm", "compare", leaves, "--out", tmp_path, *options]
    subprocess.run([*command, "--scheduler", cluster.scheduler_address], check=True)
    assert cluster.scheduler.n_tasks > 0
    found = pd.read_csv(tmp_path / "predictions.csv")
    assert list(found["predicted"]) == list(local.predictions["predicted"])
    assert list(found["confidence"]) == pytest.approx(list(local.predictions["confidence"]), 1e-5)


@pytest.mark.parametrize("stage", ["Reading images", "Testing models"])
def test_a_worker_killed_mid_run_changes_nothing(stage, cluster, local, leaves):
    with distributed.Client(cluster) as client, joblib.parallel_config(backend="dask"):
        client.wait_for_workers(2)
        victims = list(client.run(os.getpid).values())[:1]

        def kill_once(now, done, total):
            if now == stage and 0 < done < total and victims:
                psutil.Process(victims.pop()).kill()

        found = fadm.compare(leaves, MODELS, folds=3, augment=40, cache=False, progress=kill_once)
    assert not victims
    pd.testing.assert_frame_equal(found.predictions, local.predictions, check_exact=True)


class Greenness(fadm.FeatureExtractor):
    """A whole feature family. Setting `version` lets it be cached."""

    version = 1

    def feature_names(self):
        return ["green_mean", "green_spread"]

    def transform_one(self, image):
        return [image[..., 1].mean(), image[..., 1].std()]


def test_a_new_family_runs_through_compare_the_workers_and_the_cache(cluster, leaves, monkeypatch):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # As a script's class would be.
    model = make_pipeline(fadm.LesionSegmenter(), Greenness(), GaussianNB())
    with distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        remote = fadm.compare(leaves, {"own": model}, folds=3)
    data = remote.dataset
    folds = fadm.SceneKFold(3)
    expected = cross_val_score(model, data.paths, data.labels, groups=data.groups, cv=folds)
    assert remote.results["accuracy"][0] == pytest.approx(expected.mean())
    monkeypatch.setattr("fadm.engine.photo.decode", lambda *_: pytest.fail("not cached"))
    cached = fadm.compare(leaves, {"own": model}, folds=3)
    pd.testing.assert_frame_equal(cached.predictions, remote.predictions)


def test_networks_and_large_tables_are_spread_too(cluster, leaves, monkeypatch):
    monkeypatch.setattr("fadm.evaluation.cross_validation._PARALLEL_BYTES", 0)
    monkeypatch.setattr(
        "fadm.evaluation.cross_validation.fit_clone", lambda *_: pytest.fail("fitted here")
    )
    with distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        found = fadm.compare(leaves, "gldm", folds=3)
    monkeypatch.undo()
    pd.testing.assert_frame_equal(found.results, fadm.compare(leaves, "gldm", folds=3).results)


def test_workers_that_keep_dying_or_have_another_fadm_stop_the_run(cluster, monkeypatch):
    with distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        with monkeypatch.context() as patch:
            patch.setattr(fadm, "__version__", "0.0")
            with pytest.raises(fadm.InputError, match=r"cannot import fadm 0\.0"):
                list(run_tasks(abs, [(1,)], -1))
        with pytest.raises(fadm.InputError, match="keep dying"):
            list(run_tasks(os._exit, [(1,)] * 20, -1))

"""The outline network, and the script that trains it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest

import fadm
from fadm.segmentation import network


def test_the_weights_are_small():
    assert network.WEIGHTS.stat().st_size < 2_000_000


def test_threads_and_earlier_sizes_change_no_score():
    leaf = fadm.draw_leaf("leaf_blast", 0, "field").image
    photos = [leaf, leaf[:90], leaf[:, :30], leaf[::-1]] * 4
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(network.score_pixels, photos))
    for photo, scores in zip(photos[::-1], together[::-1], strict=True):
        np.testing.assert_array_equal(scores.leaf, network.score_pixels(photo).leaf)


@pytest.mark.parametrize("backdrop", ["field", "white", "grey", "black"])
def test_a_field_is_told_from_a_sheet(backdrop):
    scores = network.score_pixels(fadm.draw_leaf("brown_spot", 1, backdrop, natural=True).image)
    assert (scores.field > 0) == (backdrop == "field")


@pytest.mark.filterwarnings("ignore")
def test_opencv_runs_a_freshly_trained_network_as_pytorch_does(tmp_path, monkeypatch):
    torch, _ = pytest.importorskip("torch", "2.9"), pytest.importorskip("onnx")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "training")
    import train_outline as script

    monkeypatch.setattr(script, "BATCH", 2)
    trained = script.UNet().to(memory_format=torch.channels_last)
    first = trained.wide.change[0].weight.detach().clone()
    script.train(trained, list(script.drawn(3)), 2, 0.01, seed=0)
    assert not torch.equal(first, trained.wide.change[0].weight)
    script.export(trained, tmp_path / "outline.onnx")
    opened = cv2.dnn.readNetFromONNX(str(tmp_path / "outline.onnx"))
    tones = network.network_input(fadm.draw_leaf("healthy").image[:64, :96])[None]
    opened.setInput(tones)
    np.testing.assert_allclose(opened.forward(), trained(torch.tensor(tones)).detach(), atol=1e-4)

"""Both jobs from start to finish, in Chromium, on a small laptop's screen."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from reviewing import CHROMIUM, chromium, drag, place_on

import fadm

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=120_000)  # The first run compiles the kernels.
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

CLASSES = ["brown_spot", "healthy", "<img src=x>leaf_blast"]
HAS_COLOUR = """([r, g, b]) => {
  const canvas = document.querySelector("#measure-viewer canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const matches = (at) => data[at] === r && data[at + 1] === g && data[at + 2] === b;
  return data.some((value, at) => at % 4 === 0 && matches(at));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(browser):
    """No tab may raise an error, spill out of its window, or ask anything of another address."""
    context, errors = browser.new_context(viewport={"width": 1280, "height": 620}), []

    def open_tab(client, screen=""):
        page = context.new_page()
        page.asked = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: page.asked.append(request.url.removeprefix(client.url)))
        page.goto(client.url + screen)
        return page

    yield open_tab
    assert errors == []
    for page in context.pages:
        assert [url for url in page.asked if "://" in url] == []
        assert page.eval_on_selector(
            "main", "m => m.scrollWidth <= m.clientWidth && m.scrollHeight <= m.clientHeight"
        )
    context.close()


def saved(out):
    table = pd.read_csv(out / "labels.csv", keep_default_na=False)
    return dict(zip((Path(path).name for path in table["path"]), table["label"], strict=True))


def answer(page, key):
    """Presses a key, and returns the name of the photo that it was for."""
    name = page.inner_text("#label-name")
    page.keyboard.press(key)
    expect(page.locator("#label-name")).not_to_have_text(name)
    return name


def settle(page, status):
    expect(page.locator("#status")).to_contain_text(status)
    expect(page.locator("#severity")).to_have_attribute("aria-busy", "false")


def test_labelling_from_start_to_finish(serve, open_tab, tmp_path):
    page, out, given = open_tab(serve()), tmp_path / "out", {}
    page.click("a.card[href='#label']")
    expect(page.locator("#label-name")).not_to_be_empty()
    for name in ("spot", *CLASSES[1:]):
        page.keyboard.press("n")
        page.keyboard.type(f"{name}\n")
        expect(page.locator("#classes")).to_contain_text(name)
    page.click("#edit-classes")
    page.fill("dialog input >> nth=0", "Healthy")
    page.keyboard.press("Enter")
    expect(page.locator("#class-problem")).to_contain_text("already")
    page.fill("dialog input >> nth=0", CLASSES[0])
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_be_hidden()

    for _ in range(5):
        truth = page.inner_text("#label-name").split("-")[0]
        at = [name.endswith(truth) for name in CLASSES].index(True)
        given[answer(page, str(at + 1))] = CLASSES[at]
    given[answer(page, "s")] = ""
    mistake = answer(page, "1")
    answer(page, "u")
    assert page.inner_text("#label-name") == mistake
    assert saved(out) == given

    # A correction, in the photos that are sorted as healthy.
    page.click("#pile-classes button[value='healthy']")
    expect(page.locator("#pile-classes [aria-pressed='true']")).to_contain_text("healthy")
    page.click("#pile button >> nth=-1")
    expect(page.locator("#label-why")).to_contain_text("Sorted as healthy")
    corrected = page.inner_text("#label-name")
    page.fill("#class-name", "rust")
    page.keyboard.press("Enter")
    page.dblclick("#classes button[value='rust']", delay=100)
    given[corrected] = "rust"
    page.click("#save-model")
    expect(page.locator("#job-model")).to_have_attribute("data-state", "done")
    assert saved(out) == given
    assert page.inner_text("#job-model pre").startswith("fadm train ")
    with page.expect_download() as download:
        page.click("#job-model a:text('model.fadm')")
    assert set(fadm.load_model(download.value.path()).classes_) == set(given.values()) - {""}
    assert page.locator("img[src='x']").count() == 0


def test_measuring_from_start_to_finish(serve, open_tab, tmp_path):
    (data := tmp_path / "data").mkdir()
    leaf = fadm.draw_leaf("leaf_blast", backdrop="white")
    Image.fromarray(leaf.image).save(data / "leaf.png")
    (data / "unreadable.jpg").write_text("no photo")
    client, out = serve(data), tmp_path / "out"
    page = open_tab(client, "#measure")
    expect(page.locator("#severity-share")).to_contain_text("%")
    default = page.inner_text("#severity-share")
    page.wait_for_function(HAS_COLOUR, arg=[0, 229, 255])

    # Healthy tissue that is painted as a lesion changes the answer, until it is undone.
    healthy = place_on(leaf.leaf & ~leaf.lesion)
    drag(page, leaf.leaf.shape, healthy, healthy + 0.02)
    settle(page, "Saved: a stroke on")
    assert page.inner_text("#severity-share") != default
    page.keyboard.press("Control+z")
    expect(page.locator("#severity-share")).to_have_text(default)
    assert not (out / "strokes.csv").exists()

    for key, mask in zip("123", (~leaf.leaf, leaf.leaf & ~leaf.lesion, leaf.lesion), strict=True):
        page.keyboard.press(key)
        drag(page, mask.shape, place_on(mask))
    settle(page, "Saved: a stroke on")
    painted = client.layer(0)
    for channel, mask in enumerate((leaf.lesion, leaf.leaf & ~leaf.lesion, ~leaf.leaf)):
        assert mask[painted[..., channel] > 0].mean() > 0.9

    # With the keyboard, and zoomed in on the middle. Then it is erased again.
    for key in ("+", "+", "2", "Enter", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    settle(page, "Saved: a stroke on")
    assert 0 < np.count_nonzero((client.layer(0) != painted).any(axis=2)) < 50
    for key in ("e", "]", "]", "Enter", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    settle(page, "Saved: a stroke on")
    assert np.count_nonzero(client.layer(0)[..., 3]) <= np.count_nonzero(painted[..., 3])
    shown = page.inner_text("#severity-share")

    page.keyboard.press("n")
    expect(page.locator("#measure-viewer")).to_contain_text("This photo cannot be read: not a JPEG")
    page.fill("#strip-name", "LEAF")
    expect(page.locator("#strip button")).to_have_count(1)
    page.click("#measure-all")
    expect(page.frame_locator("#report").locator("h1")).to_contain_text("Disease severity")
    [share] = pd.read_csv(out / "severity/severity.csv")["diseased_share"]
    assert shown == f"{share:.1%} diseased"


def test_two_tabs_and_a_server_that_stops(serve, open_tab, tmp_path):
    client = serve()
    client.add_classes("a", "b")
    first, second = open_tab(client, "#label"), open_tab(client, "#label")
    for page in (first, second):
        expect(page.locator("#label-name")).not_to_be_empty()
    given = {answer(first, "1"): "a"}
    answer(second, "2")
    expect(second.locator("#problem")).to_contain_text("That was kept")
    given[answer(second, "2")] = "b"

    client.close()
    second.keyboard.press("1")
    expect(second.locator("#problem")).to_contain_text("The review has stopped")
    expect(second.locator("#status")).to_have_text("Not saved")
    assert saved(tmp_path / "out") == given


def test_a_large_collection_loads_only_what_is_shown(serve, open_tab, photos, tmp_path):
    (data := tmp_path / "data").mkdir()
    for number in range(150):
        shutil.copy(min(photos.iterdir()), data / f"{number}.png")
    page = open_tab(serve(data), "#label")
    page.wait_for_function("() => document.querySelector('#pile :nth-child(6) img')?.naturalWidth")
    assert page.locator("#pile button").count() == 60
    assert sum(url.endswith("small.jpg") for url in page.asked) < 20
    page.click("#pile-pages button >> nth=1")
    expect(page.locator("#pile-pages")).to_contain_text("61–120 of 150")

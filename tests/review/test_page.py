"""Each job from start to finish, in a browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from reviewing import answer, confirm, drag, listed, look, look_over, place_on, saved_labels

import fadm

expect = pytest.importorskip("playwright.sync_api").expect

CLASSES = ["brown_spot", "healthy", "<img src=x>leaf_blast"]
HAS_COLOUR = """([r, g, b]) => {
  const canvas = document.querySelector("#measure-viewer canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const matches = (at) => data[at] === r && data[at + 1] === g && data[at + 2] === b;
  return data.some((value, at) => at % 4 === 0 && matches(at));
}"""
FILLS_THE_WIDTH = """(screen) => {
  const canvas = document.querySelector(`#${screen}-viewer canvas`);
  return canvas.width && canvas.getContext("2d").getImageData(1, 1, 1, 1).data[3] > 0;
}"""


def settle(page, status):
    expect(page.locator("#status")).to_contain_text(status)
    expect(page.locator("#severity")).to_have_attribute("aria-busy", "false")


def test_labelling_from_start_to_finish(serve, open_tab, tmp_path):
    page, out, given = open_tab(serve()), tmp_path / "out", {}
    page.click("a.card[href='#label']")
    expect(page.locator("#label-name")).not_to_be_empty()
    page.keyboard.press("n")
    page.keyboard.type("\n".join(["spot", *CLASSES[1:], ""]))
    expect(page.locator("#classes button")).to_have_count(3)
    page.click("#edit-classes")
    page.fill("#class-rows input >> nth=0", "Healthy")
    page.keyboard.press("Enter")
    expect(page.locator("#class-problem")).to_contain_text("already")
    page.fill("#class-rows input >> nth=0", CLASSES[0])
    page.keyboard.press("Enter")
    expect(page.locator("#class-dialog")).to_be_hidden()

    for _ in range(5):
        truth = page.inner_text("#label-name").split("-")[0]
        at = [name.endswith(truth) for name in CLASSES].index(True)
        given[answer(page, str(at + 1))] = CLASSES[at]
    given[answer(page, "s")] = ""
    mistake = answer(page, "1")
    answer(page, "u")
    assert page.inner_text("#label-name") == mistake
    assert saved_labels(out) == given

    # A correction, in the photos that are sorted as healthy.
    page.click("#pile-classes button[value='healthy']")
    expect(page.locator("#pile-classes [aria-pressed='true']")).to_contain_text("healthy")
    page.click(f"#pile [title='{listed(page)[-1]}']")
    expect(page.locator("#label-why")).to_contain_text("Sorted as healthy")
    corrected = look(page)
    page.fill("#class-name", "rust")
    page.keyboard.press("Enter")
    page.dblclick("#classes button[value='rust']", delay=100)
    given[corrected] = "rust"
    page.click("#save-model")
    expect(page.locator("#job-model")).to_have_attribute("data-state", "done")
    assert saved_labels(out) == given
    assert "fadm " not in page.inner_text("#results")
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


def test_checking_from_start_to_finish(sorted_review, open_tab, tmp_path):
    page, out = open_tab(sorted_review, "#check"), tmp_path / "out"
    given, tile = saved_labels(out), page.locator("#pile button").nth
    page.wait_for_selector("#pile button")
    page.keyboard.press("1")
    expect(page.locator("#hint")).to_contain_text("Click some photos first")
    names = look_over(page)
    pile = sorted_review("label/pile/predicted?class=brown_spot")["photos"]
    assert names == [photo["name"] for photo in pile]

    # Two are corrected, of which one wrongly; a range is accepted; and one is skipped.
    for at in (0, 5, 1, 5):
        tile(at).click()
    page.keyboard.press("c")
    expect(page.locator("#hint")).to_contain_text("some photos are selected")
    page.keyboard.press("2")
    tile(2).click()
    tile(4).click(modifiers=["Shift"])
    page.keyboard.press("a")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("#enlarged")).to_contain_text(names[5])
    page.keyboard.press("s")
    expect(page.locator("#pile .answered")).to_have_count(6)
    given |= dict(zip(names, [*["healthy"] * 2, *["brown_spot"] * 3, ""], strict=False))
    assert (listed(page), saved_labels(out)) == (names, given)

    expect(page.locator("#confirm")).to_contain_text(f"these {len(names) - 6} as brown_spot")
    confirm(page)
    assert saved_labels(out) == dict.fromkeys(names, "brown_spot") | given
    page.keyboard.press("u")
    expect(tile(0)).to_have_attribute("title", names[0])
    assert saved_labels(out) == given
    while listed(page):
        confirm(page)
    labels = saved_labels(out)
    assert len(labels) == 36

    page.click("#pile-kinds [value='disputed']")
    expect(page.locator("#pile-note")).to_contain_text("takes these for another class")
    wrong = {name for name, label in labels.items() if label and not name.startswith(label)}
    assert set(look_over(page)) == wrong != set()
    page.keyboard.press("Control+a")
    page.keyboard.press("a")
    expect(page.locator("#pile .answered")).to_have_count(len(wrong))
    assert all(name.startswith(label) for name, label in saved_labels(out).items())

    page.keyboard.press("/")
    page.keyboard.type("BLAST 0011")
    expect(page.locator("#pile button")).to_have_count(1)
    assert listed(page) == ["leaf_blast-0011.png"]


def test_a_colleague_downloads_a_models_answers(serve, open_tab, old_model, photos, run, tmp_path):
    page = open_tab(serve(model=old_model))
    page.click("a.card[href='#check']")
    assert listed(page)
    run("predict", old_model, photos, "--out", "expected.csv", "--jobs", 1)
    expected = pd.read_csv(tmp_path / "expected.csv")
    for link, read in (("Excel", pd.read_excel), ("CSV", pd.read_csv)):
        with page.expect_download() as download:
            page.click(f"#pile-foot a:text('{link}')")
        table = read(download.value.path())
        assert table["answer"].tolist() == expected["predicted"].tolist()
        np.testing.assert_allclose(table["confidence"], expected["confidence"], atol=1e-3)
    page.click("nav a[href='#results']")
    page.click("#job-model .start")
    expect(page.locator("#job-model .files")).to_have_text("predictions.csv (Excel)")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/predictions.csv"), expected)


def test_a_reload_keeps_the_photo_and_the_zoom(sorted_review, open_tab):
    for screen, tiles in (("label", "#pile"), ("measure", "#strip")):
        page = open_tab(sorted_review, f"#{screen}")
        page.wait_for_selector(f"#{screen}-name:not(:empty)")
        page.fill(f"{tiles}-name", "healthy-0007")
        page.click(f"{tiles} [title='healthy-0007.png']:only-child")
        expect(page.locator(f"#{screen}-viewer .message")).to_be_hidden()
        for key in "++":
            page.keyboard.press(key)
        page.wait_for_function(FILLS_THE_WIDTH, arg=screen)
        page.reload()
        expect(page.locator(f"#{screen}-name")).to_have_text("healthy-0007.png")
        page.wait_for_function(FILLS_THE_WIDTH, arg=screen)


def test_long_names_stay_distinguishable(serve, open_tab, photos, tmp_path):
    stem = "2026-06-01_trial_of_varieties_{}_upper_leaves_photographed_in_the_morning_{}.png"
    names = [
        *(f"{month}/{stem.format('north', 1)}" for month in ("june", "july")),
        *(f"june/{stem.format(block, n)}" for block in ("south", "sough") for n in (1, 2, 12)),
        *(f"june/{'x' * 40}{middle}{'x' * 40}.png" for middle in "ab"),
    ]
    for name, photo in zip(names, photos.iterdir(), strict=False):
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, tmp_path / "data" / name)
    page = open_tab(serve(tmp_path / "data"), "#label")
    assert sorted(listed(page)) == sorted(names)
    shown = page.locator("#pile span:last-child")
    assert len(set(shown.all_text_contents())) == len(names)
    assert shown.evaluate_all("all => all.every((one) => one.scrollWidth <= one.clientWidth)")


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

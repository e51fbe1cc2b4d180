"""How long the page of `fadm review` keeps its user waiting, timed inside Chromium.

python benchmarks/review.py label COLLECTION [--model FILE]
python benchmarks/review.py stroke COLLECTION --phone MANIFEST

`label` times a key, until the next photo is drawn. Its labels are made up. Run it twice: the first
run fills the cache. `stroke` adds to the collection some photos of a manifest, enlarged to 12
megapixels. It times a stroke on those, until the new overlay is drawn. Each baseline is the same
step through the Python functions, on the files that the page saved.
"""

import argparse
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from photos import sample

import fadm

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from reviewing import Client, drag, launched, place_on

LABELS, PAINTED_PHOTOS = 24, 4
LOOKING_MILLISECONDS = 500
"""A quick user's pause between two actions, in which the lists load."""
WATCH = """([event, selector, options]) => {
  window.waited = new Promise((resolve) => {
    let start;
    addEventListener(event, () => (start = performance.now()), { once: true, capture: true });
    const element = document.querySelector(selector), before = element.textContent;
    new MutationObserver((changes, observer) => {
      if (options.attributes ? element.ariaBusy === "true" : element.textContent === before) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    }).observe(element, options);
  });
}"""


@contextmanager
def opened(data, out, screen, model=None):
    start = time.perf_counter()
    with fadm.review(data, out, model=model, browser=False, wait=False) as review:
        client = Client(review.url)
        if screen == "label" and not client.overview()["classes"]:
            client.add_classes(*"abc")
        print(f"{client('about')['photos']:,} photos, ready in {time.perf_counter() - start:.1f} s")
        with launched() as browser:
            page = browser.new_page(viewport={"width": 1366, "height": 680})
            page.goto(f"{review.url}#{screen}")
            page.wait_for_selector(f"#{screen}-name:not(:empty)")
            page.wait_for_timeout(2 * LOOKING_MILLISECONDS)
            loaded = page.evaluate("performance.getEntriesByType('resource')")
            size = sum(entry["encodedBodySize"] for entry in loaded)
            print(f"The page loaded {size >> 10} KiB in {len(loaded)} requests")
            yield page


def waited(page):
    seconds = page.evaluate("window.waited") / 1000
    page.wait_for_timeout(LOOKING_MILLISECONDS)
    return seconds


def report(what, times, baseline, name):
    median = np.median(times)
    print(f"{what}: median {median:.2f} s, slowest of {len(times)} {max(times):.2f} s")
    print(f"{name}: {baseline:.2f} s, which is {baseline / median:.1f} times as long")


def label(data, model, folder):
    times = []
    with opened(data, folder, "label", model) as page:
        for step in range(LABELS):
            page.evaluate(WATCH, ["keydown", "#label-name", {"childList": True}])
            page.keyboard.press("123"[step % 3])
            times.append(waited(page))
    start = time.perf_counter()
    fadm.pick(data, 1, labelled=folder / "labels.csv", model=model and fadm.load_model(model))
    report("Label to next photo", times, time.perf_counter() - start, "fadm.pick")


def stroke(data, manifest, folder):
    large = fadm.load_dataset(sample(manifest, folder, PAINTED_PHOTOS, phone=True)).paths
    paths = [*large, *fadm.load_dataset(data, labelled=False).paths]
    pd.DataFrame({"path": paths}).to_csv(listed := folder / "all.csv", index=False)
    masks = [fadm.leaf_masks(path) for path in large]
    # Photos with a dot on them are listed apart, where they are easy to find.
    with fadm.review(listed, folder / "out", browser=False, wait=False) as review:
        for number, (leaf, _) in enumerate(masks):
            Client(review.url).paint(number, "background", place_on(~leaf).tolist())

    times = []
    with opened(listed, folder / "out", "measure") as page:
        page.click("#strip-kinds [value='painted']")
        for number, (leaf, lesion) in enumerate(masks):
            page.click(f"#strip [value='{number}']")
            page.wait_for_selector("#severity[aria-busy='false']")
            for key, mask in zip("321", (lesion, leaf & ~lesion, ~leaf), strict=True):
                page.keyboard.press(key)
                page.evaluate(WATCH, ["pointerup", "#severity", {"attributes": True}])
                drag(page, mask.shape, place_on(mask), place_on(mask) + 0.01)
                times.append(waited(page))
    start = time.perf_counter()
    fadm.segment(large[-1], segmenter=fadm.teach(folder / "out/strokes.csv"))
    baseline = time.perf_counter() - start
    report("Stroke to new overlay", times, baseline, "fadm.teach and fadm.segment")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["label", "stroke"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--phone", type=Path, required="stroke" in sys.argv[1:2])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.step == "label":
            label(arguments.data, arguments.model, Path(scratch))
        else:
            stroke(arguments.data, arguments.phone, Path(scratch))

"""How much the page of `fadm review` asks of its user: waiting, timed in Chromium, and actions.

python benchmarks/review.py label COLLECTION [--model FILE] [--labelled N]
python benchmarks/review.py stroke COLLECTION --phone MANIFEST
python benchmarks/review.py check MANIFEST
python benchmarks/review.py quarters FOLDER --out FOLDER --photos N

`label` times a key, until the next photo is drawn. Its labels are made up. Run it twice: the first
run fills the cache. `stroke` adds to the collection some photos of a manifest, enlarged to 12
megapixels. It times a stroke on those, until the new overlay is drawn. Each baseline is the same
step through the Python functions, on the files that the page saved.

`check` counts the keys and clicks that give every photo the manifest's label, for a simulated user
who makes no mistakes. `quarters` makes a large collection from a folder's small photos.
"""

import argparse
import itertools
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from photos import sample
from PIL import Image

import fadm

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from reviewing import Client, answer, confirm, drag, launched, listed, look_over, place_on

LABELS, PAINTED_PHOTOS, PICKS_A_CLASS = 24, 4, 5
SMALL_BYTES = 60_000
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
def opened(data, out, screen, model=None, labelled=0):
    start = time.perf_counter()
    with fadm.review(data, out, model=model, browser=False, wait=False) as review:
        client = Client(review.url)
        if screen == "label" and not client.overview()["classes"]:
            client.add_classes(*"abc")
        for first in range(0, labelled, 1000):
            client.label_all({n: "abc"[n % 3] for n in range(first, min(first + 1000, labelled))})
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


def label(data, model, labelled, folder):
    times = []
    with opened(data, folder, "label", model, labelled) as page:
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
    pd.DataFrame({"path": paths}).to_csv(table := folder / "all.csv", index=False)
    masks = [fadm.leaf_masks(path) for path in large]
    # Photos with a dot on them are listed apart, where they are easy to find.
    with fadm.review(table, folder / "out", browser=False, wait=False) as review:
        for number, (leaf, _) in enumerate(masks):
            Client(review.url).paint(number, "background", place_on(~leaf).tolist())

    times = []
    with opened(table, folder / "out", "measure") as page:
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


def check(manifest, folder):
    dataset, actions = fadm.load_dataset(manifest), Counter()
    truth, classes = (
        dict(zip(dataset.names, dataset.labels, strict=True)),
        sorted({*dataset.labels}),
    )
    keys = {name: str(classes.index(label) + 1) for name, label in truth.items()}
    with fadm.review(manifest, folder, browser=False, wait=False) as review, launched() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 680})
        Client(review.url).overview()
        page.goto(f"{review.url}#label")
        page.click("#class-name")
        page.keyboard.type("\n".join([*classes, ""]))
        page.keyboard.press("Escape")
        page.wait_for_selector(f"#classes :nth-child({len(classes)}) kbd")
        actions["naming the classes"] = len(classes) + 2
        for _ in range(PICKS_A_CLASS * len(classes)):
            answer(page, keys[page.inner_text("#label-name")])
            actions["picks"] += 1
        page.click("nav [href='#check']")
        page.wait_for_selector("[data-mode='check']")
        actions["opening Check"] = 1
        while listed(page):
            guess = page.get_attribute("#pile-classes [aria-pressed='true']", "value")
            wrong = [name for name in look_over(page) if truth[name] != guess]
            for key, names in itertools.groupby(sorted(wrong, key=keys.get), keys.get):
                for name in names:
                    page.get_by_title(name, exact=True).click()
                    actions["selecting a wrong one"] += 1
                page.keyboard.press(key)
                actions["correcting"] += 1
            confirm(page)
            actions["confirming a page"] += 1
    saved = fadm.load_dataset(folder / "labels.csv")
    names = {
        Path(path).resolve(): name for path, name in zip(dataset.paths, dataset.names, strict=True)
    }
    pairs = zip(saved.paths, saved.labels, strict=True)
    right = sum(truth[names[Path(path).resolve()]] == label for path, label in pairs)
    print(f"{right:,} of {len(truth):,} right in {actions.total()} actions: {dict(actions)}")


def quarters(data, out, count):
    """Each small photo, and then its quarters."""
    files = [f for f in sorted(data.rglob("*.[jJ][pP][gG]")) if f.stat().st_size < SMALL_BYTES]
    out.mkdir(parents=True)
    corners = [None, *itertools.product((0, 1), repeat=2)]
    for number, (corner, file) in zip(
        range(count), itertools.product(corners, files), strict=False
    ):
        photo = Image.open(file).convert("RGB")
        if corner:
            half = np.array(photo.size) // 2
            photo = photo.crop(np.r_[half * corner, half * corner + half].tolist())
        photo.save(out / f"{number:05}.jpg", quality=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["label", "stroke", "check", "quarters"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--labelled", type=int, default=0)
    parser.add_argument("--phone", type=Path, required="stroke" in sys.argv[1:2])
    parser.add_argument("--out", type=Path, required="quarters" in sys.argv[1:2])
    parser.add_argument("--photos", type=int, default=20_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.step == "label":
            label(arguments.data, arguments.model, arguments.labelled, Path(scratch))
        elif arguments.step == "stroke":
            stroke(arguments.data, arguments.phone, Path(scratch))
        elif arguments.step == "check":
            check(arguments.data, Path(scratch))
        else:
            quarters(arguments.data, arguments.out, arguments.photos)

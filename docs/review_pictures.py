"""Takes the screenshots of review.md, on synthetic leaves. It needs Chromium on PATH.

python docs/review_pictures.py
"""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

import fadm

DOCS = Path(__file__).resolve().parent
sys.path.append(str(DOCS.parent / "tests"))
from reviewing import Client, drag, launched, place_on  # noqa: E402

CLASSES = {"brown_spot": "Brown spot", "leaf_blast": "Blast", "healthy": "Healthy"}
PHOTOS, LABELS = 84, 8


def screenshot(page, name):
    page.wait_for_timeout(4000)  # For the lists.
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(
        DOCS / "pictures" / name, quality=80, optimize=True
    )


def main(page):
    Path("photos").mkdir()
    kinds = [list(CLASSES)[number % len(CLASSES)] for number in range(PHOTOS)]
    leaves = [fadm.draw_leaf(kind, number) for number, kind in enumerate(kinds)]
    for number, leaf in enumerate(leaves):
        Image.fromarray(leaf.image).save(f"photos/leaf-{number:02}.png")

    with fadm.review("photos", "work", browser=False, wait=False) as review:
        client = Client(review.url)
        client.add_classes(*CLASSES.values())
        for _ in range(LABELS):
            number = client.overview()["next"]["number"]
            client.label(number, CLASSES[kinds[number]], "spread")
        page.goto(f"{review.url}#label")
        screenshot(page, "review-label.jpg")

        page.goto(f"{review.url}#check")
        page.click("#pile button >> nth=2")
        screenshot(page, "review-check.jpg")

        page.goto(f"{review.url}#measure")
        page.click("#strip [value='1']")
        page.wait_for_selector("#severity[aria-busy='false']")
        leaf = leaves[1]
        masks = ~leaf.leaf, leaf.leaf & ~leaf.lesion, leaf.lesion
        for key, mask, length in zip("123", masks, (0.05, 0.05, 0.01), strict=True):
            page.keyboard.press(key)
            x, y = place_on(mask)
            drag(page, mask.shape, (x - length, y), (x + length, y))
        screenshot(page, "review-measure.jpg")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), launched() as browser:
        main(browser.new_page(viewport={"width": 1200, "height": 640}))

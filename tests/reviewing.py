"""Using a review that was started on this machine: as its page does, or in a browser."""

import http.client
import io
import json
import os
import shlex
import shutil
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np
import pandas as pd
from PIL import Image

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
FIREFOX_PREFERENCES = {"network.proxy.type": 0, "network.dns.disabled": True}
SEEN_MILLISECONDS, PAGE_SEEN_MILLISECONDS = 220, 620
NO_ANSWER = {"label": "", "picked": ""}


class Refused(Exception):
    pass


class Client:
    def __init__(self, url, close=None):
        self.url, self.close = url, close
        self.port, self.prefix = urlsplit(url).port, urlsplit(url).path

    def send(self, method, path, body=None, headers=None):
        """The response and its content. A path that starts with "/" goes without the token."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(
            method,
            path if path.startswith("/") else self.prefix + path,
            None if body is None else json.dumps(body),
            {"Content-Type": "application/json"} | (headers or {}),
        )
        response = connection.getresponse()
        content = response.read()
        connection.close()
        return response, content

    def __call__(self, path, method="GET", **body):
        response, content = self.send(method, path, body or None)
        if response.status != 200:
            raise Refused(json.loads(content)["error"])
        return json.loads(content)

    def overview(self):
        """With the next pick, once the photos are ready."""
        while (overview := self("label/overview"))["preparation"]["state"] == "running":
            time.sleep(0.02)
        is_ready = overview["preparation"]["state"] == "done"
        return overview | {"next": is_ready and self("label/next")["photo"]}

    def add_classes(self, *names):
        for name in names:
            self("label/classes", "POST", name=name)

    def edit_classes(self, renamed=(), merged=()):
        """Returns the path that undoes it."""
        edit = self("label/classes", "PATCH", renamed=dict(renamed), merged=dict(merged))["edit"]
        return f"label/edits/{edit}"

    def label(self, number, label, picked="", was=NO_ANSWER):
        self.label_all({number: label}, picked, was)

    def label_all(self, labels, picked="", was=NO_ANSWER):
        changes = [
            {"number": number, "answer": {"label": label, "picked": picked}, "was": was}
            for number, label in labels.items()
        ]
        self("label/answers", "PUT", changes=changes)

    def survey(self):
        while (strip := self("measure/strip?survey"))["checked"] < strip["all"]:
            pass
        return strip

    def paint(self, number, brush, *points, width=0.02):
        """Returns the stroke's path, which undoes it."""
        path = f"measure/photos/{number}/strokes/{uuid.uuid4()}"
        self(path, "PUT", brush=brush, width=width, points=points)
        return path

    def layer(self, number):
        png = self.send("GET", f"measure/photos/{number}/strokes.png")[1]
        return np.asarray(Image.open(io.BytesIO(png))) if png else None

    def run(self, job):
        self(f"results/{job}/start", "POST")
        while (status := self(f"results/{job}"))["state"] == "running":
            time.sleep(0.02)
        return status


@contextmanager
def launched(name="chromium"):
    """The browser on PATH, kept from making any request of its own."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if name == "chromium":
            yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        else:  # That channel speaks WebDriver BiDi, so it needs no patched build of Firefox.
            yield playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=FIREFOX,
                firefox_user_prefs=FIREFOX_PREFERENCES,
            )


def saved_labels(out):
    """By the names of the photos' files."""
    if not (out / "labels.csv").exists():
        return {}
    table = pd.read_csv(out / "labels.csv", keep_default_na=False)
    return dict(zip((Path(path).name for path in table["path"]), table["label"], strict=True))


def look(page):
    """As a user does before a key, in Label. Returns the photo's name."""
    page.wait_for_selector("#label-name:not(:empty)")
    page.wait_for_timeout(SEEN_MILLISECONDS)
    return page.inner_text("#label-name")


def answer(page, key):
    """Presses a key in Label, waits for the next photo, and returns the name of the one before."""
    name = look(page)
    page.keyboard.press(key)
    page.wait_for_function(
        "name => document.querySelector('#label-name').innerText != name", arg=name
    )
    return name


def listed(page, which=""):
    """The names in the list of Label or Check, once it has loaded."""
    page.wait_for_selector("#pile[aria-busy='false']")
    return page.eval_on_selector_all(f"#pile button{which}", "all => all.map((one) => one.title)")


def look_over(page):
    """As a user does before confirming, in Check. Returns the names."""
    page.wait_for_selector("#pile[aria-busy='false']:not(:has(button:not([data-picture])))")
    page.wait_for_timeout(PAGE_SEEN_MILLISECONDS)
    return listed(page)


def confirm(page):
    """Presses C in Check, and waits for the next page."""
    first = look_over(page)[0]
    page.keyboard.press("c")
    page.wait_for_function(
        "name => document.querySelector('#pile button')?.title != name", arg=first
    )


def drag(page, shape, *places):
    """Drag over the fitted photo of this shape, through (x, y) in fractions of its sides."""
    box = page.locator("#measure-viewer canvas").bounding_box()
    canvas, photo = np.array([box["width"], box["height"]]), np.array(shape[1::-1])
    points = canvas / 2 + (np.array(places) - 0.5) * photo * min(canvas / photo)
    first, *rest = (points + np.array([box["x"], box["y"]])).tolist()
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()


def place_on(mask):
    """The (x, y) that is deepest inside a mask, in fractions of its sides."""
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return (np.array(cv2.minMaxLoc(depth)[3]) + 0.5) / mask.shape[::-1]


def words_of(command):
    """Windows' shell takes a backslash as it is."""
    return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)

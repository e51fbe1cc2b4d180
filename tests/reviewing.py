"""Using a review that was started on this machine: as its page does, or in a browser."""

import http.client
import io
import json
import shutil
import time
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import cv2
import numpy as np
from PIL import Image

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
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
        while (overview := self("label/overview"))["preparation"]["state"] == "running":
            time.sleep(0.02)
        return overview

    def add_classes(self, *names):
        for name in names:
            self("label/classes/add", "POST", name=name)

    def label(self, number, label, picked="", was=NO_ANSWER):
        answer = {"label": label, "picked": picked}
        self(f"label/photos/{number}/answer", "PUT", answer=answer, was=was)
        return answer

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
def chromium():
    """The one on PATH, kept from making any request of its own."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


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

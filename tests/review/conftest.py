import shutil

import numpy as np
import pytest
from reviewing import CHROMIUM, FIREFOX, Client, launched

import fadm
from fadm.review.server import review

CLASSES = ("brown_spot", "healthy", "leaf_blast")
PATIENCE = 120_000
"""In milliseconds. The first run compiles the kernels."""
FITS_ITS_WINDOW = "m => m.scrollWidth <= m.clientWidth && m.scrollHeight <= m.clientHeight"
OWN_ADDRESSES = ("http://127.0.0.1:", "data:", "file:")


@pytest.fixture(scope="session")
def photos(leaves, tmp_path_factory):
    """A flat folder of 18 leaves, whose names say what an expert would."""
    folder = tmp_path_factory.mktemp("review") / "photos"
    folder.mkdir()
    for name in CLASSES:
        for file in sorted((leaves / name).iterdir())[:6]:
            shutil.copy(file, folder / f"{name}-{file.name}")
    return folder


@pytest.fixture(scope="session")
def more_photos(leaves, tmp_path_factory):
    """As `photos`, with twelve of each class."""
    folder = tmp_path_factory.mktemp("review") / "photos"
    folder.mkdir()
    for name in CLASSES:
        for file in (leaves / name).iterdir():
            shutil.copy(file, folder / f"{name}-{file.name}")
    return folder


@pytest.fixture(scope="session")
def old_model(tmp_path_factory):
    """The file of a model of the first two classes, from other leaves."""
    folder = tmp_path_factory.mktemp("old")
    old = fadm.load_dataset(fadm.write_leaves(folder / "old", per_class=3, random_state=5))
    model = fadm.train(old.subset(np.isin(old.labels, CLASSES[:2])), folds=2, n_jobs=1)
    fadm.save_model(model, folder / "old.fadm")
    return folder / "old.fadm"


@pytest.fixture
def sorted_review(serve, more_photos):
    """The first photo of each class has its label, so the others are sorted."""
    client = serve(more_photos)
    client.add_classes(*CLASSES)
    client.label_all(dict(zip((0, 12, 24), CLASSES, strict=True)))
    return client


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def context(request):
    """On a small laptop's screen. The tests share it, as a new one takes seconds."""
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=PATIENCE)
    if not {"chromium": CHROMIUM, "firefox": FIREFOX}[request.param]:
        pytest.skip(f"{request.param} is not on PATH")
    with launched(request.param) as browser:
        try:
            context = browser.new_context(viewport={"width": 1280, "height": 620})
        except playwright.Error as error:
            if request.param == "chromium":
                raise
            pytest.skip(f"This Playwright cannot drive this Firefox: {error}")
        context.set_default_timeout(PATIENCE)
        context.new_page()  # It keeps the window open.
        yield context
        browser.close()


@pytest.fixture
def open_tab(context):
    """No tab may raise an error, spill out of its window, or ask anything of another address."""
    pages, errors = [], []

    def open_tab(client, screen=""):
        pages.append(page := context.new_page())
        page.asked = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: page.asked.append(request.url))
        page.goto(client.url + screen)
        return page

    yield open_tab
    fits = [page.eval_on_selector("main", FITS_ITS_WINDOW) for page in pages]
    for page in pages:
        page.close()
    assert errors == []
    assert all(fits)
    assert [url for page in pages for url in page.asked if not url.startswith(OWN_ADDRESSES)] == []


@pytest.fixture
def serve(photos, tmp_path):
    """Starts a review, and gives a client of it."""
    started = []

    def serve(data=photos, out=tmp_path / "out", **options):
        started.append(review(data, out, browser=False, wait=False, n_jobs=1, **options))
        return Client(started[-1].url, started[-1].close)

    yield serve
    for page in started:
        page.close()

import shutil

import pytest
from reviewing import Client

from fadm.review.server import review


@pytest.fixture(scope="session")
def photos(leaves, tmp_path_factory):
    """A flat folder of 18 leaves, whose names say what an expert would."""
    folder = tmp_path_factory.mktemp("review") / "photos"
    folder.mkdir()
    for name in ("brown_spot", "healthy", "leaf_blast"):
        for file in sorted((leaves / name).iterdir())[:6]:
            shutil.copy(file, folder / f"{name}-{file.name}")
    return folder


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

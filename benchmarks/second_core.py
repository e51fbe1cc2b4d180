"""What a second core gives each family, `plus` and `segment`, from files and with no cache.

python benchmarks/second_core.py data/bd-six.csv [COUNT]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from measuring import best_of, print_row
from photos import sample

import fadm

MODELS = (
    *("all-features", "lbp", "hog", "gabor", "haralick", "glrlm", "glszm", "ngtdm", "laws"),
    *("colour", "shape", "classical", "plus"),
)


def extract(model, photos, n_jobs):
    fadm.make_model(model, n_jobs=n_jobs, cache=False)[0].transform(photos.paths)


def segment(folder, photos, n_jobs):
    fadm.segment(photos, folder / "measured", n_jobs=n_jobs)


def main(manifest, count=0):
    print_row("Work", "ms a photo, one core", "Two cores", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        photos = fadm.load_dataset(sample(manifest, Path(scratch), int(count)))
        jobs = {model: partial(extract, model) for model in MODELS}
        for name, job in (jobs | {"segment": partial(segment, Path(scratch))}).items():
            one, two = (1e3 * best_of(2, job, photos, n_jobs) / len(photos) for n_jobs in (1, 2))
            print_row(f"`{name}`", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])

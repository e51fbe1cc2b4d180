"""Time and peak memory on 6,000 and 60,000 synthetic leaves, with no cache.

python benchmarks/scale.py FOLDER [extract] [fit] [compare]

The leaves are drawn into FOLDER once. They name no groups, so `compare` has to find them.
"""

import sys
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed
from measuring import FADM, print_row, run
from PIL import Image

from fadm.datasets.synthetic import CLASSES, draw_leaf

SIZES = 6_000, 60_000
FIT = (
    "import sys, fadm; data = fadm.load_dataset(sys.argv[1]); "
    "fadm.make_model('kpca', cache=False).fit(data.paths, data.labels)"
)


def draw(folder, number):
    label, name = CLASSES[number % len(CLASSES)], f"{number}.jpg"
    if not (folder / name).exists():
        Image.fromarray(draw_leaf(label, number).image).save(folder / name, quality=90)
    return name, label


def main(folder, *chosen):
    (folder := Path(folder)).mkdir(exist_ok=True)
    rows = Parallel(-1)(delayed(draw)(folder, number) for number in range(max(SIZES)))
    for size in SIZES:
        pd.DataFrame(rows[:size], columns=["path", "label"]).to_csv(
            folder / f"{size}.csv", index=False
        )
    jobs = {
        "extract": [*FADM, "extract", "--no-cache", "--out", folder / "features.csv"],
        "fit": [sys.executable, "-c", FIT],
        "compare": [*FADM, "compare", "--no-cache", "--out", folder / "results"],
    }
    print_row("Job", *(f"{size:,}: {unit}" for size in SIZES for unit in ("s", "MB")), "Growth")
    for job in chosen or jobs:
        small, large = (run(*jobs[job], folder / f"{size}.csv") for size in SIZES)
        print_row(job, *(f"{value:,.0f}" for value in small + large), f"{large[0] / small[0]:.1f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])

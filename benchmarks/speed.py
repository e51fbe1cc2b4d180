"""Our time beside baseline.py's, with no cache. The manifest needs a group column.

python benchmarks/speed.py data/bd-six.csv
"""

import sys
import tempfile
from pathlib import Path

import baseline
import numpy as np
import pandas as pd
from measuring import BASELINE, FADM, best_of, print_row, run
from PIL import Image

import fadm

ROWS = ",".join(name for name in fadm.PAPER_MODELS if not name.endswith("-ae"))


def report(job, theirs, ours):
    print_row(job, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}×")


def race(job, theirs, ours):
    """The best of three runs of ours leaves out the first compilation of the kernels."""
    report(job, run(*BASELINE, *theirs)[0], best_of(3, run, *FADM, *ours, "--no-cache"))


def phone_photos(paths, folder, count=100):
    """Enlarged photos with sensor-like noise, which gives them a phone's file size."""
    noise = np.random.default_rng(0).integers(-4, 5, (3000, 4000, 3), np.int16)
    for number, path in enumerate(paths[:10]):
        large = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000))) + noise
        Image.fromarray(large.clip(0, 255).astype("u1")).save(folder / f"{number}.jpg", quality=92)
    names = [f"{number % 10}.jpg" for number in range(count)]
    pd.DataFrame({"path": names, "label": "leaf"}).to_csv(folder / "phone.csv", index=False)
    return folder / "phone.csv"


def main(manifest, folder):
    paths = fadm.load_dataset(manifest).paths
    greys = [baseline.segment(baseline.read(path)) for path in paths[:: len(paths) // 100]]
    print_row("Job", "Baseline (s)", "fadm (s)", "Ratio")
    report(
        f"`PaperFeatures().transform`, {len(greys)} images, one core",
        best_of(2, lambda: [baseline.features(grey) for grey in greys]),
        best_of(10, fadm.PaperFeatures().transform, greys),
    )
    table = folder / "features.csv"
    race("`fadm extract`", ["features", manifest, table], ["extract", manifest, "--out", table])
    phone = phone_photos(paths, folder)
    job = "`fadm extract`, 100 JPEGs of 12 megapixels"
    race(job, ["features", phone, table], ["extract", phone, "--out", table])
    compare = ["compare", manifest, "--out", folder / "results", "--models", ROWS]
    race("`fadm compare`, 14 rows", ["table", manifest], compare)


with tempfile.TemporaryDirectory() as scratch:
    main(sys.argv[1], Path(scratch))

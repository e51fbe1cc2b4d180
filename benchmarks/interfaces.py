"""Every transformer and command, on few and on many images, with no cache.

python benchmarks/interfaces.py data/sethy.csv

Each time is also given as a share of what baseline.py needs for the 252 features of those images
on one core, in this run.
"""

import sys
import tempfile
from pathlib import Path

import baseline
import numpy as np
from measuring import FADM, best_of, print_row, run

import fadm

FEW, MANY_TRANSFORMED, MANY = 40, 300, 1200


def spread(dataset, count):
    return dataset.subset(np.linspace(0, len(dataset) - 1, min(count, len(dataset))).astype(int))


def transformers(dataset, unit):
    print_row("Transformer", "1 image (ms)", f"{MANY_TRANSFORMED} images (ms each)", "Share")
    paths = spread(dataset, MANY_TRANSFORMED).paths
    for name in dir(fadm):
        kind = getattr(fadm, name)
        wrappers = ("FeatureExtractor", "ImageFeatures", "JoinedFeatures", "PretrainedFeatures")
        if hasattr(kind, "transform_one") and name not in wrappers:
            one = best_of(3, kind(n_jobs=1).transform, paths[:1])
            each = best_of(1, kind(n_jobs=1).transform, paths) / len(paths)
            print_row(f"`{name}`", f"{one * 1e3:.1f}", f"{each * 1e3:.1f}", f"{each / unit:.2f}")


def commands(dataset, unit, folder):
    model, manifest = folder / "model.fadm", folder / "images.csv"
    seconds = {}
    for count in FEW, MANY:
        some = spread(dataset, count)
        some.manifest(folder)[["path", "label"]].to_csv(manifest, index=False)
        jobs = {
            "extract": [manifest, "--no-cache", "--out", folder / "features.csv"],
            "segment": [manifest, "--out", folder / "stages"],
            "audit": [manifest, "--no-cache", "--out", folder / "audit"],
            "compare": [manifest, "--no-cache", "--out", folder / "results"],
            "train": [manifest, "--no-cache", "--out", model],
            "predict": [model, *some.paths],
            "explain": [model, some.paths[0], "--out", folder / "why.png"],
        }
        for name, arguments in jobs.items():
            seconds.setdefault(name, []).append(run(*FADM, name, *arguments)[0])
    print_row("Command", f"{FEW} images (s)", f"{len(some):,} images (s)", "Share")
    for name, (few, many) in seconds.items():
        print_row(f"`{name}`", f"{few:.1f}", f"{many:.1f}", f"{many / len(some) / unit:.2f}")
    print(f"predict, one photo: {best_of(3, run, *FADM, 'predict', model, some.paths[0]):.2f} s")
    print(f"--help: {best_of(3, run, *FADM, '--help'):.2f} s")


data = fadm.load_dataset(sys.argv[1])
baseline_seconds = best_of(2, lambda: [*map(baseline.process, spread(data, FEW).paths)]) / FEW
print(f"baseline.py: {baseline_seconds * 1e3:.1f} ms an image")
transformers(data, baseline_seconds)
with tempfile.TemporaryDirectory() as scratch:
    commands(data, baseline_seconds, Path(scratch))

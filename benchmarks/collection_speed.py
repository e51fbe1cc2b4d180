"""The time of `fadm pick` on cached photos, and of going from one label to the next photo.

python benchmarks/collection_speed.py COLLECTION [--model FILE]

Run it twice: the first run fills the cache. The labels are made up.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import fadm
from fadm.support.parallel import Work
from fadm.trained.collection import Collection


def command(data, model_file):
    with tempfile.TemporaryDirectory() as folder:
        words = ["pick", data, "--out", Path(folder, "picks.csv")]
        if model_file:
            words += ["--model", model_file]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "fadm", *words], check=True, capture_output=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    print(f"fadm pick: {time.perf_counter() - start:.2f} s, {peak} MiB")


def steps(data, model_file):
    photos, work = fadm.load_dataset(data, labelled=False), Work(-1, cache=True)
    start = time.perf_counter()
    if model_file:
        model = fadm.load_model(model_file)
        collection, classes = Collection(photos, work, model), model.classes_
    else:
        collection, classes = Collection(photos, work), np.array(list("abc"), object)
    collection.prepare()
    print(f"Preparing {len(photos):,} photos: {time.perf_counter() - start:.2f} s")
    for count in (0, 15, 200, 1000):
        labels, times = np.full(len(collection.dataset), "", object), []
        labels[:count] = np.resize(classes, count)
        for _ in range(3):
            start = time.perf_counter()
            if sorting := collection.sort(labels):
                np.argsort(sorting.confidence)
            labels[collection.pick(labels, 1)] = classes[0]
            times.append(time.perf_counter() - start)
        print(f"From {count:,} labels, sorted and picked: {np.median(times):.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    command(arguments.data, arguments.model)
    steps(arguments.data, arguments.model)

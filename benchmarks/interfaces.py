"""Each kind of study through each interface, as whole processes with no cache.

python benchmarks/interfaces.py data/uci.csv data/sethy.csv

The transformer only describes the photos. The pipeline is scikit-learn's `cross_val_score` on
those features, with ten folds on all cores. `compare` also looks for copies and gives intervals,
and the command also writes the report.
"""

import sys
import tempfile
from pathlib import Path

from measuring import FADM, checkouts, print_row, run

MODELS = (
    *("fisher", "lbp:channels=Lab", "lbp:region=lesion", "lbp:region=lesion:segmenter=kmeans"),
    *(f"haralick+lbp+{selector}" for selector in ("relieff", "mutual-info", "rfe", "genetic")),
    *(f"haralick+lbp/{classifier}" for classifier in ("logistic", "boost")),
)
START = "import sys, fadm; name, data = sys.argv[1], fadm.load_dataset(sys.argv[2]); "
DESCRIBE = "model = fadm.make_model(name, cache=False); X = model[0].transform(data.paths); "
CALLS = (
    DESCRIBE,
    DESCRIBE + "from sklearn.model_selection import cross_val_score; "
    "cross_val_score(model[1:], X, data.labels, cv=10, n_jobs=-1, error_score='raise')",
    "fadm.compare(data, name, cache=False)",
)


def seconds(name, manifest, out):
    for call in CALLS:
        yield run(sys.executable, "-P", "-c", START + call, name, manifest).seconds
    yield run(*FADM, "compare", manifest, "--models", name, "--out", out, "--no-cache").seconds


def main(*manifests):
    print_row("Model", "Photos", "Transformer", "Pipeline", "`compare`", "Command")
    with tempfile.TemporaryDirectory() as scratch:
        checkouts("none", out := Path(scratch))
        for name in MODELS:
            run(sys.executable, "-P", "-c", START + CALLS[-1], name, manifests[0])  # Compiles.
            for manifest in manifests:
                times = (f"{each:.1f}" for each in seconds(name, manifest, out))
                print_row(f"`{name}`", Path(manifest).stem, *times)


if __name__ == "__main__":
    main(*sys.argv[1:])

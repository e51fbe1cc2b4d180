"""Our time beside baseline.py's, with no cache. The manifest needs a group column.

python benchmarks/speed.py data/bd-six.csv [kernels] [extract] [phone] [table]
"""

import sys
import tempfile
from pathlib import Path

import baseline
from measuring import BASELINE, FADM, best_of, checkouts, print_row, run
from photos import sample, ten_times

import fadm
from fadm.support.parallel import one_thread

ROWS = ",".join(name for name in fadm.PAPER_MODELS if not name.endswith("-ae"))
EXTRACT = "fadm.make_model('all-features', cache=False)[0].transform(fadm.load_dataset(data).paths)"
TABLE = f"fadm.write_comparison(fadm.compare(data, {ROWS!r}, cache=False), out)"


def ours(arguments, call, manifest, out):
    """A command and its Python call, as whole processes. Each is the best of two runs."""
    code = f"import sys, fadm; data, out = sys.argv[1:]; {call}"
    return (
        best_of(2, run, *FADM, *arguments, manifest, "--out", out, "--no-cache"),
        best_of(2, run, sys.executable, "-P", "-c", code, manifest, out),
    )


def kernels(manifest, folder):
    paths = fadm.load_dataset(manifest).paths
    greys = [baseline.segment(baseline.read(path)) for path in paths[:: len(paths) // 100]]
    with one_thread:
        theirs = best_of(2, lambda: [baseline.features(grey) for grey in greys])
    yield "252 features", theirs, None, best_of(10, fadm.PaperFeatures(n_jobs=1).transform, greys)


def their_extract(manifest, folder):
    return run(*BASELINE, "features", manifest, folder / "theirs.csv").seconds


def extract(manifest, folder):
    """At ten times, the baseline's time is worked out from its times on all photos and on two."""
    theirs, out = their_extract(manifest, folder), folder / "features.csv"
    yield "extract", theirs, *ours(["extract"], EXTRACT, manifest, out)
    start_up = their_extract(sample(manifest, folder, 2), folder)
    theirs = start_up + 10 * (theirs - start_up)
    yield "ten times", theirs, *ours(["extract"], EXTRACT, ten_times(manifest, folder), out)


def phone(manifest, folder):
    photos, out = sample(manifest, folder, 100, phone=True), folder / "features.csv"
    yield "phone", their_extract(photos, folder), *ours(["extract"], EXTRACT, photos, out)


def table(manifest, folder):
    theirs = run(*BASELINE, "table", manifest).seconds
    yield "table", theirs, *ours(["compare", "--models", ROWS], TABLE, manifest, folder / "t")


def main(manifest, *chosen):
    print_row("Job", "Baseline (s)", "Command", "Python call")
    for job in kernels, extract, phone, table:
        if job.__name__ in chosen or not chosen:
            with tempfile.TemporaryDirectory() as scratch:
                checkouts("none", Path(scratch))
                for name, theirs, *times in job(manifest, Path(scratch)):
                    cells = [f"{time:.3g} ({theirs / time:.1f}×)" if time else "" for time in times]
                    print_row(name, f"{theirs:.3g}", *cells)


if __name__ == "__main__":
    main(*sys.argv[1:])

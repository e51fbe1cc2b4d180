"""How well a long command uses two cores, and what would limit it on any number of them.

python benchmarks/cores.py data/bd-six.csv [COUNT]

The photos are the manifest's, with altered copies. The best that two cores can do is taken to be
two separate runs on half each. All of the main process's CPU time counts as not parallel.
"""

import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from time import perf_counter, sleep

import pandas as pd
import psutil
from measuring import FADM, print_row
from photos import ten_times

JOBS = {"extract": ["--model", "plus-local", "--no-cache"], "segment": []}


def start(job, manifest, out, n_jobs):
    out = out.with_suffix(".csv") if job == "extract" else out
    words = [job, manifest, "--out", out, "--jobs", str(n_jobs), *JOBS[job]]
    return subprocess.Popen([*FADM, *words], stdout=subprocess.DEVNULL)


def cpu_seconds(process):
    """Those of the main process, and of it with its workers."""
    main, seconds = psutil.Process(process.pid), {}
    while process.poll() is None:
        with suppress(psutil.Error):
            for each in (main, *main.children()):
                seconds[each.pid] = sum(each.cpu_times()[:2])
        sleep(0.1)
    if process.returncode:
        sys.exit(f"Failed: {process.args}")
    return seconds[main.pid], sum(seconds.values())


def main(manifest, count=6600):
    print_row("Job", "Two cores (s)", "Two runs on half each (s)", "Ratio", "Not parallel")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table = pd.read_csv(ten_times(manifest, folder)).head(int(count))
        for name, rows in {"all": table, "odd": table[1::2], "even": table[::2]}.items():
            rows.to_csv(folder / f"{name}.csv", index=False)
        for job in JOBS:
            began = perf_counter()
            own, in_all = cpu_seconds(start(job, folder / "all.csv", folder / job, 2))
            together, began = perf_counter() - began, perf_counter()
            halves = [
                start(job, folder / f"{h}.csv", folder / (job + h), 1) for h in ("odd", "even")
            ]
            if any(half.wait() for half in halves):
                sys.exit(f"Failed: {job}")
            apart = perf_counter() - began
            cells = (
                f"{together:.1f}",
                f"{apart:.1f}",
                f"{together / apart:.2f}",
                f"{own / in_all:.0%}",
            )
            print_row(f"`{job}`", *cells)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""How well a long job uses two cores, and what would limit it on any number of them.

python benchmarks/cores.py data/bd-six.csv [extract] [segment]

The photos are the manifest's, with nine altered copies of each. On half of them, the best that two
cores can do is taken to be two separate runs on half each. Each time is the best of two. On all
of them, all of the main process's CPU time counts as not parallel.
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from itertools import product
from pathlib import Path
from time import perf_counter, sleep

import pandas as pd
import psutil
from measuring import FADM, checkouts, print_row
from photos import ten_times

COMMANDS = {
    "extract": "extract {data} --out {out}/f.csv --jobs {jobs} --model plus-local --no-cache",
    "segment": "segment {data} --out {out} --jobs {jobs}",
}
CALLS = {
    "extract": "fadm.PlusFeatures(n_jobs={jobs}, cache=False)"
    ".transform(fadm.load_dataset({data!r}).paths)",
    "segment": "fadm.segment({data!r}, {out!r}, n_jobs={jobs})",
}


def start(job, via, manifest, jobs):
    values = {"data": str(manifest), "out": str(manifest.with_suffix("")), "jobs": jobs}
    if via == "call":
        words = [sys.executable, "-c", f"import fadm; {CALLS[job].format(**values)}"]
    else:
        words = [*FADM, *(word.format(**values) for word in COMMANDS[job].split())]
    return subprocess.Popen(words, stdout=subprocess.DEVNULL)


def cpu_seconds(process):
    """Those of the main process, and of it with its workers."""
    main, seconds = psutil.Process(process.pid), {}
    while process.poll() is None:
        with suppress(psutil.Error):
            for each in (main, *main.children()):
                seconds[each.pid] = sum(each.cpu_times()[:2])
        sleep(0.2)
    return seconds[main.pid], sum(seconds.values())


def timed(job, via, manifests, jobs, watch=subprocess.Popen.wait):
    """The seconds of these runs side by side, and what `watch` saw of the first."""
    began, processes = perf_counter(), [start(job, via, each, jobs) for each in manifests]
    seen = watch(processes[0])
    if any(process.wait() for process in processes):
        sys.exit(f"Failed: {job}")
    seconds = perf_counter() - began
    for manifest in manifests:
        shutil.rmtree(manifest.with_suffix(""), ignore_errors=True)
    return seconds, seen


def main(manifest, *chosen):
    print_row("Job", "Two cores (s)", "Two runs on half each (s)", "Ratio", "Not parallel")
    with tempfile.TemporaryDirectory() as scratch:
        checkouts("none", folder := Path(scratch))
        table = pd.read_csv(large := ten_times(manifest, folder))
        table = table.head(len(table) // 2)
        parts = {"whole": table, "odd": table[1::2], "even": table[::2], "few": table[::200]}
        whole, *halves, few = (folder / f"{name}.csv" for name in parts)
        for name, rows in parts.items():
            rows.to_csv(folder / f"{name}.csv", index=False)
        for job, via in product(chosen or COMMANDS, ("command", "call")):
            timed(job, via, [few], 1)  # Compiles the kernels.
            turns = [(timed(job, via, [whole], 2), timed(job, via, halves, 1)) for _ in range(2)]
            together, apart = (min(runs)[0] for runs in zip(*turns, strict=True))
            own, in_all = timed(job, via, [large], 2, cpu_seconds)[1]
            times = f"{together:.1f}", f"{apart:.1f}", f"{together / apart:.2f}"
            print_row(f"`{job}` {via}", *times, f"{own / in_all:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])

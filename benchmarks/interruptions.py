"""Stop each command that writes at many moments, by Ctrl-C, `kill` and `kill -9`.

python benchmarks/interruptions.py [COMMAND...] [--moments 20] [--per-class 3]

The output must then be the earlier run's or the new one's, and a rerun must leave what an
undisturbed run does. The leaves are synthetic. With hundreds a class, the work is in processes.
"""

import argparse
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import FADM, print_row

import fadm


def contents(folder, drafts=False):
    """Less the files that hold times, the pages that show them, and the record of both."""
    files = (path for path in folder.rglob("*") if path.is_file() or ".partial" in path.name)
    return {
        path.relative_to(folder): path.name in ("timings.csv", "report.html", ".fadm-record")
        or path.is_dir()
        or path.read_bytes()
        for path in files
        if drafts or ".partial" not in str(path)
    }


def commands(data, out, model):
    photo, masks = min(data.rglob("*.png")), f"{data}-masks/severity.csv"
    return {
        "extract": ["extract", data, "--out", out / "f.csv", "--no-cache"],
        "compare": ["compare", data, "--out", out, "--models", "kpca,border", "--no-cache"],
        "audit": ["audit", data, "--out", out, "--no-cache"],
        "segment": ["segment", data, "--out", out],
        "split": ["split", data, "--out", out, "--no-cache"],
        "pick": ["pick", data, "--out", out / "picks.csv", "--no-cache"],
        "teach": ["teach", masks, "--out", out / "s.fadm"],
        "train": ["train", data, "--out", out / "m.fadm", "--no-cache"],
        "evaluate": ["evaluate", model, data, "--out", out, "--no-cache"],
        "adapt": ["adapt", model, data, "--out", out / "a.fadm", "--no-cache"],
        "predict": ["predict", model, data, "--out", out / "p.csv"],
        "explain": ["explain", model, photo, "--out", out / "why.png"],
    }


def start(words):
    def own_signals():  # A shell starts a background job with Ctrl-C ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen([*FADM, *words], **pipes, preexec_fn=own_signals)


def finish(words):
    began, process = time.perf_counter(), start(words)
    if errors := process.communicate()[1] if process.wait() else b"":
        sys.exit(errors.decode())
    return time.perf_counter() - began


def main(folder, chosen, moments, per_class):
    out, model, kept = folder / "out", folder / "model.fadm", folder / "kept"
    sizes = enumerate((per_class, per_class + 1, 5))
    old, new, known = (fadm.write_leaves(folder / f"leaves-{n}", size, n) for n, size in sizes)
    fadm.save_model(fadm.train(known), model)
    for data in (old, new):
        fadm.segment(data, f"{data}-masks", pictures="none")
    print_row("Command", "Signal", "Whole", "Rerun equal", "One line", "Slowest stop (s)")
    for name in chosen or commands(new, out, model):
        words = commands(new, out, model)[name]
        for path in (out, kept):
            shutil.rmtree(path, ignore_errors=True)
        finish(commands(old, out, model)[name])
        before = contents(shutil.copytree(out, kept))
        seconds, after = finish(words), contents(out, drafts=True)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            whole, equal, polite, waits = 0, 0, 0, []
            for share in np.linspace(0.05, 1, moments) ** 0.7:
                shutil.rmtree(out)
                shutil.copytree(kept, out)
                process = start(words)
                time.sleep(share * seconds)
                process.send_signal(number)
                sent, lines = time.perf_counter(), process.communicate()[1].splitlines()
                waits.append(time.perf_counter() - sent)
                polite += (process.returncode, len(lines)) in [(128 + number, 1), (0, 0)]
                whole += contents(out) in (before, after)
                finish(words)
                equal += contents(out, drafts=True) == after
            polite = polite if number != signal.SIGKILL else "–"
            print_row(name, number.name, whole, equal, polite, f"{max(waits):.2f}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("commands", nargs="*")
parser.add_argument("--moments", type=int, default=20)
parser.add_argument("--per-class", type=int, default=3)
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch), arguments.commands, arguments.moments, arguments.per_class)

"""Time every command and its Python call, as whole processes, beside the last release.

python benchmarks/commands.py data/bd-six.csv --only train predict --counts all --cache off

Each option narrows the full grid, which takes hours. A cold cache is empty, and a warm one has
seen the same job. The shares are of the command's CPU time, in a further run on one core. With
--compile, it prints what a first run costs more than a second.
"""

import argparse
import json
import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from measuring import FADM, RELEASE, checkouts, print_row, run
from photos import sample
from shares import PARTS


class Job(NamedTuple):
    """Templates of a command's arguments and of its Python call."""

    arguments: str
    call: str
    cached: bool = True
    counts: range = range(40, sys.maxsize)
    released: bool = True
    command: str = ""
    """If that is not the job's name."""


ANY, ONE = range(1, sys.maxsize), range(1, 2)
MODEL, PATHS = "fadm.load_model(model)", "fadm.load_dataset(data).paths"


def extracting(model, extractor, released=True):
    arguments = f"{{data}} --out {{out}}.csv --model {model}"
    return Job(arguments, f"{extractor}.transform({PATHS})", True, ANY, released, "extract")


JOBS = {
    "extract": extracting("all-features", "fadm.make_model('all-features', cache=cache)[0]"),
    "segment": Job("{data} --out {out}", "fadm.segment(data, out)", False, ANY),
    "predict": Job(
        "{model} {photos} --out {out}.csv", f"fadm.diagnose({MODEL}, {PATHS})", False, ANY
    ),
    "explain": Job("{model} {photo} --out {out}.png", f"fadm.explain({MODEL}, photo)", False, ONE),
    "audit": Job("{data} --out {out}", "fadm.audit(data, cache=cache)"),
    "compare": Job("{data} --out {out}", "fadm.compare(data, cache=cache)"),
    "train": Job("{data} --out {out}.fadm", "fadm.train(data, cache=cache)"),
    "split": Job("{data} --out {out}", "fadm.split(data, cache=cache)"),
    "evaluate": Job(
        "{other} {data} --out {out}", "fadm.evaluate(fadm.load_model(other), data, cache=cache)"
    ),
    "adapt": Job(
        "{other} {data} --out {out}.fadm", "fadm.adapt(fadm.load_model(other), data, cache=cache)"
    ),
    "teach": Job("{drawn} --out {out}.fadm", "fadm.teach(drawn)", False, range(2, 101)),
    "pick": Job("{data} --out {out}.csv", "fadm.pick(data, cache=cache)", released=False),
    "plus": extracting("plus-local", "fadm.PlusFeatures(cache=cache)"),
    "classical": extracting("classical", "fadm.make_model('classical', cache=cache)[0]", False),
    "importance": Job(
        "{data} --out {out} --models all-features --importance --robustness",
        "fadm.compare(data, 'all-features', importance=True, robustness=True, cache=cache)",
        released=False,
        command="compare",
    ),
    "demo": Job("--out {out}", "fadm.compare(fadm.write_leaves(out), cache=cache)", counts=ONE),
}


class Bench:
    def __init__(self, manifest, folder, old):
        self.manifest, self.folder, self.checkouts = manifest, folder, checkouts(old, folder)
        self.cached = {}
        """The commands whose work is in the caches."""

    def made(self, version, name, *arguments):
        """An input that a command writes, kept for later runs."""
        if not (target := self.folder / f"{version}-{name}").exists():
            self.run(version, [*FADM, *arguments, "--out", target])
        return target

    def inputs(self, job, version, data):
        """Models are of all the photos, but `other` has seen only a few."""
        photos = [str(self.folder / path) for path in pd.read_csv(data)["path"]]
        makers = {
            "data": lambda: data,
            "out": lambda: self.folder / "out" / "result",
            "photo": lambda: photos[0],
            "photos": lambda: "\0".join(photos),
            "model": lambda: self.made(version, "model.fadm", "train", self.manifest),
            "other": lambda: self.made(
                version, "other.fadm", "train", sample(self.manifest, self.folder, 61)
            ),
            "drawn": lambda: self.made(version, data.stem, "segment", data) / "severity.csv",
        }
        wanted = job.arguments + "{data}"
        return {key: str(make()) for key, make in makers.items() if f"{{{key}}}" in wanted}

    def command(self, name, version, data, via, cache):
        job = JOBS[name]
        inputs = self.inputs(job, version, data)
        if via == "call":
            settings = "".join(
                f"{key} = {value!r}; " for key, value in inputs.items() if key != "photos"
            )
            code = f"import fadm; cache = {cache != 'off'}; {settings}{job.call}"
            return [sys.executable, "-P", "-c", code]
        arguments = job.arguments.replace(" ", "\0").format(**inputs).split("\0")
        no_cache = ["--no-cache"] * (job.cached and cache == "off")
        return [*FADM, job.command or name, *arguments, *no_cache]

    def run(self, version, command, cache="off", **variables):
        store = self.folder / f"{version}-cache"
        for stale in [self.folder / "out", *[store] * (cache != "warm")]:
            shutil.rmtree(stale, ignore_errors=True)
        (self.folder / "out").mkdir()
        checkout = self.checkouts[version]
        return run(*command, checkout=checkout, FADM_CACHE_DIR=str(store), **variables)

    def race(self, name, data, via, cache, repeats):
        """Each version's best time. They take turns, so that a slow minute falls on both."""
        versions = self.checkouts if JOBS[name].released else ["now"]
        commands = {each: self.command(name, each, data, via, cache) for each in versions}
        for version, command in (
            commands.items() if cache == "warm" and commands != self.cached else ()
        ):
            self.run(version, command, "cold")
        self.cached = commands if cache != "off" else {}
        rounds = [
            [self.run(*each, cache).seconds for each in commands.items()] for _ in range(repeats)
        ]
        return [min(times) for times in zip(*rounds, strict=True)]

    def shares(self, name, data, cache):
        command, file = self.command(name, "now", data, "command", cache), self.folder / "shares"
        script = [sys.executable, Path(__file__).with_name("shares.py"), file]
        self.run("now", [*script, *command[len(FADM) :], "--jobs", "1"], cache)
        return [f"{share:.0%}" for share in json.loads(file.read_text()).values()]

    def compiling(self, version):
        """The CPU seconds of a first `extract` and a first `train`, less those of a second."""
        data, extra = sample(self.manifest, self.folder, 100), []
        with tempfile.TemporaryDirectory() as kernels:
            for name in "extract", "train":
                command = self.command(name, version, data, "command", "off")
                first, second = (self.run(version, command, NUMBA_CACHE_DIR=kernels) for _ in "12")
                extra.append(first.cpu_seconds - second.cpu_seconds)
        return [*extra, sum(extra)]

    def warm_up(self):
        """Compile the kernels, and read the libraries into the system's file cache."""
        few = sample(self.manifest, self.folder, 61).name
        for version, name in product(self.checkouts, ("extract", "segment", "audit", "compare")):
            self.made(version, f"{name}{'.csv' * (name == 'extract')}", name, self.folder / few)


def report(bench, options):
    heads = ["Job", "Photos", "Cache", "Now (s)", "Old (s)", "Ratio"]
    print_row(*heads, *(PARTS if options.shares else ()))
    for name, size, count in product(options.only, options.sizes, options.counts):
        job, count = JOBS[name], None if count == "all" else int(count)
        if (count or sys.maxsize - 1) not in job.counts or (name, size) == ("demo", "phone"):
            continue
        data = sample(bench.manifest, bench.folder, count, size == "phone")
        for via, cache in product(options.via, options.cache if job.cached else ["off"]):
            now, *old = bench.race(name, data, via, cache, options.repeats)
            cells = [f"{old[0]:.2f}", f"{old[0] / now:.2f}×"] if old else ["–", "–"]
            cells += bench.shares(name, data, cache) if options.shares and via == "command" else []
            print_row(f"`{name}` {via}", data.stem, cache, f"{now:.2f}", *cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--old", default=RELEASE, help="a checkout's folder, a commit, or none")
    parser.add_argument("--folder", type=Path, help="keep the inputs here, for further runs")
    parser.add_argument("--counts", nargs="+", default=["1", "100", "all"])
    for option, choices in {
        "--only": list(JOBS),
        "--sizes": ["plain", "phone"],
        "--cache": ["off", "cold", "warm"],
        "--via": ["command", "call"],
    }.items():
        parser.add_argument(option, nargs="+", choices=choices, default=choices)
    parser.add_argument("--repeats", type=int, default=1, help="the best of so many runs")
    parser.add_argument("--shares", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--compile", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (options.folder or Path(scratch)).resolve()).mkdir(exist_ok=True)
        bench = Bench(options.manifest.resolve(), folder, options.old)
        if options.compile:
            print_row("Compiling (CPU s)", "`extract`", "then `train`", "Both")
            for version in bench.checkouts:
                print_row(version, *(f"{seconds:.1f}" for seconds in bench.compiling(version)))
        else:
            bench.warm_up()
            report(bench, options)


if __name__ == "__main__":
    main()

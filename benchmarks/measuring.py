"""Timing calls and whole processes, of this checkout and of the last release."""

import compileall
import io
import os
import subprocess
import sys
import tarfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

HERE = Path(__file__).resolve().parents[1]
RELEASE = "4dca73d"
FADM = [sys.executable, "-P", "-m", "fadm"]
BASELINE = [sys.executable, Path(__file__).with_name("baseline.py")]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def run(*command, checkout=HERE, **variables):
    """What a process costs, with `fadm` taken from this checkout. Memory is its peak.

    What any workers hold of their own is looked at twice a second, and added.
    """
    began = time.perf_counter()
    environment = os.environ | {"PYTHONPATH": str(checkout)} | variables
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    ended, together = threading.Event(), [0.0]
    threading.Thread(target=_watch, args=(psutil.Process(process.pid), ended, together)).start()
    _, status, usage = os.wait4(process.pid, 0)
    ended.set()
    if status:
        sys.exit(f"Failed: {command}")
    megabytes = max(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), *together)
    return Cost(time.perf_counter() - began, megabytes, usage.ru_utime + usage.ru_stime)


def _watch(process, ended, megabytes):
    while not ended.wait(0.5):
        with suppress(psutil.Error):
            workers = sum(worker.memory_full_info().uss for worker in process.children())
            megabytes.append((process.memory_info().rss + workers) / 1e6)


def checkouts(old, folder):
    """This checkout and the old one, which is a folder, a commit, or "none"."""
    found = {"now": HERE}
    if old != "none":
        found["old"] = Path(old).resolve() if Path(old).is_dir() else folder / old
        if not found["old"].exists():
            archive = subprocess.check_output(["git", "-C", HERE, "archive", old, "fadm"])
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(found["old"], filter="data")
    for checkout in found.values():  # As an install does.
        compileall.compile_dir(checkout / "fadm", quiet=1)
    return found


def best_of(times, function, *arguments):
    """The least wall time of several calls."""
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        function(*arguments)
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)

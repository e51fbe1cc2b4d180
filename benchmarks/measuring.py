"""Timing calls and whole processes."""

import os
import subprocess
import sys
import time
from pathlib import Path

FADM = [sys.executable, "-m", "fadm"]
BASELINE = [sys.executable, Path(__file__).with_name("baseline.py")]


def run(*command):
    """A process's wall time in seconds, and its peak memory in MB."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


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

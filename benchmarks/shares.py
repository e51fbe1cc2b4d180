"""Run a command on one core, and write where its CPU time went.

python benchmarks/shares.py OUT.json COMMAND ARGUMENTS... --jobs 1
"""

import json
import os
import signal
import sys
import time
from collections import Counter
from pathlib import Path

PARTS = {
    "start-up": ("__main__",),
    "decoding": ("datasets/",),
    "kernels": ("imaging/", "segmentation/", "features/", "grouping/", "engine/", "severity/"),
    "fitting": ("models/", "evaluation/", "trained/", "severity/pixel_network"),
    "writing": ("report/", "support/outputs", "trained/files", "persistence/"),
}
"""The innermost of our files on the stack decides, but any import is start-up."""
PREFIXES = sorted((prefix, part) for part, prefixes in PARTS.items() for prefix in prefixes)[::-1]


def part_of(frame):
    found = None
    while frame:
        name = frame.f_code.co_filename.replace(os.sep, "/")
        if "importlib._bootstrap" in name or "/numba/" in name:
            return "start-up"
        ours = name.rpartition("/fadm/")[2]
        found = found or next((part for start, part in PREFIXES if ours.startswith(start)), None)
        frame = frame.f_back
    return found or "start-up"


def main():
    from fadm.__main__ import run

    out, seconds = Path(sys.argv.pop(1)), Counter[str]()

    def note(_, frame):  # Signals merge while a library works, so each is weighed by the clock.
        seconds[part_of(frame)] += time.process_time() - seconds.total()

    signal.signal(signal.SIGPROF, note)
    signal.setitimer(signal.ITIMER_PROF, 0.004, 0.004)
    try:
        run()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        out.write_text(json.dumps({part: seconds[part] / seconds.total() for part in PARTS}))


if __name__ == "__main__":
    main()

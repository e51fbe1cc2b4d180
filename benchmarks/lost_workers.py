"""Kill a Dask worker at 20 moments of a run whose results are large, so that some are mid-send.

python benchmarks/lost_workers.py

On one machine the workers are threads, which cannot be killed apart from their process.
"""

import logging
import os
import signal
import threading
import time

import joblib
import numpy as np
from distributed import Client, LocalCluster
from measuring import print_row

import fadm
from fadm.support.parallel import run_tasks

MOMENTS, TASKS, MEGABYTES = 20, 12, 24


def large_result(number):
    return np.full(MEGABYTES << 20, number, np.uint8)


def attempt():
    try:
        results = run_tasks(large_result, [(n,) for n in range(TASKS)], -1)
        return "the same" if [r[-1] for r in results] == list(range(TASKS)) else "WRONG"
    except fadm.InputError as error:
        return str(error)


def timed():
    began = time.perf_counter()
    return attempt(), time.perf_counter() - began


def kill_at(share):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    cluster = LocalCluster(host="127.0.0.1", silence_logs=logging.CRITICAL, **options)
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        attempt()  # The workers import fadm.
        usual, victim = timed()[1], next(iter(client.run(os.getpid).values()))
        (killer := threading.Timer(share * usual, os.kill, (victim, signal.SIGKILL))).start()
        result, seconds = timed()
        killer.join()
    return result, f"{seconds - usual:.1f}"


if __name__ == "__main__":
    logging.disable()
    print_row("Killed at", "Result", "Seconds lost")
    for share in np.linspace(0.05, 0.95, MOMENTS):
        print_row(f"{share:.0%}", *kill_at(share))

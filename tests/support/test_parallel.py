import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import joblib
import pytest
import sklearn.neighbors  # noqa: F401  # It loads OpenMP.
from threadpoolctl import threadpool_info, threadpool_limits

from fadm import InputError
from fadm.support import parallel
from fadm.support.parallel import run_tasks


def limits():
    return threading.get_ident(), {pool["num_threads"] for pool in threadpool_info()}


def test_every_library_has_one_thread_in_each_worker_and_gets_its_own_back():
    """OpenMP keeps a limit for each thread, as MKL can."""
    with threadpool_limits(1):
        if limits()[1] != {1}:
            pytest.skip(
                "Wine's own OpenMP reports no limit; WINEDLLOVERRIDES=vcomp140=n mends that"
            )
    with threadpool_limits(2):
        before = limits()
        found = list(run_tasks(limits, [()] * 6, 2))
        assert limits() == before
    assert all(thread != before[0] and counts == {1} for thread, counts in found)


def test_results_come_in_order_and_a_failure_reaches_the_caller():
    assert list(run_tasks(abs, [(-n,) for n in range(50)], 2)) == list(range(50))
    with pytest.raises(ZeroDivisionError):
        list(run_tasks(divmod, [(1, n) for n in range(-20, 20)], 2))


@pytest.fixture
def every_job_is_long(monkeypatch):
    monkeypatch.setattr(parallel, "LONG_JOB_SECONDS", 0)
    monkeypatch.setattr(parallel, "_PACE_SECONDS", 0)


def places(tasks, **options):
    def place(number, *others):
        time.sleep(0.005)
        return number, os.getpid()

    numbers, processes = zip(*run_tasks(place, tasks, 2, **options), strict=True)
    assert list(numbers) == list(range(len(tasks)))
    return set(processes)


def test_a_short_job_stays_on_threads():
    assert places([(n,) for n in range(40)]) == {os.getpid()}


def test_a_long_job_stays_on_threads_if_they_suffice_or_it_cannot_be_sent(every_job_is_long):
    assert places([(n,) for n in range(40)], threads_suffice=True) == {os.getpid()}
    assert places([(n, threading.Lock()) for n in range(40)]) == {os.getpid()}
    with joblib.parallel_config(backend="threading"):
        assert places([(n,) for n in range(40)]) == {os.getpid()}


def test_slow_tasks_move_to_processes_before_threads_have_begun_them_all(monkeypatch):
    assert places([(n,) for n in range(4)], may_be_slow=True) == {os.getpid()}
    monkeypatch.setattr(parallel, "LONG_JOB_SECONDS", 0)
    monkeypatch.setattr(parallel, "_LOADING_SECONDS", 0)
    processes = run_tasks(os.getpid, [()] * 4, 2, may_be_slow=True)
    assert [process == os.getpid() for process in processes] == [True, True, False, False]


def stay_here(monkeypatch, seconds, kinds):
    """For each task, whether it ran in this thread, on a clock that only the tasks move."""
    clock = [time.perf_counter()]
    monkeypatch.setattr(parallel, "perf_counter", lambda: clock[0])

    def spend(time_taken):
        clock[0] += time_taken
        return os.getpid(), threading.get_ident()

    tasks = [(each,) for each in seconds]
    found = run_tasks(spend, tasks, 2, holds_gil=True, may_be_slow=True, kinds=kinds)
    return [place == (os.getpid(), threading.get_ident()) for place in found]


def test_what_each_kind_of_task_loads_does_not_make_a_short_job_long(monkeypatch):
    """The whole takes 3 seconds, but at the first round's pace it would take 20."""
    assert all(stay_here(monkeypatch, [0.2] * 5 + [0.02] * 95, kinds=5))


def test_a_long_job_that_holds_the_gil_moves_to_processes(monkeypatch):
    """A first round takes a second, and two more tasks show that the rest would take 18."""
    assert stay_here(monkeypatch, [0.2] * 100, kinds=5) == [True] * 7 + [False] * 93


def test_slow_tasks_do_not_wait_for_the_end_of_the_first_round(monkeypatch):
    assert stay_here(monkeypatch, [60] * 4, kinds=4) == [True, False, False, False]


@pytest.mark.parametrize("holds_gil", [False, True])
@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_the_backend_that_the_user_sets_is_the_one_that_runs(backend, holds_gil):
    with joblib.parallel_config(backend=backend):
        assert os.getpid() not in set(run_tasks(os.getpid, [()] * 150, 2, holds_gil=holds_gil))


def test_a_long_job_moves_to_processes_from_a_script_with_its_own_class_and_no_guard(tmp_path):
    (tmp_path / "script.py").write_text("""
import os, time, numpy as np, fadm
from fadm.support import parallel
parallel.LONG_JOB_SECONDS = parallel._PACE_SECONDS = 0
class Place(fadm.FeatureExtractor):
    def feature_names(self): return ["own_mean", "own_process"]
    def transform_one(self, image):
        time.sleep(0.004)  # Or threads could finish them all before any pace is known.
        return [image.mean(), os.getpid()]
photos = [np.full((4, 4), n % 256, np.uint8) for n in range(900)]
rows = fadm.ImageFeatures(Place(), n_jobs=2).transform(photos)
assert rows[:, 0].tolist() == [n % 256 for n in range(900)]
assert rows[0, 1] == os.getpid() != rows[-1, 1]
""")
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_killed_worker_gives_a_clear_message():
    with joblib.parallel_config(backend="loky"), pytest.raises(InputError, match="fewer --jobs"):
        list(run_tasks(os._exit, [(1,)] * 4, 2))


def test_there_are_no_more_workers_than_the_memory_holds(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2 * 2**30))
    threads = set(run_tasks(threading.get_ident, [()] * 9, 4, task_bytes=13 * 10**8))
    assert threads == {threading.get_ident()}


@pytest.mark.filterwarnings("error")
def test_few_results_wait_for_a_slow_caller_and_none_for_one_that_stops():
    started = []
    results = run_tasks(started.append, [(n,) for n in range(1000)], 2)
    next(results)
    time.sleep(0.1)
    results.close()
    assert len(started) <= 70

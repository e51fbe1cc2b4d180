import threading

import pytest
import sklearn.neighbors  # noqa: F401  # It loads OpenMP.
from threadpoolctl import threadpool_info, threadpool_limits

from fadm.support.parallel import run_tasks


def limits():
    return threading.get_ident(), {pool["num_threads"] for pool in threadpool_info()}


def test_every_library_has_one_thread_in_each_worker_and_gets_its_own_back():
    """OpenMP keeps a limit for each thread, as MKL can."""
    with threadpool_limits(2):
        before = limits()
        found = list(run_tasks(limits, [()] * 6, 2))
        assert limits() == before
    assert all(thread != before[0] and counts == {1} for thread, counts in found)


def test_results_come_in_order_and_a_failure_reaches_the_caller():
    assert list(run_tasks(abs, [(-n,) for n in range(50)], 2)) == list(range(50))
    with pytest.raises(ZeroDivisionError):
        list(run_tasks(divmod, [(1, n) for n in range(-20, 20)], 2))

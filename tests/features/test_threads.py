import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import pytest
from numpy.testing import assert_array_equal

from eegauth_lib._utils.threads import run_in_threads, thread_budget
from eegauth_lib.features import feature_matrix

needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork"
)


COUNT_THREADS = """
import multiprocessing, sys, threading, time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from eegauth_lib._compute.threads import run_in_threads

def threads_used():
    used = set()
    run_in_threads(lambda _: (used.add(threading.get_ident()), time.sleep(0.05)), range(8), None)
    return len(used)

{}
print(count)
"""


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")
@pytest.mark.parametrize(
    ("code", "variables", "is_single"),
    [
        ("count = threads_used()", {}, False),
        ("count = threads_used()", {"OMP_NUM_THREADS": "1"}, True),
        ("count = threads_used()", {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "2"}, False),
        ("import numba; numba.set_num_threads(1); count = threads_used()", {}, True),
        ("count = ThreadPoolExecutor(1).submit(threads_used).result()", {}, True),
        pytest.param(
            "pool = ProcessPoolExecutor(1, multiprocessing.get_context('fork'))\n"
            "count = pool.submit(threads_used).result()",
            {},
            True,
            marks=needs_fork,
        ),
    ],
)
def test_work_spreads_over_cores_unless_the_caller_has_a_limit(code, variables, is_single):
    clean = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    command = [sys.executable, "-c", COUNT_THREADS.format(code)]
    count = int(subprocess.check_output(command, env=clean | variables))
    assert (count == 1) == is_single and count <= joblib.cpu_count()


def test_joblib_workers_keep_to_their_share():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)([joblib.delayed(thread_budget)()]) == [1]


def test_two_threads_work_at_once_and_none_is_left():
    before = set(threading.enumerate())
    both_running = threading.Barrier(2, timeout=60)
    run_in_threads(lambda _: both_running.wait(), range(2), threads=2)
    assert set(threading.enumerate()) <= before


def test_threads_and_concurrent_callers_change_no_bit(eeg_like):
    X = eeg_like(10, 7, 640)
    expected = feature_matrix(X, 160, threads=1)
    with ThreadPoolExecutor(3) as pool:
        for features in pool.map(lambda n: feature_matrix(X, 160, threads=n), [1, 2, 3]):
            assert_array_equal(features, expected)


@needs_fork
def test_a_forked_child_computes_after_its_parent_has(eeg_like):
    X = eeg_like(10, 7, 640)
    expected = feature_matrix(X, 160, threads=2)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        features = pool.submit(feature_matrix, X, 160, threads=2).result(timeout=60)
    assert_array_equal(features, expected)

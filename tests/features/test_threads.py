import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eegauth_lib._utils.threads import map_blocks, thread_budget
from eegauth_lib.features import feature_matrix

needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork"
)


@pytest.fixture
def four_cores(monkeypatch):
    """And no limit, not even that of a numba pool which another test has started."""
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, 4),
        ({"OMP_NUM_THREADS": "1"}, 1),
        ({"OMP_NUM_THREADS": "9"}, 4),
        ({"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "2"}, 2),
    ],
)
def test_work_spreads_over_cores_unless_the_caller_has_a_limit(
    four_cores, monkeypatch, variables, expected
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    all_running = threading.Barrier(expected, timeout=60)

    def thread_of(block):
        all_running.wait()
        return [threading.get_ident()]

    assert len(set(map_blocks(thread_of, np.arange(8), 1))) == expected


def test_another_thread_keeps_to_one(four_cores):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(thread_budget).result() == 1


@needs_fork
def test_a_child_process_keeps_to_one(four_cores):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(thread_budget).result() == 1


def test_numbas_own_limit_is_kept():
    program = (
        "import numba; from eegauth_lib._utils.threads import thread_budget; "
        "numba.set_num_threads(1); print(thread_budget())"
    )
    clean = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    assert int(subprocess.check_output([sys.executable, "-c", program], env=clean)) == 1


def test_joblib_workers_keep_to_their_share():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)([joblib.delayed(thread_budget)()]) == [1]


def test_two_threads_work_at_once_and_none_is_left():
    before = set(threading.enumerate())
    both_running = threading.Barrier(2, timeout=60)
    map_blocks(lambda _: [both_running.wait()], np.arange(2), 1, threads=2)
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

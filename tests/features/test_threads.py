import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import numba
import pytest
from numpy.testing import assert_array_equal

from eegauth_lib.features import feature_matrix
from eegauth_lib.features.threads import run_in_threads, thread_budget

needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork"
)


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.setattr(numba, "get_num_threads", lambda: 8)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, 8),
        ({"OMP_NUM_THREADS": "3"}, 3),
        ({"OMP_NUM_THREADS": "64"}, 8),
        ({"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "2"}, 2),
    ],
)
def test_the_budget_follows_the_environment(eight_cores, monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert thread_budget() == expected


def test_the_budget_follows_numbas_own_limit(eight_cores, monkeypatch):
    monkeypatch.setattr(numba, "threading_layer", lambda: "workqueue")
    monkeypatch.setattr(numba, "get_num_threads", lambda: 3)
    assert thread_budget() == 3


def test_a_worker_thread_starts_no_others(eight_cores):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(thread_budget).result() == 1


@needs_fork
def test_a_worker_process_without_a_stated_share_takes_one_core(eight_cores):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(thread_budget).result(timeout=60) == 1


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

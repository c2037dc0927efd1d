"""Spreading the kernels over cores.

Python's own threads do it, in a pool that lasts for one call. numba's pools outlive the call, and
each is unsafe either after a fork or when called from two threads.
"""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import joblib
import numba


def thread_budget() -> int:
    """Every usable core, unless the caller has set a limit or is itself one worker of several."""
    if threading.current_thread() is not threading.main_thread():
        return 1
    # joblib and Dask give each worker process its share of the cores through these variables.
    setting = os.environ.get("NUMBA_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    if setting.isdecimal():
        limit = int(setting)
    else:
        limit = 1 if multiprocessing.parent_process() else joblib.cpu_count()
    with suppress(ValueError):  # raised until numba's pool is started, as set_num_threads does
        numba.threading_layer()
        limit = min(limit, numba.get_num_threads())
    return max(1, min(limit, joblib.cpu_count()))


def run_in_threads(job: Callable[[int], None], items: range, threads: int | None) -> None:
    """Call `job` on every item, in at most `threads` threads: by default, the `thread_budget`."""
    threads = min(len(items), thread_budget() if threads is None else threads)
    if threads <= 1:
        for item in items:
            job(item)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(job, items))  # reading the results raises a job's error

"""Spreading the kernels over cores.

Python's own threads do it, in a pool that lasts for one call. numba's pools outlive the call, and
each is unsafe either after a fork or when called from two threads.
"""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import lru_cache

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController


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
    if numba := sys.modules.get("numba"):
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


def map_blocks(
    function: Callable[[np.ndarray], np.ndarray], trials: np.ndarray, size: int
) -> np.ndarray:
    """`function` of every `size` trials, joined. Blocks bound the memory of what lies between."""
    with one_blas_thread():
        first = function(trials[:size])
        results = np.empty((len(trials), *first.shape[1:]), first.dtype)
        results[:size] = first

        def fill(start: int) -> None:
            results[start : start + size] = function(trials[start : start + size])

        run_in_threads(fill, range(size, len(trials), size), None)
    return results


def one_blas_thread() -> AbstractContextManager:
    """On many small matrices, the threads of NumPy's and SciPy's BLAS only hinder each other.

    The limit holds for the whole process, so only the main thread sets it.
    """
    if threading.current_thread() is not threading.main_thread():
        return nullcontext()
    return _libraries().limit(limits=1, user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """For every numerical library, for our kernels, and for any library that loads meanwhile."""
    with ExitStack() as undo:
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        undo.enter_context(_libraries().limit(limits=1))
        if "OMP_NUM_THREADS" in os.environ:
            undo.callback(os.environ.update, OMP_NUM_THREADS=os.environ["OMP_NUM_THREADS"])
        undo.callback(os.environ.pop, "OMP_NUM_THREADS")
        os.environ["OMP_NUM_THREADS"] = "1"
        yield


def without_spinning() -> AbstractContextManager:
    """`one_thread`, if this is the main one, which alone may limit the whole process.

    The threads of torch and BLAS spin while they wait for each other. On a machine that a class
    shares, each program would hold up the others many times over.
    """
    return one_thread() if threading.current_thread() is threading.main_thread() else nullcontext()


def share_the_cores() -> None:
    """The same from now on, for a notebook's own code. Our kernels, which sleep, keep all cores."""
    _libraries().limit(limits=1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be found)

    return _search_libraries(len(sys.modules))


@lru_cache(maxsize=1)
def _search_libraries(_n_modules: int) -> ThreadpoolController:
    """The search is slow, and only an import can change what it finds."""
    return ThreadpoolController()

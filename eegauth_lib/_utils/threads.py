"""How many threads the libraries may use, and spreading our own work over the cores.

Python's own threads do the spreading, in a pool that lasts for one call. numba's pools outlive the
call, and each is unsafe either after a fork or when called from two threads.
"""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import lru_cache

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController


def one_thread(from_any_thread: bool = False) -> ExitStack:
    """Keep torch, BLAS and OpenMP to one thread: until a `with` block ends, or else for good.

    Their threads spin while they wait. On small matrices, or on a machine that a class shares, they
    only hinder each other. The limit holds for the whole process, so it is left to the main thread.
    """
    undo = ExitStack()
    if from_any_thread or _is_main_thread():
        import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be found)

        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        undo.enter_context(_loaded_libraries(len(sys.modules)).limit(limits=1))
    return undo


def map_blocks(
    function: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray,
    size: int,
    threads: int | None = None,
) -> np.ndarray:
    """`function` of every `size` rows, joined. Blocks bound the memory of what lies between."""
    blocks = np.split(rows, range(size, len(rows), size))
    threads = min(len(blocks), threads or thread_budget())
    with one_thread():
        if threads <= 1:
            return np.concatenate(list(map(function, blocks)))
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(function, blocks)))


def thread_budget() -> int:
    """Every usable core, unless the caller has set a limit or is itself one worker of several."""
    if not _is_main_thread():
        return 1
    limit = joblib.cpu_count()
    # joblib and Dask give each worker process its share of the cores through these variables.
    setting = os.getenv("NUMBA_NUM_THREADS") or os.getenv("OMP_NUM_THREADS") or ""
    if setting.isdecimal():
        limit = min(limit, int(setting))
    elif multiprocessing.parent_process():
        return 1
    if numba := sys.modules.get("numba"):
        with suppress(ValueError):  # raised until numba's pool is started, as set_num_threads does
            numba.threading_layer()
            limit = min(limit, numba.get_num_threads())
    return limit


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@lru_cache(maxsize=1)
def _loaded_libraries(_n_modules: int) -> ThreadpoolController:
    """The search is slow, and only an import can change what it finds."""
    return ThreadpoolController()

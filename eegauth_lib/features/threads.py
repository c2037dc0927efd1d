"""How many threads the kernels may use."""

import multiprocessing
import os
import threading
from contextlib import suppress

import joblib
import numba


def thread_budget() -> int:
    """Every usable core, unless the caller has set a limit or is itself one worker of several."""
    if threading.current_thread() is not threading.main_thread():
        return 1
    # joblib and Dask give each worker process its share of the cores through these variables.
    settings = (os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"))
    limits = [int(setting) for setting in settings if setting.isdecimal()]
    if not limits and multiprocessing.parent_process():
        return 1
    with suppress(ValueError):  # raised until numba's pool is started, as set_num_threads does
        numba.threading_layer()
        limits.append(numba.get_num_threads())
    return max(1, min([joblib.cpu_count(), *limits]))

"""Runs independent tasks through joblib: here, in worker processes, or on a Dask cluster.

Wherever it runs, a task gets one thread. Cores are never oversubscribed, and sums are taken in the
same order, so that results do not depend on the number of workers.
"""

import os
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import joblib
from tqdm import tqdm

from ..errors import InputError, some
from .cache import LIBRARY, code_digest
from .threads import one_thread

if TYPE_CHECKING:
    from distributed import Client, Future

Result = TypeVar("Result")

CONNECT_SECONDS = 10
_ONE_TASK_PER_PROCESS = threading.RLock()


@dataclass(frozen=True)
class Workers:
    """`jobs` local processes (None: every core, for work that repays their start) or a cluster."""

    jobs: int | None = None
    cluster: "Cluster | None" = None
    progress: bool | None = None

    def run(
        self, tasks: Iterable[Callable[[], Result]], prefer_here: bool = False
    ) -> Generator[Result, None, None]:
        """Yield the tasks' results in order, with only a few tasks in flight at a time.

        With `prefer_here`, as for work too small to repay them, workers start only if asked for.
        """
        jobs = self.jobs or (1 if prefer_here else -1)
        threads = None if self.cluster else 1
        with joblib.parallel_config(self.cluster or "loky", inner_max_num_threads=threads):
            pool = joblib.Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
        if jobs != 1:  # loky takes a worker that loads torch for a leak, and harmlessly restarts it
            warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        results = pool(map(joblib.delayed(run_task), tasks))
        try:
            for result in results:  # noqa: UP028 (`yield from` would close `results` unfiltered)
                yield result
        except BrokenExecutor as error:
            raise ChildProcessError(
                "A worker process died, most likely for want of memory. Run again with fewer "
                "jobs or larger workers: the features finished so far are cached."
            ) from error
        finally:
            with warnings.catch_warnings(action="ignore"):  # that unfinished tasks were cancelled
                results.close()

    def with_progress(
        self, results: Iterable[Result], total: int, stage: str, unit: str
    ) -> Iterable[Result]:
        """`results` behind a progress bar. By default it shows on a terminal, and for long work."""
        if self.progress is None:
            return tqdm(results, stage, total, leave=False, unit=unit, disable=None, delay=2)
        return tqdm(results, stage, total, unit=unit, disable=not self.progress)


@contextmanager
def open_workers(
    jobs: int | None = None, scheduler: str | None = None, progress: bool | None = None
) -> Iterator[Workers]:
    """Local processes, or the workers of the Dask scheduler at the address given."""
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"The number of jobs must be 1 or more, or -1 for every core, not {jobs}.")
    if scheduler is None:
        yield Workers(jobs, progress=progress)
        return
    with _connect(scheduler) as client:
        import dask

        _check_workers(client, scheduler)
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            yield Workers(cluster=Cluster(client), progress=progress)


def run_task(task: Callable[[], Result]) -> Result:
    """On one thread. Limits and random states belong to a process, so its tasks take turns."""
    variable = "OMP_NUM_THREADS"  # read by our own kernels, and by libraries that load meanwhile
    with _ONE_TASK_PER_PROCESS, one_thread(from_any_thread=True) as undo:
        if before := os.getenv(variable):
            undo.callback(os.environ.setdefault, variable, before)
        undo.callback(os.environ.pop, variable)
        os.environ[variable] = "1"
        return task()


class Cluster(joblib.ParallelBackendBase):
    """Sends each task to Dask with its data, so that it can be repeated if a worker is lost.

    joblib's own "dask" backend scatters data, which is then lost with its worker. It also waits
    for ever on a task that the scheduler gave up, and runs a one-thread cluster's tasks locally.
    """

    supports_retrieve_callback = True

    def __init__(self, client: "Client") -> None:
        super().__init__()
        self.client = client

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        return max(2, len(self.client.nthreads()))  # joblib takes 1 to mean "in this process"

    def submit(self, func: Callable[[], Any], callback: Callable[["Future"], None]) -> "Future":
        future = self.client.submit(func, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: "Future") -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker as error:
            raise BrokenExecutor from error
        except CancelledError as error:
            raise ConnectionError("The Dask scheduler was lost. Start it and run again.") from error


def _connect(address: str) -> "Client":
    try:
        from distributed import Client

        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ModuleNotFoundError as error:
        raise InputError(
            "A scheduler needs Dask, which is not installed. Install eegauth's `dask` extra, or "
            'run: pip install "dask[distributed]"'
        ) from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error


def _check_workers(client: "Client", address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        raise InputError(
            f"The Dask scheduler has no worker. Start some with `dask worker {address}`."
        ) from error
    codes = client.run(_own_code, on_error="return")
    if unlike := [worker for worker, code in codes.items() if code != _own_code()]:
        raise InputError(
            f"The Dask workers at {some(unlike)} lack this version of eegauth, and could give "
            "other scores. Install it there and restart them."
        )


def _own_code() -> str:
    return code_digest(LIBRARY)

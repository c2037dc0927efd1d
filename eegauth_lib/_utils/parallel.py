"""Runs independent tasks through joblib: here, in worker processes, or on a Dask cluster.

Wherever it runs, a task gets one thread. Cores are never oversubscribed, and sums are taken in the
same order, so that results do not depend on the number of workers.
"""

import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TypeVar

import joblib
from tqdm import tqdm

from ..errors import InputError
from .threads import one_thread

Result = TypeVar("Result")

_ONE_TASK_PER_PROCESS = threading.RLock()


@dataclass(frozen=True)
class Workers:
    """`jobs` local processes (None: every core, for work that repays their start) or a cluster."""

    jobs: int | None = None
    cluster: joblib.ParallelBackendBase | None = None
    progress: bool | None = None

    def run(
        self, tasks: Iterable[Callable[[], Result]], prefer_here: bool = False
    ) -> Generator[Result, None, None]:
        """Yield the tasks' results in order, with only a few tasks in flight at a time.

        With `prefer_here`, as for work too small to repay them, workers start only if asked for.
        """
        jobs = self.jobs or (1 if prefer_here else joblib.cpu_count())
        config = (
            {"backend": self.cluster}
            if self.cluster
            else {"backend": "loky", "inner_max_num_threads": 1}
        )
        with joblib.parallel_config(**config):
            pool = joblib.Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
        if jobs != 1:  # loky takes a worker that loads torch for a leak, and harmlessly restarts it
            warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        results = pool(joblib.delayed(run_on_one_thread)(task) for task in tasks)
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
            return tqdm(results, stage, total, False, unit=unit, disable=None, delay=2)
        return tqdm(results, stage, total, unit=unit, disable=not self.progress)


def run_on_one_thread(task: Callable[[], Result]) -> Result:
    """Thread limits and random states belong to a process, so its tasks also take turns."""
    with _ONE_TASK_PER_PROCESS, one_thread():
        return task()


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
    if not find_spec("distributed"):
        raise InputError(
            "A scheduler needs Dask, which is not installed. Install eegauth's `dask` extra, or "
            'run: pip install "dask[distributed]"'
        )
    from .cluster import open_cluster

    with open_cluster(scheduler) as cluster:
        yield Workers(cluster=cluster, progress=progress)

"""A Dask cluster as a joblib backend. Importing this needs the `dask` extra."""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from typing import Any

import dask
from distributed import Client, Future, KilledWorker
from joblib import ParallelBackendBase

from ..errors import InputError
from .cache import LIBRARY, code_digest

CONNECT_SECONDS = 10


class Cluster(ParallelBackendBase):
    """Sends each task with its data, so that the scheduler can repeat it if a worker is lost.

    joblib's own "dask" backend scatters data, which is then lost with its worker. It also waits
    for ever on a task that the scheduler gave up, and runs a one-thread cluster's tasks locally.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.client = client

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        return max(2, len(self.client.nthreads()))  # joblib takes 1 to mean "in this process"

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], None]) -> Future:
        future = self.client.submit(func, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        try:
            return future.result()
        except KilledWorker as error:
            raise BrokenExecutor from error
        except CancelledError as error:
            raise ConnectionError("The Dask scheduler was lost. Start it and run again.") from error


@contextmanager
def open_cluster(address: str) -> Iterator[Cluster]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        _check_workers(client, address)
        yield Cluster(client)


def _check_workers(client: Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        raise InputError(
            f"The Dask scheduler has no worker. Start some with `dask worker {address}`."
        ) from error
    codes = client.run(_own_code, on_error="return")
    if unlike := [worker for worker, code in codes.items() if code != _own_code()]:
        raise InputError(
            f"The Dask workers at {', '.join(unlike)} lack this version of eegauth, and could give "
            "other scores. Install it there and restart them."
        )


def _own_code() -> str:
    return code_digest(LIBRARY)

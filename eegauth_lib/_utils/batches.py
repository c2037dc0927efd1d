"""Batches of named arrays, each taken from the cache or else computed by a worker."""

import inspect
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, nullcontext
from functools import cache as memoise
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import cache
from .parallel import Workers, run_on_one_thread

Arrays = dict[str, np.ndarray]

#: Workers would start too late to help with less work than this.
SMALL_SECONDS = 3
#: The code that lies between a file and its features.
STAGES = ("_utils/text_tables.py", "datasets", "preprocessing", "features")


class Batch(NamedTuple):
    key: Callable[[], str]  # of the content and the settings
    task: Callable[[Sequence[str]], Callable[[], Arrays]]  # makes one for the arrays of these names
    size: int  # in bytes

    @property
    def seconds(self) -> float:
        """Roughly what computing it takes, which only decides whether workers are started."""
        return 0.04 + 1.2e-7 * self.size


def cached_or_computed(
    batches: Sequence[Batch], codes: Mapping[str, str | None], workers: Workers
) -> Generator[Arrays, None, None]:
    """`codes` has the `code_key` of each array that is wanted, or None if it is not to be kept.

    Only this process uses the cache, so workers need no shared disk and keep no features.
    """
    plan = []
    for batch in batches:
        content = batch.key() if any(codes.values()) else ""
        keys = {name: cache.digest(content, code) for name, code in codes.items() if code}
        missing = [name for name in codes if name not in keys or not cache.contains(keys[name])]
        plan.append((batch, keys, missing))
    work = [(batch, missing) for batch, _, missing in plan if missing]
    is_small = sum(batch.seconds for batch, _ in work) < SMALL_SECONDS
    computed = workers.run((batch.task(missing) for batch, missing in work), is_small)
    writer: Any = cache.writer() if any(codes.values()) else nullcontext()
    with closing(computed), writer as store:
        for batch, keys, missing in plan:
            fresh = next(computed) if missing else {}
            found = {name: cache.load(keys[name]) for name in codes if name not in fresh}
            if damaged := [name for name, array in found.items() if array is None]:
                fresh |= run_on_one_thread(batch.task(damaged))
            for name in fresh.keys() & keys:
                store(keys[name], fresh[name])
            yield {name: array for name, array in found.items() if array is not None} | fresh


def code_key(function: Callable[..., Any]) -> str | None:
    """A key for a function and all the library's code before it, or None if no file fixes it.

    A closure, or a function typed into a notebook, can change while every file stays the same.
    """
    keywords = {}
    if isinstance(function, partial) and function.func.__module__.startswith("eegauth_lib."):
        keywords, function = function.keywords, function.func  # ours take plain values
    if not inspect.isfunction(function) or "<" in function.__qualname__:
        return None
    file = Path(inspect.getfile(function))
    if function.__module__ == "__main__" or not file.is_file():
        return None
    sources = cache.code_digest(*(cache.LIBRARY / stage for stage in STAGES), file)
    return cache.digest(function.__qualname__, keywords, sources, _versions())


@memoise
def _versions() -> list[str]:
    return [version(name) for name in ("mne", "numba", "numpy", "pyriemann", "scipy")]

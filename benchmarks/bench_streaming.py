"""Feature extraction at ten times the cohort: time should grow tenfold, and memory not at all."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from .process import python
from .table import Row


def measure(sizes: Sequence[int] = (100, 1000)) -> Iterator[Row]:
    for n_people in sizes:
        with tempfile.TemporaryDirectory() as cache:
            cost = python("-m", "benchmarks.extract", n_people, cache=Path(cache))
        yield Row(
            f"Simulating {n_people:,} people (3 runs, 64 channels) and their 40 features",
            f"{cost}; {cost.seconds / n_people:.2f} s a person",
            "linear time, constant memory",
        )

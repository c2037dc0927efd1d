"""How fitting and scoring grow with the number of people enrolled, on one core."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from .process import python
from .table import Row


def measure(
    sizes: Sequence[int] = (100, 300, 1000), models: Sequence[str] = ("vubm", "cnn")
) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        for model, n_people in product(models, sizes):
            cost = python("-m", "benchmarks.stages", "fit", n_people, model, cache=Path(cache))
            fitting, scoring = map(float, cost.output.split())
            yield Row(
                f"`{model}` on one core: {n_people:,} simulated people, 15 trials, 64 channels",
                f"fit {fitting:,.1f} s; a probe against everyone {1e3 * scoring:.2f} ms; "
                f"{cost.gigabytes:.2f} GB",
            )

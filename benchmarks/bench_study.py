"""A simulated cohort of PhysioNet's size, saved as EDF: its features, and a whole study."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from .extract import physionet_like
from .process import eegauth, python
from .table import Row


def measure(n_people: int = 109) -> Iterator[Row]:
    label = f"{n_people} simulated people, 3 runs, 64 channels, as EDF"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source = physionet_like(n_people).save(folder / "data")
        features = ("-m", "benchmarks.extract")
        python(*features, 1, cache=folder / "compiling")

        for state, target in (("empty cache", "90 s"), ("from the cache", "5 s")):
            cost = python(*features, source, cache=folder / "features")
            yield Row(f"{label}: the 40 features, {state}", str(cost), target)

        options = ("--model=cnn", "--model=vubm", "--no-progress", "--out", folder / "study")
        cost = eegauth("run", source, *options, cache=folder / "empty")
        yield Row(f"{label}: a study of `cnn` and `vubm`, empty cache", str(cost), "600 s, 4 GB")

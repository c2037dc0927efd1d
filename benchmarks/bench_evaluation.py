"""Time and memory from scores to figures, on simulated scores."""

import tracemalloc
from collections.abc import Iterator

from eegauth_lib.evaluation import Bootstrap, impostor_matrix, per_person, summarise
from tests.support.simulated_scores import Population

from .table import Row, best_seconds


def measure() -> Iterator[Row]:
    yield from _rows(n_people=109, n_probes=85, targets=("5 s", "100 ms"))
    yield from _rows(n_people=1000, n_probes=1, targets=("5 s", ""))
    yield from _rows(n_people=109, n_probes=842, targets=("", ""))


def _rows(n_people: int, n_probes: int, targets: tuple[str, str]) -> Iterator[Row]:
    population = Population()
    scores = population.sample(n_people, n_probes)
    size = f"{len(scores) / 1e6:.0f} million scores of {n_people:,} people"

    seconds = best_seconds(lambda: summarise(scores))
    tracemalloc.start()
    summarise(scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    measured = f"{seconds:.2f} s, {peak / 1e6:.0f} MB beyond the table"
    yield Row(f"Summary with 1,000 resamples, {size}", measured, targets[0])

    bootstrap = Bootstrap(scores)

    def move() -> None:
        threshold = 0.0  # the slowest place: half of the impostors pass
        bootstrap.rates(threshold)
        per_person(bootstrap.index, threshold)
        impostor_matrix(bootstrap.index, threshold)

    job = f"Rates, intervals, people and matrix at a new threshold, {size}"
    yield Row(job, f"{1000 * best_seconds(move):.0f} ms", targets[1])

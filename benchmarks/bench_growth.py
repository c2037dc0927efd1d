"""How fitting, enrolling and scoring grow with the number of people, on 64 simulated channels."""

import time
from collections.abc import Iterator, Sequence
from functools import partial

from eegauth_lib import Trials, fit_background, load_trials, make_authenticator
from eegauth_lib.datasets import SimulatedCohort

from .bench_models import seconds_to_enrol
from .table import Row, best_seconds

N_PROBES = 256


def measure(sizes: Sequence[int] = (100, 300, 1000)) -> Iterator[Row]:
    trials = load_trials(SimulatedCohort(n_people=max(sizes) + 3, n_runs=1, n_channels=64))
    person = trials.table["subject"].factorize()[0]
    newcomers = [trials[person == max(sizes) + k] for k in range(3)]
    for n_people in sizes:
        yield from _at(n_people, trials[person < n_people], newcomers)


def _at(n_people: int, trials: Trials, newcomers: list[Trials]) -> Iterator[Row]:
    is_largest = n_people == 1000
    seconds = best_seconds(partial(fit_background, trials), 1)
    yield Row(
        f"A background of {n_people:,} people, from their trials",
        f"{seconds:.1f} s ({1000 * seconds / n_people:.0f} ms a person)",
        "60 s, linear time" * is_largest,
    )
    auth = make_authenticator("vubm").fit(trials)
    adding = seconds_to_enrol(auth, newcomers)
    yield Row(f"Add a person to {n_people:,}", f"{adding:.2f} s", "0.2 s" * is_largest)
    start = time.perf_counter()
    auth.decision_function(trials.X[:N_PROBES])
    probe = (time.perf_counter() - start) / N_PROBES
    yield Row(f"One probe against all {n_people:,}, features included", f"{1000 * probe:.1f} ms")

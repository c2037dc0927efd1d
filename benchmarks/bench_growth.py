"""How fitting and scoring grow with the number of people, on 64 simulated channels."""

import time
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from eegauth_lib import make_authenticator
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.parallel import Workers
from eegauth_lib.preprocessing import open_cohort, recording_trials

from .table import Row, best_seconds

N_PROBES = 256


def measure(sizes: Sequence[int] = (100, 300, 1000)) -> Iterator[Row]:
    models = {name: make_authenticator(name, target_far=None) for name in ("vubm", "cnn")}
    features, people = _features(max(sizes), models["vubm"].extractors | models["cnn"].extractors)
    probes = {name: values[:N_PROBES] for name, values in features.items()}
    for name, auth in models.items():
        for n_people in sizes:
            end = np.searchsorted(people, n_people)
            start = time.perf_counter()
            auth.fit_features({key: values[:end] for key, values in features.items()}, people[:end])
            fit = time.perf_counter() - start
            score = best_seconds(partial(auth.score_features, probes)) / N_PROBES
            yield Row(
                f"`{name}` at {n_people:,} people: one fit, and one probe against everyone",
                f"{fit:.1f} s ({1000 * fit / n_people:.0f} ms a person); {1000 * score:.2f} ms",
                "no faster than the job",
            )


def _features(n_people: int, extractors: dict) -> tuple[dict[str, np.ndarray], np.ndarray]:
    cohort = open_cohort(SimulatedCohort(n_people=n_people, n_runs=1, n_channels=64))

    def extract(person: int) -> dict[str, np.ndarray]:
        trials = recording_trials(cohort.recordings[person], cohort.preprocessing)
        return {name: run(trials.X, trials.sfreq) for name, run in extractors.items()}

    parts = list(Workers().run(partial(extract, person) for person in range(n_people)))
    people = np.repeat(range(n_people), [len(part["vitals"]) for part in parts])
    return {name: np.concatenate([part[name] for part in parts]) for name in extractors}, people

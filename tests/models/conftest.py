import copy
import functools

import pytest

from eegauth_lib import load_trials, make_authenticator
from eegauth_lib.datasets import SimulatedCohort


@pytest.fixture(scope="session")
def cohort():
    """Thirteen simulated people, as few as support a FAR of 1% with one to spare."""
    return load_trials(SimulatedCohort(n_people=13, n_runs=2, n_channels=6, n_trials=10))


@pytest.fixture(scope="session")
def newcomer(cohort):
    return cohort.table["subject"].max()


@pytest.fixture(scope="session")
def first_run(cohort):
    return (cohort.table["run"] == cohort.table["run"][0]).to_numpy()


@pytest.fixture(scope="session")
def enrolment(cohort, first_run, newcomer):
    return cohort[first_run & (cohort.table["subject"] != newcomer)]


@pytest.fixture(scope="session")
def probes(cohort, first_run, newcomer):
    return cohort[~first_run & (cohort.table["subject"] != newcomer)]


@pytest.fixture(scope="session")
def fitted(enrolment):
    """A fresh copy of the named model, which is fitted only once."""

    @functools.cache
    def fit(name):
        quick = {"epochs": 12} if name in ("cnn", "twin") else {}
        return make_authenticator(name, sfreq=160.0, **quick).fit(enrolment)

    return lambda name: copy.deepcopy(fit(name))

import pytest

from eegauth_lib import load_trials
from eegauth_lib.datasets import SimulatedCohort


@pytest.fixture(scope="session")
def cohort():
    return SimulatedCohort(n_people=8, n_runs=2, n_channels=3, n_trials=8)


@pytest.fixture(scope="session")
def trials(cohort):
    return load_trials(cohort)


@pytest.fixture(scope="session")
def three_days():
    return load_trials(
        SimulatedCohort(n_people=5, n_sessions=3, n_runs=1, n_channels=2, n_trials=6)
    )


@pytest.fixture(scope="session")
def saved_cohort(cohort, tmp_path_factory):
    """As EDF files and a recordings.csv. Copy it to change it."""
    return cohort.save(tmp_path_factory.mktemp("saved") / "cohort").parent

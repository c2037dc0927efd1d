import pytest

from eegauth_lib import load_trials, run_study
from eegauth_lib.datasets import SimulatedCohort


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home") / "cache"
    monkeypatch.setenv("EEGAUTH_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def small_cohort():
    return SimulatedCohort(n_people=6, n_runs=2, n_channels=4, n_trials=10)


@pytest.fixture(scope="session")
def small_trials(small_cohort):
    return load_trials(small_cohort)


@pytest.fixture(scope="session")
def small_folder(small_cohort, tmp_path_factory):
    """The same cohort as EDF files and a recordings.csv. Copy it to change it."""
    return small_cohort.save(tmp_path_factory.mktemp("saved") / "cohort").parent


@pytest.fixture(scope="session")
def small_study(small_trials):
    return run_study(small_trials, ["psd-svm"], resamples=50)

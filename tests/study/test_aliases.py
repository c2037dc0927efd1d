import numpy as np
import pytest

from eegauth_lib import load_trials, run_study
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.evaluation import people as aliases


def test_one_person_under_two_names_is_named():
    trials = load_trials(SimulatedCohort(n_people=9, n_runs=4, n_channels=16, n_trials=8))

    def warnings():
        notes = run_study(trials, "tangent-lr", resamples=10, jobs=1).info["notes"]
        return [note for note in notes if "two names" in note]

    assert not warnings()
    table = trials.table
    table.loc[(table["subject"] == "sim04") & (table["run"] > "2"), "subject"] = "zed"
    assert "themselves: sim04 and zed." in warnings()[0]


def cohort_of_one_process(seed, own_gains):
    """Twelve people whose recordings differ by their gains, and who have `own_gains` themselves."""
    rng = np.random.default_rng(seed)
    hertz = np.fft.rfftfreq(256, 1 / 128).clip(1)
    X = 4e-5 * np.fft.irfft(np.fft.rfft(rng.normal(size=(12, 2, 4, 3, 256))) / np.sqrt(hertz))
    X *= np.exp((0.2 if own_gains else 0.3) * rng.normal(size=(12, 2, 1, 3, 1)))
    X *= np.exp(own_gains * rng.normal(size=(12, 1, 1, 3, 1)))
    place = np.arange(96)
    return load_trials(X.reshape(96, 3, 256), sfreq=128, subject=place // 8, run=place // 4 % 2)


@pytest.mark.parametrize(("seed", "own_gains"), [(0, 0), (11, 0), (3, 0.2), (7, 0.2)])
def test_a_model_at_or_near_chance_names_nobody(seed, own_gains, monkeypatch):
    study = run_study(cohort_of_one_process(seed, own_gains), "psd-svm", resamples=50, jobs=1)
    assert not any("two names" in note for note in study.info["notes"])
    assert aliases.likely_aliases(study.scores) == []
    monkeypatch.setattr(aliases, "MOST_EER", 1)
    assert aliases.likely_aliases(study.scores), "this cohort no longer holds a look-alike"

import numpy as np
import pytest

from eegauth_lib import InputError, load_trials, run_study

fake = pytest.importorskip("moabb.datasets.fake")


def dataset(**options):
    usual = {
        "n_subjects": 5,
        "n_sessions": 2,
        "n_runs": 1,
        "duration": 50,
        "n_events": 8,
        "seed": 1,
    }
    return fake.FakeDataset(("left_hand", "right_hand"), **usual | options)


@pytest.mark.parametrize("events", [{}, {"stim": False, "annotations": True}])
def test_a_dataset_gives_its_people_sessions_and_events(events):
    source = dataset(**events)
    trials = load_trials(source, subjects="2-3", trial_seconds=3)
    assert trials.simulated and trials.ch_names == ["C3", "Cz", "C4"]
    assert set(trials.table["recording"]) == {"2/0/0", "2/1/0", "3/0/0", "3/1/0"}
    raw, own = source.get_data([3])[3]["1"]["0"], trials[trials.table["recording"] == "3/1/0"]
    assert own.table["task"].tolist() == list(raw.annotations.description)
    np.testing.assert_allclose(own.table["onset"], raw.annotations.onset, atol=0.01)
    start = round(own.table["onset"][2] * 128)
    assert np.corrcoef(own.X[2, 0], raw.get_data()[0, start : start + 384])[0, 1] > 0.8


def test_sessions_are_days_only_if_the_user_says_so():
    study = run_study(dataset(), "psd-svm", resamples=10, jobs=1)
    assert set(study.scores["session"]) == {"1"} and study.info["gap"] == "minutes"
    assert "nothing shows to be on another day" in study.describe()
    assert (
        run_study(dataset(), "psd-svm", resamples=10, sessions_are_days=True).info["gap"] == "days"
    )


def test_an_unknown_name_gets_the_choices():
    with pytest.raises(InputError, match=r"Choose from .*BNCI2014_001"):
        load_trials("moabb:Nothing")

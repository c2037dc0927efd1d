import numpy as np
import pytest
from scipy.signal import welch

from eegauth_lib import InputError, load_trials
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.evaluation import eer
from eegauth_lib.preprocessing import open_cohort


def signal(cohort, index=0):
    return cohort.recordings()[index].read().get_data()


def test_a_person_depends_on_the_seed_and_not_on_the_cohorts_size():
    small = SimulatedCohort(n_people=1, n_trials=2)
    np.testing.assert_array_equal(signal(small), signal(SimulatedCohort(1000, n_trials=2)))
    assert not np.allclose(signal(small), signal(SimulatedCohort(n_trials=2, seed=1)))


def test_a_checksum_stands_for_the_same_samples_in_every_release():
    """Saved studies are traced by it. If the samples must change, so must `GENERATOR`."""
    recording = SimulatedCohort(2, n_sessions=2, n_channels=64, n_trials=2).recordings()[-1]
    microvolts = 1e6 * recording.read().get_data()
    assert recording.checksum.startswith("f115998e4336")
    some = microvolts[[0, 1, 30, 63], [0, 700, 1400, 2100]]
    assert [*some, microvolts.std()] == pytest.approx(
        [34.43, -29.04, 19.88, -28.02, 30.75], abs=0.02
    )


def test_the_spectrum_has_a_falling_background_alpha_and_hum():
    raw = SimulatedCohort().recordings()[0].read()
    _, power = welch(raw.get_data("Oz")[0], 160, nperseg=160)  # 1 Hz apart
    assert power[2] > 5 * power[20] > 5 * power[40]
    assert power[8:13].max() > 1.5 * power[6]
    assert power[50] > 2 * power[46]


def test_a_fist_calms_the_opposite_motor_rhythm():
    trials = load_trials("simulated", max_people=2, channels="C3,C4", band=(9, 13))
    c3, c4 = np.log(trials.X.var(axis=-1)).T
    left = (trials.table["task"] == "left fist").to_numpy()
    assert (c4 - c3)[left].mean() < (c4 - c3)[~left].mean() - 0.2


def test_runs_differ_less_than_days_and_days_less_than_people():
    trials = load_trials(SimulatedCohort(6, n_runs=2, n_sessions=2, n_trials=8))
    runs = trials.X.reshape(6, 2, 2, 8, 16, -1)
    correlations = np.zeros((6, 2, 2, 16, 16))
    for at in np.ndindex(6, 2, 2):
        correlations[at] = np.corrcoef(np.diff(np.hstack(runs[at])))
    people, days, within_day = (np.abs(np.diff(correlations, axis=a)).mean() for a in range(3))
    assert within_day < days < people


def test_people_can_be_told_apart_but_not_always():
    trials = load_trials(SimulatedCohort(8, n_runs=2))
    power = np.log(welch(trials.X, 160, nperseg=40)[1][..., :10]).reshape(8, 2, 15, -1)
    scores = -np.linalg.norm(power[:, 1, :, None] - power[:, 0].mean(axis=1), axis=-1)
    genuine = np.broadcast_to(np.eye(8, dtype=bool)[:, None], scores.shape)
    assert 0.01 < eer(scores[genuine], scores[~genuine]) < 0.35


def test_a_saved_cohort_gives_the_same_trials_and_stays_labelled(tmp_path):
    cohort = SimulatedCohort(2, n_runs=1, n_channels=4, n_trials=3)
    direct, saved = load_trials(cohort), load_trials(cohort.save(tmp_path))
    assert direct.simulated and saved.simulated
    assert saved.table["task"].equals(direct.table["task"])
    np.testing.assert_allclose(saved.X, direct.X, atol=2e-8)
    with pytest.raises(InputError, match="exists already"):
        cohort.save(tmp_path)


def test_the_default_cohort_grows_to_hold_the_choice():
    cohort = open_cohort("simulated", subjects="1-40", sessions="1-2", runs=5, channels="po8")
    assert len(cohort.recordings) == 80
    assert cohort.preprocessing.ch_names == ("PO8",)

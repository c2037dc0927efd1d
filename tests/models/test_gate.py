"""The gate must keep out what is nobody, and next to nothing else."""

import numpy as np
import pytest

from eegauth_lib import load_trials
from eegauth_lib.features.quality_indices import chance_if_white, quality_indices
from eegauth_lib.models._enrolment.gate import fit_gate


@pytest.mark.parametrize("n_channels", [1, 2, 5])
def test_the_chance_of_white_noise_is_a_p_value_however_it_is_mixed(n_channels):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_channels, n_channels)) @ rng.normal(size=(2000, n_channels, 512))
    chances = np.array([chance_if_white(trial, 128) for trial in X])
    assert 0.03 < np.mean(chances < 0.05) < 0.065


@pytest.mark.parametrize(
    ("cohort", "channels"),
    [
        ("multi-day", None),
        ("muse", "TP9,AF7"),
        ("muse", None),
        ("eegmmidb", "C3,C4"),
        ("eegmmidb", "FC3,FC1"),  # in two people, all but bridged
        ("eegmmidb", "O1,Oz"),
        ("imagined-words", None),
    ],
)
def test_real_trials_pass_but_one_wire_and_noise_do_not(real_data, cohort, channels):
    trials = load_trials(real_data / cohort, channels=channels)
    X, vitals = trials.X[::10], quality_indices(trials.X, trials.sfreq)
    gate, rng = fit_gate(vitals[::3]), np.random.default_rng(0)
    assert gate(vitals).mean() > 0.996
    noise = X.std() * rng.normal(size=X.shape)
    one_wire = X[:, :1] * rng.uniform(0.5, 2, (X.shape[1], 1))
    for nobody in (noise, one_wire, one_wire + noise / 3000):
        assert not gate(quality_indices(nobody, trials.sfreq)).any()


def test_two_channels_around_their_mean_are_one_signal_by_design(enrolment):
    X = enrolment.X[:, :2] - enrolment.X[:, :2].mean(axis=1, keepdims=True)
    vitals = quality_indices(X, enrolment.sfreq)
    assert fit_gate(vitals)(vitals).all()

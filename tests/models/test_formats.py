"""Files as each release wrote them still open, and still give the scores that they gave."""

import json
from pathlib import Path

import mne
import numpy as np
import pytest

from eegauth_lib import InputError, load_authenticator, load_trials
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.preprocessing import raw_trials

FORMAT_1 = Path(__file__).with_name("format-1")


def simulated_trials(seed, n_people=4):
    """Three trials each of drifting noise. RandomState's stream is frozen for all time."""
    people = np.repeat(np.arange(n_people), 3)
    noise = np.random.RandomState(seed).standard_normal((len(people), 2, 256))
    return 1e-6 * (noise.cumsum(-1) + noise * people[:, None, None]), people


@pytest.mark.filterwarnings("ignore:Too few people")
@pytest.mark.parametrize("name", ["vubm", "vubm-entropy", "cnn"])
def test_format_1(name):
    auth = load_authenticator(FORMAT_1 / f"{name}.auth")
    expected = json.loads((FORMAT_1 / "expected.json").read_text())[name]
    assert auth.threshold_ == expected["threshold"]
    scores = auth.decision_function(simulated_trials(seed=1)[0][::3])
    np.testing.assert_allclose(scores, expected["scores"], atol=1e-3)
    if auth.can_enrol:
        X, people = simulated_trials(seed=2, n_people=5)
        assert list(auth.enrol(X[-3:], people[-3:]).remove(0).classes_) == [1, 2, 3, 4]


def simulated_recording(person, seed):
    noise = np.random.RandomState([person, seed]).standard_normal((3, 128 * 16))
    signal = 1e-6 * (noise.cumsum(-1) + noise * person)
    return mne.io.RawArray(signal, mne.create_info(["C3", "Cz", "C4"], 128, "eeg"), verbose="error")


@pytest.mark.parametrize("version", [1, 2])
def test_an_authenticator_of_recordings_keeps_its_filter_and_knows_its_enrolment(version, tmp_path):
    """Each enrolled `simulated_recording(n, 0)` as "pn", for n up to 3, from 2 to 30 Hz."""
    folder = Path(__file__).with_name(f"format-{version}")
    load_authenticator(folder / "recordings.auth").save(tmp_path / "again")
    auth = load_authenticator(tmp_path / "again")
    own, probes = (raw_trials(simulated_recording(2, seed), auth.preprocessing_) for seed in (0, 1))
    expected = json.loads((folder / "recordings.json").read_text())
    np.testing.assert_allclose(auth.decision_function(probes), expected, atol=1e-3)
    assert (auth.enrolled_from(own), auth.enrolled_from(probes)) == ({"p2"}, set())
    assert (auth.decision_function(probes.X[:, [0, 0, 0]]) == FLOOR_SCORE).all()
    if version == 2:
        shifted = raw_trials(simulated_recording(2, 0).crop(0.9), auth.preprocessing_)
        assert auth.enrolled_from(shifted) == {"p2"}


def test_format_1_with_a_band_of_its_own_refuses_trials_from_the_new_filter():
    auth = load_authenticator(FORMAT_1 / "recordings.auth")
    X = simulated_recording(2, 1).get_data()[None, :, :512]
    trials = load_trials(X, sfreq=128, ch_names=["C3", "Cz", "C4"], subject="p2", band=(2, 30))
    with pytest.raises(InputError, match="Enrol again"):
        auth.decision_function(trials)

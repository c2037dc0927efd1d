"""Files as each release wrote them still open, with everyone in them."""

import json
from pathlib import Path

import mne
import numpy as np
import pytest

from eegauth_lib import InputError, load_authenticator, load_trials, make_authenticator
from eegauth_lib.constants import FLOOR_SCORE
from eegauth_lib.preprocessing import raw_trials

FORMAT_1 = Path(__file__).with_name("format-1")


def simulated_trials(seed, n_people=4):
    """Three trials each of drifting noise. RandomState's stream is frozen for all time."""
    people = np.repeat(np.arange(n_people), 3)
    noise = np.random.RandomState(seed).standard_normal((len(people), 2, 256))
    return 1e-6 * (noise.cumsum(-1) + noise * people[:, None, None]), people


def test_a_cnn_of_format_1_keeps_its_scores_and_thresholds(tmp_path):
    load_authenticator(FORMAT_1 / "cnn.auth").save(tmp_path / "again")
    auth, X = load_authenticator(tmp_path / "again"), simulated_trials(seed=1)[0]
    expected = json.loads((FORMAT_1 / "expected.json").read_text())["cnn"]
    with np.load(FORMAT_1 / "cnn.auth") as archive:
        stored = json.loads(archive["header"].item())["calibration"]
    assert auth.threshold_ == expected["threshold"]
    assert auth.decide(X[:3], 0).threshold == stored["recording_threshold"]
    assert auth.log_likelihood_ratio(np.zeros(1)) == stored["llr_intercept"]
    np.testing.assert_allclose(auth.decision_function(X[::3]), expected["scores"], atol=1e-3)


@pytest.mark.filterwarnings("ignore::eegauth_lib.models.EnrolmentWarning")
@pytest.mark.parametrize("name", ["vubm", "vubm-entropy"])
def test_a_background_model_of_format_1_is_what_its_trials_would_give_today(name):
    auth, probes = load_authenticator(FORMAT_1 / f"{name}.auth"), simulated_trials(seed=1)[0]
    today = make_authenticator(name, sfreq=auth.sfreq_, target_far=auth.target_far)
    today.fit(*simulated_trials(seed=0))
    assert list(auth.classes_) == [0, 1, 2, 3]
    assert auth.threshold_ == pytest.approx(today.threshold_, abs=1e-3)
    np.testing.assert_allclose(*(a.decision_function(probes) for a in (auth, today)), atol=1e-3)
    X, people = simulated_trials(seed=2, n_people=5)
    assert list(auth.enrol(X[-3:], people[-3:]).remove(0).classes_) == [1, 2, 3, 4]


def simulated_recording(person, seed):
    noise = np.random.RandomState([person, seed]).standard_normal((3, 128 * 16))
    signal = 1e-6 * (noise.cumsum(-1) + noise * person)
    return mne.io.RawArray(signal, mne.create_info(["C3", "Cz", "C4"], 128, "eeg"), verbose="error")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_authenticator_of_recordings_keeps_its_filter_and_knows_its_enrolment(version, tmp_path):
    """Each enrolled `simulated_recording(n, 0)` as "pn", for n up to 3, from 2 to 30 Hz."""
    folder = Path(__file__).with_name(f"format-{version}")
    load_authenticator(folder / "recordings.auth").save(tmp_path / "again")
    auth = load_authenticator(tmp_path / "again")
    own, probes = (raw_trials(simulated_recording(2, seed), auth.preprocessing_) for seed in (0, 1))
    scores = auth.decision_function(probes)
    expected = np.array(json.loads((folder / "recordings.json").read_text()))
    assert list(auth.classes_) == ["p0", "p1", "p2", "p3"]
    assert auth.preprocessing_.gentle_filter == (version == 1)
    assert scores.mean(axis=0).argmax() == expected.mean(axis=0).argmax() == 2
    if version == 3:  # the earlier ones are fitted anew
        np.testing.assert_allclose(scores, expected, atol=1e-3)
    assert (auth.enrolled_from(own), auth.enrolled_from(probes)) == ({"p2"}, set())
    assert (auth.decision_function(probes.X[:, [0, 0, 0]]) == FLOOR_SCORE).all()
    if version > 1:
        shifted = raw_trials(simulated_recording(2, 0).crop(0.9), auth.preprocessing_)
        assert auth.enrolled_from(shifted) == {"p2"}


@pytest.mark.filterwarnings("ignore:Too few people")
def test_a_background_of_format_3_gives_the_scores_that_it_gave():
    """Fitted on `simulated_recording(n, 0)` for n up to 3, as the authenticator beside it."""
    folder = FORMAT_1.with_name("format-3")
    auth = make_authenticator(background=folder / "recordings.background")
    settings = auth.background.setup.preprocessing
    own, probes = (raw_trials(simulated_recording(2, n), settings, person="p") for n in (2, 1))
    expected = json.loads((folder / "background.json").read_text())
    assert auth.fit(own).threshold_ == pytest.approx(expected["threshold"])
    np.testing.assert_allclose(auth.decision_function(probes), expected["scores"], atol=1e-3)


def test_format_3_keeps_the_scores_of_newcomers_and_tells_whose_were_lowered(tmp_path):
    """Of simulated people: sim01 was updated, sim07 joined, and sim08 with a dead electrode."""
    folder = FORMAT_1.with_name("format-3")
    expected = json.loads((folder / "joined.json").read_text())
    X = 3e-6 * np.random.RandomState(1).standard_normal((3, 2, 640)).cumsum(-1)
    load_authenticator(folder / "joined.auth").save(tmp_path / "again")
    auth = load_authenticator(tmp_path / "again")
    np.testing.assert_allclose(auth.decision_function(X), expected["scores"], atol=1e-3)
    decision = auth.decide(X, "sim07")
    assert decision.threshold == expected["threshold"]
    assert decision.score == pytest.approx(np.mean(expected["scores"], axis=0)[6], abs=1e-3)
    with pytest.warns(UserWarning, match="lowered every score for sim01, sim08"):
        assert len(auth.refit().thresholds_) > 1


def test_format_1_with_a_band_of_its_own_refuses_trials_from_the_new_filter():
    auth = load_authenticator(FORMAT_1 / "recordings.auth")
    X = simulated_recording(2, 1).get_data()[None, :, :512]
    trials = load_trials(X, sfreq=128, ch_names=["C3", "Cz", "C4"], subject="p2", band=(2, 30))
    with pytest.raises(InputError, match="Enrol again"):
        auth.decision_function(trials)

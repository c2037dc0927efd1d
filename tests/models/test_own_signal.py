"""An authenticator judges only EEG that was made like its enrolment."""

import pytest

from eegauth_lib import InputError, load_authenticator, load_trials, make_authenticator, run_study
from eegauth_lib.cli import main
from eegauth_lib.datasets import SimulatedCohort
from eegauth_lib.preprocessing import file_trials

COHORT = SimulatedCohort(n_people=4, n_runs=2, n_channels=4, n_trials=6)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def average(raw):
    raw.set_eeg_reference()


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eeg")
    COHORT.save(folder)
    return folder / "sim01_day1_run2.edf"


def saved(trials, folder):
    make_authenticator("vubm").fit(trials).save(folder / "a.auth")
    return load_authenticator(folder / "a.auth")


def test_prepared_enrolment_needs_prepared_probes(probe, tmp_path, capsys):
    auth = saved(load_trials(COHORT, runs=1, prepare=average), tmp_path)
    with pytest.raises(InputError, match="prepare=average"):
        auth.decision_function(load_trials(probe))
    assert main(["verify", str(tmp_path / "a.auth"), str(probe), "--claim=sim01"]) == 2
    assert "prepare=average" in capsys.readouterr().err
    scores = auth.decision_function(file_trials(probe, auth.preprocessing_, prepare=average))
    assert auth.classes_[scores.mean(axis=0).argmax()] == "sim01"


def test_band_passed_epochs_are_studied_and_need_probes_of_their_band(probe, tmp_path):
    plain = load_trials(COHORT, band=None)
    trials = load_trials(plain.to_epochs().filter(2, 30, verbose="error"))
    study = run_study(trials, jobs=1, resamples=20)
    assert "as it is (band-passed to 2 to 30 Hz already)" in study.summary["notes"][0]
    assert study.explain(trials)
    auth = saved(trials, tmp_path)
    with pytest.raises(InputError, match="2 to 30 Hz"):
        auth.decision_function(plain)
    with pytest.raises(InputError, match="2 to 30 Hz"):
        file_trials(probe, auth.preprocessing_)


def test_tmin_is_kept_even_against_a_background(probe, tmp_path):
    folder, crowd, file = str(probe.parent), str(tmp_path / "crowd"), str(tmp_path / "a.auth")
    assert main(["background", folder, "--subjects=2-4", "--out", crowd]) == 0
    options = ["--subjects=1", "--runs=1", "--tmin", "-0.5", "--background", crowd, "--out", file]
    assert main(["enrol", folder, *options]) == 0
    auth = load_authenticator(file)
    at_cues = load_trials(probe)
    onsets = file_trials(probe, auth.preprocessing_).table["onset"]
    assert onsets.tolist() == pytest.approx((at_cues.table["onset"] - 0.5).tolist())
    with pytest.raises(InputError, match=r"tmin=-0\.5"):
        auth.decision_function(at_cues)

"""Simulated people who differ only outside the band must be told apart by chance alone."""

import mne
import numpy as np
import pytest
from scipy.signal import periodogram
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from eegauth_lib import load_trials, make_authenticator, run_study
from eegauth_lib.constants import MODEL_NAMES

SFREQ, N_TIMES, N_PEOPLE = 128, 128 * 48, 8
HERTZ = np.fft.rfftfreq(N_TIMES, 1 / SFREQ)


def recording(person, run, own_band, microvolts):
    rng = np.random.default_rng([person, run])
    shared, own = np.fft.rfft(rng.normal(size=(2, 3, N_TIMES)))
    own = np.fft.irfft(own * (own_band[0] <= HERTZ) * (own_band[1] >= HERTZ))
    mixing = np.random.default_rng([person, 99]).normal(size=(3, 3)) * (1 + person) / 4
    shared = np.fft.irfft(shared / np.sqrt(1 + HERTZ))
    return 1e-6 * (10 * shared / shared.std() + microvolts * mixing @ own / own.std())


def cohort(folder, *differences):
    for person, run in np.ndindex(N_PEOPLE, 2):
        info = mne.create_info(["C3", "Cz", "C4"], SFREQ, "eeg")
        (folder / f"p{person}").mkdir(exist_ok=True)
        raw = mne.io.RawArray(recording(person, run, *differences), info, verbose="error")
        raw.save(folder / f"p{person}/{run}_raw.fif", verbose="error")
    return folder


def faint_spectrum(X):
    """A window whose own leakage is 200 dB down hears whatever a filter leaves."""
    power = periodogram(X, SFREQ, ("kaiser", 25), detrend=False)[1][..., :256]
    return np.log(power.reshape(len(X), -1, 8).sum(axis=-1))


LISTENER = make_pipeline(
    FunctionTransformer(faint_spectrum), StandardScaler(), LogisticRegression(C=0.01)
)
QUICK = {name: make_authenticator(name, epochs=3) for name in MODEL_NAMES[:3]}
MODELS = {"listener": LISTENER, **{name: QUICK.get(name, name) for name in MODEL_NAMES}}


@pytest.mark.parametrize(
    ("band", "own_band", "microvolts"), [((4, 12), (13, 45), 30), ((1, 50), (0, 0.3), 300)]
)
def test_outside_the_band_lies_no_identity(tmp_path, band, own_band, microvolts):
    study = run_study(
        cohort(tmp_path, own_band, microvolts), MODELS, band=band, resamples=10, jobs=1
    )
    assert study.summary["eer"].min() > 0.38
    assert ("4-12 Hz" in study.describe()) == ("Hz" in study.describe()) == (band == (4, 12))


def test_nor_in_trials_that_came_already_cut():
    runs = [recording(person, run, (13, 45), 30) for person, run in np.ndindex(N_PEOPLE, 2)]
    X = np.concatenate([np.split(signal, 12, axis=1) for signal in runs])
    place = np.arange(len(X))
    trials = load_trials(X, sfreq=SFREQ, subject=place // 24, run=place // 12, band=(4, 12))
    models = {name: MODELS[name] for name in ("listener", "vubm")}
    assert run_study(trials, models, resamples=10).summary["eer"].min() > 0.38


def test_inside_the_band_it_stays(tmp_path):
    models = {name: MODELS[name] for name in ("listener", "tangent-lr")}
    study = run_study(cohort(tmp_path, (13, 45), 30), models, band=(20, 30), resamples=10)
    assert study.summary["eer"].max() < 0.25


def test_the_slowest_band_of_real_eeg_says_little(real_data):
    options = {"channels": "Fz,C3,Cz,C4,T7,T8,Pz,Oz", "band": (1, 4), "resamples": 10}
    assert 0.1 < run_study(real_data / "eegmmidb", **options).summary["eer"][0] < 0.17

import mne
import numpy as np
import pytest
from scipy.signal import periodogram
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eegauth_lib import InputError
from eegauth_lib.preprocessing import filter_kernel, filter_signal


def tone(hz, raw, volts, phase=1.0):
    return volts * np.sin(2 * np.pi * hz * raw.times + phase)


def test_the_papers_filter_is_mnes_away_from_the_edges(make_raw, cut):
    raw = make_raw()
    signal = raw.get_data()
    expected = mne.filter.filter_data(signal, 160, 1, 50, verbose=False)
    actual = cut(raw, remove_mains=False).X.swapaxes(0, 1).reshape(3, -1)
    assert len(filter_kernel(160.0)) == 529
    np.testing.assert_allclose(actual[:, 264:-264], expected[:, 264:-264], atol=1e-8)


@pytest.mark.parametrize("sfreq", [101.0, 125.0, 128.0, 160.0, 250.0, 1000.0])
def test_eeg_passes_without_delay(make_raw, sfreq):
    raw = make_raw(sfreq=sfreq)
    signal = tone(3, raw, 1) + tone(45, raw, 1)
    inner = slice(int(4 * sfreq), -int(4 * sfreq))
    np.testing.assert_allclose(filter_signal(signal, sfreq)[inner], signal[inner], atol=0.01)


@pytest.mark.parametrize("sfreq", [125.0, 128.0, 250.0])
@pytest.mark.parametrize("mains", [50, 60])
def test_offset_drift_and_hum_vanish_up_to_the_edges(make_raw, sfreq, mains):
    raw = make_raw(sfreq=sfreq)
    nuisance = 0.06 + 1e-3 * raw.times + tone(mains, raw, 2e-3)
    assert np.abs(filter_signal(nuisance, sfreq)).max() < 0.1e-6


def noise_between(low, high, sfreq):
    """200 s of unit variance, with nothing outside the edges."""
    hertz = np.fft.rfftfreq(round(200 * sfreq), 1 / sfreq)
    white = np.fft.rfft(np.random.default_rng(0).normal(size=(4, round(200 * sfreq))))
    signal = np.fft.irfft(white * (hertz >= low) * (hertz <= high))
    return signal / signal.std()


@pytest.mark.parametrize("seconds", [1, 4, 30])
@pytest.mark.parametrize("sfreq", [128.0, 500.0])
@pytest.mark.parametrize(
    ("band", "outside"),
    [
        ((1, 50), (0, 0.5)),
        ((1, 50), (52, 63)),
        ((4, 12), (12.5, 45)),
        ((4, 12), (0, 3.5)),
        ((1, 4), (5, 45)),
        ((30, 45), (0, 29)),
    ],
)
def test_what_lies_outside_the_band_is_gone_up_to_the_edges(band, outside, sfreq, seconds):
    piece = noise_between(*outside, sfreq)[:, 5000 : 5000 + round(seconds * sfreq)]
    assert filter_signal(piece, sfreq, band, to_sfreq=160).std() < 3e-4


def test_what_is_left_outside_the_band_is_only_the_bands_own_leakage(make_raw):
    filtered = filter_signal(make_raw(seconds=60).get_data(), 160.0, (4, 12))[:, 3200:6400]
    hertz, power = periodogram(filtered, 160, ("kaiser", 30), detrend=False)
    assert power[:, (hertz < 3) | (hertz > 13)].max() < 1e-20 * power.max()


def test_mains_hum_alone_cannot_tell_people_apart(make_raw, cut):
    """Four people with the same white noise for a brain, each with their own hum."""

    def accuracy(remove_mains):
        runs = []
        for run in range(2):
            powers = []
            for person, volts in enumerate([0, 30e-6, 300e-6, 3000e-6]):
                raw = make_raw(["Cz"], seconds=200, seed=[run, person])
                raw[:] = raw.get_data() + tone(50.03, raw, volts, run) + tone(59.98, raw, volts)
                X = cut(raw, remove_mains=remove_mains).X[:, 0]
                spectra = np.abs(np.fft.rfft(X * np.hanning(640)))[:, :320] ** 2
                powers.append(np.log(spectra.reshape(50, 20, 16).mean(axis=2)))
            runs.append(np.vstack(powers))
        people = np.repeat(range(4), 50)
        model = make_pipeline(StandardScaler(), LogisticRegression())
        return model.fit(runs[0], people).score(runs[1], people)

    assert accuracy(remove_mains=False) > 0.9
    assert accuracy(remove_mains=True) < 0.35  # chance is 0.25, with an SD of 0.03


@pytest.mark.parametrize("sfreq", [128.0, 250.0, 512.0])
def test_resampled_trials_equal_those_recorded_at_the_rate(make_raw, cut, sfreq):
    def trials(rate):
        raw = make_raw(["Cz"], sfreq=rate)
        raw[:] = 0.004 + tone(7.3, raw, 20e-6) + tone(31.7, raw, 10e-6)
        return cut(raw, sfreq=160).X

    np.testing.assert_allclose(trials(sfreq)[1:-1], trials(160.0)[1:-1], atol=0.3e-6)


def test_too_low_a_rate_is_refused_unless_the_band_is_lowered(make_raw, cut):
    raw = make_raw(sfreq=100.0)
    with pytest.raises(InputError, match=r"100 Hz, too low.*--band 1-40"):
        cut(raw, sfreq=160)
    assert len(cut(raw, band=(1, 40))) == 5

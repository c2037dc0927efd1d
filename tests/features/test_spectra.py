import numpy as np
import pytest
from numpy.testing import assert_allclose

from eegauth_lib import InputError
from eegauth_lib.features import BAND_EDGES, multitaper_band_power, multitaper_psd, reference


@pytest.mark.parametrize(
    ("sfreq", "n_times"), [(80, 80), (128, 128), (160, 640), (250.5, 1001), (1000, 9000)]
)
def test_band_power_matches_scipy(sfreq, n_times):
    signal = np.random.default_rng(0).normal(size=n_times).cumsum()
    expected = reference.multitaper_band_power(signal, sfreq)
    assert_allclose(multitaper_band_power(signal, sfreq), expected, rtol=1e-9)


def test_the_grid_at_160_hz_has_1024_points():
    freqs, _ = multitaper_psd(np.ones(640), 160)
    assert_allclose(freqs, np.arange(513) * 160 / 1024)


def test_a_tone_keeps_its_power_and_its_band():
    tone = 3 * np.sin(2 * np.pi * 10 * np.arange(640) / 160)
    freqs, power = multitaper_psd(tone, 160)
    assert power.sum() * freqs[1] == pytest.approx(3**2 / 2, rel=1e-3)
    band = multitaper_band_power(tone, 160).argmax()
    assert BAND_EDGES[band] <= 10 < BAND_EDGES[band + 1]


@pytest.mark.parametrize("sfreq", [64, 0, -160, np.nan, np.inf])
def test_a_rate_that_cannot_hold_the_bands_is_refused(sfreq):
    with pytest.raises(InputError, match="sampling rate"):
        multitaper_band_power(np.ones(640), sfreq)

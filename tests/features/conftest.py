import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt


@pytest.fixture(scope="session")
def eeg_like():
    """Make seeded 1-50 Hz noise with a falling spectrum, of about 20 µV, in volts."""

    def make(*shape, sfreq=160.0, seed=0):
        *outer, n_times = shape
        noise = np.random.default_rng(seed).normal(size=(*outer, n_times + 200))
        band = butter(2, (1, 50), "bandpass", fs=sfreq, output="sos")
        filtered = sosfiltfilt(band, noise.cumsum(-1) + 2 * noise)[..., 100:-100]
        return 20e-6 * filtered / filtered.std()

    return make

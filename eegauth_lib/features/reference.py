"""The same 40 features from PyEMD, antropy and SciPy: slow, and plain to read.

The tests, the course and the benchmark check the fast kernels against these.
"""

import math
from itertools import pairwise

import numpy as np
from PyEMD import EMD
from scipy.signal import periodogram
from scipy.signal.windows import dpss

from .matrix import BAND_EDGES, N_IMFS, N_TAPERS, TIME_BANDWIDTH, TOLERANCE, padded_length


def feature_matrix(X: np.ndarray, sfreq: float) -> np.ndarray:
    """Features ``(n_trials, n_channels, 40)`` of trials in volts."""

    def features(signal: np.ndarray) -> np.ndarray:
        table = np.zeros((N_IMFS, 4))
        for row, imf in enumerate(emd(signal)[:N_IMFS]):
            table[row] = entropies(imf)
        return np.append(table, multitaper_band_power(signal, sfreq))

    return np.apply_along_axis(features, -1, 1e6 * np.asarray(X, float))


def emd(signal: np.ndarray, max_imfs: int = -1) -> np.ndarray:
    """IMFs ``(n_imfs, n_times)`` without the residue. PyEMD's thresholds assume an SD near 1."""
    spread = signal.std() or 1.0
    sifter = EMD()
    sifter.emd(signal / spread, max_imf=max_imfs)
    imfs, _ = sifter.get_imfs_and_residue()
    return imfs * spread


def entropies(signal: np.ndarray) -> np.ndarray:
    """Shannon, log-energy, sample and approximate entropy of one signal that is not constant."""
    import antropy  # compiles for several seconds

    signal = np.ascontiguousarray(signal, float)
    energy = signal[signal != 0] ** 2
    tolerance = float(TOLERANCE * signal.std())
    sample = antropy.sample_entropy(signal, order=2, tolerance=tolerance)
    if not np.isfinite(sample):  # no two runs of samples match
        sample = np.log(math.comb(len(signal) - 2, 2))
    approximate = antropy.app_entropy(signal, order=2, tolerance=tolerance)
    return np.array([-energy @ np.log(energy), np.log(energy).sum(), sample, approximate])


def multitaper_band_power(signal: np.ndarray, sfreq: float) -> np.ndarray:
    """The mean power of one signal in each of the 20 bands."""
    n_fft = padded_length(len(signal), sfreq)
    spectra = []
    for taper in dpss(len(signal), TIME_BANDWIDTH, N_TAPERS):
        freqs, power = periodogram(signal, sfreq, window=taper, nfft=n_fft, detrend=False)
        spectra.append(power)
    power = np.mean(spectra, axis=0)
    return np.array([power[(lo <= freqs) & (freqs < hi)].mean() for lo, hi in pairwise(BAND_EDGES)])

"""Three numbers that tell a trial of EEG from silence, noise or a tone."""

import numpy as np

from .short_time import short_time_spectra

_TINY = 1e-30
_COLOUR_EDGES = np.arange(2, 43, 4)  # Hz; inside the default filter's pass band


def vital_signs(X: np.ndarray, sfreq: float) -> np.ndarray:
    """``(n_trials, 3)``: the base-10 logarithms of amplitude, colour and breadth.

    Amplitude is the median channel's RMS in µV. Colour is how uneven the spectrum is, in units of
    the most that white noise shows by chance. Breadth is the share of power outside the four
    strongest 1 Hz bins, weighted by frequency so that a blink does not count as a tone.
    """
    with np.errstate(over="ignore", invalid="ignore"):  # absurd amplitudes give NaN, and fail
        return np.log10([_vital_signs(trial, sfreq) for trial in X])


def _vital_signs(trial: np.ndarray, sfreq: float) -> np.ndarray:
    frequencies, coefficients = short_time_spectra(trial, sfreq)
    power = (coefficients.real**2 + coefficients.imag**2).mean(axis=-1) + _TINY
    amplitude = np.sqrt(np.median(power[:, 1:].sum(axis=-1)))

    edges = np.unique(np.searchsorted(frequencies, _COLOUR_EDGES))
    bands = np.add.reduceat(power[:, : edges[-1]], edges[:-1], axis=-1) / np.diff(edges)
    unevenness = np.log(bands).std(axis=-1, ddof=1)
    colour = np.sqrt(np.mean(unevenness**2)) / _white_limit(trial.shape[-1] / sfreq, bands.size)

    weighted = np.sort(power * frequencies, axis=-1)
    breadth = np.median(weighted[:, :-4].sum(axis=-1) / weighted.sum(axis=-1))
    return np.array([amplitude, colour, breadth]) + _TINY


def _white_limit(seconds: float, n_estimates: int) -> float:
    """The SD of white noise's log power in 4 Hz bands, plus 4.5 standard errors or a half."""
    expected = (4 * max(seconds - 0.5, 0.4 * min(seconds, 1))) ** -0.5
    return expected * (1 + max(0.5, 4.5 / np.sqrt(2 * n_estimates)))

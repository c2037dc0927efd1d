"""Multitaper power spectra."""

from functools import lru_cache

import numpy as np
from numpy.fft import rfft, rfftfreq
from numpy.typing import ArrayLike

from ..errors import InputError
from .layout import BAND_EDGES, N_TAPERS, TIME_BANDWIDTH, as_signals

GRID_HZ = 0.16  # the narrowest band is 0.2 Hz wide, so every band holds a frequency
MIN_SFREQ = 2 * BAND_EDGES[-1]
MAX_SFREQ = 100_000


@lru_cache(maxsize=4)
def tapers(n_times: int) -> np.ndarray:
    """The five Slepian tapers of `multitaper_psd`, for a time-bandwidth of 3.

    Parameters
    ----------
    n_times
        The samples in a signal.

    Returns
    -------
    ndarray
        (5, n_times), read-only. Each has unit energy.

    Examples
    --------
    >>> (features.tapers(640) ** 2).sum(axis=1)
    array([1., 1., 1., 1., 1.])
    """
    from scipy.signal.windows import dpss  # slow to import, and cached features never need it

    windows = np.ascontiguousarray(dpss(n_times, TIME_BANDWIDTH, N_TAPERS))
    windows.flags.writeable = False
    return windows


def multitaper_psd(signals: ArrayLike, sfreq: float) -> tuple[np.ndarray, np.ndarray]:
    """The power spectrum, as the mean of five tapered periodograms (Thomson, 1982).

    Signals are padded to a power of two that gives a grid of 0.16 Hz or finer.

    Parameters
    ----------
    signals
        (..., n_times), in any unit.
    sfreq
        The sampling rate in Hz, from 80 up.

    Returns
    -------
    freqs : ndarray
        (n_freqs,) in Hz, from 0 to half of `sfreq`.
    power : ndarray
        (..., n_freqs), one-sided, in unit²/Hz.

    Examples
    --------
    >>> freqs, power = features.multitaper_psd(np.sin(2 * np.pi * 10 * np.arange(640) / 160), 160)
    >>> print((power.sum() * freqs[1]).round(2))  # the area is the sine's variance
    0.5
    """
    signals = as_signals(signals)
    if not MIN_SFREQ <= sfreq <= MAX_SFREQ:
        raise InputError(
            f"Bands up to {BAND_EDGES[-1]:.1f} Hz need a sampling rate of {MIN_SFREQ:.0f} to "
            f"{MAX_SFREQ:,} Hz, not {sfreq}. Give the recording's rate in Hz."
        )
    n_times = signals.shape[-1]
    n_fft = 2 ** int(np.ceil(np.log2(max(n_times, sfreq / GRID_HZ))))
    tapered = np.zeros((*signals.shape[:-1], N_TAPERS, n_fft))
    np.multiply(signals[..., np.newaxis, :], tapers(n_times), out=tapered[..., :n_times])
    parts = rfft(tapered).view(np.float64)  # real and imaginary in turn
    squares = np.einsum("...kf,...kf->...f", parts, parts)
    power = (squares[..., ::2] + squares[..., 1::2]) / (N_TAPERS * sfreq)
    power[..., 1:-1] *= 2  # 0 Hz and the Nyquist frequency have no negative twin
    return rfftfreq(n_fft, 1 / sfreq), power


def multitaper_band_power(signals: ArrayLike, sfreq: float) -> np.ndarray:
    """The mean of `multitaper_psd` in each of the 20 bands between `BAND_EDGES`.

    Parameters
    ----------
    signals
        (..., n_times), in any unit.
    sfreq
        The sampling rate in Hz, from 80 up.

    Returns
    -------
    ndarray
        (..., 20) in unit²/Hz.

    Examples
    --------
    >>> features.multitaper_band_power(1e6 * trials.X[0], trials.sfreq).shape
    (4, 20)
    """
    freqs, power = multitaper_psd(signals, sfreq)
    edges = np.searchsorted(freqs, BAND_EDGES)
    return np.add.reduceat(power[..., : edges[-1]], edges[:-1], axis=-1) / np.diff(edges)

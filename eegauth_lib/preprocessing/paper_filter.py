"""The paper's filter: MNE's default band-pass. Its slopes are gentle, and it only attenuates."""

from functools import lru_cache

import mne
import numpy as np

from .filters import BLOCK_SAMPLES, rate_ratio, without_trend
from .settings import BAND, MAINS_HZ, STOP_BAND_HZ

STOP_TRANSITION_HZ = 1.0
STOP_ATTENUATION_DB = 90.0  # a headset's hum can be 100 times its EEG
EDGE_FIT_SECONDS = 1.0


@lru_cache(maxsize=32)
def filter_kernel(
    sfreq: float, band: tuple[float, float] = BAND, remove_mains: bool = False
) -> np.ndarray:
    """The taps of the paper's filter, which is MNE's default band-pass.

    Parameters
    ----------
    sfreq
        The sampling rate in Hz.
    band
        The lower and upper edge of the pass band in Hz, as a tuple.
    remove_mains
        Add stop bands at 50 and 60 Hz.

    Returns
    -------
    ndarray
        (n_taps,), symmetric and read-only.

    Examples
    --------
    >>> preprocessing.filter_kernel(160).shape
    (529,)
    """
    from scipy.signal import firwin, kaiserord  # slow to import, and not needed for cached features

    kernel = mne.filter.create_filter(None, sfreq, *band, verbose="error")
    reach = (STOP_BAND_HZ + STOP_TRANSITION_HZ) / 2
    edges = [edge for hz in MAINS_HZ for edge in (hz - reach, hz + reach) if edge < sfreq / 2]
    if remove_mains and edges:
        n_taps, beta = kaiserord(STOP_ATTENUATION_DB, STOP_TRANSITION_HZ / (sfreq / 2))
        kernel = np.convolve(kernel, firwin(n_taps | 1, edges, window=("kaiser", beta), fs=sfreq))
    kernel.setflags(write=False)
    return kernel


def paper_filter(
    signal: np.ndarray,
    sfreq: float,
    band: tuple[float, float] = BAND,
    remove_mains: bool = False,
    to_sfreq: float | None = None,
) -> np.ndarray:
    """Filter an unbroken stretch of signal, (..., n_times), with no delay."""
    from scipy.signal import fftconvolve

    kernel = filter_kernel(sfreq, (band[0], band[1]), remove_mains)
    rows = signal.reshape(-1, signal.shape[-1])
    pad = len(kernel) // 2
    filtered = np.empty(rows.shape)
    step = max(1, BLOCK_SAMPLES // (rows.shape[1] + 2 * pad))
    for start in range(0, len(rows), step):
        # The filter only attenuates an offset, and headsets have offsets of 1,000 times the EEG.
        block = without_trend(rows[start : start + step])
        before = _continuation(block, pad, sfreq)[:, ::-1]
        after = _continuation(block[:, ::-1], pad, sfreq)
        padded = np.hstack([before, block, after])
        filtered[start : start + step] = fftconvolve(padded, kernel[None], "valid", axes=1)
    return _resample(filtered.reshape(signal.shape), sfreq, to_sfreq or sfreq)


def _continuation(rows: np.ndarray, pad: int, sfreq: float) -> np.ndarray:
    """The `pad` samples before the start, nearest first.

    The EEG is mirrored, but drift and hum carry on as they were going. Mirrored, they would have a
    kink and a jump in phase, which no filter removes, in the first and last trials.
    """
    head = rows[:, : pad + 1]
    basis, solver = _edge_model(sfreq, pad, min(head.shape[1], round(EDGE_FIT_SECONDS * sfreq)))
    steady = head[:, : solver.shape[0]] @ solver @ basis  # from -pad to +pad
    rest = head - steady[:, pad : pad + head.shape[1]]
    mirrored = np.pad(rest, ((0, 0), (0, pad + 1 - rest.shape[1])), mode="reflect")
    return mirrored[:, 1:] + steady[:, pad - 1 :: -1]


@lru_cache(maxsize=32)
def _edge_model(sfreq: float, pad: int, n_fitted: int) -> tuple[np.ndarray, np.ndarray]:
    """A line and the mains sinusoids around an edge, and their least-squares solver."""
    times = np.arange(-pad, pad + 1) / sfreq
    phases = [2 * np.pi * mains * times for mains in MAINS_HZ if mains < sfreq / 2]
    basis = np.array([np.ones_like(times), times, *np.sin(phases), *np.cos(phases)])
    return basis, np.linalg.pinv(basis[:, pad : pad + n_fitted])


def _resample(signal: np.ndarray, sfreq: float, target: float) -> np.ndarray:
    """For filtered signal, which has no offset left to ring at the edges."""
    from scipy.signal import resample_poly

    if sfreq == target:
        return signal
    ratio = rate_ratio(sfreq, target)
    return resample_poly(signal, ratio.numerator, ratio.denominator, axis=-1)

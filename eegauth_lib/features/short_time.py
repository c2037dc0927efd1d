"""Fourier transforms of overlapping 1 s frames, for the covariances and the vital signs."""

import numpy as np
import scipy.fft

TRIALS_AT_A_TIME = 16  # for each thread


def short_time_spectra(trial: np.ndarray, sfreq: float) -> tuple[np.ndarray, np.ndarray]:
    """Hann frames of 1 s, a quarter of a second apart, of a ``(n_channels, n_times)`` trial.

    Returns the frequencies and the coefficients ``(n_channels, n_frequencies, n_frames)``, scaled
    so that a coefficient's square is a density in µV²/Hz.
    """
    second = round(sfreq)
    length = min(second, trial.shape[-1])
    window = np.hanning(length + 1)[:-1]
    window *= 1e6 * np.sqrt(2 / (sfreq * (window @ window)))
    centred = trial - trial.mean(axis=-1, keepdims=True, dtype=np.float64)
    frames = np.lib.stride_tricks.sliding_window_view(centred, length, axis=-1)
    coefficients = scipy.fft.rfft(frames[:, :: max(length // 4, 1)] * window, second)
    return scipy.fft.rfftfreq(second, 1 / sfreq), coefficients.swapaxes(1, 2)

"""What the 40 features accept. The compiled kernels rely on it, and check nothing."""

import numpy as np
from numpy.typing import ArrayLike

from ..constants import MAX_SFREQ
from ..errors import InputError

MIN_SAMPLES = 8  # the tapers need more than twice their time-bandwidth
MAX_SAMPLES = 2**20  # 17 minutes at 1,000 Hz; the counting kernel packs a time into 20 bits
MAX_MAGNITUDE = 1e100  # sums of squares stay finite


def as_trials(X: ArrayLike) -> np.ndarray:
    X = np.asarray(X)
    if X.ndim != 3:
        raise InputError(
            f"X must be (n_trials, n_channels, n_times), not {X.shape}. "
            "For one trial, pass trial[np.newaxis]."
        )
    return X


def as_one_signal(signal: ArrayLike) -> ArrayLike:
    if np.ndim(signal) != 1:
        raise InputError(f"emd takes one signal, not {np.shape(signal)}. Use first_imfs for many.")
    return signal


def as_signals(signals: ArrayLike) -> np.ndarray:
    """``(..., n_times)`` finite samples as a contiguous float64 array."""
    # numba would compile again for each other kind of array: strided, unaligned or read-only.
    signals = np.require(np.atleast_1d(signals), float, ["C", "A", "W", "E"])
    n_times = signals.shape[-1]
    if not MIN_SAMPLES <= n_times <= MAX_SAMPLES:
        raise InputError(
            f"Features need signals of {MIN_SAMPLES} to {MAX_SAMPLES:,} samples, not {n_times:,}. "
            "Put time on the last axis, or choose another trial length."
        )
    if not -MAX_MAGNITUDE <= signals.min(initial=0) <= signals.max(initial=0) <= MAX_MAGNITUDE:
        raise InputError(
            f"The signal has non-finite samples (NaN, infinite, or beyond {MAX_MAGNITUDE:g}). "
            "Drop or repair those trials first."
        )
    return signals


def check_rate(sfreq: float, highest_hz: float) -> None:
    if not 2 * highest_hz <= sfreq <= MAX_SFREQ:
        raise InputError(
            f"Bands up to {highest_hz:.1f} Hz need a sampling rate of {2 * highest_hz:.0f} to "
            f"{MAX_SFREQ:,.0f} Hz, not {sfreq}. Give the recording's rate in Hz."
        )

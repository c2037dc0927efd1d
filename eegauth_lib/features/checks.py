"""What the feature functions accept. The compiled kernels rely on it, and check nothing."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError

MIN_SAMPLES = 8  # the tapers need more than twice their time-bandwidth
MAX_SAMPLES = 2**20  # 17 minutes at 1,000 Hz; `templates` packs a time into 20 bits
MAX_MAGNITUDE = 1e100  # sums of squares stay finite


def as_signals(signals: ArrayLike) -> np.ndarray:
    """``(..., n_times)`` finite samples as a contiguous float64 array, or an `InputError`."""
    # numba would compile again for each other kind of array: strided, unaligned or read-only.
    signals = np.require(np.atleast_1d(signals), np.float64, ["C", "A", "W", "E"])
    n_times = signals.shape[-1]
    if not MIN_SAMPLES <= n_times <= MAX_SAMPLES:
        raise InputError(
            f"Features need signals of {MIN_SAMPLES} to {MAX_SAMPLES:,} samples, not {n_times:,}. "
            "Put time on the last axis, or choose another trial length."
        )
    # A NaN fails both comparisons.
    if not (signals.min(initial=0) >= -MAX_MAGNITUDE and signals.max(initial=0) <= MAX_MAGNITUDE):
        raise InputError(
            f"The signal has non-finite samples (NaN, infinite, or beyond {MAX_MAGNITUDE:g}). "
            "Drop or repair those trials first."
        )
    return signals

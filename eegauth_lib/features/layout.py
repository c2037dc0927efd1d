"""The 40 features of Barayeu et al.: their settings, order and names.

What the feature functions accept. The compiled kernels rely on it, and check nothing.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError

MICROVOLTS_PER_VOLT = 1e6

N_IMFS = 5
ENTROPY_NAMES = ("shannon", "log_energy", "sample", "approximate")
#: Two templates match when no pair of their samples differs by more than this many SDs.
TOLERANCE = 0.15

TIME_BANDWIDTH = 3
N_TAPERS = 5
BAND_EDGES = np.logspace(0, 1.6, 21)
"""The 21 edges of the 20 bands in Hz, evenly spaced in the logarithm from 1 to 39.8.

A band holds its lower edge and not its upper one.
"""

FEATURE_NAMES = (
    *(f"imf{imf}_{name}" for imf in range(1, N_IMFS + 1) for name in ENTROPY_NAMES),
    *(f"power_{low:.1f}-{high:.1f}Hz" for low, high in pairwise(BAND_EDGES)),
)
"""The names of `feature_matrix`'s 40 columns, from "imf1_shannon" to "power_33.1-39.8Hz"."""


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

"""The 40 features of Barayeu et al.: their settings, order and names."""

from itertools import pairwise

import numpy as np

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

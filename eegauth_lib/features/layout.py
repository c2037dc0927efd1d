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
#: In Hz. A band holds its lower edge and not its upper one.
BAND_EDGES = np.logspace(0, 1.6, 21)

FEATURE_NAMES = (
    *(f"imf{imf}_{name}" for imf in range(1, N_IMFS + 1) for name in ENTROPY_NAMES),
    *(f"power_{low:.1f}-{high:.1f}Hz" for low, high in pairwise(BAND_EDGES)),
)

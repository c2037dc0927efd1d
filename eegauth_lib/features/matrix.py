"""The 40 features per channel of Barayeu et al."""

import numpy as np
from numpy.typing import ArrayLike

from .._utils.threads import run_in_threads
from ..errors import InputError
from .entropy import entropies
from .imfs import first_imfs
from .layout import FEATURE_NAMES, MICROVOLTS_PER_VOLT
from .spectra import multitaper_band_power

# Enough that little time is spent holding the GIL, and few enough to stay in the processor's cache.
BATCH_SAMPLES = 20_480

# Once it has freed a large block, glibc's allocator keeps small ones for the next batch. Until then
# it returns them to the system, and the page faults cost as much as the sifting.
np.empty(2**24, np.uint8)


def feature_matrix(X: ArrayLike, sfreq: float, *, threads: int | None = None) -> np.ndarray:
    """The 40 features of Barayeu et al., for each channel of each trial.

    Parameters
    ----------
    X
        (n_trials, n_channels, n_times) in volts. The features are computed on microvolts.
    sfreq
        The sampling rate in Hz, from 80 up.
    threads
        By default the work is spread over the cores that the caller may use. The result does not
        depend on it.

    Returns
    -------
    ndarray
        (n_trials, n_channels, 40), all finite. Columns 0-19 are the four `entropies` of IMF 1 to 5
        in turn, with zeros for an IMF that the signal lacks. Columns 20-39 are
        `multitaper_band_power`, in µV²/Hz. `FEATURE_NAMES` names them.

    Examples
    --------
    >>> features.feature_matrix(trials.X[:3], trials.sfreq).shape
    (3, 4, 40)
    """
    X = np.asarray(X)
    if X.ndim != 3:
        raise InputError(
            f"X must be (n_trials, n_channels, n_times), not {X.shape}. "
            "For one trial, pass trial[np.newaxis]."
        )
    n_trials, n_channels, n_times = X.shape
    features = np.empty((n_trials, n_channels, len(FEATURE_NAMES)))
    n_signals = n_trials * n_channels
    # Spectra are padded, so a signal counts as a second long at least.
    batch_size = max(1, int(BATCH_SAMPLES // max(1, n_times, sfreq)))

    def fill(start: int) -> None:
        # Indexing by pairs copies one batch only, however X is laid out in memory.
        batch = np.divmod(np.arange(start, min(start + batch_size, n_signals)), n_channels)
        features[batch] = _features(X[batch].astype(np.float64) * MICROVOLTS_PER_VOLT, sfreq)

    run_in_threads(fill, range(0, n_signals, batch_size), threads)
    return features


def _features(signals: np.ndarray, sfreq: float) -> np.ndarray:
    power = multitaper_band_power(signals, sfreq)
    return np.hstack([entropies(first_imfs(signals)).reshape(len(signals), -1), power])

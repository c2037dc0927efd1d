"""What the two baselines compute from a trial before anything is fitted."""

import numpy as np
from pyriemann.estimation import Covariances, Shrinkage
from scipy.signal import welch

_BANDS = ((1, 10), (10, 13), (13, 30), (30, 50))


def sample_covariances(X: np.ndarray, sfreq: float) -> np.ndarray:
    """Shrunk covariances in µV², ``(n_trials, n_channels, n_channels)``."""
    return Shrinkage(1e-4).transform(Covariances("scm").transform(X.astype(float) * 1e6))


def power_and_autocorrelation(X: np.ndarray, sfreq: float) -> np.ndarray:
    """Per channel, log Welch power in four bands and the lag-1 autocorrelation, flattened."""
    return np.stack([_one_trial(trial.astype(float) * 1e6, sfreq) for trial in X])


def _one_trial(trial: np.ndarray, sfreq: float) -> np.ndarray:
    second = round(sfreq)
    frequencies, power = welch(trial, sfreq, nperseg=min(second, trial.shape[-1]), nfft=second)
    columns = [
        np.log(power[:, (frequencies >= low) & (frequencies < high)].sum(axis=-1) + 1e-30)
        for low, high in _BANDS
    ]
    centred = trial - trial.mean(axis=-1, keepdims=True)
    lagged = np.vecdot(centred[:, 1:], centred[:, :-1]) / (np.vecdot(centred, centred) + 1e-30)
    return np.column_stack([*columns, lagged]).ravel()

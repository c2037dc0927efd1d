"""Four numbers that tell a trial of EEG from silence, noise, a tone or a single wire."""

import numpy as np

from .._compute.threads import map_blocks
from .short_time import TRIALS_AT_A_TIME, short_time_spectra
from .whiteness import chance_if_white

AMPLITUDE, COLOUR, BREADTH, INDEPENDENCE = range(4)

#: White noise passes for coloured in about this share of trials.
WHITE_CHANCE = 1e-4
#: Two channels give little to go on, so a signal that they share counts as evidence too.
SHARED_PAIR_CHANCE, SHARED_BELOW = 3e-3, 0.35

_TINY = 1e-30
_EEG_BINS = slice(2, 39)  # of 1 Hz each


def vital_signs(X: np.ndarray, sfreq: float) -> np.ndarray:
    """``(n_trials, 4)``: the base-10 logarithms of amplitude, colour, breadth and independence.

    Amplitude is the median channel's RMS in µV. Colour is the evidence against white noise, and is
    above 1 if that is enough. Breadth is the share of power outside the four strongest 1 Hz bins,
    weighted by frequency so that a blink does not count as a tone. Independence is the share of
    the median channel that is not the signal common to all.
    """

    def signs(block: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):  # absurd amplitudes give NaN, and fail
            return np.log10([_vital_signs(trial, sfreq) for trial in block])

    return map_blocks(signs, X, TRIALS_AT_A_TIME)


def _vital_signs(trial: np.ndarray, sfreq: float) -> np.ndarray:
    frequencies, coefficients = short_time_spectra(trial, sfreq)
    power = (coefficients.real**2 + coefficients.imag**2).mean(axis=-1) + _TINY
    if not np.isfinite(power).all():
        return np.full(4, np.nan)
    # Of two middle channels the quieter, since one electrode may be loose.
    amplitude = np.sqrt(np.sort(power[:, 1:].sum(axis=-1))[(len(trial) - 1) // 2])
    weighted = np.sort(power * frequencies, axis=-1)
    breadth = np.median(weighted[:, :-4].sum(axis=-1) / weighted.sum(axis=-1))
    independence = _independence(coefficients[:, _EEG_BINS] / np.sqrt(power[:, _EEG_BINS, None]))
    enough = SHARED_PAIR_CHANCE if len(trial) == 2 and independence < SHARED_BELOW else WHITE_CHANCE
    colour = np.log(np.clip(chance_if_white(trial, sfreq), 1e-300, 0.5)) / np.log(enough)
    return np.array([amplitude, colour, breadth, independence]) + _TINY


def _independence(whitened: np.ndarray) -> float:
    """Every channel and frequency weighs the same, so neither gains nor a blink matter."""
    if len(whitened) == 1:
        return 1.0
    rows = np.ascontiguousarray(whitened).reshape(len(whitened), -1)
    parts = rows.view(np.float64)
    values, vectors = np.linalg.eigh(parts @ parts.T / rows.shape[1])
    return max(1e-12, np.median(1 - values[-1] * vectors[:, -1] ** 2))

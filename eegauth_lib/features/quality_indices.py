"""How likely white noise is to show a spectrum as uneven as a trial's.

Four numbers that tell a trial of EEG from silence, noise, a tone or a single wire.
"""

import numpy as np
from scipy import fft, special

from .._utils.threads import map_blocks
from .covariance import TRIALS_AT_A_TIME, short_time_spectra

#: In Hz, inside any usual filter's band.
BAND_EDGES = (1.25, 2.5, 5, 9, 13, 20, 28, 39.5)
N_SLOW_BANDS = 2


def chance_if_white(trial: np.ndarray, sfreq: float) -> float:
    """The p-value of a ``(n_channels, n_times)`` trial, however white noise's channels are mixed.

    Each pair of channels takes two tests: whether its covariance differs between bands, and
    whether slow waves hold more than their share. The least p-value is multiplied by the number
    of tests (Bonferroni).
    """
    edges = np.searchsorted(fft.rfftfreq(trial.shape[-1], 1 / sfreq), BAND_EDGES)
    spectra = fft.rfft(trial.astype(np.float64))[:, edges[0] : edges[-1]]
    spectra /= np.abs(spectra).max(axis=-1, keepdims=True) + 1e-30
    pairs = np.arange(0, len(trial) - 1, 2)[:, None] + [0, 1] if len(trial) > 1 else [[0]]
    groups = spectra[pairs].swapaxes(1, 2)
    size, edges = groups.shape[-1], edges - edges[0]
    products = groups[..., :, None] * groups[..., None, :].conj() + 1e-12 * np.eye(size)
    chances = [_equal_covariances(products, edges), _slow_share(products, edges[N_SLOW_BANDS])]
    return min(1.0, np.min(chances) * np.size(chances))


def _equal_covariances(products: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Box's M test for complex data, on outer products ``(n_groups, n_bins, size, size)``."""
    size, kept = products.shape[-1], [0]
    for edge in edges:  # a band needs more bins than channels
        kept += [edge] if edge - kept[-1] > size else []
    counts = np.diff(kept)
    if len(counts) < 2:
        return np.ones(len(products))
    sums = np.add.reduceat(products[:, : kept[-1]], kept[:-1], axis=1)
    pooled = np.linalg.slogdet(sums.sum(axis=1, keepdims=True) / counts.sum())[1]
    statistic = 2 * (pooled - np.linalg.slogdet(sums / counts[:, None, None])[1]) @ counts
    spread = ((1 / counts).sum() - 1 / counts.sum()) / (len(counts) - 1)
    correction = 1 - (2 * size**2 - 1) / (6 * size) * spread
    return special.chdtrc(size**2 * (len(counts) - 1), (correction * statistic).clip(0))


def _slow_share(products: np.ndarray, n_slow: int) -> np.ndarray:
    """With the channels made independent, white noise's share follows a beta distribution."""
    n_bins, size = products.shape[1:3]
    slow = np.linalg.solve(products.sum(axis=1), products[:, :n_slow].sum(axis=1))
    share = np.trace(slow, axis1=1, axis2=2).real.clip(0, size) / size
    return special.betaincc(size * n_slow, size * (n_bins - n_slow), share)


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

"""Four numbers that tell a trial of EEG from silence, noise, a tone or a single wire."""

import numpy as np
from numpy.linalg import eigh, slogdet, solve
from scipy.fft import rfft, rfftfreq
from scipy.special import betaincc, chdtrc

from .._utils.threads import map_blocks
from .covariance import TRIALS_AT_A_TIME, short_time_spectra

AMPLITUDE, COLOUR, BREADTH, INDEPENDENCE = range(4)

#: White noise passes for coloured in about this share of trials.
WHITE_CHANCE = 1e-4
#: Two channels give little to go on, so a signal that they share counts as evidence too.
SHARED_PAIR_CHANCE = 3e-3
SHARED_BELOW = 0.35
#: In Hz, inside any usual filter's band. The first two bands are the slow waves.
BAND_EDGES = (1.25, 2.5, 5, 9, 13, 20, 28, 39.5)
TINY = 1e-30


def quality_indices(X: np.ndarray, sfreq: float) -> np.ndarray:
    """``(n_trials, 4)``: the base-10 logarithms of amplitude, colour, breadth and independence.

    Amplitude is the median channel's RMS in µV. Colour is the evidence against white noise, and is
    above 1 if that is enough. Breadth is the share of power outside the four strongest 1 Hz bins,
    weighted by frequency so that a blink does not count as a tone. Independence is the share of
    the median channel that is not the signal common to all.
    """

    def indices(block: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):  # absurd amplitudes give NaN, and fail
            return np.log10([_indices(trial, sfreq) for trial in block])

    return map_blocks(indices, X, TRIALS_AT_A_TIME)


def chance_if_white(trial: np.ndarray, sfreq: float) -> float:
    """The p-value of a ``(n_channels, n_times)`` trial, however white noise's channels are mixed.

    Each pair of channels takes two tests: whether its covariance differs between bands, and
    whether slow waves hold more than their share. The least p-value is multiplied by the number
    of tests (Bonferroni).
    """
    n_channels, n_times = trial.shape
    edges = rfftfreq(n_times, 1 / sfreq).searchsorted(BAND_EDGES)
    spectra = rfft(trial.astype(float))[:, edges[0] : edges[-1]]
    edges -= edges[0]
    spectra /= abs(spectra).max(axis=-1, keepdims=True) + TINY
    size = min(2, n_channels)
    pairs = spectra[np.arange(n_channels // size * size).reshape(-1, size)].mT[..., None]
    products = pairs * pairs.mT.conj() + 1e-12 * np.eye(size)
    chances = np.array([_equal_covariances(products, edges), _slow_share(products, edges[2])])
    return min(1.0, chances.min() * chances.size)


def _indices(trial: np.ndarray, sfreq: float) -> np.ndarray:
    frequencies, coefficients = short_time_spectra(trial, sfreq)
    power = (coefficients.real**2 + coefficients.imag**2).mean(axis=-1) + TINY
    if not np.isfinite(power).all():
        return np.full(4, np.nan)
    # Of two middle channels the quieter, since one electrode may be loose.
    amplitude = np.sqrt(np.sort(power[:, 1:].sum(axis=-1))[(len(trial) - 1) // 2])
    weighted = np.sort(power * frequencies)
    breadth = np.median(weighted[:, :-4].sum(axis=-1) / weighted.sum(axis=-1))
    eeg = slice(2, 39)  # in bins of 1 Hz
    independence = _independence(coefficients[:, eeg] / np.sqrt(power[:, eeg, None]))
    enough = SHARED_PAIR_CHANCE if len(trial) == 2 and independence < SHARED_BELOW else WHITE_CHANCE
    colour = np.log(np.clip(chance_if_white(trial, sfreq), 1e-300, 0.5)) / np.log(enough)
    return np.array([amplitude, colour, breadth, independence]) + TINY


def _independence(whitened: np.ndarray) -> float:
    """Every channel and frequency weighs the same, so neither gains nor a blink matter."""
    if len(whitened) == 1:
        return 1.0
    parts = whitened.ravel().view(float).reshape(len(whitened), -1)
    values, vectors = eigh(parts @ parts.T / whitened[0].size)
    return max(1e-12, np.median(1 - values[-1] * vectors[:, -1] ** 2))


def _equal_covariances(products: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Box's M test for complex data, on outer products ``(n_pairs, n_bins, size, size)``."""
    size = products.shape[-1]
    kept = [0]
    for edge in edges:
        if edge - kept[-1] > size:  # a band needs more bins than channels
            kept.append(edge)
    counts = np.diff(kept)
    freedom = len(counts) - 1
    if freedom < 1:
        return np.ones(len(products))
    total = kept.pop()
    sums = np.add.reduceat(products[:, :total], kept, axis=1)
    pooled = slogdet(sums.sum(axis=1, keepdims=True) / total).logabsdet
    statistic = 2 * (pooled - slogdet(sums / counts[:, None, None]).logabsdet) @ counts
    spread = ((1 / counts).sum() - 1 / total) / freedom
    correction = 1 - (2 * size**2 - 1) / (6 * size) * spread
    return chdtrc(size**2 * freedom, (correction * statistic).clip(0))


def _slow_share(products: np.ndarray, n_slow: int) -> np.ndarray:
    """With the channels made independent, white noise's share follows a beta distribution."""
    _, n_bins, size, _ = products.shape
    slow = solve(products.sum(axis=1), products[:, :n_slow].sum(axis=1))
    share = np.linalg.trace(slow).real.clip(0, size) / size
    return betaincc(size * n_slow, size * (n_bins - n_slow), share)

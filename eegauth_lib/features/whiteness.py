"""How likely white noise is to show a spectrum as uneven as a trial's."""

import numpy as np
from scipy import fft, special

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

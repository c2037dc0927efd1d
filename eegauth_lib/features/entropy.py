"""Four entropies of a signal. Each takes ``(..., n_times)`` and is finite for any finite input."""

import numpy as np
from numpy.typing import ArrayLike

from ._kernels.counting import template_entropies
from .layout import ENTROPY_NAMES, TOLERANCE, as_signals


def entropies(signals: ArrayLike) -> np.ndarray:
    """Shannon, log-energy, sample and approximate entropy, at the cost of one of them.

    Parameters
    ----------
    signals
        (..., n_times), with at least 8 samples. The first two entropies depend on the unit.

    Returns
    -------
    ndarray
        (..., 4), in that order. A signal of zeros has 0 for all four.

    Examples
    --------
    >>> features.entropies(1e6 * trials.X[0]).shape
    (4, 4)
    """
    signals = as_signals(signals)
    rows = signals.reshape(-1, signals.shape[-1])
    result = np.empty((len(rows), len(ENTROPY_NAMES)))
    energy = rows**2
    energy[energy == 0] = 1  # ln 1 = 0 leaves the zero samples out of both sums
    log_energy = np.log(energy)
    result[:, 0] = -np.einsum("st,st->s", energy, log_energy)
    result[:, 1] = log_energy.sum(axis=1)
    result[:, 2:] = template_entropies(rows, TOLERANCE)
    return result.reshape(*signals.shape[:-1], len(ENTROPY_NAMES))


def shannon_entropy(signals: ArrayLike) -> np.ndarray:
    """-Σ x² ln x² over the non-zero samples, as MATLAB's ``wentropy``.

    Parameters
    ----------
    signals
        (..., n_times). The result has one value for each, and depends on their unit.

    Examples
    --------
    >>> print(features.shannon_entropy([2, 0, 0, 0, 0, 0, 0, 0]).round(3))  # -4 ln 4
    -5.545
    """
    return entropies(signals).take(0, axis=-1)


def log_energy_entropy(signals: ArrayLike) -> np.ndarray:
    """Σ ln x² over the non-zero samples, as MATLAB's ``wentropy``.

    Parameters
    ----------
    signals
        (..., n_times). The result has one value for each, and depends on their unit.

    Examples
    --------
    >>> print(features.log_energy_entropy([2, 0, 0, 0, 0, 0, 0, 0]).round(3))  # ln 4
    1.386
    """
    return entropies(signals).take(1, axis=-1)


def sample_entropy(signals: ArrayLike) -> np.ndarray:
    """How unpredictable a signal is: 0 if it repeats itself, and more for noise.

    It is -ln(A / B): of B pairs of templates that match for 2 samples, A match for a third. Samples
    match within 0.15 SD. Where A is 0, the result is the largest that a signal of this length can
    have: the logarithm of the number of pairs. Richman and Moorman (2000).

    Parameters
    ----------
    signals
        (..., n_times), in any unit. The result has one value for each.

    Examples
    --------
    >>> print(features.sample_entropy([1, 2, 3] * 20))
    0.0
    """
    return entropies(signals).take(2, axis=-1)


def approximate_entropy(signals: ArrayLike) -> np.ndarray:
    """How unpredictable a signal is, by the older measure in which a template matches itself.

    It is Φ(2) - Φ(3), where Φ(m) is the mean log share of the m-sample templates that match each.
    Samples match within 0.15 SD. Pincus (1991).

    Parameters
    ----------
    signals
        (..., n_times), in any unit. The result has one value for each.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=600)
    >>> print(features.approximate_entropy(noise) > features.approximate_entropy([1, 2, 3] * 200))
    True
    """
    return entropies(signals).take(3, axis=-1)

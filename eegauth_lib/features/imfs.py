"""Empirical mode decomposition (EMD) into intrinsic mode functions (IMFs)."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ._kernels.sifting import decompose
from .layout import N_IMFS, as_signals

_MOST_IMFS = 64  # each IMF has about half the extrema of the one before


def emd(signal: ArrayLike, max_imfs: int = _MOST_IMFS) -> np.ndarray:
    """Split one signal into intrinsic mode functions (IMFs): its oscillations, fastest first.

    They are what ``PyEMD.EMD()`` gives for the signal divided by its SD, scaled back, so they do
    not depend on the unit. Huang et al. (1998), with the edges of Rilling, Flandrin and Gonçalves
    (2003).

    Parameters
    ----------
    signal
        (n_times,), in any unit.
    max_imfs
        Stop after this many.

    Returns
    -------
    ndarray
        (n_imfs, n_times), in the signal's unit. The residue is not among them: it is
        ``signal - imfs.sum(0)``.

    Examples
    --------
    >>> features.emd(trials.X[0, 0], max_imfs=3).shape
    (3, 640)
    """
    if np.ndim(signal) != 1:
        raise InputError(f"emd takes one signal, not {np.shape(signal)}. Use first_imfs for many.")
    imfs = first_imfs(signal, max_imfs)
    return imfs[imfs.any(axis=1)]


def first_imfs(signals: ArrayLike, n_imfs: int = N_IMFS) -> np.ndarray:
    """`emd` of many signals at once, with the same number of IMFs for each.

    Parameters
    ----------
    signals
        (..., n_times), in any unit.
    n_imfs
        How many to keep, from the fastest.

    Returns
    -------
    ndarray
        (..., n_imfs, n_times). An IMF that a signal lacks is all zeros.

    Examples
    --------
    >>> features.first_imfs(trials.X[0]).shape
    (4, 5, 640)
    """
    signals = as_signals(signals)
    *shape, n_times = signals.shape
    rows = signals.reshape(-1, n_times)
    imfs = np.zeros((len(rows), n_imfs, n_times))
    decompose(rows, rows.std(axis=1), imfs)
    return imfs.reshape(*shape, n_imfs, n_times)

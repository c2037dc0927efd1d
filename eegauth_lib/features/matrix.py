"""The 40 features of Barayeu et al., for each channel of each trial.

1. Empirical mode decomposition (EMD) splits the signal into intrinsic mode functions (IMFs).
2. Four entropies of each of the first five IMFs are features 0 to 19.
3. The signal's multitaper power in 20 bands gives features 20 to 39.

Two inner loops are compiled, in `_kernels`. They and SciPy are slow to load, so each is imported
where it is used. `reference.py` has the same steps in plain calls to PyEMD, antropy and SciPy.
"""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.fft import rfft, rfftfreq
from numpy.typing import ArrayLike

from .._utils.threads import map_blocks
from ._checks import as_one_signal, as_signals, as_trials, check_rate

N_IMFS = 5
ENTROPY_NAMES = ("shannon", "log_energy", "sample", "approximate")
#: Two runs of samples match when no pair of their samples differs by more than this many SDs.
TOLERANCE = 0.15

TIME_BANDWIDTH = 3
N_TAPERS = 5
GRID_HZ = 0.16  # the narrowest band is 0.2 Hz wide, so every band holds a frequency
BAND_EDGES = np.logspace(0, 1.6, 21)
"""The 21 edges of the 20 bands in Hz, evenly spaced in the logarithm from 1 to 39.8.

A band holds its lower edge and not its upper one.
"""

FEATURE_NAMES = (
    *(f"imf{imf + 1}_{name}" for imf in range(N_IMFS) for name in ENTROPY_NAMES),
    *(f"power_{low:.1f}-{high:.1f}Hz" for low, high in pairwise(BAND_EDGES)),
)
"""The names of `feature_matrix`'s 40 columns, from "imf1_shannon" to "power_33.1-39.8Hz"."""

# Enough that little time is spent holding the GIL, and few enough to stay in the processor's cache.
BLOCK_SAMPLES = 20_480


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
    X = as_trials(X)
    n_trials, n_channels, n_times = X.shape

    def features(block: np.ndarray) -> np.ndarray:
        microvolts = 1e6 * X[np.divmod(block, n_channels)].astype(float)
        imf_entropies = entropies(first_imfs(microvolts)).reshape(-1, 20)
        return np.hstack([imf_entropies, multitaper_band_power(microvolts, sfreq)])

    # The signals are numbered, and taken a block at a time. Each is padded to over a second.
    size = int(BLOCK_SAMPLES // max(1, n_times, sfreq)) or 1
    rows = map_blocks(features, np.arange(n_trials * n_channels), size, threads)
    return rows.reshape(n_trials, n_channels, 40)


# Step 1: the decomposition


def emd(signal: ArrayLike, max_imfs: int = 64) -> np.ndarray:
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
    imfs = first_imfs(as_one_signal(signal), max_imfs)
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
    from ._kernels.sifting import decompose

    signals = as_signals(signals)
    *shape, n_times = signals.shape
    rows = signals.reshape(-1, n_times)
    imfs = np.zeros((len(rows), n_imfs, n_times))
    decompose(rows, rows.std(axis=1), imfs)
    return imfs.reshape(*shape, n_imfs, n_times)


# Step 2: the entropies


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
    from ._kernels.counting import match_entropies

    signals = as_signals(signals)
    energy = signals**2
    energy[energy == 0] = 1  # ln 1 = 0 leaves the zero samples out of both sums
    logs = np.log(energy)
    shannon = -np.einsum("...t,...t", energy, logs)
    log_energy = logs.sum(axis=-1)
    sample, approximate = match_entropies(signals, TOLERANCE)
    return np.stack([shannon, log_energy, sample, approximate], axis=-1)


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

    It is -ln(A / B): of B pairs of runs that match for 2 samples, A match for a third. Samples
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
    """How unpredictable a signal is, by the older measure in which a run matches itself.

    It is Φ(2) - Φ(3), where Φ(m) is the mean log share of the runs of m samples that match each.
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


# Step 3: the spectrum


def multitaper_band_power(signals: ArrayLike, sfreq: float) -> np.ndarray:
    """The mean of `multitaper_psd` in each of the 20 bands between `BAND_EDGES`.

    Parameters
    ----------
    signals
        (..., n_times), in any unit.
    sfreq
        The sampling rate in Hz, from 80 up.

    Returns
    -------
    ndarray
        (..., 20) in unit²/Hz.

    Examples
    --------
    >>> features.multitaper_band_power(1e6 * trials.X[0], trials.sfreq).shape
    (4, 20)
    """
    freqs, power = multitaper_psd(signals, sfreq)
    edges = np.searchsorted(freqs, BAND_EDGES)
    return np.add.reduceat(power[..., : edges[-1]], edges[:-1], axis=-1) / np.diff(edges)


def multitaper_psd(signals: ArrayLike, sfreq: float) -> tuple[np.ndarray, np.ndarray]:
    """The power spectrum, as the mean of five tapered periodograms (Thomson, 1982).

    Signals are padded to a power of two that gives a grid of 0.16 Hz or finer.

    Parameters
    ----------
    signals
        (..., n_times), in any unit.
    sfreq
        The sampling rate in Hz, from 80 up.

    Returns
    -------
    freqs : ndarray
        (n_freqs,) in Hz, from 0 to half of `sfreq`.
    power : ndarray
        (..., n_freqs), one-sided, in unit²/Hz.

    Examples
    --------
    >>> freqs, power = features.multitaper_psd(np.sin(2 * np.pi * 10 * np.arange(640) / 160), 160)
    >>> print((power.sum() * freqs[1]).round(2))  # the area is the sine's variance
    0.5
    """
    signals = as_signals(signals)
    check_rate(sfreq, BAND_EDGES[-1])
    *shape, n_times = signals.shape
    n_fft = padded_length(n_times, sfreq)
    tapered = np.zeros((*shape, N_TAPERS, n_fft))
    np.multiply(signals[..., None, :], tapers(n_times), out=tapered[..., :n_times])
    parts = rfft(tapered).view(float)  # real and imaginary in turn
    squares = np.einsum("...kf,...kf->...f", parts, parts)
    power = (squares[..., ::2] + squares[..., 1::2]) / (N_TAPERS * sfreq)
    power[..., 1:-1] *= 2  # 0 Hz and the Nyquist frequency have no negative twin
    return rfftfreq(n_fft, 1 / sfreq), power


@lru_cache(maxsize=4)
def tapers(n_times: int) -> np.ndarray:
    """The five Slepian tapers of `multitaper_psd`, for a time-bandwidth of 3.

    Parameters
    ----------
    n_times
        The samples in a signal.

    Returns
    -------
    ndarray
        (5, n_times), read-only. Each has unit energy.

    Examples
    --------
    >>> (features.tapers(640) ** 2).sum(axis=1)
    array([1., 1., 1., 1., 1.])
    """
    from scipy.signal.windows import dpss

    windows = dpss(n_times, TIME_BANDWIDTH, N_TAPERS).copy()  # contiguous
    windows.flags.writeable = False
    return windows


def padded_length(n_times: int, sfreq: float) -> int:
    """The least power of two that holds a signal, and gives a grid as fine as `GRID_HZ`."""
    return 2 ** int(np.ceil(np.log2(max(n_times, sfreq / GRID_HZ))))

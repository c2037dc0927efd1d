"""Channel covariances in frequency bands, and their coordinates in a tangent space."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft, rfftfreq

from .._utils.threads import map_blocks

# A headset's few channels leave room for narrow bands and for the phase lags between channels.
# A full cap's matrices need wide bands to be well estimated, and the lags add only noise.
FEW_CHANNELS = 32
NARROW_BANDS = (1, 4, 8, 10, 13, 17, 23, 30, 40, 50)
WIDE_BANDS = (1, 8, 13, 30, 50)

SHRINKAGE = 1e-4
TRIALS_AT_A_TIME = 16  # for each thread


def band_covariances(X: np.ndarray, sfreq: float) -> np.ndarray:
    """Each band's cross-spectral matrix in µV²/Hz, as ``(n_trials, n_bands, n_entries)``.

    The matrices are packed: see `pack` and `unpack`.
    """

    def packed(block: np.ndarray) -> np.ndarray:
        return pack(np.array([_cross_spectra(trial, sfreq) for trial in block]))

    return map_blocks(packed, X, TRIALS_AT_A_TIME)


def covariance_views(covariances: np.ndarray) -> np.ndarray:
    """A headset's matrices three ways, as ``(n_trials, 3 * n_bands, n_entries)``.

    First as they are; then relative to the trial's own mean over the bands; then as coherences. How
    well an electrode sits hardly changes the last two. A full cap has enough in the first.
    """

    def views(block: np.ndarray) -> np.ndarray:
        matrices = shrunk(block)
        mean_log = logarithm(matrices).real.mean(axis=1, keepdims=True)
        whitener = _on_eigenvalues(lambda values: np.exp(-values / 2), mean_log)
        return np.hstack([block, pack(whitener @ matrices @ whitener), pack(coherences(matrices))])

    if _count_channels(covariances) > FEW_CHANNELS:
        return covariances
    return _in_blocks(views, covariances)


def reference_whitener(covariances: np.ndarray) -> np.ndarray:
    """Per band, M^(-1/2) for the mean matrix M. Every trial weighs the same, however loud."""
    power = _diagonal(covariances).mean(axis=-1) + np.finfo(np.float32).tiny
    mean = np.einsum("tbe,tb->be", covariances, 1 / power) / len(covariances)
    return _on_eigenvalues(lambda values: (values + SHRINKAGE) ** -0.5, unpack(mean))


def tangent_vectors(covariances: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    """log(W C W) for each band's shrunk matrix C, as ``(n_trials, n_bands * n_entries)``."""

    def tangents(block: np.ndarray) -> np.ndarray:
        return pack(logarithm(whitener @ shrunk(block) @ whitener)).reshape(len(block), -1)

    return _in_blocks(tangents, covariances)


def short_time_spectra(trial: np.ndarray, sfreq: float) -> tuple[np.ndarray, np.ndarray]:
    """Hann frames of 1 s, a quarter of a second apart, of a ``(n_channels, n_times)`` trial.

    Returns the frequencies and the coefficients ``(n_channels, n_frequencies, n_frames)``, scaled
    so that a coefficient's square is a density in µV²/Hz.
    """
    second = round(sfreq)
    length = min(second, trial.shape[-1])
    window = np.hanning(length + 1)[:-1]
    window *= 1e6 * np.sqrt(2 / (sfreq * (window @ window)))
    centred = trial - trial.mean(axis=-1, keepdims=True, dtype=float)
    frames = sliding_window_view(centred, length, axis=-1)[:, :: length // 4 or 1]
    return rfftfreq(second, 1 / sfreq), rfft(frames * window, second).mT


def pack(matrices: np.ndarray) -> np.ndarray:
    """Hermitian matrices as real vectors whose length is the Frobenius norm.

    The diagonal comes first, then √2 times the upper triangle's real and imaginary parts.
    """
    upper = np.sqrt(2) * matrices[..., *np.triu_indices(matrices.shape[-1], 1)]
    parts = [np.linalg.diagonal(matrices).real, upper.real]
    if np.iscomplexobj(matrices):
        parts.append(upper.imag)
    with np.errstate(over="ignore"):  # such a trial's quality indices keep it out
        return np.concatenate(parts, axis=-1, dtype=np.float32)


def unpack(vectors: np.ndarray) -> np.ndarray:
    """The matrices ``(..., n_channels, n_channels)`` that `band_covariances` packed."""
    n = _count_channels(vectors)
    rows, columns = np.triu_indices(n, 1)
    diagonal, real, imaginary = np.split(vectors, [n, n + len(rows)], axis=-1)
    upper = (real + 1j * imaginary if imaginary.size else real) * np.sqrt(0.5)
    matrices = np.empty((*vectors.shape[:-1], n, n), upper.dtype)
    matrices[..., rows, columns] = upper
    matrices[..., columns, rows] = upper.conj()
    matrices[..., range(n), range(n)] = diagonal
    return matrices


def shrunk(covariances: np.ndarray) -> np.ndarray:
    """The unpacked matrices, with enough on the diagonal for a logarithm to exist."""
    packed = covariances.astype(float)
    diagonal = _diagonal(packed)
    diagonal += SHRINKAGE * diagonal.mean(axis=-1, keepdims=True) + 1e-12
    return unpack(packed)


def logarithm(matrices: np.ndarray) -> np.ndarray:
    return _on_eigenvalues(lambda values: np.log(values.clip(1e-12)), matrices)


def coherences(matrices: np.ndarray) -> np.ndarray:
    sizes = np.sqrt(np.linalg.diagonal(matrices).real)[..., None]
    return matrices / (sizes * sizes.mT)


def _cross_spectra(trial: np.ndarray, sfreq: float) -> list[np.ndarray]:
    frequencies, coefficients = short_time_spectra(trial, sfreq)
    few = len(trial) <= FEW_CHANNELS
    matrices = []
    for low, high in pairwise(frequencies.searchsorted(NARROW_BANDS if few else WIDE_BANDS)):
        if high > low:
            band = coefficients[:, low:high].copy().reshape(len(trial), -1)
            parts = band if few else band.view(float)  # the real part of the product alone
            matrices.append(parts @ parts.conj().T / band.shape[1])
    return matrices


def _on_eigenvalues(function: Callable, matrices: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * function(values)[..., None, :]) @ vectors.conj().mT


def _in_blocks(function: Callable, covariances: np.ndarray) -> np.ndarray:
    return map_blocks(function, covariances, 2**16 // covariances[0].size or 1)


def _diagonal(packed: np.ndarray) -> np.ndarray:
    return packed[..., : _count_channels(packed)]


def _count_channels(packed: np.ndarray) -> int:
    """A complex matrix of n channels packs into n² entries, and a real one into n(n + 1) / 2."""
    n_entries = packed.shape[-1]
    side = math.isqrt(n_entries)
    return side if side <= FEW_CHANNELS and side**2 == n_entries else math.isqrt(2 * n_entries)

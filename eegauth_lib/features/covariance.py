"""Fourier transforms of overlapping 1 s frames, for the covariances and the vital signs.

Channel covariances in frequency bands, and their coordinates in a tangent space.
"""

import math
from itertools import pairwise

import numpy as np
import scipy.fft

from .._utils.threads import map_blocks

TRIALS_AT_A_TIME = 16  # for each thread


def short_time_spectra(trial: np.ndarray, sfreq: float) -> tuple[np.ndarray, np.ndarray]:
    """Hann frames of 1 s, a quarter of a second apart, of a ``(n_channels, n_times)`` trial.

    Returns the frequencies and the coefficients ``(n_channels, n_frequencies, n_frames)``, scaled
    so that a coefficient's square is a density in µV²/Hz.
    """
    second = round(sfreq)
    length = min(second, trial.shape[-1])
    window = np.hanning(length + 1)[:-1]
    window *= 1e6 * np.sqrt(2 / (sfreq * (window @ window)))
    centred = trial - trial.mean(axis=-1, keepdims=True, dtype=np.float64)
    frames = np.lib.stride_tricks.sliding_window_view(centred, length, axis=-1)
    coefficients = scipy.fft.rfft(frames[:, :: max(length // 4, 1)] * window, second)
    return scipy.fft.rfftfreq(second, 1 / sfreq), coefficients.swapaxes(1, 2)


SHRINKAGE = 1e-4

# A headset's few channels leave room for narrow bands and for the phase lags between channels.
# A full cap's matrices need wide bands to be well estimated, and the lags add only noise.
FEW_CHANNELS = 32
NARROW_BANDS = (1, 4, 8, 10, 13, 17, 23, 30, 40, 50)
WIDE_BANDS = (1, 8, 13, 30, 50)


def band_covariances(X: np.ndarray, sfreq: float) -> np.ndarray:
    """Each band's cross-spectral matrix in µV²/Hz, as ``(n_trials, n_bands, n_entries)``.

    The matrices are packed: see `pack` and `unpack`.
    """

    def packed(block: np.ndarray) -> np.ndarray:
        return pack(np.stack([_cross_spectra(trial, sfreq) for trial in block]))

    return map_blocks(packed, X, TRIALS_AT_A_TIME)


def _cross_spectra(trial: np.ndarray, sfreq: float) -> np.ndarray:
    frequencies, coefficients = short_time_spectra(trial, sfreq)
    few = len(trial) <= FEW_CHANNELS
    matrices = []
    for low, high in pairwise(np.searchsorted(frequencies, NARROW_BANDS if few else WIDE_BANDS)):
        if high > low:
            band = np.ascontiguousarray(coefficients[:, low:high]).reshape(len(trial), -1)
            parts = band if few else band.view(np.float64)  # the real part of the product alone
            matrices.append(parts @ parts.conj().T / band.shape[1])
    return np.stack(matrices)


def pack(matrices: np.ndarray) -> np.ndarray:
    """Hermitian matrices as real vectors whose length is the Frobenius norm.

    The diagonal comes first, then √2 times the upper triangle's real and imaginary parts.
    """
    rows, columns = np.triu_indices(matrices.shape[-1], 1)
    upper = np.sqrt(2) * matrices[..., rows, columns]
    parts = [matrices.diagonal(axis1=-2, axis2=-1).real, upper.real]
    if np.iscomplexobj(matrices):
        parts.append(upper.imag)
    with np.errstate(over="ignore"):  # such a trial fails the check of vital signs
        return np.concatenate(parts, axis=-1, dtype=np.float32)


def unpack(vectors: np.ndarray) -> np.ndarray:
    """The matrices ``(..., n_channels, n_channels)`` that `band_covariances` packed."""
    n_channels = _count_channels(vectors.shape[-1])
    rows, columns = np.triu_indices(n_channels, 1)
    diagonal, real, imaginary = np.split(vectors, [n_channels, n_channels + len(rows)], axis=-1)
    upper = (real + 1j * imaginary if imaginary.size else real) * np.sqrt(0.5)
    matrices = np.empty((*vectors.shape[:-1], n_channels, n_channels), upper.dtype)
    matrices[..., rows, columns] = upper
    matrices[..., columns, rows] = upper.conj()
    matrices[..., range(n_channels), range(n_channels)] = diagonal
    return matrices


def covariance_views(covariances: np.ndarray) -> np.ndarray:
    """A headset's matrices three ways, as ``(n_trials, 3 * n_bands, n_entries)``.

    First as they are; then relative to the trial's own mean over the bands; then as coherences. How
    well an electrode sits hardly changes the last two. A full cap has enough in the first.
    """
    if _count_channels(covariances.shape[-1]) > FEW_CHANNELS:
        return covariances
    return map_blocks(_views, covariances, _block_size(covariances))


def _views(covariances: np.ndarray) -> np.ndarray:
    matrices = shrunk(covariances)
    mean_log = logarithm(matrices).real.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(mean_log)
    whitener = _compose(np.exp(-values / 2), vectors)
    relative = whitener @ matrices @ whitener
    return np.hstack([covariances, pack(relative), pack(coherences(matrices))])


def coherences(matrices: np.ndarray) -> np.ndarray:
    sizes = np.sqrt(matrices.diagonal(axis1=-2, axis2=-1).real)
    return matrices / (sizes[..., :, None] * sizes[..., None, :])


def reference_whitener(covariances: np.ndarray) -> np.ndarray:
    """Per band, M^(-1/2) for the mean matrix M. Every trial weighs the same, however loud."""
    n_channels = _count_channels(covariances.shape[-1])
    power = covariances[..., :n_channels].mean(axis=-1) + np.finfo(np.float32).tiny
    mean = np.einsum("tbe,tb->be", covariances, 1 / power) / len(covariances)
    values, vectors = np.linalg.eigh(unpack(mean))
    return _compose((values + SHRINKAGE) ** -0.5, vectors)


def tangent_vectors(covariances: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    """log(W C W) for each band's shrunk matrix C, as ``(n_trials, n_bands * n_entries)``."""

    def tangents(block: np.ndarray) -> np.ndarray:
        return pack(logarithm(whitener @ shrunk(block) @ whitener))

    return map_blocks(tangents, covariances, _block_size(covariances)).reshape(len(covariances), -1)


def _block_size(covariances: np.ndarray) -> int:
    return max(1, 2**16 // covariances[0].size)


def shrunk(covariances: np.ndarray) -> np.ndarray:
    """The unpacked matrices, with enough on the diagonal for a logarithm to exist."""
    packed = covariances.astype(np.float64)
    diagonal = packed[..., : _count_channels(packed.shape[-1])]
    diagonal += SHRINKAGE * diagonal.mean(axis=-1, keepdims=True) + 1e-12
    return unpack(packed)


def logarithm(matrices: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrices)
    return _compose(np.log(values.clip(1e-12)), vectors)


def _count_channels(n_entries: int) -> int:
    side = math.isqrt(n_entries)
    return side if side <= FEW_CHANNELS and side**2 == n_entries else math.isqrt(2 * n_entries)


def _compose(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (vectors * values[..., None, :]) @ vectors.conj().swapaxes(-1, -2)

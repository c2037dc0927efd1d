"""Tells whether two recordings are one signal, filtered or cleaned in different ways.

A linear filter turns each frequency's phase by a fixed angle. So once a copy is lined up with its
original, their phases keep step from one second to the next, as those of two runs never do.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

#: Whatever the band, this many samples are kept for each cycle of its upper edge.
SAMPLES_PER_CYCLE = 2.5
FEWEST_SECONDS = 6
#: Of n seconds, chance gives a coherence of about 1 / n. A copy needs COHERENT + CHANCE / n.
COHERENT, CHANCE = 0.3, 4
#: How wide a part of the band must be coherent: so many Hz, or half of a narrower band.
ENOUGH_HZ = 4
#: A gap between trials is cut to this, so that far-flung onsets cost no memory.
LONGEST_GAP_SECONDS = 600
MOST_KEPT_SAMPLES = 2**24


def excerpts(X: np.ndarray, sfreq: float, band: tuple[float, float]) -> np.ndarray:
    """Three channels of each trial, and the difference of two, which a new reference leaves alone.

    They are thinned, and differenced in time so that slow waves do not drown the rest.
    """
    picks = np.unique(np.linspace(0, X.shape[1] - 1, 3).astype(int))
    thinned = X[:, picks, :: _stride(sfreq, band)]
    thinned = np.hstack([thinned, np.diff(thinned[:, :2], axis=1)])
    steps = np.diff(thinned, prepend=thinned[..., :1])
    return (steps / (steps.std(axis=-1, keepdims=True) + 1e-30)).astype(np.float16)


def coherent_pairs(
    recordings: Mapping[Any, tuple[np.ndarray, np.ndarray]], sfreq: float, band: tuple[float, float]
) -> Iterator[tuple[Any, Any]]:
    """The pairs of recordings that are one signal, given each one's `excerpts` and their onsets."""
    rate = sfreq / _stride(sfreq, band)
    signals = {name: _laid_out(*trials, rate) for name, trials in recordings.items()}
    n_fft = fft.next_fast_len(2 * max(signal.shape[1] for signal in signals.values()), real=True)

    @lru_cache(MOST_KEPT_SAMPLES // n_fft)
    def spectrum(name: Any) -> np.ndarray:
        """No spike and no frequency counts for more than another."""
        phases = _phases(fft.rfft(signals[name].clip(-3, 3), n_fft))
        return phases * _is_in(fft.rfftfreq(n_fft, 1 / rate), band)

    for first, second in combinations(signals, 2):
        correlation = fft.irfft((spectrum(first) * spectrum(second).conj()).sum(axis=0), n_fft)
        lag = (np.abs(correlation).argmax() + n_fft // 2) % n_fft - n_fft // 2
        if _is_copy(signals[first], signals[second], lag, rate, band):
            yield first, second


def _stride(sfreq: float, band: tuple[float, float]) -> int:
    return max(1, int(sfreq / (SAMPLES_PER_CYCLE * band[1])))


def _laid_out(trials: np.ndarray, onsets: np.ndarray, rate: float) -> np.ndarray:
    """(n_channels, n_times): the trials at their places in the recording, with zeros between."""
    gaps = np.diff(onsets, prepend=onsets[0]).clip(0, LONGEST_GAP_SECONDS)
    starts = np.round(gaps.cumsum() * rate).astype(int)
    signal = np.zeros((trials.shape[1], starts[-1] + trials.shape[2]), np.float32)
    for start, trial in zip(starts, trials, strict=True):
        signal[:, start : start + trial.shape[1]] = trial
    return signal


def _is_copy(
    first: np.ndarray, second: np.ndarray, lag: int, rate: float, band: tuple[float, float]
) -> bool:
    coherence, n_seconds = _phase_coherence(first, second, lag, round(rate))
    if n_seconds < FEWEST_SECONDS:
        return False
    is_in_band = _is_in(np.arange(coherence.shape[1]), band)
    enough = min(ENOUGH_HZ, is_in_band.sum() / 2)
    is_coherent = is_in_band & (coherence > COHERENT + CHANCE / n_seconds)
    if is_coherent.sum(axis=1).max() < enough:
        return False
    # Hum and a stimulator's pulses keep step too, but also when they are not lined up.
    steady, _ = _phase_coherence(first, second, lag - np.sign(lag or 1) * round(rate), round(rate))
    return bool((is_coherent & (steady < coherence / 4)).sum(axis=1).max() >= enough)


def _phase_coherence(
    first: np.ndarray, second: np.ndarray, lag: int, second_length: int
) -> tuple[np.ndarray, float]:
    """The squared phase-locking value (n_channels, n_hertz), and the seconds that it rests on."""
    first, second = first[:, max(lag, 0) :], second[:, max(-lag, 0) :]
    length = min(first.shape[1], second.shape[1])
    if length < second_length:
        return np.zeros((len(first), second_length // 2 + 1)), 0
    both = np.stack([first[:, :length], second[:, :length]])
    pieces = sliding_window_view(both, second_length, axis=-1)[:, :, :: second_length // 2]
    pieces = pieces[:, :, (pieces != 0).mean(axis=-1).min(axis=(0, 1)) > 0.9]
    one, other = fft.rfft(pieces * np.hanning(second_length).astype(np.float32))
    n_pieces = pieces.shape[2]
    locking = np.abs(_phases(one * other.conj()).sum(axis=1)) / max(1, n_pieces)
    return locking**2, n_pieces / 2


def _phases(spectrum: np.ndarray) -> np.ndarray:
    return spectrum / (np.abs(spectrum) + 1e-30)


def _is_in(hertz: np.ndarray, band: tuple[float, float]) -> np.ndarray:
    return (hertz >= band[0]) & (hertz <= band[1])

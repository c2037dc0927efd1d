"""Fingerprints by which a stretch of signal is known again, wherever the trials were cut.

A landmark is a peak of the signal, with a hash of the second around it. Peaks move with the signal,
so a copy has the same landmarks whatever its offset. The hash is made of phases alone, so gain,
rate and file format do not change it, and a rhythm or hum that trials share does not decide it.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import fft
from scipy.ndimage import maximum_filter1d

#: `time` is in seconds into the trial, and `width` in Hz. A width of 0 marks an empty place.
LANDMARK = np.dtype([("hash", "<u4", 4), ("time", "<f4"), ("seconds", "<f2"), ("width", "<f2")])

LOWEST_HZ, SPAN_HZ = 2.0, 28.0
AUDIBLE = 0.01  # weaker frequencies than this share of the strongest hold mostly its leakage
STEADY = 0.03
MOST_DIFFERENT_BITS = 16  # of 128; unrelated hashes differ in about 64
#: In a copy, one match follows another this often, over this many weighted seconds times Hz.
FEWEST_STEPS, ENOUGH_EVIDENCE = 3, 30
LAG_SECONDS = 0.02


def landmarks(X: np.ndarray, sfreq: float, band: tuple[float, float]) -> np.ndarray:
    """``(n_trials, n_places)`` landmarks of trials that were filtered to `band`.

    Three channels are read. So are their differences, which survive a change of reference.
    """
    picks = np.unique(np.linspace(0, X.shape[1] - 1, 3).astype(int))
    low = max(band[0], min(LOWEST_HZ, band[1] / 2))
    signals = X[:, picks].astype(np.float64)
    views = [signals, np.diff(signals, axis=1)] if len(picks) > 1 else [signals]
    with np.errstate(all="ignore"):  # flat and absurd trials get no landmarks
        return np.hstack([_of_view(v, sfreq, low, min(band[1], low + SPAN_HZ)) for v in views])


def _of_view(X: np.ndarray, sfreq: float, low: float, high: float) -> np.ndarray:
    seconds = min(1.0, X.shape[-1] / sfreq / 3)
    half = int(seconds * sfreq / 2)
    found = np.zeros((len(X), X.shape[-1] // max(1, half)), LANDMARK)
    trial, sample, fraction, sign = _peaks(X[:, 0], sfreq, low, high, half)
    place = np.arange(len(trial)) - np.searchsorted(trial, trial)

    offsets, hertz = np.arange(-half, half + 1), np.arange(low, high + 1e-6, 1 / seconds)
    times = (offsets - fraction[:, None]) / sfreq
    frames = X[trial[:, None], :, sample[:, None] + offsets].swapaxes(1, 2)
    window = np.cos(np.pi * (times / seconds).clip(-0.5, 0.5))[:, None] ** 2
    frames = frames - (frames * window).sum(-1, keepdims=True) / window.sum(-1, keepdims=True)
    waves = np.exp(-2j * np.pi * np.outer(offsets / sfreq, hertz)) * hertz  # flattens 1/f
    parts = (frames * window).reshape(-1, len(offsets)) @ waves.view(np.float64)
    spectra = parts.view(complex).reshape(*frames.shape[:2], len(hertz))
    spectra *= sign[:, None, None] * np.exp(2j * np.pi * np.outer(fraction / sfreq, hertz))[:, None]
    sizes = np.abs(spectra)
    phases = np.nan_to_num(spectra / (sizes + AUDIBLE * sizes.max(axis=-1, keepdims=True)))
    parts = phases.view(np.float64).reshape(len(phases), 2 * X.shape[1] * len(hertz))
    hashes = np.packbits(parts @ _directions(parts.shape[1]) > 0, axis=1).view("<u4")
    widths = np.median((np.abs(phases) ** 2).sum(axis=-1), axis=-1) / seconds

    # Test tones repeat themselves, and so prove nothing. Unlike EEG, they never wax or wane.
    unsteadiness = pd.Series(np.log(sizes[:, 0].max(axis=-1))).groupby(trial).transform("std")
    kept = (place < found.shape[1]) & ~(unsteadiness.to_numpy() < STEADY)
    values = {"hash": hashes, "time": (sample + fraction) / sfreq, "width": widths}
    for name, column in values.items():
        found[name][trial[kept], place[kept]] = column[kept]
    found["seconds"] = seconds
    # Nor does a train of clicks, as from a stimulator. Narrow bands resemble themselves anyway.
    is_click = np.zeros(found.shape, bool)
    for step in range(1, 5):
        alike = (
            _distance(found["hash"][:, step:], found["hash"][:, :-step]) <= 2 * MOST_DIFFERENT_BITS
        )
        is_click[:, step:] |= alike
        is_click[:, :-step] |= alike
    found["width"][is_click & (found["width"] * seconds > SPAN_HZ / 2)] = 0
    return found


def _peaks(
    rows: np.ndarray, sfreq: float, low: float, high: float, half: int
) -> tuple[np.ndarray, ...]:
    """The trial, sample, fraction of a sample and sign of each peak that has room for a frame."""
    hertz = fft.rfftfreq(rows.shape[1], 1 / sfreq)
    centre = min(low + 10, (low + high) / 2)
    gain = (hertz / centre) ** 2 * np.exp(-(((hertz - centre) / 10) ** 2))  # brief, and so local
    smooth = fft.irfft(fft.rfft(rows) * gain, rows.shape[1])
    size = np.abs(smooth)
    is_peak = (size == maximum_filter1d(size, 2 * (half // 2) + 1)) & (size > 0)
    is_peak[:, : half + 1] = is_peak[:, rows.shape[1] - half - 1 :] = False
    trial, sample = np.nonzero(is_peak)
    before, top, after = (smooth[trial, sample + step] for step in (-1, 0, 1))
    fraction = np.nan_to_num((before - after) / (2 * (before - 2 * top + after))).clip(-1, 1)
    return trial, sample, fraction, np.sign(top)


@lru_cache(maxsize=8)
def _directions(n_values: int) -> np.ndarray:
    """Saved authenticators hold hashes, and RandomState's stream is frozen for all time."""
    return np.random.RandomState(0).standard_normal((n_values, 128))


def repeats(marks: np.ndarray, recordings: np.ndarray, onsets: np.ndarray) -> pd.DataFrame:
    """The trials that share signal, given each trial's landmarks, recording and onset.

    A row for each shared landmark: the `first` and `second` trial, and the `shift` in seconds by
    which it comes earlier in the second. Two landmarks can agree by chance, or as two clicks do.
    But only in a copy do many agree at one lag between two recordings.
    """
    trial, place = np.nonzero(marks["width"] > 0)
    marks = marks[trial, place]
    first, second = np.divmod(np.unique(np.hstack([*_similar(marks["hash"])])), len(marks))
    weight = _weights(first, second, _distance(marks["hash"][first], marks["hash"][second]))
    recording, time = pd.factorize(recordings)[0][trial], onsets[trial] + marks["time"]
    lag = (time[second] - time[first]) / LAG_SECONDS
    pairs = pd.DataFrame(
        {
            "first": trial[first],
            "second": trial[second],
            "shift": marks["time"][first] - marks["time"][second],
            "of_first": recording[first],
            "of_second": recording[second],
            "time": time[first],
            "seconds": marks["seconds"][first].astype(float),
            "worth": marks["width"][first] * weight,
        }
    )
    # Lags are rounded on two grids, so that none is split by an edge of both.
    is_copy = [_is_enough(pairs.assign(lag=np.floor(lag + edge))) for edge in (0, 0.5)]
    return pairs.loc[is_copy[0] | is_copy[1], ["first", "second", "shift"]]


def near_any(marks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each trial of `marks`, whether a landmark is near one of `others`. It is far quicker than
    `repeats`, since hashes are looked up by each of their 16-bit parts."""
    ours, theirs = marks["hash"].reshape(-1, 4), others["hash"][others["width"] > 0]
    near = np.zeros(len(ours), bool)
    for part, other_part in zip(ours.view("<u2").T, theirs.view("<u2").T, strict=True):
        table = np.full(2**16, -1, np.int32)
        table[other_part] = np.arange(len(theirs))
        met = np.flatnonzero(table[part] >= 0)
        near[met] |= _distance(ours[met], theirs[table[part[met]]]) <= MOST_DIFFERENT_BITS
    return np.any(near.reshape(marks.shape) & (marks["width"] > 0), axis=1)


def _distance(hashes: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.bitwise_count(hashes ^ others).sum(axis=-1)


def _similar(hashes: np.ndarray) -> Iterator[np.ndarray]:
    """Pairs of near hashes, each as one number. Sorted by a part that they share, they meet."""
    halves = np.ascontiguousarray(hashes).view("<u2")
    for turn in range(halves.shape[1]):
        turned = np.roll(halves, turn, axis=1).astype(">u2").view(">u8").astype(np.uint64)
        order = np.argsort(turned[:, 0], kind="stable")
        turned = turned[order]
        for step in (1, 2, 3):
            near = np.flatnonzero(_distance(turned[step:], turned[:-step]) <= MOST_DIFFERENT_BITS)
            earlier, later = np.sort([order[near], order[near + step]], axis=0)
            yield earlier * len(hashes) + later


def _weights(first: np.ndarray, second: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """A closer match counts for more, unless its landmarks have other matches as close."""
    rivals = pd.Series(np.r_[distance, distance] // 2).groupby(np.r_[first, second]).rank("max")
    return np.log(64 / (1 + distance)) / rivals.to_numpy().reshape(2, -1).max(axis=0)


def _is_enough(pairs: pd.DataFrame) -> pd.Series:
    """Whether each pair's lag has the evidence. A match with no other near it, as of two blinks
    that are alike, gives none."""
    pairs = pairs.sort_values("time")
    cell, seconds = pairs.groupby(["of_first", "of_second", "lag"]).ngroup(), pairs["seconds"]
    since = pairs["time"].groupby(cell).diff()
    new = since.clip(upper=seconds).where(since < 2 * seconds, 0)
    added = pd.DataFrame({"steps": new > seconds / 8, "evidence": new * pairs["worth"]})
    sums = added.groupby(cell).transform("sum").sort_index()
    return (sums["steps"] >= FEWEST_STEPS) & (sums["evidence"] >= ENOUGH_EVIDENCE)

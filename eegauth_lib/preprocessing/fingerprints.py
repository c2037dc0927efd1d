"""Fingerprints by which a stretch of signal is known again, wherever the trials were cut.

A trial's fingerprint is a row of marks. A mark is a peak of the signal, with a hash of the second
around it. Peaks move with the signal, so a copy has the same marks whatever its offset. The hash is
made of phases alone, so gain, rate and file format do not change it, and a rhythm or hum that
trials share does not decide it.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.fft import irfft, rfft, rfftfreq
from scipy.ndimage import maximum_filter1d

#: `time` is in seconds into the trial, and `width` in Hz. A width of 0 stands for no mark.
MARK = np.dtype([("hash", "<u4", 4), ("time", "<f4"), ("seconds", "<f2"), ("width", "<f2")])

LOWEST_HZ = 2.0
SPAN_HZ = 28.0
AUDIBLE = 0.01  # weaker frequencies than this share of the strongest hold mostly its leakage
STEADY = 0.03  # the SD of a test tone's log amplitude is less
MOST_DIFFERENT_BITS = 16  # of 128; unrelated hashes differ in about 64
#: In a copy, one match follows another this often, over this many weighted seconds times Hz.
FEWEST_STEPS = 3
ENOUGH_EVIDENCE = 30
LAG_SECONDS = 0.02


def fingerprint(X: np.ndarray, sfreq: float, band: tuple[float, float]) -> np.ndarray:
    """``(n_trials, n_places)``: the marks of trials that were filtered to `band`.

    Three channels are read. So are their differences, which survive a change of reference.
    """
    low, high = band
    low = max(low, min(LOWEST_HZ, high / 2))
    high = min(high, low + SPAN_HZ)
    signals = three_channels(X).astype(float)
    views = signals, np.diff(signals, axis=1)
    with np.errstate(all="ignore"):  # flat and absurd trials get no marks
        return np.hstack([_marks(view, sfreq, low, high) for view in views if view.shape[1]])


def repeats(marks: np.ndarray, recordings: Any, onsets: np.ndarray) -> pd.DataFrame:
    """The trials that share signal, given each trial's fingerprint, recording and onset.

    A row for each shared mark: the `first` and `second` trial, and the `shift` in seconds by which
    it comes earlier in the second. Two marks can agree by chance, or as two clicks do. But only in
    a copy do many agree at one lag between two recordings.
    """
    trial, place = np.nonzero(marks["width"] > 0)
    marks = marks[trial, place]
    matches = _similar(marks["hash"])
    trials = trial[matches]
    one, other = marks[matches]
    recording = pd.factorize(recordings)[0][trials]
    time = onsets[trials] + marks["time"][matches]
    # A closer match counts for more, unless its marks have other matches as close.
    distance = _distance(one["hash"], other["hash"])
    rivals = pd.Series(np.tile(distance // 2, 2)).groupby(matches.ravel()).rank("max")
    weight = np.log(64 / (1 + distance)) / rivals.to_numpy().reshape(2, -1).max(axis=0)
    pairs = pd.DataFrame(
        {
            "first": trials[0],
            "second": trials[1],
            "shift": one["time"] - other["time"],
            "time": time[0],
            "seconds": one["seconds"].astype(float),
            "worth": one["width"] * weight,
        }
    )
    # Lags are rounded on two grids, so that none is split by an edge of both.
    lag = (time[1] - time[0]) / LAG_SECONDS
    cells = (pairs.groupby([*recording, np.floor(lag + edge)]).ngroup() for edge in (0, 0.5))
    on_one, on_other = (_is_enough(pairs, cell) for cell in cells)
    return pairs.loc[on_one | on_other, ["first", "second", "shift"]]


def near_any(marks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each trial of `marks`, whether a mark is near one of `others`. It is far quicker than
    `repeats`, since hashes are looked up by each of their 16-bit parts."""
    ours = marks["hash"].reshape(-1, 4)
    theirs = others["hash"][others["width"] > 0]
    near = np.zeros(len(ours), bool)
    for part, other_part in zip(ours.view("<u2").T, theirs.view("<u2").T, strict=True):
        table = np.full(2**16, -1, np.int32)
        table[other_part] = np.arange(len(theirs))
        met = np.flatnonzero(table[part] >= 0)
        near[met] |= _distance(ours[met], theirs[table[part[met]]]) <= MOST_DIFFERENT_BITS
    return np.any(near.reshape(marks.shape) & (marks["width"] > 0), axis=1)


def three_channels(X: np.ndarray) -> np.ndarray:
    """The first, the middle and the last, if there are so many."""
    last = X.shape[1] - 1
    return X[:, sorted({0, last // 2, last})]


def _marks(X: np.ndarray, sfreq: float, low: float, high: float) -> np.ndarray:
    n_trials, n_channels, n_times = X.shape
    seconds = min(1.0, n_times / sfreq / 3)
    half = int(seconds * sfreq / 2)
    trial, sample, fraction, sign = _peaks(X[:, 0], sfreq, low, high, half)

    # The spectrum of the frame around each peak, as if the peak were upright and on a sample.
    offsets = np.arange(-half, half + 1)
    hertz = np.arange(low, high + 1e-6, 1 / seconds)
    times = (offsets - fraction[:, None]) / sfreq
    window = np.cos(np.pi * (times / seconds).clip(-0.5, 0.5))[:, None] ** 2
    frames = X[trial[:, None], :, sample[:, None] + offsets].mT
    frames = frames - (frames * window).sum(-1, keepdims=True) / window.sum(-1, keepdims=True)
    waves = np.exp(-2j * np.pi * np.outer(offsets / sfreq, hertz)) * hertz  # flattens 1/f
    parts = (frames * window).reshape(-1, len(offsets)) @ waves.view(float)
    spectra = parts.view(complex).reshape(-1, n_channels, len(hertz))
    spectra *= (sign[:, None] * np.exp(2j * np.pi * np.outer(fraction / sfreq, hertz)))[:, None]

    # Each bit of the hash says to which side of a random plane the phases lie.
    sizes = abs(spectra)
    strongest = sizes.max(axis=-1, keepdims=True)
    phases = np.nan_to_num(spectra / (sizes + AUDIBLE * strongest))
    planes = _planes(2 * n_channels * len(hertz))
    found = np.empty(len(trial), MARK)
    bits = phases.view(float).reshape(-1, len(planes)) @ planes > 0
    found["hash"] = np.packbits(bits, axis=1).view("<u4")
    found["time"] = (sample + fraction) / sfreq
    found["width"] = np.median((abs(phases) ** 2).sum(axis=-1), axis=-1) / seconds

    # Test tones repeat themselves, and so prove nothing. Unlike EEG, they never wax or wane.
    marks = np.zeros((n_trials, n_times // max(1, half)), MARK)
    levels = pd.Series(np.log(strongest[:, 0, 0])).groupby(trial)
    place = np.arange(len(trial)) - trial.searchsorted(trial)
    kept = (place < marks.shape[1]) & ~(levels.transform("std").to_numpy() < STEADY)
    marks[trial[kept], place[kept]] = found[kept]
    marks["seconds"] = seconds

    # Nor does a train of clicks, as from a stimulator. Narrow bands resemble themselves anyway.
    hashes = marks["hash"]
    is_click = np.zeros(marks.shape, bool)
    for step in range(1, 5):
        alike = _distance(hashes[:, step:], hashes[:, :-step]) <= 2 * MOST_DIFFERENT_BITS
        is_click[:, step:] |= alike
        is_click[:, :-step] |= alike
    marks["width"][is_click & (marks["width"] * seconds > SPAN_HZ / 2)] = 0
    return marks


def _peaks(
    rows: np.ndarray, sfreq: float, low: float, high: float, half: int
) -> tuple[np.ndarray, ...]:
    """The trial, sample, fraction of a sample and sign of each peak that has room for a frame."""
    n_times = rows.shape[1]
    hertz = rfftfreq(n_times, 1 / sfreq)
    centre = min(low + 10, (low + high) / 2)
    gain = (hertz / centre) ** 2 * np.exp(-(((hertz - centre) / 10) ** 2))  # brief, and so local
    smooth = irfft(rfft(rows) * gain, n_times)
    size = abs(smooth)
    is_peak = (size == maximum_filter1d(size, half | 1)) & (size > 0)
    is_peak[:, : half + 1] = is_peak[:, -half - 1 :] = False
    trial, sample = is_peak.nonzero()
    before, top, after = (smooth[trial, sample + step] for step in (-1, 0, 1))
    fraction = np.nan_to_num((before - after) / (2 * (before - 2 * top + after))).clip(-1, 1)
    return trial, sample, fraction, np.sign(top)


@lru_cache(maxsize=8)
def _planes(n_values: int) -> np.ndarray:
    """Saved authenticators hold hashes, and RandomState's stream is frozen for all time."""
    return np.random.RandomState(0).standard_normal((n_values, 128))


def _distance(hashes: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.bitwise_count(hashes ^ others).sum(axis=-1)


def _similar(hashes: np.ndarray) -> np.ndarray:
    """``(2, n_pairs)``: the places of near hashes. Sorted by a part that they share, they meet."""
    parts = hashes.copy().view("<u2")
    pairs = []  # each as one number
    for turn in range(8):
        turned = np.roll(parts, turn, axis=1).astype(">u2").view(">u8").astype(np.uint64)
        order = turned[:, 0].argsort(kind="stable")
        turned = turned[order]
        for step in (1, 2, 3):
            near = np.flatnonzero(_distance(turned[step:], turned[:-step]) <= MOST_DIFFERENT_BITS)
            earlier, later = np.sort([order[near], order[near + step]], axis=0)
            pairs.append(earlier * len(hashes) + later)
    return np.array(np.divmod(np.unique(np.hstack(pairs)), len(hashes)))


def _is_enough(pairs: pd.DataFrame, cell: pd.Series) -> pd.Series:
    """Whether each pair's cell, of two recordings and a lag, has the evidence. A match with no
    other near it, as of two blinks that are alike, gives none."""
    seconds = pairs["seconds"]
    since = pairs["time"].sort_values().groupby(cell).diff().sort_index()
    new = since.clip(upper=seconds).where(since < 2 * seconds, 0)
    steps = (new > seconds / 8).groupby(cell).transform("sum")
    evidence = (new * pairs["worth"]).groupby(cell).transform("sum")
    return (steps >= FEWEST_STEPS) & (evidence >= ENOUGH_EVIDENCE)

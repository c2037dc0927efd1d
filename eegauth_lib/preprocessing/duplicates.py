"""Refuses signal that enters a study or an authenticator twice, and would flatter its figures.

There are three searches. Checksums find an identical file. `fingerprints` find a stretch that was
cropped, rescaled or resampled. Phase coherence finds a copy that was filtered or cleaned: a linear
filter turns each frequency's phase by a fixed angle, so once a copy is lined up with its original,
their phases keep step from one second to the next, as those of two runs never do.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq
from scipy.spatial import KDTree

from ..datasets.cohorts.recording import Recording
from ..errors import InputError, some
from .filters import Band
from .fingerprints import LAG_SECONDS, fingerprint, near_any, repeats, three_channels
from .settings import Preprocessing
from .trials import Trials

PAIR = ["first", "second"]
ADVICE = "Keep one copy of each, or correct the table of recordings."

FEWEST_SECONDS = 6
#: Of n seconds, chance gives a coherence of about 1 / n. A copy needs COHERENT + CHANCE / n.
COHERENT = 0.3
CHANCE = 4
#: How wide a part of the band must be coherent: so many Hz, or half of a narrower band.
ENOUGH_HZ = 4


def refuse_identical_files(recordings: Iterable[Recording]) -> None:
    """The quick check, before any signal is read."""
    names: dict[str, list[str]] = {}
    for recording in recordings:
        names.setdefault(recording.checksum, []).append(f"{recording.name} ({recording.person})")
    if copies := [" and ".join(same) for same in names.values() if len(same) > 1]:
        raise InputError(f"These recordings are identical duplicates: {some(copies)}. {ADVICE}")


def refuse_repeats(marks: np.ndarray, table: pd.DataFrame, settings: Preprocessing) -> pd.DataFrame:
    """Raise if trials share a stretch of signal, unless they overlap within one recording.

    Returns the `first` and `second` trial of each pair that does, by their onsets or, as for the
    sliding windows of an array, by their signal. `table` has a row for each trial's fingerprint.
    """
    overlaps = _overlapping(table, (settings.n_times - 1) / settings.sfreq)
    pairs = repeats(marks, table["recording"], table["onset"].to_numpy(float))
    as_number = [len(table), 1]
    pairs = pairs[~np.isin(pairs[PAIR] @ as_number, overlaps @ as_number)]
    trials = pairs[PAIR].to_numpy()
    names = np.array([*map("{} ({})".format, table["recording"], table["subject"])], object)[trials]
    one, other = names.T
    is_onward = (one == other) & (pairs["shift"] > LAG_SECONDS / 2)
    sliding = set(one[is_onward & (pairs["second"] == pairs["first"] + 1)])
    is_copy = ~(is_onward & np.isin(one, list(sliding)))
    if is_copy.any():
        places = (f"twice in {a}" if a == b else f"{a} and {b}" for a, b in names[is_copy])
        raise InputError(
            f"{len(np.unique(trials[is_copy])):,} trials are identical duplicates of one another, "
            f"in whole or in part: {some(dict.fromkeys(places))}. {ADVICE}"
        )
    return pd.DataFrame(np.unique(np.vstack([overlaps, trials]), axis=0), columns=PAIR)


def refuse_filtered_copies(short: np.ndarray, trials: Trials, people: np.ndarray) -> None:
    """Raise if two of a person's recordings are one signal. `short` are the trials' `excerpts`."""
    band = trials.preprocessing.passband
    rate = trials.sfreq / _stride(trials.sfreq, band)
    onsets = trials.table["onset"].to_numpy(float)
    recordings: dict[Any, dict[str, np.ndarray]] = {}
    for (person, name), rows in trials.table.groupby([people, "recording"]).indices.items():
        recordings.setdefault(person, {})[name] = rows
    copies = []
    for person, own in recordings.items():
        if len(own) > 1:
            signals = {name: _laid_out(short[at], onsets[at], rate) for name, at in own.items()}
            copies += [f"{pair} ({person})" for pair in _coherent_pairs(signals, rate, band)]
    if copies:
        raise InputError(
            "These recordings are duplicates, one a filtered or cleaned copy of the other: "
            f"{some(copies)}. {ADVICE}"
        )


def excerpts(X: np.ndarray, sfreq: float, band: Band) -> np.ndarray:
    """Three channels of each trial, and the difference of two, which a new reference leaves alone.

    They are thinned, and differenced in time so that slow waves do not drown the rest.
    """
    thinned = three_channels(X[..., :: _stride(sfreq, band)])
    thinned = np.hstack([thinned, np.diff(thinned[:, :2], axis=1)])
    steps = np.diff(thinned, prepend=thinned[..., :1])
    return (steps / (steps.std(axis=-1, keepdims=True) + 1e-30)).astype(np.float16)


@dataclass(frozen=True)
class Fingerprints:
    """What an authenticator keeps of its trials in order to know them again, a row for each."""

    marks: np.ndarray
    people: np.ndarray
    recordings: np.ndarray  # numbers, since files' names may be private
    onsets: np.ndarray

    @classmethod
    def of(cls, marks: np.ndarray, people: Any, table: pd.DataFrame) -> Self:
        recordings = pd.factorize(table["recording"])[0]
        return cls(marks, _as_text(people), recordings, table["onset"].to_numpy(float))

    def __add__(self, other: "Fingerprints") -> "Fingerprints":
        other = replace(other, recordings=other.recordings + self.recordings.max(initial=-1) + 1)
        columns = zip(vars(self).values(), vars(other).values(), strict=True)
        return Fingerprints(*map(np.concatenate, columns))

    def __getitem__(self, rows: np.ndarray) -> "Fingerprints":
        """Nothing is left of the other rows: no gap in the numbers, and no room for a name."""
        marks, people, recordings, onsets = (column[rows] for column in vars(self).values())
        return Fingerprints(marks, _as_text(people), pd.factorize(recordings)[0], onsets)

    def without(self, people: Any) -> "Fingerprints":
        return self[~np.isin(self.people, _as_text(people))]

    def nameless(self) -> "Fingerprints":
        return replace(self, people=np.full(len(self.people), ""))

    def owners(self, other: "Fingerprints") -> set[str]:
        """Those of these people whose signal is in `other` too."""
        suspects = self[np.isin(self.people, self.people[near_any(self.marks, other.marks)])]
        count = len(suspects.people)
        if not count:
            return set()
        both = suspects + other
        pairs = repeats(both.marks, both.recordings, both.onsets)
        shared = pairs["first"][(pairs["first"] < count) & (pairs["second"] >= count)]
        return set(suspects.people[shared].tolist())


def fingerprints_of(
    trials: Trials, signal: np.ndarray, people: np.ndarray | None = None
) -> Fingerprints:
    """With `people` they are an enrolment, which is refused if it holds any signal twice."""
    arguments = signal, trials.sfreq, trials.preprocessing.passband
    marks = fingerprint(*arguments)
    if people is None:
        return Fingerprints.of(marks, [""] * len(marks), trials.table)
    people = _as_text(people)
    refuse_repeats(marks, trials.table.assign(subject=people), trials.preprocessing)
    refuse_filtered_copies(excerpts(*arguments), trials, people)
    return Fingerprints.of(marks, people, trials.table)


def _overlapping(table: pd.DataFrame, seconds: float) -> np.ndarray:
    """(n_pairs, 2): the trials of one recording that start apart, by no more than `seconds`."""
    onsets = table["onset"].to_numpy(float)
    recordings = pd.factorize(table["recording"])[0]
    places = KDTree(np.c_[2 * seconds * recordings, onsets])
    pairs = places.query_pairs(seconds + 1e-9, output_type="ndarray")
    return pairs[np.ptp(onsets[pairs], axis=1) > 0]


def _as_text(people: Any) -> np.ndarray:
    return np.array([str(name) for name in np.asarray(people).tolist()], str)


def _stride(sfreq: float, band: Band) -> int:
    """It keeps 2.5 samples for each cycle of the band's upper edge."""
    return int(sfreq / (2.5 * band[1])) or 1


def _laid_out(trials: np.ndarray, onsets: np.ndarray, rate: float) -> np.ndarray:
    """(n_channels, n_times): the trials at their places in the recording, with zeros between."""
    trials = np.asarray(trials)
    _, n_channels, n_times = trials.shape
    gaps = np.diff(onsets, prepend=onsets[0]).clip(0, 600)  # so far-flung onsets cost no memory
    starts = np.rint(gaps.cumsum() * rate).astype(int)
    signal = np.zeros((n_channels, starts[-1] + n_times), np.float32)
    for start, trial in zip(starts, trials, strict=True):
        signal[:, start : start + n_times] = trial
    return signal


def _coherent_pairs(signals: Mapping[str, np.ndarray], rate: float, band: Band) -> Iterator[str]:
    """Line up each two recordings where they agree best, and name those that are one signal."""
    n_fft = next_fast_len(2 * max(signal.shape[1] for signal in signals.values()), real=True)

    @lru_cache(2**24 // n_fft)  # which bounds the memory
    def spectrum(name: str) -> np.ndarray:
        """No spike and no frequency counts for more than another."""
        phases = _phases(rfft(signals[name].clip(-3, 3), n_fft))
        return phases * _is_in(rfftfreq(n_fft, 1 / rate), band)

    for first, second in combinations(signals, 2):
        correlation = irfft((spectrum(first) * spectrum(second).conj()).sum(axis=0), n_fft)
        lag = np.fft.fftshift(abs(correlation)).argmax() - n_fft // 2
        if _is_copy(signals[first], signals[second], lag, round(rate), band):
            yield f"{first} and {second}"


def _is_copy(first: np.ndarray, second: np.ndarray, lag: int, rate: int, band: Band) -> bool:
    coherence, n_seconds = _phase_coherence(first, second, lag, rate)
    if n_seconds < FEWEST_SECONDS:
        return False
    is_in_band = _is_in(np.arange(coherence.shape[1]), band)
    enough = min(ENOUGH_HZ, is_in_band.sum() / 2)
    is_coherent = is_in_band & (coherence > COHERENT + CHANCE / n_seconds)
    if is_coherent.sum(axis=1).max() < enough:
        return False
    # Hum and a stimulator's pulses keep step too, but also when they are a second out of line.
    steady, _ = _phase_coherence(first, second, lag + rate if lag < 0 else lag - rate, rate)
    return (is_coherent & (steady < coherence / 4)).sum(axis=1).max() >= enough


def _phase_coherence(
    first: np.ndarray, second: np.ndarray, lag: int, rate: int
) -> tuple[Any, float]:
    """The squared phase-locking value (n_channels, n_hertz), and the seconds that it rests on."""
    first = first[:, max(lag, 0) :]
    second = second[:, max(-lag, 0) :]
    length = min(first.shape[1], second.shape[1])
    if length < rate:
        return 0, 0
    both = np.stack([first[:, :length], second[:, :length]])
    pieces = sliding_window_view(both, rate, axis=-1)[:, :, :: rate // 2]
    is_whole = (pieces != 0).mean(axis=-1).min(axis=(0, 1)) > 0.9
    one, other = rfft(pieces[:, :, is_whole] * np.hanning(rate).astype(np.float32))
    n_pieces = one.shape[1]
    locking = abs(_phases(one * other.conj()).sum(axis=1)) / max(1, n_pieces)
    return locking**2, n_pieces / 2


def _phases(spectrum: np.ndarray) -> np.ndarray:
    return spectrum / (abs(spectrum) + 1e-30)


def _is_in(hertz: np.ndarray, band: Band) -> np.ndarray:
    return hertz == hertz.clip(*band)

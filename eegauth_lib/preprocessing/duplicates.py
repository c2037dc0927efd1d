"""Tells whether two recordings are one signal, filtered or cleaned in different ways.

A linear filter turns each frequency's phase by a fixed angle. So once a copy is lined up with its
original, their phases keep step from one second to the next, as those of two runs never do.

Refuses signal that enters a study or an authenticator twice, and would flatter its figures.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..datasets import Recording
from ..errors import InputError, some
from . import Trials
from .fingerprints import LAG_SECONDS, landmarks, near_any, repeats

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


ADVICE = "Keep one copy of each, or correct the table of recordings."


def refuse_identical_files(recordings: Iterable[Recording]) -> None:
    """The quick check, before any signal is read."""
    names: dict[str, list[str]] = {}
    for recording in recordings:
        names.setdefault(recording.checksum, []).append(f"{recording.name} ({recording.person})")
    if copies := [" and ".join(same) for same in names.values() if len(same) > 1]:
        raise InputError(f"These recordings are identical duplicates: {some(copies)}. {ADVICE}")


def refuse_repeats(marks: np.ndarray, table: pd.DataFrame) -> pd.DataFrame:
    """Raise if trials share a stretch of signal, unless they are one recording's sliding windows.

    Returns the pairs of those, as `repeats` does. `table` has a row for each trial's landmarks.
    """
    names = (table["recording"].astype(str) + " (" + table["subject"].astype(str) + ")").to_numpy()
    pairs = repeats(marks, table["recording"].to_numpy(), table["onset"].to_numpy(float))
    first, second = pairs["first"].to_numpy(), pairs["second"].to_numpy()
    is_onward = (names[first] == names[second]) & (pairs["shift"] > LAG_SECONDS / 2).to_numpy()
    sliding = names[first[is_onward & (second == first + 1)]]
    is_copy = ~(is_onward & pd.Series(names[first]).isin(sliding).to_numpy())
    if is_copy.any():
        places = dict.fromkeys(
            f"{one} and {other}" if one != other else f"twice in {one}"
            for one, other in zip(names[first[is_copy]], names[second[is_copy]], strict=True)
        )
        raise InputError(
            f"{len(np.union1d(first[is_copy], second[is_copy])):,} trials are identical duplicates "
            f"of one another, in whole or in part: {some(places)}. {ADVICE}"
        )
    return pairs


def refuse_filtered_copies(short: np.ndarray, trials: Trials, people: np.ndarray) -> None:
    """Raise if two of a person's recordings are one signal. `short` are the trials' `excerpts`."""
    onsets = trials.table["onset"].to_numpy(float)
    recordings: dict[Any, dict[str, np.ndarray]] = {}
    for (person, name), rows in trials.table.groupby([people, "recording"]).indices.items():
        recordings.setdefault(person, {})[name] = rows
    copies = []
    for person, own in recordings.items():
        if len(own) > 1:
            parts = {name: (np.asarray(short[rows]), onsets[rows]) for name, rows in own.items()}
            pairs = coherent_pairs(parts, trials.sfreq, trials.preprocessing.band)
            copies += [f"{first} and {second} ({person})" for first, second in pairs]
    if copies:
        raise InputError(
            "These recordings are duplicates, one a filtered or cleaned copy of the other: "
            f"{some(copies)}. {ADVICE}"
        )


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
        apart = self.recordings.max(initial=-1) + 1
        return Fingerprints(
            np.concatenate([self.marks, other.marks]),
            np.r_[self.people, other.people],
            np.r_[self.recordings, other.recordings + apart],
            np.r_[self.onsets, other.onsets],
        )

    def __getitem__(self, rows: np.ndarray) -> "Fingerprints":
        names = np.array(self.people[rows].tolist(), str)
        recordings = pd.factorize(self.recordings[rows])[0]
        return Fingerprints(self.marks[rows], names, recordings, self.onsets[rows])

    def without(self, people: Any) -> "Fingerprints":
        return self[~np.isin(self.people, _as_text(people))]

    def nameless(self) -> "Fingerprints":
        return replace(self, people=np.full(len(self.people), ""))

    def owners(self, other: "Fingerprints") -> set[str]:
        """Those of these people whose signal is in `other` too."""
        suspects = np.unique(self.people[near_any(self.marks, other.marks)])
        if not len(suspects):
            return set()
        few = self.without(np.setdiff1d(self.people, suspects))
        both, count = few + other, len(few.people)
        pairs = repeats(both.marks, both.recordings, both.onsets)
        shared = pairs["first"][(pairs["first"] < count) & (pairs["second"] >= count)]
        return set(few.people[shared].tolist())


def fingerprints_of(
    trials: Trials, signal: np.ndarray, people: np.ndarray | None = None
) -> Fingerprints:
    """With `people` they are an enrolment, which is refused if it holds any signal twice."""
    marks = landmarks(signal, trials.sfreq, trials.preprocessing.band)
    if people is None:
        return Fingerprints.of(marks, [""] * len(marks), trials.table)
    refuse_repeats(marks, trials.table.assign(subject=_as_text(people)))
    short = excerpts(signal, trials.sfreq, trials.preprocessing.band)
    refuse_filtered_copies(short, trials, _as_text(people))
    return Fingerprints.of(marks, people, trials.table)


def _as_text(people: Any) -> np.ndarray:
    return np.array([str(name) for name in np.asarray(people).tolist()], str)

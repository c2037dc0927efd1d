"""Refuses signal that enters a study or an authenticator twice, and would flatter its figures."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..datasets import Recording
from ..datasets.ordering import some
from ..errors import InputError
from ..features.coherence import coherent_pairs, excerpts
from ..features.landmarks import LAG_SECONDS, landmarks, near_any, repeats
from ..preprocessing import Trials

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

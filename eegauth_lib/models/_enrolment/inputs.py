"""What enrolment keeps of each trial.

Checks on what an authenticator is given.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Number
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...constants import BAND
from ...datasets.io.channels import locate_channels
from ...errors import InputError
from ...preprocessing import Preprocessing, Trials
from ...preprocessing.days import day_numbers


@dataclass(frozen=True, eq=False)
class Samples:
    """A row for each trial. Runs and days are numbers that rise with time within a person."""

    vitals: np.ndarray
    values: np.ndarray  # of the feature step's extractor
    runs: np.ndarray
    days: np.ndarray
    covariances: np.ndarray  # for the headset check; NaN where an old file holds none

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, rows: np.ndarray | slice) -> "Samples":
        return Samples(*(column[rows] for column in vars(self).values()))


def concatenate(parts: Sequence[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


MIN_SFREQ = 32
MIN_SECONDS = 0.25

#: For each person, how many trials each recording gave. Arrays count under "".
Sources = Mapping[Any, dict[str, int]]


class Setup(NamedTuple):
    """How the trials were made that an authenticator or a background was fitted on."""

    sfreq: float
    trial_shape: tuple[int, ...]
    preprocessing: Preprocessing | None  # unknown for plain arrays

    @property
    def trial_seconds(self) -> float:
        return self.trial_shape[1] / self.sfreq

    def signal(self, X: np.ndarray | Trials) -> np.ndarray:
        """The checked signal of trials that were made in this way, in this order of channels."""
        if isinstance(X, Trials):
            order = self.channel_order(X.preprocessing)
            is_in_order = order == list(range(len(X.ch_names)))
            if X.features and is_in_order:
                return X.X  # on disk or absent, and checked by the study that computed them
            X = X.X if is_in_order else X.X[:, order]
        signal = checked_signal(X)
        self.check_shape(signal.shape[1:])
        return signal

    def check_shape(self, shape: tuple[int, ...]) -> None:
        if shape != self.trial_shape:
            raise InputError(
                "These trials have {} channels and {} samples, but the model was fitted on {} "
                "channels and {} samples at {:g} Hz. Use the same channels, sampling rate and "
                "trial length.".format(*shape, *self.trial_shape, self.sfreq)
            )

    def channel_order(self, own: Preprocessing) -> list[int]:
        """Where trials that `own` made have our channels. Any other difference is refused."""
        if own.sfreq != self.sfreq:
            raise InputError(
                f"These trials are at {own.sfreq:g} Hz, but the model's sampling rate is "
                f"{self.sfreq:g} Hz. Load them with resample={self.sfreq:g}."
            )
        if (enrolled := self.preprocessing) is None:
            return list(range(len(own.ch_names)))
        for setting in ("band", "remove_mains"):
            if getattr(own, setting) != getattr(enrolled, setting):
                raise InputError(
                    "These trials were filtered unlike those that the model was fitted on. "
                    f"Load them with {setting}={getattr(enrolled, setting)}."
                )
        if enrolled.band != BAND and enrolled.gentle_filter != own.gentle_filter:
            raise InputError(
                "This authenticator was saved by release 0.1, whose filter let in much of what "
                "lies outside its band. Enrol again, or cut probes with file_trials(path, "
                "auth.preprocessing_)."
            )
        places = locate_channels(enrolled.ch_names, own.ch_names)
        if None in places:
            missing = [c for c, at in zip(enrolled.ch_names, places, strict=True) if at is None]
            raise InputError(
                f"These trials lack the model's channels {', '.join(missing)}. "
                "Record with the same headset."
            )
        return [at for at in places if at is not None]


class Labels(NamedTuple):
    people: np.ndarray
    runs: np.ndarray
    days: np.ndarray


def setup_of(X: np.ndarray | Trials, sfreq: float | None, background: Setup | None) -> Setup:
    """That of the background, or else of these trials."""
    own = X.preprocessing if isinstance(X, Trials) else None
    if background is None and own and isinstance(X, Trials) and X.features:
        return Setup(own.sfreq, (len(own.ch_names), own.n_times), own)
    if background is None:
        shape = checked_signal(X.X[:1] if isinstance(X, Trials) else X).shape[1:]
        return Setup(
            checked_rate(own.sfreq if own and sfreq is None else sfreq, shape[1]), shape, own
        )
    if sfreq not in (None, background.sfreq):
        raise InputError(
            f"sfreq={sfreq}, but the background is for {background.sfreq:g} Hz. Resample to that."
        )
    if own and background.preprocessing:  # where trials start is for each enrolment to choose
        cutting: dict[str, Any] = {"events": own.events, "baseline_seconds": own.baseline_seconds}
        own = replace(background.preprocessing, **cutting)
    return background._replace(preprocessing=own or background.preprocessing)


def checked_signal(X: Any) -> np.ndarray:
    try:
        X = np.asarray(X)
    except ValueError as error:
        raise InputError(
            "The trials differ in shape. Give each the same channels and number of samples."
        ) from error
    if X.ndim != 3 or X.dtype.kind not in "fiu" or 0 in X.shape[1:]:
        raise InputError(
            f"Trials must be real numbers shaped (n_trials, n_channels, n_times), not {X.dtype} "
            f"shaped {X.shape}. For a single trial, pass X[None]."
        )
    if len(bad := np.flatnonzero([not np.isfinite(trial).all() for trial in X])):
        raise InputError(
            f"Trial {bad[0]} holds non-finite values (NaN or infinity). Leave such trials out."
        )
    return X


def checked_rate(sfreq: float | None, n_times: int) -> float:
    if sfreq is None or not MIN_SFREQ <= sfreq <= n_times / MIN_SECONDS:
        raise InputError(
            f"sfreq={sfreq} does not suit trials of {n_times} samples. Give their sampling rate in "
            f"Hz: at least {MIN_SFREQ}, with trials of at least {MIN_SECONDS:g} s."
        )
    return float(sfreq)


def checked_seed(random_state: Any) -> int:
    """scikit-learn also takes None and generators."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    if isinstance(random_state, Number):
        raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1}.")
    return int(np.random.default_rng(random_state).integers(2**31))


def plain_labels(labels: Any) -> list[Any]:
    """As Python's own values. NumPy alone would turn some times into bare numbers."""
    labels = np.ravel(labels)
    return (labels.astype("datetime64[us]") if labels.dtype.kind == "M" else labels).tolist()


def checked_labels(source: Any, y: Any, groups: Any, n_trials: int) -> Labels:
    """From the arguments, or else from the table of a `Trials` source. Only that tells days."""
    if isinstance(source, Trials):
        y = source.table["subject"] if y is None else y
        groups = source.table["position"] if groups is None else groups
    if np.shape(y) != (n_trials,) or (groups is not None and np.shape(groups) != (n_trials,)):
        raise InputError(
            f"y, and groups if given, must have one label for each of the {n_trials} trials."
        )
    people = plain_labels(y)
    if not n_trials or pd.isna(people).any():
        raise InputError("Enrolment needs trials, and a person's name for each of them.")
    if groups is not None and pd.isna(np.asarray(groups)).any():
        raise InputError("Some trials have no run in groups. Name every trial's run, or none.")
    runs, days = np.zeros((2, n_trials), int)
    if groups is not None:
        runs = pd.factorize(np.asarray(groups))[0]
    if isinstance(source, Trials):
        days = day_numbers(source.table.assign(subject=pd.factorize(np.array(people))[0]))
    return Labels(np.array(people), runs, days)


def refuse_taken_names(people: np.ndarray, enrolled: np.ndarray) -> None:
    new, old = set(people.tolist()), set(enrolled.tolist())
    try:
        sorted(new | old)
    except TypeError:
        example = enrolled.item(0)
        raise InputError(f"Name new people like the enrolled ones, such as {example!r}.") from None
    if taken := ", ".join(map(str, sorted(new & old))):
        raise InputError(
            f"{taken}: already enrolled. To add these recordings to their template, use --update "
            "(`update` in Python). Or remove them first, or use another name."
        )


def rooms(X: np.ndarray | Trials) -> np.ndarray | None:
    """A number for each trial's room, if the table has such a column."""
    labels = X.table.filter(regex="(?i)^room$") if isinstance(X, Trials) else pd.DataFrame()
    return None if labels.empty else pd.factorize(labels.iloc[:, 0])[0]


def file_names(X: np.ndarray | Trials) -> np.ndarray:
    return X.table["recording"].to_numpy(object) if isinstance(X, Trials) else np.full(len(X), "")


def sources(files: np.ndarray, people: np.ndarray, before: Sources | None = None) -> Sources:
    found = dict(before or {})
    for (name, recording), n in Counter(zip(people.tolist(), map(str, files), strict=True)).items():
        own = found.get(name, {})
        found[name] = own | {recording: own.get(recording, 0) + n}
    return found

"""What an authenticator is given: its checks, and what enrolment keeps of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Integral, Number
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ...constants import BAND
from ...datasets.io.channels import locate_channels
from ...errors import InputError
from ...preprocessing import Preprocessing, Trials
from ...preprocessing.days import day_numbers

MIN_SFREQ = 32
MIN_SECONDS = 0.25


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
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Samples(*map(np.concatenate, columns))


class Setup(NamedTuple):
    """How the trials were made that an authenticator or a background was fitted on."""

    sfreq: float
    trial_shape: tuple[int, ...]
    preprocessing: Preprocessing | None  # unknown for plain arrays

    @property
    def trial_seconds(self) -> float:
        return self.trial_shape[1] / self.sfreq

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"preprocessing": self.preprocessing and asdict(self.preprocessing)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        preprocessing = stored["preprocessing"] and Preprocessing(**stored["preprocessing"])
        return cls(stored["sfreq"], tuple(stored["trial_shape"]), preprocessing)

    def signal(self, X: np.ndarray | Trials) -> np.ndarray:
        """The checked signal of trials that were made in this way, in this order of channels."""
        if isinstance(X, Trials):
            order = self.channel_order(X.preprocessing)
            if self.preprocessing:
                self.preprocessing.require_tmin(X.preprocessing.tmin)
            is_in_order = order == list(range(len(X.ch_names)))
            if X.is_checked and is_in_order:
                return X.X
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
        enrolled.require_prepared(own.prepare)
        enrolled.require_given_band(own.given_band)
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


def setup_of(X: np.ndarray | Trials, sfreq: float | None, background: Setup | None) -> Setup:
    """That of the background, or else of these trials."""
    own = X.preprocessing if isinstance(X, Trials) else None
    if background is None and own:
        rate = checked_rate(own.sfreq if sfreq is None else sfreq, own.n_times)
        return Setup(rate, (len(own.ch_names), own.n_times), own)
    if background is None:
        shape = checked_signal(X).shape[1:]
        return Setup(checked_rate(sfreq, shape[1]), shape, None)
    if sfreq not in (None, background.sfreq):
        raise InputError(
            f"sfreq={sfreq}, but the background is for {background.sfreq:g} Hz. Resample to that."
        )
    if own and background.preprocessing:  # where trials start is for each enrolment to choose
        cues = {name: getattr(own, name) for name in ("events", "tmin", "baseline_seconds")}
        own = replace(background.preprocessing, **cues)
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


def checked_labels(X: np.ndarray | Trials, y: Any, groups: Any) -> tuple[np.ndarray, ...]:
    """Each trial's person, run and day: from the arguments, or else from the table of `Trials`."""
    if isinstance(X, Trials):
        y = X.table["subject"] if y is None else y
        groups = X.table["position"] if groups is None else groups
    days = np.zeros(len(X), int)
    groups = days if groups is None else np.asarray(groups)
    if not np.shape(y) == groups.shape == days.shape:
        raise InputError(
            f"y, and groups if given, must have one label for each of the {len(X)} trials."
        )
    people = np.array(plain_labels(y), object)
    if not len(X) or pd.isna(people).any():
        raise InputError("Enrolment needs trials, and a person's name for each of them.")
    if pd.isna(groups).any():
        raise InputError("Some trials have no run in groups. Name every trial's run, or none.")
    if isinstance(X, Trials):
        days = day_numbers(X.table.assign(subject=pd.factorize(people)[0]))
    return np.array(people.tolist()), pd.factorize(groups)[0], days


def refuse_taken_names(people: np.ndarray, enrolled: np.ndarray) -> None:
    new = set(people.tolist())
    old = set(enrolled.tolist())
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


def rooms(X: np.ndarray | Trials) -> np.ndarray:
    """A number for each trial's room. Without such a column in the table, all are in one."""
    labels = X.table.filter(regex="(?i)^room$") if isinstance(X, Trials) else pd.DataFrame()
    return np.zeros(len(X)) if labels.empty else pd.factorize(labels.iloc[:, 0])[0]

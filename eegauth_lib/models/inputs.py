"""Checks on what an authenticator is given."""

from typing import Any

import numpy as np
import pandas as pd

from ..constants import BAND
from ..datasets.channels import locate_channels
from ..errors import InputError
from ..preprocessing import Preprocessing, Trials

MIN_SFREQ = 32
MIN_SECONDS = 0.25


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


def checked_labels(
    source: Any, y: Any, groups: Any, n_trials: int
) -> tuple[np.ndarray, np.ndarray]:
    """Names and run numbers, from the arguments or else from the table of a `Trials` source."""
    if isinstance(source, Trials):
        y = source.table["subject"] if y is None else y
        groups = source.table["position"] if groups is None else groups
    if np.shape(y) != (n_trials,) or (groups is not None and np.shape(groups) != (n_trials,)):
        raise InputError(
            f"y, and groups if given, must have one label for each of the {n_trials} trials."
        )
    names = np.asarray(y).tolist()
    if not n_trials or pd.isna(names).any():
        raise InputError("Enrolment needs trials, and a person's name for each of them.")
    if groups is not None and pd.isna(np.asarray(groups)).any():
        raise InputError("Some trials have no run in groups. Name every trial's run, or none.")
    runs = np.zeros(n_trials, int) if groups is None else np.unique(groups, return_inverse=True)[1]
    return np.array(names), runs


def check_same_rate(trials: Trials, sfreq: float) -> None:
    if trials.sfreq != sfreq:
        raise InputError(
            f"These trials are at {trials.sfreq:g} Hz, but the authenticator's sampling rate is "
            f"{sfreq:g} Hz. Load them with resample={sfreq:g}."
        )


def aligned_signal(trials: Trials, sfreq: float, enrolled: Preprocessing | None) -> np.ndarray:
    """The trials' signal in the enrolment's channel order, if they were made the same way."""
    check_same_rate(trials, sfreq)
    if enrolled is None:
        return trials.X
    for setting in ("band", "remove_mains"):
        if getattr(trials.preprocessing, setting) != getattr(enrolled, setting):
            raise InputError(
                "These trials were filtered unlike the enrolment. "
                f"Load them with {setting}={getattr(enrolled, setting)}."
            )
    if enrolled.band != BAND and enrolled.gentle_filter != trials.preprocessing.gentle_filter:
        raise InputError(
            "This authenticator was saved by release 0.1, whose filter let in much of what lies "
            "outside its band. Enrol again, or cut probes with file_trials(path, "
            "auth.preprocessing_)."
        )
    order = locate_channels(enrolled.ch_names, trials.ch_names)
    if missing := [name for name, at in zip(enrolled.ch_names, order, strict=True) if at is None]:
        raise InputError(
            f"These trials lack the enrolment's channels {', '.join(missing)}. "
            "Record with the same headset."
        )
    return trials.X if order == list(range(len(trials.ch_names))) else trials.X[:, np.array(order)]
